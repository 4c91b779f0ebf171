"""BM25 from the keyword index, for drawers and whole conversations, and for what people said apart from the rest.

FTS5 ranks only rows, so the counts are read from its vocabulary table and scored here.
"""

import heapq
import json
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from palace.formats.store.sql import LISTED, listed
from palace.formats.terms import phrase
from palace.wakeup.search.question import Question, Term

Counts = Mapping[int, float]

_K1 = 1.2
_B = 0.6
_COMMON, _ENOUGH = 20_000, 5000
"""A term in more drawers than the first brings in no new one, once rarer terms have brought in the second."""


class Postings(NamedTuple):
    """How often a term stands in each row."""

    weight: float
    said: dict[int, float]
    anywhere: dict[int, float]


class Row(NamedTuple):
    conversation: int
    position: int
    time: float | None
    said: int
    size: int


def read_postings(db: sqlite3.Connection, term: Term) -> Postings:
    said: Counter[int] = Counter()
    anywhere: Counter[int] = Counter()
    for form in term.forms:
        in_said, in_any = _instances(db, "term = ?", form)
        said.update(in_said)
        anywhere.update(in_any)
    postings = Postings(term.weight, dict(said), dict(anywhere))
    if term.prefix:
        longer = _instances(db, "term >= ?1 || char(1) AND term <= ?1 || char(1114111)", term.forms[0])
        for counts, rows in zip((postings.said, postings.anywhere), longer, strict=True):
            for n, count in Counter(rows).items():
                counts[n] = counts.get(n, 0) + term.prefix * count
    return postings


def _instances(db: sqlite3.Connection, condition: str, term: str) -> tuple[list[int], list[int]]:
    """The row of each use in what people said, and of each use at all."""
    query = (
        f"SELECT group_concat(doc) FILTER (WHERE col = 'said'), group_concat(doc) FROM drawer_terms WHERE {condition}"
    )
    said, anywhere = db.execute(query, (term,)).fetchone()
    return json.loads(f"[{said or ''}]"), json.loads(f"[{anywhere or ''}]")


def latest_saying(db: sqlite3.Connection, texts: Iterable[str], count: int) -> list[int]:
    """The newest drawers in which people said any of these."""
    match = " OR ".join(filter(None, map(phrase, texts)))
    query = "SELECT n FROM drawer_words(?) w JOIN drawers ON n = w.rowid ORDER BY time DESC, n DESC LIMIT ?"
    return [n for (n,) in db.execute(query, (f"said : ({match})", count))] if match else []


def rarity(rows: float, among: float) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (max(among - rows, 0) + 0.5) / (rows + 0.5))


def bm25(terms: Iterable[tuple[float, Counts]], sizes: Mapping[int, int]) -> dict[int, float]:
    """The score of each row of `sizes`, from each term's weight and counts."""
    mean = sum(sizes.values()) / (sum(map(bool, sizes.values())) or 1) or 1
    scores = dict.fromkeys(sizes, 0.0)
    for weight, counts in terms:
        for n in counts.keys() & sizes.keys():
            scores[n] += weight * counts[n] * (_K1 + 1) / (counts[n] + _K1 * (1 - _B + _B * sizes[n] / mean))
    return scores


class Matches:
    """Where a question's terms stand in the palace."""

    def __init__(self, db: sqlite3.Connection, question: Question) -> None:
        self._db = db
        self._drawers, self._conversations = db.execute(
            "SELECT (SELECT count(*) FROM drawer_sizes), (SELECT count(*) FROM conversations)"
        ).fetchone()
        self._postings = [read_postings(db, term) for term in question.terms]
        self.rarities = [p.weight * rarity(len(p.anywhere), self._drawers) for p in self._postings]
        self.literal: Counter[int] = Counter()
        """How many of the question's literals each drawer holds."""
        for literal in question.literals:
            self.literal.update(n for (n,) in db.execute("SELECT rowid FROM drawer_words(?)", (phrase(literal),)))

    def __contains__(self, drawer: int) -> bool:
        return drawer in self.literal or any(drawer in postings.anywhere for postings in self._postings)

    def share(self, drawer: int | None = None) -> float:
        """Of the question's terms, weighed by rarity, that a drawer holds; or that the palace does."""
        held = (bool(p.anywhere) if drawer is None else drawer in p.anywhere for p in self._postings)
        return sum(compress(self.rarities, held)) / sum(self.rarities)

    def best(self, count: int, allowed: set[int] | None) -> list[int]:
        """Drawers that may rank well, by a score that is quick to work out. Of equals, the later is taken."""
        rough: dict[int, float] = defaultdict(float)
        for n in self.literal.keys() if allowed is None else self.literal.keys() & allowed:
            rough[n] = self.literal[n] * sum(self.rarities)
        for weight, postings in sorted(zip(self.rarities, self._postings, strict=True), key=lambda pair: -pair[0]):
            holders = postings.anywhere.keys() if allowed is None else postings.anywhere.keys() & allowed
            if len(holders) > _COMMON and len(rough) > _ENOUGH:
                holders = rough.keys() & holders
            for counts in (postings.anywhere, postings.said):
                for n in counts.keys() & holders:
                    rough[n] += weight * counts[n] / (counts[n] + _K1)
        return heapq.nlargest(count, sorted(rough, reverse=True), key=rough.__getitem__)

    def rows(self, drawers: Iterable[int]) -> dict[int, Row]:
        """Every drawer of the conversations that these drawers belong to."""
        query = (
            "SELECT n, conversation, position, time, coalesce(said, 0), coalesce(said + rest, 0)"
            " FROM drawers LEFT JOIN drawer_sizes ON drawer = n"
            f" WHERE conversation IN (SELECT conversation FROM drawers WHERE n IN {LISTED})"
        )
        return {row[0]: Row._make(row[1:]) for row in self._db.execute(query, (listed(drawers),))}

    def scores(self, rows: Mapping[int, Row]) -> dict[str, dict[int, float]]:
        """Four scores for each drawer of `rows`, by name. The best drawer has 1 in each."""
        found = {}
        for name, counts, sizes in (
            ("words", [p.anywhere for p in self._postings], {n: row.size for n, row in rows.items()}),
            ("said", [p.said for p in self._postings], {n: row.said for n, row in rows.items()}),
        ):
            weights = (p.weight * rarity(len(c), self._drawers) for p, c in zip(self._postings, counts, strict=True))
            found[name] = scaled(bm25(zip(weights, counts, strict=True), sizes))
            whole = scaled(self._by_conversation(counts, sizes, rows))
            found[f"chat_{name}"] = {n: whole[row.conversation] for n, row in rows.items()}
        return found

    def _by_conversation(
        self, counts: Sequence[Counts], sizes: Mapping[int, int], rows: Mapping[int, Row]
    ) -> dict[int, float]:
        def summed(values: Counts) -> dict[int, float]:
            totals: dict[int, float] = defaultdict(float)
            for n in values.keys() & rows.keys():
                totals[rows[n].conversation] += values[n]
            return totals

        terms = []
        for postings, by_drawer in zip(self._postings, counts, strict=True):
            totals = summed(by_drawer)
            # The conversations at hand stand for all in how many of a term's drawers share one conversation.
            holders = len(by_drawer) * len(totals) / (len(by_drawer.keys() & rows.keys()) or 1)
            terms.append((postings.weight * rarity(holders, self._conversations), totals))
        return bm25(terms, {n: int(size) for n, size in summed(sizes).items()})


def scaled(scores: Mapping[int, float]) -> dict[int, float]:
    best = max(scores.values(), default=0) or 1
    return {n: score / best for n, score in scores.items()}
