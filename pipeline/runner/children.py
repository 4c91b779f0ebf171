"""Child processes that do a writer's work on the other cores.

They end as soon as their pipe closes, even in the middle of a call. The libraries' pools do not: after a `kill -9` of
the parent, the workers of `concurrent.futures` and of loky were still running 20 seconds later, and one that writes
would hold the writer's lock. The first also needs a `__main__` guard in the script that calls the Python API.
tests/test_nothing_lost.py tests both needs.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any, Self

from palace.formats.errors import PalaceError
from palace.formats.store.core import Store
from palace.pipeline.runner.tuning import collect_less, use_one_blas_thread

_START = (
    "import sys; sys.path[:] = sys.argv[3:]; from palace.pipeline.runner.children import serve; serve(*sys.argv[1:3])"
)
log = logging.getLogger(__name__)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Child:
    """Calls functions, in order, with a store of its own."""

    def __init__(self, store: Store, *, writes: bool = False) -> None:
        """One that `writes` shares the writer's lock, so that no other run starts while it outlives its parent."""
        shared = [store.lock] if writes and store.lock is not None else []
        command = [sys.executable, "-P", "-c", _START, str(store.folder), "".join(map(str, shared)), *sys.path]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, pass_fds=shared)
        self._writes = writes
        self._unanswered = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        with suppress(OSError), self._process:
            pass

    def start(self, function: Callable[..., object], *args: object) -> None:
        """Have `function(store, *args)` called, without waiting for it."""
        assert self._process.stdin
        with suppress(OSError, ValueError):  # `result` reports a child that has gone
            pickle.dump(pickle.dumps((function, args)), self._process.stdin)
            self._process.stdin.flush()
        self._unanswered += 1

    def result(self) -> Any:
        """Wait for every call, and give the last one's result. A writing child's notices are passed on."""
        assert self._process.stdout
        result = None
        while self._unanswered:
            try:
                result, notices = pickle.load(self._process.stdout)
            except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
                raise PalaceError("A worker process stopped early. Nothing is lost: run the command again.") from error
            self._unanswered -= 1
            for notice in notices if self._writes else ():
                log.warning("%s", notice)
            if isinstance(result, Exception):
                raise result
        return result


class _Notices(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


def serve(folder: str, lock: str) -> None:
    """A child's life: answer each call on stdin with its result on stdout."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_less()
    use_one_blas_thread()
    logging.getLogger("palace").addHandler(notices := _Notices())
    requests, replies = SimpleQueue[bytes](), os.fdopen(os.dup(1), "wb")
    Thread(target=_listen, args=(requests,), daemon=True).start()
    os.dup2(2, 1)  # nothing that a library prints may reach the pipe
    with Store(Path(folder)) as store, suppress(BrokenPipeError):
        store.lock = int(lock) if lock else None
        while True:
            function, args = pickle.loads(requests.get())
            try:
                result = function(store, *args)
            except Exception as error:  # raised again in the parent
                result = error
            pickle.dump((result, notices.messages), replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()
            notices.messages = []
    os._exit(0)  # the pipe may be broken, so skip the flush at exit


def _listen(requests: SimpleQueue[bytes]) -> None:
    """Calls stay pickled here, since the imports that they need would keep this thread from seeing the pipe close."""
    with suppress(EOFError, pickle.UnpicklingError), open(0, "rb", closefd=False) as pipe:
        while True:
            requests.put(pickle.load(pipe))
    os._exit(0)
