"""Pieces of SQL that many queries share. Values are always bound, never pasted in."""

import json
import sqlite3
from collections.abc import Iterable

LISTED = "(SELECT value FROM json_each(?))"
"""For `column IN {LISTED}`, bound to `listed(values)`: a list of any length in one parameter."""

LIVE = "NOT superseded AND NOT replaced"
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def listed(values: Iterable[object]) -> str:
    return _encode(list(values))


def is_store_fault(error: Exception) -> bool:
    """Whether the disk or the database is at fault, rather than the one item being written."""
    return isinstance(error, OSError | sqlite3.OperationalError) or type(error) is sqlite3.DatabaseError


def in_place(wing: str | None, room: str | None, table: str = "") -> tuple[str, list[str]]:
    """A condition and its values for a wing and a room. A room takes in the rooms nested under it."""
    prefix = f"{table}." if table else ""
    conditions, values = ["1"], []
    if wing:
        conditions.append(f"{prefix}wing = ? COLLATE NOCASE")
        values.append(wing)
    if room:
        conditions.append(f"substr({prefix}room || '/', 1, length(?) + 1) = ? || '/' COLLATE NOCASE")
        values += [room, room]
    return " AND ".join(conditions), values


def run_script(db: sqlite3.Connection, script: str) -> None:
    """Unlike `executescript`, this stays inside the open transaction."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
