"""The format version of `palace.db`: making a new database, upgrading an old one, refusing a newer one."""

import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

from palace.formats.errors import PalaceError
from palace.formats.store.migrations import MIGRATIONS
from palace.formats.store.sql import run_script

APPLICATION_ID = 0x50414C41  # "PALA"
FORMAT_VERSION = len(MIGRATIONS) + 1
LEAST_SQLITE = (3, 35)
EMPTIED_REMEDY = (
    "Bring it back with `palace restore BACKUP`. With no backup, delete that file and mine your exports again."
)
_SMALLEST_PAGE = 512


@cache
def check_sqlite() -> None:
    """Python uses whichever SQLite it was built with, which on an old system may lack what palace needs."""
    lacking = ["is too old"] * (sqlite3.sqlite_version_info < LEAST_SQLITE)
    with closing(sqlite3.connect(":memory:")) as db:
        for feature, probe in (("FTS5", "SELECT fts5_source_id()"), ("JSON", "SELECT json('1')")):
            try:
                db.execute(probe)
            except sqlite3.OperationalError:
                lacking.append(f"lacks {feature}")
    if lacking:
        raise PalaceError(
            f"This Python's SQLite, {sqlite3.sqlite_version}, {' and '.join(lacking)}. palace needs SQLite "
            f"{'.'.join(map(str, LEAST_SQLITE))} or later with FTS5 and JSON: install it under a Python from "
            "python.org, uv or conda."
        )


def is_emptied(path: Path) -> bool:
    """Ask before connecting: SQLite takes such a file for a new database, and deletes its log."""
    return path.exists() and path.stat().st_size < _SMALLEST_PAGE


def refuse_emptied(path: Path) -> None:
    if is_emptied(path):
        raise _emptied(path)


def _emptied(path: Path) -> PalaceError:
    return PalaceError(f"{path} has been emptied, so nothing was read or changed. {EMPTIED_REMEDY}")


def make_database(path: Path) -> None:
    """Put a new database in place in one step. The caller holds the writer's lock."""
    draft = path.with_name(f"{path.name}.new")
    for stale in (*path.parent.glob(f"{draft.name}*"), Path(f"{path}-wal"), Path(f"{path}-shm")):
        stale.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(draft, isolation_level=None)) as db:
            db.execute("PRAGMA page_size = 8192")
            db.execute("BEGIN")
            for file in sorted((Path(__file__).parent / "schema").glob("*.sql")):
                run_script(db, file.read_text(encoding="utf-8"))
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            db.execute("COMMIT")
            db.execute("PRAGMA journal_mode = WAL")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def prepare(db: sqlite3.Connection, path: Path) -> None:
    """Make the connection ready. Nothing is written to a file that is not ours, or is newer than we are."""
    try:
        version = _version(db, path)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError as error:
        raise PalaceError(f"{path} is damaged ({error}). Run `palace doctor` for the remedy.") from error
    if version < FORMAT_VERSION:
        _upgrade(db, path)
    db.execute("PRAGMA foreign_keys = ON")
    db.execute("PRAGMA synchronous = FULL")
    db.execute("PRAGMA journal_size_limit = 8388608")


def _version(db: sqlite3.Connection, path: Path) -> int:
    version, application, tables = db.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if not tables:
        raise _emptied(path)
    if application != APPLICATION_ID:
        raise PalaceError(f"{path} is another program's database, not a palace")
    if version < 1:
        raise sqlite3.DatabaseError("its header is garbled")
    if version > FORMAT_VERSION:
        raise PalaceError(
            f"{path} has format version {version}, and this palace reads up to {FORMAT_VERSION}. "
            "Upgrade palace to open it. Nothing was changed."
        )
    return int(version)


def _upgrade(db: sqlite3.Connection, path: Path) -> None:
    db.execute("BEGIN IMMEDIATE")
    try:
        for migrate in MIGRATIONS[_version(db, path) - 1 :]:  # another process may have got here first
            migrate(db)
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        db.execute("COMMIT")
    except BaseException:
        db.rollback()
        raise
