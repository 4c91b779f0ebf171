"""What every correction does, so that it shows in the very next wake-up file."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from palace.formats.store.core import Store
from palace.pipeline.facts.stage import update_facts
from palace.pipeline.mine import derive

_UNREAD = "SELECT 1 FROM conversations WHERE state < 2 AND NOT EXISTS (SELECT 1 FROM claims) LIMIT 1"


def read_if_unread(store: Store, wait: float = -1) -> None:
    """A palace from an earlier release has facts but no claims yet, so making its facts afresh would lose them all."""
    if store.db.execute(_UNREAD).fetchone():
        with store.writer(timeout=wait):
            derive(store, vectors=False)


@contextmanager
def correcting(store: Store, wait: float = -1) -> Iterator[sqlite3.Connection]:
    """One transaction, which ends by making the facts afresh if it changed anything."""
    read_if_unread(store, wait)
    with store.transaction() as db:
        before = db.total_changes
        yield db
        if db.total_changes != before:
            update_facts(store)
