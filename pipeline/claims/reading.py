"""What the people of one conversation say in their own voice: the evidence that facts are drawn from."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from palace.formats.chat import Chat, Turn
from palace.pipeline.claims.assent import adopted
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.language import content_set, language_of
from palace.pipeline.claims.sentences import Sentence, sentences

Standing = Literal["asserted", "question", "adopted", "instructed"]
"""`adopted` is a proposal that somebody took up; `instructed` comes from standing instructions or a saved memory."""

_CAPITALS = re.compile(r"[A-Z][A-Za-z0-9]*(?:(?:[-'][A-Z]|\.js| (?:& )?[A-Z])[A-Za-z0-9]*){0,3}")
_LOWER_OPENING = re.compile(r"[a-z0-9]*$")
_PROMISING = {"role": 2, "kin": 2, "habit": 2, "decision": 2, "change": 1.5, "ends_last": 1.5, "standing": 1.5, "naming": 1}
_PROMISING |= {"event": 1, "measure": 1, "workplace": 1, "liking": 1, "speaker": 1, "ban": 0.5, "hedge": -1.5}
_REDACTED = re.compile(r"\[REDACTED:[\w-]+\]")
_LONGEST_SENTENCE = 1200
_SENTENCES_OF_A_TURN = 24
"""A longer message is mostly pasted matter: only its opening and close are read."""

_REPLIES, _REPLY_CHARACTERS = 3, 1200


class Remark(NamedTuple):
    drawer: int
    """A position in `Chat.drawers`; once saved, a row number."""
    turn: int
    time: float | None
    speaker: str
    """Empty for the owner talking to an AI."""
    standing: Standing
    text: str
    rank: float = 0.0
    """The share of the conversation's remarks that look more likely to hold a fact."""


class Reading(NamedTuple):
    remarks: list[Remark]
    words: list[str]
    capitals: list[str]
    """The remarks' words where anybody, the assistant too, gave them a capital in mid-sentence."""


def read(chat: Chat, spoken: Mapping[int, list[Sentence]]) -> Reading:
    remarks = list(_remarks(chat, spoken))
    for place, at in enumerate(sorted(range(len(remarks)), key=lambda at: -_promise(remarks[at]))):
        remarks[at] = remarks[at]._replace(rank=round(place / len(remarks), 2))
    words = content_set(fold("\n".join(remark.text for remark in remarks)))
    replies = [turn.text[:_REPLY_CHARACTERS] for turn in chat.turns if turn.role == "assistant"][:_REPLIES]
    capitals = {run for text in (*(remark.text for remark in remarks), *replies) for run in _capitals(text, words)}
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
                speaker = turn.speaker if turn.role == "person" else ""
                yield Remark(drawer, index, turn.time, speaker, standing, _REDACTED.sub("…", sentence.text))


def _promise(remark: Remark) -> float:
    """A quick guess at how much a sentence tells, from its cue words and capitals."""
    if remark.standing in ("adopted", "instructed"):
        return 99.0
    kinds = language_of(remark.text).kinds_among(fold(remark.text))
    promise = sum(weight for kind, weight in _PROMISING.items() if kind in kinds) + 1.5 * (not remark.text[1:].replace("I", "").islower())
    return promise * (0.4 if remark.standing == "question" else 1.0) - len(remark.text) / 200


def _noted(turn: Turn) -> list[Sentence]:
    """A model's notes about the user, as the user would put them."""
    return [one._replace(text=language_of(one.text).rewrite("first_person", one.text)) for one in sentences(turn.text)]


def _capitals(text: str, words: set[str]) -> Iterator[str]:
    for found in _CAPITALS.finditer(text):
        run, start = found[0], found.start()
        before = text[max(0, start - 2) : start]
        if before[-1:].isascii() and before[-1:].isalnum():  # as in iPhone
            run = _LOWER_OPENING.findall(text, max(0, start - 8), start)[0] + run.partition(" ")[0]
        elif not (before.strip(" ,(")[-1:].isalnum() or before in (", ", " (", ": ")) and run[1:2].islower():
            first, _, rest = run.partition(" ")
            run = run if not first[1:].islower() else rest.removeprefix("& ")  # any sentence opens with a capital
        if len(run) > 1 and any(word in words and word not in text for word in run.lower().split()):
            yield run
