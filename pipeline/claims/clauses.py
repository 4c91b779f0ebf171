"""Cutting a sentence into clauses, each of which can be kept or left out without changing what the others say."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from palace.formats.words import stop_words
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.phrasing import Phrasing

_TRIMMED = " ,.;:!?…，。；：！？、-–—*"
_CALL = re.compile(r"@?(\w+) ?[,!，] *")
_CALL_AT_END = re.compile(r", (\w+)$")
_BRACKETS = re.compile(
    r'\([^()]{0,200}\)|"[^"]{1,200}"|“[^“”]{1,200}”|（[^（）]{0,100}）|「[^「」]{1,100}」|`[^`]{1,200}`'
)
_NOT_ASSERTED = ("request", "order", "supposition")


class Clause(NamedTuple):
    text: str
    folded: str
    kind: str
    """One of the kinds in clauses.toml, `mention` for something named within a request, or `other`."""
    joint: str
    """The words or marks between it and the clause before; empty for a sentence's first."""
    tail: bool
    """It has no subject of its own, and belongs to the clause before."""
    aside: bool
    """It was dropped in passing: "by the way"."""
    about: str
    """What the sentence said that it was speaking of."""


def clauses(sentence: str, phrasing: Phrasing, *, question: bool, names: Collection[str] = ()) -> list[Clause]:
    """`names` are the case-folded names that people in the chat call each other by."""
    text = phrasing.tidy.everywhere(" ".join(sentence.replace("’", "'").split()))
    folded = fold(text)
    found: list[Clause] = []
    aside, about = False, ""
    for start, end, ending, joint in _pieces(folded, phrasing, names):
        opening = _past_lead(folded, start, end, phrasing, names)
        if opening > start:
            aside = aside or phrasing.aside.search(folded, start, opening) is not None
            named = phrasing.about.search(folded, start, opening)
            about = text[named.start(1) : named.end(1)] if named else about
        said = folded[opening:end].rstrip(_TRIMMED)
        if names and (call := _CALL_AT_END.search(said)) and call[1] in names:
            said = said[: call.start()]
        if not said:
            continue
        kind = _kind(said, phrasing)
        tail = bool(found) and (
            ending == "tail" or (kind in ("other", "order") and not _has_subject(said, ending, phrasing))
        )
        if found and found[-1].kind in _NOT_ASSERTED and (tail or not _starts_afresh(said, ending, phrasing)):
            kind = found[-1].kind
        found.append(
            Clause(text[opening : opening + len(said)], said, kind, joint if found else "", tail, aside, about)
        )
    if question and found and not any(clause.kind == "request" for clause in found):
        found[-1] = found[-1]._replace(kind="request")
    return [_mention(clause, phrasing) if clause.kind == "request" else clause for clause in found]


def _has_subject(said: str, ending: str, phrasing: Phrasing) -> bool:
    return ending in ("joint", "premise") or phrasing.subject.match(said) is not None


def _starts_afresh(said: str, ending: str, phrasing: Phrasing) -> bool:
    """Whether a clause is free of the question or supposition before it."""
    return ending in ("premise", "stop") or (
        phrasing.subject.match(said) is not None and not phrasing.pointer.match(said)
    )


def _kind(said: str, phrasing: Phrasing) -> str:
    """By its opening, or by that of its main clause if a time or place comes first."""
    found = phrasing.kinds.match(said)
    if found is None and phrasing.front.match(said):
        main = said.find(", ") + 2 if ", " in said else said.find(" i ") + 1
        found = phrasing.kinds.match(said, main)
    return (found and found.lastgroup) or "other"


def _pieces(folded: str, phrasing: Phrasing, names: Collection[str]) -> Iterator[tuple[int, int, str, str]]:
    """Each clause's start and end, and the kind and text of the ending before it."""
    start, before, joint = 0, "", ""
    enclosed = [found.span() for found in _BRACKETS.finditer(folded)]
    for found in phrasing.ends.finditer(folded):
        ending = found.lastgroup or ""
        if any(left < found.start() < right for left, right in enclosed):
            continue
        opening = _past_lead(folded, start, found.end(), phrasing, names)
        if opening >= found.start():
            continue
        head = folded[opening : found.start()]
        if phrasing.front.match(head) and "," not in head and "，" not in head and (ending != "stop" or len(head) < 20):
            if (
                ending == "splice"
                or not any(f" {word} " in head for word in ("i", "we"))
                or phrasing.governor.match(head)
            ):
                continue
        if (
            ending == "joint"
            and found[0].startswith(" and")
            and (phrasing.governor.search(head) or head.count(" ") < 2)
        ):
            continue
        yield start, found.start(), before, joint
        start, before, joint = found.end(), ending, found[0]
    yield start, len(folded), before, joint


def _past_lead(folded: str, start: int, end: int, phrasing: Phrasing, names: Collection[str]) -> int:
    while start < end:
        found = phrasing.lead.match(folded, start, end) or phrasing.about.match(folded, start, end)
        if not found and names and (call := _CALL.match(folded, start, end)) and call[1] in names:
            found = call
        if not found:
            break
        start = found.end()
    return start


def _mention(request: Clause, phrasing: Phrasing) -> Clause:
    """What a request takes for granted, such as "my new road bike", or else the request itself."""
    if phrasing.governor.match(request.folded):
        return request
    for found in phrasing.possession.finditer(request.folded):
        text = request.text[found.start() : found.end()]
        if phrasing.signs["own"].match(found[0]):
            first, _, rest = text.partition(" ")
            text = f"{first} {noun_phrase(rest)}"
            if text[1:].islower() and not any(phrasing.signs[sign].search(text) for sign in ("news", "number")):
                continue
        if text.count(" ") > 1 and not phrasing.signs["hedge"].search(text):
            return request._replace(text=text, folded=fold(text), kind="mention", joint="", tail=False)
    return request


def noun_phrase(text: str) -> str:
    """`text` up to its first stop word."""
    words, stop = text.split(), stop_words()
    return " ".join(words[: next((n for n, word in enumerate(words) if word in stop or word == "I"), len(words))])
