"""Reading facts: the mined ones, with what the user entered laid over them."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from math import inf

from palace.formats.cues import load_cues
from palace.formats.times import to_datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    subject: str
    predicate: str
    object: str
    valid_from: datetime | None
    valid_to: datetime | None
    current: bool
    origin: str
    """`mined` or `entered`."""
    drawer_id: str | None
    statement: str
    reason: str
    replaced_by: str | None
    """The value that ended this one."""

    def period(self) -> str:
        """When it held, in words."""
        start, end = (f"{moment:%Y-%m-%d}" if moment else "" for moment in (self.valid_from, self.valid_to))
        if start and end:
            return f"{start} to {end}"
        return f"until {end}" if end else f"since {start}" if start else "undated"


@dataclass(slots=True)
class Held:
    """A fact and the time in which it held, in seconds: from `start` up to, but not including, `end`."""

    subject: str
    predicate: str
    object: str
    statement: str
    start: float | None
    end: float | None
    n: int | None = None
    """Its row in `facts`; None if it was entered."""
    single: bool = False
    reason: str = ""
    due: float | None = None
    drawer: int | None = None
    drawer_id: str | None = None
    replaced_by: str | None = None
    corrected: bool = False
    """An entry ended it, or stands in its place."""

    @property
    def void(self) -> bool:
        """An entry rules out all of its time."""
        return self.start is not None and self.end is not None and self.end <= self.start and self.corrected

    def holds(self, moment: float) -> bool:
        return (self.start is None or self.start <= moment) and (self.end is None or moment < self.end)

    def overlaps(self, other: "Held") -> bool:
        starts = [-inf if fact.start is None else fact.start for fact in (self, other)]
        return max(starts) < min(inf if fact.end is None else fact.end for fact in (self, other))

    def public(self, now: float) -> Fact:
        return Fact(
            subject=self.subject,
            predicate=self.predicate,
            object=self.object,
            valid_from=to_datetime(self.start),
            valid_to=to_datetime(self.end),
            current=self.holds(now),
            origin="entered" if self.n is None else "mined",
            drawer_id=self.drawer_id,
            statement=self.statement,
            reason=self.reason,
            replaced_by=self.replaced_by,
        )


class Names:
    """Resolves an alias to its entity, ignoring case."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._names: dict[str, str] = dict(db.execute("SELECT alias, name FROM entities"))

    def key(self, name: str) -> str:
        folded = name.strip().casefold()
        return self._names.get(folded, folded).casefold()


def predicate_key(predicate: str) -> str:
    """`Works on`, `works-on` and `works_on` are one predicate."""
    return "_".join(predicate.casefold().replace("-", " ").replace("_", " ").split())


def load_facts(db: sqlite3.Connection) -> list[Held]:
    """Every fact, oldest first, including mined ones that an entry made void."""
    rows = db.execute(
        "SELECT f.subject, f.predicate, f.object, f.statement, f.valid_from, f.valid_to, f.n, f.single, f.reason,"
        " f.due, f.drawer, d.id, (SELECT object FROM facts WHERE n = f.replaced_by)"
        " FROM facts f JOIN drawers d ON d.n = f.drawer ORDER BY f.n"
    )
    facts = [Held(*row) for row in rows]
    entries = db.execute(
        "SELECT action, subject, predicate, object, valid_from, valid_to, time FROM fact_entries ORDER BY n"
    ).fetchall()
    if entries:
        names = Names(db)
        singles = {name for table in load_cues("graph").values() for name in table["single"]}
        slots: dict[tuple[str, str], list[Held]] = defaultdict(list)
        for fact in facts:
            slots[names.key(fact.subject), predicate_key(fact.predicate)].append(fact)
        for action, subject, predicate, value, start, end, time in entries:
            slot = slots[names.key(subject), predicate_key(predicate)]
            same = [fact for fact in slot if names.key(fact.object) == names.key(value)]
            if action == "end":
                _end(same, end, time)
                continue
            single = predicate_key(predicate) in singles or any(fact.single for fact in slot)
            statement = f"{subject} {predicate.replace('_', ' ')} {value}"
            entered = Held(subject, predicate, value, statement, start, end, single=single)
            if _add(entered, same, [fact for fact in slot if single and fact not in same], time):
                slot.append(entered)
                facts.append(entered)
    return sorted(facts, key=lambda fact: -inf if fact.start is None else fact.start)


def _end(same: list[Held], end: float, entered_at: float) -> None:
    """A fact first said after the entry was made has begun anew, and stays."""
    for fact in same:
        if fact.start is None or fact.start <= max(end, entered_at):
            _close(fact, end, fact.replaced_by)


def _add(entered: Held, same: list[Held], rivals: list[Held], entered_at: float) -> bool:
    """Make room for an entered fact. False if an earlier entry already says it."""
    if entered.start is None and entered.end is None and any(fact.holds(entered_at) for fact in rivals):
        entered.start = entered_at
    for twin in (fact for fact in same if not fact.void and fact.overlaps(entered)):
        if twin.n is None:
            twin.start = min((start for start in (twin.start, entered.start) if start is not None), default=None)
            twin.end = entered.end
            entered = twin
            break
    for twin in (fact for fact in same if fact.n is not None and fact.overlaps(entered)):
        entered.drawer, entered.drawer_id, entered.due = twin.drawer, twin.drawer_id, twin.due
        entered.start = twin.start if entered.start is None else entered.start
        twin.start = twin.end = twin.start or 0.0
        twin.corrected = True
    for rival in (fact for fact in rivals if fact.overlaps(entered)):
        later = rival.start is not None and (entered.start is None or rival.start > entered.start)
        if rival.n is None and later and rival.start is not None:
            _close(entered, rival.start, rival.object)
        elif entered.end is not None and (later or entered.start is None):
            rival.start = entered.end
        else:
            _close(rival, entered_at if entered.start is None else entered.start, entered.object)
    return not any(fact is entered for fact in same)


def _close(fact: Held, end: float, replaced_by: str | None) -> None:
    if fact.end is None or end < fact.end:
        fact.end = end if fact.start is None else max(end, fact.start)
        fact.replaced_by, fact.corrected = replaced_by, True
