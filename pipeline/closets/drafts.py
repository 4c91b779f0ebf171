"""Drafts: the statements of one topic in one hall, before any merging."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from palace.formats import aaak
from palace.formats.ids import digest
from palace.formats.store.sql import LISTED, listed
from palace.formats.words import terms
from palace.pipeline.claims.shorthand.salience import telling_words
from palace.pipeline.claims.shorthand.writing import pieces

MOST_KEYWORDS = 16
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


Drafts = dict[tuple[Place, str], Draft]


def load_drafts(db: sqlite3.Connection, conversations: Collection[int]) -> list[Draft]:
    """Oldest first."""
    drafts: Drafts = {}
    for hall, tag, text, stars, time, weight, words, drawer, position, *place in db.execute(
        f"SELECT hall, tag, text, stars, k.time, weight, keywords, {_PLACE} FROM claims k {_PLACED}"
        f" WHERE k.conversation IN {LISTED} ORDER BY k.n",
        (listed(conversations),),
    ):
        entry = Entry(aaak.Statement(tag, text, stars), drawer, time, weight, words.split())
        _add(drafts, Place(*place), hall, position, entry)
    _add_decisions(db, drafts, conversations)
    for draft in drafts.values():
        draft.text = aaak.write(entry.statement for entry in draft.entries)
        draft.keywords = best_keywords([entry.keywords for entry in sorted(draft.entries, key=lambda e: -e.weight)])
    return sorted(drafts.values(), key=Draft.order)


def _add(drafts: Drafts, place: Place, hall: str, position: int, entry: Entry) -> None:
    if (place, hall) not in drafts:
        drafts[place, hall] = Draft(place, hall, position)
    drafts[place, hall].entries.append(entry)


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
        own = [drafts[place, hall] for hall in aaak.HALL_TAGS if hall != "advice" and (place, hall) in drafts]
        if not any(_says(entry.statement.text, text) for draft in own for entry in draft.entries):
            statement = aaak.Statement(aaak.as_tag(speaker) if speaker else "DEC", text)
            _add(
                drafts, place, "facts", position, Entry(statement, drawer, time, _DECISION_WEIGHT, telling_words(text))
            )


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
