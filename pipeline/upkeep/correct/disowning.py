"""Chats and drawers that are not about the user. They stay searchable, and give no facts."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from palace.formats.errors import PalaceError
from palace.formats.store.core import Store
from palace.formats.store.lookup import SHORTEST_PREFIX, find_id
from palace.formats.times import to_datetime
from palace.pipeline.upkeep.correct.correcting import correcting

_OF_DRAWER = (
    "SELECT d.id, c.id, m.key, m.version, json_extract(s.value, '$[1]'), json_extract(s.value, '$[2]')"
    " FROM drawers d JOIN conversations c ON c.n = d.conversation, json_each(d.spans) s"
    " JOIN messages m ON m.n = json_extract(s.value, '$[0]') WHERE d.n = ?"
)
_OF_CONVERSATION = "SELECT id, id, '', '', 0, 0 FROM conversations WHERE n = ?"


@dataclass(frozen=True, slots=True, kw_only=True)
class Disowned:
    id: str
    """The conversation's, or the one that the drawer had."""
    conversation_id: str
    title: str
    disowned: datetime | None


def list_disowned(db: sqlite3.Connection) -> list[Disowned]:
    """The latest first."""
    rows = db.execute(
        "SELECT o.item, c.id, c.title, max(o.time) FROM disowned o JOIN conversations c ON c.id = o.conversation"
        " GROUP BY o.item ORDER BY 4 DESC, 1"
    )
    return [Disowned(id=key, conversation_id=c, title=title, disowned=to_datetime(at)) for key, c, title, at in rows]


def disown(store: Store, ids: Iterable[str]) -> list[Disowned]:
    """All or none. A whole conversation stays disowned however it grows."""
    with correcting(store) as db:
        items = {add_disowned(store, given) for given in ids}
        return [found for found in list_disowned(db) if found.id in items]


def add_disowned(store: Store, given: str) -> str:
    """Call this inside `correcting`. Returns the whole id."""
    db = store.db
    if (n := find_id(db, "drawers", given)) is not None:
        rows = db.execute(_OF_DRAWER, (n,)).fetchall()
    elif (n := find_id(db, "conversations", given)) is not None:
        rows = db.execute(_OF_CONVERSATION, (n,)).fetchall()
    else:
        raise PalaceError(f"No drawer or conversation has the id {given!r}. `palace wake-up --explain` gives ids.")
    db.execute("DELETE FROM disowned WHERE item = ?", rows[0][:1])
    db.executemany("INSERT INTO disowned VALUES (?, ?, ?, ?, ?, ?, ?)", [(*row, store.now()) for row in rows])
    return str(rows[0][0])


def own_again(store: Store, ids: Iterable[str]) -> list[Disowned]:
    """Undo `disown`, for all or none."""
    with correcting(store) as db:
        held = list_disowned(db)
        chosen = list(dict.fromkeys(_find(held, given) for given in ids))
        db.executemany("DELETE FROM disowned WHERE item = ?", [(found.id,) for found in chosen])
    return chosen


def _find(held: list[Disowned], given: str) -> Disowned:
    opening = [found for found in held if found.id.startswith(given) and len(given) >= SHORTEST_PREFIX]
    found = [one for one in held if one.id == given] or opening
    if len(found) != 1:
        how_many = "Several disowned items have" if found else "Nothing disowned has"
        raise PalaceError(f"{how_many} an id that starts with {given!r}. `palace disown` lists them.")
    return found[0]
