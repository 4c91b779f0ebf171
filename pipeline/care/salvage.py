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
_LONGEST_GAP = 50_000
"""How many unreadable rows in a row end a table whose last number is unknown."""

_SIZE_AND_FREE_LIST = slice(28, 40)
_PAGE_SIZE = slice(16, 18)
_HEADER_BYTES = 100


class Wreck:
    """A damaged database, opened from a copy so that the original stays as it is."""

    def __init__(self, folder: Path, scratch: Path, empty: Path) -> None:
        """`empty` is a sound database with no rows, to borrow a first page from."""
        self.incomplete: list[str] = []
        """The tables of which some part could not be read."""
        copy = scratch / "wreck.db"
        for mend in (b"", *_first_pages(empty, scratch)):
            for suffix in ("", "-wal", "-shm"):
                Path(f"{copy}{suffix}").unlink(missing_ok=True)
                if suffix != "-shm" and (original := folder / f"{DATABASE}{suffix}").exists():
                    shutil.copyfile(original, f"{copy}{suffix}")
            with copy.open("rb+") as file:
                file.write(mend)
            self._db = sqlite3.connect(copy, isolation_level=None)
            self._db.text_factory = lambda data: data.decode("utf-8", "replace")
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
        except (sqlite3.DatabaseError, UnicodeDecodeError):
            return False

    def rows(self, table: str, columns: list[str], key: list[str]) -> Iterator[Row]:
        """Some may come twice. `key` is the table's primary key, or `rowid`."""
        select = f"SELECT {', '.join(columns)} FROM {table}"
        if key == ["rowid"]:
            yield from self._numbered_rows(table, select.replace("SELECT", "SELECT rowid,", 1))
        elif not (yield from self._until_damage(f"{select} ORDER BY {', '.join(key)}")):
            self.incomplete.append(table)
            yield from self._until_damage(f"{select} ORDER BY {' DESC, '.join(key)} DESC")

    def conversation_ids(self) -> dict[int, str]:
        """From the index of ids, which lies apart from its table and may have outlived it."""
        rows = self._until_damage("SELECT n, id FROM conversations INDEXED BY sqlite_autoindex_conversations_1")
        return {n: key for n, key in rows if isinstance(key, str) and ":" in key}

    def _until_damage(self, query: str, *values: int) -> Generator[Row, None, bool]:
        """The rows before the first error. Returns whether there was none."""
        try:
            yield from self._db.execute(query, values)
        except (sqlite3.DatabaseError, UnicodeDecodeError, MemoryError):
            return False
        return True

    def _numbered_rows(self, table: str, select: str) -> Iterator[Row]:
        """Read on until damage stops the scan, try the next number by itself, and so on."""
        ends = self._until_damage(f"SELECT max(rowid) FROM {table}")
        highest = next((n for (n,) in ends if n), 0)
        position = last_found = 0
        while position <= max(min(highest, last_found + 20 * _LONGEST_GAP), last_found + _LONGEST_GAP * (not highest)):
            with suppress(sqlite3.DatabaseError, UnicodeDecodeError, MemoryError):
                for n, *row in self._db.execute(f"{select} WHERE rowid > ? ORDER BY rowid", (position,)):
                    position = last_found = n if position < n <= position + 20 * _LONGEST_GAP else position
                    yield tuple(row)
                return
            if table not in self.incomplete:
                self.incomplete.append(table)
            position += 1
            for _, *row in self._until_damage(f"{select} WHERE rowid = ?", position):
                last_found = position
                yield tuple(row)


def _first_pages(empty: Path, scratch: Path) -> Iterator[bytes]:
    """Stand-ins for a ruined header or first page. That page is the same in all palaces never shrunk, and in all others."""
    shrunk = scratch / "shrunk.db"
    with closing(sqlite3.connect(empty)) as db:
        db.execute("VACUUM INTO ?", (str(shrunk),))
    for path, whole in ((shrunk, False), (empty, True), (shrunk, True)):
        data = bytearray(path.read_bytes())
        data[_SIZE_AND_FREE_LIST] = bytes(12)
        yield bytes(data[: int.from_bytes(data[_PAGE_SIZE]) if whole else _HEADER_BYTES])
