"""The format version of `palace.db`: making a new database, upgrading an old one, refusing a newer one."""

import sqlite3
import time
from pathlib import Path

from palace.formats.errors import PalaceError
from palace.formats.store.migrations import MIGRATIONS
from palace.formats.store.sql import run_script

APPLICATION_ID = 0x50414C41  # "PALA"
FORMAT_VERSION = len(MIGRATIONS) + 1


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
    if tables and application != APPLICATION_ID:
        raise PalaceError(f"{path} is another program's database, not a palace")
    if version > FORMAT_VERSION:
        raise PalaceError(
            f"{path} has format version {version}, and this palace reads up to {FORMAT_VERSION}. "
            "Upgrade palace to open it. Nothing was changed."
        )
    return int(version)


def _upgrade(db: sqlite3.Connection, path: Path) -> None:
    db.execute("PRAGMA page_size = 8192")
    _use_wal(db)
    db.execute("BEGIN IMMEDIATE")
    try:
        version = _version(db, path)  # another process may have got here first
        if version:
            for migrate in MIGRATIONS[version - 1 :]:
                migrate(db)
        else:
            for file in sorted((Path(__file__).parent / "schema").glob("*.sql")):
                run_script(db, file.read_text(encoding="utf-8"))
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        db.execute("COMMIT")
    except BaseException:
        db.rollback()
        raise


def _use_wal(db: sqlite3.Connection) -> None:
    """SQLite does not wait for this change as it does for others, so two first runs need to retry."""
    for attempts_left in range(200, -1, -1):
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or not attempts_left:
                raise
            time.sleep(0.05)
