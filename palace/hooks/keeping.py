"""Stop, PreCompact and SessionEnd: keep working memory up to date, and have the chat saved.

They print nothing, since output would force another turn or steer the summary.
"""

import time
from pathlib import Path

from palace.formats.live.chats import chat_lock
from palace.formats.live.memory import WorkingMemory, save_memory
from palace.formats.settings import load_settings
from palace.hooks.event import Event
from palace.hooks.saving import request_save
from palace.importers.repository import repository_root
from palace.pipeline.live.working import open_memory, read_on

_LOCK_SECONDS = 0.05
_READ_SECONDS = 0.015
"""Enough for a turn. A longer backlog is left to the saver."""


def on_pause(palace: Path, event: Event) -> None:
    due = True  # whatever goes wrong with working memory, the chat is saved
    try:
        _, due = keep_up(palace, event, save=event.name != "Stop")
    finally:
        if due and event.transcript:
            request_save(palace, event.chat, event.transcript, ended=event.name == "SessionEnd")


def keep_up(palace: Path, event: Event, *, save: bool = False) -> tuple[WorkingMemory, bool]:
    """The chat's working memory, and whether the caller must ask for a save."""
    with chat_lock(palace, event.chat, _LOCK_SECONDS) as had:
        memory = open_memory(palace, event.chat, event.transcript)
        if not had:
            return memory, save
        memory.project = memory.project or repository_root(event.cwd)
        memory.ended = event.name == "SessionEnd"
        memory.updated = time.time() if event.name == "SessionStart" else memory.updated or time.time()
        whole = read_on(memory, _READ_SECONDS)
        due = save or not whole or (memory.unsaved > 0 and memory.unsaved >= load_settings(palace).hooks.save_every)
        if due:
            memory.unsaved = 0
        save_memory(palace, event.chat, memory)
    return memory, due
