"""Which statements tell most per token."""

from collections import Counter
from typing import NamedTuple

from palace.formats.store.core import Store
from palace.formats.store.sql import in_place
from palace.formats.times import DAY, iso_day
from palace.formats.tokens import count_tokens
from palace.wakeup.statement import IDENTITY_TAG, Statement

TAG_ORDER = ("ME", "PIN", "TEAM", "PROJ", "FACT", "DEC", "PREF", "NEXT", "TOPIC")

_LINES = {
    "ME": (0.4, "who the owner is"),
    "TEAM": (0.85, "a person who matters"),
    "PROJ": (0.6, "what a recurring name stands for"),
    "FACT": (0.88, "a circumstance"),
    "DEC": (0.95, "a decision or a change"),
    "PREF": (0.9, "a standing preference"),
    "NEXT": (0.4, "what lies ahead"),
    "TOPIC": (0.88, "a recurring topic"),
}
"""For each line: the share of its worth that a statement keeps for each one already there, and what the line holds."""

_POOL = 60
"""The weightiest facts of each line are all that is read, whatever the size of the palace."""

_LEAST_GAIN = 0.11
"""A shorter file is better than one filled with less, unless it has fewer statements than `_FEW`."""

_FEW, _MOST = 8, 80
_IDENTITY_TOKENS = 34
_NEW_WING = 1.15
_HALF_LIFE = 240 * DAY
_PLAN_DAYS = 14


class _Candidate(NamedTuple):
    statement: Statement
    predicate: str
    terms: list[str]
    wing: str
    worth: float
    tokens: int


def ranked_statements(store: Store, wing: str | None) -> list[Statement]:
    """True at `store.now()`, best first, and none saying what an earlier one said."""
    about_owner = _candidates(store, IDENTITY_TAG, None)
    identity, used = _identity(store, about_owner)
    waiting = [one for one in about_owner if all(one.predicate != other.predicate for other in used)]
    waiting += [one for tag in _LINES if tag != IDENTITY_TAG for one in _candidates(store, tag, wing)]
    ranked, said = [identity] if identity else [], {term for one in used for term in one.terms}
    lines, wings = Counter(statement.tag for statement in ranked), set[str]()

    def gain(one: _Candidate) -> float:
        spread = _LINES[one.statement.tag][0] ** lines[one.statement.tag] * (1.0 if one.wing in wings else _NEW_WING)
        return float(one.worth * spread * _novelty(one, said) / ((one.tokens + 4) / 12) ** 0.6)

    while waiting and len(ranked) < _MOST:
        best = max(waiting, key=gain)
        if gain(best) < (_LEAST_GAIN if len(ranked) >= _FEW else _LEAST_GAIN / 3):
            break
        waiting.remove(best)
        ranked.append(best.statement)
        said.update(best.terms[:1] if best.predicate == "associated_with" else best.terms)
        said.update([f"{best.statement.tag} {best.terms[0]}", *(f"named {term}" for term in best.terms)])
        lines[best.statement.tag] += 1
        wings.add(best.wing)
    return ranked


def _novelty(candidate: _Candidate, said: set[str]) -> float:
    """Terms stand most telling first, and count for less and less. A change or a day is news whatever it is about."""
    shares = {term: 0.7**place for place, term in enumerate(candidate.terms)}
    new = sum(share for term, share in shares.items() if term not in said) / sum(shares.values())
    tag, subject = candidate.statement.tag, candidate.terms[0]
    if candidate.predicate in ("uses", "replaces", "deadline"):
        return 0.8 + 0.2 * new
    if subject in said and (tag == "TOPIC" or candidate.predicate == "decided" or f"{tag} {subject}" in said):
        return 0.0
    if candidate.predicate == "mentions" and all(f"named {term}" in said for term in candidate.terms):
        return 0.0
    if tag == "TEAM":
        return 0.7 + 0.3 * new if subject not in said or new > 0.5 else 0.0
    return new**2 if new > 0.3 else 0.0


def _identity(store: Store, candidates: list[_Candidate]) -> tuple[Statement | None, list[_Candidate]]:
    """One statement: the owner's name, and the best one or two things that they are."""
    name = [name for (name,) in store.db.execute("SELECT name FROM entities WHERE kind = 'owner' LIMIT 1")]
    used: list[_Candidate] = []
    for one in sorted(candidates, key=lambda one: -one.worth / (1 + one.tokens / 60)):
        adds = all(one.predicate != o.predicate and one.worth * _novelty(one, {*o.terms}) > 0.25 for o in used)
        if adds and len(used) < 2 and sum(other.tokens for other in (*used, one)) + 3 <= _IDENTITY_TOKENS:
            used.append(one)
    parts = [one.statement for one in sorted(used, key=lambda one: one.predicate != "role")]
    texts = [part.text for part in parts]
    if len(texts) > 1 and (aside := texts[0].rpartition("(")[2]) and texts[1].endswith(f"({aside}"):
        texts[0] = texts[0].removesuffix(f"({aside}").rstrip()  # both name the firm
    text = ", ".join([*name, *texts])
    drawers, facts = tuple(part.drawers[0] for part in parts), tuple(part.facts[0] for part in parts)
    return Statement(IDENTITY_TAG, text, _LINES[IDENTITY_TAG][1], drawers, facts) if text else None, used


def _candidates(store: Store, tag: str, wing: str | None) -> list[_Candidate]:
    """Age counts from the newest drawer, so that a palace that is left alone does not fade to nothing."""
    now = store.now()
    (newest,) = store.db.execute("SELECT min(?, coalesce(max(time), 0)) FROM drawers", (now,)).fetchone()
    place, values = in_place(wing, None, "d")
    rows = store.db.execute(
        "SELECT f.n, predicate, statement, terms, wing, drawer, weight, chats, coalesce(confirmed, valid_from)"
        " FROM facts f JOIN drawers d ON d.n = drawer"
        " WHERE tag = ? AND weight > 0 AND coalesce(valid_from, 0) <= ? AND coalesce(valid_to, 1e18) > ?"
        f" AND coalesce(due, 1e18) > ? AND (predicate != 'plans' OR valid_from > ?) AND {place}"
        " ORDER BY weight DESC, statement LIMIT ?",
        (tag, now, now, now - DAY, now - _PLAN_DAYS * DAY, *values, _POOL),
    )
    found = []
    for n, predicate, text, terms, home, drawer, weight, chats, last in rows:
        why = f"{_LINES[tag][1]}; {f'comes up in {chats} chats, last' if chats > 1 else 'said'} on {iso_day(last)}"
        worth = weight * 0.5 ** (max(0.0, newest - (last or newest)) / _HALF_LIFE)
        statement = Statement(tag, text, why, (drawer,), (n,))
        found.append(_Candidate(statement, predicate, terms.split("\t"), home, worth, count_tokens(text)))
    return found
