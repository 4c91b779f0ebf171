"""Replacing a plain-text transcript that was recorded in the wrong encoding.

Its ids are made from its words, so the right reading would otherwise stand beside the wrong one.
"""

import re
import sqlite3
from collections.abc import Iterable
from functools import cached_property

from palace.formats.ids import digest
from palace.formats.records import Conversation
from palace.formats.store.recording import Revision, conversation_id, item_key
from palace.formats.store.texts import Texts
from palace.pipeline.record.following import discard, follow

_SOURCE = "text"
_CODE_PAGE_CHARACTER = re.compile("[\u0080-\u2e7f\ufffd]")


class Recoded:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._patterns: dict[str, dict[str, tuple[str, list[int]]]] = {}  # by origin

    def earlier_reading(self, c: Conversation) -> tuple[str, list[int]] | None:
        """The id and messages of a transcript of the same file that differs, if at all, only as code pages do."""
        if c.source != _SOURCE or c.kind != "chat" or c.origin not in self._by_origin:
            return None
        if c.origin not in self._patterns:
            self._patterns[c.origin] = dict(self._recorded(n, key) for n, key in self._by_origin[c.origin])
        return self._patterns[c.origin].pop(_pattern(message.text for message in c.messages), None)

    def replace(self, c: Conversation, old_id: str, messages: list[int]) -> None:
        """Once `c` is recorded, give it what the user did to the earlier reading, and delete that."""
        db, copies = self._db, []
        for n, message in zip(messages, c.messages, strict=True):
            key, version = db.execute("SELECT key, version FROM messages WHERE n = ?", (n,)).fetchone()
            if key != (heir := item_key(c, message.id)):
                follow(db, key, Revision(n, version, False, {heir: message.text}))
                copies.append(n)
        discard(db, copies)
        if copies and old_id != (new_id := conversation_id(c)):
            for table in ("filings", "disowned"):
                db.execute(f"UPDATE {table} SET conversation = ? WHERE conversation = ?", (new_id, old_id))
            is_empty = "NOT EXISTS (SELECT 1 FROM messages WHERE conversation = conversations.n)"
            db.execute(f"DELETE FROM conversations WHERE id = ? AND {is_empty}", (old_id,))

    @cached_property
    def _by_origin(self) -> dict[str, list[tuple[int, str]]]:
        found: dict[str, list[tuple[int, str]]] = {}
        query = "SELECT origin, n, id FROM conversations WHERE source = ? AND kind = 'chat'"
        for origin, n, key in self._db.execute(query, (_SOURCE,)):
            found.setdefault(origin, []).append((n, key))
        return found

    def _recorded(self, n: int, key: str) -> tuple[str, tuple[str, list[int]]]:
        query = "SELECT n FROM messages WHERE conversation = ? AND NOT replaced ORDER BY ord, n"
        messages = [message for (message,) in self._db.execute(query, (n,))]
        texts = Texts(self._db).of(messages)
        return _pattern(texts[message] for message in messages), (key, messages)


def _pattern(texts: Iterable[str]) -> str:
    """A wrong code page swaps the characters beyond ASCII one for one, so each is named by when it first appears."""
    seen: dict[str, int] = {}
    return digest([_CODE_PAGE_CHARACTER.sub(lambda c: f"\0{seen.setdefault(c[0], len(seen))}\0", t) for t in texts])
