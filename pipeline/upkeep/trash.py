"""The trash. A drawer in it leaves search, closets and facts, while its text stays in the record until restored."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from palace.formats.errors import PalaceError
from palace.formats.live.chats import chat_name
from palace.formats.live.memory import load_memory
from palace.formats.store.core import RECORDED, Store
from palace.formats.store.drawers import join_parts, label
from palace.formats.store.lookup import SHORTEST_PREFIX, find_id
from palace.formats.store.sql import LISTED, listed
from palace.formats.store.texts import Texts
from palace.formats.times import to_datetime
from palace.pipeline.events.live.working import editing
from palace.pipeline.refine.lines import drop_dossiers

_CHAT_WAIT = 10
_JOINED = "trash t JOIN messages m ON (m.key, m.version) = (t.message, t.version)"


@dataclass(frozen=True, slots=True, kw_only=True)
class Trashed:
    id: str
    trashed: datetime | None
    conversation_id: str
    text: str


def list_trash(db: sqlite3.Connection) -> list[Trashed]:
    """The latest first."""
    texts = Texts(db)
    rows = db.execute(
        "SELECT t.drawer, t.time, c.id, m.speaker, m.kind, m.name, m.n, m.block, m.text, t.start, t.end"
        f" FROM {_JOINED} JOIN conversations c ON c.n = m.conversation ORDER BY t.time DESC, t.drawer, m.ord, t.start"
    ).fetchall()
    return [
        Trashed(
            id=key,
            trashed=to_datetime(time),
            conversation_id=conversation,
            text=join_parts((label(*row[3:6]), texts.resolve(*row[6:9]), row[9], row[10]) for row in parts),
        )
        for (key, time, conversation), parts in groupby(rows, key=lambda row: row[:3])
    ]


def trash_drawers(store: Store, ids: Iterable[str], wait: float = -1) -> list[str]:
    """Move drawers to the trash, all or none, and return their whole ids. The next `derive` takes what came of them.

    The writer's lock is needed, or a `mine` under way could save a cut made before the change.
    """
    with store.writer(timeout=wait), store.transaction() as db:
        numbers = listed(_drawer(db, given) for given in ids)
        db.execute(
            "INSERT OR IGNORE INTO trash SELECT d.id, m.key, m.version, json_extract(s.value, '$[1]'),"
            " json_extract(s.value, '$[2]'), ? FROM drawers d, json_each(d.spans) s"
            f" JOIN messages m ON m.n = json_extract(s.value, '$[0]') WHERE d.n IN {LISTED}",
            (store.now(), numbers),
        )
        moved = db.execute(
            f"SELECT d.id, c.n, c.id FROM drawers d JOIN conversations c ON c.n = d.conversation WHERE d.n IN {LISTED}",
            (numbers,),
        ).fetchall()
        store.redo(RECORDED, {n for _, n, _ in moved})
        drop_dossiers(store.folder)
    for _, _, conversation in moved:
        _drop_decisions(store, chat_name(conversation.partition(":")[2]))
    return [key for key, _, _ in moved]


def restore_drawers(store: Store, ids: Iterable[str] | None = None) -> list[str]:
    """Take these drawers, or all, out of the trash. They are back after the next `derive`."""
    with store.writer(), store.transaction() as db:
        held = [key for (key,) in db.execute("SELECT DISTINCT drawer FROM trash ORDER BY drawer")]
        chosen = held if ids is None else list(dict.fromkeys(_trashed(held, given) for given in ids))
        rows = db.execute(
            f"SELECT DISTINCT m.conversation FROM {_JOINED} WHERE t.drawer IN {LISTED}", (listed(chosen),)
        )
        store.redo(RECORDED, [n for (n,) in rows])
        db.execute(f"DELETE FROM trash WHERE drawer IN {LISTED}", (listed(chosen),))
    return chosen


def _drop_decisions(store: Store, chat: str) -> None:
    """Or the next chat would still be told what this one decided."""
    if load_memory(store.folder, chat).decisions:
        with editing(store.folder, chat, wait=_CHAT_WAIT) as memory:
            memory.decisions = []


def _drawer(db: sqlite3.Connection, given: str) -> int:
    if (n := find_id(db, "drawers", given)) is not None:
        return n
    if db.execute("SELECT 1 FROM trash WHERE drawer = ?", (given,)).fetchone():
        raise PalaceError(f"{given} is already in the trash")
    raise PalaceError(f"No drawer has the id {given!r}")


def _trashed(held: list[str], given: str) -> str:
    found = [key for key in held if key.startswith(given) and len(given) >= SHORTEST_PREFIX]
    if len(found) != 1:
        how_many = "Several drawers in the trash have" if found else "No drawer in the trash has"
        raise PalaceError(f"{how_many} an id that starts with {given!r}. See `palace trash`")
    return found[0]
