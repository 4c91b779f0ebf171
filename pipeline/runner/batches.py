"""Analysing and saving the batches, one after another."""

from collections.abc import Callable

from palace.formats.records import Failure
from palace.formats.store.core import Store
from palace.formats.tokens import is_exact
from palace.pipeline.runner.analysis import save_batch
from palace.pipeline.runner.backlog import Batch
from palace.pipeline.runner.stage import Progress
from palace.pipeline.runner.workers import Workers


def analyse(
    store: Store, batches: list[Batch], workers: Workers, progress: Progress, near_end: Callable[[], None]
) -> dict[int, Failure]:
    """Call `near_end` when a third is left. Returns the faults by conversation."""
    faults, done, total = {}, 0, sum(map(len, batches))
    for position, analyses in enumerate(workers.analyses(batches)):
        if position == len(batches) * 2 // 3:
            near_end()
        for n, fault in save_batch(store, analyses, workers.stages().analysers).items():
            origin, key = store.db.execute("SELECT origin, id FROM conversations WHERE n = ?", (n,)).fetchone()
            faults[n] = Failure(origin or key, f"conversation {key}: {fault}")
        done += len(analyses)
        progress("Making drawers", done, total)
    if store.meta("rebuilding") or not is_exact():
        store.set_meta("estimated", "" if is_exact() else "1")
    return faults
