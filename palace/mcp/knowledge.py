"""Tools for the knowledge graph. A docstring here is what the model reads."""

from collections.abc import Callable

from palace.formats.errors import PalaceError
from palace.formats.fact import Fact, fact_days
from palace.formats.live.phrases import mentions
from palace.formats.store.facts import Names
from palace.mcp.connection import Connection
from palace.mcp.results import budgeted, counts
from palace.pipeline.facts.graph import Graph
from palace.wakeup.live.start import warm_wake_ups

_WAIT_SECONDS = 15


class Knowledge:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @property
    def _graph(self) -> Graph:
        return Graph(self._connection.store)

    def _about(self, entity: str, read: Callable[[str | None], list[Fact]]) -> list[Fact]:
        """Newest first: the facts of which it is the subject or object, or else those that mention it."""
        names = Names(self._connection.store.db)
        entity = names.owner if entity.strip().casefold() in names.selves else entity
        facts = read(entity)
        if not facts and entity.strip():
            facts = [fact for fact in read(None) if mentions(fact.statement, [entity])]
        return facts[::-1]

    def kg_query(self, entity: str, as_of: str = "") -> str:
        """Facts about a person, project, thing or 'me' that hold now, or held on as_of (YYYY-MM-DD)."""
        if facts := self._about(entity, lambda name: self._graph.query_entity(name, as_of or None)):
            return budgeted(map(_line, facts), "")
        if others := self._about(entity, self._graph.timeline):
            return f"No fact holds {'then' if as_of else 'now'}. kg_timeline has {len(others)} from other times."
        return "No fact is known. Try search."

    def kg_timeline(self, entity: str = "") -> str:
        """How facts changed, ended ones too, newest first; of one entity or all."""
        facts = self._about(entity, self._graph.timeline) if entity else self._graph.timeline()[::-1]
        return budgeted(map(_line, facts), "No fact is known.", "" if entity else "give an entity")

    def kg_stats(self) -> str:
        """Counts of entities and facts."""
        return counts(self._graph.stats())

    def kg_add(self, subject: str, predicate: str, object: str, valid_from: str = "") -> str:
        """Record a fact, such as Kai works_on Orion. It outranks mined facts."""
        fact = self._graph.add_triple(subject, predicate, object, valid_from or None)
        warm_wake_ups(self._connection.store)
        return f"Added: {_line(fact)}"

    def remember(self, text: str = "", remove: bool = False) -> str:
        """Put the user's own plain statement, such as 'I live in Oslo', in the wake-up file, ending what it contradicts. No text lists entries; remove takes one back by number."""  # noqa: E501
        from palace.pipeline.upkeep.correct import statements  # deferred: listing the tools must be quick

        store = self._connection.store
        if not text and not remove:
            entries = statements.list_entries(store)[::-1]
            lines = (f"{e.id} {e.action}: {e.text}{'' if e.current else ' (no longer holds)'}" for e in entries)
            return budgeted(lines, "There are no entries.")
        if remove:
            result = f"Took back: {statements.take_back(store, text, _WAIT_SECONDS).text}"
        else:
            result = budgeted(statements.remember(store, text, wait=_WAIT_SECONDS).lines(), "")
        warm_wake_ups(store)
        return result

    def kg_invalidate(self, subject: str, predicate: str, object: str, ended: str = "") -> str:
        """End a fact, now or on a date. It stays in the timeline."""
        facts = self._graph.invalidate(subject, predicate, object, ended or None)
        if not facts:
            raise PalaceError("No such fact holds. Give its three parts as kg_query shows them.")
        warm_wake_ups(self._connection.store)
        return budgeted((f"Ended: {_line(fact)}" for fact in facts), "")


def _line(fact: Fact) -> str:
    start, end = fact_days(fact)
    notes = [
        fact.statement if "→" in fact.statement and fact.statement != fact.object else "",
        f"from {start}" if start else "",
        f"until {end}" if end else "",
        f"then {fact.replaced_by}" if fact.replaced_by else "",
        f"why: {fact.reason}" if fact.reason else "",
    ]
    when = f" ({said})" if (said := ", ".join(filter(None, notes))) else ""
    source = fact.drawer_id if fact.origin == "mined" else fact.origin
    return f"{fact.subject} | {fact.predicate} | {fact.object}{when} [{source}]"
