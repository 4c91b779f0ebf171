"""The rows of the record that go with what is forgotten: pins, entered facts, filing, feedback and the like.

They are found by their content, so that a table added later is covered without a change here.
"""

import re
import sqlite3
from collections.abc import Iterator

from palace.formats.store.sql import LISTED, listed
from palace.formats.store.tables import BOOKKEEPING, ENTRIES, columns
from palace.pipeline.record.tombstones import stone
from palace.pipeline.upkeep.forget.selection import Selection

_FIXED_WORDS = ('"action"', '"kind"', '"mode"', '"signal"', '"language"', '"fingerprint"', '"service"', '"tag"')
"""Columns that hold our words and not the user's."""

_PLACES = ('"wing"', '"new"')
"""Columns that name a wing, or a room in one, and tie their row to it."""

_HASH = r"[a-z]?[0-9a-f]{12,}"


def count_entries(db: sqlite3.Connection, chosen: Selection) -> int:
    counts = (f"SELECT count(*) FROM {table} WHERE {test}" for table, test in _conditions(db, chosen, ENTRIES))
    return sum(db.execute(query).fetchone()[0] for query in counts)


def delete_entries(db: sqlite3.Connection, chosen: Selection) -> None:
    """Call this while the chosen messages are still there."""
    for table, condition in _conditions(db, chosen, ENTRIES + BOOKKEEPING):
        db.execute(f"DELETE FROM {table} WHERE {condition}")


def release_verdicts(db: sqlite3.Connection, chosen: Selection) -> None:
    """A purge leaves what the user kept, as it leaves pins; and what they dropped, if a later chat says it too."""
    old = f"message IN (SELECT key FROM messages WHERE conversation IN {LISTED})"
    db.execute(
        f"DELETE FROM anchors WHERE {old} AND statement IN (SELECT n FROM statements WHERE action = 'kept'"
        f" OR (action = 'dropped' AND n IN (SELECT statement FROM anchors WHERE NOT {old})))",
        (listed(chosen.expired),) * 2,
    )


def rename_in_entries(db: sqlite3.Connection, old: str, new: str) -> None:
    """Follow a conversation to its new id."""
    for table in ENTRIES + BOOKKEEPING:
        for column in columns(db, table, "TEXT"):
            db.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (new, old))


def _conditions(db: sqlite3.Connection, chosen: Selection, tables: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Each table, and the condition that its doomed rows meet."""
    whole = (listed(chosen.conversations),)
    names = chosen.messages | chosen.drawers | chosen.sources | chosen.graphs
    if chosen.graphs:
        names.update(file for (file,) in db.execute("SELECT location FROM checkpoints") if stone(file) in chosen.graphs)
    names.update(*db.execute(f"SELECT id, origin FROM conversations WHERE n IN {LISTED}", whole))
    names.update(key for (key,) in db.execute(f"SELECT key FROM messages WHERE conversation IN {LISTED}", whole))
    ids = {key for (key,) in db.execute("SELECT id FROM conversations")}

    def is_doomed(value: object, is_place: bool) -> bool:
        if not value or not isinstance(value, str):
            return False
        if value in names or (is_place and value.partition("/")[0].casefold() == chosen.wing.casefold()):
            return True
        return bool(
            chosen.phrase and chosen.phrase.spans(value) and value not in ids and not re.fullmatch(_HASH, value)
        )

    db.create_function("is_doomed", 2, is_doomed)
    for table in tables:
        texts = [column for column in columns(db, table, "TEXT") if column not in _FIXED_WORDS]
        if texts:
            yield table, " OR ".join(f"is_doomed({column}, {int(column in _PLACES)})" for column in texts)
