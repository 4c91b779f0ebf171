"""Reading closets."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from palace.formats.store.sql import LISTED, in_place, listed
from palace.formats.times import to_datetime

_BATCH = 500


@dataclass(frozen=True, slots=True, kw_only=True)
class Closet:
    id: str
    text: str
    keywords: tuple[str, ...]
    drawer_ids: tuple[str, ...]
    wing: str
    room: str
    hall: str
    date: datetime | None


@dataclass(frozen=True, slots=True, kw_only=True)
class MergedPart:
    """One of the closets that a merged closet was made from."""

    conversation_id: str
    date: datetime | None
    reason: str
    """`keywords` or `opening`; empty for the first, which the others joined."""
    overlap: float
    """The share of all their keywords that it had in common with those before it."""
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Link:
    kind: str
    """continues, references, triggers, overrides or related; or `overridden by`, seen from the far end."""
    closet_id: str
    date: datetime | None
    text: str


def closets_by_number(db: sqlite3.Connection, numbers: Sequence[int]) -> dict[int, Closet]:
    """The closets that still exist, in the order asked for."""
    wanted = (listed(numbers),)
    drawers: dict[int, list[str]] = {}
    for closet, drawer in db.execute(
        "SELECT cd.closet, d.id FROM closet_drawers cd JOIN drawers d ON d.n = cd.drawer"
        f" WHERE cd.closet IN {LISTED} ORDER BY d.time, d.position, d.id",
        wanted,
    ):
        drawers.setdefault(closet, []).append(drawer)
    rows = db.execute(f"SELECT n, id, text, keywords, wing, room, hall, time FROM closets WHERE n IN {LISTED}", wanted)
    found = {
        n: Closet(
            id=key,
            text=text,
            keywords=tuple(json.loads(keywords)),
            drawer_ids=tuple(drawers.get(n, ())),
            wing=wing,
            room=room,
            hall=hall,
            date=to_datetime(time),
        )
        for n, key, text, keywords, wing, room, hall, time in rows
    }
    return {n: found[n] for n in numbers if n in found}


def all_closets(db: sqlite3.Connection, wing: str | None = None, room: str | None = None) -> Iterator[Closet]:
    """Oldest first."""
    place, values = in_place(wing, room)
    numbers = [n for (n,) in db.execute(f"SELECT n FROM closets WHERE {place} ORDER BY time, id", values)]
    for start in range(0, len(numbers), _BATCH):
        yield from closets_by_number(db, numbers[start : start + _BATCH]).values()


def merges_of(db: sqlite3.Connection, closet: int) -> list[MergedPart]:
    """Oldest first; none if the closet was never merged."""
    rows = db.execute(
        "SELECT c.id, p.time, p.reason, p.overlap, p.text FROM closet_parts p"
        " JOIN conversations c ON c.n = p.conversation WHERE p.closet = ? AND p.text != '' ORDER BY p.position",
        (closet,),
    )
    return [
        MergedPart(conversation_id=key, date=to_datetime(time), reason=reason, overlap=overlap, text=text)
        for key, time, reason, overlap, text in rows
    ]


def links_of(db: sqlite3.Connection, closet: int) -> list[Link]:
    rows = db.execute(
        "SELECT l.kind, c.id, c.time, c.text FROM closet_links l JOIN closets c ON c.n = l.target WHERE l.closet = ?1"
        " UNION ALL SELECT 'overridden by', c.id, c.time, c.text FROM closet_links l JOIN closets c ON c.n = l.closet"
        " WHERE l.target = ?1 AND l.kind = 'overrides' ORDER BY 1, 3, 2",
        (closet,),
    )
    return [Link(kind=kind, closet_id=key, date=to_datetime(time), text=text) for kind, key, time, text in rows]
