"""Writing findings to the `facts` table."""

import sqlite3
from collections.abc import Iterable

from palace.formats.store.sql import LISTED, listed
from palace.pipeline.facts.evidence.weighing import Finding

TERM_SEPARATOR = "\t"

_OF_CONVERSATIONS = f"drawer IN (SELECT n FROM drawers WHERE conversation IN {LISTED})"
_INSERT = (
    "INSERT INTO facts (statement, terms, shares, weight, chats, confirmed, drawer, subject, predicate, object, reason,"
    " single, valid_from, due, tag, slot, ousts, retires) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
)
_UPDATE = "UPDATE facts SET statement = ?, terms = ?, shares = ?, weight = ?, chats = ?, confirmed = ? WHERE n = ?"

_Key = tuple[str, str, str, int | None]


def delete_facts(db: sqlite3.Connection, conversations: list[int] | None) -> None:
    """Those of these conversations, or all."""
    for table in ("facts", "suspected_changes"):
        if conversations is None:
            db.execute(f"DELETE FROM {table}")
        else:
            db.execute(f"DELETE FROM {table} WHERE {_OF_CONVERSATIONS}", (listed(conversations),))


def save_suspected(db: sqlite3.Connection, changes: Iterable[tuple[str, str, float, int]]) -> None:
    db.executemany("INSERT OR REPLACE INTO suspected_changes (old, new, chance, drawer) VALUES (?, ?, ?, ?)", changes)


def save_facts(db: sqlite3.Connection, conversations: list[int], findings: Iterable[Finding]) -> None:
    """What was found in these conversations. A fact that they already had stays, and is weighed anew.

    A change or an identity keeps its weight even if it is not found again, since its evidence may lie in other chats.
    """
    chosen = (listed(conversations),)
    timed = "(slot != '' AND ousts) OR retires != ''"
    query = f"SELECT n, subject, predicate, object, {timed}, drawer FROM facts WHERE {_OF_CONVERSATIONS}"
    known = {_key(*row): n for n, *row in db.execute(query, chosen)}
    db.execute(
        f"UPDATE facts SET weight = 0 WHERE retires = '' AND tag NOT IN ('ME', 'TEAM') AND {_OF_CONVERSATIONS}", chosen
    )
    for key, f in _once_each(findings).items():
        said = f.sentence.remark
        shares = " ".join(f"{share:.2f}" for share in f.shares)
        weighing = f.statement, TERM_SEPARATOR.join(f.terms), shares, round(f.weight, 4), f.chats, f.confirmed
        if key in known:
            db.execute(_UPDATE, (*weighing, known[key]))
        else:
            claim = said.drawer, f.subject, f.predicate, f.object, f.reason, f.slot == f.predicate and f.ousts
            db.execute(_INSERT, (*weighing, *claim, said.time, f.due, f.tag, f.slot, f.ousts, f.retires))


def _once_each(findings: Iterable[Finding]) -> dict[_Key, Finding]:
    """What is said twice stands once, from when it was first said, at the greater weight."""
    kept: dict[_Key, Finding] = {}
    for f in sorted(findings, key=lambda finding: (finding.sentence.chat, finding.sentence.remark.turn)):
        first = kept.setdefault(
            _key(f.subject, f.predicate, f.object, (f.slot and f.ousts) or f.retires, f.sentence.remark.drawer), f
        )
        if f.weight > first.weight:
            first.statement, first.terms, first.weight = f.statement, f.terms, f.weight
            first.shares, first.chats, first.confirmed = f.shares, f.chats, f.confirmed
    return kept


def _key(subject: str, predicate: str, value: str, timed: object, drawer: int) -> _Key:
    """A fact that ends others counts each time, since another may have held in between."""
    return subject, predicate, value.casefold(), drawer if timed else None
