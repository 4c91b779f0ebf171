"""What the people of one conversation say in their own voice: the evidence that facts are drawn from."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from palace.formats.chat import Chat, Turn
from palace.formats.text import CJK
from palace.pipeline.claims.assent import adopted
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.language import content_set, language_of
from palace.pipeline.claims.sentences import Sentence, sentences

Standing = Literal["asserted", "question", "adopted", "instructed"]
"""`adopted` is a proposal that somebody took up; `instructed` comes from standing instructions or a saved memory."""

_WORD = r"[A-Z][A-Za-z0-9]*(?:[-'][A-Z][A-Za-z0-9]*|\.js)?"
_CAPITALS = re.compile(
    rf"(?:(?<=[\w,:&] )|(?<=[({CJK}])|(?<![A-Za-z0-9])(?=[A-Z][a-z]*[A-Z0-9]))(?:[a-z]{{1,5}}(?=[A-Z]))?{_WORD}(?: (?:& )?{_WORD}){{0,3}}"
)
"""Capitalised words that do not open a sentence, or have a capital inside."""
_PROMISING = {
    "role": 2,
    "kin": 2,
    "habit": 2,
    "decision": 2,
    "change": 1.5,
    "ends_last": 1.5,
    "standing": 1.5,
    "naming": 1,
}
_PROMISING |= {"event": 1, "measure": 1, "workplace": 1, "liking": 1, "speaker": 1, "ban": 0.5, "hedge": -1.5}
_CERTAIN = 99.0
_REDACTED = re.compile(r"\[REDACTED:[\w-]+\]")
_LONGEST_SENTENCE = 1200
_SENTENCES_OF_A_TURN = 24
"""A longer message is mostly pasted matter: only its opening and close are read."""

_REPLIES, _REPLY_CHARACTERS = 3, 700


class Remark(NamedTuple):
    drawer: int
    """A position in `Chat.drawers`; once saved, a row number."""
    turn: int
    time: float | None
    speaker: str
    """Empty for the owner talking to an AI."""
    standing: Standing
    text: str
    promise: float
    """A quick guess at how much it tells, from its cue words and capitals."""
    triple: Sequence[str] = ()
    """The subject, predicate and object, where the optional model gave them."""


class Reading(NamedTuple):
    remarks: list[Remark]
    words: list[str]
    capitals: list[str]
    """The remarks' words where anybody, the assistant too, gave them a capital in mid-sentence."""


def read(chat: Chat, spoken: Mapping[int, list[Sentence]]) -> Reading:
    remarks = list(_remarks(chat, spoken))
    for claim in chat.model_claims:
        if claim.predicate:
            turn, triple = chat.turns[claim.turn], (claim.subject, claim.predicate, claim.object)
            remarks.append(
                Remark(claim.drawer, claim.turn, turn.time, _speaker(turn), "asserted", claim.text, _CERTAIN, triple)
            )
    remarks.sort(key=lambda remark: remark.turn)
    words = content_set(fold("\n".join(remark.text for remark in remarks)))
    replies = [turn.text[:_REPLY_CHARACTERS] for turn in chat.turns if turn.role == "assistant"][:_REPLIES]
    capitals = {
        *_capitals("\n".join(remark.text for remark in remarks), words, shown=""),
        *_capitals(replied := "\n".join(replies), words, shown=replied),
    }
    return Reading(remarks, sorted(words), sorted(capitals))


def _remarks(chat: Chat, spoken: Mapping[int, list[Sentence]]) -> Iterator[Remark]:
    taken_up = adopted(chat, spoken)
    for index, turn in enumerate(chat.turns):
        said = _noted(turn) if turn.kind == "memory" else spoken.get(index, [])
        if turn.kind == "speech" and len(said) > _SENTENCES_OF_A_TURN:
            said = [*said[: _SENTENCES_OF_A_TURN // 2], *said[-_SENTENCES_OF_A_TURN // 4 :]]
        proposal = taken_up.get(index)
        for sentence in said if proposal is None or proposal in said else [proposal]:
            standing: Standing = "question" if sentence.stance == "question" else "asserted"
            if sentence == proposal:
                standing = "adopted"
            elif sentence.stance not in ("asserted", "question"):
                continue
            elif turn.kind != "speech":
                standing = "instructed"
            drawer = chat.drawer_at(index, sentence.start)
            if drawer is not None and len(sentence.text) <= _LONGEST_SENTENCE:
                text = _REDACTED.sub("…", sentence.text)
                yield Remark(drawer, index, turn.time, _speaker(turn), standing, text, _promise(text, standing))


def _speaker(turn: Turn) -> str:
    return turn.speaker if turn.role == "person" else ""


def _promise(text: str, standing: Standing) -> float:
    if standing in ("adopted", "instructed"):
        return _CERTAIN
    kinds = language_of(text).kinds_among(fold(text))
    capitals = not text[1:].replace("I", "").islower()
    promise = sum(_PROMISING[kind] for kind in kinds & _PROMISING.keys()) + capitals
    return round(promise * (0.4 if standing == "question" else 1.0) - len(text) / 150, 1)


def _noted(turn: Turn) -> list[Sentence]:
    """A model's notes about the user, as the user would put them."""
    return [one._replace(text=language_of(one.text).rewrite("first_person", one.text)) for one in sentences(turn.text)]


def _capitals(text: str, words: set[str], *, shown: str) -> Iterator[str]:
    """A word that `shown` has in lower case too owes its capital to a heading."""
    for run in set(_CAPITALS.findall(text)):
        if len(run) > 1 and any(word in words and word not in shown for word in run.lower().split()):
            yield run
