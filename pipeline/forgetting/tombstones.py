"""Keeping what was forgotten from being mined again."""

from palace.formats.records import Conversation, Identity, Owner, Triple
from palace.formats.store.core import Store


class Tombstones:
    def __init__(self, store: Store) -> None:
        self._store = store

    def without_forgotten(self, conversation: Conversation) -> Conversation | None:
        """Not built yet."""
        return conversation

    def allows(self, item: Owner | Identity | Triple) -> bool:
        """Not built yet."""
        return True
