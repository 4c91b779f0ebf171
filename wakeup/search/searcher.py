"""Answering a query."""

import re
from dataclasses import dataclass
from datetime import date, datetime

from palace.formats.store.core import Store
from palace.formats.store.drawers import drawers_by_number


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    drawer_id: str
    text: str
    date: datetime | None
    wing: str
    room: str
    score: float


class Searcher:
    """Keeps the model and the vector index open between queries."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def search(
        self,
        query: str,
        limit: int = 5,
        *,
        wing: str | None = None,
        room: str | None = None,
        hall: str | None = None,
        source: str | None = None,
        speaker: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        as_of: str | date | None = None,
        fast: bool = False,
    ) -> list[Hit]:
        match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query)) or '""'
        sql = "SELECT rowid, -rank FROM drawer_words(?) ORDER BY rank LIMIT ?"
        scores = dict(self._store.db.execute(sql, (match, limit)))
        return [
            Hit(drawer_id=d.id, text=d.text, date=d.date, wing=d.wing, room=d.room, score=scores[n])
            for n, d in drawers_by_number(self._store.db, list(scores)).items()
        ]
