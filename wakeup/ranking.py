"""Which statements tell most per token."""

from collections import Counter
from dataclasses import dataclass

from palace.formats.store.core import Store
from palace.formats.store.sql import in_place
from palace.formats.times import DAY, iso_day
from palace.formats.tokens import count_tokens
from palace.wakeup.repetition import Content, novelty
from palace.wakeup.statement import IDENTITY_TAG, Statement

TAG_ORDER = ("ME", "PIN", "TEAM", "PROJ", "FACT", "DEC", "PREF", "NEXT", "TOPIC")

_LINES = {
    "ME": (0.6, "who the owner is"),
    "TEAM": (0.95, "a person who matters"),
    "PROJ": (0.85, "what a recurring name stands for"),
    "FACT": (0.96, "a circumstance"),
    "DEC": (0.98, "a decision or a change"),
    "PREF": (0.97, "a standing preference"),
    "NEXT": (0.7, "what lies ahead"),
    "TOPIC": (0.95, "a recurring topic"),
}
"""For each line: the share of its worth that a statement keeps for each one already there, and what the line holds."""

_POOL = 60
"""The weightiest facts of each line are all that is read, whatever the size of the palace."""

_LEAST_GAIN = 0.065
"""A shorter file is better than one filled with less, unless it has fewer statements than `_FEW`."""

_FEW, _MOST = 8, 80
_IDENTITY_TOKENS = 34
_LEAST_NOVELTY = 0.2
_SAME_PERSON = 0.5
_NEW_WING = 1.1
_HALF_LIFE = 720 * DAY
_PLAN_DAYS = 14


@dataclass(slots=True, eq=False)
class _Candidate:
    statement: Statement
    predicate: str
    content: Content
    wing: str
    worth: float
    tokens: int


def ranked_statements(store: Store, wing: str | None) -> list[Statement]:
    """True at `store.now()`, best first, and none saying what an earlier one said."""
    about_owner = _candidates(store, IDENTITY_TAG, None)
    identity, used = _identity(store, about_owner)
    waiting = [one for one in about_owner if all(one.predicate != other.predicate for other in used)]
    waiting += [one for tag in _LINES if tag != IDENTITY_TAG for one in _candidates(store, tag, wing)]
    for one in used:
        _lower_repeats(one, waiting)
    taken: list[_Candidate] = []
    lines, wings = Counter([IDENTITY_TAG] if identity else []), set[str]()

    def gain(one: _Candidate) -> float:
        spread = _LINES[one.statement.tag][0] ** lines[one.statement.tag] * (1.0 if one.wing in wings else _NEW_WING)
        return float(one.worth * spread / ((one.tokens + 3) / 10) ** 0.4)

    while waiting and len(taken) < _MOST:
        best = max(waiting, key=gain)
        if gain(best) < (_LEAST_GAIN if len(taken) >= _FEW else _LEAST_GAIN / 2):
            break
        waiting.remove(best)
        _take(best, taken)
        _lower_repeats(best, waiting)
        lines[best.statement.tag] += 1
        wings.add(best.wing)
    return ([identity] if identity else []) + [one.statement for one in taken]


def _take(best: _Candidate, taken: list[_Candidate]) -> None:
    """A statement that holds every term of an earlier one takes its place."""
    held = [one for one in taken if one.content.shares.keys() <= best.content.shares.keys()]
    taken.insert(taken.index(held[0]) if held else len(taken), best)
    taken[:] = [one for one in taken if one not in held]


def _lower_repeats(said: _Candidate, waiting: list[_Candidate]) -> None:
    for one in (one for one in waiting if not said.content.shares.keys().isdisjoint(one.content.shares)):
        chance = novelty(one.content, said.content)
        if one.statement.tag == said.statement.tag == "TEAM" and one.content.subject == said.content.subject:
            chance *= _SAME_PERSON
        one.worth *= chance if chance > _LEAST_NOVELTY else 0.0


def _identity(store: Store, candidates: list[_Candidate]) -> tuple[Statement | None, list[_Candidate]]:
    """One statement: the owner's name, and the best one or two things that they are."""
    name = [name for (name,) in store.db.execute("SELECT name FROM entities WHERE kind = 'owner' LIMIT 1")]
    used: list[_Candidate] = []
    for one in sorted(candidates, key=lambda one: -one.worth / (1 + one.tokens / 60)):
        adds = all(one.predicate != o.predicate and one.worth * novelty(one.content, o.content) > 0.25 for o in used)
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
        "SELECT f.n, predicate, statement, terms, shares, due, retires, wing, drawer, weight, chats,"
        " coalesce(confirmed, valid_from) FROM facts f JOIN drawers d ON d.n = drawer"
        " WHERE tag = ? AND weight > 0 AND coalesce(valid_from, 0) <= ? AND coalesce(valid_to, 1e18) > ?"
        f" AND coalesce(due, 1e18) > ? AND (predicate != 'plans' OR valid_from > ?) AND {place}"
        " ORDER BY weight DESC, statement LIMIT ?",
        (tag, now, now, now - DAY, now - _PLAN_DAYS * DAY, *values, _POOL),
    )
    found = []
    for n, predicate, text, terms, shares, due, retires, home, drawer, weight, chats, last in rows:
        why = f"{_LINES[tag][1]}; {f'comes up in {chats} chats, last' if chats > 1 else 'said'} on {iso_day(last)}"
        worth = weight * 0.5 ** (max(0.0, newest - (last or newest)) / _HALF_LIFE)
        statement = Statement(tag, text, why, (drawer,), (n,))
        content = Content.of(terms.split("\t"), [*map(float, shares.split())], due, retires)
        found.append(_Candidate(statement, predicate, content, home, worth, count_tokens(text)))
    return found
