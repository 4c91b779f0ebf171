"""What a ChatGPT export holds for the whole account: custom instructions, saved memories and uploads."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from palace.formats.ids import digest
from palace.formats.records import Message
from palace.importers.common.decoding import read_text
from palace.importers.common.fields import Record, paragraphs, record_of, text_of, time_of
from palace.importers.common.limits import PROJECT_FILE_BYTES, BadInput
from palace.importers.common.names import PROSE_SUFFIXES, is_key_file
from palace.importers.common.tree import File, Folder

_CONTEXT = {"user_profile": "about_user_message", "user_instructions": "about_model_message"}
"""Each field as the model is given it, and the field of the metadata that holds it as it was typed."""

_PREAMBLE = re.compile(r"\s*The user provided the |[^`]{0,500}:\s*```")
_BOILERPLATE = re.compile(
    r"^(?:Follow the instructions below naturally|All the following instructions should guide|The user provided the "
    r"|User profile:$).*\n?",
    re.MULTILINE,
)
_MEMORY = re.compile(r"^\d+\. (?:\[([\d-]{10})\]\.? )?", re.MULTILINE)
_FILE_ID = re.compile(r"file[-_][0-9A-Za-z]+")


class Notes:
    """Custom instructions and saved memories recur in every chat, so each is kept once, with its earliest date."""

    def __init__(self) -> None:
        self._instructions: dict[str, Message] = {}
        self._memories: dict[str, Message] = {}

    def take(self, content: Record, metadata: Record, time: datetime | None) -> bool:
        """Whether the message is one that carries such notes."""
        typed, form = record_of(metadata, "user_context_message_data"), content.get("content_type")
        if form == "model_editable_context":
            first, *listed = _MEMORY.split(text_of(content, "model_set_context"))
            for day, text in zip(listed[::2], listed[1::2], strict=True) if listed else [("", first)]:
                saved, text = time_of({"day": day}, "day") or time, text.strip()
                _keep(self._memories, digest(text), Message("text", "assistant", "assistant", text, saved, 0, "memory"))
        elif form == "user_editable_context" or typed:
            given = [text_of(content, field) for field in _CONTEXT]
            own = [text_of(typed, field).strip() for field in _CONTEXT.values()]
            text = paragraphs([plain or _unwrapped(wrapped) for plain, wrapped in zip(own, given, strict=True)])
            note = Message("instructions", "user", "user", text, time, 0, "instructions", trimmed=True)
            _keep(self._instructions, digest(paragraphs([_fenced(field) for field in given]) or text), note)
        else:
            return False
        return True

    def all(self) -> Iterator[tuple[str, str, list[Message]]]:
        """The id, title and messages of each note."""
        yield from ((f"instructions-{key}", "Custom instructions", [m]) for key, m in self._instructions.items())
        if self._memories:
            yield "memories", "ChatGPT's memory", [replace(m, id=key) for key, m in self._memories.items()]


def _keep(notes: dict[str, Message], key: str, note: Message) -> None:
    if note.text:
        kept = notes.setdefault(key, note)
        kept.time = min(filter(None, (kept.time, note.time)), default=None)


def _fenced(text: str) -> str:
    start, end = text.find("```"), text.rfind("```")
    return (text[start + 3 : end] if end > start else text).strip()


def _unwrapped(text: str) -> str:
    """The user's own words, which ChatGPT puts in a code fence after a preamble of its own."""
    return _BOILERPLATE.sub("", _fenced(text) if _PREAMBLE.match(text) else text).strip()


class Uploads:
    """A long paste or an upload lies beside the chats, as `<id>.dat` or `<id>-<name>`."""

    def __init__(self, folder: Folder | None) -> None:
        self._folder = folder

    def text(self, upload: Record) -> str:
        """Empty unless the upload is prose, and is in the export."""
        name, file = text_of(upload, "name"), self._files.get(text_of(upload, "id"))
        if file is None or file.size > PROJECT_FILE_BYTES or is_key_file(replace(file, name=name)):
            return ""
        if os.path.splitext(name)[1].lower() in (*PROSE_SUFFIXES, ""):
            with suppress(BadInput, OSError):
                return (read_text(file) or "").strip("\n").rstrip()
        return ""

    @cached_property
    def _files(self) -> dict[str, File]:
        files = self._folder.files.values() if self._folder else ()
        return {found[0]: file for file in files if not file.linked and (found := _FILE_ID.match(file.name))}
