"""A MemPalace palace: its drawers, diaries, triples and identity. None of its files is written to."""

import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from palace.formats.ids import digest
from palace.formats.records import Conversation, Identity, Item, Message, Triple
from palace.importers.common.databases import opened_database
from palace.importers.common.decoding import read_text
from palace.importers.common.outcomes import UNRECOGNISED, finished
from palace.importers.common.tree import File
from palace.importers.mempalace.files import GRAPH, IDENTITY

SOURCE = "mempalace"


_FIELDS = ("wing", "room", "hall", "source_file", "filed_at", "authored_at", "agent", "topic", "ingest_mode")
_VALUE = (
    "(SELECT coalesce(string_value, int_value) FROM embedding_metadata m WHERE m.id = e.id AND m.key = '{}')"
).format
_DRAWERS = f"""
    SELECT {", ".join(f"coalesce({_VALUE(field)}, '') AS {field}" for field in _FIELDS)},
        coalesce({_VALUE("chroma:document")}, '') AS text, coalesce({_VALUE("chunk_index")}, 0) AS chunk,
        coalesce({_VALUE("parent_drawer_id")}, {_VALUE("parent_entry_id")}, '') AS parent, e.embedding_id AS own
    FROM collections c JOIN segments s ON s.collection = c.id AND s.scope = 'METADATA'
    JOIN embeddings e ON e.segment_id = s.id
    WHERE c.name = 'mempalace_drawers' AND room != '_registry'
    ORDER BY wing, room, source_file, parent, chunk, own
"""
_TRIPLES = """
    SELECT coalesce(s.name, t.subject), t.predicate, coalesce(o.name, t.object), t.valid_from, t.valid_to
    FROM triples t LEFT JOIN entities s ON s.id = t.subject LEFT JOIN entities o ON o.id = t.object
    ORDER BY t.valid_from, 1, 2, 3
"""

_Row = dict[str, Any]


def read_file(file: File) -> Iterator[Item]:
    if file.name == IDENTITY:
        if text := (read_text(file) or "").strip():
            yield Identity(text + "\n")
        return
    with opened_database(file) as db:
        yield from _triples(db, file.location) if file.name == GRAPH else _drawers(db, file.location)


def _triples(db: sqlite3.Connection, origin: str) -> Iterator[Item]:
    for subject, predicate, thing, start, end in db.execute(_TRIPLES):
        period = str(start) if start else None, str(end) if end else None
        yield Triple(str(subject), str(predicate), str(thing), *period, SOURCE, origin)


def _drawers(db: sqlite3.Connection, origin: str) -> Iterator[Item]:
    if not db.execute("SELECT 1 FROM collections WHERE name = 'mempalace_drawers'").fetchone():
        yield UNRECOGNISED
        return
    found = db.execute(_DRAWERS)
    names = [column[0] for column in found.description]
    rows = ({name: str(value) for name, value in zip(names, row, strict=True)} for row in found)
    for key, group in groupby(rows, _conversation_key):
        yield from finished(_conversation(key, list(group), origin))


def _conversation_key(row: _Row) -> str:
    """The drawers that one file gave to one room belong together. Any other drawer stands alone."""
    if row["source_file"] and not row["parent"] and not _is_diary(row):
        return digest(row["wing"], row["room"], row["source_file"])
    return str(row["parent"] or row["own"])


def _is_diary(row: _Row) -> bool:
    return row["room"] == "diary" and bool(row["agent"])


def _conversation(key: str, rows: list[_Row], origin: str) -> Conversation:
    first = rows[0]
    if first["parent"]:
        rows = [first | {"own": key, "text": "".join(row["text"] for row in rows)}]
    messages = [message for order, row in enumerate(rows) for message in _messages(row, order) if message.text.strip()]
    title = first["source_file"].replace("\\", "/").rpartition("/")[2] or first["topic"]
    conversation = Conversation(SOURCE, key, title, messages, _local_time(first["filed_at"]), "note", origin=origin)
    conversation.wing, conversation.room = first["wing"].removeprefix("wing_"), first["room"]
    if _is_diary(first):
        conversation.kind, conversation.group = "diary", first["agent"]
    elif first["source_file"]:
        conversation.kind = "chat" if first["ingest_mode"] == "convos" else "document"
    return conversation


def _messages(row: _Row, order: int) -> Iterator[Message]:
    """A mined drawer's `filed_at` is the day of mining, not of writing. A chat's opens with `> ` and a prompt."""
    key, text = row["own"], row["text"]
    if row["authored_at"]:
        time = None if row["authored_at"] == row["filed_at"] else _local_time(row["authored_at"])
    else:
        time = None if row["source_file"] else _local_time(row["filed_at"])
    if _is_diary(row):
        yield Message(key, "bot", row["agent"], text, time, order)
    elif row["ingest_mode"] == "convos" and text.startswith("> "):
        prompt, _, reply = text[2:].partition("\n")
        yield Message(key, "user", "user", prompt, time, order)
        yield Message(f"{key}/reply", "assistant", "assistant", reply, time, order + 0.5)
    else:
        yield Message(key, "document", "", text, time, order)


def _local_time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return None
