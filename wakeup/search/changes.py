"""The values that were replaced, according to the facts."""

import re
import sqlite3
from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

from palace.formats.store.facts import Held, load_facts
from palace.formats.store.sql import LISTED, listed
from palace.wakeup.search.question import folded

_SHORTEST_NAME = 2


class Change(NamedTuple):
    old: str
    new: str
    time: float
    wing: str
    old_drawer: int | None
    new_drawer: int | None
    new_drawer_id: str | None
    reason: str


def mentions(text: str, value: str) -> bool:
    """Whether `text`, which has been through `folded`, holds `value` as whole words."""
    plain = folded(value)
    return plain in text and bool(re.search(rf"(?<![a-z0-9]){re.escape(plain)}(?![a-z0-9])", text))


def load_changes(db: sqlite3.Connection) -> list[Change]:
    """Oldest first, with the user's corrections applied."""
    any_ended = "SELECT EXISTS (SELECT 1 FROM facts WHERE replaced_by) OR EXISTS (SELECT 1 FROM fact_entries)"
    facts = load_facts(db) if db.execute(any_ended).fetchone()[0] else []
    by_value: dict[str, list[Held]] = defaultdict(list)
    for fact in facts:
        by_value[fact.object].append(fact)
    ended = [fact for fact in facts if fact.replaced_by and fact.replaced_by != fact.object]
    wings = dict(db.execute(f"SELECT n, wing FROM drawers WHERE n IN {LISTED}", (listed(f.drawer for f in ended),)))
    changes = []
    for old in ended:
        if old.end is not None and old.replaced_by in by_value:
            end = old.end
            new = min(by_value[old.replaced_by], key=lambda fact: abs((fact.start or 0) - end))
            wing = wings.get(old.drawer, "")
            changes.append(Change(old.object, new.object, end, wing, old.drawer, new.drawer, new.drawer_id, new.reason))
    return sorted(changes, key=lambda change: change.time)


class Changes:
    """The changes that had happened by a given time."""

    def __init__(self, changes: list[Change], now: float) -> None:
        self._changes = changes[: bisect_right(changes, now, key=lambda change: change.time)]

    def successors(self, drawers: set[int]) -> set[int]:
        """The drawers that state what replaced a value of these."""
        return {c.new_drawer for c in self._changes if c.old_drawer in drawers and c.new_drawer}

    def overtaking(self, drawer: int, wing: str, time: float | None, passage: str) -> list[Change]:
        """The later changes to values that a passage names. In another wing, a name may stand for something else."""
        text = folded(passage)
        found = {
            (change.old, change.new): change
            for change in self._changes
            if (change.old_drawer == drawer or (change.wing == wing and _is_name(change.old)))
            and (time or 0) < change.time
            and change.new_drawer != drawer
            and mentions(text, change.old)
        }
        return list(found.values())


def _is_name(value: str) -> bool:
    """A bare number means something only where it was stated."""
    return sum(map(str.isalpha, value)) >= _SHORTEST_NAME
