"""A hook event, as Claude Code sends it."""

import os

from palace.formats.errors import PalaceError
from palace.formats.live.chats import SOURCE, chat_name
from palace.formats.text import valid


class Fields:
    """A JSON object in which a field that is missing, or of another type, is empty."""

    def __init__(self, fields: object) -> None:
        self._fields = fields if isinstance(fields, dict) else {}

    def text(self, name: str) -> str:
        value = self._fields.get(name)
        return valid(value) if isinstance(value, str) else ""

    def part(self, name: str) -> "Fields":
        return Fields(self._fields.get(name))

    def flag(self, name: str) -> bool:
        return self._fields.get(name) is True


class Event(Fields):
    def __init__(self, fields: object) -> None:
        super().__init__(fields)
        self.name, session, transcript = map(self.text, ("hook_event_name", "session_id", "transcript_path"))
        if not self.name or not session:
            raise PalaceError("expected a JSON object with hook_event_name and session_id")
        self.chat = chat_name(session)
        self.conversation = f"{SOURCE}:{session}"
        self.cwd = self.text("cwd") or os.getcwd()
        self.transcript = os.path.abspath(os.path.expanduser(transcript)) if transcript else ""
