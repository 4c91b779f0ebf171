"""Tools for the knowledge graph. A docstring here is what the model reads."""

from palace.formats.errors import PalaceError
from palace.formats.store.facts import Fact
from palace.mcp.connection import Connection
from palace.mcp.results import budgeted, counts, day
from palace.pipeline.graph import Graph
from palace.wakeup.live.start import warm_wake_ups


class Knowledge:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @property
    def _graph(self) -> Graph:
        return Graph(self._connection.store)

    def kg_query(self, entity: str, as_of: str = "") -> str:
        """Facts about a person, project or thing that hold now, or held on as_of (YYYY-MM-DD)."""
        facts = self._graph.query_entity(entity, as_of or None)
        return budgeted(map(_line, reversed(facts)), "No fact is known. Try search.")

    def kg_timeline(self, entity: str = "") -> str:
        """How facts changed, ended ones too, newest first; of one entity or all."""
        return budgeted(map(_line, reversed(self._graph.timeline(entity or None))), "No fact is known.")

    def kg_stats(self) -> str:
        """Counts of entities and facts."""
        return counts(self._graph.stats())

    def kg_add(self, subject: str, predicate: str, object: str, valid_from: str = "") -> str:
        """Record a fact, such as Kai works_on Orion. It outranks mined facts."""
        fact = self._graph.add_triple(subject, predicate, object, valid_from or None)
        warm_wake_ups(self._connection.store)
        return f"Added: {_line(fact)}"

    def kg_invalidate(self, subject: str, predicate: str, object: str, ended: str = "") -> str:
        """End a fact, now or on a date. It stays in the timeline."""
        facts = self._graph.invalidate(subject, predicate, object, ended or None)
        if not facts:
            raise PalaceError("No such fact holds. Give its three parts as kg_query shows them.")
        warm_wake_ups(self._connection.store)
        return budgeted((f"Ended: {_line(fact)}" for fact in facts), "")


def _line(fact: Fact) -> str:
    notes = [
        f"from {day(fact.valid_from)}" if fact.valid_from else "",
        f"until {day(fact.valid_to)}" if fact.valid_to else "",
        f"then {fact.replaced_by}" if fact.replaced_by else "",
        f"why: {fact.reason}" if fact.reason else "",
    ]
    when = f" ({said})" if (said := ", ".join(filter(None, notes))) else ""
    source = fact.drawer_id if fact.origin == "mined" else fact.origin
    return f"{fact.subject} | {fact.predicate} | {fact.object}{when} [{source}]"
