"""What `palace export` writes as JSON Lines."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from palace.formats.fact import Fact, public_fact
from palace.formats.store.facts import load_facts
from palace.formats.store.sql import in_place
from palace.formats.store.texts import Texts
from palace.formats.times import to_datetime


@dataclass(frozen=True, slots=True)
class RecordedMessage:
    id: str
    conversation_id: str
    role: str
    speaker: str
    kind: str
    name: str
    date: datetime | None
    superseded: bool
    text: str


def all_messages(db: sqlite3.Connection, wing: str | None, room: str | None) -> Iterator[RecordedMessage]:
    """The whole record, with earlier texts and abandoned branches. A place selects whole conversations."""
    place, values = in_place(wing, room)
    chosen = f"n IN (SELECT conversation FROM drawers WHERE {place})" if values else "1"
    texts = Texts(db)
    for n, conversation in db.execute(f"SELECT n, id FROM conversations WHERE {chosen} ORDER BY started, id", values):
        for key, role, speaker, kind, name, time, old, *stored in db.execute(
            "SELECT key, role, speaker, kind, name, time, superseded OR replaced, n, block, text FROM messages"
            " WHERE conversation = ? ORDER BY ord, time, key, stamp",
            (n,),
        ):
            text = texts.resolve(*stored)
            yield RecordedMessage(key, conversation, role, speaker, kind, name, to_datetime(time), bool(old), text)


def all_facts(db: sqlite3.Connection, wing: str | None, room: str | None, now: float) -> Iterator[Fact]:
    """Ended ones too. A place selects those that cite one of its drawers."""
    place, values = in_place(wing, room)
    drawers = {n for (n,) in db.execute(f"SELECT n FROM drawers WHERE {place}", values)} if values else None
    return (public_fact(f, now) for f in load_facts(db) if not f.void and (drawers is None or f.drawer in drawers))
