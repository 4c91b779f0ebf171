"""The log of events, and the tool calls behind one."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime

from palace.formats.errors import PalaceError
from palace.formats.store.lookup import find_id
from palace.formats.store.sql import LISTED, listed
from palace.formats.times import to_datetime
from palace.wakeup.work.events import Event, events_by_number, in_event_place


@dataclass(frozen=True, slots=True, kw_only=True)
class Action:
    """One tool call."""

    event_id: str
    date: datetime | None
    tool: str
    action: str
    target: str
    detail: str
    status: str
    output: str


def event_log(
    db: sqlite3.Connection,
    limit: int,
    *,
    wing: str | None = None,
    since: float | None = None,
    kind: str | None = None,
    outcome: str | None = None,
) -> list[Event]:
    """Newest first. Parts of other events are listed only when a kind or an outcome is asked for."""
    place, values = in_event_place(wing, None)
    wanted = {"e.ended >= ?": since, "e.kind = ?": kind, "e.outcome = ?": outcome}
    if not kind and not outcome:
        wanted["e.parent = ?"] = ""
    given = {condition: value for condition, value in wanted.items() if value is not None}
    rows = db.execute(
        f"SELECT n FROM events e WHERE {' AND '.join([place, *given])} ORDER BY started DESC, position, id LIMIT ?",
        (*values, *given.values(), limit),
    )
    return list(events_by_number(db, [n for (n,) in rows]).values())


def with_parts(db: sqlite3.Connection, event: Event) -> list[tuple[int, Event]]:
    """The event and then its parts, each with its depth below it."""
    rows = db.execute(
        "SELECT p.n, p.id, p.parent FROM events e JOIN events p ON p.conversation = e.conversation"
        " AND p.position > e.position WHERE e.id = ? ORDER BY p.position",
        (event.id,),
    )
    depths, numbers = {event.id: 0}, []
    for n, key, parent in rows:
        if parent not in depths:
            break
        depths[key] = depths[parent] + 1
        numbers.append(n)
    return [(depths[part.id], part) for part in (event, *events_by_number(db, numbers).values())]


def find_event(db: sqlite3.Connection, given: str) -> Event:
    n = find_id(db, "events", given)
    if n is None:
        raise PalaceError(f"There is no event {given!r}. `palace log` lists them.")
    return events_by_number(db, [n])[n]


def actions(db: sqlite3.Connection, events: list[Event]) -> list[Action]:
    """The tool calls of these events, in the order made."""
    rows = db.execute(
        "SELECT e.id, t.time, t.tool, t.action, t.target, t.detail, t.status, t.output FROM events e,"
        f" json_each(e.calls) c JOIN traces t ON t.key = c.value WHERE e.id IN {LISTED} ORDER BY t.time, t.ord, t.key",
        (listed(event.id for event in events),),
    )
    return [
        Action(
            event_id=key,
            date=to_datetime(time),
            tool=tool,
            action=action,
            target=target,
            detail=detail,
            status=status,
            output=output,
        )
        for key, time, tool, action, target, detail, status, output in rows
    ]
