"""The knowledge graph: facts with the time in which they held."""

from datetime import date
from functools import partial

from palace.formats.errors import PalaceError
from palace.formats.fact import Fact, public_fact
from palace.formats.store.anchors import anchor
from palace.formats.store.core import Store
from palace.formats.store.corrections import has_word
from palace.formats.store.facts import ENTERED, Held, Names, load_facts, predicate_key
from palace.formats.text import one_line, valid
from palace.formats.times import iso_day, parse_moment
from palace.pipeline.record.redact import redact

When = str | date | None
_LONGEST_PART = 500


class Graph:
    """Dates are ISO 8601 text, dates or datetimes. Names match in any case, and by their aliases."""

    def __init__(self, store: Store, *, utc: bool = False) -> None:
        """With `utc`, a date that is given is a day in UTC, and not the user's."""
        self._store = store
        self._moment = partial(parse_moment, utc=utc)

    def add_triple(
        self, subject: str, predicate: str, object: str, valid_from: When = None, valid_to: When = None
    ) -> Fact:
        """Enter a fact. It outranks what is mined, and survives a rebuild."""
        triple = _checked(subject, predicate, object)
        start, end = (self._moment(when) if when else None for when in (valid_from, valid_to))
        if start is not None and end is not None and end <= start:
            raise PalaceError(f"A fact must end ({iso_day(end)}) after it starts ({iso_day(start)})")
        with self._store.transaction():
            self._enter("add", triple, start, end)
            entered = [fact for fact in self._matching(triple) if fact.n is None]
        asked = Held(*triple, "", start, end)
        return public_fact(
            next((fact for fact in entered[::-1] if fact.overlaps(asked)), entered[-1]), self._store.now()
        )

    def invalidate(self, subject: str, predicate: str, object: str, ended: When = None) -> list[Fact]:
        """End a fact, mined or entered, at `ended` or now. Returns what it ended: nothing, if no such fact held."""
        triple = _checked(subject, predicate, object)
        end = self._moment(ended) if ended else self._store.now()
        with self._store.transaction():
            held = [fact for fact in self._matching(triple) if not fact.void and (fact.end is None or end < fact.end)]
            if not held:
                return []
            if all(fact.n is None and fact.start is not None and end < fact.start for fact in held) and ended:
                raise PalaceError(f"A fact must end ({iso_day(end)}) after it starts ({iso_day(held[0].start)})")
            anchor(self._store.db, "fact_entry", self._enter("end", triple, None, end), (fact.n for fact in held))
            changed = {(fact.n, fact.start) for fact in held}
            return [public_fact(f, self._store.now()) for f in self._matching(triple) if (f.n, f.start) in changed]

    def query_entity(self, name: str | None = None, as_of: When = None) -> list[Fact]:
        """The facts about `name`, or all, that hold now or that held at the end of `as_of`."""
        now = self._store.now()
        moment = self._moment(as_of, end=True) if as_of else now
        return [public_fact(fact, now) for fact in self._about(name) if fact.holds(moment)]

    def timeline(self, name: str | None = None) -> list[Fact]:
        """Every fact, or those about `name`, ended or not, oldest first."""
        return [public_fact(fact, self._store.now()) for fact in self._about(name)]

    def stats(self) -> dict[str, int]:
        """How many `entities`, `facts`, and `current`, `ended` and `entered` facts there are."""
        facts, now = self._about(None), self._store.now()
        return {
            "entities": len({fact.subject.casefold() for fact in facts}),
            "facts": len(facts),
            "current": sum(fact.holds(now) for fact in facts),
            "ended": sum(fact.end is not None and fact.end <= now for fact in facts),
            "entered": sum(fact.origin == ENTERED for fact in facts),
        }

    def _about(self, name: str | None) -> list[Held]:
        with self._store.snapshot() as db:
            facts, names = [fact for fact in load_facts(db) if not fact.void], Names(db)
        if name is None:
            return facts
        key = names.key(name)
        return [fact for fact in facts if key in (names.key(fact.subject), names.key(fact.object)) or _names(fact, key)]

    def _matching(self, triple: tuple[str, str, str]) -> list[Held]:
        names = Names(self._store.db)

        def key(subject: str, predicate: str, value: str) -> tuple[str, str, str]:
            return names.key(subject), predicate_key(predicate), names.key(value)

        return [f for f in load_facts(self._store.db) if key(f.subject, f.predicate, f.object) == key(*triple)]

    def _enter(self, action: str, triple: tuple[str, str, str], start: float | None, end: float | None) -> int | None:
        return self._store.db.execute(
            "INSERT INTO fact_entries (action, subject, predicate, object, valid_from, valid_to, time)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            (action, *triple, start, end, self._store.now()),
        ).lastrowid


def _names(fact: Held, key: str) -> bool:
    """A mined value is often a phrase, and the fact is also about whatever that names."""
    return fact.n is not None and bool(key) and has_word(fact.object.casefold(), key)


def _checked(subject: str, predicate: str, value: str) -> tuple[str, str, str]:
    parts = [one_line(redact(valid(part))) for part in (subject, predicate, value)]
    if not all(0 < len(part) <= _LONGEST_PART for part in parts):
        raise PalaceError(f"A fact needs a subject, a predicate and an object, each of 1 to {_LONGEST_PART} characters")
    if "[REDACTED:" in (joined := redact(f"{parts[1]}={parts[2]}")) and joined.startswith(f"{parts[1]}="):
        parts[2] = joined.removeprefix(f"{parts[1]}=")  # such as the predicate `password`
    return parts[0], parts[1], parts[2]
