"""Recording once the turns that a branched ChatGPT chat shares with the chat that it came from.

A branch repeats those turns under their own ids and times, so the two chats start at the same moment. The turns belong
to the original. Without that, they belong to the first branch that was mined.
"""

import sqlite3
from dataclasses import replace
from functools import cached_property

from palace.formats.records import Conversation, Message
from palace.formats.store.recording import Revision, item_key
from palace.formats.store.sql import LISTED, LIVE, listed
from palace.formats.store.texts import Texts
from palace.pipeline.record.following import ANCHORED, PLACED, discard, follow
from palace.pipeline.record.tombstones import stone

_SOURCE = "chatgpt"
_UNIQUE_LENGTH = 24
"""Two chats may share a shorter id by chance."""

_STATED = [table for table in ANCHORED if table not in PLACED]
"""Where both copies had drawers, the one that stays keeps its place: the other may be in the trash for being a copy."""


class Branches:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._holders: dict[str, int] = {}  # the message that stands for each repeat of the latest chat, by its id

    def without_repeats(self, c: Conversation) -> Conversation:
        """A branch less the turns that another chat holds, or held until they were forgotten."""
        self._holders, forgotten = {}, set()
        if not c.branched_from:
            return c
        for other in self._relatives(c) | {c.branched_from}:
            stones = {stone(key): message.id for key, message in _keys_under(other, c).items()}
            query = f"SELECT digest FROM tombstones WHERE digest IN {LISTED}"
            forgotten |= {stones[one] for (one,) in self._db.execute(query, (listed(stones),))}
            self._holders |= self._held_by(other, c)
        repeats = self._holders.keys() | (forgotten - self._held_by(c.id, c).keys())
        kept = [message for message in c.messages if message.id not in repeats]
        return replace(c, messages=kept, dropped=[*c.dropped, *sorted(repeats)])

    def settle(self, c: Conversation, *, is_new: bool) -> None:
        """Once a chat is recorded, delete the copies that it, or a branch recorded before it, no longer needs."""
        if c.source != _SOURCE:
            return
        copies = [(self._number(c, message), holder, _STATED) for message, holder in self._holders.items()]
        for other in self._relatives(c) - {c.branched_from}:
            tables = list(ANCHORED) if is_new else _STATED
            copies += [(n, self._number(c, message), tables) for message, n in self._held_by(other, c).items()]
        query = "SELECT key, version FROM messages WHERE n = ?"
        for copy, holder, tables in (copies := [found for found in copies if found[0] and found[1]]):
            (key, version), (heir, _) = (self._db.execute(query, (n,)).fetchone() for n in (copy, holder))
            follow(self._db, key, Revision(copy, version, False, {heir: Texts(self._db).of([holder])[holder]}), tables)
        discard(self._db, [copy for copy, _, _ in copies])
        if (start := _start(c)) is not None:
            self._by_start.setdefault(start, set()).add(c.id)

    def _number(self, c: Conversation, message: str) -> int:
        """Zero if the message is not recorded."""
        query = "SELECT coalesce(max(n), 0) FROM messages WHERE key = ? AND NOT replaced"
        return int(self._db.execute(query, (item_key(c, message),)).fetchone()[0])

    def _relatives(self, c: Conversation) -> set[str]:
        return self._by_start.get(_start(c), set()) - {c.id}

    @cached_property
    def _by_start(self) -> dict[float | None, set[str]]:
        found: dict[float | None, set[str]] = {}
        query = "SELECT started, id FROM conversations WHERE source = ? AND started IS NOT NULL"
        for started, key in self._db.execute(query, (_SOURCE,)):
            found.setdefault(started, set()).add(key.partition(":")[2])
        return found

    def _held_by(self, other: str, c: Conversation) -> dict[str, int]:
        """The id of each of the chat's messages that is live in the other, with its number there."""
        messages = _keys_under(other, c)
        rows = self._db.execute(f"SELECT key, n FROM messages WHERE key IN {LISTED} AND {LIVE}", (listed(messages),))
        return {messages[key].id: n for key, n in rows}


def _start(c: Conversation) -> float | None:
    return min((message.time.timestamp() for message in c.messages if message.time), default=None)


def _keys_under(other: str, c: Conversation) -> dict[str, Message]:
    """The chat's live messages, by the keys that they would have in the other."""
    scope = replace(c, id=other)
    return {item_key(scope, m.id): m for m in c.messages if len(m.id) >= _UNIQUE_LENGTH and not m.superseded}
