"""What the people of one conversation say in their own voice: the evidence that facts are drawn from."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from palace.formats.chat import Chat, Turn
from palace.formats.text import CJK
from palace.formats.words import stop_words
from palace.pipeline.claims.assent import adopted
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.language import content_set, language_of
from palace.pipeline.claims.sentences import Sentence, sentences

Standing = Literal["asserted", "question", "adopted", "instructed"]
"""`adopted` is a proposal that somebody took up; `instructed` comes from standing instructions or a saved memory."""

_WORD = r"[A-Z][A-Za-z0-9]*+(?:[-'][A-Z][A-Za-z0-9]*+|\.js)?"
_CAPITALS = re.compile(rf"{_WORD}(?: (?:& |and |(?:of|to) the )?{_WORD}){{0,3}}")
_MID_SENTENCE = re.compile(rf"(?<=[\w,:&] )|(?<=[({CJK}])|[A-Z][a-z]*[A-Z0-9]")
_LOWER_OPENING = re.compile(r"[a-z0-9]*$")
_REDACTED = re.compile(r"\[REDACTED:[\w-]+\]")
_CERTAIN = 99.0
_PROMISING = {
    **dict.fromkeys(("role", "kin", "habit", "decision"), 2.0),
    **dict.fromkeys(("change", "ends_last", "standing"), 1.5),
    **dict.fromkeys(("naming", "event", "measure", "workplace", "liking", "speaker"), 1.0),
    "ban": 0.5,
    "hedge": -1.5,
}
_LONGEST_SENTENCE = 1200
_SENTENCES_OF_A_TURN = 24
"""A longer message is mostly pasted matter: only its opening and close are read."""

_SENTENCES_OF_A_NOTE = 200
_REPLIES, _REPLY_CHARACTERS = 3, 500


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
    """The remarks' words where anybody, the assistant too, gave them a capital that their place does not explain."""


def read(chat: Chat, spoken: Mapping[int, list[Sentence]]) -> Reading:
    remarks = sorted([*_remarks(chat, spoken), *_modelled(chat)], key=lambda remark: remark.turn)
    said = "\n".join(remark.text for remark in remarks)
    words = content_set(fold(said))
    replies = "\n".join([turn.text[:_REPLY_CHARACTERS] for turn in chat.turns if turn.role == "assistant"][:_REPLIES])
    headings = {word for word in words if word in replies}  # in lower case too, so a capital there is a heading's
    return Reading(remarks, sorted(words), sorted({*_capitals(said, words), *_capitals(replies, words - headings)}))


def _remarks(chat: Chat, spoken: Mapping[int, list[Sentence]]) -> Iterator[Remark]:
    taken_up = adopted(chat, spoken)
    for index, turn in enumerate(chat.turns):
        said = _noted(turn) if turn.kind == "memory" else spoken.get(index, [])
        if turn.kind == "speech" and len(said) > _SENTENCES_OF_A_TURN:
            said = [*said[: _SENTENCES_OF_A_TURN // 2], *said[-_SENTENCES_OF_A_TURN // 4 :]]
        said, proposal = said[:_SENTENCES_OF_A_NOTE], taken_up.get(index)
        for sentence in said if proposal is None or proposal in said else [proposal]:
            if sentence.stance not in ("asserted", "question") or len(sentence.text) > _LONGEST_SENTENCE:
                continue
            standing: Standing = "question" if sentence.stance == "question" else "asserted"
            if sentence == proposal or turn.kind != "speech":
                standing = "adopted" if sentence == proposal else "instructed"
            if (drawer := chat.drawer_at(index, sentence.start)) is not None:
                text = _REDACTED.sub("…", sentence.text)
                yield Remark(drawer, index, turn.time, _speaker(turn), standing, text, _promise(text, standing))


def _modelled(chat: Chat) -> Iterator[Remark]:
    for claim in chat.model_claims:
        if claim.predicate:
            turn, triple = chat.turns[claim.turn], (claim.subject, claim.predicate, claim.object)
            yield Remark(claim.drawer, claim.turn, turn.time, _speaker(turn), "asserted", claim.text, _CERTAIN, triple)


def _noted(turn: Turn) -> list[Sentence]:
    """A model's notes about the user, as the user would put them."""
    return [one._replace(text=language_of(one.text).rewrite("first_person", one.text)) for one in sentences(turn.text)]


def _speaker(turn: Turn) -> str:
    return turn.speaker if turn.role == "person" else ""


def _promise(text: str, standing: Standing) -> float:
    if standing in ("adopted", "instructed"):
        return _CERTAIN
    capitals = not text[1:].replace("I", "").islower()
    if standing == "question":
        return capitals - len(text) // 150
    kinds = language_of(text).kinds_among(fold(text))
    return round(sum(_PROMISING[kind] for kind in kinds & _PROMISING.keys()) + capitals - len(text) / 150, 1)


def _capitals(text: str, words: set[str]) -> Iterator[str]:
    stop = stop_words()
    for found in _CAPITALS.finditer(text):
        run, start = found[0], found.start()
        first, _, rest = run.partition(" ")
        if text[start - 1 : start].islower():  # as in iPhone
            run = _LOWER_OPENING.findall(text, max(0, start - 8), start)[0] + first
        elif first.lower().partition("'")[0] in stop:
            run = rest
        elif not rest and not _MID_SENTENCE.match(text, start):
            continue
        if len(run) > 1 and not words.isdisjoint(run.lower().split()):
            yield run
