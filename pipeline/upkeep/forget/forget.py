"""`forget` and `purge`: out of the record, off the disk, and then everything derived is made again without it."""

import logging
import sqlite3
from collections.abc import Callable

from palace.formats.files import write_atomically
from palace.formats.settings import load_settings
from palace.formats.store.core import Store
from palace.formats.store.tables import DERIVED
from palace.formats.store.usage import absorb_uses
from palace.pipeline.mine import derive, start_rebuild
from palace.pipeline.record.erasing import erase, start_erasing
from palace.pipeline.runner.stage import Progress, no_progress
from palace.pipeline.upkeep.forget import matches
from palace.pipeline.upkeep.forget.preview import Removal, describe
from palace.pipeline.upkeep.forget.removal import remove
from palace.pipeline.upkeep.forget.scrubbing import remove_secrets, survey
from palace.pipeline.upkeep.forget.selection import Request, Selection, select
from palace.wakeup.live.start import warm_wake_ups


def preview(store: Store, request: Request, progress: Progress = no_progress) -> Removal:
    """What `forget` would take. Unfinished work is finished first, since drawers and wings must be up to date."""
    with store.writer():
        derive(store, progress, vectors=False)
        with store.snapshot() as db:
            return describe(store, select(db, request))


def forget(store: Store, request: Request, progress: Progress = no_progress) -> Removal:
    """Remove it for good. One transaction decides that; after a kill, the next writer does the rest."""
    with store.writer():
        derive(store, progress, vectors=False)
        chosen = select(store.db, request)
        removal = describe(store, chosen)
        if not removal.is_empty:
            absorb_uses(store)
            _edit_files(store, chosen)
            _commit(store, lambda db: remove(db, chosen))
            erase(store)
            derive(store, progress)
            warm_wake_ups(store)
    return removal


def scrub(store: Store, progress: Progress = no_progress) -> None:
    """Erase the secrets and private text that an earlier release let through. Vectors are left for the next `mine`."""
    with store.writer():
        count = survey(store.db)[0].total()
        absorb_uses(store)
        _commit(store, remove_secrets)
        erase(store)
        logging.getLogger(__name__).warning("Secrets and private passages erased: %d. Backups still hold them.", count)
        derive(store, progress, vectors=False)
        warm_wake_ups(store)


def _edit_files(store: Store, chosen: Selection) -> None:
    """This comes first, since after the commit nobody knows the text."""
    if chosen.phrase:
        for path, text in list(matches.in_files(store.folder, chosen.phrase)):
            write_atomically(path, text)
        for path in matches.in_other_files(store.folder, chosen.phrase):
            logging.getLogger(__name__).warning(
                "%s holds the text too. It is your own file, so it is left to you", path
            )
        store.settings = load_settings(store.folder)


def _commit(store: Store, change: Callable[[sqlite3.Connection], object]) -> None:
    with store.transaction() as db:
        for table in reversed(DERIVED):
            db.execute(f"DELETE FROM {table}")
        change(db)
        start_rebuild(store)
        start_erasing(store)
