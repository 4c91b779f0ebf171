"""Analysing conversations in batches: in this process if they are few, and in workers if they are many."""

from collections.abc import Callable, Iterator, Sequence

from palace.formats.records import Failure
from palace.formats.store.core import Store
from palace.formats.store.sql import LISTED, listed
from palace.formats.tokens import is_exact
from palace.pipeline.runner.children import core_count
from palace.pipeline.runner.stage import ConversationStages, Progress

Batch = list[int]
"""The row numbers of conversations that are analysed together and saved in one transaction."""

_BATCH_MESSAGES = 600
_WORKERS_FROM_BATCHES = 4


def in_batches(store: Store, conversations: list[int]) -> Iterator[Batch]:
    query = f"SELECT conversation, count(*) FROM messages WHERE conversation IN {LISTED} GROUP BY conversation"
    sizes = dict(store.db.execute(query, (listed(conversations),)))
    batch, size = [], 0
    for n in conversations:
        batch.append(n)
        size += sizes.get(n, 0) + 1
        if size >= _BATCH_MESSAGES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def is_large(batches: Sequence[Batch]) -> bool:
    """Whether worker processes would repay the time that they take to start."""
    return len(batches) >= _WORKERS_FROM_BATCHES and core_count() > 1


def analyse(
    store: Store, batches: list[Batch], stages: ConversationStages, progress: Progress, near_end: Callable[[], None]
) -> dict[int, Failure]:
    """Analyse and save every batch, and call `near_end` when a third is left. Returns the faults by conversation."""
    from palace.pipeline.runner.analysis import analyse_batch, save_batch  # deferred: start-up time
    from palace.pipeline.runner.workers import analyse_in_workers

    if is_large(batches):
        results = analyse_in_workers(store, batches, stages)
    else:
        results = (analyse_batch(store, batch, stages) for batch in batches)
    faults, done, total = {}, 0, sum(map(len, batches))
    for position, analyses in enumerate(results):
        if position == len(batches) * 2 // 3:
            near_end()
        for n, fault in save_batch(store, analyses, stages.analysers).items():
            origin, key = store.db.execute("SELECT origin, id FROM conversations WHERE n = ?", (n,)).fetchone()
            faults[n] = Failure(origin or key, f"conversation {key}: {fault}")
        done += len(analyses)
        progress("Making drawers", done, total)
    if store.meta("rebuilding") or not is_exact():
        store.set_meta("estimated", "" if is_exact() else "1")
    return faults
