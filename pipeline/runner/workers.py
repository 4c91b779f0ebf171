"""Analysing conversations on every core."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue

from palace.formats.store.core import Store
from palace.pipeline.runner.analysis import Analysis, analyse_batch
from palace.pipeline.runner.children import Child, core_count
from palace.pipeline.runner.stage import ConversationStages

_MOST_WORKERS = 4  # the one writer cannot keep up with more


def analyse_in_workers(
    store: Store, batches: Sequence[Sequence[int]], stages: ConversationStages
) -> Iterator[list[Analysis]]:
    """Each batch's analyses, in order. Only a few batches are ever waiting to be saved."""
    count = min(core_count(), _MOST_WORKERS)
    idle: SimpleQueue[Child] = SimpleQueue()

    def run(batch: Sequence[int]) -> list[Analysis]:
        worker = idle.get()
        try:
            worker.start(analyse_batch, batch, stages)
            analyses: list[Analysis] = worker.result()
            return analyses
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(count))
        for _ in range(count):
            idle.put(stack.enter_context(Child(store)))
        waiting: deque[Future[list[Analysis]]] = deque()
        for batch in batches:
            waiting.append(threads.submit(run, batch))
            if len(waiting) > 2 * count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
