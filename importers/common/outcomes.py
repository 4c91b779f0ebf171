"""What every importer does with faults, and with a conversation once it is read."""

import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from palace.formats.records import Conversation, Failure, Item, Skipped
from palace.formats.text import one_line
from palace.importers.common import limits
from palace.importers.common.fields import Record
from palace.importers.common.limits import BadInput

EMPTY_CONVERSATION = Skipped("empty conversation")
BESIDE_AN_EXPORT = Skipped("file beside an export")
UNRECOGNISED = Skipped("unrecognised file")
REASONING = Skipped("model's reasoning")
INJECTED = Skipped("text that a service or client added")
NOTICE = Skipped("service notice")
SUMMARY = Skipped("machine summary")
SUBAGENT_PROSE = Skipped("subagent's own talk")
SEARCH_RESULTS = Skipped("search results")

_PROSE = re.compile(r"[^\W\d]\s+\S+\s+[^\W\d]|[\u3400-\u9fff]{4}")
"""Three words, or four Chinese characters. Ids, times and model names have neither."""


@dataclass(slots=True)
class ResumePoint:
    """An importer's note to itself about one file, kept from run to run. It holds none of the file's text."""

    text: str = ""


def explain(error: Exception) -> str:
    if isinstance(error, BadInput):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return f"cannot be read ({type(error).__name__}: {one_line(str(error), 200)})"


def guarded(items: Iterable[Item], location: str, part: str = "") -> Iterator[Item]:
    """The items, ending in a Failure if reading them raises. `part` names a part of the file."""
    try:
        yield from items
    except Exception as error:  # whatever one input does, the others are still read
        yield Failure(location, f"{part}: {explain(error)}" if part else explain(error))


def finished(conversation: Conversation) -> Iterator[Item]:
    """The conversation less any giant message, or a note that it is empty."""
    giants = [message for message in conversation.messages if len(message.text) > limits.MESSAGE_CHARACTERS]
    for message in giants:
        cause = f"has {len(message.text):,} characters, and the limit is {limits.MESSAGE_CHARACTERS:,}"
        conversation.messages.remove(message)
        yield Failure(
            conversation.origin, f"a message of {one_line(conversation.title or conversation.id, 60)} {cause}"
        )
    if conversation.messages or conversation.traces:
        yield conversation
    elif not giants:
        yield EMPTY_CONVERSATION


def unknown(what: str, name: str) -> Skipped:
    """A type that a service has added, counted so that the change is noticed."""
    return Skipped(f"unknown {what} {one_line(name, 40) if name.isidentifier() else 'type'}")


def unread_fields(what: str, record: Record, known: Container[str]) -> Iterator[Skipped]:
    """One for each field that holds prose and is not `known`, since a service may start to keep words there."""
    for name, value in record.items():
        if name not in known and isinstance(value, str) and _PROSE.search(value[:200]):
            yield unknown(f"{what} field", name)
