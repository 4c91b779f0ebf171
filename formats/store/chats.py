"""Loading a conversation's live messages from the record."""

import sqlite3

from palace.formats.chat import Chat, Turn
from palace.formats.store.sql import LIVE
from palace.formats.store.texts import Texts


def load_chat(db: sqlite3.Connection, n: int, texts: Texts | None = None) -> Chat:
    """The conversation with its turns in order, and no drawers."""
    texts = texts or Texts(db)
    head = db.execute("SELECT n, id, source, kind, title, grp, project FROM conversations WHERE n = ?", (n,)).fetchone()
    rows = db.execute(
        "SELECT n, key, version, role, speaker, kind, name, time, ord, block, text FROM messages"
        f" WHERE conversation = ? AND {LIVE}",
        (n,),
    )
    turns = [Turn._make((*row[:9], texts.resolve(row[0], row[9], row[10]))) for row in rows]
    turns.sort(key=lambda turn: (turn.order, turn.time or 0, turn.key))
    return Chat(n, head[1], head[2], head[3], head[4], head[5], head[6], turns)
