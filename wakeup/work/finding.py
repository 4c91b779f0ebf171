"""Finding events by the words of their intent, files and errors."""

import math
import re
import sqlite3
from typing import NamedTuple

from palace.formats.store.sql import LISTED, listed
from palace.formats.terms import humps, spelt
from palace.formats.words import stem, stop_words

_MOST_WORDS = 80
_ENOUGH = 0.6


class EventMatch(NamedTuple):
    event: int
    drawer: int
    """The row number of the event's first drawer."""
    share: float
    """How much of the query the event holds, from 0 to 1, with rare words counting for more."""


def anchor_words(text: str) -> list[str]:
    """Stems, the parts of identifiers and paths, and pairs of Chinese characters."""
    words = [
        part.lower()
        for word in re.findall(r"[^\W_]{2,40}", spelt(text))
        for part in dict.fromkeys([word, *humps(word)])
    ]
    return list(dict.fromkeys(stem(word) for word in words if len(word) > 1 and word not in stop_words()))[:_MOST_WORDS]


def find_events(db: sqlite3.Connection, query: str, limit: int = 10) -> list[EventMatch]:
    """The events that hold most of `query`, best first and then newest."""
    (total,) = db.execute("SELECT count(*) FROM events").fetchone()
    if not total:
        return []
    words = anchor_words(query)
    holders: dict[str, list[int]] = {word: [] for word in words}
    rows = db.execute(
        f"SELECT anchor, event FROM event_anchors WHERE kind = 'word' AND anchor IN {LISTED}", (listed(words),)
    )
    for word, event in rows:
        holders[word].append(event)
    weights = {word: math.log(1 + total / max(len(events), 1)) for word, events in holders.items()}
    whole = sum(weights.values())
    shares: dict[int, float] = {}
    for word, events in holders.items():
        for event in events:
            shares[event] = shares.get(event, 0) + weights[word] / whole
    found = db.execute(
        "SELECT e.n, (SELECT d.n FROM event_drawers ed JOIN drawers d ON d.n = ed.drawer WHERE ed.event = e.n"
        f" ORDER BY d.position LIMIT 1) FROM events e WHERE e.n IN {LISTED} ORDER BY e.ended DESC, e.id",
        (listed(event for event, share in shares.items() if share >= _ENOUGH),),
    )
    matches = [EventMatch(event, drawer, round(shares[event], 6)) for event, drawer in found if drawer]
    return sorted(matches, key=lambda match: -match.share)[:limit]
