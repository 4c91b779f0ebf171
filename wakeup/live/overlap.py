"""Comparing short texts by their words, without a stemmer or a segmenter, which hooks have no time to load."""

from collections.abc import Iterable

from palace.formats.live.phrases import spaced, word_set
from palace.formats.terms import simplified

_STEM_LETTERS = 5
_SAME_SHARE = 0.7


def stem(word: str) -> str:
    return word.removesuffix("'s").removesuffix("s")[:_STEM_LETTERS]


def stems(words: Iterable[str]) -> set[str]:
    return set(map(stem, words))


def stems_of(text: str) -> set[str]:
    return stems(word_set(_plain(text)))


def mentions(text: str, names: Iterable[str]) -> bool:
    words = _plain(text).replace("'s ", " ")
    return any((name if name.isascii() else name.strip()) in words for name in map(_plain, names))


def say_the_same(one: set[str], other: set[str]) -> bool:
    """Whether most stems of the shorter text stand in the longer."""
    return len(one & other) >= _SAME_SHARE * min(len(one), len(other))


def _plain(text: str) -> str:
    return spaced(text if max(text, default="") < "\u3040" else simplified(text))
