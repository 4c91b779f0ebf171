"""`consolidate`: going over what was learnt, lightly after each chat and deeply from cron."""

from palace.formats.store.core import Store
from palace.formats.store.usage import absorb_uses


def consolidate_light(store: Store) -> None:
    with store.writer():
        absorb_uses(store)
