"""When each uncommon word and each name came up, across the whole palace."""

import math
import sqlite3
from bisect import bisect_right
from collections import Counter, defaultdict
from functools import cached_property

from palace.formats.words import UNLISTED, zipf
from palace.pipeline.extract.folding import fold

_LATEST_CHATS = 3000
"""What recurs is judged by so many chats, so that settling takes a bounded time in any palace."""

_FEWEST_TERMS = 18
"""The regressions have seen no history with much shorter chats, and must not extrapolate."""

_USUAL_TERMS = 400
"""About how many words of running text one chat's terms stand for."""


class History:
    """Chats are known by their places in time, from 0."""

    def __init__(self, db: sqlite3.Connection) -> None:
        rows = db.execute(
            "SELECT v.conversation, coalesce(v.time, 0), v.script, v.names, v.terms, v.dropped, c.title, c.source,"
            " c.project, v.speakers, (SELECT room FROM drawers WHERE conversation = c.n AND position = 0)"
            " FROM vocabularies v JOIN conversations c ON c.n = v.conversation"
            " WHERE NOT EXISTS (SELECT 1 FROM disowned o WHERE o.conversation = c.id)"
            " AND EXISTS (SELECT 1 FROM drawers WHERE conversation = c.n)"
            " ORDER BY v.time DESC, c.id LIMIT ?",
            (_LATEST_CHATS,),
        ).fetchall()[::-1]
        self.size = len(rows)
        self.conversations: list[int] = [row[0] for row in rows]
        self.times: list[float] = [row[1] for row in rows]
        self.scripts = Counter(row[2] for row in rows if row[2])
        self.names: list[list[str]] = [row[3].splitlines() for row in rows]
        self.terms: list[list[str]] = [row[4].split() for row in rows]
        self.dropped: list[list[str]] = [row[5].split() for row in rows]
        self.titles: list[str] = [row[6].partition(":")[0] if row[7] == "slack" else row[6] for row in rows]
        self.in_channel: list[bool] = [row[7] == "slack" for row in rows]
        self.rooms: list[str] = [row[10] or "" for row in rows]
        self.projects: list[str] = [row[8] for row in rows]
        self.members: list[list[str]] = [row[9].splitlines() for row in rows]
        """Who spoke in each, if it is a chat between people."""
        self.speakers = {word for speakers in {row[9] for row in rows} for word in fold(speakers).split()}
        self.chats: dict[str, list[int]] = defaultdict(list)
        """Those in which each term came up."""
        for place, terms in enumerate(self.terms):
            for term in terms:
                self.chats[term].append(place)

    @cached_property
    def spellings(self) -> dict[str, Counter[str]]:
        """For each folded name, in how many chats it was written in each way."""
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for names in self.names:
            for name in names:
                found[fold(name)][name] += 1
        return dict(found)

    @cached_property
    def wordiness(self) -> float:
        """The logarithm of the terms in an average chat. Where chats are long, everything recurs."""
        return math.log1p(max(_FEWEST_TERMS, sum(map(len, self.terms)) / max(1, self.size)))

    def place_of(self, time: float | None) -> int:
        """How many chats had begun by then. What is undated counts as the latest."""
        return self.size if time is None else bisect_right(self.times, time)

    def is_name(self, term: str) -> bool:
        """Whether it is mostly written with a capital, or is in no dictionary."""
        capitals = self._capitals[term]
        return 2 * capitals >= len(self.chats.get(term, ())) > 0 or (zipf(term) == UNLISTED and term.isascii())

    @cached_property
    def _capitals(self) -> Counter[str]:
        return Counter(word for names in self.names for word in {w for name in names for w in fold(name).split()})

    def recurrence(self, term: str) -> float:
        """In how many more chats it came up than it would have in anybody's."""
        usual = self.size * min(1, _USUAL_TERMS * 10 ** (zipf(term) - 9))
        return max(0.0, len(self.chats.get(term, ())) - 1 - usual)
