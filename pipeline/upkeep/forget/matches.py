"""Where a phrase stands in the record and in the files that the user edits."""

import os
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from palace.formats.files import read_edited
from palace.formats.settings import IDENTITY_FILE, SETTINGS_FILE
from palace.formats.store.core import DATABASE
from palace.formats.store.texts import Texts
from palace.formats.store.usage import SPOOL
from palace.pipeline.record.phrases import Phrase

LABELS = {
    "conversations": ("title", "grp", "project", "source_wing", "source_room", "chosen_wing", "origin"),
    "messages": ("speaker", "name"),
    "traces": ("tool", "target", "detail", "output", "agent"),
}
"""The columns of what was mined that hold free text, apart from the text of messages."""

_LARGEST_OTHER_FILE = 100_000_000
_TOML_TEXT = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*'|#.*"""


def all_messages(db: sqlite3.Connection) -> Iterator[tuple[int, str]]:
    """The number and text of each message, frozen or not, live or not."""
    texts = Texts(db)
    for condition in ("block IS NULL", "block IS NOT NULL ORDER BY block"):
        for n, block, stored in db.execute(f"SELECT n, block, text FROM messages WHERE {condition}"):
            yield n, texts.resolve(n, block, stored)


def in_messages(db: sqlite3.Connection, phrase: Phrase) -> Iterator[tuple[int, str, list[tuple[int, int]]]]:
    """The number, text and matches of each message that has any."""
    return ((n, text, spans) for n, text in all_messages(db) if (spans := phrase.spans(text)))


def in_labels(db: sqlite3.Connection, phrase: Phrase) -> Iterator[tuple[str, str, int, str]]:
    """The table, column, row number and value of each label that holds the phrase."""
    for table, columns in LABELS.items():
        for n, *values in db.execute(f"SELECT n, {', '.join(columns)} FROM {table}"):
            for column, value in zip(columns, values, strict=True):
                if value and phrase.spans(value):
                    yield table, column, n, value


def in_ids(db: sqlite3.Connection, phrase: Phrase) -> list[tuple[int, str]]:
    """The conversations whose own id, such as a file's path, spells the phrase."""
    rows = db.execute("SELECT n, id FROM conversations")
    return [(n, key) for n, key in rows if phrase.spans(key.partition(":")[2])]


def in_files(folder: Path, phrase: Phrase) -> Iterator[tuple[Path, str]]:
    """Each of the user's two files that holds the phrase, and its text without. The settings keep their syntax."""
    identity, settings = read_edited(folder / IDENTITY_FILE) or "", read_edited(folder / SETTINGS_FILE) or ""
    if phrase.spans(identity):
        yield folder / IDENTITY_FILE, phrase.blot(identity)
    if (blotted := re.sub(_TOML_TEXT, lambda part: _blot_inside(part[0], phrase), settings)) != settings:
        yield folder / SETTINGS_FILE, blotted


def in_other_files(folder: Path, phrase: Phrase) -> list[Path]:
    """Files that were put beside the palace's own, such as a template or a saved wake-up file, and hold the phrase."""
    others = [path for path in sorted(folder.iterdir()) if path.is_file() and not _is_ours(path.name)]
    readable = [path for path in others if os.access(path, os.R_OK) and path.stat().st_size <= _LARGEST_OTHER_FILE]
    return [path for path in readable if phrase.spans(path.read_text("utf-8", "replace"))]


def _is_ours(name: str) -> bool:
    return name in (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm", IDENTITY_FILE, SETTINGS_FILE, SPOOL)


def _blot_inside(part: str, phrase: Phrase) -> str:
    end = len(part) if part.startswith("#") else -1
    return part[0] + phrase.blot(part[1:end]) + part[end:]
