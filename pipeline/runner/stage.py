"""What a stage of the pipeline is given."""

import sqlite3
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from palace.formats.chat import Chat, Cut, Trashed
from palace.formats.model_claims import ModelClaim
from palace.formats.store.core import Store

Progress = Callable[[str, int, int | None], None]
"""Called with the name of a step, how much of it is done, and its size if that is known."""

Result = TypeVar("Result")


def no_progress(step: str, done: int, total: int | None) -> None:
    """Report to nobody."""


class Saved(NamedTuple):
    """A conversation whose drawers have just been saved."""

    n: int
    drawers: list[int]
    """The row numbers of `Chat.drawers`."""


@dataclass(frozen=True)
class Analyser(Generic[Result]):
    """Work on one conversation at a time."""

    analyse: Callable[[Chat], Result]
    """Pure, and may run in a worker process: it sees no store, and its result is pickled."""
    save: Callable[[Store, Saved, Result], None]
    """Replaces what the conversation had, inside the transaction that saves its drawers."""


class ConversationStages(NamedTuple):
    """The steps that one conversation goes through, in order."""

    topic_starts: Callable[[Chat], Collection[int]]
    cut_drawers: Callable[[Chat, frozenset[int], Trashed], list[Cut]]
    model_claims: Callable[[sqlite3.Connection, Chat], list[ModelClaim]]
    """Loads what the optional model has claimed of the drawers."""
    analysers: tuple[Analyser[Any], ...]


@dataclass(frozen=True)
class Run:
    """Work across the palace, under the writer's lock. After a crash it is repeated, so it must be repeatable."""

    store: Store
    conversations: list[int]
    """Those that are new, changed or filed anew, oldest first."""
    everything: bool
    """They are the whole palace: earlier results must not shape the new ones."""
    progress: Progress


PalaceStage = Callable[[Run], None]
