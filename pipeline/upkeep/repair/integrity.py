"""Finding damage in a database: in SQLite's own structures, and in the text that they hold."""

import sqlite3
from collections import deque

from palace.formats.store.recording import text_version
from palace.formats.store.tables import DERIVED, KEYWORD_INDEX, RECORD
from palace.formats.store.texts import unpack_block
from palace.formats.text import one_line


def find_damage(db: sqlite3.Connection) -> str:
    """What is wrong, or nothing. It reads the whole database. The caller holds a snapshot."""
    try:
        return _in_structure(db) or _in_blocks(db) or _in_messages(db)
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if is_passing(error):
            raise
        return one_line(str(error).partition(" with text")[0], 200)


def count_record(db: sqlite3.Connection) -> tuple[int, int]:
    """How many conversations and messages there are."""
    query = "SELECT (SELECT count(*) FROM conversations), (SELECT count(DISTINCT key) FROM messages)"
    conversations, messages = db.execute(query).fetchone()
    return conversations, messages


def is_passing(error: Exception) -> bool:
    """Whether an error comes from a lock, a full disk or a permission, and so says nothing of the file."""
    codes = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)
    code = getattr(error, "sqlite_errorcode", 0)
    return code & 0xFF in codes or code in (sqlite3.SQLITE_IOERR_SHMOPEN, sqlite3.SQLITE_IOERR_SHMSIZE)


def _in_structure(db: sqlite3.Connection) -> str:
    (verdict,) = db.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        return one_line(verdict.replace("*** in database main ***", ""), 200)
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    if missing := [name for name in (*RECORD, *DERIVED, *KEYWORD_INDEX) if name not in tables]:
        return f"tables are missing: {', '.join(missing)}"
    if orphan := db.execute("PRAGMA foreign_key_check").fetchone():
        return f"rows of {orphan[0]} refer to rows of {orphan[2]} that are gone"
    for table in (*RECORD, *DERIVED):
        deque(db.execute(f"SELECT * FROM {table}"), maxlen=0)  # text that is not UTF-8 fails only when it is read
    return ""


def _in_blocks(db: sqlite3.Connection) -> str:
    for block, quarter, data in db.execute("SELECT n, quarter, data FROM blocks"):
        held = unpack_block(data)
        if any(n not in held for (n,) in db.execute("SELECT n FROM messages WHERE block = ?", (block,))):
            return f"a frozen block of {quarter} lacks some of its messages"
    return ""


def _in_messages(db: sqlite3.Connection) -> str:
    """SQLite keeps no checksums, but a message's version is a hash of its text."""
    rows = db.execute("SELECT version, text FROM messages WHERE block IS NULL")
    altered = sum(not isinstance(text, str) or text_version(text) != version for version, text in rows)
    return f"the text of {altered:,} of its messages is not what was recorded" if altered else ""
