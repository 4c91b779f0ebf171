"""Skimming a turn. A message says what it is about early, so only its opening is read."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from palace.formats.chat import Turn
from palace.formats.text import has_cjk
from palace.formats.words import split_words, zipf
from palace.pipeline.split.lexicon import empty_words, lexicon

_HUMAN_CHARACTERS = 1000
_OTHER_CHARACTERS = 350
_DOCUMENT_CHARACTERS = 3000
_SET_APART = (
    r'```[^`]*(?:```|$)|"[^"]*(?:"|$)|“[^“”]*(?:”|$)|「[^「」]*(?:」|$)|(?m:^>.*)|https?://\S+|\[REDACTED:[a-z-]*\]'
)
_LONG_QUOTATION = 60
_TO_WORDS = bytes(ord(chr(n).lower()) if n < 128 and chr(n).isalnum() else 32 for n in range(256))

commonness = lru_cache(maxsize=1 << 16)(zipf)


class Skimmed(NamedTuple):
    every: frozenset[str]
    """Every word, in lower case."""
    words: frozenset[str]
    """Those that say something. A word of the lexicon, or a phrase, stands as its entry."""
    entries: frozenset[str]
    """Those that point to a room."""


def is_human(turn: Turn) -> bool:
    return turn.role in ("user", "person") and turn.kind in ("speech", "instructions")


def opening(turn: Turn) -> str:
    if turn.role == "document" or turn.kind == "memory":
        return turn.text[:_DOCUMENT_CHARACTERS]
    if is_human(turn):
        return turn.text[:_HUMAN_CHARACTERS]
    text = turn.text[:_OTHER_CHARACTERS]
    return re.sub(r"\bAI\b|language model", "", text) if "n AI" in text or "e model" in text else text  # of itself


def own_words(turn: Turn) -> str:
    """The opening without code, links, and long quotations, which are somebody else's."""
    text = opening(turn)
    if '"' in text or "`" in text or ">" in text or ":" in text or not text.isascii():
        return re.sub(_SET_APART, lambda found: found[0] if _is_short_quotation(found[0]) else "\n", text)
    return text


def _is_short_quotation(text: str) -> bool:
    return text[0] in '"“「' and len(text) * (2 if has_cjk(text) else 1) < _LONG_QUOTATION


@lru_cache(maxsize=2048)  # a batch's turns are read for the boundaries, the evidence and the summary
def skim(text: str) -> Skimmed:
    known, wide = lexicon(), has_cjk(text)
    plain = text.isascii() or (not wide and not re.search(r"[^\W\x00-\x7f]", text))
    ordered = text.encode().translate(_TO_WORDS).decode().split() if plain else split_words(text)
    every = frozenset(ordered)
    listed = every & known.words
    entries = set(map(known.forms.__getitem__, listed))
    entries.update(filter(None, map(known.phrases.get, pairwise(ordered))))
    if wide:  # a Chinese compound also counts as its head or tail
        compounds = (word for word in every - listed if len(word) > 2 and not word.isascii())
        entries.update(part for word in compounds for part in (word[:2], word[-2:]) if part in known.words)
    others = every - empty_words() - listed
    if not plain:
        others = frozenset(word.removesuffix("'s") for word in others if len(word) > 1)
    return Skimmed(every, others | entries, frozenset(entries))
