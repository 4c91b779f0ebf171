"""Reading facts, with what the user entered laid over them. Everything that shows a fact reads it here.

Hooks import this, so it needs only the standard library, and no dataclasses.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from math import inf

from palace.formats.cues import load_cues
from palace.formats.store.anchors import Anchored, anchored
from palace.formats.store.corrections import corrections, is_muted
from palace.formats.store.sql import LISTED, listed

MINED, REFINED, ENTERED = "mined", "refined", "entered"
KEPT, DROPPED, IMPORTED = "kept", "dropped", "imported"
UNNAMED_OWNER = "user"
TOPIC = "TOPIC"
NAME = "NAME"
"""In place of a line's tag, this marks a row of `statements` whose text is the owner's name."""

STANDING = 0.5
"""A fact of this weight is sure enough to state unasked."""

_FIELDS = {
    "n": "f.n", "origin": "f.origin", "entry": "f.entry", "single": "f.single", "reason": "f.reason", "due": "f.due",
    "tag": "f.tag", "weight": "f.weight", "doubt": "f.doubt", "chats": "f.chats", "confirmed": "f.confirmed",
    "retires": "f.retires", "successor": "f.replaced_by", "drawer": "f.drawer", "drawer_id": "d.id",
    "conversation": "d.conversation", "wing": "coalesce(nullif(s.wing, ''), d.wing, '')",
    "room": "coalesce(d.room, '')", "replaced_by": "(SELECT object FROM facts WHERE n = f.replaced_by)",
    "action": "coalesce(s.action, '')", "made_for": "coalesce(s.wing, '')", "entered_at": "coalesce(s.time, 0)",
}  # fmt: skip


class Held:
    """A fact and the time in which it held, in seconds: from `start` up to, but not including, `end`."""

    n: int | None = None
    """Its row in `facts`, whose schema explains most fields; None if it was entered as a triple."""
    origin = ENTERED
    entry: int | None = None
    action = made_for = ""
    """Those of its row in `statements`: what was done, and for which wing. A triple is `entered` or `imported`."""
    entered_at = 0.0
    single = False
    reason = doubt = retires = wing = room = ""
    tag = "FACT"
    weight = 1.0
    chats = 1
    due: float | None = None
    confirmed: float | None = None
    drawer: int | None = None
    drawer_id: str | None = None
    conversation: int | None = None
    successor: int | None = None
    replaced_by: str | None = None
    corrected = False
    """An entry ended it, or stands in its place."""
    muted = False
    """The user muted or dropped it. It stays in the graph, and is never stated unasked."""

    def __init__(
        self, subject: str, predicate: str, value: str, statement: str, start: float | None, end: float | None
    ) -> None:
        self.subject, self.predicate, self.object, self.statement = subject, predicate, value, statement
        self.start, self.end = start, end

    @property
    def void(self) -> bool:
        """An entry rules out all of its time."""
        return self.start is not None and self.end is not None and self.end <= self.start and self.corrected

    def holds(self, moment: float) -> bool:
        return (self.start is None or self.start <= moment) and (self.end is None or moment < self.end)

    def may_be_stated(self, moment: float) -> bool:
        return self.holds(moment) and not self.doubt and not self.muted

    def overlaps(self, other: "Held") -> bool:
        starts = [-inf if fact.start is None else fact.start for fact in (self, other)]
        return max(starts) < min(inf if fact.end is None else fact.end for fact in (self, other))


class Names:
    """Resolves an alias to its entity, ignoring case. "me" and "I" are the owner."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        row = db.execute("SELECT name FROM entities WHERE kind = 'owner' LIMIT 1").fetchone()
        self.owner: str = row[0] if row else UNNAMED_OWNER
        self.is_named = row is not None
        self.selves = {word for table in load_cues("graph").values() for word in table["owner"]}
        self._keys = dict.fromkeys(self.selves, self.owner.casefold())

    def key(self, name: str) -> str:
        folded = name.strip().casefold()
        if folded not in self._keys:
            row = self._db.execute("SELECT name FROM entities WHERE alias = ?", (folded,)).fetchone()
            self._keys[folded] = row[0].casefold() if row else folded
        return self._keys[folded]

    def is_owner(self, name: str) -> bool:
        return self.key(name) == self.owner.casefold()


def predicate_key(predicate: str) -> str:
    """`Works on`, `works-on` and `works_on` are one predicate."""
    return "_".join(predicate.casefold().replace("-", " ").replace("_", " ").split())


def load_facts(db: sqlite3.Connection) -> list[Held]:
    """Every fact, oldest first, including mined ones that an entry made void."""
    rows = db.execute(
        f"SELECT f.subject, f.predicate, f.object, f.statement, f.valid_from, f.valid_to, {', '.join(_FIELDS.values())}"
        " FROM facts f LEFT JOIN drawers d ON d.n = f.drawer LEFT JOIN statements s ON s.n = f.entry ORDER BY f.n"
    )
    facts = []
    for row in rows:
        facts.append(fact := Held(*row[:6]))
        vars(fact).update(zip(_FIELDS, row[6:], strict=True))
    anchors = anchored(db)
    _apply_entries(db, facts, anchors)
    _apply_mutes(db, facts, anchors)
    _apply_drops(db, facts, anchors)
    return sorted(facts, key=lambda fact: -inf if fact.start is None else fact.start)


def source_drawers(db: sqlite3.Connection, facts: Iterable[Held]) -> list[int]:
    """Where the facts were said: first where each has its wording from, then the latest."""
    numbers = [(fact.n, fact.drawer) for fact in facts]
    query = f"SELECT drawer FROM fact_sources WHERE fact IN {LISTED} ORDER BY time DESC"
    others = (drawer for (drawer,) in db.execute(query, (listed(n for n, _ in numbers),)))
    return list(dict.fromkeys([*(drawer for _, drawer in numbers if drawer), *others]))


def plainly_said(db: sqlite3.Connection, least: float) -> set[int]:
    """The facts that the user told an assistant in words at least this likely to be their own, and to stand alone."""
    rows = db.execute(
        "SELECT s.fact FROM facts f JOIN fact_sources s ON (s.fact, s.drawer) = (f.n, f.drawer)"
        " JOIN claims k ON (k.drawer, k.message, k.start, k.end) = (s.drawer, s.message, s.start, s.end)"
        " WHERE k.plain >= ? AND k.role != 'person'",
        (least,),
    )
    return {n for (n,) in rows}


def _apply_mutes(db: sqlite3.Connection, facts: list[Held], anchors: Anchored) -> None:
    """A mute goes by its words, and by what it hid when it was made."""
    mutes = [mute.text for mute in corrections(db, "mute")]
    for fact in facts if mutes else ():
        fact.muted = is_muted(fact.statement, mutes) or (fact.n in anchors.muted and fact.origin != ENTERED)


def _apply_drops(db: sqlite3.Connection, facts: list[Held], anchors: Anchored) -> None:
    """A dropped statement stays out in the same words from anywhere, and in like words from the same passage.

    A fact that began after the drop, as with a move back to an old home, is news.
    """
    query = "SELECT n, text, time FROM statements WHERE action = 'dropped' AND tag != ?"
    dropped = db.execute(query, (NAME,)).fetchall()
    if not dropped:
        return
    from palace.formats.repeats import content_of, repeats  # deferred: start-up time

    unwanted = [(content_of(text), anchors.dropped.get(n, ()), time) for n, text, time in dropped]
    for fact in (fact for fact in facts if fact.origin != ENTERED and not fact.muted):
        said = content_of(fact.statement)
        for other, nearby, time in unwanted:
            alike = fact.n in nearby and 2 * len(said.words & other.words) >= min(len(said.words), len(other.words))
            fact.muted |= alike or ((fact.start or 0) <= time and repeats(said, other) and repeats(other, said))


def _apply_entries(db: sqlite3.Connection, facts: list[Held], anchors: Anchored) -> None:
    entries = db.execute(
        "SELECT n, action, subject, predicate, object, valid_from, valid_to, time, service FROM fact_entries ORDER BY n"
    ).fetchall()
    if not entries:
        return
    names = Names(db)
    singles = {name for table in load_cues("graph").values() for name in table["single"]}
    slots: dict[tuple[str, str], list[Held]] = defaultdict(list)
    keys = {subject: names.key(subject) for subject in {fact.subject for fact in facts}}
    for fact in facts:
        slots[keys[fact.subject], fact.predicate].append(fact)
    for n, action, subject, predicate, value, start, end, time, service in entries:
        slot = slots[names.key(subject), predicate_key(predicate)]
        same = [fact for fact in slot if names.key(fact.object) == names.key(value)]
        if action == "end":
            covered = anchors.ended.get(n, ())
            for fact in [*same, *(fact for fact in facts if covered and fact.n in covered and fact not in same)]:
                if again := _end(fact, end, time):
                    slots[keys[again.subject], again.predicate].append(again)
                    facts.append(again)
            continue
        single = predicate_key(predicate) in singles or any(fact.single for fact in slot)
        subject = names.owner if subject.casefold() in names.selves else subject
        entered = Held(subject, predicate, value, f"{subject} {predicate.replace('_', ' ')} {value}", start, end)
        entered.single, entered.confirmed, entered.entered_at = single, time, time
        entered.action = IMPORTED if service else ENTERED
        if _add(entered, same, [fact for fact in slot if single and fact not in same], time):
            slot.append(entered)
            facts.append(entered)


def _end(fact: Held, end: float, entered_at: float) -> Held | None:
    """A fact that is said after the entry was made has begun anew. If also said before, it is a second fact."""
    made = max(end, entered_at)
    if fact.start is not None and fact.start > made:
        return None
    again = copy(fact) if fact.n is not None and (fact.confirmed or 0) > made and fact.holds(made) else None
    _close(fact, end, fact.replaced_by)
    if again:
        again.start = again.confirmed
    return again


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
        if rival.origin == ENTERED and later and rival.start is not None:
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
