"""Reading a JSON file of ChatGPT, claude.ai, DeepSeek or Grok, item by item."""

from collections.abc import Iterator

from palace.formats.records import Failure, Item, Owner, Skipped
from palace.formats.text import one_line
from palace.importers import chatgpt, claude_ai, deepseek, grok
from palace.importers.claude_ai import account
from palace.importers.common.fields import Record, records_of, text_of
from palace.importers.common.json_items import read_items
from palace.importers.common.limits import BadInput
from palace.importers.common.outcomes import EMPTY_CONVERSATION, guarded
from palace.importers.common.tree import File


def recognises(record: Record) -> bool:
    return any(
        service.recognises(chat) for chat in _unwrapped(record) for service in (chatgpt, claude_ai, deepseek, grok)
    )


def _unwrapped(record: Record) -> list[Record]:
    """Tools that trim an export often put its array in an object."""
    return records_of(record, "conversations") or [record]


def read_chats(file: File) -> Iterator[Item]:
    reader = chatgpt.ChatGPT(file.location, file.folder)
    items = grok.read_entries(file) if grok.is_export(file) else read_items(file, recognises)
    for number, item in enumerate(items, 1):
        if isinstance(item, Failure | Skipped):
            yield item
        elif not isinstance(item, dict):
            yield Failure(file.location, f"item {number} is not a conversation")
        else:
            for chat in _unwrapped(item):
                name = one_line(text_of(chat, "title", "name", "conversation_id", "id", "uuid"), 60)
                part = f"conversation {number}" + (f" ({name})" if name else "")
                yield from guarded(_read_chat(chat, reader, file), file.location, part)
    yield from reader.finish()


def _read_chat(record: Record, reader: chatgpt.ChatGPT, file: File) -> Iterator[Item]:
    if deepseek.recognises(record):  # it has ChatGPT's `mapping` too
        yield from deepseek.read_conversation(record, file.location)
    elif grok.recognises(record):
        yield from grok.read_conversation(record, file)
    elif claude_ai.recognises(record):
        yield from claude_ai.read_conversation(record, file.location)
    elif "mapping" in record or record.get("is_do_not_remember"):
        yield from reader.read(record)
    elif records_of(record, "messages"):
        raise BadInput("it has neither ChatGPT's `mapping` nor claude.ai's `chat_messages`")
    else:
        yield EMPTY_CONVERSATION


def read_account(file: File) -> Iterator[Item]:
    owners: list[Owner] = []
    for item in read_items(file, account.recognises):
        if isinstance(item, Failure):
            yield item
        elif isinstance(item, dict):
            for found in account.read_record(item, file.location):
                if isinstance(found, Owner):
                    owners.append(found)
                else:
                    yield found
    if len(owners) == 1:  # a team's export lists every member
        yield owners[0]
