"""Everything about one closet, drawer, conversation or event, found by its id."""

import sqlite3
from dataclasses import dataclass, field
from datetime import datetime

from palace.formats.errors import PalaceError
from palace.formats.store.closets import Closet, Link, MergedPart, closets_by_number, links_of, merges_of
from palace.formats.store.drawers import Drawer, drawers_by_number
from palace.formats.store.lookup import find_id
from palace.formats.store.sql import LISTED, LIVE, listed
from palace.formats.store.texts import Texts
from palace.formats.times import to_datetime
from palace.wakeup.work.events import Event, events_by_number


@dataclass(frozen=True, slots=True, kw_only=True)
class ShownCloset:
    kind: str = field(default="closet", init=False)
    closet: Closet
    merges: list[MergedPart]
    """The closets that were merged into it, the first included; empty if there was no merge."""
    links: list[Link]
    drawers: list[Drawer]


@dataclass(frozen=True, slots=True, kw_only=True)
class ShownDrawer:
    kind: str = field(default="drawer", init=False)
    drawer: Drawer
    origin: str
    """The file it was read from."""
    previous_id: str | None
    next_id: str | None
    closet_ids: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class ShownMessage:
    speaker: str
    date: datetime | None
    kind: str
    name: str
    superseded: bool
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ShownConversation:
    kind: str = field(default="conversation", init=False)
    id: str
    title: str
    source: str
    date: datetime | None
    origin: str
    summary: str
    drawer_ids: list[str]
    closet_ids: list[str]
    messages: list[ShownMessage]
    hidden: int
    """Superseded messages that were left out."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ShownEvent:
    kind: str = field(default="event", init=False)
    event: Event
    drawers: list[Drawer]


Shown = ShownCloset | ShownDrawer | ShownConversation | ShownEvent


def look_up(db: sqlite3.Connection, given: str, *, superseded: bool = False) -> Shown:
    """`given` is an id or its first characters. `superseded` adds a conversation's edited and abandoned messages."""
    if (n := find_id(db, "drawers", given)) is not None:
        return _drawer(db, n)
    if (n := find_id(db, "closets", given)) is not None:
        closet = closets_by_number(db, [n])[n]
        drawers = _drawers(db, closet.drawer_ids)
        return ShownCloset(closet=closet, merges=merges_of(db, n), links=links_of(db, n), drawers=drawers)
    if (n := find_id(db, "events", given)) is not None:
        event = events_by_number(db, [n])[n]
        return ShownEvent(event=event, drawers=_drawers(db, event.drawer_ids))
    if (n := find_id(db, "conversations", given)) is not None:
        return _conversation(db, n, superseded)
    if db.execute("SELECT 1 FROM trash WHERE drawer = ?", (given,)).fetchone():
        raise PalaceError(f"Drawer {given} is in the trash. Bring it back with: palace trash restore {given}")
    raise PalaceError(f"Nothing has the id {given!r}. `palace search`, `recall`, `list` and `log` print current ids.")


def _drawers(db: sqlite3.Connection, ids: tuple[str, ...]) -> list[Drawer]:
    numbers = dict(db.execute(f"SELECT id, n FROM drawers WHERE id IN {LISTED}", (listed(ids),)))
    return list(drawers_by_number(db, [numbers[key] for key in ids]).values())


def _drawer(db: sqlite3.Connection, n: int) -> ShownDrawer:
    beside = "(SELECT id FROM drawers WHERE conversation = d.conversation AND position = d.position {})"
    origin, previous, following = db.execute(
        f"SELECT c.origin, {beside.format('- 1')}, {beside.format('+ 1')}"
        " FROM drawers d JOIN conversations c ON c.n = d.conversation WHERE d.n = ?",
        (n,),
    ).fetchone()
    drawer, closets = drawers_by_number(db, [n])[n], _closet_ids(db, [n])
    return ShownDrawer(drawer=drawer, origin=origin, previous_id=previous, next_id=following, closet_ids=closets)


def _closet_ids(db: sqlite3.Connection, drawers: list[int]) -> list[str]:
    rows = db.execute(
        f"SELECT id FROM closets WHERE n IN (SELECT closet FROM closet_drawers WHERE drawer IN {LISTED})"
        " ORDER BY time, id",
        (listed(drawers),),
    )
    return [key for (key,) in rows]


def _conversation(db: sqlite3.Connection, n: int, superseded: bool) -> ShownConversation:
    key, title, source, started, origin, summary = db.execute(
        "SELECT c.id, c.title, c.source, c.started, c.origin, coalesce(s.text, '')"
        " FROM conversations c LEFT JOIN summaries s ON s.conversation = c.n WHERE c.n = ?",
        (n,),
    ).fetchone()
    drawers = dict(db.execute("SELECT n, id FROM drawers WHERE conversation = ? ORDER BY position", (n,)))
    every = _messages(db, n)
    messages = [message for message in every if superseded or not message.superseded]
    return ShownConversation(
        id=key,
        title=title,
        source=source,
        date=to_datetime(started),
        origin=origin,
        summary=summary,
        drawer_ids=list(drawers.values()),
        closet_ids=_closet_ids(db, list(drawers)),
        messages=messages,
        hidden=len(every) - len(messages),
    )


def _messages(db: sqlite3.Connection, conversation: int) -> list[ShownMessage]:
    """In order, each superseded one before what took its place. What is in the trash is only marked."""
    rows = db.execute(
        f"SELECT n, key, version, speaker, time, kind, name, NOT ({LIVE}) AS old FROM messages"
        " WHERE conversation = ? ORDER BY ord, old DESC, time, stamp, key",
        (conversation,),
    ).fetchall()
    texts = Texts(db).of(row[0] for row in rows)
    found = []
    for n, key, version, speaker, time, kind, name, old in rows:
        text = texts[n]
        query = "SELECT drawer, start, end FROM trash WHERE message = ? AND version = ? ORDER BY start DESC"
        for drawer, start, end in db.execute(query, (key, version)):
            text = f"{text[:start]}[in the trash: {drawer}]{text[end:]}"
        found.append(
            ShownMessage(speaker=speaker, date=to_datetime(time), kind=kind, name=name, superseded=bool(old), text=text)
        )
    return found
