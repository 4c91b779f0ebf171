"""Reading an answer as it is really pasted: with a preamble, a fence, bullets, bold tags or full-width marks."""

import re
from typing import NamedTuple

from palace.formats.errors import PalaceError
from palace.formats.text import one_line, valid

TAGS = ("ME", "PROJ", "TEAM", "PREF", "DEC", "FACT", "NEXT", "TOPIC")

_PLAIN_MARKS = str.maketrans("［］【】〔〕０１２３４５６７８９｜", "[][][]0123456789|", "\ufeff\u200b")
_DECORATION = re.compile(r"\*\*|`|\\(?=[\[\]_*>-])")
_BULLET = r"(?:[\s>#*_•·●⏺+–—-]|\d{1,3}[.)、．])*"
_TAGGED = re.compile(rf"{_BULLET}(?P<tag>[A-Z]{{2,12}}|(?i:{'|'.join(TAGS)}))[*_]*\s*[:：][*_]*\s*(?P<rest>.*)")
_BEGIN = re.compile(rf"{_BULLET}BEGIN\b[ :：]*([0-9a-f]{{6}}\b)?")
_END = re.compile(rf"{_BULLET}END\W*(?:[0-9a-f]{{6}})?\W*")
_CITATION = re.compile(r"\[\^?\s*(#?\d{1,9}(?:[\s,，、;；–-]+#?\d{1,9})*)[\s,]*\]")
_RANGE = re.compile(r"(\d+)(?:\s*[–-]\s*(\d+))?")
_LONGEST_RANGE, _LONGEST_LINE = 12, 1000
_TRIMMED = " .,;。，；、*_"


class UncheckedStatement(NamedTuple):
    """A statement that has not been checked."""

    tag: str
    text: str
    citations: tuple[int, ...]

    def __str__(self) -> str:
        cited = f" [{', '.join(map(str, self.citations))}]" if self.citations else ""
        return f"{self.tag}: {self.text}{cited}".removeprefix(": ")


class Answer(NamedTuple):
    dossier: str
    """The id that it gives, if any."""
    drafts: list[UncheckedStatement]


def read_answer(pasted: str) -> Answer:
    """Raises if it was cut off. Of several attempts, as in a model's thinking, the last counts."""
    raw = valid(pasted).translate(_PLAIN_MARKS).rpartition("</think>")[2]
    lines = [one_line(_DECORATION.sub("", line), _LONGEST_LINE) for line in raw.splitlines()]
    begun = [(at, found) for at, line in enumerate(lines) if (found := _BEGIN.match(line))]
    key = ""
    if begun:
        key, lines = begun[-1][1][1] or "", lines[begun[-1][0] + 1 :]
        end = next((at for at, line in enumerate(lines) if _END.fullmatch(line)), None)
        is_cut, lines = end is None, lines[:end]
    else:
        is_cut = raw.count("```") % 2 == 1 or _stops_short(lines, ends_line=raw.endswith("\n"))
    if is_cut:
        raise PalaceError("The answer is cut off, so nothing was changed. Give all of it, down to its END line.")
    return Answer(key, _drafts(lines))


def _stops_short(lines: list[str], *, ends_line: bool) -> bool:
    last = next(filter(None, reversed(lines)), "")
    if not ((tagged := _TAGGED.match(last)) and tagged["tag"].upper() in TAGS):
        return False
    return re.search(r"\[[\d\s,，、]*$", last) is not None or not (ends_line or _CITATION.search(last))


def _drafts(lines: list[str]) -> list[UncheckedStatement]:
    """A tag that stands alone heads the cited lines under it. Other lines with no tag or citation are chatter."""
    drafts, heading = [], ""
    for line in lines:
        if (tagged := _TAGGED.match(line)) and not tagged["rest"]:
            heading = tagged["tag"].upper()
        elif tagged and (tagged["tag"].upper() in TAGS or _CITATION.search(line)):
            drafts += _of_line(tagged["tag"].upper(), tagged["rest"])
        elif _CITATION.search(line):
            drafts += _of_line(heading, re.sub(f"^{_BULLET}", "", line))
    return drafts


def _of_line(tag: str, rest: str) -> list[UncheckedStatement]:
    """A part between bars that cites nothing shares the line's citations."""
    parts = [(one_line(_CITATION.sub(" ", part)).strip(_TRIMMED), _cited(part)) for part in rest.split("|")]
    return [UncheckedStatement(tag, text.replace("->", "→"), cited or _cited(rest)) for text, cited in parts if text]


def _cited(text: str) -> tuple[int, ...]:
    numbers: list[int] = []
    for first, last in _RANGE.findall(" ".join(_CITATION.findall(text))):
        span = range(int(first), int(last or first) + 1)
        numbers += span if 0 < len(span) <= _LONGEST_RANGE else [int(first), int(last)]
    return tuple(dict.fromkeys(numbers))
