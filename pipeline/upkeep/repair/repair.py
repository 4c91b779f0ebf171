"""Mending a damaged database: the record is copied to a new one, and everything else is made again."""

import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from palace.formats.errors import PalaceError
from palace.formats.ids import digest
from palace.formats.store.core import DATABASE, Store
from palace.formats.store.recording import text_version
from palace.formats.store.sql import LISTED, listed
from palace.formats.store.tables import RECORD, columns
from palace.formats.store.texts import unpack_block
from palace.pipeline.mine import derive, start_rebuild
from palace.pipeline.record.tombstones import read_afresh
from palace.pipeline.runner.stage import Progress, no_progress
from palace.pipeline.upkeep.repair.integrity import count_record
from palace.pipeline.upkeep.repair.replacing import install, set_aside, workshop
from palace.pipeline.upkeep.repair.salvage import Row, Wreck

Shape = list[tuple[str, int]]
"""Each column's type, and whether it needs a value."""

_ATTEMPTS = 3
_KNOWN_BY_SHAPE = ("conversations", "messages", "blocks", "traces", "fact_entries")
"""Tables like no other, whose rows are not deleted. An old copy of a row on a free page then does no harm."""


_TYPES = {"TEXT": str, "INTEGER": int, "REAL": int | float, "BLOB": bytes}
_RECOVERED = "recovered"


@dataclass(frozen=True, slots=True, kw_only=True)
class Repair:
    conversations: int
    messages: int
    incomplete: tuple[str, ...]
    """The tables of the record that could not be read in full. With none, nothing was lost."""
    set_aside: Path | None


def repair(folder: Path, progress: Progress = no_progress) -> Repair:
    """The damaged file is kept. Vectors are left for the next `mine`, so that nothing is downloaded for them."""
    with workshop(folder) as scratch:
        for attempt in range(_ATTEMPTS):  # entries do not take the writer's lock, and one may arrive meanwhile
            before = _stamp(folder)
            conversations, messages, incomplete = _salvage(folder, made := scratch / str(attempt), progress)
            if _stamp(folder) == before:
                break
            shutil.rmtree(made)
        else:
            raise PalaceError(f"Another program keeps writing to {folder}. Close it, and run the repair again.")
        kept = set_aside(folder)
        install(made / DATABASE, folder)
    with suppress(PalaceError), Store(folder) as store:  # the checks that follow name what stands in the way
        derive(store, progress, vectors=False)
    return Repair(conversations=conversations, messages=messages, incomplete=tuple(sorted(incomplete)), set_aside=kept)


def _stamp(folder: Path) -> list[tuple[int, int]]:
    found = [path.stat() for name in (DATABASE, f"{DATABASE}-wal") if (path := folder / name).exists()]
    return [(file.st_size, file.st_mtime_ns) for file in found if file.st_size]


def _salvage(folder: Path, scratch: Path, progress: Progress) -> tuple[int, int, set[str]]:
    """Make the new database in `scratch`. Returns its conversations and messages, and the tables read only in part."""
    Store(scratch / "empty", create=True).close()
    with closing(Wreck(folder, scratch, scratch / "empty" / DATABASE)) as wreck, Store(scratch, create=True) as new:
        new.db.execute("PRAGMA foreign_keys = OFF")
        with new.transaction() as db:
            incomplete = _copy_record(wreck, db, progress)
            ids = wreck.conversation_ids()
            _copy_loose_rows(wreck, db)
            incomplete |= _mend_texts(db) | _mend_references(db, ids)
            read_afresh(db)
            start_rebuild(new)
        return *count_record(db), incomplete


def _copy_record(wreck: Wreck, db: sqlite3.Connection, progress: Progress) -> set[str]:
    tables = [table for table in RECORD if table != "meta"]
    for done, table in enumerate(tables):
        progress("Saving the record", done, len(tables))
        shape = _shape(db, table)
        for row in wreck.rows(table, columns(db, table), _key(db, table)):
            if not _keep(db, table, shape, row):
                wreck.incomplete.add(table)
    return wreck.incomplete - {"checkpoints"}


def _copy_loose_rows(wreck: Wreck, db: sqlite3.Connection) -> None:
    """One ruined page near a table's root hides all the pages under it. Their rows are known by their shape."""
    shapes = {table: _shape(db, table) for table in _KNOWN_BY_SHAPE if table in wreck.incomplete}
    for row in wreck.loose_rows() if shapes else ():
        for table, shape in shapes.items():
            if all(value is None for value in row[len(shape) :]):
                _keep(db, table, shape, row[: len(shape)])


def _shape(db: sqlite3.Connection, table: str) -> Shape:
    return db.execute('SELECT type, "notnull" FROM pragma_table_info(?)', (table,)).fetchall()


def _keep(db: sqlite3.Connection, table: str, shape: Shape, row: Row) -> bool:
    """Insert a row if it has the table's shape. One that is there already stays."""
    fits = all(
        not required if value is None else isinstance(value, _TYPES.get(declared, object))
        for value, (declared, required) in zip(row, shape, strict=True)
    )
    if fits:
        db.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    return fits


def _key(db: sqlite3.Connection, table: str) -> list[str]:
    (without_rowid,) = db.execute(
        "SELECT sql LIKE '%WITHOUT ROWID' FROM sqlite_master WHERE name = ?", (table,)
    ).fetchone()
    key = db.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", (table,))
    return [f'"{name}"' for (name,) in key] if without_rowid else ["rowid"]


def _mend_texts(db: sqlite3.Connection) -> set[str]:
    """A garbled text is kept, as older than any copy that an export holds. Text in a ruined block is gone."""
    readable: list[int] = []
    for block, data in db.execute("SELECT n, data FROM blocks"):
        with suppress(sqlite3.DatabaseError):
            held = listed(unpack_block(data))
            readable += (
                n for (n,) in db.execute(f"SELECT n FROM messages WHERE block = ? AND n IN {LISTED}", (block, held))
            )
    lost = db.execute(f"DELETE FROM messages WHERE text IS NULL AND n NOT IN {LISTED}", (listed(readable),)).rowcount
    db.execute("UPDATE messages SET block = NULL WHERE text IS NOT NULL AND block IS NOT NULL")
    db.execute("DELETE FROM blocks WHERE n NOT IN (SELECT block FROM messages WHERE block IS NOT NULL)")
    db.create_function("text_version", 1, text_version)
    lost += db.execute(
        "UPDATE OR REPLACE messages SET version = text_version(text), stamp = -1"
        " WHERE text IS NOT NULL AND version != text_version(text)"
    ).rowcount
    return {"messages"} if lost else set()


def _mend_references(db: sqlite3.Connection, ids: dict[int, str]) -> set[str]:
    """Messages whose conversation is gone get a bare one, which mining fills in if its id survived."""
    orphans = db.execute(
        "SELECT conversation, min(time) FROM messages WHERE conversation NOT IN (SELECT n FROM conversations)"
        " GROUP BY conversation"
    ).fetchall()
    taken = {key for (key,) in db.execute("SELECT id FROM conversations")}
    for n, started in orphans:
        key = ids.get(n, "")
        if not key or key in taken:
            keys = db.execute("SELECT min(key) FROM messages WHERE conversation = ?", (n,)).fetchone()
            key = f"{_RECOVERED}:{digest(*keys)}"
            for table in ("messages", "traces"):  # or the export's own copies could never be recorded
                db.execute(f"UPDATE {table} SET key = ? || key WHERE conversation = ?", (digest(key, size=2), n))
        db.execute(
            "INSERT INTO conversations (n, id, source, started, kind, updated, state, title, grp, project, source_wing,"
            " source_room, chosen_wing, origin, digest)"
            " VALUES (?, ?, ?, ?, 'chat', 0, 0, '', '', '', '', '', '', '', '')",
            (n, key, key.partition(":")[0], started),
        )
    for table in RECORD:
        if '"conversation"' in columns(db, table, "INTEGER"):
            db.execute(f"DELETE FROM {table} WHERE conversation NOT IN (SELECT n FROM conversations)")
    return {"conversations"} if orphans else set()
