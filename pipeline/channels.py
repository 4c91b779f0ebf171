"""Joining two copies of a Slack channel, of which one came without channels.json.

That copy is known by its folder's name and the other by the channel's id. They are one channel only where they share
a message, since many workspaces have a #general.
"""

import sqlite3
from dataclasses import replace
from functools import cached_property

from palace.formats.records import Conversation
from palace.formats.store.recording import item_key
from palace.formats.store.sql import LISTED, listed


class Channels:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def joined(self, conversation: Conversation) -> Conversation:
        """The conversation under the ids by which the record already knows it."""
        if conversation.source != "slack":
            return conversation
        own, name = conversation.id.partition("/")[0], conversation.group
        known = self._known.setdefault(name, set())
        others = sorted(known - {own} if own == name else known & {name})
        known.add(own)
        if not others or self._held(conversation):
            return conversation
        for other in others:
            moved = _under(other, conversation)
            if held := self._held(moved):
                if own == name:  # such a copy seldom has people's names either, so it only adds
                    moved.messages = [m for m in moved.messages if m.id not in held or m.edited or m.superseded]
                return moved
        return conversation

    @cached_property
    def _known(self) -> dict[str, set[str]]:
        """What the recorded channels are known by, for each name."""
        known: dict[str, set[str]] = {}
        for name, key in self._db.execute("SELECT grp, id FROM conversations WHERE id > 'slack:' AND id < 'slack;'"):
            known.setdefault(name, set()).add(key.removeprefix("slack:").partition("/")[0])
        return known

    def _held(self, conversation: Conversation) -> set[str]:
        ids = {item_key(conversation, message.id): message.id for message in conversation.messages}
        return {
            ids[key] for (key,) in self._db.execute(f"SELECT key FROM messages WHERE key IN {LISTED}", [listed(ids)])
        }


def _under(channel: str, conversation: Conversation) -> Conversation:
    def moved(key: str) -> str:
        return f"{channel}/{key.partition('/')[2]}"

    messages = [replace(message, id=moved(message.id)) for message in conversation.messages]
    return replace(conversation, id=moved(conversation.id), messages=messages)
