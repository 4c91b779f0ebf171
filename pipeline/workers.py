"""Analysing conversations on every core.

Workers are plain child processes that end when their pipe closes. Unlike `multiprocessing`, that needs no
`__main__` guard in the caller's script, and leaves nothing running after a `kill -9`.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue

from palace.formats.errors import PalaceError
from palace.formats.store.core import Store
from palace.pipeline.analysis import Analysis, analyse_batch

_MOST_WORKERS = 4  # the one writer cannot keep up with more
_START = "import sys; sys.path[:] = sys.argv[2:]; from palace.pipeline.workers import serve; serve(sys.argv[1])"


def worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_WORKERS)


def analyse_in_workers(folder: Path, batches: Sequence[Sequence[int]], count: int) -> Iterator[list[Analysis]]:
    """Each batch's analyses, in order. Only a few batches are ever waiting to be saved."""
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def run(batch: Sequence[int]) -> list[Analysis]:
        worker = idle.get()
        try:
            return _ask(worker, batch)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(count))
        for _ in range(count):
            command = [sys.executable, "-P", "-c", _START, str(folder), *sys.path]
            worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            stack.callback(_stop, worker)
            idle.put(worker)
        waiting: deque[Future[list[Analysis]]] = deque()
        for batch in batches:
            waiting.append(threads.submit(run, batch))
            if len(waiting) > 2 * count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _ask(worker: subprocess.Popen[bytes], batch: Sequence[int]) -> list[Analysis]:
    assert worker.stdin and worker.stdout
    try:
        pickle.dump(batch, worker.stdin)
        worker.stdin.flush()
        reply: list[Analysis] | Exception = pickle.load(worker.stdout)
    except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
        raise PalaceError("A worker process stopped early. Nothing is lost: run the command again.") from error
    if isinstance(reply, Exception):
        raise reply
    return reply


def _stop(worker: subprocess.Popen[bytes]) -> None:
    worker.kill()
    with suppress(OSError), worker:
        pass


def serve(folder: str) -> None:
    """A worker's life: answer each batch on stdin with its analyses on stdout."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable()  # the parent gives the notices
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    with Store(Path(folder)) as store, suppress(EOFError, BrokenPipeError):
        while True:
            batch = pickle.load(requests)
            reply: list[Analysis] | Exception
            try:
                reply = analyse_batch(store.db, batch)
            except Exception as error:  # raised again in the parent
                reply = error
            pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()
    os._exit(0)  # the pipe may be broken, so skip the flush at exit
