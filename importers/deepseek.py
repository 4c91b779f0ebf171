"""DeepSeek's export: one conversations.json of `mapping` trees, or a file of `messages` for each chat."""

import re
from collections.abc import Iterator

from palace.formats.records import Conversation, Item, Message, Role, Skipped
from palace.importers.common.fields import Record, id_of, list_of, paragraphs, record_of, records_of, text_of, time_of
from palace.importers.common.limits import BadInput
from palace.importers.common.outcomes import NOTICE, REASONING, SEARCH_RESULTS, unknown, unread_fields
from palace.importers.common.tree_places import TreePosition, filled, places

SOURCE = "deepseek"

_LEFT_OUT = {
    **dict.fromkeys(("THINK", "THINKING"), REASONING),
    **dict.fromkeys(("SEARCH", "READ_LINK", "TOOL_SEARCH", "TOOL_OPEN", "TOOL_FIND"), SEARCH_RESULTS),
    **dict.fromkeys(("TEMPLATE_RESPONSE", "TIP"), NOTICE),
}
_CITATION = re.compile(r"\[(?:citation|reference):\d{1,4}\]")


def recognises(record: Record) -> bool:
    if "inserted_at" in record and "mapping" in record:
        return True
    nodes = [node for node in record_of(record, "mapping").values() if isinstance(node, dict)][:3]
    messages = [record_of(node, "message") for node in nodes] or records_of(record, "messages")[:3]
    return any("fragments" in message for message in messages)


def read_conversation(record: Record, origin: str) -> Iterator[Item]:
    nodes, parents = _tree(record)
    times = {key: time_of(message, "inserted_at") for key, message in nodes.items()}
    placed = places(parents, times, id_of(record, "current_message_id"), time_of(record, "inserted_at"))
    chat = Conversation(SOURCE, id_of(record, "id"), text_of(record, "title"), [], origin=origin)
    chat.updated = time_of(record, "updated_at")
    return filled(chat, (item for place in placed for item in _read_message(nodes[place.key], place)))


def _tree(record: Record) -> tuple[dict[str, Record], dict[str, str]]:
    """Each message and its parent, by id. The empty root is left out, so that both layouts give the same depths."""
    if record.get("mapping") is None:
        nodes = {id_of(m, "id", "message_id") or f"at-{n}": m for n, m in enumerate(records_of(record, "messages"))}
        parents = {key: id_of(message, "parent_id") for key, message in nodes.items()}
    elif isinstance(mapping := record["mapping"], dict) and all(isinstance(node, dict) for node in mapping.values()):
        nodes = {key: record_of(node, "message") for key, node in mapping.items() if key != "root"}
        parents = {key: id_of(mapping[key], "parent") for key in nodes}
    else:
        raise BadInput("its `mapping` is not an object of messages")
    return nodes, parents if any(parents.values()) else dict(zip(nodes, ["", *nodes], strict=False))


def _read_message(message: Record, place: TreePosition) -> Iterator[Message | Skipped]:
    """A message names no author. Its fragments tell who spoke."""
    said: dict[Role, list[str]] = {"user": [], "assistant": []}
    uploads = records_of(message, "files")
    yield from unread_fields("DeepSeek", message, ())
    for fragment in records_of(message, "fragments"):
        form, text = text_of(fragment, "type"), text_of(fragment, "content")
        if form == "REQUEST":
            said["user"].append(text)
        elif form == "RESPONSE":
            said["assistant"].append(_CITATION.sub("", text))
        elif form == "FILE":
            uploads += records_of(fragment, "files")
        else:
            yield _LEFT_OUT.get(form) or unknown("DeepSeek fragment", form)
    names = [text_of(upload, "file_name") for upload in uploads] + [
        n for n in list_of(message, "files") if isinstance(n, str)
    ]
    if prompt := paragraphs([*said["user"], *(f"[file: {name}]" for name in names if name)]):
        yield place.message("user", prompt)
    for n, upload in enumerate(uploads):
        if (text := text_of(upload, "content")).strip():
            yield place.message("user", text, "attachment", names[n], f"file-{n}")
    if reply := paragraphs(said["assistant"]):
        yield place.message("assistant", reply, part="reply" if prompt else "")
