"""Answering a query."""

from dataclasses import dataclass
from datetime import date, datetime

from palace.formats.store.core import Store
from palace.formats.store.drawers import drawers_by_number
from palace.formats.terms import match_prompt
from palace.formats.times import parse_moment
from palace.wakeup.search.scope import Scope


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    drawer_id: str
    text: str
    date: datetime | None
    wing: str
    room: str
    score: float
    conversation_id: str
    title: str
    source: str
    speakers: tuple[str, ...]
    passage: str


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
        ends = [parse_moment(end, end=True) for end in (until, as_of) if end]
        first, last = parse_moment(since) if since else None, min(ends, default=None)
        scope = Scope(wing=wing, room=room, hall=hall, source=source, speaker=speaker, since=first, until=last)
        with self._store.snapshot() as db:
            allowed = scope.drawers(db)
            sql = (
                "SELECT n, -bm25(drawer_words, 2) s FROM drawer_words(?) w JOIN drawers ON n = w.rowid ORDER BY s DESC"
            )
            rows = db.execute(sql, (match_prompt(query),))
            scores = dict([row for row in rows if allowed is None or row[0] in allowed][:limit])
            return [
                Hit(
                    drawer_id=d.id,
                    text=d.text,
                    date=d.date,
                    wing=d.wing,
                    room=d.room,
                    score=scores[n],
                    conversation_id=d.conversation_id,
                    title=d.title,
                    source=d.source,
                    speakers=d.speakers,
                    passage=d.text[:300],
                )
                for n, d in drawers_by_number(db, list(scores)).items()
            ]
