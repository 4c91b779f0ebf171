"""Splitting a message into sentences, and telling which of them the speaker stands behind."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from palace.formats.cues import load_cues
from palace.formats.text import CJK, has_cjk
from palace.pipeline.claims.folding import fold

Stance = Literal["asserted", "question", "hypothetical", "quoted", "code"]

_FENCE = re.compile(r"^[ \t]*(```|~~~)(?s:.*?)(?:\1|\Z)", re.MULTILINE)
_QUOTATION = re.compile(r'(?<![\w"])"(?=\S)[^"]{1,6000}"|“[^“”]{1,6000}”|「[^「」]{1,6000}」|『[^『』]{1,6000}』')
_LINE = re.compile(r"\S[^\n]*")
_INITIALS = re.compile(r"(?:[a-z]\.)+[a-z]|[a-hjl-tvwyz]")
_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)]|#{1,6}) +")
_END = re.compile(r"(?<![.!?…])[.!?…]++[\"'”’)\]*]*+(?:\s+|$)|[。！？]+[”」』）]*\s*")
_PAUSE = re.compile(f"(?<=[{CJK}]) +| +(?=[{CJK}])|[，；]")
_CODE = re.compile(
    r"[$%] \S|>>> |[{}\[\]<]\S*$|</?\w+[ >]|//|/\*|#include|#!|@\w+\(|(?:export )?[\w.\[\]]+ ?[+:]?= ?\S+$"
    r"|(?:def|class|func|fn|function) \w+ ?[(:{]|(?:const|let|var) \w+ ?[=:]|import [\w.{*]+(?:$| from| as|,|;)"
    r"|from [\w.]+ import |(?:SELECT|INSERT|UPDATE|CREATE|ALTER|FROM|WHERE) [A-Za-z*]+\b.*[_*(;=]"
    r"|Traceback \(|File \"|at [\w.$<>]+ ?\(|[\w.]*(?:Error|Exception): |\[?\d{4}-\d\d-\d\d[T ]\d\d:"
    r"|\"[\w-]+\": |\|.*\|$"
)
_LONG_QUOTATION = 60
"""Characters, a Chinese one counting three. Anything shorter is a title or a phrase in the speaker's own sentence."""

_LONG_PASTE = 120
_READ_OUT_WITHIN = 120


class Sentence(NamedTuple):
    start: int
    """Its offset in the message."""
    text: str
    stance: Stance


class _Cues(NamedTuple):
    abbreviations: frozenset[str]
    question: re.Pattern[str]
    supposition: re.Pattern[str]
    pretence: re.Pattern[str]
    handover: re.Pattern[str]
    pasted: re.Pattern[str]
    reading_out: re.Pattern[str]
    first_person: re.Pattern[str]
    own_draft: re.Pattern[str]
    somebody_else: re.Pattern[str]


def sentences(text: str) -> list[Sentence]:
    """In order. A block of code or a long quotation is one sentence. A question may still hold facts in passing."""
    folded = fold(text)
    cues = _cues(has_cjk(text))
    found: list[Sentence] = []
    pretending = False
    quoting = cues.reading_out.search(folded, 0, _READ_OUT_WITHIN)
    for start, end, stance in _blocks(text, folded, cues):
        if stance != "asserted":
            found.append(Sentence(start, text[start:end].rstrip(), stance))
            continue
        for left, right in _split(folded, start, end, cues):
            said = folded[left:right]
            pretending = pretending or cues.pretence.search(said) is not None
            if quoting and left <= quoting.start() and quoting.end() < right:
                found.append(Sentence(left, text[left : quoting.end()].rstrip(), "asserted"))
                found.append(Sentence(quoting.end(), text[quoting.end() : right], "quoted"))
            elif quoting and found and found[-1].stance == "quoted" and cues.first_person.match(said):
                found.append(Sentence(left, text[left:right], "quoted"))
            elif pretending or cues.supposition.match(said):
                found.append(Sentence(left, text[left:right], "hypothetical"))
            else:
                found += _with_question(text[left:right], said, left, cues)
    return found


@cache
def _cues(chinese: bool) -> _Cues:
    """Text with no Chinese in it is spared the Chinese patterns."""
    tables = [table for table in load_cues("stances").values() if chinese or not has_cjk(table["lead"])]

    def any_of(key: str, *, led: bool = False) -> re.Pattern[str]:
        return re.compile("|".join(f"{table['lead'] if led else ''}(?:{'|'.join(table[key])})" for table in tables))

    return _Cues(
        frozenset(word for table in tables for word in table["abbreviations"].split()),
        any_of("question", led=True),
        any_of("supposition", led=True),
        any_of("pretence"),
        any_of("handover"),
        any_of("pasted"),
        any_of("reading_out"),
        any_of("first_person"),
        any_of("own_draft"),
        any_of("somebody_else"),
    )


def _blocks(text: str, folded: str, cues: _Cues) -> Iterator[tuple[int, int, Stance]]:
    """Runs of code, of somebody else's words, and lines of the speaker's own."""
    position = 0
    for start, end, stance in [*_set_apart(text), (len(text), len(text), None)]:
        for line in _LINE.finditer(text, position, start):
            left, right = line.start(), line.start() + len(line[0].rstrip())
            if _CODE.match(text, left, right) or (text[right - 1] in "{};" and "(" in line[0]):
                yield left, right, "code"
            elif text[left] == ">":
                yield left, right, "quoted"
            elif (paste := _paste_start(folded, left, right, start, cues)) is not None:
                if paste > left:
                    yield left, min(paste, right), "asserted"
                yield paste, start, "quoted"
                break
            else:
                bullet = _BULLET.match(text, left, right)
                yield bullet.end() if bullet else left, right, "asserted"
        lead = folded[max(position, start - 100) : start]
        if stance == "quoted" and cues.own_draft.search(lead) and not cues.somebody_else.search(lead):
            yield from ((*line.span(), "asserted") for line in _LINE.finditer(text, start + 1, end - 1))
        elif stance:
            yield start, end, stance
        position = end


def _set_apart(text: str) -> Iterator[tuple[int, int, Stance]]:
    """Fenced code and long quotations."""
    position = 0
    for fence in [*(_FENCE.finditer(text) if "```" in text or "~~~" in text else ()), None]:
        for found in _QUOTATION.finditer(text, position, fence.start() if fence else len(text)):
            if len(found[0].encode("utf-8", "replace")) >= _LONG_QUOTATION:
                yield *found.span(), "quoted"
        if fence:
            yield fence.start(1), fence.end(), "code"
            position = fence.end()


def _paste_start(folded: str, left: int, right: int, end: int, cues: _Cues) -> int | None:
    """Where unmarked third-party text begins, if this line announces some. It runs to `end`."""
    if end - left < _LONG_PASTE // 3:
        return None
    if cues.pasted.match(folded, left, right):
        return left
    head = folded[left : min(right, left + 300)]
    colon = max(head.find(": "), head.find("："))
    if colon < 0 and right == end:
        return None
    lead_end = left + colon + 1 if colon >= 0 else right
    if lead_end - left > 300 or not cues.handover.search(folded, max(left, lead_end - 80), lead_end):
        return None
    rest = _LINE.search(folded, lead_end, end)
    long = len(folded[lead_end : min(end, lead_end + _LONG_PASTE)].encode("utf-8", "replace")) >= _LONG_PASTE
    return rest.start() if rest and long else None


def _split(folded: str, start: int, end: int, cues: _Cues) -> Iterator[tuple[int, int]]:
    for stop in _END.finditer(folded, start, end):
        if stop[0].rstrip() == "." and stop.end() < end:
            word = folded[max(start, stop.start() - 8) : stop.start()].rpartition(" ")[2].lstrip("(")
            if word in cues.abbreviations or _INITIALS.fullmatch(word):
                continue
        yield start, stop.start() + len(stop[0].rstrip())
        start = stop.end()
    if start < end:
        yield start, start + len(folded[start:end].rstrip())


def _with_question(text: str, said: str, start: int, cues: _Cues) -> list[Sentence]:
    """Chinese runs statements and a closing question together, with commas or spaces; the question is cut off."""
    marked = said.rstrip("\"'”)!！*").endswith(("?", "？"))
    pauses = [] if said.isascii() else list(_PAUSE.finditer(said))
    last = next((pause for pause in reversed(pauses) if len(said) - pause.end() > 3), None)
    if last is None:
        asks = marked or (cues.question.match(said) is not None and not said.endswith(("!", "！")))
        return [Sentence(start, text, "question" if asks else "asserted")]
    if last.start() and (marked or cues.question.match(said, last.end())):
        return [
            Sentence(start, text[: last.start()], "asserted"),
            Sentence(start + last.end(), text[last.end() :], "question"),
        ]
    return [Sentence(start, text, "asserted")]
