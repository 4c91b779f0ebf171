"""Putting the unanswered questions to the model, within the run's cap. The writer's lock is not held meanwhile."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from palace.formats.settings import Llm
from palace.formats.store.answers import content_key, keep_answer, known_answer
from palace.formats.store.core import RECORDED, Store
from palace.formats.tokens import count_tokens
from palace.pipeline.llm.endpoint import ANSWER_TOKENS, Ask, NoReply, connect
from palace.pipeline.llm.questions import Question, conversations_to_ask, parse_answer, questions
from palace.pipeline.redact import redact
from palace.pipeline.stage import Progress

_FAILURES_IN_A_ROW = 3
_MALFORMED_TRIES = 3
"""Over all runs. After that, one model is not paid again for a question that it cannot answer."""

_FRAMING_TOKENS = 20

log = logging.getLogger(__name__)


@dataclass(slots=True, kw_only=True)
class ModelReport:
    """In a preview, the tokens and the cost are the most that the requests may come to."""

    requests: int = 0
    failed: int = 0
    waiting: int = 0
    """Questions left for a later run."""
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float = 0.0

    def spend(self, settings: Llm, tokens_in: int, tokens_out: int) -> None:
        self.requests += 1
        self.tokens_in += tokens_in
        self.tokens_out += tokens_out
        self.cost = round((self.tokens_in * settings.input_price + self.tokens_out * settings.output_price) / 1e6, 6)

    def can_afford(self, settings: Llm, question: Question) -> bool:
        return self.tokens_in + self.tokens_out + _size(question) + ANSWER_TOKENS <= settings.max_tokens


def preview(store: Store) -> ModelReport:
    """What the next run would ask. Nothing is sent or written."""
    settings, report = store.settings.llm, ModelReport()
    counted = set()
    for question in _unanswered(store):
        if question.key in counted or known_answer(store.db, question.key) is not None:
            continue
        counted.add(question.key)
        if report.waiting or not report.can_afford(settings, question):
            report.waiting += 1
        else:
            report.spend(settings, _size(question), ANSWER_TOKENS)
    return report


def ask_model(store: Store, progress: Progress) -> ModelReport:
    """Keep each answer as it comes, and mark its conversation to be derived again."""
    settings, report = store.settings.llm, ModelReport()
    ask, in_a_row, cause = None, 0, ""
    with ExitStack() as stack:
        for question in _unanswered(store):
            if (known := known_answer(store.db, question.key)) is not None:
                _keep(store, question, question.key, known)
            elif report.waiting or in_a_row >= _FAILURES_IN_A_ROW or not report.can_afford(settings, question):
                report.waiting += 1
            else:
                ask = ask or stack.enter_context(connect(settings))
                failure = _put(store, ask, question, report)
                in_a_row, cause = (in_a_row + 1, failure) if failure else (0, cause)
                report.failed += bool(failure)
                progress("Asking the model", report.tokens_in + report.tokens_out, settings.max_tokens)
    if report.failed:
        log.warning(
            "The model failed %d of %d requests (%s); the rules' results stand", report.failed, report.requests, cause
        )
    return report


def _put(store: Store, ask: Ask, question: Question, report: ModelReport) -> str:
    """Ask one question. Returns why there is no answer, or nothing."""
    settings = store.settings.llm
    try:
        reply = ask(question.instructions, redact(question.text))
    except NoReply as error:
        report.spend(settings, _size(question), 0)  # a request that timed out may still be charged for
        return str(error)
    report.spend(settings, reply.tokens_in or _size(question), reply.tokens_out or count_tokens(reply.text))
    try:
        answer = question.check(parse_answer(reply.text))
    except ValueError:
        tally = _tally_key(store, question)
        _keep(store, question, tally, (known_answer(store.db, tally) or 0) + 1)
        return "its answer is not the JSON asked for"
    _keep(store, question, question.key, answer)
    return ""


def _unanswered(store: Store) -> Iterator[Question]:
    for conversation in conversations_to_ask(store.db):
        with store.snapshot() as db:
            rows = db.execute("SELECT content FROM model_answers WHERE conversation = ?", (conversation,))
            answered = {content for (content,) in rows}
            found = [question for question in questions(db, conversation) if question.key not in answered]
        yield from (q for q in found if (known_answer(store.db, _tally_key(store, q)) or 0) < _MALFORMED_TRIES)


def _keep(store: Store, question: Question, key: str, answer: object) -> None:
    """Unless the text has changed since it was read, as when it was forgotten while the model was answering."""
    with store.writer(), store.transaction(changes=False) as db:
        if any(current.key == question.key for current in questions(db, question.conversation)):
            keep_answer(db, question.conversation, key, answer)
            if answer and key == question.key:
                store.redo(RECORDED, [question.conversation])


def _tally_key(store: Store, question: Question) -> str:
    return content_key(f"malformed by {store.settings.llm.model}", question.key)


def _size(question: Question) -> int:
    return count_tokens(question.instructions) + count_tokens(question.text) + _FRAMING_TOKENS
