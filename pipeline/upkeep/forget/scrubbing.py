"""Finding and removing the secrets and private text that were stored before the redactor knew them.

They need no tombstone, since the same redactor keeps them out of all that is mined later.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator

from palace.formats.store.tables import ENTRIES, columns
from palace.pipeline.record.redact import redact, redactions
from palace.pipeline.upkeep.forget.matches import all_messages
from palace.pipeline.upkeep.forget.rewriting import changing_messages, drop_answers, rewrite_message

_MINED_LABELS = {
    "conversations": ("title", "grp", "source_wing", "source_room"),
    "messages": ("name",),
    "traces": ("target", "detail", "output"),
}
"""The columns that mining redacts. A path or a speaker that was changed here would only be mined back."""


def survey(db: sqlite3.Connection) -> tuple[Counter[str], list[str]]:
    """How many there are of each kind, and the conversations that hold them. This reads format 1 as well."""
    found: list[tuple[str, str, object, str]] = [("messages", "n", n, text) for n, text in _messages(db)]
    found += [(table, column, value, value) for table, column, value in _labels(db)]
    kinds, places = Counter[str](), set[str]()
    for table, column, value, text in found:
        kinds.update(mark[1:-1].partition(":")[2] for edits, _ in redactions(text) for _, _, mark in edits)
        if table in _MINED_LABELS:
            owners = f"SELECT {'n' if table == 'conversations' else 'conversation'} FROM {table} WHERE {column} = ?"
            places.update(key for (key,) in db.execute(f"SELECT id FROM conversations WHERE n IN ({owners})", (value,)))
        else:
            places.add("your entries")
    return kinds, sorted(places)


def remove_secrets(db: sqlite3.Connection) -> None:
    """The caller holds a transaction."""
    with changing_messages(db):
        for n, text in _messages(db):
            for edits, after in redactions(text):
                rewrite_message(db, n, text, edits)
                text = after
    for table, column, value in _labels(db):
        if table in _MINED_LABELS:
            drop_answers(db, table, f"{column} = ?", (value,))
        db.execute(f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {column} = ?", (redact(value), value))


def _messages(db: sqlite3.Connection) -> list[tuple[int, str]]:
    return [(n, text) for n, text in all_messages(db) if redact(text) != text]


def _labels(db: sqlite3.Connection) -> list[tuple[str, str, str]]:
    return [
        (table, column, value)
        for table, column in _label_columns(db)
        for (value,) in db.execute(f"SELECT DISTINCT {column} FROM {table}")
        if value and redact(value) != value
    ]


def _label_columns(db: sqlite3.Connection) -> Iterator[tuple[str, str]]:
    """Entries are searched whole, so that a table added later is covered without a change here."""
    yield from ((table, column) for table, names in _MINED_LABELS.items() for column in names)
    yield from ((table, column) for table in ENTRIES for column in columns(db, table, "TEXT"))
