"""Statements from text that was written to be remembered, which is kept nearly whole, and from documents."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from palace.formats import aaak
from palace.formats.chat import Turn
from palace.formats.words import content_words
from palace.pipeline.claims.sentences import sentences
from palace.pipeline.claims.shorthand.clauses import clauses
from palace.pipeline.claims.shorthand.phrasing import phrasing_of
from palace.pipeline.claims.shorthand.salience import HALL_OF_KIND
from palace.pipeline.claims.shorthand.writing import fits, pieces, shorten, with_dates

_LINE = re.compile(r"\S[^\n]*")
_HEADING = re.compile(r"#{1,6} .*|\*\*[^*]{1,60}\*\*:?|[-=*_ ]{3,}")
_FENCED = re.compile(r"(?s)```.*?(?:```|\Z)")
_PROSE_FILES = (".md", ".markdown", ".txt", ".rst", ".adoc")
_MOST_STATEMENTS = 400
_OPENING_CHARACTERS = 2000


class Noted(NamedTuple):
    offset: int
    hall: str
    text: str
    tag: str = ""
    """The tag that its writer gave it, if any."""
    stars: int = 0


def from_note(turn: Turn) -> Iterator[Noted]:
    """Shorthand stays as it was written. Prose loses only its filler, and its questions."""
    for line, _ in zip(_LINE.finditer(without_code(turn.text)), range(_MOST_STATEMENTS), strict=False):
        if aaak.is_aaak(line[0]):
            yield from _from_shorthand(line.start(), line[0])
        elif not _HEADING.fullmatch(line[0].rstrip()):
            for sentence in sentences(line[0]):
                if sentence.stance not in ("code", "question") and content_words(sentence.text):
                    yield from _from_prose(line.start() + sentence.start, sentence.text, turn.time)


def without_code(text: str) -> str:
    """`text` with its fenced code blanked out, so that offsets hold."""
    return _FENCED.sub(lambda code: " " * len(code[0]), text) if "`" in text else text


def _from_shorthand(offset: int, line: str) -> Iterator[Noted]:
    """The parts of an untagged line, as in `PR#42|auth.bypass.found`, make sense only together."""
    parsed = aaak.parse(line)
    if parsed and not parsed[0].tag:
        parsed = [aaak.Statement("", ", ".join(part.text for part in parsed), max(part.stars for part in parsed))]
    for tag, text, stars in parsed:
        for piece in pieces(aaak.spelt_out(text)):
            yield Noted(offset, aaak.hall_of(tag), piece, tag, stars)


def _from_prose(offset: int, sentence: str, said: float | None) -> Iterator[Noted]:
    phrasing = phrasing_of(sentence)
    first = clauses(sentence[:300], phrasing, question=False)[:1]
    hall = HALL_OF_KIND.get(first[0].kind, "facts") if first else "facts"
    text = shorten(phrasing.tidy.everywhere(sentence.rstrip(".。!！ ")), phrasing)
    for piece in pieces(with_dates(text, phrasing, said)):
        yield Noted(offset, hall, piece)


def from_document(turn: Turn, name: str) -> Iterator[Noted]:
    """What a page of prose says first, under its name. Code gets no statement: its drawers are found by search."""
    if "." in name and not name.lower().endswith(_PROSE_FILES):
        return
    opening = without_code(turn.text[:_OPENING_CHARACTERS])
    opening = re.sub(r"(?<=[a-z,])\n(?=[a-z])", " ", opening)
    for sentence in sentences(opening):
        if (
            sentence.stance == "asserted"
            and sentence.text.endswith((".", "。"))
            and len(content_words(sentence.text)) > 2
        ):
            text = aaak.clean(f"{name}: {shorten(sentence.text[:-1], phrasing_of(sentence.text))}".removeprefix(": "))
            if fits(text):
                yield Noted(sentence.start, "facts", text)
            return
