"""For a question about the owner: is the "I" of a drawer theirs, or that of a pasted text or a fiction?"""

import sqlite3
from collections import defaultdict

from palace.formats.store.facts import Names
from palace.formats.store.sql import LISTED, listed
from palace.formats.store.texts import Texts
from palace.wakeup.search.pool import Pool

_BORROWED = ("quoted", "fiction")
_DISOWNED = (
    "SELECT d.n FROM drawers d JOIN conversations c ON c.n = d.conversation JOIN disowned o ON o.conversation = c.id"
    f" WHERE d.n IN {LISTED} AND (o.message = '' OR o.item = d.id)"
)
_OPENING = 24
"""So many characters of a claim tell which passage it stands in."""


def note_speakers(db: sqlite3.Connection, pool: Pool) -> None:
    drawers = [candidate.n for candidate in pool.candidates]
    own, borrowed = _claims(db, drawers)
    disowned = {n for (n,) in db.execute(_DISOWNED, (listed(drawers),))}
    attribute, is_owner = pool.question.attribute, Names(db).is_owner
    for candidate in pool.candidates:
        passage = pool.best_passage(candidate) if borrowed[candidate.n] else ""
        is_own = any(text in passage for text in own[candidate.n])
        is_borrowed = any(text in passage for text in borrowed[candidate.n]) or (passage and not is_own)
        if is_borrowed or candidate.n in disowned:
            candidate.signals["borrowed"] = -1
        elif attribute:
            owners = (part.text for part in candidate.parts if part.said and is_owner(part.speaker))
            candidate.signals["attribute"] = any(map(attribute.hinted_by, owners))


def _claims(db: sqlite3.Connection, drawers: list[int]) -> tuple[dict[int, list[str]], dict[int, list[str]]]:
    """How people's own claims open, and how the borrowed ones do, in each drawer that has any of the latter."""
    rows = db.execute(
        "SELECT drawer, message, start, end, voice FROM claims WHERE role != 'assistant' AND drawer IN"
        f" (SELECT drawer FROM claims WHERE drawer IN {LISTED} AND voice IN (?, ?))",
        (listed(drawers), *_BORROWED),
    ).fetchall()
    texts = Texts(db).of({row[1] for row in rows})
    own: dict[int, list[str]] = defaultdict(list)
    borrowed: dict[int, list[str]] = defaultdict(list)
    for drawer, message, start, end, voice in rows:
        (borrowed if voice in _BORROWED else own)[drawer].append(texts[message][start:end][:_OPENING])
    return own, borrowed
