"""A chat's working memory, `cache/chats/<chat>.json`. Its text is redacted before it gets here."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from palace.formats.files import write_atomically
from palace.formats.live.chats import chats_folder

KEPT_ITEMS = 20


class WorkingMemory:
    """Lists run from oldest to newest. A plain class, since hooks cannot afford to import dataclasses."""

    def __init__(self) -> None:
        self.source = "claude-code"
        """The client that the chat runs in."""
        self.project = ""
        self.transcript = ""
        self.cursor = 0
        """How many bytes of the transcript have been read."""
        self.mark = 0
        """A checksum of the bytes before the cursor, to notice a transcript that was rewritten."""
        self.unsaved = 0
        """Messages read since the last save was asked for."""
        self.saved = 0
        """The size of the transcript when it was last saved."""
        self.ended = False
        self.updated = 0.0
        self.goal = ""
        self.focus = ""
        self.chosen_focus = ""
        """The agent's own wording, which stands until it is cleared."""
        self.decisions: list[str] = []
        self.just_decided: list[str] = []
        """The latest, for as long as a bare "undo that" would mean them."""
        self.proposal = ""
        """What the assistant has just suggested. It becomes a decision if the user agrees."""
        self.remark = ""
        """The point of a reply that suggested nothing outright. Only a plain "do it" makes a decision of it."""
        self.options: list[str] = []
        """The numbered list in its last reply, from which the user may pick."""
        self.progress = ""
        self.chosen_progress = ""
        """The agent's own wording, which stands until its to-do list changes."""
        self.todos: list[list[str]] = []
        """Status and text."""
        self.files: list[str] = []
        self.numbers: list[str] = []
        self.details = ""
        """The agent's own notes."""
        self.turns: list[list[str]] = []
        """Role and text."""


def memory_path(palace: Path, chat: str) -> Path:
    return chats_folder(palace) / f"{chat}.json"


def load_memory(palace: Path, chat: str) -> WorkingMemory:
    """A missing or damaged file gives an empty memory, which the transcript fills again."""
    memory = WorkingMemory()
    with suppress(FileNotFoundError, ValueError, AttributeError):
        saved = json.loads(memory_path(palace, chat).read_bytes())
        fields = vars(memory)
        fields |= {name: saved[name] for name, empty in fields.items() if isinstance(saved.get(name), type(empty))}
    return memory


def save_memory(palace: Path, chat: str, memory: WorkingMemory) -> None:
    text = json.dumps(vars(memory), ensure_ascii=False)
    write_atomically(memory_path(palace, chat), text.encode(errors="backslashreplace"), durable=False)


def chats_since(palace: Path, since: float) -> Iterator[tuple[str, WorkingMemory]]:
    """The chats whose memory changed after `since`, newest first."""
    found = []
    with suppress(FileNotFoundError), os.scandir(chats_folder(palace)) as files:
        found = [(file.stat().st_mtime, file.name[:-5]) for file in files if file.name.endswith(".json")]
    for changed, chat in sorted(found, reverse=True):
        if changed > since:
            yield chat, load_memory(palace, chat)
