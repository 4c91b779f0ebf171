"""Finding a text in any letter case and across any white space, given the text itself or only its hashes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from palace.formats.ids import digest
from palace.formats.text import CJK, has_cjk
from palace.pipeline.record.redact import Edit, edited

if TYPE_CHECKING:
    import numpy as np

BLOT = "[REDACTED:forgotten]"
_CHINESE_GAP = f" (?<=[{CJK}\u3001\u3002\uff01-\uff1f] )(?=[{CJK}\u3001\u3002\uff01-\uff1f])"
_MARKS = r"\[REDACTED:[a-z-]{1,20}\]"


def fold(text: str) -> str:
    """`text` as it is compared: in lower case, with line breaks as spaces. Every offset stays as it was."""
    if text.isascii():
        return text.lower().replace("\n", " ")
    return text.replace("İ", "i").lower().replace("ς", "σ").replace("\xa0", " ").replace("\n", " ")


def squeezed(folded: str) -> str:
    """With one space for any run of white space, and none between Chinese characters, where a line may break."""
    text = " ".join(folded.split())
    return text if text.isascii() else re.sub(_CHINESE_GAP, "", text)


class Phrase(NamedTuple):
    """A text to forget, folded and squeezed."""

    text: str
    whole_word: bool = False

    def spans(self, text: str) -> list[tuple[int, int]]:
        folded = fold(text)
        if self.text[0] not in folded or self.text not in (tight := squeezed(folded)):
            return []
        return _matches(text, _widened(folded, tight, _starts(tight, self.text), len(self.text)), self.whole_word)

    def blot(self, text: str) -> str:
        return edited(text, blots(self.spans(text)))

    def hashed(self) -> "HashedPhrase":
        return HashedPhrase(len(self.text), int(_running_sums(self.text)[-1]), _hash(self.text), self.whole_word)


class HashedPhrase(NamedTuple):
    """What is kept of a forgotten text: enough to know it again, and not enough to spell it."""

    length: int
    checksum: int
    digest: str
    whole_word: bool


def blot_hashed(text: str, phrases: Sequence[HashedPhrase]) -> str:
    """The same as `Phrase.blot` for each phrase in turn.

    Format 1 hashed a phrase with its white space as typed, so the text is searched as it stands too.
    """
    forms = None
    for phrase in phrases:
        if phrase.length > len(text):
            continue
        if forms is None:
            folded = fold(text)
            forms = {form: _running_sums(form) for form in {folded, squeezed(folded)}}
        found = set()
        for form, sums in forms.items():
            candidates = (sums[phrase.length :] - sums[: -phrase.length] == phrase.checksum).nonzero()[0].tolist()
            if starts := [at for at in candidates if _hash(form[at : at + phrase.length]) == phrase.digest]:
                found.update(_widened(folded, form, starts, phrase.length))
        if found:
            text, forms = edited(text, blots(_matches(text, sorted(found), phrase.whole_word))), None
    return text


def blots(spans: Iterable[tuple[int, int]]) -> list[Edit]:
    return [(start, end, BLOT) for start, end in spans]


def is_inside_word(text: str, start: int, end: int) -> bool:
    """Chinese has no spaces, so a match in it always counts as a whole word."""
    edges = (text[max(0, start - 1) : start + 1], text[end - 1 : end + 1])
    return any(len(edge) == 2 and edge.isalnum() and not has_cjk(edge) for edge in (edges if start else edges[1:]))


def _starts(folded: str, wanted: str) -> Iterator[int]:
    at = -1
    while (at := folded.find(wanted, at + 1)) >= 0:
        yield at


def _widened(folded: str, form: str, starts: Iterable[int], length: int) -> list[tuple[int, int]]:
    """Matches in `form` as spans of `folded`. The two differ only in white space, and a match has none at its ends."""
    solid = [at for at, character in enumerate(folded) if not character.isspace()]
    counts = list(accumulate(not character.isspace() for character in form))
    return [(solid[counts[at] - 1], solid[counts[at + length - 1] - 1] + 1) for at in starts]


def _matches(text: str, found: Iterable[tuple[int, int]], whole_word: bool) -> list[tuple[int, int]]:
    """The matches that overlap no earlier one. A part of a redaction's mark is none."""
    marked = {at: mark.end() for mark in re.finditer(_MARKS, text) for at in range(*mark.span())}
    spans: list[tuple[int, int]] = []
    for start, end in found:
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
