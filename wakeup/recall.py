"""L2: the recent memory of one wing or room, within a budget of tokens.

The last few days come as they were said. Before that come the closets, and the summary of a chat that has none.
"""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from heapq import merge
from typing import Literal

from palace.formats.errors import PalaceError
from palace.formats.places import Place
from palace.formats.store.core import Store
from palace.formats.store.drawers import drawers_by_number
from palace.formats.store.sql import LISTED, in_place, listed
from palace.formats.store.usage import record_use
from palace.formats.times import DAY, iso_day, to_datetime
from palace.formats.tokens import count_tokens, fit_tokens
from palace.wakeup.browse import locate

BUDGET = 600
_RAW_SHARE = 0.65
"""Of the budget, when older memory waits behind the raw text."""

_SMALLEST_PART = 25
"""Tokens below which a shortened memory says nothing."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    kind: Literal["drawer", "closet", "summary"]
    id: str
    """A closet's id; otherwise a drawer's."""
    date: datetime | None
    room: str
    text: str
    overridden_by: str | None = None
    """The closet that replaced some of what this one says."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Recollection:
    wing: str
    room: str | None
    text: str
    tokens: int
    memories: tuple[Memory, ...]
    """Those in `text`, newest first."""
    more: bool
    """Whether the budget left anything out."""


def recall(store: Store, path: str, budget: int = BUDGET) -> Recollection:
    """What `path`, a wing or `wing/room`, holds, newest first. The whole text is within `budget`."""
    if budget < 1:
        raise PalaceError(f"The budget must be at least 1 token, not {budget}")
    with store.snapshot() as db:
        place = locate(db, path)
        page = _Page(place, budget)
        whole = _add_raw(db, page, store.now() - store.settings.forgetting.raw_days * DAY)
        older = merge(_closets(db, place, whole), _summaries(db, place, page.memories), key=_newness, reverse=True)
        for memory in older:
            if not page.add(memory, budget):
                break
    found = page.finish()
    record_use(store, [memory.id for memory in found.memories], "found")
    return found


class _Page:
    """Memories that fit in a budget, and their text."""

    def __init__(self, place: Place, budget: int) -> None:
        self.place = place
        self.budget = budget
        self.memories: list[Memory] = []
        self._used = count_tokens(self._text())
        self._more = False

    def add(self, memory: Memory, limit: int) -> bool:
        """Add as much as keeps the page within `limit`, and say whether that was all of it."""
        cost = count_tokens(self._entry(memory))
        fits = self._used + cost <= limit
        if not fits:
            self._more = True
            left = limit - self._used - count_tokens(self._entry(replace(memory, text="")))
            shorten = fit_tokens if memory.kind == "drawer" else _whole_statements
            memory = replace(memory, text=shorten(memory.text, left) if left >= _SMALLEST_PART else "")
            cost = count_tokens(self._entry(memory))
        if memory.text:
            self.memories.append(memory)
            self._used += cost
        return fits

    def finish(self) -> Recollection:
        while self.memories and count_tokens(self._text()) > self.budget:  # the parts may not add up exactly
            self.memories.pop()
            self._more = True
        self.memories.sort(key=_newness, reverse=True)
        text = fit_tokens(self._text(), self.budget)
        return Recollection(
            wing=self.place.wing,
            room=self.place.room or None,
            text=text,
            tokens=count_tokens(text),
            memories=tuple(self.memories),
            more=self._more,
        )

    def _text(self) -> str:
        return f"{self.place}, newest first\n" + "".join(map(self._entry, self.memories))

    def _entry(self, memory: Memory) -> str:
        day = iso_day(memory.date)
        room = "" if memory.room == self.place.room else f" {memory.room}"
        changed = f", since changed by {memory.overridden_by}" if memory.overridden_by else ""
        return f"\n[{day}{room} {memory.id}{changed}]\n{memory.text}\n"


def _newness(memory: Memory) -> float:
    return memory.date.timestamp() if memory.date else float("-inf")


def _whole_statements(text: str, budget: int) -> str:
    """Half a statement could say the opposite, so a closet is cut between two."""
    opening = fit_tokens(text, budget)
    return opening[: max(opening.rfind(" | "), opening.rfind("\n"), 0)]


def _add_raw(db: sqlite3.Connection, page: _Page, since: float) -> list[int]:
    """Add the drawers spoken in since then. Returns those that were added whole."""
    where, values = in_place(*page.place)
    older = db.execute(f"SELECT 1 FROM closets WHERE {where} AND time < ? LIMIT 1", (*values, since)).fetchone()
    limit = int(page.budget * _RAW_SHARE) if older else page.budget
    rows = db.execute(
        f"SELECT n FROM drawers WHERE {where} AND time > ? ORDER BY time DESC, conversation, position", (*values, since)
    )
    whole = []
    for (n,) in rows.fetchall():
        drawer = drawers_by_number(db, [n])[n]
        memory = Memory(kind="drawer", id=drawer.id, date=drawer.date, room=drawer.room, text=drawer.text.strip())
        if not page.add(memory, limit):
            break
        whole.append(n)
    return whole


def _closets(db: sqlite3.Connection, place: Place, shown: list[int]) -> Iterator[Memory]:
    """The closets of the place's drawers. A merged closet may itself be filed in another room."""
    where, values = in_place(*place, "d")
    rows = db.execute(
        "SELECT c.id, c.time, min(d.room), c.text, (SELECT newer.id FROM closet_links l"
        " JOIN closets newer ON newer.n = l.closet WHERE l.target = c.n AND l.kind = 'overrides'"
        " AND newer.time >= c.time ORDER BY newer.time DESC, newer.id LIMIT 1)"
        " FROM drawers d JOIN closet_drawers cd ON cd.drawer = d.n JOIN closets c ON c.n = cd.closet"
        f" WHERE {where} AND d.n NOT IN {LISTED} GROUP BY c.n ORDER BY c.time DESC, c.weight DESC, c.id",
        (*values, listed(shown)),
    )
    for key, time, room, text, newer in rows.fetchall():
        yield Memory(kind="closet", id=key, date=to_datetime(time), room=room, text=text, overridden_by=newer)


def _summaries(db: sqlite3.Connection, place: Place, shown: list[Memory]) -> Iterator[Memory]:
    """A line for each conversation of which nothing else would be said."""
    where, values = in_place(*place, "d")
    rows = db.execute(
        "SELECT d.id, d.time, d.room, s.text, min(d.position) FROM drawers d"
        " JOIN summaries s ON s.conversation = d.conversation LEFT JOIN closet_drawers cd ON cd.drawer = d.n"
        f" WHERE {where} GROUP BY d.conversation HAVING count(cd.closet) = 0 AND NOT total(d.id IN {LISTED})"
        " ORDER BY d.time DESC, d.id",
        (*values, listed(memory.id for memory in shown)),
    ).fetchall()
    return (Memory(kind="summary", id=row[0], date=to_datetime(row[1]), room=row[2], text=row[3]) for row in rows)
