"""Reading events."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from palace.formats.store.sql import LISTED, in_place, listed
from palace.formats.times import local_time, to_datetime
from palace.wakeup.work.lines import event_line

Kind = Literal["change", "fix", "research", "command", "plan", "delegated"]
Outcome = Literal["done", "abandoned", "overturned", "open"]
_BATCH = 500


@dataclass(frozen=True, slots=True, kw_only=True)
class ErrorMet:
    """An error that was met."""

    error: str
    signature: str
    fix: str
    """Empty if nothing solved it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    id: str
    parent_id: str | None
    kind: str
    intent: str
    outcome: str
    result: str
    closed_by: str | None
    """The event that finished or overturned this one."""
    date: datetime | None
    ended: datetime | None
    project: str
    conversation_id: str
    wing: str
    room: str
    actions: int
    """How many tool calls it made, apart from those of its parts."""
    files: tuple[str, ...]
    """The paths edited, relative to the project."""
    errors: tuple[ErrorMet, ...]
    drawer_ids: tuple[str, ...]

    def line(self) -> str:
        """One dated line that ends with the id."""
        time = self.ended.timestamp() if self.ended else 0
        return event_line(self.id, time, self.outcome, self.intent, self.result, self.files)


def events_by_number(db: sqlite3.Connection, numbers: Sequence[int]) -> dict[int, Event]:
    """The events that still exist, in the order asked for."""
    wanted = (listed(numbers),)
    drawers: dict[int, list[tuple[str, str, str]]] = {}
    for event, *drawer in db.execute(
        "SELECT ed.event, d.id, d.wing, d.room FROM event_drawers ed JOIN drawers d ON d.n = ed.drawer"
        f" WHERE ed.event IN {LISTED} ORDER BY d.position",
        wanted,
    ):
        drawers.setdefault(event, []).append(tuple(drawer))
    walls: dict[int, list[ErrorMet]] = {}
    query = f"SELECT event, error, signatures, fix FROM walls WHERE event IN {LISTED} ORDER BY position"
    for event, error, signatures, fix in db.execute(query, wanted):
        walls.setdefault(event, []).append(ErrorMet(error=error, signature=json.loads(signatures)[0], fix=fix))
    rows = db.cursor()
    rows.row_factory = sqlite3.Row
    query = f"SELECT e.*, c.id AS chat FROM events e JOIN conversations c ON c.n = conversation WHERE e.n IN {LISTED}"
    found = {
        row["n"]: _event(row, drawers.get(row["n"], []), walls.get(row["n"], [])) for row in rows.execute(query, wanted)
    }
    return {n: found[n] for n in numbers if n in found}


def _event(row: sqlite3.Row, drawers: list[tuple[str, str, str]], walls: list[ErrorMet]) -> Event:
    _, wing, room = drawers[0] if drawers else ("", "", "")
    return Event(
        id=row["id"],
        parent_id=row["parent"] or None,
        kind=row["kind"],
        intent=row["intent"],
        outcome=row["outcome"],
        result=row["result"],
        closed_by=row["closed_by"] or None,
        date=to_datetime(row["started"] or None),
        ended=to_datetime(row["ended"] or None),
        project=row["project"],
        conversation_id=row["chat"],
        wing=wing,
        room=room,
        actions=len(json.loads(row["calls"])),
        files=tuple(json.loads(row["files"])),
        errors=tuple(walls),
        drawer_ids=tuple(drawer[0] for drawer in drawers),
    )


def in_event_place(wing: str | None, room: str | None) -> tuple[str, list[str]]:
    """A condition on `events e`, and its values. An event lies where its drawers do."""
    if not wing and not room:
        return "1", []
    place, values = in_place(wing, room, "d")
    drawers = "SELECT 1 FROM event_drawers ed JOIN drawers d ON d.n = ed.drawer WHERE ed.event = e.n"
    return f"EXISTS ({drawers} AND {place})", values


def all_events(db: sqlite3.Connection, wing: str | None = None, room: str | None = None) -> Iterator[Event]:
    """Oldest conversation first, each event before its parts."""
    place, values = in_event_place(wing, room)
    rows = db.execute(
        "SELECT e.n FROM events e JOIN conversations c ON c.n = e.conversation"
        f" WHERE {place} ORDER BY c.started, c.id, e.position",
        values,
    )
    numbers = [n for (n,) in rows]
    for start in range(0, len(numbers), _BATCH):
        yield from events_by_number(db, numbers[start : start + _BATCH]).values()


def describe_event(event: Event) -> str:
    """What `palace show` prints above the event's drawers."""
    when = f"{local_time(event.date):%Y-%m-%d %H:%M}" if event.date else "undated"
    fields = [
        ("Intent", event.intent),
        ("Outcome", event.outcome + (f", by {event.closed_by}" if event.closed_by else "")),
        ("Result", event.result),
        ("Part of", event.parent_id),
        ("Edited", ", ".join(event.files)),
    ]
    for wall in event.errors:
        fields += [("Error", wall.error), ("Fix", wall.fix or "none seen")]
    fields += [
        ("Actions", f"{event.actions} (palace trace {event.id})" if event.actions else ""),
        ("Drawers", " ".join(event.drawer_ids)),
    ]
    head = f"{event.id}  {when}  {event.kind}  {event.project}".rstrip()
    return "\n".join([head, *(f"{name + ':':9}{value}" for name, value in fields if value)])
