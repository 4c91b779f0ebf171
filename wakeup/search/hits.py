"""What a search returns."""

import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from palace.formats.store.drawers import drawers_by_number
from palace.formats.times import to_datetime
from palace.wakeup.search.answers import Answer, Bearing
from palace.wakeup.search.closeness import is_close
from palace.wakeup.search.passages import highlights
from palace.wakeup.search.pool import Pool
from palace.wakeup.search.replacements import Changes
from palace.wakeup.work.events import events_by_number

_MOST_LINKED = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Replacement:
    """A value that the passage names, and what took its place later."""

    old: str
    new: str
    date: datetime | None
    reason: str
    drawer_id: str | None
    """Where the new value was stated; None if the user entered it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class LinkedCloset:
    id: str
    text: str
    link: str
    """`own` for a closet made from the drawer, else the kind of link that leads from such a closet to this one."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    drawer_id: str
    text: str
    date: datetime | None
    wing: str
    room: str
    score: float
    """Higher is better. It compares only with the other hits of one search."""
    conversation_id: str
    title: str
    source: str
    speakers: tuple[str, ...]
    passage: str
    """The few sentences that match best."""
    highlights: tuple[tuple[int, int], ...]
    """The start and end of each match in `passage`."""
    replaced: tuple[Replacement, ...]
    closets: tuple[LinkedCloset, ...]
    event: str | None
    """One line on the coding work that matched, which ends with the event's id."""
    close: bool = True
    """False for every hit of a search that found nothing close enough to be an answer."""
    answers: tuple[Answer, ...] = ()
    """On the first hit of a search, the current facts that answer the question."""


def make_hits(
    db: sqlite3.Connection,
    pool: Pool,
    limit: int,
    changes: Changes,
    events: Mapping[int, int],
    until: float | None,
    facts: Bearing,
) -> list[Hit]:
    """The pool's best. `events` gives a drawer's event; linked closets from after `until` are left out."""
    best = pool.candidates[:limit]
    drawers = drawers_by_number(db, [candidate.n for candidate in best])
    work = events_by_number(db, list(events.values())) if events else {}
    passages = [pool.best_passage(candidate, facts.statements.get(candidate.n, "")) for candidate in best]
    hits: list[Hit] = []
    close = is_close(pool)
    for candidate, passage, marks in zip(best, passages, highlights(pool.question, passages), strict=True):
        drawer = drawers[candidate.n]
        replaced = tuple(
            Replacement(old=c.old, new=c.new, date=to_datetime(c.time), reason=c.reason, drawer_id=c.new_drawer_id)
            for c in changes.overtaking(candidate.n, candidate.row.time, passage)
        )
        hits.append(
            Hit(
                drawer_id=drawer.id,
                text=drawer.text,
                date=drawer.date,
                wing=drawer.wing,
                room=drawer.room,
                score=round(candidate.score, 3),
                conversation_id=drawer.conversation_id,
                title=drawer.title,
                source=drawer.source,
                speakers=drawer.speakers,
                passage=passage,
                highlights=marks,
                replaced=replaced,
                closets=_closets(db, candidate.n, until),
                event=work[events[candidate.n]].line() if candidate.n in events else None,
                close=close,
                answers=() if hits else facts.answers,
            )
        )
    return hits


def _closets(db: sqlite3.Connection, drawer: int, until: float | None) -> tuple[LinkedCloset, ...]:
    own = db.execute(
        "SELECT id, text, 'own' FROM closet_drawers JOIN closets ON n = closet WHERE drawer = ?1"
        " AND coalesce(time <= ?2, 1) ORDER BY weight DESC, id",
        (drawer, until),
    ).fetchall()
    linked = db.execute(
        "SELECT id, text, min(kind) FROM closet_drawers JOIN closet_links USING (closet) JOIN closets ON n = target"
        " WHERE drawer = ?1 AND coalesce(time <= ?2, 1)"
        " AND target NOT IN (SELECT closet FROM closet_drawers WHERE drawer = ?1)"
        " GROUP BY n ORDER BY min(kind) = 'related', weight DESC, id LIMIT ?3",
        (drawer, until, _MOST_LINKED),
    ).fetchall()
    return tuple(LinkedCloset(id=key, text=text, link=link) for key, text, link in own + linked)
