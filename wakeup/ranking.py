"""Which statements tell most per token."""

from collections import Counter
from dataclasses import dataclass

from palace.formats.store.core import Store
from palace.formats.store.sql import in_place
from palace.formats.times import DAY, iso_day
from palace.formats.tokens import count_tokens
from palace.wakeup.statement import IDENTITY_TAG, Statement

TAG_ORDER = ("ME", "PIN", "TEAM", "PROJ", "FACT", "DEC", "PREF", "NEXT", "TOPIC")

_KEPT_FOR_THE_NEXT = {
    "ME": 0.4,
    "TEAM": 0.85,
    "PROJ": 0.6,
    "FACT": 0.88,
    "DEC": 0.95,
    "PREF": 0.9,
    "TOPIC": 0.88,
    "NEXT": 0.35,
}
"""Each statement on a line leaves the next one there this share of its worth."""

_KINDS = {
    "prefers": "a standing preference",
    "decided": "a decision",
    "uses": "a change",
    "replaces": "a change",
    "deadline": "a day ahead",
    "plans": "a next step",
    "amount": "a figure",
    "associated_with": "a recurring topic",
    "mentions": "a recurring topic",
    "is": "what a recurring name stands for",
}
_POOL = 60
"""The weightiest facts of each line are all that is read, whatever the size of the palace."""

_MOST = 80
_LEAST_WORTH = 0.12
_IDENTITY_TOKENS = 34
_HALF_LIFE = 240 * DAY
_PLAN_DAYS = 14


@dataclass(slots=True)
class _Candidate:
    n: int
    tag: str
    predicate: str
    text: str
    terms: list[str]
    wing: str
    drawer: int
    why: str
    worth: float
    tokens: int


def ranked_statements(store: Store, wing: str | None) -> list[Statement]:
    """True at `store.now()`, best first, and none saying what an earlier one said."""
    said: set[str] = set()
    ranked = _identity(store, said)
    waiting = [
        c
        for tag in _KEPT_FOR_THE_NEXT
        for c in _candidates(store, tag, wing)
        if not ranked or c.n not in ranked[0].facts
    ]
    said_of_owner = {c.predicate for c in _candidates(store, IDENTITY_TAG, None) if ranked and c.n in ranked[0].facts}
    waiting = [c for c in waiting if c.tag != IDENTITY_TAG or c.predicate not in said_of_owner]
    lines = Counter(statement.tag for statement in ranked)
    wings: Counter[str] = Counter()

    def gain(c: _Candidate) -> float:
        spread = _KEPT_FOR_THE_NEXT[c.tag] ** lines[c.tag] * (1.0 if wings[c.wing] else 1.15)
        return float(c.worth * spread * _novelty(c, said) / ((c.tokens + 4) / 12) ** 0.6)

    while waiting and len(ranked) < _MOST:
        best = max(waiting, key=gain)
        if gain(best) < _LEAST_WORTH:
            break
        ranked.append(Statement(best.tag, best.text, best.why, (best.drawer,), (best.n,)))
        waiting.remove(best)
        said.update(best.terms)
        lines[best.tag] += 1
        wings[best.wing] += 1
    return ranked


def _novelty(candidate: _Candidate, said: set[str]) -> float:
    """Terms stand most telling first, and count for less and less. A change or a day is news whatever it is about."""
    shares = [0.7**place for place in range(len(candidate.terms))]
    new = sum(share for share, term in zip(shares, candidate.terms, strict=True) if term not in said) / (
        sum(shares) or 1
    )
    if candidate.predicate in ("uses", "replaces", "deadline"):
        return 0.8 + 0.2 * new
    if candidate.tag == "TOPIC" and candidate.terms[0] in said:
        return 0.0
    if candidate.tag == "TEAM" and candidate.terms[0] not in said:
        return 0.7 + 0.3 * new
    return new**2 if new > 0.3 else 0.0


def _identity(store: Store, said: set[str]) -> list[Statement]:
    """One statement: the owner's name, and the best of what they are that fits."""
    parts = [name for (name,) in store.db.execute("SELECT name FROM entities WHERE kind = 'owner' LIMIT 1")]
    chosen: list[_Candidate] = []
    for candidate in sorted(_candidates(store, IDENTITY_TAG, None), key=lambda c: -c.worth / (1 + c.tokens / 60)):
        fits = count_tokens(", ".join([*parts, candidate.text])) <= _IDENTITY_TOKENS
        other_kind = all(candidate.predicate != one.predicate for one in chosen)
        if (
            fits
            and other_kind
            and len(chosen) < 2
            and (not chosen or candidate.worth * _novelty(candidate, said) > 0.25)
        ):
            chosen.append(candidate)
            parts.insert(len(parts) - (candidate.predicate == "role" and len(chosen) > 1), candidate.text)
            said.update(candidate.terms)
    drawers, facts = tuple(one.drawer for one in chosen), tuple(one.n for one in chosen)
    return [Statement(IDENTITY_TAG, ", ".join(parts), "who the owner is", drawers, facts)] if parts else []


def _candidates(store: Store, tag: str, wing: str | None) -> list[_Candidate]:
    now = store.now()
    place, values = in_place(wing, None, "d")
    rows = store.db.execute(
        "SELECT f.n, predicate, statement, terms, wing, drawer, weight, chats, coalesce(confirmed, valid_from, ?)"
        " FROM facts f JOIN drawers d ON d.n = drawer WHERE tag = ? AND valid_to IS NULL AND weight > 0"
        f" AND coalesce(valid_from, 0) <= ? AND coalesce(due + ?, 1e18) > ? AND {place}"
        " AND (predicate != 'plans' OR valid_from > ?) ORDER BY weight DESC, statement LIMIT ?",
        (now, tag, now, DAY, now, *values, now - _PLAN_DAYS * DAY, _POOL),
    )
    found = []
    for n, predicate, text, terms, home, drawer, weight, chats, last in rows:
        kind = _KINDS.get(predicate, "a person who matters" if tag == "TEAM" else "a circumstance")
        why = f"{kind}; {f'comes up in {chats} chats, last' if chats > 1 else 'said'} on {iso_day(last)}"
        worth = weight * 0.5 ** (max(0.0, now - last) / _HALF_LIFE)
        found.append(
            _Candidate(n, tag, predicate, text, terms.split("\t"), home, drawer, why, worth, count_tokens(text))
        )
    return found
