"""Reading what can still be read of a damaged database, a row at a time where need be."""

import shutil
import sqlite3
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from palace.formats.store.core import DATABASE
from palace.formats.store.versions import APPLICATION_ID

Row = tuple[Any, ...]
_DAMAGE = (sqlite3.DatabaseError, UnicodeDecodeError, MemoryError)
_LONGEST_GAP, _LONGEST_KNOWN_GAP = 20_000, 1_000_000
"""How many unreadable rows in a row end a table; more are tried if it is known to go on."""

_SIZE_AND_FREE_LIST = slice(28, 40)
_PAGE_BYTES = 8192
_TABLE_LEAF = 0x0D
"""The first byte of a page that holds rows."""

_MOST_COLUMNS = 32
_HEADER_BYTES = 100


class Wreck:
    """A damaged database, opened from a copy so that the original stays as it is."""

    def __init__(self, folder: Path, scratch: Path, empty: Path) -> None:
        """`empty` is a sound database with no rows, to borrow a first page from."""
        self.incomplete: set[str] = set()
        """The tables of which some part could not be read."""
        self._copy = copy = scratch / "wreck.db"
        for mend in (b"", *_first_pages(empty, scratch)):
            for suffix in ("", "-wal", "-shm"):
                Path(f"{copy}{suffix}").unlink(missing_ok=True)
                if suffix != "-shm" and (original := folder / f"{DATABASE}{suffix}").exists():
                    shutil.copyfile(original, f"{copy}{suffix}")
            with copy.open("rb+") as file:
                file.write(mend)
            self._db = _connect(copy)
            if self._has_schema():
                return
            self._db.close()
        self._db = sqlite3.connect(":memory:")

    def close(self) -> None:
        self._db.close()

    def _has_schema(self) -> bool:
        try:
            self._db.execute("PRAGMA writable_schema = ON")  # reads a file that is cut short, or partly described
            self._db.execute("EXPLAIN SELECT * FROM conversations, messages")
            return bool(self._db.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)
        except _DAMAGE:
            return False

    def rows(self, table: str, columns: list[str], key: list[str]) -> Iterator[Row]:
        """Some may come twice. `key` is the table's primary key, or `rowid`."""
        select = f"SELECT {', '.join(columns)} FROM {table}"
        if not any(self._until_damage(f"EXPLAIN {select}")):
            self.incomplete.add(table)
        elif key == ["rowid"]:
            yield from self._numbered_rows(table, select.replace("SELECT", "SELECT rowid,", 1))
        elif not (yield from self._until_damage(f"{select} ORDER BY {', '.join(key)}")):
            self.incomplete.add(table)
            yield from self._until_damage(f"{select} ORDER BY {' DESC, '.join(key)} DESC")

    def conversation_ids(self) -> dict[int, str]:
        """From the index of ids, which lies apart from its table and may have outlived it."""
        rows = self._until_damage("SELECT n, id FROM conversations INDEXED BY sqlite_autoindex_conversations_1")
        return {n: key for n, key in rows if isinstance(key, str) and ":" in key}

    def loose_rows(self) -> Iterator[Row]:
        """The numbered rows on every page, whether or not a table still leads to it. Call this last.

        SQLite itself reads them, as those of a wide table whose root is each page in turn.
        """
        self._db.close()
        with closing(sqlite3.connect(probe := self._copy.with_name("probe.db"))) as db:
            db.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
            db.execute(f"CREATE TABLE loose ({', '.join(f'c{n}' for n in range(_MOST_COLUMNS))})")
        for suffix in ("-wal", "-shm"):
            Path(f"{self._copy}{suffix}").unlink(missing_ok=True)
        with self._copy.open("rb+") as file:
            pages = enumerate(iter(lambda: file.read(_PAGE_BYTES), b""), 1)
            leaves = [number for number, page in pages if page[0] == _TABLE_LEAF and number > 1]
            file.seek(0)
            file.write(_first_page(probe))
        self._db = _connect(self._copy)
        for leaf in leaves:
            with suppress(*_DAMAGE):
                self._db.execute("PRAGMA writable_schema = ON")
                self._db.execute("PRAGMA synchronous = OFF")
                self._db.execute("UPDATE sqlite_master SET rootpage = ?", (leaf,))
                self._db.execute("PRAGMA writable_schema = RESET")
                yield from (
                    (n, *row) for n, first, *row in self._db.execute("SELECT rowid, * FROM loose") if first is None
                )

    def _until_damage(self, query: str, *values: int) -> Generator[Row, None, bool]:
        """The rows before the first error. Returns whether there was none."""
        try:
            yield from self._db.execute(query, values)
        except _DAMAGE:
            return False
        return True

    def _numbered_rows(self, table: str, select: str) -> Iterator[Row]:
        """Read on until damage stops the scan, try the next number by itself, and so on."""
        highest = next((n for (n,) in self._until_damage(f"SELECT max(rowid) FROM {table}") if n), 0)
        position = last_found = 0
        while position - last_found < (_LONGEST_GAP if position >= highest else _LONGEST_KNOWN_GAP):
            with suppress(*_DAMAGE):
                for n, *row in self._db.execute(f"{select} WHERE rowid > ? ORDER BY rowid", (position,)):
                    if position < n <= position + _LONGEST_KNOWN_GAP:  # a garbled number must not skip the rest
                        position = last_found = n
                    yield tuple(row)
                return
            self.incomplete.add(table)
            position += 1
            for _, *row in self._until_damage(f"{select} WHERE rowid = ?", position):
                last_found = position
                yield tuple(row)


def _first_pages(empty: Path, scratch: Path) -> Iterator[bytes]:
    """Stand-ins for a ruined header or first page. That page has one form before a palace is shrunk, and one after."""
    shrunk = scratch / "shrunk.db"
    with closing(sqlite3.connect(empty)) as db:
        db.execute("VACUUM INTO ?", (str(shrunk),))
    yield from (_first_page(shrunk)[:_HEADER_BYTES], _first_page(empty), _first_page(shrunk))


def _first_page(path: Path) -> bytes:
    """With the file's size left open, so that it can head any other file."""
    page = bytearray(path.read_bytes()[:_PAGE_BYTES])
    page[_SIZE_AND_FREE_LIST] = bytes(12)
    return bytes(page)


def _connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, isolation_level=None)
    db.text_factory = lambda data: data.decode("utf-8", "replace")
    return db
