"""Pins and mutes: the user's lasting corrections to the wake-up file."""

import re
import sqlite3
from collections.abc import Iterable
from typing import Literal, NamedTuple

Action = Literal["pin", "mute"]


class Correction(NamedTuple):
    text: str
    wing: str
    time: float


def corrections(db: sqlite3.Connection, action: Action) -> list[Correction]:
    rows = db.execute("SELECT text, wing, time FROM corrections WHERE action = ? ORDER BY n", (action,))
    return [Correction(*row) for row in rows]


def add_correction(db: sqlite3.Connection, action: Action, correction: Correction) -> int | None:
    """Its row, unless it was there already."""
    query = "INSERT OR IGNORE INTO corrections (action, text, wing, time) VALUES (?, ?, ?, ?)"
    added = db.execute(query, (action, *correction))
    return added.lastrowid if added.rowcount else None


def remove_correction(db: sqlite3.Connection, action: Action, text: str) -> bool:
    return (
        db.execute("DELETE FROM corrections WHERE action = ? AND text = ? COLLATE NOCASE", (action, text)).rowcount > 0
    )


def is_muted(text: str, mutes: Iterable[str]) -> bool:
    """Whether `text` holds all the words of any one mute, in any order and case."""
    folded = text.casefold()
    return any(all(has_word(folded, word) for word in mute.casefold().split()) for mute in mutes)


def has_word(text: str, word: str) -> bool:
    """Whether `word` stands in `text`, and not inside a longer Latin word. Both are in lower case."""
    before, after = ("[a-z0-9]" if end.isascii() and end.isalnum() else "(?!)" for end in (word[0], word[-1]))
    return word in text and re.search(f"(?<!{before}){re.escape(word)}(?!{after})", text) is not None
