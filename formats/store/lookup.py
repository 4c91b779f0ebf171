"""Finding a row by the id that a user typed."""

import sqlite3
from typing import Literal

from palace.formats.errors import PalaceError

Table = Literal["conversations", "drawers", "closets", "events"]
SHORTEST_PREFIX = 4


def find_id(db: sqlite3.Connection, table: Table, given: str) -> int | None:
    """The number of the row with this id, or with the only id that starts so."""
    rows = db.execute(
        f"SELECT n, id FROM {table} WHERE id >= ?1 AND id < ?1 || char(1114111) ORDER BY id LIMIT 2", (given,)
    ).fetchall()
    if rows and rows[0][1] == given:
        return int(rows[0][0])
    if not rows or len(given) < SHORTEST_PREFIX:
        return None
    if len(rows) > 1:
        raise PalaceError(f"Several {table} have an id that starts with {given}; give more of it")
    return int(rows[0][0])
