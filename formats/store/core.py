"""Opening a palace, and taking turns to write to it."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Self

from palace.formats.errors import PalaceError
from palace.formats.live.locks import lock_file, take
from palace.formats.settings import IDENTITY_FILE, SETTINGS_FILE, load_settings
from palace.formats.store.versions import check_sqlite, make_database, prepare, refuse_emptied
from palace.formats.times import use_zone

DATABASE = "palace.db"
WRITE_LOCK = "write.lock"
RECORDED, ANALYSED, SETTLED = 0, 1, 2
"""How far the pipeline has taken a conversation. Lowering it has the later work done again."""

_POLL_SECONDS = 0.05


class Store:
    """One connection to a palace, for one thread at a time. It holds no lock between calls."""

    def __init__(self, folder: Path, now: datetime | None = None, *, create: bool = False, wait: float = 600) -> None:
        """`wait` is how many seconds a transaction waits for another writer's."""
        if now is not None and now.utcoffset() is None:
            raise ValueError("now must be an aware datetime")
        self.folder = folder
        self.clock = now
        self.lock: int | None = None
        """The descriptor of the writer's lock, while this process holds or shares it."""
        self.settings = load_settings(folder)
        use_zone(self.settings.timezone)
        self.is_read_only = False
        """Whether it was opened on a full disk, where it can be read but not written."""
        check_sqlite()
        path = folder / DATABASE
        if not path.exists():
            if not create:
                raise PalaceError(f"There is no palace in {folder} yet. Start one with: palace mine <export folder>")
            _create(folder, wait)
        refuse_emptied(path)
        try:
            self.db = _connect(path, wait)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_IOERR_SHMOPEN, sqlite3.SQLITE_IOERR_SHMSIZE):
                raise
            self.db, self.is_read_only = _connect_without_space(path, wait), True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    def now(self) -> float:
        return self.clock.timestamp() if self.clock else time.time()

    @contextmanager
    def transaction(self, *, changes: bool = True) -> Iterator[sqlite3.Connection]:
        """All or nothing; an inner one joins the outer. Unless `changes` is false, cached renderings expire."""
        if self.db.in_transaction:
            yield self.db
            return
        self._check_writable()
        self.db.execute("BEGIN IMMEDIATE")
        try:
            before = self.db.total_changes
            yield self.db
            if changes and self.db.total_changes != before:
                self.set_meta("revision", os.urandom(8).hex())
            self.db.execute("COMMIT")
        except BaseException:
            self.db.rollback()
            raise

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """Several reads that see one state of the palace, whatever a writer does meanwhile."""
        if self.db.in_transaction:
            yield self.db
            return
        self.db.execute("BEGIN")
        try:
            yield self.db
        finally:
            self.db.rollback()

    @contextmanager
    def writer(self, on_wait: Callable[[], None] | None = None, timeout: float = -1) -> Iterator[None]:
        """Be the one writer of messages and derived data. Entries, such as pins, need only a transaction."""
        if self.lock is not None:
            yield
            return
        self._check_writable()
        with lock_file(self.folder / WRITE_LOCK) as lock:
            if not take(lock):
                (on_wait or self._say_waiting)()
                if not take(lock, timeout if timeout >= 0 else float("inf")):
                    raise PalaceError(f"Another process is writing to {self.folder}. Try again when it is done.")
            self.lock = lock
            self.db.execute("PRAGMA cache_size = -32000")  # ids are hashes, so their indexes are written at random
            try:
                yield
            finally:
                self.lock = None

    def _check_writable(self) -> None:
        if self.is_read_only:
            raise PalaceError(f"The disk of {self.folder} is full. Nothing saved is lost: free some disk space.")
        refuse_emptied(self.folder / DATABASE)  # an open connection would go on writing to its log

    def _say_waiting(self) -> None:
        import logging  # deferred: start-up time

        logging.getLogger(__name__).warning("Waiting for another process that is writing to %s", self.folder)

    def meta(self, key: str, default: str = "") -> str:
        row = self.db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else default

    def set_meta(self, key: str, value: str) -> None:
        self.db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    def redo(self, state: int, conversations: Iterable[int] | None = None) -> None:
        """Send these conversations, or all, back to `state`, for the pipeline's next run."""
        if conversations is None:
            self.db.execute("UPDATE conversations SET state = ?1 WHERE state > ?1", (state,))
        else:
            rows = ((state, n) for n in conversations)
            self.db.executemany("UPDATE conversations SET state = ?1 WHERE n = ?2 AND state > ?1", rows)


def _connect(path: Path, wait: float, options: str = "mode=rw") -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?{options}"
    db = sqlite3.connect(address, uri=True, timeout=wait, isolation_level=None, check_same_thread=False)
    try:
        prepare(db, path)
    except BaseException:
        db.close()
        raise
    return db


def _connect_without_space(path: Path, wait: float) -> sqlite3.Connection:
    """Even a reader writes the index of SQLite's log to a file. This one keeps it in memory, if the files exist."""
    for file in (Path(f"{path}-wal"), Path(f"{path}-shm")):
        if not file.exists():
            file.touch(mode=0o600)
    db = _connect(path, wait, "mode=ro&readonly_shm=1")
    db.execute("PRAGMA temp_store = MEMORY")
    return db


def _create(folder: Path, wait: float) -> None:
    """The database appears whole, so one that is empty has been emptied, and is never taken for a new one."""
    _make_private(folder)
    deadline = time.monotonic() + wait
    with lock_file(folder / WRITE_LOCK) as lock:
        while not (folder / DATABASE).exists():
            if take(lock, _POLL_SECONDS) and not (folder / DATABASE).exists():
                make_database(folder / DATABASE)
            elif time.monotonic() > deadline and not (folder / DATABASE).exists():
                raise PalaceError(f"Another process is writing to {folder}. Try again when it is done.")


def _make_private(folder: Path) -> None:
    """Only a folder that holds nothing but the palace is closed to other users; the database always is."""
    if folder.exists() and not folder.is_dir():
        raise PalaceError(f"{folder} is a file, but a palace is a folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    names = {path.name for path in folder.iterdir()}
    if names & {"cache", "vectors"} and not names & {DATABASE, WRITE_LOCK, SETTINGS_FILE}:
        raise PalaceError(f"{folder} has a cache or vectors folder, which a palace would take over. Choose another.")
    if names <= {SETTINGS_FILE, IDENTITY_FILE}:
        folder.chmod(0o700)
