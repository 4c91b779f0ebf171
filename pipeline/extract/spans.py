"""A chat's speech as arrays for the classifier: its words, and every stretch of them that could be a claim."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palace.formats.chat import Chat
from palace.formats.cues import load_cues
from palace.formats.text import CJK, has_cjk
from palace.formats.words import segment, simplified, tagged
from palace.pipeline.extract.folding import fold
from palace.pipeline.extract.voice import Passage, Speech

Ints = NDArray[np.int32]

SPECIAL = (
    *("<turn>", "<line>", "<code>", "<link>", "<number>", "<ordinal>", "<mixed>", "<sign>", "<space>", "<han>"),
    *("<han>nr", "<han>ns", "<han>nz", "<han>n", "<han>v", "<han>a", "<han>d", "<han>m", "<han>t"),
    *("<word>", "<word>s", "<word>ed", "<word>ing", "<word>ly", "<word>er", "<word>ist", "<word>'s"),
)
"""What the classifier sees in place of structure, and of words that it does not know: in Chinese by their part of
speech, and in English by their ending."""

SHAPES = 4
"""Lower case, a capital, all capitals, and a capital inside."""

SETTINGS = 64
"""The combinations of the six things that `_setting` tells of a message."""

_TOKEN = re.compile(
    rf"(?:https?://|www\.|[~.]{{0,2}}/[\w.-]+/|[\w.-]+/[\w.-]+/[a-z]|[A-Z]:\\)[^\s{CJK}，。]*[\w/]|[\w.+-]+@[\w-]+\.[a-z.]*[a-z]"
    rf"|[{CJK}]+|\d+(?:[.,:]\d+)+|[^\W{CJK}]+(?:['’.][^\W{CJK}]+)*|\.\.+|(?<= )[-–—]+(?= )|\S"
    rf"|(?<=[{CJK}]) (?=\S)| (?=[{CJK}])"
)
_LINK = re.compile(r".*[/\\@].|www\.|[\w-]+\.(?:py|js|ts|tsx|md|json|toml|ya?ml|txt|sh|rs|go|rb|java|html|css|csv)$")
_MOST_WORDS = 48
_MOST_SENTENCES = 2
_KEPT_WORDS = 200_000
_LONG, _VERY_LONG = 400, 1200

PAUSE, OPENS, ENDS_BEFORE, STARTS_AFTER, BRACKET, UNBRACKET, LINK = (1 << bit for bit in range(7))
"""What a token means for the bounds of a claim."""


class TokenTable(dict[str, tuple[int, int, int]]):
    """For each token as it is spelt: its row in the classifier's table, its shape, and its bits."""

    def __init__(self, words: Iterable[str]) -> None:
        self.rows = {word: row for row, word in enumerate(words)}
        self._bits: dict[str, int] = {}
        kinds = {"pauses": PAUSE, "opens": OPENS, "ends_before": ENDS_BEFORE, "starts_after": STARTS_AFTER}
        for table in load_cues("clauses").values():
            for key, bit in (kinds | {"brackets": BRACKET, "unbrackets": UNBRACKET}).items():
                self._bits |= {word: self._bits.get(word, 0) | bit for word in table[key].split()}

    def __missing__(self, token: str) -> tuple[int, int, int]:
        if len(self) > _KEPT_WORDS:
            self.clear()
        word = fold(token)
        kind = word if word in SPECIAL else stand_in(word)
        shape = 0 if token == token.lower() else 2 if token[1:].isupper() else 1 if token[1:] == word[1:] else 3
        bits = PAUSE if kind in SPECIAL[:3] or word == " " or ".." in word else LINK * (kind == "<link>")
        found = self[token] = self.rows.get(word, self.rows[kind]), shape, bits | self._bits.get(word, 0)
        return found


def stand_in(word: str) -> str:
    """The entry of `SPECIAL` for a word that the classifier does not know."""
    if word == " ":
        return "<space>"
    if _LINK.match(word):
        return "<link>"
    if has_cjk(word):
        part = f"<han>{tagged(word)[-1][1]}"
        return next((kind for kind in (part[:7], part[:6]) if kind in SPECIAL), "<han>")
    if word[0].isdigit():
        return (
            "<number>" if word[-1].isdigit() else "<ordinal>" if word.endswith(("st", "nd", "rd", "th")) else "<mixed>"
        )
    if not word.replace("'", "").isalpha():
        return "<mixed>" if word[0].isalnum() else "<sign>"
    return next(kind for kind in reversed(SPECIAL) if word.endswith(kind.removeprefix("<word>")))


class Words(NamedTuple):
    """One value for each token of a chat's speech."""

    token: list[str]
    row: Ints
    shape: Ints
    setting: Ints
    bits: Ints
    start: Ints
    end: Ints
    passage: Ints
    """Its position in `passages`."""
    passages: list[tuple[int, Passage]]
    """Each with the position of its turn."""


class Spans(NamedTuple):
    """Positions in `Words`, with each end exclusive."""

    first: Ints
    last: Ints
    sentence_first: Ints
    sentence_last: Ints
    turn_first: Ints
    turn_last: Ints


def words_of(chat: Chat, speeches: Sequence[Speech], lexicon: TokenTable) -> Words:
    tokens: list[str] = []
    bounds: list[tuple[int, int]] = []
    passages: list[tuple[int, Passage]] = []
    sizes, settings = [], []
    for speech in speeches:
        text, setting, end = chat.turns[speech.turn].text, _setting(chat, speech, first=not passages), None
        for passage in speech.passages:
            before = len(tokens)
            if end is None or "\n" in text[end : passage.start]:
                tokens.append("<turn>" if end is None else "<line>")
                bounds.append((passage.start, passage.start))
            _add_tokens(passage, text, tokens, bounds)
            passages.append((speech.turn, passage))
            sizes.append(len(tokens) - before)
            settings.append(setting)
            end = passage.end
    row, shape, bits = _columns(map(lexicon.__getitem__, tokens), 3)
    start, stop = _columns(bounds, 2)
    number = np.repeat(np.arange(len(passages), dtype=np.int32), sizes)
    return Words(tokens, row, shape, np.array(settings, np.int32)[number], bits, start, stop, number, passages)


def _columns(rows: Iterable[tuple[int, ...]], width: int) -> Ints:
    return np.fromiter(chain.from_iterable(rows), np.int32).reshape(-1, width).T


def _add_tokens(passage: Passage, text: str, tokens: list[str], bounds: list[tuple[int, int]]) -> None:
    if passage.voice == "code":
        tokens.append("<code>")
        bounds.append((passage.start, passage.end))
        return
    found = list(_TOKEN.finditer(text, passage.start, passage.end))
    if not has_cjk(passage.text):
        tokens += map(re.Match.group, found)
        bounds += map(re.Match.span, found)
        return
    for token in found:
        words = segment(simplified(token[0])) if has_cjk(token[0][0]) else [token[0]]
        edges = list(accumulate(map(len, words), initial=token.start()))
        tokens += words
        bounds += pairwise(edges)


def _setting(chat: Chat, speech: Speech, *, first: bool) -> int:
    turn = chat.turns[speech.turn]
    asked = speech.turn > 0 and chat.turns[speech.turn - 1].text.rstrip().endswith(("?", "？"))
    size = len(turn.text) * (2 if has_cjk(turn.text[:200]) else 1)
    flags = (
        turn.role == "person",
        first,
        speech.doubtful,
        asked and turn.role == "person",
        size > _LONG,
        size > _VERY_LONG,
    )
    return sum(flag << place for place, flag in enumerate(flags))


def spans_of(words: Words, rows: dict[str, int]) -> Spans:
    """Every stretch that starts and ends where a clause could, within one line, with brackets closed and no link."""
    bits, size = words.bits, len(words.bits)
    places = np.arange(size, dtype=np.int32)
    new_passage = np.diff(words.passage, prepend=-1, append=-1) != 0
    before, after = np.append(PAUSE, bits[:-1]), np.append(bits[1:], PAUSE)
    starts = new_passage[:-1] | (before & (PAUSE | STARTS_AFTER | BRACKET) > 0) | (bits & OPENS > 0)
    ends = new_passage[1:] | (after & (PAUSE | OPENS | ENDS_BEFORE | BRACKET | UNBRACKET) > 0)
    firsts = places[starts & (bits & (PAUSE | BRACKET | UNBRACKET) == 0)]
    lasts = places[ends & (bits & (PAUSE | BRACKET) == 0)] + 1
    low, high = np.searchsorted(lasts, firsts + 2), np.searchsorted(lasts, firsts + _MOST_WORDS, side="right")
    counts = high - low
    first = np.repeat(firsts, counts)
    last = lasts[np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts - low, counts)]

    def between(marks: NDArray[np.bool_] | Ints) -> Ints:
        total = np.append(0, np.cumsum(marks))
        return np.asarray(total[last] - total[first], np.int32)

    voices = np.array([passage.voice for _, passage in words.passages])[words.passage]
    excluded = (words.row <= rows["<code>"]) | (bits & LINK > 0)
    whole = (
        (between(excluded) == 0)
        & (between(bits & BRACKET > 0) == between(bits & UNBRACKET > 0))
        & (words.passage[last - 1] - words.passage[first] < _MOST_SENTENCES)
        & (voices[first] == voices[last - 1])
    )
    first, last = first[whole], last[whole]
    sentence_edges = np.flatnonzero(new_passage).astype(np.int32)
    turn_edges = np.append(places[words.row == rows["<turn>"]], np.int32(size))
    turn = np.searchsorted(turn_edges, first, side="right")
    sentence_first, sentence_last = sentence_edges[words.passage[first]], sentence_edges[words.passage[last - 1] + 1]
    return Spans(first, last, sentence_first, sentence_last, turn_edges[turn - 1], turn_edges[turn])


def whole_span(words: Words) -> Spans:
    """The one span of a lone sentence."""
    start, first, last = (np.array([place], np.int32) for place in (0, 1, len(words.row)))
    return Spans(first, last, start, last, start, last)
