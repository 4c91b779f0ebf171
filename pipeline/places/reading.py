"""Skimming a turn. A message says what it is about early, so only its opening is read."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from palace.formats.chat import Turn
from palace.formats.words import split_words
from palace.pipeline.places.lexicon import empty_words, lexicon

_HUMAN_CHARACTERS = 1200
_OTHER_CHARACTERS = 350
_DOCUMENT_CHARACTERS = 3000
_QUOTED = r'```[^`]*(?:```|$)|"[^"]{60,}(?:"|$)|“[^“”]{60,}(?:”|$)|「[^「」]{25,}(?:」|$)|(?m:^>.*)|https?://\S+'


class Skimmed(NamedTuple):
    words: dict[str, int]
    """How often each word that says something stands. Those of the lexicon, phrases too, stand as their entries."""
    entries: frozenset[str]
    """The words that point to a room."""


def is_human(turn: Turn) -> bool:
    return turn.role in ("user", "person") and turn.kind in ("speech", "instructions")


def opening(turn: Turn) -> str:
    if turn.role == "document" or turn.kind == "memory":
        return turn.text[:_DOCUMENT_CHARACTERS]
    return turn.text[: _HUMAN_CHARACTERS if is_human(turn) else _OTHER_CHARACTERS]


def own_words(turn: Turn) -> str:
    """The opening without code, links, and long quotations, which are somebody else's."""
    text = opening(turn)
    if any(mark in text for mark in ('"', "`", ">", "://")) or not text.isascii():
        return re.sub(_QUOTED, "\n", text)
    return text


@lru_cache(maxsize=512)  # a turn is read for the boundaries, the evidence and the summary
def skim(text: str) -> Skimmed:
    words = split_words(text)
    known, empty = lexicon(), empty_words()
    forms, phrases = known.forms, known.phrases
    found = [forms.get(word, word) for word in words if word not in empty and (len(word) > 1 or word in forms)]
    found += [phrases[a][b] for a, b in zip(words, words[1:], strict=False) if a in phrases and b in phrases[a]]
    if not text.isascii():  # a Chinese compound also counts as its head or tail
        compounds = (word for word in words if len(word) > 2 and not word.isascii() and word not in forms)
        found += [part for word in compounds for part in (word[:2], word[-2:]) if part in forms]
    counts = Counter(found)
    return Skimmed(counts, frozenset(known.rooms.keys() & counts.keys()))
