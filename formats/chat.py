"""A conversation as the pipeline's stages see it: loaded from the record and cut into drawers.

Times are seconds since 1970, or None when unknown. `n` is a row number, good only within one palace.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from palace.formats.model_claims import ModelClaim
from palace.formats.records import ConversationKind, MessageKind, Role

HALLS = ("facts", "events", "discoveries", "preferences", "advice")
"""The kinds of closet. A topic has one closet for each kind that it has statements of."""

MISC = "misc"

Trashed = Mapping[tuple[str, str], Sequence[tuple[int, int]]]
"""The ranges in the trash, by message key and version."""


class Turn(NamedTuple):
    """A message of the live branch."""

    n: int
    key: str
    """The message's lasting id, which entries refer to."""
    version: str
    role: Role
    speaker: str
    kind: MessageKind
    name: str
    time: float | None
    order: float
    text: str


class Span(NamedTuple):
    turn: int
    """A position in `Chat.turns`."""
    start: int
    end: int


@dataclass(slots=True)
class Cut:
    """A drawer that has not been saved yet."""

    id: str
    topic: int
    """Counts the conversation's topics from 0."""
    spans: list[Span]
    text: str
    tokens: int


@dataclass(slots=True)
class Chat:
    n: int
    id: str
    source: str
    kind: ConversationKind
    title: str
    group: str
    project: str
    turns: list[Turn]
    drawers: list[Cut] = field(default_factory=list)
    model_claims: list[ModelClaim] = field(default_factory=list)

    def drawer_at(self, turn: int, offset: int) -> int | None:
        """The position in `drawers` that holds this character of a turn, or None if it is in the trash."""
        position = bisect_left(self.drawers, Span(turn, offset + 1, 0), key=lambda cut: cut.spans[0]) - 1
        for index, start, end in self.drawers[position].spans if position >= 0 else ():
            if index == turn and start <= offset < end:
                return position
        return None
