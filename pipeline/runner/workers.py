"""Analysing batches in worker processes, which start only when there is enough work to repay that."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue

from palace.formats.store.chats import load_chat
from palace.formats.store.core import Store
from palace.pipeline.runner.analysis import Analysis, analyse_batch, fingerprint
from palace.pipeline.runner.backlog import Batch, in_batches, is_large
from palace.pipeline.runner.children import Child, core_count
from palace.pipeline.runner.stage import ConversationStages

_MOST_WORKERS = 4  # the one writer cannot keep up with more
_MOST_AHEAD = 64
"""The batches that may be analysed during recording. Each is held in memory, at about a megabyte."""


class Workers(ExitStack):
    """Closing it ends the processes."""

    def __init__(self, store: Store, stages: Callable[[], ConversationStages]) -> None:
        super().__init__()
        self.stages = stages
        self._store = store
        self._count = min(core_count(), _MOST_WORKERS)
        self._threads_ahead: ThreadPoolExecutor | None = None
        self._children = ExitStack()
        self._idle = SimpleQueue[Child]()
        self._ahead: list[Future[list[Analysis]]] = []
        self._last_ahead = 0

    def work_ahead(self) -> None:
        """Start on what has been recorded so far, since recording uses only one core.

        Only a palace with no drawers may. It has no trash or answers, so an analysis depends on its chat alone.
        """
        db = self._store.db
        if len(self._ahead) >= _MOST_AHEAD or db.execute("SELECT 1 FROM drawers LIMIT 1").fetchone():
            return
        new = db.execute("SELECT n FROM conversations WHERE n > ? ORDER BY n", (self._last_ahead,))
        batches = list(in_batches(self._store, [n for (n,) in new]))
        if self._ahead or is_large(batches):
            self._threads_ahead = self._threads_ahead or self._start(max(1, self._count - 1))
            for batch in batches[: _MOST_AHEAD - len(self._ahead)]:
                self._ahead.append(self._threads_ahead.submit(self._in_a_worker, batch, self.stages()))
                self._last_ahead = batch[-1]

    def analyses(self, batches: Sequence[Batch]) -> Iterator[list[Analysis]]:
        """Each batch's analyses, in order. Only a few batches are ever waiting to be saved."""
        if not is_large(batches):
            self.close()
            yield from (analyse_batch(self._store, batch, self.stages()) for batch in batches)
            return
        done, threads = self._done_ahead(), self._start(self._count)
        waiting: deque[tuple[Batch, Future[list[Analysis]]]] = deque()
        for position, batch in enumerate(batches, 1):
            left = [n for n in batch if n not in done]
            waiting.append((batch, threads.submit(self._in_a_worker, left, self.stages())))
            while len(waiting) > (2 * self._count if position < len(batches) else 0):
                wanted, future = waiting.popleft()
                done |= {analysis.conversation: analysis for analysis in future.result()}
                yield [done.pop(n) for n in wanted]
        self.close()

    def _done_ahead(self) -> dict[int, Analysis]:
        """Leaving out the chats that a later file has changed or removed. Any fault will be met again."""
        started = [future for future in self._ahead if not future.cancel()]
        self._ahead, db = [], self._store.db
        recorded = {n for (n,) in db.execute("SELECT n FROM conversations")}
        return {
            analysis.conversation: analysis
            for future in started
            if future.exception() is None
            for analysis in future.result()
            if analysis.conversation in recorded
            and analysis.fingerprint == fingerprint(load_chat(db, analysis.conversation))
        }

    def _start(self, at_once: int) -> ThreadPoolExecutor:
        """Threads that keep so many workers busy. On closing, the workers are killed first, which frees the threads."""
        threads = ThreadPoolExecutor(at_once)
        self.callback(threads.shutdown, cancel_futures=True)
        self.push(self._children)
        for _ in range(0 if self._threads_ahead else self._count):
            self._idle.put(self._children.enter_context(Child(self._store)))
        return threads

    def _in_a_worker(self, batch: Batch, stages: ConversationStages) -> list[Analysis]:
        worker = self._idle.get()
        try:
            worker.start(analyse_batch, batch, stages)
            analyses: list[Analysis] = worker.result()
            return analyses
        finally:
            self._idle.put(worker)
