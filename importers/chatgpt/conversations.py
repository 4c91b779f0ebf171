"""ChatGPT's conversations.json."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from palace.formats.ids import digest
from palace.formats.records import Conversation, Item, Message, Skipped
from palace.importers.chatgpt.account import Notes, Uploads
from palace.importers.chatgpt.markup import plain_reply
from palace.importers.common.branches import live_nodes, walk_tree
from palace.importers.common.fields import (
    Record,
    id_of,
    list_of,
    paragraphs,
    parsed,
    record_of,
    records_of,
    text_of,
    time_of,
)
from palace.importers.common.limits import BadInput
from palace.importers.common.outcomes import finished
from palace.importers.common.parts import MACHINE_TEXT, REASONING, TOOL_TEXT, LeftOut, part_of
from palace.importers.common.tree import Folder

SOURCE = "chatgpt"

_SPOKEN = ("text", "multimodal_text", "code")
_THINKING = ("thoughts", "reasoning_recap")
_MACHINE = (
    *("execution_output", "tether_quote", "tether_browsing_display", "sonic_webpage", "system_error"),
    *("computer_output", "citable_code_output", "app_pairing_content"),
)
_METADATA = (
    *("attachments", "content_references", "citations", "_cite_metadata", "search_result_groups", "search_queries"),
    *("image_results", "branching_from_conversation_title", "async_task_title", "reasoning_title"),
)
"""They hold the titles and excerpts of other pages, or words that are read elsewhere."""

_BRANCH_SECONDS = 60
"""A chat whose first message is this much older than itself is a branch of another."""


def recognises(record: Record) -> bool:
    if "mapping" not in record:
        return "create_time" in record and ("conversation_id" in record or "current_node" in record)
    if "current_node" in record or "create_time" in record or "conversation_id" in record:
        return True
    return any(isinstance(node, dict) and "message" in node for node in record_of(record, "mapping").values())


class ChatGPT:
    """Reads the conversations of one file. `folder` is where the file lies, among the export's uploads."""

    def __init__(self, origin: str, folder: Folder | None = None) -> None:
        self._origin = origin
        self._notes, self._uploads, self._left_out = Notes(), Uploads(folder), LeftOut()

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
        created, original = time_of(record, "create_time"), ""
        places: dict[str | None, tuple[int, datetime | None, str]] = {None: (0, created, "")}
        for key, above in walk_tree(parents):
            (depth, time, spoken), message = places[above], record_of(nodes[key], "message")
            blank = Message(key, "assistant", "assistant", "", times[key] or time, depth, superseded=key not in live)
            messages += (said := self._messages(message, blank, spoken) if message else [])
            is_turn = bool(said) and said[0].kind == "speech"
            places[key] = depth + is_turn, blank.time, key if is_turn else spoken
            original = id_of(record_of(message, "metadata"), "branching_from_conversation_id") or original
        if created and messages and (first := messages[0].time) and (created - first).total_seconds() > _BRANCH_SECONDS:
            original = original or "unknown"
        own = id_of(record, "conversation_id", "id") or _made_id(record, messages)
        project = text_of(record, "gizmo_id", "conversation_template_id")
        yield from finished(
            Conversation(
                SOURCE,
                own,
                text_of(record, "title"),
                messages,
                time_of(record, "update_time"),
                group=project if project.startswith("g-p-") else "",
                origin=self._origin,
                branched_from="" if original == own else original,
            )
        )

    def finish(self) -> Iterator[Item]:
        for key, title, messages in self._notes.all():
            yield from finished(Conversation(SOURCE, key, title, messages, kind="note", origin=self._origin))
        yield from self._left_out.take()

    def _messages(self, message: Record, blank: Message, spoken: str) -> list[Message]:
        """`blank` has the message's id and place, and `spoken` is the id of the turn before it."""
        role = text_of(record_of(message, "author"), "role") or text_of(message, "author", "role")
        content, metadata = _content(message), record_of(message, "metadata")
        form, recipient = text_of(content, "content_type") or "text", text_of(message, "recipient") or "all"
        if self._notes.take(content, metadata, blank.time):
            return []
        aside = replace(blank, order=blank.order - 0.5, kind="artifact")
        if found := _report(metadata, aside, spoken) or (
            _tool_call(recipient, content, aside, spoken) if role == "assistant" else None
        ):
            return [found]
        if role not in ("user", "assistant", "system", "tool"):
            self._left_out.add_unknown("ChatGPT role", role)
        elif form in _THINKING or message.get("channel") == "analysis":
            self._left_out.add(REASONING)
        elif role == "tool" or recipient != "all" or form in _MACHINE:
            self._left_out.add(TOOL_TEXT)
        elif role == "system" or metadata.get("is_visually_hidden_from_conversation"):
            if _words(content):
                self._left_out.add(MACHINE_TEXT)
        elif form not in _SPOKEN and not list_of(content, "parts"):
            self._left_out.add_unknown("ChatGPT content", form)
        else:
            self._count_unread(message, content, metadata)
            said = self._prompt(content, metadata, blank) if role == "user" else [replace(blank, text=_reply(message))]
            return [message for message in said if message.text.strip()]
        return []

    def _count_unread(self, message: Record, content: Record, metadata: Record) -> None:
        self._left_out.add_unread("ChatGPT", message, ("author", "content", "metadata"))
        self._left_out.add_unread("ChatGPT", content, ("parts",) if list_of(content, "parts") else ("parts", "text"))
        self._left_out.add_unread("ChatGPT", metadata, _METADATA)
        for part in records_of(content, "parts"):
            self._left_out.add_unread("ChatGPT", part, ("text", "metadata"))

    def _prompt(self, content: Record, metadata: Record, blank: Message) -> list[Message]:
        uploads = [
            upload
            for upload in records_of(metadata, "attachments")
            if text_of(upload, "name") and not text_of(upload, "mime_type", "mimeType").startswith("image")
        ]
        text = paragraphs([_words(content), *(f"[file: {upload['name']}]" for upload in uploads)])
        found = [replace(blank, role="user", speaker="user", text=text)]
        for n, upload in enumerate(uploads, 1):
            if text := self._uploads.text(upload):
                found.append(part_of(found[0], n, text, "attachment", upload["name"]))
            else:
                self._left_out.add("upload that is not text, or not in the export")
        return found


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


def _content(message: Record) -> Record:
    return record_of(message, "content") or {"parts": message.get("content")}


def _reply(message: Record) -> str:
    return plain_reply(_words(_content(message)), records_of(record_of(message, "metadata"), "content_references"))


def _report(metadata: Record, blank: Message, spoken: str) -> Message | None:
    """Deep Research keeps its report in the state of a widget."""
    state = parsed(record_of(metadata, "chatgpt_sdk").get("widget_state"))
    text = _reply(record_of(state, "report_message")) if isinstance(state, dict) else ""
    return replace(blank, id=f"{blank.id}/report", text=text, name="report", part_of=spoken) if text.strip() else None


def _tool_call(recipient: str, content: Record, blank: Message, spoken: str) -> Message | None:
    """A saved memory, a new canvas, or what is written into one, just before the reply that follows it."""
    if recipient == "bio" and (text := _words(content)).strip():
        return replace(blank, text=text, kind="memory")
    canvas = parsed(_words(content)) if recipient.startswith("canmore.") else None
    if not isinstance(canvas, dict):
        return None
    if (text := text_of(canvas, "content")).strip():
        return replace(blank, text=text, name=text_of(canvas, "name"))
    changes = (*records_of(canvas, "updates"), *records_of(canvas, "comments"))
    text = paragraphs([text_of(change, "replacement", "comment") for change in changes])
    return replace(blank, text=text, name="canvas edit", part_of=spoken) if text else None
