"""Finding a text in any letter case and blotting it out, given the text itself or only its hashes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from palace.formats.ids import digest
from palace.formats.text import has_cjk

if TYPE_CHECKING:
    import numpy as np

BLOT = "[REDACTED:forgotten]"
_MARKS = r"\[REDACTED:[a-z-]{1,20}\]"


def fold(text: str) -> str:
    """`text` as it is compared: in lower case, with line breaks as spaces. Every offset stays as it was."""
    if text.isascii():
        return text.lower().replace("\n", " ")
    return text.replace("İ", "i").lower().replace("ς", "σ").replace("\xa0", " ").replace("\n", " ")


class Phrase(NamedTuple):
    """A text to forget, folded."""

    text: str
    whole_word: bool = False

    def spans(self, text: str) -> list[tuple[int, int]]:
        folded = fold(text)
        if self.text not in folded:
            return []
        return _matches(text, _starts(folded, self.text), len(self.text), self.whole_word)

    def blot(self, text: str) -> str:
        return blotted(text, self.spans(text))

    def hashed(self) -> "HashedPhrase":
        return HashedPhrase(len(self.text), int(_running_sums(self.text)[-1]), _hash(self.text), self.whole_word)


class HashedPhrase(NamedTuple):
    """What is kept of a forgotten text: enough to know it again, and not enough to spell it."""

    length: int
    checksum: int
    digest: str
    whole_word: bool


def blot_hashed(text: str, phrases: Sequence[HashedPhrase]) -> str:
    """The same as `Phrase.blot` for each phrase in turn."""
    sums = None
    for phrase in phrases:
        if phrase.length > len(text):
            continue
        if sums is None:
            sums = _running_sums(folded := fold(text))
        candidates = (sums[phrase.length :] - sums[: -phrase.length] == phrase.checksum).nonzero()[0].tolist()
        starts = [at for at in candidates if _hash(folded[at : at + phrase.length]) == phrase.digest]
        if starts:
            text, sums = blotted(text, _matches(text, starts, phrase.length, phrase.whole_word)), None
    return text


def blotted(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """`text` with a blot for each of the spans, which are in order and apart."""
    parts, done = [], 0
    for start, end in spans:
        parts.append(text[done:start])
        done = end
    return BLOT.join([*parts, text[done:]])


def moved(start: int, end: int, spans: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """Where a passage stands once the spans are blotted. An edge inside a span takes in the whole blot."""
    return _shifted(start, spans, 0), _shifted(end, spans, len(BLOT))


def _shifted(offset: int, spans: Sequence[tuple[int, int]], into_blot: int) -> int:
    shift = 0
    for start, end in spans:
        if offset <= start:
            break
        if offset < end:
            return start + shift + into_blot
        shift += len(BLOT) - (end - start)
    return offset + shift


def is_inside_word(text: str, start: int, end: int) -> bool:
    """Chinese has no spaces, so a match in it always counts as a whole word."""
    edges = (text[max(0, start - 1) : start + 1], text[end - 1 : end + 1])
    return any(len(edge) == 2 and edge.isalnum() and not has_cjk(edge) for edge in (edges if start else edges[1:]))


def _starts(folded: str, wanted: str) -> Iterator[int]:
    at = -1
    while (at := folded.find(wanted, at + 1)) >= 0:
        yield at


def _matches(text: str, starts: Iterable[int], length: int, whole_word: bool) -> list[tuple[int, int]]:
    """The matches that overlap no earlier one. A part of a redaction's mark is none."""
    marked = {at: mark.end() for mark in re.finditer(_MARKS, text) for at in range(*mark.span())}
    spans: list[tuple[int, int]] = []
    for start in starts:
        end = start + length
        apart = not spans or start >= spans[-1][1]
        if apart and end > marked.get(start, 0) and not (whole_word and is_inside_word(text, start, end)):
            spans.append((start, end))
    return spans


def _hash(folded: str) -> str:
    return digest("phrase", folded, size=12)


def _running_sums(folded: str) -> "np.typing.NDArray[np.uint16]":
    """The difference of two of these is the checksum of the text between them."""
    import numpy as np  # deferred: most palaces have forgotten no text

    points = np.frombuffer(("\0" + folded).encode("utf-32-le", "surrogatepass"), np.uint32) * np.uint32(2654435761)
    return np.cumsum(((points ^ points >> 15) * np.uint32(2246822519) >> 16).astype(np.uint16), dtype=np.uint16)
