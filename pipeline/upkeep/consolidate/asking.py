"""Putting the unanswered questions to the model, within the run's cap. The writer's lock is not held meanwhile."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from palace.formats.errors import PalaceError
from palace.formats.settings import Llm
from palace.formats.store.answers import content_key, keep_answer, known_answer
from palace.formats.store.core import RECORDED, Store
from palace.formats.tokens import count_tokens
from palace.pipeline.record.redact import redact
from palace.pipeline.refine.llm.assistants import ASSISTANTS
from palace.pipeline.refine.llm.client import ENDPOINT, open_client
from palace.pipeline.refine.llm.endpoint import check_endpoint
from palace.pipeline.refine.llm.replies import Fault, ModelClient, NoReply, Usage
from palace.pipeline.runner.stage import Progress
from palace.pipeline.upkeep.consolidate.questions import ModelTask, conversations_to_ask, parse_answer, questions

_FAILURES_IN_A_ROW = 3
_REFUSALS_IN_A_ROW = 10
"""A refusal may concern one question alone, so it takes more of them to end a run."""
_REFUSALS = (Fault.REFUSED, Fault.PROMPT_CUT)
_STRIKES = 3
"""Over all runs. After that, one model is not paid again for a question that it cannot answer."""

_ANSWER_TOKENS = 600
"""Room for a full answer without thinking. A question waits for a later run if less than this is left."""
_FRAMING_TOKENS = 20

log = logging.getLogger(__name__)


@dataclass(slots=True, kw_only=True)
class ModelReport:
    """In a preview, the tokens and the cost are the most that the requests may come to."""

    requests: int = 0
    """With retries."""
    failed: int = 0
    """Questions that were asked in vain."""
    waiting: int = 0
    """Questions left for a later run."""
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float = 0.0

    def spend(self, settings: Llm, usage: Usage) -> None:
        """Every request counts in full, since one that timed out may still be charged for."""
        self.requests += usage.requests
        self.tokens_in += usage.tokens_in * usage.requests
        self.tokens_out += usage.tokens_out
        self.cost = round((self.tokens_in * settings.input_price + self.tokens_out * settings.output_price) / 1e6, 6)

    def left(self, settings: Llm) -> int:
        return settings.max_tokens - self.tokens_in - self.tokens_out

    def can_afford(self, settings: Llm, question: ModelTask) -> bool:
        return _size(question) + min(_ANSWER_TOKENS, settings.reply_tokens) <= self.left(settings)


class _Tally(NamedTuple):
    """How one question has fared with one model, over all runs."""

    failures: int = 0
    strikes: int = 0
    """The failures that were due to the question, and not to the endpoint or its set-up."""


def wants_questions(settings: Llm) -> bool:
    """Whether the user has opted in. The questions send whole drawers, so nothing but `[llm]` turns them on."""
    if not settings.assistant:
        if not (settings.api or settings.url or settings.model):
            return False
        check_endpoint(settings)
    elif settings.assistant not in ASSISTANTS:
        names = ", ".join(ASSISTANTS)
        raise PalaceError(f"llm.assistant in palace.toml must be one of {names}, not {settings.assistant!r}")
    elif settings.api or settings.url:
        raise PalaceError("palace.toml may set llm.assistant, or llm.api and llm.url, but not both")
    return settings.max_tokens > 0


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
            report.spend(settings, Usage(_size(question), min(_ANSWER_TOKENS, settings.reply_tokens)))
    thinking = report.requests * settings.reply_tokens - report.tokens_out
    report.spend(settings, Usage(tokens_out=min(thinking, report.left(settings)), requests=0))
    return report


def ask_model(store: Store, progress: Progress) -> ModelReport:
    """Keep each answer as it comes, and mark its conversation to be derived again."""
    settings, report = store.settings.llm, ModelReport()
    client: ModelClient | None = None
    streak: list[Fault] = []
    answered, cause = 0, ""
    for question in _unanswered(store):
        if (known := known_answer(store.db, question.key)) is not None:
            _keep(store, question, question.key, known)
            continue
        if report.waiting or _is_hopeless(streak) or not report.can_afford(settings, question):
            report.waiting += 1
            continue
        client = client or open_client(settings.assistant or ENDPOINT, settings)
        cap = min(settings.reply_tokens, report.left(settings) - _size(question))
        try:
            _keep(store, question, question.key, _answer(client, question, cap, settings, report))
            streak, answered = [], answered + 1
        except NoReply as error:
            fault, reason = error.fault, str(error)
            if fault is Fault.REPLY_CUT and cap < settings.reply_tokens and error.usage.tokens_out >= cap:
                if answered or report.failed:
                    report.waiting += 1  # the run's cap cut it off, and the next run has more room
                    continue
                fault, reason = Fault.OTHER, "One reply used up the run's tokens. Raise llm.max_tokens in palace.toml"
            _note_failure(store, question, fault, others_answered=answered > 0)
            streak.append(fault)
            report.failed, cause = report.failed + 1, reason
        progress("Asking the model", report.tokens_in + report.tokens_out, settings.max_tokens)
    if report.failed:
        asked = report.failed + answered
        log.warning("The model failed %d of %d questions, so the rules' results stand. %s", report.failed, asked, cause)
    return report


def _answer(client: ModelClient, question: ModelTask, cap: int, settings: Llm, report: ModelReport) -> object:
    """The part of the model's answer that may be kept. What it cost is entered in the report, even on a failure."""
    try:
        reply = client.ask(question.instructions, redact(question.text), cap)
    except NoReply as error:
        report.spend(settings, _estimated(error.usage, question, ""))
        raise
    report.spend(settings, _estimated(reply.usage, question, reply.text))
    try:
        return question.check(parse_answer(reply.text))
    except ValueError as error:
        raise NoReply(Fault.UNUSABLE, "Its answer is not the JSON asked for") from error


def _estimated(usage: Usage, question: ModelTask, said: str) -> Usage:
    return Usage(usage.tokens_in or _size(question), usage.tokens_out or count_tokens(said), usage.requests)


def _is_hopeless(streak: list[Fault]) -> bool:
    return len(streak) >= _REFUSALS_IN_A_ROW or sum(fault not in _REFUSALS for fault in streak) >= _FAILURES_IN_A_ROW


def _note_failure(store: Store, question: ModelTask, fault: Fault, *, others_answered: bool) -> None:
    """A server that refuses every question is wrongly set up or out of credit, which is no strike against any."""
    strike = fault in (Fault.UNUSABLE, Fault.REPLY_CUT) or (fault in _REFUSALS and others_answered)
    tally = _tally(store, question)
    _keep(store, question, _tally_key(store, question), _Tally(tally.failures + 1, tally.strikes + strike))


def _unanswered(store: Store) -> Iterator[ModelTask]:
    """Questions that have failed come last, those that failed least first, so that they hold up no others."""
    failed = []
    for conversation in conversations_to_ask(store.db):
        with store.snapshot() as db:
            rows = db.execute("SELECT content FROM model_answers WHERE conversation = ?", (conversation,))
            answered = {content for (content,) in rows}
            found = [question for question in questions(db, conversation) if question.key not in answered]
        for question in found:
            tally = _tally(store, question)
            if not tally.failures:
                yield question
            elif tally.strikes < _STRIKES:
                failed.append(question)
    failed.sort(key=lambda question: _tally(store, question))
    yield from (question for question in failed if _is_current(store, question))


def _is_current(store: Store, question: ModelTask) -> bool:
    """Its text may have changed since it was read, as when it was forgotten while the model was answering."""
    return any(current.key == question.key for current in questions(store.db, question.conversation))


def _keep(store: Store, question: ModelTask, key: str, answer: object) -> None:
    with store.writer(), store.transaction(changes=False) as db:
        if _is_current(store, question):
            keep_answer(db, question.conversation, key, answer)
            if answer and key == question.key:
                store.redo(RECORDED, [question.conversation])


def _tally(store: Store, question: ModelTask) -> _Tally:
    return _Tally(*known_answer(store.db, _tally_key(store, question)) or ())


def _tally_key(store: Store, question: ModelTask) -> str:
    """Another model, or more room to answer, gives the question a fresh start."""
    llm = store.settings.llm
    return content_key(f"failed by {llm.assistant} {llm.model} {llm.reply_tokens} {llm.reasoning_effort}", question.key)


def _size(question: ModelTask) -> int:
    return count_tokens(question.instructions) + count_tokens(question.text) + _FRAMING_TOKENS
