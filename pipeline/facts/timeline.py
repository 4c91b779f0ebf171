"""Facts in time: a newer value ends an older one, in the order in which they were said."""

import sqlite3
from collections import defaultdict
from typing import NamedTuple

from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.language import language_of
from palace.pipeline.facts.saving import TERM_SEPARATOR

_PERSONAL = ("role", "relation", "works_at", "lives_in", "tenure")
"""Each person has these slots. The others are the same whoever speaks."""


class _Row(NamedTuple):
    n: int
    subject: str
    predicate: str
    object: str
    slot: str
    ousts: bool
    due: float | None
    retires: str
    terms: str
    start: float | None
    end: float | None
    replaced_by: int | None


def settle_timeline(db: sqlite3.Connection) -> None:
    """Work out every fact's end afresh, and write those that differ."""
    query = (
        "SELECT f.n, subject, predicate, object, slot, ousts, due, retires, terms, valid_from, valid_to, replaced_by"
        " FROM facts f JOIN drawers d ON d.n = drawer ORDER BY valid_from, d.id, retires != '', statement"
    )
    rows = list(map(_Row._make, db.execute(query)))
    enders = _by_retirement(rows) | _by_post(rows) | _by_slot(rows)
    updates = []
    for row in rows:
        ender = enders.get(row.n)
        ending: tuple[float | None, int | None] = None, None
        if ender:
            ending = max(ender.start or 0.0, row.start or 0.0), None if ender.predicate == "ended" else ender.n
        if ending != (row.end, row.replaced_by):
            updates.append((*ending, row.n))
    db.executemany("UPDATE facts SET valid_to = ?, replaced_by = ? WHERE n = ?", updates)


def _by_slot(rows: list[_Row]) -> dict[int, _Row]:
    """A slot holds one value at a time."""
    enders: dict[int, _Row] = {}
    holders: dict[tuple[str, str, str], list[_Row]] = defaultdict(list)
    for row in rows:
        if row.slot:
            held = holders[(row.subject, row.predicate, row.slot) if row.predicate in _PERSONAL else _shared(row)]
            if row.ousts:
                enders |= {older.n: row for older in held if _value(older) != _value(row)}
                held[:] = [older for older in held if older.n not in enders]
            held.append(row)
    return enders


def _shared(row: _Row) -> tuple[str, str, str]:
    """A statement, a day and whatever calls them off meet in one slot."""
    return "", row.predicate if row.predicate in ("amount", "works_on") else "", row.slot


def _by_post(rows: list[_Row]) -> dict[int, _Row]:
    """Somebody who is new to a post that one person holds at a time ends the last holder's role."""
    enders: dict[int, _Row] = {}
    holders: dict[str, list[_Row]] = defaultdict(list)
    for row in rows:
        if row.predicate == "role":
            title = fold(row.object)
            if row.ousts and row.slot and "post" in language_of(title).kinds(title):
                enders |= {older.n: row for older in holders.pop(title, ()) if older.subject != row.subject}
            holders[title].append(row)
    return enders


def _value(row: _Row) -> object:
    return row.subject if row.predicate == "works_on" else row.due or row.object


def _by_retirement(rows: list[_Row]) -> dict[int, _Row]:
    """A change ends every fact that holds the old value, and any that looks back on it, until it is taken up again."""
    enders: dict[int, _Row] = {}
    holding: dict[str, list[_Row]] = defaultdict(list)
    retired: dict[str, _Row] = {}
    retiring = {row.retires for row in rows} - {""}
    for row in rows:
        terms = row.terms.split(TERM_SEPARATOR)
        if row.retires:
            retired.pop(terms[0], None)
            retired[row.retires] = row
            for older in holding.pop(row.retires, ()):
                enders.setdefault(older.n, row)
        for term in filter(retiring.__contains__, terms):
            holding[term].append(row)
            if term in retired and retired[term].predicate != "ended":
                enders.setdefault(row.n, retired[term])
    return enders
