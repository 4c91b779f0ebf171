"""Correcting a query's misspelt words to words that the palace holds."""

import re
import sqlite3
from collections import Counter

from palace.formats.store.parts import parts_by_drawer, titles_by_drawer
from palace.formats.terms import stems
from palace.formats.words import UNLISTED, zipf
from palace.wakeup.search.question import Question

_WORD = r"(?<![0-9A-Za-zÀ-ɏ'’_])[A-Za-z][a-z]{3,24}(?![0-9A-Za-zÀ-ɏ_])"
"""Shorter words have too many neighbours, and capitals or digits within one make it a code."""

_MOST_WORDS = 6
_TWO_SLIPS = 8
"""The length from which a word may be two edits away from the one meant."""

_SHORTLIST = 10
_DRAWERS_READ = 4
_FROM = "term >= ?1 AND term <= ?1 || char(1114111)"


def corrected(db: sqlite3.Connection, question: Question) -> str:
    """The question's text, with each word that neither the palace nor the language knows replaced by its nearest."""
    words = dict.fromkeys(word.lower() for word in re.findall(_WORD, question.text))
    quoted = " ".join(question.literals).lower()
    absent = [word for word, stem in stems(words).items() if word not in quoted and not _is_held(db, word, stem)]
    unknown = [word for word in absent if zipf(word) == UNLISTED]
    meant = {word: nearest for word in unknown[:_MOST_WORDS] if (nearest := _nearest(db, word))}
    return re.sub(_WORD, lambda found: meant.get(found[0].lower(), found[0]), question.text)


def _is_held(db: sqlite3.Connection, word: str, stem: str) -> bool:
    """As it is, or as the start of a longer word."""
    whole = "SELECT 1 FROM drawer_terms WHERE term = ? LIMIT 1"
    start = f"SELECT 1 FROM drawer_terms WHERE {_FROM} LIMIT 1"
    return bool(db.execute(whole, (stem,)).fetchone() or (len(word) > 4 and db.execute(start, (word,)).fetchone()))


def _nearest(db: sqlite3.Connection, word: str) -> str:
    """The index holds only stems, so whole words are read from a few drawers that hold the likeliest of those."""
    from rapidfuzz import process  # deferred: most queries are spelt rightly
    from rapidfuzz.distance import OSA, JaroWinkler

    db.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.vocabulary USING fts5vocab (main, drawer_words, row)")
    # Reading the whole vocabulary is slow, and the first letter is seldom wrong unless it is swapped with the second.
    starts = (word[0], word[1] + word[0])
    terms = [term for start in starts for (term,) in db.execute(f"SELECT term FROM vocabulary WHERE {_FROM}", (start,))]
    holders = "SELECT DISTINCT doc FROM drawer_terms JOIN drawers ON n = doc WHERE term = ? LIMIT ?"
    likely = process.extract(word, terms, scorer=JaroWinkler.similarity, limit=_SHORTLIST)
    drawers = {n for term, _, _ in likely for (n,) in db.execute(holders, (term, _DRAWERS_READ))}
    texts = [part.text for parts in parts_by_drawer(db, drawers).values() for part in parts]
    counts = Counter(
        re.findall(r"[^\W\d_]+", " ".join((*texts, *titles_by_drawer(db, drawers).values())).lower(), re.A)
    )
    slips = 2 if len(word) >= _TWO_SLIPS else 1
    near = process.extract(word, list(counts), scorer=OSA.distance, score_cutoff=slips, limit=None)
    ranked = [(edits, -counts[other], other) for other, edits, _ in near if other.startswith(starts)]
    return min(ranked)[-1] if ranked else ""
