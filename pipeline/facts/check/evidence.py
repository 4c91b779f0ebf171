"""The facts of a palace, read for comparing, and what is reported when they disagree with something."""

from dataclasses import dataclass
from functools import cached_property

from palace.formats.fact import Fact, public_fact
from palace.formats.store.core import Store
from palace.formats.store.facts import Held, Names, load_facts, predicate_key
from palace.pipeline.facts.check.gist import Gist, Reader, predicates

_REVERSED = ("owned_by", "owner", "负责人")
"""Predicates whose object is the person."""

_WEAK = ("mentions", "writes_in")
"""Mined predicates that assert too little to contradict anything."""


@dataclass(frozen=True, slots=True)
class Conflict:
    kind: str
    """`person`, `tenure`, `number`, `date`, `replaced` or `value`."""
    message: str
    evidence: tuple[Fact, ...]


class Known:
    """One fact, with its gists made when first needed."""

    def __init__(self, held: Held, reader: Reader, names: Names, now: float) -> None:
        self.held = held
        self.subject = names.key(held.subject)
        self.predicate = predicate_key(held.predicate)
        self.fact = public_fact(held, now)
        self._reader, self._now = reader, now

    def _read(self, text: str) -> Gist:
        return self._reader.read(text, self.held.start or self._now)

    @cached_property
    def whole(self) -> Gist:
        return self._read(self.held.statement.rpartition("→")[2] if self.held.due is None else self.held.statement)

    @cached_property
    def value(self) -> Gist:
        return self._read(self.held.object)

    @cached_property
    def about(self) -> Gist:
        return self._read(self.held.subject)

    @property
    def told(self) -> str:
        """Its statement, with the person whom it is about if it leaves them out."""
        unnamed = self.about.people and not self.whole.people
        return f"{self.held.subject}: {self.held.statement}" if unnamed else self.held.statement

    @cached_property
    def task(self) -> tuple[frozenset[str], frozenset[str]]:
        """Who has the task or role that this fact gives out, and its words. Empty if it gives none."""
        if self.predicate not in predicates("task"):
            return frozenset(), frozenset()
        holder, task = (self.about, self.value) if self.about.people else (self.value, self.about)
        return holder.people, task.without("attribution", "sharing")


class KnownFacts:
    def __init__(self, store: Store) -> None:
        self.now = store.now()
        with store.snapshot() as db:
            facts, self.names = load_facts(db), Names(db)
            entities = db.execute("SELECT alias, name, kind FROM entities").fetchall()
        people = {alias: name.casefold() for alias, name, kind in entities if kind in ("owner", "person")}
        for fact in facts:
            if (predicate := predicate_key(fact.predicate)) in predicates("task") | predicates("start"):
                name = _person(fact, predicate)
                people.setdefault(name.casefold(), self.names.key(name))
        self.owner = next((name.casefold() for _, name, kind in entities if kind == "owner"), "user")
        self.reader = Reader(people, self.owner)
        firm = (fact for fact in facts if fact.n is None or fact.predicate not in _WEAK)
        self.all = [Known(fact, self.reader, self.names, self.now) for fact in firm]
        self.current = [known for known in self.all if known.held.holds(self.now)]


def _person(fact: Held, predicate: str) -> str:
    """`assigned_to` is entered in both directions: the person is the side with the capital."""
    passive = predicate == "assigned_to" and fact.object[:1].isupper() and not fact.subject[:1].isupper()
    return fact.object if passive or predicate in _REVERSED else fact.subject
