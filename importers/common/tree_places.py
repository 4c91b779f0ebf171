"""Where each message of a branching chat stands."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from palace.formats.ids import digest
from palace.formats.records import Conversation, Item, Message, MessageKind, Role, Skipped
from palace.importers.common.branches import live_nodes, walk_tree
from palace.importers.common.outcomes import finished


class TreePosition(NamedTuple):
    key: str
    depth: int
    time: datetime | None
    superseded: bool

    def message(self, role: Role, text: str, kind: MessageKind = "speech", name: str = "", part: str = "") -> Message:
        """What was said here. A `part`, such as an attachment, follows it."""
        key, order = (f"{self.key}/{part}", self.depth + 0.5) if part else (self.key, self.depth)
        return Message(key, role, role, text, self.time, order, kind, name, self.superseded)


def places(
    parents: Mapping[str, str], times: Mapping[str, datetime | None], current: str, start: datetime | None
) -> Iterator[TreePosition]:
    """Each node after its parent, whose time it takes if it has none."""
    live = live_nodes(parents, {key: time.timestamp() for key, time in times.items() if time}, current)
    placed: dict[str | None, TreePosition] = {None: TreePosition("", -1, start, False)}
    for key, above in walk_tree(parents):
        placed[key] = TreePosition(key, placed[above].depth + 1, times[key] or placed[above].time, key not in live)
        yield placed[key]


def filled(chat: Conversation, found: Iterable[Message | Skipped]) -> Iterator[Item]:
    """The chat with its messages, after whatever was skipped. One without an id is known by its first message."""
    for item in found:
        if isinstance(item, Message):
            chat.messages.append(item)
        else:
            yield item
    chat.id = chat.id or digest(*((message.time, message.text) for message in chat.messages[:1]))
    yield from finished(chat)
