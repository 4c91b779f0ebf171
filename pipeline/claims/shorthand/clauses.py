"""Cutting a sentence into clauses, each of which can be kept or left out without changing what the others say."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from palace.formats.words import stop_words
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.shorthand.phrasing import Phrasing

_TRIMMED = " ,.;:!?…，。；：！？、-–—*"
_CALL = re.compile(r"@?(\w+) ?(?:[,!.，]|$) *")
_CALL_AT_END = re.compile(r", (\w+)$")
_ENCLOSED = re.compile(
    r'\([^()]{0,200}\)|"[^"]{1,200}"|“[^“”]{1,200}”|（[^（）]{0,100}）|「[^「」]{1,100}」|`[^`]{1,200}`'
)
_LONG_LINK = re.compile(r"(https?://[^\s/]{1,80})/[^\s)]{30,}")
_NOT_ASSERTED = ("request", "order", "supposition")
_SHORT_FRONT = 20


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


class _Piece(NamedTuple):
    start: int
    opening: int
    """Where the clause itself starts, after any lead."""
    end: int
    ending: str
    """How the clause before it ended: a key of `ends` in clauses.toml."""
    joint: str


def clauses(sentence: str, phrasing: Phrasing, *, question: bool, names: Collection[str] = ()) -> list[Clause]:
    """`names` are the case-folded names that people in the chat call each other by."""
    text = phrasing.tidy.everywhere(" ".join(sentence.replace("’", "'").split()))
    if "://" in text:
        text = _LONG_LINK.sub(r"\1", text)
    folded = fold(text)
    found: list[Clause] = []
    aside, about, ending = False, "", ""
    for start, opening, end, ending, joint in _pieces(folded, phrasing, names):
        if opening > start:
            aside = aside or phrasing.aside.search(folded, start, opening) is not None
            named = next((lead for lead in phrasing.lead.finditer(folded, start, opening) if lead[1]), None)
            about = text[named.start(1) : named.end(1)] if named else about
        said = folded[opening:end].rstrip(_TRIMMED)
        if names and (call := _CALL_AT_END.search(said)) and call[1] in names:
            said = said[: call.start()]
        if said:
            kind, tail = _place(said, ending, found[-1] if found else None, phrasing)
            own_words = text[opening : opening + len(said)]
            found.append(Clause(own_words, said, kind, joint if found else "", tail, aside, about))
    if question and found:
        recalled = ending == "premise" or (ending == "stop" and found[-1].kind == "deed")
        _mark_question(found, len(found) - 1 - (recalled and len(found) > 1), phrasing)
    return [_mention(clause, phrasing) if clause.kind == "request" else clause for clause in found]


def _mark_question(found: list[Clause], last: int, phrasing: Phrasing) -> None:
    """A question that no clause opens as one ends at `last`, and reaches back over the clauses that it is part of."""
    if any(clause.kind == "request" and not phrasing.alternative.match(clause.folded) for clause in found):
        return
    for position in range(last, -1, -1):
        clause = found[position]
        found[position] = clause._replace(kind="request")
        if not (phrasing.alternative.match(clause.folded) or (clause.tail and phrasing.written["space"])):
            return


def _place(said: str, ending: str, before: Clause | None, phrasing: Phrasing) -> tuple[str, bool]:
    """A clause's kind, and whether it is a tail. What runs on from a question or a supposition is part of it."""
    kind = _kind(said, phrasing)
    if before is None:
        return kind, False
    if ending == "tail" and kind == "request" and phrasing.relative.match(said):
        kind = "other"
    subject = phrasing.subject.match(said) is not None
    runs_on = kind in ("other", "order") and not subject and before.kind != "chatter"
    tail = ending == "tail" or (runs_on and ending not in ("joint", "premise"))
    afresh = ending in ("premise", "stop") or (
        subject and before.kind != "supposition" and not phrasing.pointer.match(said)
    )
    if before.kind in _NOT_ASSERTED and (tail or not afresh):
        return before.kind, tail
    return kind, tail


def _kind(said: str, phrasing: Phrasing) -> str:
    """By its opening, or by that of its main clause if a time or place comes first."""
    found = phrasing.kinds.match(said)
    if found is None and (main := main_clause(said, phrasing)):
        found = phrasing.kinds.match(said, main)
    return (found and found.lastgroup) or "other"


def main_clause(folded: str, phrasing: Phrasing) -> int:
    """Where the subject stands in a clause that opens with a time or a place, as in "last week I ran"; else 0."""
    if not phrasing.front.match(folded):
        return 0
    return folded.find(", ") + 2 if ", " in folded else folded.find(" i ") + 1


def _pieces(folded: str, phrasing: Phrasing, names: Collection[str]) -> Iterator[_Piece]:
    start, before, joint = 0, "", ""
    opening = _past_lead(folded, 0, phrasing, names)
    ends = list(phrasing.ends.finditer(folded, opening))
    enclosed = [found.span() for found in _ENCLOSED.finditer(folded)] if ends else []
    for found in ends:
        end, ending = found.start(), found.lastgroup or ""
        if end < opening or (enclosed and any(left < end < right for left, right in enclosed)):
            continue
        if end > opening and _runs_on(folded[opening:end], ending, found[0], phrasing):
            continue
        yield _Piece(start, opening, end, before, joint)
        start, before, joint = found.end(), ending, found[0]
        opening = _past_lead(folded, start, phrasing, names)
    yield _Piece(start, opening, len(folded), before, joint)


def _runs_on(head: str, ending: str, joint: str, phrasing: Phrasing) -> bool:
    """Whether what comes before a possible ending is not yet a whole clause."""
    if phrasing.front.match(head) and "," not in head and "，" not in head:
        if ending == "stop":
            return len(head) < _SHORT_FRONT
        if ending == "splice" or phrasing.governor.match(head) or not phrasing.personal.search(head):
            return True
    return joint == " and " and (head.count(" ") < 2 or phrasing.governor.search(head) is not None)


def _past_lead(folded: str, start: int, phrasing: Phrasing, names: Collection[str]) -> int:
    while True:
        found = phrasing.lead.match(folded, start)
        if not found and names and (call := _CALL.match(folded, start)) and call[1] in names:
            found = call
        if not found:
            return start
        start = found.end()


def _mention(request: Clause, phrasing: Phrasing) -> Clause:
    """What a request takes for granted, such as "my new road bike", or else the request itself."""
    if not phrasing.personal.search(request.folded):
        return request
    for found in phrasing.possession.finditer(request.folded):
        text = request.text[found.start() : found.end()]
        if phrasing.signs["own"].match(found[0]):
            first, _, rest = text.partition(" ")
            text = f"{first} {noun_phrase(rest)}"
            named = not text[1:].islower() and not phrasing.signs["time"].search(text.lower())
            if not named and not any(phrasing.signs[sign].search(text) for sign in ("news", "number")):
                continue
        supposed = phrasing.signs["hedge"].search(text) or " if i " in request.folded[: found.end()]
        if text.count(" ") > 1 and not supposed:
            return request._replace(text=text, folded=fold(text), kind="mention", joint="", tail=False)
    return request


def noun_phrase(text: str) -> str:
    """`text` up to its first stop word."""
    words, stop = text.split(), stop_words()
    ends = (n for n, word in enumerate(words) if word in stop or word.partition("'")[0] == "I")
    return " ".join(words[: next(ends, len(words))])
