"""A hook event, whichever client sent it, and the answer in that client's form."""

import json
import os
import re

from palace.formats.errors import PalaceError
from palace.formats.live.chats import chat_name
from palace.formats.live.wrapper import TAG
from palace.formats.text import valid
from palace.hooks.clients import EVENTS

_PASTE_TAG = r"</?pasted_content\b[^<>]*>"
_NOTICE = r"\s*<(?:[a-z]+[-_]|channel\b)"
"""A client's own tags have compound names, which tells them from pasted HTML."""


class Fields:
    """A JSON object in which a field that is missing, or of another type, is empty."""

    def __init__(self, fields: object) -> None:
        self._fields = fields if isinstance(fields, dict) else {}

    def text(self, *names: str) -> str:
        """The first of these fields that holds any. Of a list, its first item."""
        for value in map(self._fields.get, names):
            if isinstance(first := value[0] if isinstance(value, list) and value else value, str) and first:
                return valid(first)
        return ""

    def part(self, name: str) -> "Fields":
        return Fields(self._fields.get(name))

    def flag(self, name: str) -> bool:
        return bool(self._fields.get(name))


class HookEvent(Fields):
    """`name` is empty for an event that is not the client's, as when Cursor borrows Claude Code's hooks."""

    def __init__(self, fields: object, client: str) -> None:
        super().__init__(fields)
        session, transcript = self.text("conversation_id", "session_id"), self.text("transcript_path")
        if client not in EVENTS:
            raise PalaceError(f"--client should be one of {', '.join(EVENTS)}")
        if not self.text("hook_event_name") or not session:
            raise PalaceError("expected a JSON object with hook_event_name and session_id")
        self.client = client
        self.name = EVENTS[client].get(self.text("hook_event_name"), "")
        self.chat = chat_name(session)
        self.conversation = f"{client}:{session}"
        self.cwd = _folder(self.text("workspace_roots", "cwd")) or os.getcwd()
        self.transcript = os.path.abspath(os.path.expanduser(transcript)) if transcript else ""

    def prompt(self) -> str:
        """What the person typed or pasted. A notice from the client's own machinery gives nothing."""
        text = self.text("prompt")
        if "<" not in text:
            return text
        from palace.importers.common.prompts import without_wrappers  # deferred: start-up time

        own = re.sub(_PASTE_TAG, "\n", without_wrappers(text)).strip()
        if text.lstrip().startswith("<task-notification") or (re.match(_NOTICE, own) and "<pasted_" not in text):
            return ""
        return own

    def reply(self) -> str:
        """The assistant's last words, at Stop."""
        return self.text("last_assistant_message", "prompt_response", "text")

    def output(self, context: str) -> str:
        """What to print so that `context` reaches the model."""
        if self.client == "cursor":
            carry_on = {"continue": True} if self.name == "UserPromptSubmit" else {}
            return json.dumps(carry_on | {"additional_context": context})
        if self.client == "gemini":  # It escapes angle brackets, and puts the text in a wrapper of its own.
            context = re.sub(f"(?m)^</?{TAG}>$\n?", "", context).replace("\n> ", "\n| ").strip()
        added = {"hookEventName": self.text("hook_event_name"), "additionalContext": context}
        return json.dumps({"hookSpecificOutput": added})


def _folder(given: str) -> str:
    """On Windows, Cursor writes a folder as /c:/work."""
    return given[1:] if os.name == "nt" and given[:1] == "/" and given[2:3] == ":" else given
