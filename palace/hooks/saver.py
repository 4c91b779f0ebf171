"""The detached process that empties the queue: it mines transcripts, consolidates, and renders wake-up files."""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from palace.formats.live.chats import chats_folder
from palace.formats.live.locks import lock_file, take
from palace.formats.live.memory import chats_since, load_memory
from palace.formats.store.core import Store
from palace.formats.times import DAY
from palace.hooks.faults import log_fault
from palace.hooks.saving import queue_folder, request_refresh, saver_lock
from palace.pipeline.events.live.working import editing
from palace.pipeline.mine import derive, mine
from palace.pipeline.runner.tuning import use_one_blas_thread
from palace.pipeline.upkeep.consolidate.run import consolidate_light
from palace.pipeline.upkeep.notes import catch_up
from palace.wakeup.live.start import warm_wake_ups

_KEPT_DAYS = 30
"""As long as Claude Code keeps a transcript."""

_PATIENCE = 30


def finish_soon(store: Store) -> bool:
    """Derive what an entry changed: at once if that is quick, or else in the background. Says whether it is done."""
    if catch_up(store):
        warm_wake_ups(store)
        return True
    request_refresh(store.folder)
    return False


def main() -> None:
    """The lock arrives as stdin. A request made just before it is let go starts no saver, so we look again."""
    use_one_blas_thread()
    palace = Path(sys.argv[1])
    handed = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)  # or worker processes would share the lock
    working = take(handed, 1) and empty_queue(palace)
    os.close(handed)
    while working and any(queue_folder(palace).glob("*.json")):
        with lock_file(saver_lock(palace)) as lock:
            working = take(lock) and empty_queue(palace)


def empty_queue(palace: Path) -> bool:
    """Says whether all went well. A request stays on disk until it is met, so the next saver takes up a failed one."""
    try:
        with Store(palace, create=True) as store:
            _meet_requests(store)
        _tidy(palace)
    except Exception as error:  # the edge of a process that nobody watches
        log_fault(palace, "save", error)
        return False
    return True


def _meet_requests(store: Store) -> None:
    queue = queue_folder(store.folder)
    with store.writer():
        for request in list(queue.glob("*.json")):
            request.replace(request.with_suffix(".taken"))
        taken = sorted(queue.glob("*.taken"))
        ended = False
        for request in taken:
            asked = {"transcript": "", "ended": False}
            with suppress(ValueError):  # cut short by a crash; the chat's own memory still names the transcript
                asked = json.loads(request.read_bytes())
            if transcript := asked["transcript"] or load_memory(store.folder, request.stem).transcript:
                _save(store, request.stem, Path(str(transcript)))
            ended |= bool(asked["ended"])
        derive(store, vectors=False)
        if ended:
            consolidate_light(store)
    for request in taken:
        request.unlink()
    warm_wake_ups(store)


def _save(store: Store, chat: str, transcript: Path) -> None:
    """The transcript is written late, so it is read again if it grew meanwhile."""
    size = -1
    for _ in range(3):
        if not transcript.is_file() or size == (size := transcript.stat().st_size):
            return
        report = mine(store, [transcript], mode="convos", remember=False, vectors=False)
        with editing(store.folder, chat, str(transcript), wait=_PATIENCE) as memory:
            memory.unsaved, memory.saved = 0, size
        for failure in report.failed if memory.turns else ():  # a chat in which nothing was said is no fault
            log_fault(store.folder, "save", f"{failure.location}: {failure.cause}")


def _tidy(palace: Path) -> None:
    """Remove the files of chats that have long been silent."""
    since = time.time() - _KEPT_DAYS * DAY
    live = {chat for chat, _ in chats_since(palace, since)}
    with suppress(FileNotFoundError):
        for path in chats_folder(palace).iterdir():
            if path.stem not in live and path.stat().st_mtime < since:
                path.unlink()


if __name__ == "__main__":
    main()
