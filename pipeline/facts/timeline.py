"""Facts in time: a newer value ends an older one, in the order in which they were said."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from palace.formats.store.sql import LISTED, listed
from palace.pipeline.facts.evidence.weighing import Finding

TERM_SEPARATOR = "\t"

_INSERT = (
    "INSERT INTO facts (subject, predicate, object, statement, reason, single, valid_from, due, drawer, tag, slot,"
    " retires, terms, weight, chats, confirmed) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
)


class _Row(NamedTuple):
    n: int
    subject: str
    predicate: str
    object: str
    slot: str
    due: float | None
    retires: str
    terms: str
    start: float | None
    end: float | None
    replaced_by: int | None


def replace_facts(db: sqlite3.Connection, conversations: list[int], findings: Iterable[Finding]) -> None:
    """These conversations' facts become `findings`. What is said twice stands once, from when it was first said."""
    db.execute(
        f"DELETE FROM facts WHERE drawer IN (SELECT n FROM drawers WHERE conversation IN {LISTED})",
        (listed(conversations),),
    )
    kept: dict[tuple[str, str, str, str], Finding] = {}
    for finding in sorted(findings, key=lambda finding: (finding.sentence.chat, finding.sentence.remark.turn)):
        again = str(finding.sentence.chat) if finding.slot or finding.retires else ""  # it may have ended in between
        first = kept.setdefault((finding.subject, finding.predicate, finding.object.casefold(), again), finding)
        if finding.weight > first.weight:
            first.statement, first.terms, first.weight = finding.statement, finding.terms, finding.weight
            first.chats, first.confirmed = finding.chats, finding.confirmed
    db.executemany(_INSERT, map(_columns, kept.values()))


def _columns(f: Finding) -> tuple[object, ...]:
    said = f.sentence.remark
    single = bool(f.slot) and f.slot == f.predicate
    head = f.subject, f.predicate, f.object, f.statement, f.reason, single, said.time, f.due, said.drawer
    return *head, f.tag, f.slot, f.retires, TERM_SEPARATOR.join(f.terms), round(f.weight, 4), f.chats, f.confirmed


def settle_timeline(db: sqlite3.Connection) -> None:
    """Work out every fact's end afresh, and write those that differ."""
    rows = [
        _Row._make(row)
        for row in db.execute(
            "SELECT f.n, subject, predicate, object, slot, due, retires, terms, valid_from, valid_to, replaced_by FROM facts f"
            " JOIN drawers d ON d.n = drawer ORDER BY valid_from, d.id, f.n"
        )
    ]
    enders: dict[int, _Row] = {}
    holders: dict[tuple[str, str, str], list[_Row]] = defaultdict(list)
    by_term: dict[str, list[_Row]] = defaultdict(list)
    retired: dict[str, _Row] = {}
    retiring = {row.retires for row in rows}
    for row in rows:
        terms = [term for term in row.terms.split(TERM_SEPARATOR) if term and term in retiring]
        if row.slot:
            held = holders["" if row.predicate in ("deadline", "amount") else row.subject, row.predicate, row.slot]
            for older in held if held and (held[-1].due or held[-1].object) != (row.due or row.object) else ():
                enders.setdefault(older.n, row)
            held[:] = [*(older for older in held if older.n not in enders), row]
        if row.retires:
            for term in terms[:1]:
                retired.pop(term, None)
            for older in by_term.pop(row.retires, ()):
                enders.setdefault(older.n, row)
            retired[row.retires] = row
        for term in terms:
            if term in retired and retired[term].predicate != "ended":
                enders.setdefault(row.n, retired[term])
            by_term[term].append(row)
    updates = []
    for row in rows:
        ender = enders.get(row.n)
        ending = (max(ender.start or 0.0, row.start or 0.0), ender.n) if ender else (None, None)
        if ending != (row.end, row.replaced_by):
            updates.append((*ending, row.n))
    db.executemany("UPDATE facts SET valid_to = ?, replaced_by = ? WHERE n = ?", updates)
