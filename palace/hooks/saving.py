"""Asking for work to be done in the background.

A request is a small file in `queue/`, one for each chat however often it asks. At most one saver runs for a palace,
and it leaves only when the queue is empty, so processes never pile up and no request is lost.
"""

import json
from pathlib import Path

from palace.formats.files import write_atomically
from palace.formats.live.locks import lock_file, take
from palace.hooks.children import start_detached

_REFRESH = "_refresh"


def queue_folder(palace: Path) -> Path:
    return palace / "queue"


def saver_lock(palace: Path) -> Path:
    return queue_folder(palace) / "saver.lock"


def request_save(palace: Path, chat: str, transcript: str, *, ended: bool = False) -> None:
    _request(palace, chat, {"transcript": transcript, "ended": ended})


def request_refresh(palace: Path) -> None:
    """Have whatever is unfinished derived, and the wake-up files rendered again."""
    _request(palace, _REFRESH, {"transcript": "", "ended": False})


def _request(palace: Path, name: str, request: dict[str, object]) -> None:
    queue_folder(palace).mkdir(mode=0o700, exist_ok=True)
    write_atomically(queue_folder(palace) / f"{name}.json", json.dumps(request), durable=False)
    with lock_file(saver_lock(palace)) as lock:
        if take(lock):
            start_detached("palace.hooks.saver", [str(palace)], stdin=lock)  # the lock passes to it with no gap
