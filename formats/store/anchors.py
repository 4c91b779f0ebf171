"""Tying an entry to the words that it is about, so that it holds however facts come to be worded."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from palace.formats.store.sql import LISTED, listed

Holder = Literal["fact_entry", "correction", "statement"]


class MessageSpan(NamedTuple):
    """A passage of a message, named as the record names it."""

    message: str
    version: str
    start: int
    end: int


class Anchored(NamedTuple):
    """Facts, by their numbers, that were said in anchored words."""

    ended: dict[int, set[int]]
    """For each `end` entry."""
    dropped: dict[int, set[int]]
    """For each statement that was dropped."""
    muted: set[int]


def spans_of(db: sqlite3.Connection, facts: Iterable[int | None]) -> list[MessageSpan]:
    """Every place where these facts were said."""
    rows = db.execute(
        "SELECT DISTINCT m.key, m.version, s.start, s.end"
        f" FROM fact_sources s JOIN messages m ON m.n = s.message WHERE s.fact IN {LISTED}",
        (listed(facts),),
    )
    return [MessageSpan(*row) for row in rows]


def anchor_spans(db: sqlite3.Connection, holder: Holder, entry: int | None, spans: Iterable[MessageSpan]) -> None:
    query = f"INSERT INTO anchors ({holder}, message, version, start, end) VALUES (?, ?, ?, ?, ?)"
    db.executemany(query, [(entry, *span) for span in spans])


def anchor(db: sqlite3.Connection, holder: Holder, entry: int | None, facts: Iterable[int | None]) -> None:
    """Tie an entry to every place where these facts were said."""
    anchor_spans(db, holder, entry, spans_of(db, facts))


def anchored(db: sqlite3.Connection) -> Anchored:
    """A fact is meant if one of its sources and an anchor share at least half of the shorter of them."""
    found = Anchored(defaultdict(set), defaultdict(set), set())
    if not db.execute("SELECT 1 FROM anchors LIMIT 1").fetchone():
        return found
    rows = db.execute(
        "SELECT a.fact_entry, a.statement, s.fact FROM anchors a"
        " JOIN messages m ON (m.key, m.version) = (a.message, a.version) JOIN fact_sources s ON s.message = m.n"
        " WHERE 2 * (min(a.end, s.end) - max(a.start, s.start)) >= min(a.end - a.start, s.end - s.start)"
        " AND (a.statement IS NULL OR a.statement IN (SELECT n FROM statements WHERE action = 'dropped'))"
    )
    for end, statement, fact in rows:
        (found.ended[end] if end else found.dropped[statement] if statement else found.muted).add(fact)
    return found
