"""Making vectors on another core, beside the steps of a run that use only one."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from palace.formats.settings import NO_MODEL
from palace.formats.store.core import Store
from palace.pipeline.index.vectors import preload_vectors, update_vectors
from palace.pipeline.runner.children import Child, core_count
from palace.pipeline.runner.stage import Run, no_progress


class Embedder:
    """With no child, all of the work is left for `finish`."""

    def __init__(self, child: Child | None) -> None:
        self._child = child

    def preload(self) -> None:
        if self._child:
            self._child.start(preload_vectors)

    def start_on_drawers(self, run: Run) -> None:
        if self._child:
            self._child.start(_update, run.conversations, False)

    def finish(self, run: Run) -> None:
        if self._child:
            run.progress("Embedding", 0, None)
            self._child.start(_update, run.conversations, True)
            self._child.result()
        else:
            update_vectors(run)


@contextmanager
def embedder(store: Store, *, large: bool) -> Iterator[Embedder]:
    """A child is worth starting for a large run, or a process's first.

    A process that mines again does better to import LanceDB once than to have a new child import it each time.
    """
    possible = store.settings.search.model != NO_MODEL and core_count() > 1 and os.name == "posix"
    first = "lancedb" not in sys.modules and "palace.pipeline.runner.analysis" not in sys.modules
    if possible and (large or first):
        with Child(store, writes=True) as child:
            yield Embedder(child)
    else:
        yield Embedder(None)


def _update(store: Store, conversations: list[int], closets: bool) -> None:
    update_vectors(Run(store, conversations, False, no_progress), closets=closets)
