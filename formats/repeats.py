"""Whether one statement repeats another. Hooks import this, so it uses no stemmer or segmenter."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from palace.formats.cues import load_cues
from palace.formats.terms import simplified

MOSTLY, WHOLLY = 0.65, 1.0
"""The share of a statement's words that another must hold: to leave it out of a short file, or out of a closet."""

_STEM_LETTERS = 5
_WORD = r"[a-z]+(?:'[a-z]+)?|[0-9]+(?:[.,:][0-9]+)*|[^\W\x00-\u303f]+|[^\W\d_]+"


class Content(NamedTuple):
    """What a statement says, as far as comparing goes."""

    words: frozenset[str]
    """Stems, with pairs of characters standing in for the words of Chinese."""
    numbers: frozenset[str]
    denies: bool
    news: frozenset[str] = frozenset()
    """The words after an arrow."""


def content_of(text: str) -> Content:
    stop, negations = _listed("stop"), _listed("negations")
    words, numbers, denies = set(), set(), False
    for word in re.findall(_WORD, simplified(text).casefold().replace("’", "'")):
        if word[0].isdigit():
            numbers.add(word)
        elif word[0] < "\u3040":
            denies |= word in negations
            words |= {stem(word)} if word not in stop else set()
        else:
            denies |= not negations.isdisjoint(word)
            words |= {word[at : at + 2] for at in range(max(1, len(word) - 1))} - stop
    news = content_of(text.rpartition("→")[2].partition("(")[0]).words if "→" in text else frozenset()
    return Content(frozenset(words), frozenset(numbers), denies, news)


def repeats(later: Content, earlier: Content, share: float = MOSTLY) -> bool:
    """Whether `later` adds nothing. Another number, the opposite, or the new value of a change is always news."""
    if later.denies != earlier.denies or not later.numbers <= earlier.numbers or not later.news <= earlier.words:
        return False
    return len(later.words & earlier.words) >= share * len(later.words) if later.words else later == earlier


def stems_of(text: str) -> frozenset[str]:
    content = content_of(text)
    return content.words | content.numbers


def stem(word: str) -> str:
    return word.removesuffix("'s").removesuffix("s")[:_STEM_LETTERS]


def stems(words: Iterable[str]) -> set[str]:
    return set(map(stem, words))


@cache
def _listed(name: str) -> frozenset[str]:
    return frozenset(word for cues in load_cues("words").values() for word in cues[name].split())
