"""Stop, PreCompact and SessionEnd: keep working memory up to date, and have the chat saved.

They print nothing, since output would force another turn or steer the summary.
"""

import time
from pathlib import Path

from palace.formats.errors import PalaceError
from palace.formats.live.chats import chat_lock
from palace.formats.live.memory import WorkingMemory, save_memory
from palace.formats.settings import Hooks, load_settings
from palace.hooks.clients import CLAUDE_CODE
from palace.hooks.event import HookEvent
from palace.hooks.saving import request_save
from palace.importers.common.repository import repository_root
from palace.pipeline.events.live.working import open_memory, read_on

_LOCK_SECONDS = 0.05
_TURN_MESSAGES = 24
"""As many as a hook has time to read. A longer backlog is left to the saver."""

_LAST_CHANCE_MESSAGES = 500
"""At the end of a chat and after compaction, working memory is needed before the saver could catch up."""


def on_pause(palace: Path, event: HookEvent) -> None:
    due = True  # whatever goes wrong with working memory, the chat is saved
    try:
        _, due = keep_up(palace, event, save=event.name != "Stop")
    finally:
        if due and event.transcript:
            request_save(palace, event.chat, event.transcript, ended=event.name == "SessionEnd")


def keep_up(palace: Path, event: HookEvent, *, save: bool = False) -> tuple[WorkingMemory, bool]:
    """The chat's working memory, and whether the caller must ask for a save."""
    with chat_lock(palace, event.chat, _LOCK_SECONDS) as had:
        memory = open_memory(palace, event.chat, event.transcript)
        memory.project = memory.project or repository_root(event.cwd)
        memory.ended = event.name == "SessionEnd"
        memory.updated = time.time() if event.name == "SessionStart" else memory.updated or time.time()
        last_chance = memory.ended or event.text("source") == "compact"
        memory.source, whole = event.client, True
        if event.client == CLAUDE_CODE:
            whole = read_on(memory, _LAST_CHANCE_MESSAGES if last_chance else _TURN_MESSAGES)
        else:
            _hear(memory, event)
        due = save or not whole or (memory.unsaved > 0 and memory.unsaved >= _save_every(palace))
        if due and event.name != "UserPromptSubmit":  # A save waits for the end of the turn.
            memory.unsaved = 0
        if had:
            save_memory(palace, event.chat, memory)
    return memory, due


def _hear(memory: WorkingMemory, event: HookEvent) -> None:
    """Only Claude Code's transcripts are followed as they grow. The turns of other clients come with their events."""
    role, text = ("assistant", event.reply()) if event.name == "Stop" else ("user", event.prompt())
    if text:
        from palace.pipeline.events.live.notes import Notetaker  # deferred: start-up time

        memory.unsaved += 1
        memory.updated = time.time()
        Notetaker(memory).hear(role, text)


def _save_every(palace: Path) -> int:
    """A mistake in palace.toml is for the saver to log. Working memory goes on meanwhile."""
    try:
        return load_settings(palace).hooks.save_every
    except PalaceError:
        return Hooks().save_every
