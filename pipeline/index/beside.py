"""Making vectors on another core, beside the steps of a run that use only one."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from palace.formats.settings import NO_MODEL
from palace.formats.store.core import Store
from palace.pipeline.index.vectors import preload_vectors, update_vectors
from palace.pipeline.runner.backlog import Batch, is_large
from palace.pipeline.runner.children import Child, core_count
from palace.pipeline.runner.stage import Run, no_progress


class Embedder:
    """With no child, all of the work is left for `finish`."""

    def __init__(self, child: Child | None, *, wanted: bool = True, early: Batch | None = None) -> None:
        self._child = child
        self._wanted = wanted
        self._early = early

    def head_start(self) -> None:
        """Embedding outlasts settling, so it starts early where no drawer can be deleted under it."""
        if self._child and self._early:
            self._child.start(_update, self._early, False)

    def start_on_drawers(self, run: Run) -> None:
        if self._child:
            self._child.start(_update, run.conversations, False)

    def finish(self, run: Run) -> None:
        if self._child:
            run.progress("Embedding", 0, None)
            self._child.start(_update, run.conversations, True)
            self._child.result()
        elif self._wanted:
            update_vectors(run)


@contextmanager
def embedder(store: Store, batches: list[Batch], *, wanted: bool) -> Iterator[Embedder]:
    """A child is worth starting for a large run, or a process's first.

    A process that mines again does better to import LanceDB once than to have a new child import it each time.
    """
    possible = store.settings.search.model != NO_MODEL and core_count() > 1 and os.name == "posix"
    first = "lancedb" not in sys.modules and "palace.pipeline.extract.stage" not in sys.modules
    if not (wanted and batches and possible and (first or is_large(batches))):
        yield Embedder(None, wanted=wanted)
        return
    with Child(store, writes=True) as child:
        if not is_large(batches):
            child.start(preload_vectors)
        is_empty = not store.db.execute("SELECT 1 FROM drawers LIMIT 1").fetchone()
        yield Embedder(child, early=batches[0] if is_empty and is_large(batches) else None)


def _update(store: Store, conversations: list[int], closets: bool) -> None:
    update_vectors(Run(store, conversations, False, no_progress), closets=closets)
