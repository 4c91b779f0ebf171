"""Another program's SQLite database, read while that program may be writing to it."""

import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from palace.importers.common.decoding import read_head
from palace.importers.common.fields import Record
from palace.importers.common.limits import BadInput
from palace.importers.common.tree import File

_WRITE_AHEAD = b"\x02"
"""Byte 18 of a database that keeps a write-ahead log."""


@contextmanager
def opened_database(file: File) -> Iterator[sqlite3.Connection]:
    """Read-only, and no file is made beside it. These run to gigabytes, so one is copied only where it must be."""
    log, index = (file.folder.files.get(file.name + ending) for ending in ("-wal", "-shm"))
    with ExitStack() as stack:
        folder, options = file.folder.path, "mode=ro"
        if folder is None or (log and not index):
            folder = Path(stack.enter_context(TemporaryDirectory()))
            for part in filter(None, (file, log)):
                with part.open() as source, (folder / part.name).open("wb") as copy:
                    shutil.copyfileobj(source, copy)
        elif not log and read_head(file, 19)[18:] == _WRITE_AHEAD:
            options += "&immutable=1"  # nobody has it open, and even a reader would otherwise start a log
        try:
            db = stack.enter_context(closing(sqlite3.connect(f"{(folder / file.name).as_uri()}?{options}", uri=True)))
            db.text_factory = lambda data: data.decode("utf-8", "replace")
            db.row_factory = sqlite3.Row
            yield db
        except sqlite3.Error as error:
            raise BadInput(f"not a readable database ({error})") from error


def table_names(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def json_object(value: object) -> Record | None:
    """The object that a column or field holds, as JSON text or already parsed. None if it holds anything else."""
    try:
        parsed = json.loads(value, strict=False) if isinstance(value, str | bytes) else value
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None
