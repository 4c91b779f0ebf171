"""Writing facts, suspected changes and entities."""

import sqlite3
from collections.abc import Iterable, Sequence

from palace.formats.store.facts import MINED, UNNAMED_OWNER
from palace.pipeline.facts.changes import SuspectedChange
from palace.pipeline.facts.finding import Finding
from palace.pipeline.facts.habits import Habit
from palace.pipeline.facts.history import History
from palace.pipeline.facts.people import Roster
from palace.pipeline.facts.timeline import slot_of

_LEAST_WEIGHT, _LEAST_IF_FRAMED = 0.2, 0.15
"""Anything lighter is no fact, unless it ended one. It stays a claim, and does not keep its drawer from fading."""

_PREDICATES = {"PREF": "prefers", "DEC": "decided", "NEXT": "plans", "PROJ": "is"}
_DESCRIBED = 0.45
_ENTITY_CHATS = 2
_COLUMNS = (
    "n, origin, entry, subject, predicate, object, statement, tag, reason, single, valid_from, valid_to, replaced_by,"
    " retires, due, weight, doubt, chats, confirmed, drawer"
)
_INSERT = f"INSERT INTO facts ({_COLUMNS}) VALUES ({', '.join('?' * len(_COLUMNS.split(',')))})"


def save_facts(db: sqlite3.Connection, findings: Sequence[Finding]) -> None:
    successors = {finding.replaced_by for finding in findings if _is_weighty(finding)}
    kept = [f for f in findings if (_is_weighty(f) or f in successors) and not _is_bare_name(f)]
    numbers = {finding: n for n, finding in enumerate(kept, 1)}
    db.execute("DELETE FROM fact_sources")
    db.execute("DELETE FROM facts")
    db.executemany(_INSERT, (_row(finding, numbers) for finding in kept))
    db.executemany(
        "INSERT OR IGNORE INTO fact_sources VALUES (?, ?, ?, ?, ?, ?)",
        ((numbers[finding], *source[:5]) for finding in kept for source in finding.sources),
    )


def _is_weighty(finding: Finding) -> bool:
    return finding.weight >= (_LEAST_IF_FRAMED if finding.claim.predicate else _LEAST_WEIGHT)


def _is_bare_name(finding: Finding) -> bool:
    """A name that somebody gave is evidence for who the owner is, and no fact of its own."""
    return finding.claim.predicate == "name" and finding.origin == MINED


def _row(finding: Finding, numbers: dict[Finding, int]) -> tuple[object, ...]:
    claim = finding.claim
    predicate = claim.predicate or ("deadline" if claim.due else _PREDICATES.get(claim.tag, "states"))
    single = slot_of(claim, finding.subject)[:1] == (predicate,) and predicate in ("lives_in", "works_at", "role")
    successor = numbers.get(finding.replaced_by) if finding.replaced_by else None
    return (
        *(numbers[finding], finding.origin, finding.entry, finding.subject, predicate, claim.object or claim.text),
        *(claim.text, claim.tag, claim.reason, single, finding.start, finding.end, successor, claim.old, claim.due),
        *(round(finding.weight, 3), finding.doubt, finding.chats, finding.confirmed),
        finding.sources[0].drawer if finding.sources else None,
    )


def save_habits(db: sqlite3.Connection, history: History, habits: Iterable[Habit], owner: str) -> None:
    for tag, predicate, value, text, weight, chats in habits:
        first, last = history.times[chats[0]] or None, history.times[chats[-1]] or None
        triple = MINED, None, owner, predicate, value
        drawer = _first_drawer(db, history, chats[-1])
        db.execute(
            _INSERT,
            (None, *triple, text, tag, "", 0, first, None, None, "", None, weight, "", len(chats), last, drawer),
        )


def _first_drawer(db: sqlite3.Connection, history: History, chat: int) -> int | None:
    query = "SELECT n FROM drawers WHERE conversation = ? ORDER BY position LIMIT 1"
    return next((n for (n,) in db.execute(query, (history.conversations[chat],))), None)


def save_changes(db: sqlite3.Connection, history: History, changes: Iterable[SuspectedChange]) -> None:
    db.execute("DELETE FROM suspected_changes")
    rows = [(_first_drawer(db, history, chat), old, new, round(chance, 3)) for old, new, chance, chat in changes]
    db.executemany("INSERT OR REPLACE INTO suspected_changes VALUES (?, ?, ?, ?)", [row for row in rows if row[0]])


def save_entities(
    db: sqlite3.Connection, history: History, roster: Roster, projects: Iterable[str], facts: Iterable[Finding]
) -> None:
    """A recurring name is a project if a statement says what it is. A person goes before a thing of the same name."""
    described = {
        term for fact in facts if fact.claim.tag == "PROJ" and fact.weight >= _DESCRIBED for term in fact.terms
    }
    rows = {}
    for key, spellings in history.spellings.items():
        if all(history.recurrence(word) >= _ENTITY_CHATS - 1.1 for word in key.split()):
            name = max(spellings, key=lambda spelling: (spellings[spelling], spelling))
            rows[name.casefold()] = name, "project" if key in described else "thing"
    rows |= {name.casefold(): (name, "project") for name in projects if name.strip()}
    for alias, name in roster.by_alias.items():
        if name and name != UNNAMED_OWNER:
            rows[alias] = rows[name.casefold()] = name, "owner" if name == roster.owner else "person"
    db.execute("DELETE FROM entities")
    db.executemany("INSERT INTO entities VALUES (?, ?, ?)", [(alias, *entity) for alias, entity in rows.items()])
