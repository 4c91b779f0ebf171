"""claude.ai's conversations.json."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from palace.formats.ids import digest
from palace.formats.records import Conversation, Item, Message, Role
from palace.importers.claude_ai.artifacts import Artifacts
from palace.importers.common.branches import live_nodes, walk_tree
from palace.importers.common.fields import Record, id_of, paragraphs, records_of, text_of, time_of
from palace.importers.common.limits import BadInput
from palace.importers.common.outcomes import finished
from palace.importers.common.parts import MACHINE_TEXT, REASONING, TOOL_TEXT, LeftOut

SOURCE = "claude"

_ROLES: dict[str, Role] = {"human": "user", "user": "user", "assistant": "assistant"}
_SPOKEN_BLOCKS = ("text", "voice_note")
_MACHINE_BLOCKS = {
    **dict.fromkeys(("thinking", "redacted_thinking"), REASONING),
    **dict.fromkeys(("tool_use", "tool_result"), TOOL_TEXT),
    **dict.fromkeys(("token_budget", "image", "flag"), ""),
    "injected_prompt_block": MACHINE_TEXT,
}
"""With the reason under which each is counted, if it has words."""

_FIELDS = ("text", "content", "attachments", "files", "files_v2")
_NOTICE = re.compile(
    r"\n?```\n?(?:This block is not supported on your current device[^`]{0,20}"
    r"|Viewing artifacts created via the Analysis Tool[^`]{0,80})```\n?"
)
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
    artifacts, left_out, dropped = Artifacts(), LeftOut(), []
    places: dict[str | None, tuple[int, datetime | None]] = {None: (0, time_of(record, "created_at"))}
    for key, above in walk_tree(parents):
        node, depth, time = nodes[key], places[above][0], times[key] or places[above][1]
        places[key] = depth + 1, time
        if (role := _ROLES.get(sender := text_of(node, "sender").lower())) is None:
            left_out.add_unknown("claude.ai sender", sender)
            continue
        message = Message(key, role, role, text := _words(node), time, depth, superseded=key not in live)
        if role == "assistant":
            message.text = artifacts.take_inline(message, _without_notices(text))
            message.trimmed = message.text != text
            dropped += [key] if text and not message.text.strip() else []
        messages += [message, *_attachments(node, message)]
        left_out.add_unread("claude.ai", node, _FIELDS)
        for block in records_of(node, "content"):
            if block.get("type") != "tool_use" or not artifacts.take_call(block, message):
                _count(block, left_out)
    messages = [message for message in (*messages, *artifacts.all()) if message.text.strip()]
    key = id_of(record, "uuid", "id") or digest(time_of(record, "created_at"), *(m.text for m in messages[:1]))
    title, updated = text_of(record, "name"), time_of(record, "updated_at")
    yield from finished(Conversation(SOURCE, key, title, messages, updated, origin=origin, dropped=dropped))
    yield from left_out.take()


def _count(block: Record, left_out: LeftOut) -> None:
    if (form := text_of(block, "type")) in _MACHINE_BLOCKS:
        if _MACHINE_BLOCKS[form]:
            left_out.add(_MACHINE_BLOCKS[form])
    elif form in _SPOKEN_BLOCKS or text_of(block, "text"):
        left_out.add_unread("claude.ai", block, ("text", "transcript", "citations", "title"))
    else:
        left_out.add_unknown("claude.ai block", form)


def _without_notices(text: str) -> str:
    """The service writes them in the place of what it could not export."""
    return _NOTICE.sub(_gap, text) if "```" in text else text


def _gap(notice: re.Match[str]) -> str:
    """A line break, where the words on either side would run together."""
    sides = notice.string[: notice.start()][-1:] + notice.string[notice.end() :][:1]
    return "\n" if len(sides) == 2 and "\n" not in sides else ""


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
        parts = [text_of(b, "text", "transcript") for b in blocks if text_of(b, "type") not in _MACHINE_BLOCKS]
    else:
        parts = [text_of(node, "text", "content")]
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
