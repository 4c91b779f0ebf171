"""Removing from the disk what has left the record. SQLite and LanceDB both keep deleted data in their files."""

import logging
import sqlite3
from contextlib import suppress
from pathlib import Path

from palace.formats.errors import PalaceError
from palace.formats.store.core import Store

SET_ASIDE = "set-aside"
"""The folder in which `restore` and `doctor --repair` keep the database that they replace."""

DERIVED_FOLDERS = ("cache", "vectors")
_PENDING = "erasing"
_READERS_SECONDS = 30


def start_erasing(store: Store) -> None:
    """Call this in the transaction that deletes, so that a kill cannot come between the two."""
    store.set_meta(_PENDING, "1")


def is_erasing(store: Store) -> bool:
    return bool(store.meta(_PENDING))


def finish_erasing(store: Store) -> None:
    """Finish a `forget` that was cut short, if there is one and nothing stands in the way."""
    if is_erasing(store):
        try:
            erase(store)
        except (PalaceError, OSError, sqlite3.OperationalError) as error:
            logging.getLogger(__name__).warning("An earlier forget is not finished yet: %s", error)


def erase(store: Store) -> None:
    """Write the database afresh and drop every derived file. The caller holds the writer's lock."""
    remove_folders(store.folder, *DERIVED_FOLDERS, SET_ASIDE)
    (store.folder / "wake-up.txt").unlink(missing_ok=True)  # The nightly job writes it again.
    if not shrink(store):
        raise PalaceError(
            f"Another program keeps reading {store.folder}, so what was removed is still in the database's files. "
            "Close it and run the command again."
        )
    remove_folders(store.folder, "cache")  # a reader may have cached what it saw before the change
    with store.transaction() as db:
        db.execute("DELETE FROM meta WHERE key = ?", (_PENDING,))


def shrink(store: Store) -> bool:
    """Rewrite the database with no free space, and empty its log. False if a reader kept the log in use."""
    db = store.db
    db.execute("VACUUM")
    (wait,) = db.execute("PRAGMA busy_timeout").fetchone()
    db.execute(f"PRAGMA busy_timeout = {min(wait, _READERS_SECONDS * 1000)}")
    try:
        return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    finally:
        db.execute(f"PRAGMA busy_timeout = {wait}")


def remove_folders(palace: Path, *names: str) -> None:
    """Empty these folders of the palace. One that is a link stays a link, and hooks may write to them meanwhile."""
    for folder in (palace / name for name in names):
        for path in sorted(folder.rglob("*"), reverse=True):
            if path.is_symlink() or not path.is_dir():
                path.unlink(missing_ok=True)
            else:
                _remove_if_empty(path)
        _remove_if_empty(folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
