"""Looking around the palace: its wings and rooms, the tunnels between them, and the conversations in them."""

import sqlite3
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

from palace.formats.chat import MISC
from palace.formats.errors import PalaceError
from palace.formats.places import (
    UNNAMED_ROOMS,
    Place,
    find_place,
    find_room,
    find_wing,
    spelled,
    tidy_path,
    wing_names,
    with_parents,
)
from palace.formats.store.sql import LISTED, in_place, listed
from palace.formats.times import parse_moment, to_datetime

_LISTED_PLACES = 12


@dataclass(frozen=True, slots=True, kw_only=True)
class Room:
    """The counts take in the rooms nested under it."""

    name: str
    conversations: int
    drawers: int
    last_active: datetime | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Wing(Room):
    rooms: tuple[Room, ...]
    """Largest first, each followed by those nested under it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Tunnel:
    room: str
    wings: tuple[str, ...]
    drawers: int
    last_active: datetime | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Hop:
    """A room reached on a walk, and how many wings were crossed to reach it."""

    room: str
    wings: tuple[str, ...]
    drawers: int
    hops: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Listing:
    id: str
    date: datetime | None
    """Of its latest drawer among those asked for."""
    source: str
    title: str
    summary: str
    places: tuple[str, ...]
    drawer_ids: tuple[str, ...]


class _Tally:
    def __init__(self) -> None:
        self.conversations: set[int] = set()
        self.drawers = 0
        self.last: float | None = None

    def add(self, conversation: int, drawers: int, time: float | None) -> None:
        self.conversations.add(conversation)
        self.drawers += drawers
        if time is not None and (self.last is None or time > self.last):
            self.last = time

    def room(self, name: str) -> Room:
        last = to_datetime(self.last)
        return Room(name=name, conversations=len(self.conversations), drawers=self.drawers, last_active=last)


def locate(db: sqlite3.Connection, path: str) -> Place:
    """An existing place. A room's name alone will do, if it is no wing's and only one wing has such a room."""
    room = tidy_path(path)
    if room and not spelled(room.partition("/")[0], wing_names(db)):
        homes = [
            Place(wing, parent)
            for wing, whole in db.execute("SELECT DISTINCT wing, room FROM drawers ORDER BY wing, room")
            for parent in with_parents(whole)
            if f"/{parent}".casefold().endswith(f"/{room}".casefold())
        ]
        if len(homes := list(dict.fromkeys(homes))) > 1:
            listing = ", ".join(map(str, homes[:_LISTED_PLACES]))
            raise PalaceError(f"There are {len(homes)} rooms named {room!r}. Give one with its wing: {listing}")
        if homes:
            return homes[0]
    return find_place(db, path)


def narrowed(db: sqlite3.Connection, wing: str | None, room: str | None) -> Place:
    """A filter's wing and room, as the palace spells them. Either may be empty, and either may be a whole path."""
    if wing:
        return locate(db, f"{wing}/{room or ''}")
    if "/" in (room := tidy_path(room or "")) and spelled(room.partition("/")[0], wing_names(db)):
        with suppress(PalaceError):  # a nested room may start with a wing's name
            return find_place(db, room)
    return Place("", find_room(db, room) if room else "")


def tree(db: sqlite3.Connection, wing: str | None = None) -> list[Wing]:
    """Every wing, or the one named, with its rooms. The largest comes first and `misc` last."""
    rows = db.execute(
        "SELECT wing, room, conversation, count(*), max(time) FROM drawers WHERE ?1 IS NULL OR wing = ?1"
        " GROUP BY wing, room, conversation",
        (find_wing(db, wing) if wing else None,),
    )
    tallies: dict[str, dict[str, _Tally]] = defaultdict(lambda: defaultdict(_Tally))
    for name, room, *counts in rows:
        for path in ("", *with_parents(room)):
            tallies[name][path].add(*counts)
    found = [_wing(name, rooms) for name, rooms in tallies.items()]
    return sorted(found, key=lambda w: (w.name == MISC, -w.conversations, w.name))


def _wing(name: str, tallies: dict[str, _Tally]) -> Wing:
    def rank(room: str) -> list[tuple[bool, int, str]]:
        return [(path in UNNAMED_ROOMS, -len(tallies[path].conversations), path) for path in with_parents(room)]

    whole = tallies[""].room(name)
    rooms = tuple(tallies[path].room(path) for path in sorted(filter(None, tallies), key=rank))
    return Wing(
        name=name, conversations=whole.conversations, drawers=whole.drawers, last_active=whole.last_active, rooms=rooms
    )


def _rooms_across_wings(db: sqlite3.Connection) -> list[Tunnel]:
    """Every named room with the wings that have it, be that only one."""
    found: dict[str, list[tuple[str, Room]]] = defaultdict(list)
    for wing in tree(db):
        for room in wing.rooms:
            if room.name not in UNNAMED_ROOMS and wing.name != MISC:
                found[room.name.casefold()].append((wing.name, room))
    return [
        Tunnel(
            room=ends[0][1].name,
            wings=tuple(wing for wing, _ in ends),
            drawers=sum(room.drawers for _, room in ends),
            last_active=max((room.last_active for _, room in ends if room.last_active), default=None),
        )
        for ends in found.values()
    ]


def tunnels(db: sqlite3.Connection, *wings: str) -> list[Tunnel]:
    """The rooms that several wings share, busiest first. With `wings`, those that join all of them."""
    wanted = {find_wing(db, wing) for wing in wings}
    found = [room for room in _rooms_across_wings(db) if len(room.wings) > 1 and wanted <= set(room.wings)]
    return sorted(found, key=lambda tunnel: (-len(tunnel.wings), -tunnel.drawers, tunnel.room))


def traverse(db: sqlite3.Connection, room: str, hops: int = 2) -> list[Hop]:
    """Walk from a room to the other rooms of its wings, and on through their tunnels. Nearest first."""
    start = narrowed(db, "", room).room.casefold()
    waiting = _rooms_across_wings(db)
    steps: list[Hop] = []
    reached: set[str] = set()
    for hop in range(hops + 1):
        near = [r for r in waiting if (reached.intersection(r.wings) if hop else r.room.casefold() == start)]
        if not near:
            break
        near.sort(key=lambda r: (-len(reached.intersection(r.wings)), -r.drawers, r.room))
        steps += [Hop(room=r.room, wings=r.wings, drawers=r.drawers, hops=hop) for r in near]
        reached.update(wing for r in near for wing in r.wings)
        visited = {r.room for r in near}
        waiting = [r for r in waiting if r.room not in visited]
    return steps


def graph_stats(db: sqlite3.Connection) -> dict[str, int]:
    """How many wings, rooms, tunnels and drawers there are, and how many of the drawers are in `misc`."""
    wings = tree(db)
    return {
        "wings": len(wings),
        "rooms": sum(len(wing.rooms) for wing in wings),
        "tunnels": len(tunnels(db)),
        "drawers": sum(wing.drawers for wing in wings),
        "misc_drawers": sum(wing.drawers for wing in wings if wing.name == MISC),
    }


def list_conversations(
    db: sqlite3.Connection,
    wing: str | None = None,
    room: str | None = None,
    *,
    since: str | date | None = None,
    until: str | date | None = None,
    limit: int | None = None,
) -> list[Listing]:
    """The conversations with a drawer in this place and period, newest first."""
    where, names = in_place(*narrowed(db, wing, room), "d")
    values: list[object] = [*names]
    for bound, test, end in ((since, ">=", False), (until, "<=", True)):
        if bound is not None:
            where += f" AND d.time {test} ?"
            values.append(parse_moment(bound, end=end))
    heads = db.execute(
        "SELECT c.n, c.id, max(d.time), c.source, c.title, coalesce(s.text, c.title) FROM drawers d"
        " JOIN conversations c ON c.n = d.conversation LEFT JOIN summaries s ON s.conversation = c.n"
        f" WHERE {where} GROUP BY c.n ORDER BY 3 DESC, c.id LIMIT ?",
        (*values, -1 if limit is None else limit),
    ).fetchall()
    drawers: dict[int, dict[str, str]] = defaultdict(dict)
    for n, key, *place in db.execute(
        f"SELECT conversation, id, wing, room FROM drawers d WHERE {where} AND conversation IN {LISTED}"
        " ORDER BY position",
        (*values, listed(head[0] for head in heads)),
    ):
        drawers[n][key] = str(Place(*place))
    return [
        Listing(
            id=key,
            date=to_datetime(time),
            source=source,
            title=title,
            summary=summary,
            places=tuple(dict.fromkeys(drawers[n].values())),
            drawer_ids=tuple(drawers[n]),
        )
        for n, key, time, source, title, summary in heads
    ]
