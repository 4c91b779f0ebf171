"""Tying an entry to the words that it is about, so that it holds however facts come to be worded."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from palace.formats.store.sql import LISTED, listed

Holder = Literal["fact_entry", "correction", "statement"]


class Anchored(NamedTuple):
    """Facts, by their numbers, that were said in anchored words."""

    ended: dict[int, set[int]]
    """For each `end` entry."""
    hidden: set[int]
    """By a mute, or by dropping a statement."""


def anchor(db: sqlite3.Connection, holder: Holder, entry: int | None, facts: Iterable[int | None]) -> None:
    """Tie an entry to every place where these facts were said."""
    db.execute(
        f"INSERT INTO anchors ({holder}, message, version, start, end)"
        " SELECT DISTINCT ?, m.key, m.version, s.start, s.end"
        f" FROM fact_sources s JOIN messages m ON m.n = s.message WHERE s.fact IN {LISTED}",
        (entry, listed(facts)),
    )


def anchored(db: sqlite3.Connection) -> Anchored:
    """A fact is meant if one of its sources and an anchor share at least half of the shorter of them."""
    found = Anchored(defaultdict(set), set())
    if not db.execute("SELECT 1 FROM anchors LIMIT 1").fetchone():
        return found
    rows = db.execute(
        "SELECT a.fact_entry, s.fact FROM anchors a JOIN messages m ON (m.key, m.version) = (a.message, a.version)"
        " JOIN fact_sources s ON s.message = m.n"
        " WHERE 2 * (min(a.end, s.end) - max(a.start, s.start)) >= min(a.end - a.start, s.end - s.start)"
        " AND (a.statement IS NULL OR a.statement IN (SELECT n FROM statements WHERE action = 'dropped'))"
    )
    for entry, fact in rows:
        (found.hidden if entry is None else found.ended[entry]).add(fact)
    return found
