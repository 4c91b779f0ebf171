"""What the importers of coding agents share."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from palace.formats.ids import digest
from palace.formats.records import ANSWER, Conversation, Item, Message
from palace.importers.common.fields import Record, records_of, text_of
from palace.importers.common.json_lines import Position, Rewritten
from palace.importers.common.outcomes import ResumePoint, finished
from palace.importers.common.parts import part_of
from palace.importers.common.prompts import Piece
from palace.importers.common.repository import repository_root, wing_of
from palace.importers.common.tool_calls import headline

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


def resumed(cursor: ResumePoint, read: Callable[..., tuple[list[Item], list[Any]]]) -> list[Item]:
    """Read a growing transcript on from its cursor, or from its start if `read` finds that the past has changed.

    `read` returns its items, and the arguments with which to call it next time: a position, and then any JSON values.
    """
    found = None
    if cursor.text:
        position, *rest = json.loads(cursor.text)
        with suppress(Rewritten):
            found = read(Position(*position), *rest)
    items, place = found or read(Position())
    cursor.text = json.dumps(place)
    return items


def finished_session(session: Conversation) -> Iterator[Item]:
    """One that holds only machine text is passed on too, since an earlier release may have recorded that."""
    if session.messages or session.traces or not session.dropped:
        yield from finished(session)
    else:
        yield session


def add_pieces(session: Conversation, prompt: Message, pieces: list[Piece]) -> list[Message]:
    """Add the messages into which a prompt falls, and return them. The first piece of speech keeps the prompt's id."""
    found = []
    for n, piece in enumerate(pieces):
        own = replace(prompt, text=piece.text, trimmed=piece.text != prompt.text)
        message = part_of(prompt, n + 1, piece.text, "attachment", "pasted") if piece.is_pasted else own
        if n and not piece.is_pasted:
            message = part_of(prompt, n + 1, piece.text, "speech")
        found.append(replace(message, role="bot", speaker=piece.bot) if piece.bot else message)
    if not pieces or pieces[0].is_pasted:
        session.dropped.append(prompt.id)
        session.updated = max(filter(None, (session.updated, prompt.time)), default=None)
    session.messages += found
    return found


def exchange(call: Message, answers: Iterable[tuple[str, str]]) -> list[Message]:
    """The agent's questions in one call, each followed by the user's answer. Either may be empty."""
    found = []
    for n, (question, answer) in enumerate(answers):
        asked = replace(part_of(call, 2 * n + 1, question, "speech"), role="assistant", speaker="assistant")
        said = replace(part_of(call, 2 * n + 2, answer, "speech", ANSWER), role="user", speaker="user")
        found += [replace(message, part_of=call.part_of) for message in (asked, said) if message.text.strip()]
    return found


def question_text(question: Record) -> str:
    """A question with its choices, in the form that Claude Code, Codex and Gemini share."""
    choices = [(text_of(choice, "label"), text_of(choice, "description")) for choice in records_of(question, "options")]
    return "\n".join([text_of(question, "question"), *(f"- {': '.join(filter(None, choice))}" for choice in choices)])


def lasting_id(given: str, *content: object) -> str:
    """An id for the whole source. One too short to be unique there is told apart by its content."""
    return given if len(given) >= _UNIQUE_LENGTH else f"{given}@{digest(*content)}"


def first_request(session: Conversation) -> str:
    """A title for a session that has none: its first prompt, passing over bare commands such as /clear."""
    said = [m for m in session.messages if m.role in ("user", "bot") and not m.superseded]
    prompts = [m.text for m in sorted(said, key=lambda m: (m.role, m.kind) != ("user", "speech"))]
    return headline(next((text for text in prompts if " " in text or not text.startswith("/")), ""))
