"""Joining two copies of a Slack channel, of which one came without channels.json.

That copy is known by its folder's name and the other by the channel's id. They are one channel only where they share
a message, since many workspaces have a #general.
"""

import re
import sqlite3
from dataclasses import replace
from functools import cached_property

from palace.formats.records import Conversation
from palace.formats.store.recording import conversation_id, item_key
from palace.formats.store.sql import LISTED, listed

_USER_ID = re.compile(r"@[UW][A-Z0-9]{1,20}\b")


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
        copies = (_under(channel, conversation) for channel in (own, *others) if others)
        found = next((copy for copy in copies if self._holders(copy)), conversation)
        return self._without_worse_copies(found) if own == name else found

    def _without_worse_copies(self, conversation: Conversation) -> Conversation:
        """A message that shows ids where names belong does not replace its recorded copy, unless it has changed."""
        holders, here = self._holders(conversation), conversation_id(conversation)
        kept = [
            m
            for m in conversation.messages
            if holders.get(m.id) != here or m.edited or m.superseded or not _USER_ID.search(f"@{m.speaker} {m.text}")
        ]
        return replace(conversation, messages=kept)

    @cached_property
    def _known(self) -> dict[str, set[str]]:
        """What the recorded channels are known by, for each name."""
        known: dict[str, set[str]] = {}
        for name, key in self._db.execute("SELECT grp, id FROM conversations WHERE id > 'slack:' AND id < 'slack;'"):
            known.setdefault(name, set()).add(key.removeprefix("slack:").partition("/")[0])
        return known

    def _holders(self, conversation: Conversation) -> dict[str, str]:
        """The recorded conversation of each message that has one."""
        ids = {item_key(conversation, message.id): message.id for message in conversation.messages}
        query = f"SELECT key, id FROM messages m JOIN conversations c ON c.n = m.conversation WHERE key IN {LISTED}"
        return {ids[key]: holder for key, holder in self._db.execute(query, (listed(ids),))}


def _under(channel: str, conversation: Conversation) -> Conversation:
    def moved(key: str) -> str:
        return f"{channel}/{key.partition('/')[2]}"

    messages = [replace(m, id=moved(m.id), part_of=m.part_of and moved(m.part_of)) for m in conversation.messages]
    dropped = list(map(moved, conversation.dropped))
    return replace(conversation, id=moved(conversation.id), messages=messages, dropped=dropped)
