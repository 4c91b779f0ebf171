"""The values that were replaced, according to the facts."""

import re
import sqlite3
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from palace.formats.store.facts import Held
from palace.wakeup.search.question import cue, folded

_SHORTEST_NAME = 3
_LONGEST_VALUE = 40
_LATEST_CHANGES = 10
_MOST_SUSPICIONS = 300
_SUCCESSION = "replaces"
"""The predicate of a fact whose subject took over from its object."""


class KnownChange(NamedTuple):
    old: str
    new: str
    time: float
    old_drawer: int | None
    new_drawer: int | None
    new_drawer_id: str | None
    reason: str


class Suspicion(NamedTuple):
    """A change that may have taken place."""

    old: str
    new: str
    chance: float


def mentions(text: str, value: str) -> bool:
    """Whether `text`, which has been through `folded`, holds `value` as whole words."""
    return position(text, value) is not None


def position(text: str, value: str) -> int | None:
    """Where `mentions` finds it. A title such as "Dr" may be left out."""
    plain = _bare(value)
    found = plain in text and re.search(rf"(?<![a-z0-9]){re.escape(plain)}s?(?![a-z0-9])", text)
    return found.start() if found else None


@lru_cache(maxsize=4096)
def _bare(value: str) -> str:
    return re.sub(cue("title"), "", folded(value)) or folded(value)


def stated_changes(facts: list[Held]) -> list[KnownChange]:
    """Oldest first, with the user's corrections applied."""
    changes = []
    for old, new, value in _pairs(facts):
        time = (new.start if old is new else old.end) or 0
        changes.append(KnownChange(old.object, value, time, old.drawer, new.drawer, new.drawer_id, new.reason))
    return sorted(changes, key=lambda change: change.time)


def load_suspicions(db: sqlite3.Connection, now: float) -> list[Suspicion]:
    """The likeliest of those that had come about by `now`."""
    query = (
        "SELECT old, new, chance FROM suspected_changes JOIN drawers d ON d.n = drawer"
        " WHERE coalesce(d.time, 0) <= ? ORDER BY chance DESC, old, new LIMIT ?"
    )
    return list(map(Suspicion._make, db.execute(query, (now, _MOST_SUSPICIONS))))


def _pairs(facts: list[Held]) -> Iterator[tuple[Held, Held, str]]:
    """Each old fact, the new one and the new value. A remark that ended only for naming an old value is no change."""
    by_value: dict[tuple[str, str], list[Held]] = defaultdict(list)
    for fact in facts:
        by_value[fact.predicate, fact.object].append(fact)
    for old in facts:
        if old.predicate == _SUCCESSION and not old.void:
            yield old, old, old.subject
        elif old.replaced_by and old.replaced_by != old.object and len(old.object) <= _LONGEST_VALUE:
            gaps = [(abs((new.start or 0) - (old.end or 0)), new) for new in by_value[old.predicate, old.replaced_by]]
            if gaps:
                yield old, min(gaps, key=lambda gap: gap[0])[1], old.replaced_by


class Changes:
    """The changes that had happened by a given time."""

    def __init__(self, changes: list[KnownChange], now: float, suspicions: list[Suspicion]) -> None:
        self.suspicions = suspicions
        self._changes = changes[: bisect_right(changes, now, key=lambda change: change.time)]

    def causes(self, question: str) -> dict[int, float]:
        """The drawers in which the changes were made that a question may be about, and how surely it is."""
        plain = folded(question)
        named = [c for c in self._changes if any(is_name(v) and mentions(plain, v) for v in (c.old, c.new))]
        if named:
            return {change.new_drawer: 1 for change in named if change.new_drawer}
        latest = self._changes[-_LATEST_CHANGES:] if re.search(cue("change"), plain) else []
        return {change.new_drawer: 0.4 for change in latest if change.new_drawer}

    def overtaking(self, drawer: int, time: float | None, passage: str) -> list[KnownChange]:
        """The later changes to values that a passage names."""
        text = folded(passage)
        found = {
            (change.old, change.new): change
            for change in self._changes
            if (time or 0) < change.time
            and change.new_drawer != drawer
            and (change.old_drawer == drawer or is_name(change.old))
            and mentions(text, change.old)
        }
        return list(found.values())


def is_name(value: str) -> bool:
    """A sum, a date or a word as short as "Go" is known for the same value only where it was stated."""
    return len(value.encode()) >= _SHORTEST_NAME and not re.search(r"(?<![A-Za-z])\d", value)
