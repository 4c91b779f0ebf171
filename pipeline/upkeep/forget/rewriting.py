"""Changing the stored text of a message, so that whatever points into it still covers the same words."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from palace.formats.store.recording import text_version
from palace.pipeline.record.freezing import repack
from palace.pipeline.record.redact import Edit, edited

SPAN_TABLES = ("trash", "anchors", "disowned")
"""The tables that point into one text of a message, by the columns `message`, `version`, `start` and `end`."""

_DROP_DRAWN = "DELETE FROM statements WHERE action != 'entered' AND"


@contextmanager
def changing_messages(db: sqlite3.Connection) -> Iterator[None]:
    """Afterwards, frozen blocks that held a changed message are packed again, and spans of lost texts are dropped.

    A statement that was drawn from lost words may retell them, so it goes too.
    """
    sizes = "SELECT block, count(*) FROM messages WHERE block IS NOT NULL AND text IS NULL GROUP BY block"
    before = dict(db.execute(sizes))
    cited = "SELECT statement, count(*) FROM anchors WHERE statement IS NOT NULL GROUP BY statement"
    anchors = set(db.execute(cited))
    yield
    for table in SPAN_TABLES:
        lost = "message != '' AND (message, version) NOT IN (SELECT key, version FROM messages)"
        db.execute(f"DELETE FROM {table} WHERE {lost}")
    db.executemany(f"{_DROP_DRAWN} n = ?", [(n,) for n, _ in anchors - set(db.execute(cited))])
    after = dict(db.execute(sizes))
    repack(db, [block for block, size in before.items() if after.get(block) != size])


def rewrite_message(db: sqlite3.Connection, n: int, text: str, edits: Sequence[Edit]) -> None:
    """Of two texts of one message that come to read the same, the live one stays, and takes the other's spans."""
    if not (row := db.execute("SELECT key, version, replaced FROM messages WHERE n = ?", (n,)).fetchone()):
        return
    key, old, replaced = row
    new = text_version(text := edited(text, edits))
    drop_answers(db, "messages", "n = ?", (n,))
    touched = "SELECT statement FROM anchors WHERE message = ? AND version = ? AND start < ? AND ? < end"
    db.executemany(f"{_DROP_DRAWN} n IN ({touched})", [(key, old, end, start) for start, end, _ in edits])
    if replaced and db.execute("SELECT 1 FROM messages WHERE key = ? AND version = ?", (key, new)).fetchone():
        db.execute("DELETE FROM messages WHERE n = ?", (n,))
    else:
        db.execute("UPDATE OR REPLACE messages SET text = ?, version = ? WHERE n = ?", (text, new, n))
    db.create_function("moved", 2, lambda offset, is_end: _moved(offset, edits, is_end))
    spans = "start = moved(start, 0), end = moved(end, 1)"
    for table in SPAN_TABLES:
        db.execute(
            f"UPDATE OR REPLACE {table} SET version = ?, {spans} WHERE message = ? AND version = ?", (new, key, old)
        )
    if not replaced:  # a filing has no version, and is read against the live text
        db.execute(f"UPDATE filings SET {spans} WHERE message = ?", (key,))


def drop_answers(db: sqlite3.Connection, table: str, condition: str, values: tuple[object, ...]) -> None:
    """A model's answers may retell any part of their conversation, so they go when one of these rows changes."""
    owners = f"SELECT {'n' if table == 'conversations' else 'conversation'} FROM {table} WHERE {condition}"
    db.execute(f"DELETE FROM model_answers WHERE conversation IN ({owners})", values)
    if table == "conversations":  # a dossier shows titles
        cited = (
            f"SELECT a.statement FROM anchors a JOIN messages m ON m.key = a.message WHERE m.conversation IN ({owners})"
        )
        db.execute(f"DELETE FROM statements WHERE action = 'refined' AND n IN ({cited})", values)


def _moved(offset: int, edits: Sequence[Edit], is_end: bool) -> int:
    """An edge inside an edit takes in the whole mark."""
    shift = 0
    for start, end, mark in edits:
        if offset <= start:
            break
        if offset < end:
            return start + shift + len(mark) * is_end
        shift += len(mark) - (end - start)
    return offset + shift
