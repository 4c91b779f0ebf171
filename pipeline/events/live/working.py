"""Bringing a chat's working memory up to date with its transcript."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO
from zlib import crc32

from palace.formats.errors import PalaceError
from palace.formats.live.chats import chat_lock
from palace.formats.live.memory import WorkingMemory, load_memory, save_memory
from palace.formats.store.core import Store

_MARK_BYTES = 256
_BYTES_A_MESSAGE = 64_000
"""Tool calls and their results cost time to read too."""

_SKIPPED_LINES = (b'"type":"tool_result"', b'"type":"progress"')
"""Most of a transcript. Inside a JSON string these quotes would be escaped, so speech never matches."""


@contextmanager
def editing(palace: Path, chat: str, transcript: str = "", *, wait: float) -> Iterator[WorkingMemory]:
    """The chat's memory, with the whole transcript read. Changes made in the block are saved."""
    with chat_lock(palace, chat, wait) as had:
        if not had:
            raise PalaceError("This chat's working memory is being written. Try again in a moment")
        memory = open_memory(palace, chat, transcript)
        read_on(memory)
        yield memory
        save_memory(palace, chat, memory)


def open_memory(palace: Path, chat: str, transcript: str) -> WorkingMemory:
    """`forget` deletes every chat's memory. It then starts at the transcript's end, so nothing erased returns."""
    memory = load_memory(palace, chat)
    if not memory.transcript and os.path.isfile(transcript) and _has_forgotten(palace):
        with open(transcript, "rb") as file:
            memory.cursor = file.seek(0, os.SEEK_END)
            memory.mark = _mark(file, memory.cursor)
    memory.transcript = transcript or memory.transcript
    return memory


def _has_forgotten(palace: Path) -> bool:
    with suppress(PalaceError, sqlite3.DatabaseError), Store(palace, wait=0) as store:
        return bool(store.db.execute("SELECT 1 FROM tombstones UNION ALL SELECT 1 FROM phrase_tombstones").fetchone())
    return False


def read_on(memory: WorkingMemory, messages: float = float("inf")) -> bool:
    """Take in what the transcript has gained, up to about this many messages. Says whether that was all of it."""
    if not os.path.isfile(memory.transcript):
        return True
    with open(memory.transcript, "rb") as file:
        if _mark(file, memory.cursor) != memory.mark:
            memory.cursor, memory.todos = 0, []
        whole, reader = True, None
        most_messages, most_bytes = memory.unsaved + messages, file.seek(memory.cursor) + messages * _BYTES_A_MESSAGE
        for line in file:
            if not line.endswith(b"\n") and not _record(line):
                break  # still being written
            if memory.unsaved >= most_messages or memory.cursor >= most_bytes:
                whole = False
                break
            memory.cursor += len(line)
            if not any(skipped in line for skipped in _SKIPPED_LINES) and (record := _record(line)):
                from palace.pipeline.events.live.records import RecordReader  # deferred: often nothing is new

                reader = reader or RecordReader(memory)
                reader.take(record)
        memory.mark = _mark(file, memory.cursor)
    return whole


def _mark(file: BinaryIO, cursor: int) -> int:
    file.seek(max(0, cursor - _MARK_BYTES))
    return crc32(file.read(min(cursor, _MARK_BYTES)))


def _record(line: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(record := json.loads(line), dict):
            return record
    return {}
