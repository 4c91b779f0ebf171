"""Drafts: the statements of one topic in one hall, before any merging."""

import sqlite3
from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import zip_longest
from sys import intern
from typing import NamedTuple

from palace.formats import aaak
from palace.formats.ids import digest
from palace.formats.store.sql import LISTED, listed
from palace.formats.words import terms
from palace.pipeline.claims.shorthand.salience import telling_words
from palace.pipeline.claims.shorthand.writing import pieces

MOST_KEYWORDS = 16
_FULL = 14
"""With this many statements, a closet takes in no further drawer."""

_DECISION_WEIGHT = 0.9
_ALREADY_SAID = 0.7
_PLACE = "d.n, d.position, d.conversation, c.id, d.topic, d.wing, d.room"
_PLACED = "JOIN drawers d ON d.n = drawer JOIN conversations c ON c.n = d.conversation"


class Place(NamedTuple):
    """One topic of a conversation, or the part of it that is filed in one room."""

    conversation: int
    conversation_id: str
    topic: int
    wing: str
    room: str


class Entry(NamedTuple):
    statement: aaak.Statement
    drawer: int
    time: float | None
    weight: float
    keywords: list[str]


@dataclass(slots=True, eq=False)
class Draft:
    place: Place
    hall: str
    start: int
    """The position of its first drawer."""
    entries: list[Entry] = field(default_factory=list)
    text: str = ""
    keywords: list[str] = field(default_factory=list)

    @property
    def time(self) -> float | None:
        return self.entries[0].time

    def order(self) -> tuple[float, str, int, str]:
        """Oldest first. Row numbers have no part in it."""
        return self.time or 0, self.place.conversation_id, self.start, self.hall


Drafts = dict[tuple[Place, str], list[Draft]]
"""By place and hall. A long topic has several, each with drawers of its own."""


def load_drafts(db: sqlite3.Connection, conversations: Collection[int]) -> list[Draft]:
    """Oldest first."""
    drafts: Drafts = {}
    for hall, tag, text, stars, time, weight, words, drawer, position, *place in db.execute(
        f"SELECT hall, tag, text, stars, k.time, weight, keywords, {_PLACE} FROM claims k {_PLACED}"
        f" WHERE k.conversation IN {LISTED} ORDER BY k.n",
        (listed(conversations),),
    ):
        entry = Entry(aaak.Statement(tag, text, stars), drawer, time, weight, list(map(intern, words.split())))
        shelf = drafts.setdefault((Place(*place), hall), [])
        if not shelf or (len(shelf[-1].entries) >= _FULL and shelf[-1].entries[-1].drawer != drawer):
            shelf.append(Draft(Place(*place), hall, position))
        shelf[-1].entries.append(entry)
    _add_decisions(db, drafts, conversations)
    found = [draft for shelf in drafts.values() for draft in shelf]
    for draft in found:
        draft.text = aaak.write(entry.statement for entry in draft.entries)
        draft.keywords = best_keywords([entry.keywords for entry in sorted(draft.entries, key=lambda e: -e.weight)])
    return sorted(found, key=Draft.order)


def _add_decisions(db: sqlite3.Connection, drafts: Drafts, conversations: Collection[int]) -> None:
    """What no single clause says, but the facts know: a change of one thing for another, or advice taken up."""
    for text, time, speaker, drawer, position, *where in db.execute(
        "SELECT statement, coalesce(valid_from, d.time), (SELECT min(speaker) FROM messages m WHERE"
        f" m.conversation = d.conversation AND m.time = valid_from AND m.role = 'person'), {_PLACE}"
        f" FROM facts {_PLACED} WHERE tag = 'DEC' AND d.conversation IN {LISTED}"
        " ORDER BY d.position, valid_from, statement",
        (listed(conversations),),
    ):
        place, text = Place(*where), next(pieces(text))
        own = [_holding(drafts.get((place, hall), []), position) for hall in aaak.HALL_TAGS if hall != "advice"]
        if any(_says(entry.statement.text, text) for draft in own if draft for entry in draft.entries):
            continue
        shelf = drafts.setdefault((place, "facts"), [Draft(place, "facts", position)])
        statement = aaak.Statement(aaak.as_tag(speaker) if speaker else "DEC", text)
        entry = Entry(statement, drawer, time, _DECISION_WEIGHT, telling_words(text))
        (_holding(shelf, position) or shelf[0]).entries.append(entry)


def _holding(shelf: list[Draft], position: int) -> Draft | None:
    """The draft that the drawer at this position falls in."""
    return shelf[max(0, bisect_right(shelf, position, key=lambda draft: draft.start) - 1)] if shelf else None


def _says(statement: str, decision: str) -> bool:
    if "→" in decision:
        return decision in statement
    return len(terms(decision) & terms(statement)) >= _ALREADY_SAID * len(terms(decision))


def best_keywords(ranked: list[list[str]], limit: int = MOST_KEYWORDS) -> list[str]:
    """The best of each list, then the second best of each, and so on."""
    return list(dict.fromkeys(word for rank in zip_longest(*ranked) for word in rank if word))[:limit]


def note_decisions(db: sqlite3.Connection) -> set[int]:
    """The conversations whose decisions have changed since the last call, as another conversation can make them."""
    decisions: dict[int, list[tuple[str, str]]] = {}
    for conversation, drawer, statement in db.execute(
        "SELECT d.conversation, d.id, statement FROM facts JOIN drawers d ON d.n = drawer WHERE tag = 'DEC'"
    ):
        decisions.setdefault(conversation, []).append((drawer, statement))
    now = {conversation: digest(*sorted(found)) for conversation, found in decisions.items()}
    before = dict(db.execute("SELECT conversation, digest FROM closet_decisions"))
    changed = {conversation for conversation, _ in now.items() ^ before.items()}
    db.execute(f"DELETE FROM closet_decisions WHERE conversation IN {LISTED}", (listed(changed),))
    db.executemany("INSERT INTO closet_decisions VALUES (?, ?)", [(n, now[n]) for n in changed if n in now])
    return changed
