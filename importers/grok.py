"""Grok's prod-grok-backend.json."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import IO, Any

from palace.formats.records import Conversation, Item, Message, Role, Skipped
from palace.importers.common import limits
from palace.importers.common.client_folders import GROK_UPLOADS
from palace.importers.common.decoding import decode, read_head, read_text
from palace.importers.common.fields import Record, id_of, list_of, paragraphs, record_of, records_of, text_of, time_of
from palace.importers.common.json_items import read_items
from palace.importers.common.outcomes import REASONING, SEARCH_RESULTS, unknown, unread_fields
from palace.importers.common.tree import File, Folder
from palace.importers.common.tree_places import TreePosition, filled, places

SOURCE = "grok"

_OPENING = re.compile(r'(\ufeff?\s*\{\s*"conversations"\s*:)\s*\[\s*\{\s*"conversation"\s*:')
_BESIDE_CHATS = Skipped("Grok's projects, tasks and media posts")
_ROLES: dict[str, Role] = {"human": "user", "user": "user", "assistant": "assistant"}
_LEFT_OUT = {
    **dict.fromkeys(("thinking_trace", "agent_thinking_traces", "steps"), REASONING),
    "web_search_results": SEARCH_RESULTS,
    "query": Skipped("prompt for an image or search"),
}
_CARD = re.compile(r"<(grok:render|xai:tool_usage_card)\b[^<>]{0,500}(?:/>|>.{0,2000}?</\1>)", re.DOTALL)
_ARTIFACT = re.compile(r"<xaiArtifact\b([^<>]{0,1000})>(.*?)(?:</xaiArtifact>|\Z)", re.DOTALL)
_TITLE = re.compile(r'\btitle="([^"]*)"')


def recognises(record: Record) -> bool:
    return "responses" in record and isinstance(record.get("conversation"), dict)


def is_export(file: File) -> bool:
    return _OPENING.match(decode(read_head(file, 256)) or "") is not None


class _Slice(io.RawIOBase):
    """A stretch of another stream."""

    def __init__(self, stream: IO[bytes], start: int, end: int) -> None:
        self._stream, self._start, self._end = stream, start, end
        stream.seek(start)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset + self._start * (whence == io.SEEK_SET), whence) - self._start

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(max(0, min(len(buffer), self._end - self._stream.tell())))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._stream.close()
        super().close()


def read_entries(file: File) -> Iterator[Any]:
    """The conversations, or Failures. The export is one object, so streaming must start at the array inside it."""
    with file.open() as stream:
        opening = _OPENING.match(stream.read(256).decode(errors="replace"))
        stream.seek(max(0, file.size - 256))
        closing = re.search(rb"\]\s*(\}\s*)\Z", stream.read())
    start = len(opening[1].encode()) if opening else 0
    end = file.size - (len(closing[1]) if opening and closing else 0)
    for item in read_items(replace(file, open=lambda: io.BufferedReader(_Slice(file.open(), start, end))), recognises):
        if isinstance(item, str):  # the name of the export's next field
            yield _BESIDE_CHATS
            return
        yield item
        if isinstance(item, dict) and "conversations" in item and len(item) > 1:
            yield _BESIDE_CHATS


def read_conversation(record: Record, file: File) -> Iterator[Item]:
    head = record_of(record, "conversation")
    if head.get("temporary") is True:
        yield Skipped("marked do-not-remember")
        return
    responses = [record_of(entry, "response") or entry for entry in records_of(record, "responses")]
    nodes = {id_of(response, "_id", "id") or f"at-{n}": response for n, response in enumerate(responses)}
    times = {key: _time(response, "create_time") for key, response in nodes.items()}
    placed = places(_parents(nodes), times, id_of(head, "leaf_response_id"), _time(head, "create_time"))
    chat = Conversation(SOURCE, id_of(head, "id"), text_of(head, "title"), [], origin=file.location)
    chat.updated, uploads = _time(head, "modify_time"), file.folder.folders.get(GROK_UPLOADS)
    yield from filled(chat, (item for place in placed for item in _read_response(nodes[place.key], place, uploads)))


def _time(record: Record, key: str) -> datetime | None:
    """ISO 8601, or MongoDB's `{"$date": {"$numberLong": milliseconds}}`."""
    stamp = record_of(record, key)
    return time_of(record, key) or time_of(stamp, "$date") or time_of(record_of(stamp, "$date"), "$numberLong")


def _role(response: Record) -> Role | None:
    return _ROLES.get(text_of(response, "sender").lower())


def _parents(nodes: dict[str, Record]) -> dict[str, str]:
    """Older exports link no prompt to its parent, and then only the order tells what follows what."""
    given = {key: id_of(response, "parent_response_id") for key, response in nodes.items()}
    if any(given[key] for key, response in nodes.items() if _role(response) == "user"):
        return given
    return {key: given[key] or before for key, before in zip(nodes, ["", *nodes], strict=False)}


def _read_response(response: Record, place: TreePosition, uploads: Folder | None) -> Iterator[Message | Skipped]:
    role, text = _role(response), text_of(response, "message")
    yield from dict.fromkeys(skip for field, skip in _LEFT_OUT.items() if response.get(field))
    yield from unread_fields("Grok", response, ("message", *_LEFT_OUT))
    if role == "assistant":
        images = ["[image]" for _ in list_of(response, "generated_image_urls")]
        if reply := paragraphs([_CARD.sub("", _ARTIFACT.sub("", text)).strip("\n"), *images]):
            yield place.message(role, reply)
        for n, (attributes, body) in enumerate(_ARTIFACT.findall(text)):
            if body.strip():
                name = title[1] if (title := _TITLE.search(attributes)) else ""
                yield place.message(role, body.strip("\n"), "artifact", name, f"artifact-{n}")
    elif role:
        if text.strip():
            yield place.message(role, text)
        for upload in map(str, list_of(response, "file_attachments")):
            content = _uploaded_text(uploads, upload)
            yield place.message(role, content, "attachment", "", upload) if content else Skipped("upload without text")
    else:
        yield unknown("Grok sender", text_of(response, "sender"))


def _uploaded_text(uploads: Folder | None, upload: str) -> str:
    """The export keeps each upload and long paste in a folder of its own, without its name."""
    file = uploads.folders[upload].files.get("content") if uploads and upload in uploads.folders else None
    if file is None or file.size > limits.MESSAGE_CHARACTERS or read_head(file, 4) == b"%PDF":
        return ""
    return (read_text(file) or "").strip()
