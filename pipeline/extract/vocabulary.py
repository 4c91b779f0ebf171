"""The uncommon words and the names that people used in a chat, from which facts learn what recurs."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from palace.formats.chat import Chat
from palace.formats.cues import load_cues
from palace.formats.text import CJK, one_line
from palace.formats.words import simplified, split_words, stop_words, zipf
from palace.pipeline.extract.folding import fold
from palace.pipeline.extract.frames import is_name
from palace.pipeline.extract.spans import LINK, Words

UNCOMMON = 4.6
"""The `zipf` below which a word says what a chat is about."""

_LONGEST_TERM = 24
_LONGEST_NAME = 3
_MOST_TERMS = 400
_NEAR = 4
"""How many words from talk of an ending a term may stand."""

_TRADITIONAL_SHARE = 0.1


class Vocabulary(NamedTuple):
    script: str
    speakers: list[str]
    names: list[str]
    terms: list[str]
    dropped: list[str]


@lru_cache(maxsize=1 << 16)
def term_of(token: str) -> str:
    """The term that a word counts as; empty for one that is common, or is no word."""
    word = fold(token).removesuffix("'s")
    if not 1 < len(word) <= _LONGEST_TERM or not word[0].isalpha() or word in stop_words():
        return ""
    return word if zipf(word) < UNCOMMON else ""


def vocabulary_of(chat: Chat, words: Words, untrashed: list[bool]) -> Vocabulary:
    """`untrashed` tells, for each passage, whether it still stands in a drawer."""
    terms: Counter[str] = Counter()
    names: dict[str, None] = {}
    dropped: set[str] = set()
    own = []
    is_word = np.fromiter((token[0] != "<" for token in words.token), bool)
    tokens = np.where(words.bits & LINK, "", np.array(words.token, object))[is_word].tolist()
    shapes = words.shape[is_word].tolist()
    edges = np.searchsorted(words.passage[is_word], np.arange(len(words.passages) + 1)).tolist()
    for (turn, passage), stands, (low, high) in zip(words.passages, untrashed, pairwise(edges), strict=True):
        if passage.voice != "own" or not stands:
            continue
        said = tokens[low:high]
        found = list(map(term_of, said))
        terms.update(filter(None, found))
        if not _endings().isdisjoint(map(str.lower, said)):
            for at in (at for at, token in enumerate(said) if token.lower() in _endings()):
                dropped.update(found[max(0, at - _NEAR) : at + _NEAR + 1])
        if any(shapes[low + 1 : high]) or (said and shapes[low] > 1):
            names |= dict.fromkeys(_names(zip(said, shapes[low:high], strict=True)))
        own += [passage.text] * (chat.turns[turn].role == "user")
    speakers = sorted({one_line(turn.speaker) for turn in chat.turns if turn.role == "person"} - {""})
    kept = sorted(term for term, _ in terms.most_common(_MOST_TERMS))
    return Vocabulary(_script(" ".join(own)), speakers, list(names)[:_MOST_TERMS], kept, sorted(dropped & terms.keys()))


def _names(tokens: Iterable[tuple[str, int]]) -> list[str]:
    """Runs of words with capitals. The capital that opens a sentence counts only inside a word."""
    named = [
        (token.removesuffix("'s").removesuffix("’s") if shape > (at == 0) and token and is_name(token) else "")
        for at, (token, shape) in enumerate(tokens)
    ]
    runs = (list(run) for is_one, run in groupby(named, key=bool) if is_one)
    return [" ".join(run) for run in runs if len(run) <= _LONGEST_NAME]


def _script(text: str) -> str:
    """Other languages in Latin letters, or with kana or Hangul, give none."""
    han = "".join(re.findall(f"[{CJK}]", text)) if not text.isascii() else ""
    if len(han) * 5 > len(text) and not re.search("[\u3040-\u30ff\uac00-\ud7af]", han):
        changed = sum(a != b for a, b in zip(han, simplified(han), strict=True))
        return "zh-Hant" if changed >= _TRADITIONAL_SHARE * len(han) else "zh-Hans"
    return "en" if not han and not stop_words().isdisjoint(text[:200].lower().split()) else ""


def speaks_of_ending(text: str) -> bool:
    return not _endings().isdisjoint(split_words(text))


@cache
def _endings() -> frozenset[str]:
    return frozenset(word for cues in load_cues("words").values() for word in cues["endings"].split())
