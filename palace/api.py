"""The Python front door. Each method loads its part of the library when first called, to keep start-up quick."""

import os
from collections.abc import Iterable
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from palace.formats.home import find_palace
from palace.formats.records import Failure, Mode
from palace.formats.store.closets import Closet, all_closets
from palace.formats.store.core import Store
from palace.formats.store.drawers import Drawer, all_drawers
from palace.formats.times import parse_moment, to_datetime, use_zone
from palace.pipeline.record.report import MineReport
from palace.wakeup.wake import wake_up

if TYPE_CHECKING:
    from palace.pipeline.facts.graph import Graph
    from palace.wakeup.search.searcher import Hit, Searcher


class Palace:
    """A palace folder, made if it does not exist. Use one object per thread.

    Without `path`, the folder is the one that the command line would use. `now` stands in for the clock.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None, now: datetime | None = None) -> None:
        self._opened = Store(find_palace(path), now, create=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._opened.close()

    @property
    def path(self) -> Path:
        return self._opened.folder

    def mine(
        self,
        paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None = None,
        *,
        wing: str | None = None,
        mode: Mode | None = None,
        dry_run: bool = False,
    ) -> MineReport:
        """Add what is new in `paths`, or in the sources mined before. Bad input is reported in `failed`."""
        from palace.pipeline.mine import mine

        if mode not in (None, "convos", "projects"):
            raise ValueError(f"mode must be 'convos' or 'projects', not {mode!r}")
        several = [paths] if isinstance(paths, str | os.PathLike) else paths
        return mine(self._store, several, wing=wing, mode=mode, dry_run=dry_run)

    def rebuild(self) -> list[Failure]:
        """Make everything derived again from the record. Returns the conversations that could not be analysed."""
        from palace.pipeline.mine import rebuild

        return rebuild(self._store)

    def wake_up(self, wing: str | None = None, budget: int | None = None) -> str:
        """What matters now, within `budget` tokens: 170, unless palace.toml says otherwise."""
        return wake_up(self._store, wing, budget)

    def search(
        self,
        query: str,
        limit: int = 5,
        *,
        wing: str | None = None,
        room: str | None = None,
        hall: str | None = None,
        source: str | None = None,
        speaker: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        as_of: str | date | None = None,
        fast: bool = False,
    ) -> "list[Hit]":
        """The best drawers, best first. `fast` uses keywords alone."""
        use_zone(self._opened.settings.timezone)
        return self._searcher.search(
            query,
            limit,
            wing=wing,
            room=room,
            hall=hall,
            source=source,
            speaker=speaker,
            since=_in_utc(since),
            until=_in_utc(until, end=True),
            as_of=_in_utc(as_of, end=True),
            fast=fast,
        )

    def drawers(self, *, wing: str | None = None, room: str | None = None) -> list[Drawer]:
        """Oldest conversation first."""
        with self._store.snapshot() as db:
            return list(all_drawers(db, wing, room))

    def closets(self, *, wing: str | None = None, room: str | None = None) -> list[Closet]:
        """Oldest first."""
        with self._store.snapshot() as db:
            return list(all_closets(db, wing, room))

    @cached_property
    def graph(self) -> "Graph":
        """Facts in time."""
        from palace.pipeline.facts.graph import Graph

        return Graph(self._store, utc=True)

    @cached_property
    def _searcher(self) -> "Searcher":
        from palace.wakeup.search.searcher import Searcher

        return Searcher(self._store)

    @property
    def _store(self) -> Store:
        """With its own time zone in force, whichever palace this thread used last."""
        use_zone(self._opened.settings.timezone)
        return self._opened


def _in_utc(given: str | date | None, *, end: bool = False) -> datetime | None:
    return to_datetime(parse_moment(given, end=end, utc=True)) if given else None
