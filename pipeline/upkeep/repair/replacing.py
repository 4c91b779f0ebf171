"""Putting another database in place of a palace's own, which may be too damaged to open."""

import logging
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import mkdtemp

from palace.formats.live.locks import lock_file, take
from palace.formats.store.core import DATABASE, WRITE_LOCK
from palace.pipeline.record.erasing import DERIVED_FOLDERS, SET_ASIDE, remove_folders
from palace.pipeline.upkeep.repair.integrity import is_passing

_WAIT_SECONDS = 600


@contextmanager
def workshop(folder: Path) -> Iterator[Path]:
    """Hold the writer's lock, and lend an empty folder on the palace's disk. What a kill leaves, `forget` finds."""
    with lock_file(folder / WRITE_LOCK) as lock:
        if not take(lock):
            logging.getLogger(__name__).warning("Waiting for another process that is writing to %s", folder)
            take(lock, float("inf"))
        scratch = folder / SET_ASIDE / "unfinished"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.parent.mkdir(mode=0o700, exist_ok=True)
        scratch.mkdir()
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            if not any(scratch.parent.iterdir()):
                scratch.parent.rmdir()


def set_aside(folder: Path, *names: str) -> Path | None:
    """Copy the database as it lies, and these files, to a new folder under `set-aside`."""
    present = [name for name in (DATABASE, f"{DATABASE}-wal", *names) if (folder / name).is_file()]
    if not present:
        return None
    kept = Path(mkdtemp(prefix=f"{datetime.now(UTC):%Y-%m-%d-%H%M%S}-", dir=folder / SET_ASIDE))
    for name in present:
        shutil.copy2(folder / name, kept)
        flush(kept / Path(name).name)
    return kept


def install(database: Path, folder: Path) -> None:
    """One step, as seen by a kill and by programs that have the palace open, unless SQLite cannot write to it."""
    remove_folders(folder, *DERIVED_FOLDERS)
    target = folder / DATABASE
    if not (target.exists() and _copied_into(database, target)):
        flush(database)
        database.chmod(0o600)
        for suffix in ("-wal", "-shm"):
            Path(f"{target}{suffix}").unlink(missing_ok=True)
        database.replace(target)
    remove_folders(folder, "cache")


def _copied_into(database: Path, target: Path) -> bool:
    with closing(sqlite3.connect(database)) as new, closing(sqlite3.connect(target, timeout=_WAIT_SECONDS)) as old:
        try:
            new.backup(old)
        except sqlite3.DatabaseError as error:
            if is_passing(error) and error.sqlite_errorcode != sqlite3.SQLITE_READONLY:
                raise
            return False
    return True


def flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
