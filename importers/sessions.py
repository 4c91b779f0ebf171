"""What the importers of coding agents share."""

from datetime import datetime

from palace.formats.ids import digest
from palace.formats.records import Conversation
from palace.importers.repository import repository_root, wing_of
from palace.importers.tool_calls import headline

_STEP = 0.001
_UNIQUE_LENGTH = 24


class Clock:
    """Orders records by time, so that a subagent's file interleaves with its parent's, but never against the file."""

    def __init__(self, order: float = 0.0) -> None:
        self.order = order

    def tick(self, time: datetime | None) -> float:
        self.order = max(self.order + _STEP, time.timestamp() if time else 0.0)
        return self.order


def new_session(source: str, key: str, cwd: str, origin: str) -> Conversation:
    root = repository_root(cwd) if cwd else ""
    return Conversation(source, key, "", [], project=root, wing=root and wing_of(root), shared_ids=True, origin=origin)


def lasting_id(given: str, *content: object) -> str:
    """An id for the whole source. One too short to be unique there is told apart by its content."""
    return given if len(given) >= _UNIQUE_LENGTH else f"{given}@{digest(*content)}"


def first_request(session: Conversation) -> str:
    """A title for a session that has none: its first prompt, passing over bare commands such as /clear."""
    prompts = [m.text for m in session.messages if m.role == "user" and not m.superseded]
    return headline(next((text for text in prompts if " " in text or not text.startswith("/")), ""))
