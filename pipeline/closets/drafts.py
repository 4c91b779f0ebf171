"""Drafts: the statements of one topic in one hall, before any merging."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from palace.formats import aaak
from palace.formats.ids import digest
from palace.formats.store.sql import LISTED, listed
from palace.formats.tokens import fit_tokens
from palace.formats.words import keywords, terms

MOST_KEYWORDS = 16
_DECISIONS = "FROM facts f JOIN drawers d ON d.n = f.drawer WHERE f.statement LIKE '%→%'"
_DECISION_WEIGHT = 0.9
_PLACE = "d.conversation, c.id, d.topic, d.wing, d.room, d.n, d.position"


class Entry(NamedTuple):
    statement: aaak.Statement
    drawer: int
    time: float | None
    weight: float
    keywords: list[str]


@dataclass(slots=True, eq=False)
class Draft:
    conversation: int
    conversation_id: str
    topic: int
    wing: str
    room: str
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
        return self.time or 0, self.conversation_id, self.start, self.hall


def load_drafts(db: sqlite3.Connection, conversations: Collection[int]) -> list[Draft]:
    drafts: dict[tuple[object, ...], Draft] = {}

    def draft_of(place: list[object], hall: str) -> Draft:
        key = (*place[:5], hall)
        return drafts.get(key) or drafts.setdefault(key, Draft(*key, place[6]))  # type: ignore[arg-type]

    wanted = (listed(conversations),)
    for hall, tag, text, stars, time, weight, words, *place in db.execute(
        f"SELECT k.hall, k.tag, k.text, k.stars, k.time, k.weight, k.keywords, {_PLACE} FROM claims k"
        " JOIN drawers d ON d.n = k.drawer JOIN conversations c ON c.n = d.conversation"
        f" WHERE k.conversation IN {LISTED} ORDER BY k.n",
        wanted,
    ):
        draft_of(place, hall).entries.append(
            Entry(aaak.Statement(tag, text, stars), place[5], time, weight, words.split())
        )
    for text, speaker, time, *place in db.execute(
        f"SELECT f.statement, '', coalesce(f.valid_from, d.time), {_PLACE}"
        f" {_DECISIONS.replace('WHERE', 'JOIN conversations c ON c.n = d.conversation WHERE')}"
        f" AND d.conversation IN {LISTED} ORDER BY d.position, f.valid_from, f.statement",
        wanted,
    ):
        said = [
            e
            for hall in aaak.HALL_TAGS
            if (d := drafts.get((*place[:5], hall))) and hall != "advice"
            for e in d.entries
        ]
        if entry := _decision(text, speaker, place[5], time, said):
            draft_of(place, "facts").entries.append(entry)
    for draft in drafts.values():
        draft.text = aaak.write(entry.statement for entry in draft.entries)
        draft.keywords = best_keywords([entry.keywords for entry in sorted(draft.entries, key=lambda e: -e.weight)])
    return sorted(drafts.values(), key=Draft.order)


def _decision(text: str, speaker: str, drawer: int, time: float | None, said: list[Entry]) -> Entry | None:
    """A decision from the facts, unless a statement already holds all of its words."""
    words = terms(text)
    if any(
        entry.statement.text == text or ("→" not in text and words <= terms(entry.statement.text)) for entry in said
    ):
        return None
    text = fit_tokens(aaak.clean(text), aaak.STATEMENT_TOKENS - 10)
    return Entry(
        aaak.Statement(aaak.as_tag(speaker) if speaker else "DEC", text), drawer, time, _DECISION_WEIGHT, keywords(text)
    )


def best_keywords(ranked: list[list[str]], limit: int = MOST_KEYWORDS) -> list[str]:
    """The best of each list, then the second best of each, and so on."""
    return list(dict.fromkeys(word for rank in zip_longest(*ranked) for word in rank if word))[:limit]


def note_decisions(db: sqlite3.Connection) -> set[int]:
    """The conversations whose decisions have changed since the last call, as when an older export shows what one replaced."""
    statements: dict[int, list[str]] = {}
    for conversation, statement in db.execute(f"SELECT d.conversation, f.statement {_DECISIONS}"):
        statements.setdefault(conversation, []).append(statement)
    now = {conversation: digest(*sorted(texts)) for conversation, texts in statements.items()}
    before = dict(db.execute("SELECT conversation, digest FROM closet_decisions"))
    changed = {conversation for conversation, _ in now.items() ^ before.items()}
    db.execute(f"DELETE FROM closet_decisions WHERE conversation IN {LISTED}", (listed(changed),))
    db.executemany("INSERT INTO closet_decisions VALUES (?, ?)", [(n, now[n]) for n in changed if n in now])
    return changed
