"""claude.ai's conversations.json."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from palace.formats.ids import digest
from palace.formats.records import Conversation, Item, Message, Role
from palace.importers.branches import live_nodes, walk_tree
from palace.importers.fields import Record, id_of, paragraphs, record_of, records_of, text_of, time_of
from palace.importers.limits import MESSAGE_CHARACTERS, BadInput
from palace.importers.outcomes import finished, unknown

SOURCE = "claude"

_ROLES: dict[str, Role] = {"human": "user", "user": "user", "assistant": "assistant"}
_SPOKEN_BLOCKS = ("text", "voice_note")
_MACHINE_BLOCKS = (
    *("thinking", "redacted_thinking", "tool_use", "tool_result", "injected_prompt_block"),
    *("token_budget", "image", "flag"),
)
_UNSUPPORTED = re.compile(r"\n?```\n?This block is not supported on your current device[^`]{0,20}```\n?")
_PART = 1 / 1024
"""The step in `order` between a message and the documents that come with it."""


def recognises(record: Record) -> bool:
    return "chat_messages" in record or (
        "uuid" in record and any("sender" in message for message in records_of(record, "messages"))
    )


def read_conversation(record: Record, origin: str) -> Iterator[Item]:
    nodes = _nodes(record)
    parents = _parents(nodes)
    times = {key: time_of(node, "created_at") for key, node in nodes.items()}
    stamps = {key: time.timestamp() for key, time in times.items() if time}
    live = live_nodes(parents, stamps, id_of(record, "current_leaf_message_uuid"))
    messages: list[Message] = []
    artifacts: dict[str, Message] = {}
    places: dict[str | None, tuple[int, datetime | None]] = {None: (0, time_of(record, "created_at"))}
    for key, above in walk_tree(parents):
        node, depth, time = nodes[key], places[above][0], times[key] or places[above][1]
        places[key] = depth + 1, time
        if (role := _ROLES.get(sender := text_of(node, "sender").lower())) is None:
            yield unknown("claude.ai sender", sender)
            continue
        message = Message(key, role, role, _words(node), time, depth, superseded=key not in live)
        messages += [message, *_attachments(node, message)]
        for block in records_of(node, "content"):
            if (form := text_of(block, "type")) == "tool_use" and key in live:
                _replay(block, message, artifacts)
            elif form not in _SPOKEN_BLOCKS and form not in _MACHINE_BLOCKS and not text_of(block, "text"):
                yield unknown("claude.ai block", form)
    messages = [message for message in (*messages, *artifacts.values()) if message.text.strip()]
    key = id_of(record, "uuid", "id") or digest(time_of(record, "created_at"), *(m.text for m in messages[:1]))
    updated = time_of(record, "updated_at")
    yield from finished(Conversation(SOURCE, key, text_of(record, "name"), messages, updated, origin=origin))


def _nodes(record: Record) -> dict[str, Record]:
    listed = record.get("chat_messages", record.get("messages"))
    if listed is None:
        return {}
    if not isinstance(listed, list) or not all(isinstance(node, dict) for node in listed):
        raise BadInput("its `chat_messages` is not a list of messages")
    return {id_of(node, "uuid") or f"at-{position}": node for position, node in enumerate(listed)}


def _parents(nodes: dict[str, Record]) -> dict[str, str]:
    """The stated links, or the array's order where no message links to another."""
    linked = any(id_of(node, "parent_message_uuid") in nodes for node in nodes.values())
    parents, previous = {}, ""
    for key, node in nodes.items():
        parent = id_of(node, "parent_message_uuid") if linked and "parent_message_uuid" in node else previous
        parents[key] = "" if parent == "00000000-0000-4000-8000-000000000000" else parent
        previous = key
    return parents


def _words(node: Record) -> str:
    if blocks := records_of(node, "content"):
        parts = [text_of(b, "text", "transcript") for b in blocks if b.get("type") not in _MACHINE_BLOCKS]
    else:
        parts = [_UNSUPPORTED.sub("", text_of(node, "text", "content"))]
    attached = [text_of(a, "file_name") for a in records_of(node, "attachments") if text_of(a, "extracted_content")]
    files = records_of(node, "attachments") + (records_of(node, "files") or records_of(node, "files_v2"))
    names = {text_of(file, "file_name") for file in files} - {"", *attached}
    return paragraphs([*parts, *(f"[file: {name}]" for name in sorted(names))])


def _attachments(node: Record, message: Message) -> Iterator[Message]:
    for n, attachment in enumerate(records_of(node, "attachments"), 1):
        yield replace(
            message,
            id=f"{message.id}/attachment-{n}",
            text=text_of(attachment, "extracted_content"),
            order=message.order + n * _PART,
            kind="attachment",
            name=text_of(attachment, "file_name"),
        )


def _replay(block: Record, message: Message, artifacts: dict[str, Message]) -> None:
    """Apply one tool call to the artifacts. Each stands in its last version, after the reply that made that."""
    given, tool = record_of(block, "input"), block.get("name")
    if tool not in ("artifacts", "create_file", "str_replace"):
        return
    key = id_of(given, "id", "path") or message.id
    earlier = artifacts.get(key)
    text = text_of(given, "content", "file_text")
    if not text and earlier and (old := text_of(given, "old_str")) and len(earlier.text) <= MESSAGE_CHARACTERS:
        text = earlier.text.replace(old, text_of(given, "new_str"), 1)
    if text:
        name = text_of(given, "title") or (earlier.name if earlier else text_of(given, "path").rpartition("/")[2])
        order = message.order + 0.5
        artifacts[key] = replace(message, id=f"artifact/{key}", text=text, order=order, kind="artifact", name=name)
