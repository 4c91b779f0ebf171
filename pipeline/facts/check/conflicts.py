"""Facts of the palace that disagree with each other."""

from collections import defaultdict
from collections.abc import Iterator

from palace.formats.store.core import Store
from palace.pipeline.facts.check.evidence import Conflict, Known, KnownFacts
from palace.pipeline.facts.check.gist import predicates


def list_conflicts(store: Store) -> list[Conflict]:
    evidence = KnownFacts(store)
    return [*_overruled(evidence), *_two_values(evidence), *_two_holders(evidence)]


def _overruled(evidence: KnownFacts) -> Iterator[Conflict]:
    """A chat gave another value after the user entered one. The entry stands, but may be out of date."""
    entered = {(k.subject, k.predicate, k.held.object): k for k in evidence.current if k.held.n is None}
    for mined in (known for known in evidence.all if known.held.void):
        if winner := entered.get((mined.subject, mined.predicate, mined.held.replaced_by or "")):
            message = f"you entered “{winner.held.statement}”, but a later chat says “{mined.held.statement}”"
            yield Conflict("value", message, (winner.fact, mined.fact))


def _two_values(evidence: KnownFacts) -> Iterator[Conflict]:
    slots: dict[tuple[str, str], dict[str, Known]] = defaultdict(dict)
    for known in (known for known in evidence.current if known.held.single):
        slots[known.subject, known.predicate][evidence.names.key(known.held.object)] = known
    for (_, predicate), values in slots.items():
        if len(values) > 1:
            facts = tuple(known.fact for known in values.values())
            listed = " and ".join(fact.object for fact in facts)
            yield Conflict("value", f"{facts[0].subject} has several values for {predicate}: {listed}", facts)


def _two_holders(evidence: KnownFacts) -> Iterator[Conflict]:
    """Several people may work on one project, or have one role; a task of their own is another matter."""
    tasks: dict[frozenset[str], dict[frozenset[str], Known]] = defaultdict(dict)
    for known in (known for known in evidence.current if known.predicate not in predicates("role")):
        people, words = known.task
        if people and words and known.whole.says("attribution") and not known.whole.says("sharing"):
            tasks[words][people] = known
    for holders in tasks.values():
        if len(holders) > 1:
            facts = tuple(known.fact for known in holders.values())
            yield Conflict(
                "person", "several people have one task: " + " and ".join(f"“{f.statement}”" for f in facts), facts
            )
