"""Keeping the vector index up to date. A run with nothing to do imports nothing heavy, and writes nothing."""

import logging
import shutil
import time
from contextlib import suppress

from palace.formats.settings import NO_MODEL
from palace.formats.store.core import Store
from palace.formats.store.vector_state import (
    FOLDER,
    VectorIndexError,
    VectorState,
    closets_mark,
    files_mark,
    read_state,
    write_state,
)
from palace.pipeline.runner.stage import Run
from palace.wakeup.search.model.files import ModelError, ModelFiles, cache_folder, find_model, obtain_model

_RETRY_SECONDS = 600

log = logging.getLogger(__name__)


def update_vectors(run: Run, *, finish: bool = False, closets: bool = True) -> None:
    """Give every drawer its vector, and the weightiest closets theirs, or with `finish` all of them.

    Without `closets`, those are left for the next call, so this one may run while they are being made. The writer's
    lock is not taken: the caller holds it, or the caller's parent process does.
    """
    store = run.store
    if closets and (run.conversations or finish):
        from palace.pipeline.index.keywords import tidy_keywords  # deferred: start-up time

        tidy_keywords(store)
    (last,) = store.db.execute("SELECT max(n) FROM drawers").fetchone()
    if store.settings.search.model == NO_MODEL or last is None:
        return
    try:
        if files := _model(store, eager=finish or bool(run.conversations)):
            _update(run, files, last, finish, closets)
    except (ModelError, VectorIndexError) as error:
        log.warning("Search will use keywords alone for what has no vector: %s", error)


def preload_vectors(store: Store) -> None:
    """Load what `update_vectors` will need, if the model is on disk. Any fault is left for that to report."""
    name = store.settings.search.model
    with suppress(ModelError):
        if name != NO_MODEL and (files := find_model(name, store.folder)):
            from palace.formats.store.vector_index import load_lancedb
            from palace.wakeup.search.model.static_vectors import load_encoder  # deferred: start-up time

            load_encoder(files)
            load_lancedb()


def clear_vectors(store: Store) -> None:
    with store.transaction(changes=False) as db:
        write_state(store, None)
        db.execute("DELETE FROM closet_vectors")
    folder = store.folder / FOLDER
    if folder.is_dir() and not folder.is_symlink():
        shutil.rmtree(folder)
    else:
        folder.unlink(missing_ok=True)


def _model(store: Store, *, eager: bool) -> ModelFiles | None:
    """Soon after a download has failed, only an `eager` run tries again."""
    name = store.settings.search.model
    if files := find_model(name, store.folder):
        return files
    failure = cache_folder(name) / "failed"
    with suppress(OSError):
        if not eager and 0 <= time.time() - failure.stat().st_mtime < _RETRY_SECONDS:
            return None
    try:
        return obtain_model(name, store.folder)
    except ModelError:
        with suppress(OSError):
            failure.parent.mkdir(parents=True, exist_ok=True)
            failure.touch()
        raise


def _update(run: Run, files: ModelFiles, last: int, finish: bool, closets: bool) -> None:
    store, state = run.store, read_state(run.store)
    if state and (state.model, state.files) != (files.fingerprint, files_mark(store.folder / FOLDER)):
        state = None
    if state and state.drawer >= last:
        closets_done = state.closets == closets_mark(store.db) and not (finish and state.waiting)
        if closets_done or not closets:
            return
    try:
        _write(run, files, state, finish, closets)
    except VectorIndexError:
        if state is None:
            raise
        _write(run, files, None, finish, closets)


def _write(run: Run, files: ModelFiles, state: VectorState | None, finish: bool, closets: bool) -> None:
    """Add to the index that `state` describes, or make a new one."""
    from palace.pipeline.index.embedding import embed, embed_drawers
    from palace.wakeup.search.model.static_vectors import load_encoder  # deferred: start-up time

    run.progress("Loading the model", 0, None)
    encoder = load_encoder(files)
    if state is None:
        clear_vectors(run.store)
    else:
        write_state(run.store, state._replace(files=""))
    if closets:
        embed(run, encoder, state, finish)
    else:
        embed_drawers(run, encoder, state)
