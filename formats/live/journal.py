"""One journal for each live chat, `cache/chats/<chat>.jsonl`: what hooks showed, and what the chat then touched.

Lines are only ever appended, each in one write, so hooks that run side by side lose nothing. They hold ids and
hashes, never remembered text.
"""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from palace.formats.ids import digest

Kind = Literal["start", "shown", "touched", "saved", "end"]


class Entry(NamedTuple):
    kind: Kind
    time: float
    via: str = ""
    """How it was shown: wake-up, rooms, recent, memory, working-set, prefetch, prompt or cue."""
    ids: tuple[str, ...] = ()
    """The drawers, closets, events or lessons shown."""
    anchors: tuple[str, ...] = ()
    """Hashes of what the shown memory is about, or of what the chat touched."""
    tokens: int = 0
    """An estimate of what was injected."""


class Offer(NamedTuple):
    """A dated line of memory that a hook may show, once in a chat."""

    id: str
    text: str
    via: str
    anchors: tuple[str, ...] = ()


def chats_folder(palace: Path) -> Path:
    return palace / "cache" / "chats"


def chat_name(session_id: str) -> str:
    """The stem of a chat's files: its id, or a hash of an id that is not safe as a file name."""
    return session_id if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,79}", session_id) else digest(session_id, size=16)


def journal_path(palace: Path, chat: str) -> Path:
    return chats_folder(palace) / f"{chat}.jsonl"


def journals(palace: Path) -> list[Path]:
    """Every chat's journal. A file's stem is the chat's name."""
    return sorted(chats_folder(palace).glob("*.jsonl"))


def append_entries(path: Path, *entries: Entry) -> None:
    """Each line starts with its line break, so one that a full disk cut short cannot spoil the next."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab", buffering=0) as out:
        out.write("".join("\n" + json.dumps(entry, separators=(",", ":")) for entry in entries).encode())


def read_entries(path: Path) -> list[Entry]:
    """Oldest first. A missing journal is empty, and a damaged line is passed over."""
    entries = []
    with suppress(FileNotFoundError):
        for line in path.read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                kind, time, via, ids, anchors, tokens = json.loads(line)
                entries.append(Entry(kind, float(time), via, tuple(ids), tuple(anchors), int(tokens)))
    return entries
