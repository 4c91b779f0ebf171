"""Drafts: the statements of one topic in one hall, before any merging."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import zip_longest
from sys import intern
from typing import NamedTuple

from palace.formats import aaak
from palace.formats.store.sql import LISTED, listed
from palace.pipeline.extract.claim import closet_tag

MOST_KEYWORDS = 16
_FULL = 14
"""With this many statements, a closet takes in no further drawer."""

_PLACE = "d.n, d.position, d.conversation, c.id, d.topic, d.wing, d.room"
_PLACED = "JOIN drawers d ON d.n = drawer JOIN conversations c ON c.n = d.conversation"


class FiledTopic(NamedTuple):
    """One topic of a conversation, or the part of it that is filed in one room."""

    conversation: int
    conversation_id: str
    topic: int
    wing: str
    room: str


class DraftLine(NamedTuple):
    statement: aaak.Statement
    drawer: int
    time: float | None
    weight: float
    keywords: list[str]


@dataclass(slots=True, eq=False)
class Draft:
    place: FiledTopic
    hall: str
    start: int
    """The position of its first drawer."""
    entries: list[DraftLine] = field(default_factory=list)
    text: str = ""
    keywords: list[str] = field(default_factory=list)

    @property
    def time(self) -> float | None:
        return self.entries[0].time

    def order(self) -> tuple[float, str, int, str]:
        """Oldest first. Row numbers have no part in it."""
        return self.time or 0, self.place.conversation_id, self.start, self.hall


Drafts = dict[tuple[FiledTopic, str], list[Draft]]
"""By place and hall. A long topic has several, each with drawers of its own."""


def load_drafts(db: sqlite3.Connection, conversations: Collection[int]) -> list[Draft]:
    """Oldest first."""
    drafts: Drafts = {}
    for role, speaker, voice, tag, text, stars, time, weight, words, drawer, position, *place in db.execute(
        f"SELECT role, speaker, voice, tag, text, stars, k.time, weight, keywords, {_PLACE} FROM claims k {_PLACED}"
        f" WHERE k.conversation IN {LISTED} AND weight > 0 ORDER BY k.n",
        (listed(conversations),),
    ):
        hall = aaak.hall_of(tag)
        statement = aaak.Statement(closet_tag(tag, role, speaker, voice), text, stars)
        entry = DraftLine(statement, drawer, time, weight, list(map(intern, words.split())))
        shelf = drafts.setdefault((FiledTopic(*place), hall), [])
        if not shelf or (len(shelf[-1].entries) >= _FULL and shelf[-1].entries[-1].drawer != drawer):
            shelf.append(Draft(FiledTopic(*place), hall, position))
        shelf[-1].entries.append(entry)
    found = [draft for shelf in drafts.values() for draft in shelf]
    for draft in found:
        draft.text = aaak.write(entry.statement for entry in draft.entries)
        draft.keywords = best_keywords([entry.keywords for entry in sorted(draft.entries, key=lambda e: -e.weight)])
    return sorted(found, key=Draft.order)


def best_keywords(ranked: list[list[str]], limit: int = MOST_KEYWORDS) -> list[str]:
    """The best of each list, then the second best of each, and so on."""
    return list(dict.fromkeys(word for rank in zip_longest(*ranked) for word in rank if word))[:limit]
