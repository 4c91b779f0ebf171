"""Where a live chat's files lie, in `cache/chats/`, and the list of what it has been shown."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from palace.formats.live.locks import lock_file, take


def chats_folder(palace: Path) -> Path:
    return palace / "cache" / "chats"


def chat_name(session_id: str) -> str:
    """The stem of a chat's files: its id, or a hash of an id that is not safe as a file name."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,79}", session_id):
        return session_id
    from palace.formats.ids import digest  # deferred: start-up time

    return digest(session_id, size=16)


def short_name(chat: str) -> str:
    """What the agent is told to call its chat: a UUID's first part, or any other name whole."""
    return chat[:8] if len(chat) == 36 and chat.count("-") == 4 and chat[8] == "-" else chat


@contextmanager
def chat_lock(palace: Path, chat: str, wait: float) -> Iterator[bool]:
    """Take turns with the chat's other hooks. Yields whether the turn came within `wait` seconds."""
    with lock_file(chats_folder(palace) / f"{chat}.lock") as lock:
        yield take(lock, wait)


def read_seen(palace: Path, chat: str) -> set[str]:
    """The keys of the lines shown so far: ids and checksums, never text."""
    try:
        return set((chats_folder(palace) / f"{chat}.seen").read_bytes().decode(errors="replace").split())
    except FileNotFoundError:
        return set()


def add_seen(palace: Path, chat: str, keys: Collection[str]) -> None:
    if keys:
        _append(chats_folder(palace) / f"{chat}.seen", "\n".join(["", *keys]))


def hold(palace: Path, chat: str, context: str) -> None:
    """Keep text for the chat's next prompt, after any that is still waiting."""
    if context:
        _append(chats_folder(palace) / f"{chat}.held", f"{context}\n")


def take_held(palace: Path, chat: str) -> str:
    path = chats_folder(palace) / f"{chat}.held"
    try:
        context = path.read_bytes().decode(errors="replace")
    except FileNotFoundError:
        return ""
    path.unlink(missing_ok=True)
    return context


def _append(path: Path, text: str) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as out:
        out.write(text.encode())
