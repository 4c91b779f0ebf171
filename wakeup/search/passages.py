"""Drawers cut into passages of a few sentences: the unit that is reranked, and shown."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from palace.formats.store.parts import Part
from palace.formats.terms import TOKENIZER, index_text, phrase, stems
from palace.formats.text import has_cjk
from palace.formats.words import simplified
from palace.wakeup.search.lexical import read_postings
from palace.wakeup.search.question import Question

Spans = tuple[tuple[int, int], ...]

_LENGTH = 280
_CJK_LENGTH = 100
_SENTENCE_END = r"[.!?]\s+|[。！？；\n]\s*"
_WORD = r"[0-9A-Za-z\u00c0-\u0fff\u1e00-\u1fff]+(?:\+\+|#)?"
"""In the scripts that put spaces between words."""
_ROLES = ("user", "assistant", "")


class Excerpt(NamedTuple):
    drawer: int
    said: bool
    text: str
    """Verbatim, with the name of each person who speaks."""


def cut_passages(drawer: int, parts: Sequence[Part]) -> list[Excerpt]:
    """Short turns of several people share a passage. An assistant's words never share one with a person's."""
    passages: list[Excerpt] = []
    for speaker, said, whole in parts:
        length = _CJK_LENGTH if len(whole.encode()) > 2 * len(whole) else _LENGTH
        label = "" if speaker in _ROLES else f"{speaker}: "
        for text in _windows(whole, length):
            if passages and passages[-1].said == said and len(passages[-1].text) + len(text) <= length:
                passages[-1] = Excerpt(drawer, said, f"{passages[-1].text}\n{label}{text}")
            else:
                passages.append(Excerpt(drawer, said, label + text))
    return passages


def _windows(text: str, length: int) -> Iterator[str]:
    """Runs of whole sentences, of about equal size."""
    start = 0
    while start < len(text):
        left = len(text) - start
        end = len(text)
        if left > length * 1.2:
            share = left // -(-left // length)
            low, high = start + share // 2, start + min(int(length * 1.2), left - length // 5)
            ends = [low + found.end() for found in re.finditer(_SENTENCE_END, text[low:high])]
            ends = ends or [text.rfind(" ", low, start + share) + 1 or start + share]
            end = min(ends, key=lambda end: abs(end - start - share))
        if window := text[start:end].strip():
            yield window
        start = end


def coverage(question: Question, rarities: Sequence[float], texts: Sequence[str]) -> list[float]:
    """The share of the question's terms, weighed by rarity, that each text holds. A literal adds as much again."""
    shares = [0.0] * len(texts)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE words USING fts5 (rest, content = '', tokenize = '{TOKENIZER}')")
        db.execute("CREATE VIRTUAL TABLE drawer_terms USING fts5vocab (words, instance)")
        db.executemany("INSERT INTO words (rowid, rest) VALUES (?, ?)", enumerate(map(index_text, texts)))
        for term, rarity in zip(question.terms, rarities, strict=True):
            for n, count in read_postings(db, term).anywhere.items():
                shares[n] += min(count, 1) * rarity / sum(rarities)
        for literal in question.literals:
            for (n,) in db.execute("SELECT rowid FROM words(?)", (phrase(literal),)):
                shares[n] += 1 / len(question.literals)
    return shares


def highlights(question: Question, texts: Sequence[str]) -> list[Spans]:
    """For each text, the start and end of every stretch that matches a term."""
    whole = [term for term in question.terms if term.weight == 1] or question.terms
    forms = {form for term in whole for form in term.forms}
    prefixes = tuple(term.forms[0] for term in whole if term.prefix)
    words = [list(re.finditer(_WORD, text)) for text in texts]
    spellings = {word: index_text(word).split() for word in {found[0] for several in words for found in several}}
    stem = stems(spelling for several in spellings.values() for spelling in several)
    matching = {spelling for spelling, term in stem.items() if term in forms or term.startswith(prefixes)}
    exact = [re.escape(simplified(text)) for text in (*filter(has_cjk, forms), *question.literals)]
    return [
        _merged(
            text,
            [found.span() for found in several if matching.intersection(spellings[found[0]])]
            + [found.span() for pattern in exact for found in re.finditer(pattern, simplified(text), re.IGNORECASE)],
        )
        for text, several in zip(texts, words, strict=True)
    ]


def _merged(text: str, spans: list[tuple[int, int]]) -> Spans:
    """Matches with only a space or a sign between them, as in a path, become one."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and re.fullmatch(r"[ _./\\:@-]?", text[merged[-1][1] : start]):
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)
