"""Reading drawers. A drawer's text is not stored: it is put together from its spans of messages."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from palace.formats.store.sql import LISTED, in_place, listed
from palace.formats.store.texts import Texts
from palace.formats.times import to_datetime

_BATCH = 500


@dataclass(frozen=True, slots=True, kw_only=True)
class Drawer:
    id: str
    text: str
    date: datetime | None
    conversation_id: str
    wing: str
    room: str
    title: str
    source: str
    speakers: tuple[str, ...]


def label(speaker: str, kind: str, name: str) -> str:
    """What stands before a message's first character in a drawer."""
    what = "" if kind == "speech" else f"[{kind} {name}]" if name else f"[{kind}]"
    who = f"{speaker} {what}".strip()
    return f"{who}: " if who else ""


def join_parts(parts: Iterable[tuple[str, str, int, int]]) -> str:
    """A drawer's text from each part's label, whole message, start and end.

    Only a message's first part is labelled, so the drawers of a long message join back to its text.
    """
    return "\n".join((prefix if start == 0 else "") + text[start:end] for prefix, text, start, end in parts)


def drawers_by_number(db: sqlite3.Connection, numbers: Sequence[int], texts: Texts | None = None) -> dict[int, Drawer]:
    """The drawers that still exist, in the order asked for."""
    rows = db.execute(
        "SELECT d.n, d.spans, d.id, d.time, d.wing, d.room, d.speakers, c.id, c.title, c.source"
        f" FROM drawers d JOIN conversations c ON c.n = d.conversation WHERE d.n IN {LISTED}",
        (listed(numbers),),
    ).fetchall()
    spans = {row[0]: json.loads(row[1]) for row in rows}
    wanted = {part[0] for parts in spans.values() for part in parts}
    heads = db.execute(f"SELECT n, speaker, kind, name FROM messages WHERE n IN {LISTED}", (listed(wanted),))
    labels = {n: label(speaker, kind, name) for n, speaker, kind, name in heads}
    bodies = (texts or Texts(db)).of(wanted)
    found = {
        n: Drawer(
            id=key,
            text=join_parts((labels[message], bodies[message], start, end) for message, start, end in spans[n]),
            date=to_datetime(time),
            conversation_id=conversation,
            wing=wing,
            room=room,
            title=title,
            source=source,
            speakers=tuple(json.loads(speakers)),
        )
        for n, _, key, time, wing, room, speakers, conversation, title, source in rows
    }
    return {n: found[n] for n in numbers if n in found}


def all_drawers(db: sqlite3.Connection, wing: str | None = None, room: str | None = None) -> Iterator[Drawer]:
    """Oldest conversation first, each in its own order."""
    place, values = in_place(wing, room, "d")
    rows = db.execute(
        "SELECT d.n FROM drawers d JOIN conversations c ON c.n = d.conversation"
        f" WHERE {place} ORDER BY c.started, c.id, d.position",
        values,
    )
    numbers = [n for (n,) in rows]
    texts = Texts(db)
    for start in range(0, len(numbers), _BATCH):
        yield from drawers_by_number(db, numbers[start : start + _BATCH], texts).values()
