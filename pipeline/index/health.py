"""Checking the model and the vector index, for `doctor`. Nothing is fetched or changed."""

from palace.formats.health import Check
from palace.formats.settings import NO_MODEL
from palace.formats.store.core import Store
from palace.formats.store.vector_state import FOLDER, VectorIndexError, files_mark, read_state
from palace.wakeup.search.model.files import ModelError, ModelFiles, cache_folder, find_model

_REBUILD = "Run `palace rebuild`."
_CATCH_UP = "Run `palace consolidate --deep`."


def search_checks(store: Store) -> list[Check]:
    """The model and, if there is one, the vector index."""
    name = store.settings.search.model
    if name == NO_MODEL:
        return [Check("model", "ok", "turned off, so search uses keywords alone")]
    from palace.wakeup.search.model.embedding import Model  # deferred: start-up time

    files = None
    try:
        if not (files := find_model(name, store.folder)):
            return [Check("model", "warning", f"{name} has not been fetched", "Run `palace rebuild` while online.")]
        Model(files)
    except ModelError as error:
        if files and files.weights.parent == cache_folder(name):
            return [Check("model", "fault", str(error), "Delete that folder, then run `palace rebuild`.")]
        return [Check("model", "fault", str(error), "Mend the model setting under [search] in palace.toml.")]
    return [Check("model", "ok", name), _check_vectors(store, files)]


def _check_vectors(store: Store, files: ModelFiles) -> Check:
    state, folder = read_state(store), store.folder / FOLDER
    if state and state.model != files.fingerprint:
        return Check("vectors", "warning", "they were made by another model", _CATCH_UP)
    if state and not state.files:
        return Check("vectors", "warning", "they are being written, or the writing was cut short", _CATCH_UP)
    if state and files_mark(folder) != state.files:
        return Check("vectors", "fault", f"files in {folder} are missing or changed", _REBUILD)
    if state:
        from palace.formats.store.vector_index import VectorIndex  # deferred: start-up time

        try:
            VectorIndex(folder).verify()
        except VectorIndexError as error:
            return Check("vectors", "fault", str(error), _REBUILD)
    (behind,) = store.db.execute("SELECT count(*) FROM drawers WHERE n > ?", (state.drawer if state else 0,)).fetchone()
    if behind:
        return Check("vectors", "warning", f"{behind:,} drawers have no vector yet", _CATCH_UP)
    waiting = f"; {state.waiting:,} closets wait for the next deep consolidation" if state and state.waiting else ""
    return Check("vectors", "ok", f"every drawer has one{waiting}")
