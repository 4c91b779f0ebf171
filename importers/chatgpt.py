"""ChatGPT's conversations.json."""

import json
from collections.abc import Iterator
from datetime import datetime

from palace.formats.ids import digest
from palace.formats.records import Conversation, Item, Message, Skipped
from palace.importers.branches import live_nodes, walk_tree
from palace.importers.chatgpt_markup import plain_reply
from palace.importers.fields import Record, id_of, list_of, paragraphs, record_of, records_of, text_of, time_of
from palace.importers.limits import BadInput
from palace.importers.outcomes import finished, unknown

SOURCE = "chatgpt"

_SPOKEN = ("text", "multimodal_text", "code")
_MACHINE = (
    *("execution_output", "tether_quote", "tether_browsing_display", "sonic_webpage", "system_error", "thoughts"),
    *("computer_output", "citable_code_output", "app_pairing_content", "reasoning_recap", "model_editable_context"),
)


def recognises(record: Record) -> bool:
    if "mapping" not in record:
        return "create_time" in record and ("conversation_id" in record or "current_node" in record)
    if "current_node" in record or "create_time" in record or "conversation_id" in record:
        return True
    return any(isinstance(node, dict) and "message" in node for node in record_of(record, "mapping").values())


class ChatGPT:
    """Reads the conversations of one file. Custom instructions recur in every chat, so they come once, at the end."""

    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._instructions: dict[str, datetime | None] = {}

    def read(self, record: Record) -> Iterator[Item]:
        if record.get("is_do_not_remember"):
            yield Skipped("marked do-not-remember")
            return
        nodes = _nodes(record)
        parents = _parents(nodes)
        times = {key: time_of(record_of(node, "message"), "create_time") for key, node in nodes.items()}
        stamps = {key: time.timestamp() for key, time in times.items() if time}
        live = live_nodes(parents, stamps, id_of(record, "current_node"))
        messages: list[Message] = []
        places: dict[str | None, tuple[int, datetime | None]] = {None: (0, time_of(record, "create_time"))}
        for key, above in walk_tree(parents):
            depth, time = places[above][0], times[key] or places[above][1]
            said = self._message(record_of(nodes[key], "message"), key, time, depth)
            if isinstance(said, Message):
                said.superseded = key not in live
                messages.append(said)
                depth += said.kind == "speech"
            elif said:
                yield said
            places[key] = depth, time
        project = text_of(record, "gizmo_id", "conversation_template_id")
        yield from finished(
            Conversation(
                SOURCE,
                id_of(record, "conversation_id", "id") or _made_id(record, messages),
                text_of(record, "title"),
                messages,
                time_of(record, "update_time"),
                group=project if project.startswith("g-p-") else "",
                origin=self._origin,
            )
        )

    def finish(self) -> Iterator[Item]:
        for text, time in self._instructions.items():
            note = Message("instructions", "user", "user", text, time, 0, "instructions")
            key = f"instructions-{digest(text)}"
            yield from finished(
                Conversation(SOURCE, key, "Custom instructions", [note], kind="note", origin=self._origin)
            )

    def _message(self, message: Record, key: str, time: datetime | None, depth: int) -> Message | Skipped | None:
        role = text_of(record_of(message, "author"), "role") or text_of(message, "author", "role")
        content = record_of(message, "content") or {"parts": message.get("content")}
        form, recipient = text_of(content, "content_type") or "text", text_of(message, "recipient") or "all"
        metadata = record_of(message, "metadata")
        if form == "user_editable_context":
            self._note_instructions(content, time)
            return None
        if not message or role in ("system", "tool") or form in _MACHINE:
            return None
        if role not in ("user", "assistant"):
            return unknown("ChatGPT role", role)
        if recipient != "all":
            return _tool_call(recipient, _words(content), key, time, depth) if role == "assistant" else None
        if metadata.get("is_visually_hidden_from_conversation") or message.get("channel") == "analysis":
            return None
        if form not in _SPOKEN and not list_of(content, "parts"):
            return unknown("ChatGPT content", form)
        if role == "assistant":
            text = plain_reply(_words(content))
            return Message(key, "assistant", role, text, time, depth) if text.strip() else None
        uploads = [upload for upload in records_of(metadata, "attachments") if text_of(upload, "name")]
        names = [
            f"[file: {up['name']}]" for up in uploads if not text_of(up, "mime_type", "mimeType").startswith("image")
        ]
        text = paragraphs([_words(content), *names])
        return Message(key, "user", role, text, time, depth) if text else None

    def _note_instructions(self, content: Record, time: datetime | None) -> None:
        text = paragraphs([_fenced(text_of(content, key)) for key in ("user_profile", "user_instructions")])
        if text:
            self._instructions[text] = min(filter(None, (time, self._instructions.get(text))), default=None)


def _nodes(record: Record) -> dict[str, Record]:
    nodes = record.get("mapping")
    if nodes is None:
        return {}
    if not isinstance(nodes, dict):
        raise BadInput("its `mapping` is not an object")
    for key, node in nodes.items():
        if not isinstance(node, dict) or not isinstance(node.get("message"), dict | None):
            raise BadInput(f"its node {key[:40]} is not a message")
    return nodes


def _parents(nodes: dict[str, Record]) -> dict[str, str]:
    """By `parent`. A file that a tool has stripped of those goes by `children`, or else by its own order."""
    parents = {key: id_of(node, "parent") for key, node in nodes.items()}
    if any(parents.values()):
        return parents
    above = {str(child): key for key, node in nodes.items() for child in list_of(node, "children")}
    return {key: above.get(key, "") for key in nodes} if above else dict(zip(nodes, ["", *nodes], strict=False))


def _made_id(record: Record, messages: list[Message]) -> str:
    return digest(time_of(record, "create_time"), *((m.id, m.text) for m in messages[:1]))


def _words(content: Record) -> str:
    parts = content.get("parts")
    if not isinstance(parts, list):
        return text_of(content, "text", "parts")
    return paragraphs([part if isinstance(part, str) else _object_part(part) for part in parts])


def _object_part(part: object) -> str:
    if not isinstance(part, dict):
        return ""
    return "[image]" if part.get("content_type") == "image_asset_pointer" else text_of(part, "text")


def _fenced(text: str) -> str:
    """The user's own words, which ChatGPT wraps in a code fence after a preamble of its own."""
    start, end = text.find("```"), text.rfind("```")
    return (text[start + 3 : end] if end > start else text).strip()


def _tool_call(recipient: str, text: str, key: str, time: datetime | None, depth: int) -> Message | None:
    """A saved memory or a new canvas, just before the reply that follows it. Other calls are not kept."""
    if recipient == "bio" and text.strip():
        return Message(key, "assistant", "assistant", text, time, depth - 0.5, "memory")
    if recipient != "canmore.create_textdoc":
        return None
    try:
        canvas = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    if not isinstance(canvas, dict) or not (body := text_of(canvas, "content")).strip():
        return None
    return Message(key, "assistant", "assistant", body, time, depth - 0.5, "artifact", text_of(canvas, "name"))
