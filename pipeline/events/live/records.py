"""Taking the records of a Claude Code transcript into working memory."""

import os
import time
from contextlib import suppress
from typing import Any

from palace.formats.live.memory import KEPT_ITEMS, WorkingMemory
from palace.formats.text import one_line
from palace.importers.common.prompts import reply_text, typed_text
from palace.pipeline.events.live.notes import Notetaker
from palace.pipeline.record.redact import redact

_ITEM_CHARACTERS = 160
_EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")


class RecordReader:
    def __init__(self, memory: WorkingMemory) -> None:
        self._memory = memory
        self._notes = Notetaker(memory)

    def take(self, record: dict[str, Any]) -> None:
        if record.get("isSidechain"):
            return
        with suppress(AttributeError, LookupError, TypeError, ValueError):  # a record of a shape we do not know
            role = "assistant" if record["type"] == "assistant" else "user"
            if text := reply_text(record) if role == "assistant" else typed_text(record):
                self._memory.unsaved += 1
                self._memory.updated = time.time()
                self._notes.hear(role, text)
            if role == "assistant":
                for block in record["message"]["content"]:
                    if block["type"] == "tool_use":
                        _take_call(self._memory, block["name"], block["input"])


def _take_call(memory: WorkingMemory, tool: str, given: dict[str, Any]) -> None:
    if tool in ("TodoWrite", "TaskUpdate"):
        memory.chosen_progress = ""
    if tool == "TodoWrite":
        memory.todos = [[_item(todo["status"]), _item(todo["content"])] for todo in given["todos"]]
    elif tool == "TaskCreate":
        memory.todos.append(["pending", _item(given["subject"])])
    elif tool == "TaskUpdate":
        memory.todos[int(given["taskId"]) - 1][0] = _item(given["status"])
    elif tool in _EDITING_TOOLS:
        path = str(given["notebook_path" if tool == "NotebookEdit" else "file_path"])
        path = _item(path.removeprefix(memory.project + os.sep) if memory.project else path)
        memory.files = [*(old for old in memory.files if old != path), path][-KEPT_ITEMS:]


def _item(value: object) -> str:
    return one_line(redact(str(value)), _ITEM_CHARACTERS)
