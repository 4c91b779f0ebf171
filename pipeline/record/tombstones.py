"""Keeping what was forgotten from being mined again."""

import sqlite3
from collections.abc import Iterable
from dataclasses import astuple, replace

from palace.formats.ids import digest
from palace.formats.records import Checkpoint, Conversation, Identity, Owner, Triple
from palace.formats.store.core import Store
from palace.formats.store.recording import conversation_id, item_key, text_version
from palace.formats.store.sql import LISTED, listed
from palace.formats.text import valid
from palace.pipeline.record.phrases import HashedPhrase, Phrase, blot_hashed


def stone(*parts: str) -> str:
    """The tombstone of a conversation's id or origin, of a key, of a key and a version, or of an id and a title."""
    return digest("tombstone", *parts, size=10)


def bury(db: sqlite3.Connection, stones: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO tombstones VALUES (?)", ((one,) for one in stones))


def bury_phrase(db: sqlite3.Connection, phrase: Phrase, scope: str = "") -> None:
    """`scope` is the key of the one message from which the phrase is kept."""
    db.execute("INSERT OR IGNORE INTO phrase_tombstones VALUES (NULL, ?, ?, ?, ?, ?)", (scope, *phrase.hashed()))


def masked_id(own_id: str) -> str:
    """What stands for a service's id, such as a file's path, that spells a forgotten text."""
    return digest("masked", own_id, size=10)


def count_tombstones(db: sqlite3.Connection) -> int:
    query = "SELECT (SELECT count(*) FROM tombstones) + (SELECT count(*) FROM phrase_tombstones)"
    return int(db.execute(query).fetchone()[0])


def clear_tombstones(store: Store) -> None:
    """Let the next `mine` bring back whatever the exports still hold."""
    with store.writer(), store.transaction(changes=False) as db:
        for table in ("tombstones", "phrase_tombstones"):
            db.execute(f"DELETE FROM {table}")
        read_afresh(db)


def read_afresh(db: sqlite3.Connection) -> None:
    """Have `mine` pass over nothing. A checkpoint with no fingerprint stays: it holds what a project is known by."""
    db.execute("DELETE FROM checkpoints WHERE fingerprint != ''")
    db.execute("UPDATE conversations SET digest = ''")


class Tombstones:
    """The tombstones as they stand while the writer's lock or a transaction is held."""

    def __init__(self, store: Store) -> None:
        self._db = store.db
        self._any = self._db.execute("SELECT 1 FROM tombstones LIMIT 1").fetchone() is not None
        self._phrases: dict[str, list[HashedPhrase]] = {}
        query = "SELECT scope, length, checksum, digest, whole_word FROM phrase_tombstones ORDER BY n"
        for scope, *phrase in self._db.execute(query):
            self._phrases.setdefault(scope, []).append(HashedPhrase(*phrase))

    def without_forgotten(self, conversation: Conversation) -> Conversation | None:
        """What may be recorded of a conversation, or None if that is nothing."""
        kept = self._without_items(conversation)
        if kept and self._is_masked(kept):
            kept = self._without_items(replace(kept, masked_id=masked_id(kept.id)))
        return self._without_items(self._without_phrases(kept)) if kept and self._phrases else kept

    def allows(self, item: Owner | Identity | Triple | Checkpoint) -> bool:
        if self._any and isinstance(item, Checkpoint) and self._is_emptied(item.location):
            return False
        if self._any and isinstance(item, Triple) and self._is_emptied(item.origin):
            return False
        values = (item.subject, item.predicate, item.object) if isinstance(item, Triple) else astuple(item)
        return "" not in self._phrases or all(self._blot(v) == v for v in values if isinstance(v, str))

    def _is_emptied(self, location: str) -> bool:
        """Whether all that came from a file is forgotten. Then not even its name is kept."""
        query = (
            "SELECT 1 FROM tombstones WHERE digest = ? AND NOT EXISTS (SELECT 1 FROM conversations WHERE origin = ?)"
        )
        return self._db.execute(query, (stone(origin := valid(location)), origin)).fetchone() is not None

    def _blot(self, text: str, scope: str = "") -> str:
        return blot_hashed(text, self._phrases.get(scope, ()))

    def _is_masked(self, c: Conversation) -> bool:
        """An id once masked stays so, even if its tombstone is cleared."""
        stored = self._db.execute("SELECT 1 FROM conversations WHERE id = ?", (f"{c.source}:{masked_id(c.id)}",))
        return stored.fetchone() is not None or self._blot(c.id) != c.id

    def _without_items(self, c: Conversation) -> Conversation | None:
        if not self._any:
            return c
        whole, title = stone(conversation_id(c)), stone(conversation_id(c), c.title)
        keys = [item_key(c, message.id) for message in c.messages]
        messages = [(stone(key), stone(key, text_version(m.text))) for key, m in zip(keys, c.messages, strict=True)]
        traces = [stone(item_key(c, trace.id)) for trace in c.traces]
        asked = listed([whole, title, *traces, *(one for pair in messages for one in pair)])
        buried = {
            one for (one,) in self._db.execute(f"SELECT digest FROM tombstones WHERE digest IN {LISTED}", (asked,))
        }
        if not buried:
            return c
        kept = replace(
            c,
            title="" if title in buried else c.title,
            messages=[m for m, pair in zip(c.messages, messages, strict=True) if buried.isdisjoint(pair)],
            traces=[trace for trace, one in zip(c.traces, traces, strict=True) if one not in buried],
        )
        return kept if whole not in buried and (kept.messages or kept.traces) else None

    def _without_phrases(self, c: Conversation) -> Conversation:
        blot = self._blot
        for m in c.messages:
            m.text, m.speaker, m.name = blot(blot(m.text, item_key(c, m.id))), blot(m.speaker), blot(m.name)
        for t in c.traces:
            t.tool, t.target, t.detail, t.output, t.agent = map(blot, (t.tool, t.target, t.detail, t.output, t.agent))
        names = ("title", "group", "project", "wing", "room", "origin")
        return replace(c, **{name: blot(getattr(c, name)) for name in names})  # type: ignore[arg-type]
