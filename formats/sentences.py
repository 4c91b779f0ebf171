"""Splitting text into sentences. Hooks import this, so it needs only the standard library."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from palace.formats.cues import load_cues

Form = Literal["prose", "quoted", "code"]

_FENCE = r"(?m)^[ \t]*(```|~~~)(?s:.*?)(?:\1|\Z)"
_WRAPPED = r"(?s)<([a-z][\w-]{2,40})(?: [^<>\n]{0,300})?>.{0,50000}?</\1\b[^<>\n]{0,80}>"
_QUOTATION = r'(?<![\w"])"(?=\S)[^"]{1,6000}"|“[^“”]{1,6000}”|「[^「」]{1,6000}」|『[^『』]{1,6000}』'
_IN_SINGLE_QUOTES = r"(?<![\w'])'(?=[^\W\d])(?:[^']|(?<=\w)'(?=\w)){1,6000}(?<! )'(?!\w)|‘(?:[^‘’]|’(?=\w)){1,6000}’"
_LINE = r"\S[^\n]*"
_BULLET = r"(?:[-*•]|\d{1,2}[.)]|#{1,6}) +"
_END = r"(?<![.!?…])[.!?…]++[\"'”’)\]*]*+(?:\s+|$)|[。！？]+[”」』）]*\s*"
_INITIALS = r"(?:[a-z]\.)+[a-z]|[a-hjl-tvwyz]"
_CODE = (
    r"[$%] \S|>>> |[{}\[\]<]\S*$|</?\w[\w-]*[ >]|//|/\*|#include|#!|@\w+\(|(?:export )?[\w.\[\]]+ ?[+:]?= ?\S+$"
    r"|(?:def|class|func|fn|function) \w+ ?[(:{]|(?:const|let|var) \w+ ?[=:]|import [\w.{*]+(?:$| from| as|,|;)"
    r"|from [\w.]+ import |(?:SELECT|INSERT|UPDATE|CREATE|ALTER|FROM|WHERE) [A-Za-z*]+\b.*[_*(;=]"
    r"|Traceback \(|File \"|at [\w.$<>]+ ?\(|[\w.]*(?:Error|Exception): |\[?\d{4}-\d\d-\d\d[T ]\d\d:"
    r"|\"[\w-]+\": |\|.*\|$"
)
_LONG_QUOTATION = 60
"""Bytes. Anything shorter is a title or a phrase in the speaker's own sentence."""

_compiled = cache(re.compile)
"""Patterns are compiled when first needed, since a hook has no time for those that it does not use."""


class Sentence(NamedTuple):
    start: int
    text: str
    form: Form

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def sentences(text: str) -> list[Sentence]:
    """In order, without bullets. A block of code, a long quotation or a tagged block is one sentence."""
    found: list[Sentence] = []
    position = 0
    for start, end, form in [*_set_apart(text), (len(text), len(text), None)]:
        for line in _compiled(_LINE).finditer(text, position, start):
            found += _of_line(text, line.start(), line.start() + len(line[0].rstrip()))
        if form:
            found.append(Sentence(start, text[start:end].rstrip(), form))
        position = end
    return found


def is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？"))


def _set_apart(text: str) -> list[tuple[int, int, Form]]:
    spans: list[tuple[int, int, Form]] = []
    if "```" in text or "~~~" in text:
        spans += ((found.start(1), found.end(), "code") for found in _compiled(_FENCE).finditer(text))
    if "</" in text:
        spans += ((*found.span(), "quoted") for found in _compiled(_WRAPPED).finditer(text))
    if '"' in text or "'" in text or not text.isascii():
        quotations = _compiled(f"{_QUOTATION}|{_IN_SINGLE_QUOTES}").finditer(text)
        spans += ((*q.span(), "quoted") for q in quotations if len(q[0].encode(errors="replace")) >= _LONG_QUOTATION)
    apart: list[tuple[int, int, Form]] = []
    for start, end, form in sorted(spans):
        if not apart or start >= apart[-1][1]:
            apart.append((start, end, form))
        elif end > apart[-1][1]:
            apart[-1] = (apart[-1][0], end, apart[-1][2])
    return apart


def _of_line(text: str, start: int, end: int) -> Iterator[Sentence]:
    if _compiled(_CODE).match(text, start, end) or (text[end - 1] in "{};" and "(" in text[start:end]):
        yield Sentence(start, text[start:end], "code")
        return
    if text[start] == ">":
        yield Sentence(start, text[start:end], "quoted")
        return
    if bullet := _compiled(_BULLET).match(text, start, end):
        start = bullet.end()
    for stop in _compiled(_END).finditer(text, start, end):
        if stop[0].rstrip() == "." and stop.end() < end:
            word = text[max(start, stop.start() - 8) : stop.start()].rpartition(" ")[2].lstrip("(").lower()
            if word in _abbreviations() or _compiled(_INITIALS).fullmatch(word):
                continue
        yield Sentence(start, text[start : stop.end()].rstrip(), "prose")
        start = stop.end()
    if start < end:
        yield Sentence(start, text[start:end], "prose")


@cache
def _abbreviations() -> frozenset[str]:
    return frozenset(word for cues in load_cues("words").values() for word in cues.get("abbreviations", "").split())
