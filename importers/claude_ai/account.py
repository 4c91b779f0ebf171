"""The files beside claude.ai's conversations: projects, memories, the account's holder and the manifest."""

from collections.abc import Iterator
from datetime import datetime

from palace.formats.ids import digest
from palace.formats.records import Conversation, Item, Message, Owner, Skipped
from palace.importers.claude_ai.conversations import SOURCE
from palace.importers.common.fields import Record, id_of, record_of, records_of, text_of, time_of
from palace.importers.common.outcomes import finished

_MEMORY_FIELDS = ("conversations_memory", "project_memories", "memory_files")


def recognises(record: Record) -> bool:
    return _is_project(record) or _is_memory(record) or _is_holder(record)


def is_manifest(record: Record) -> bool:
    return isinstance(record.get("data_files"), list)


def _is_project(record: Record) -> bool:
    return "uuid" in record and ("docs" in record or "prompt_template" in record)


def _is_memory(record: Record) -> bool:
    return any(field in record for field in _MEMORY_FIELDS)


def _is_holder(record: Record) -> bool:
    return "uuid" in record and "full_name" in record


def read_record(record: Record, origin: str) -> Iterator[Item]:
    if _is_project(record):
        yield from _project(record, origin)
    elif _is_memory(record):
        yield from _memories(record, origin)
    elif name := text_of(record, "full_name").strip():
        yield Owner(name)


def _project(record: Record, origin: str) -> Iterator[Item]:
    if record.get("is_starter_project"):
        yield Skipped("claude.ai's example project")
        return
    name, created, updated = text_of(record, "name"), time_of(record, "created_at"), time_of(record, "updated_at")
    key = f"project-{id_of(record, 'uuid') or digest(name)}"
    written = [
        Message(field, "user", "user", text, created, order, "instructions", name)
        for order, field in enumerate(("description", "prompt_template"))
        if (text := text_of(record, field)).strip()
    ]
    if written:
        yield from finished(Conversation(SOURCE, key, name, written, updated, "note", name, origin=origin))
    for document in records_of(record, "docs"):
        if (text := text_of(document, "content")).strip():
            title = text_of(document, "filename")
            body = [Message("text", "document", "", text, time_of(document, "created_at") or created, 0)]
            own_key = f"{key}/{id_of(document, 'uuid') or title or digest(text)}"
            yield from finished(Conversation(SOURCE, own_key, title, body, updated, "document", name, origin=origin))


def _memories(record: Record, origin: str) -> Iterator[Item]:
    for key, name, text, time in _memory_texts(record):
        if text.strip():
            note = [Message("text", "assistant", "assistant", text, time, 0, "memory", name)]
            key = f"memory-{id_of(record, 'account_uuid')}/{key}"
            yield from finished(Conversation(SOURCE, key, "Claude's memory", note, kind="note", origin=origin))


def _memory_texts(record: Record) -> Iterator[tuple[str, str, str, datetime | None]]:
    """Each memory's id, name, text and date."""
    yield "chats", "", text_of(record, "conversations_memory"), None
    projects, files = record_of(record, "project_memories"), record_of(record, "memory_files")
    for project in projects:
        yield f"project-{project}", "", text_of(projects, project), None
    for name in files:
        yield f"file-{name}", name, text_of(files, name), None
    for file in records_of(record, "memory_files"):
        name, text = text_of(file, "path", "name", "filename"), text_of(file, "content", "text")
        yield f"file-{name or digest(text)}", name, text, time_of(file, "updated_at", "created_at")
