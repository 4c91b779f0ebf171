"""Text and Markdown files: transcripts where their structure is clear, and otherwise documents."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise

from palace.formats.ids import digest
from palace.formats.records import Conversation, ConversationKind, Item, Message
from palace.formats.times import clock_seconds, to_datetime
from palace.importers.common.decoding import read_text
from palace.importers.common.limits import BadInput
from palace.importers.common.outcomes import ResumePoint, finished
from palace.importers.common.prompts import without_wrappers
from palace.importers.common.repository import wing_of
from palace.importers.common.sessions import first_request
from palace.importers.common.tree import File
from palace.importers.text import labelled, terminal

SOURCE = "text"

_COLOURS = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
_TELLING_CHARACTERS = 120
"""A transcript is known by its opening turns: two, or as many as hold this much."""


def split_sessions(text: str) -> list[str]:
    """One piece for each transcript in `text`. The pieces join back to it."""
    raw, lines = text.split("\n"), _lines(text)
    starts = terminal.session_starts(lines)
    if not starts and (labels := labelled.find_labels(lines)):
        starts = labelled.session_starts(lines, labels)
    bounds = [0, *starts[1:], len(raw)]
    return ["\n".join(raw[start:end]) + "\n" * (end < len(raw)) for start, end in pairwise(bounds)]


def is_transcript(text: str) -> bool:
    lines = _lines(text)
    if starts := terminal.session_starts(lines):
        return any(terminal.read_capture(lines[starts[0] :]))
    return bool(labelled.find_labels(lines))


def read_transcripts(file: File) -> Iterator[Item]:
    for piece in split_sessions(_text(file)):
        yield from finished(read_piece(piece, file.location))


def read_piece(piece: str, origin: str) -> Conversation:
    """Ids come from the words, so a transcript that is moved, split or continued adds only what is new."""
    lines = _lines(piece)
    conversation = Conversation(SOURCE, "", "", [], shared_ids=True, origin=origin)
    if starts := terminal.session_starts(lines):
        head = lines[: starts[0]]
        conversation.messages, conversation.traces = terminal.read_capture(lines[starts[0] :])
        conversation.project = terminal.working_folder(lines[starts[0] :])
        conversation.wing = conversation.project and wing_of(conversation.project)
    else:
        labels = labelled.find_labels(lines)
        head = lines[: labels[0].line] if labels else lines
        conversation.messages = labelled.read_turns(lines, labels, labelled.header_date(head)) if labels else []
        conversation.title = next((line[2:].strip() for line in head if line.startswith("# ")), "")
    for message in conversation.messages:
        message.text = without_wrappers(message.text) if "<palace-memory" in message.text else message.text
    conversation.messages = [message for message in conversation.messages if message.text]
    conversation.title = conversation.title or first_request(conversation)
    _give_ids(conversation)
    if any(line.strip(" -") and line[2:].strip() != conversation.title and not _is_date(line) for line in head):
        preface, time = "\n".join(head).strip(), labelled.header_date(head)
        conversation.id = conversation.id or digest(preface)
        conversation.messages.insert(0, Message(digest(conversation.id, preface), "document", "", preface, time, -1))
    for message in conversation.messages:  # after the ids, which no time zone may change
        message.time = _by_own_clock(message.time)
    return conversation


def _by_own_clock(stated: datetime | None) -> datetime | None:
    """A text names no zone, so its times are the user's."""
    return stated and to_datetime(clock_seconds(stated))


def _is_date(line: str) -> bool:
    return len(line) < 32 and labelled.header_date([line]) is not None


def _give_ids(conversation: Conversation) -> None:
    """A turn's id covers all before it but only its own opening, so that a reply caught half written can grow."""
    before, size = "", 0
    for number, message in enumerate(conversation.messages):
        message.id = digest(before, message.speaker, message.time, message.text[:_TELLING_CHARACTERS], size=10)
        before = digest(message.id, message.text)
        if number < 2 or size < _TELLING_CHARACTERS:
            conversation.id = message.id
        size += len(message.text)
    for trace in conversation.traces:
        trace.id = digest(conversation.id, trace.id, trace.target, size=10)


def read_document(file: File, cursor: ResumePoint, *, is_memory: bool = False) -> Iterator[Item]:
    """A document is known by its text when first seen. The cursor keeps that id, so that a change supersedes."""
    text = _text(file).strip("\n").rstrip()
    cursor.text = cursor.text if cursor.text.startswith("document-") else f"document-{digest(text)}"
    message = Message("text", "document", "", text, _by_own_clock(labelled.header_date(text[:2000].split("\n"))), 0)
    if is_memory:
        message.role, message.speaker, message.kind, message.name = "assistant", "assistant", "memory", file.name
    messages, updated = [message] if text else [], to_datetime(file.modified)
    kind: ConversationKind = "note" if is_memory else "document"
    yield from finished(Conversation(SOURCE, cursor.text, file.name, messages, updated, kind, origin=file.location))


def _text(file: File) -> str:
    if (text := read_text(file)) is None:
        raise BadInput("it is not text")
    return text


def _lines(text: str) -> list[str]:
    return (_COLOURS.sub("", text) if "\x1b" in text else text).split("\n")
