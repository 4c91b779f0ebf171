"""The words that a service keeps outside a message's main text: those that are kept, and a count of the rest."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from palace.formats.records import Message, MessageKind, Skipped
from palace.formats.text import CJK
from palace.importers.common import outcomes
from palace.importers.common.fields import Record
from palace.importers.common.outcomes import unknown

REASONING = outcomes.REASONING.reason
TOOL_TEXT = "tool call or its output"
MACHINE_TEXT = outcomes.INJECTED.reason

_STEP = 1e-5
"""In `order`, between a message and each of its parts. It is far below the step between two messages."""

_PROSE = re.compile(rf"(?:(?<![^\W\d_])[^\W\d_]{{1,30}}[,.:;]? ){{3}}[^\W\d_]|[{CJK}]{{6}}")
_PROBED_CHARACTERS = 2000
_DEEPEST = 6


def part_of(message: Message, number: int, text: str, kind: MessageKind, name: str = "") -> Message:
    """A message that comes with another, and stands just after it."""
    key, order = f"{message.id}/part-{number}", message.order + number * _STEP
    return replace(message, id=key, text=text, order=order, kind=kind, name=name, part_of=message.id, trimmed=False)


def strings(value: object, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each string in a JSON value, after the name of its field."""
    if depth < _DEEPEST and isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else (("", inner) for inner in value):
            yield from [(name, inner)] if isinstance(inner, str) else strings(inner, depth + 1)


class LeftOut:
    """Counts what an importer does not keep."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def add(self, reason: str) -> None:
        self._counts[reason] += 1

    def add_unknown(self, what: str, name: str) -> None:
        self.add(unknown(what, name).reason)

    def add_unread(self, what: str, record: Record, known: Collection[str]) -> None:
        """Count each other field that holds prose, so that a service's next change is noticed."""
        for name, value in record.items():
            if name not in known and isinstance(value, str | dict | list) and value:
                texts = [("", value)] if isinstance(value, str) else strings(value)
                if any(
                    _PROSE.search(text, 0, _PROBED_CHARACTERS) for _, text in texts if " " in text or not text.isascii()
                ):
                    self.add(f"unread {what} field {name[:40] if name.isidentifier() else 'with an odd name'}")

    def take(self) -> list[Skipped]:
        """The counts since the last call."""
        found = [Skipped(reason, count) for reason, count in self._counts.items()]
        self._counts.clear()
        return found
