"""The wake-up file with each statement's sources and the reason it was chosen."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime

from palace.formats.sentences import sentences
from palace.formats.settings import IDENTITY_FILE
from palace.formats.store.anchors import MessageSpan, spans_of
from palace.formats.store.core import Store
from palace.formats.store.drawers import drawers_by_number
from palace.formats.store.facts import source_drawers
from palace.formats.store.sql import LISTED, listed
from palace.formats.store.texts import Texts
from palace.formats.text import one_line
from palace.formats.times import iso_day, to_datetime
from palace.formats.tokens import is_exact
from palace.wakeup.compose import compose
from palace.wakeup.statement import IDENTITY_TAG, WakeUpStatement
from palace.wakeup.wake import known_wing

_MOST_SOURCES = 3
_MOST_CHARACTERS = 300
_NAME_CLAIMS = (
    "SELECT k.drawer, k.message, k.start, k.end, k.time, k.object, k.plain FROM claims k"
    " JOIN conversations c ON c.n = k.conversation JOIN messages m ON m.n = k.message"
    " WHERE k.predicate = 'name' AND k.role != 'person' AND k.plain > 0 AND NOT EXISTS (SELECT 1 FROM disowned o"
    " WHERE o.conversation = c.id AND (o.message = '' OR (o.message = m.key AND k.start < o.end AND o.start < k.end)))"
    " ORDER BY k.time DESC"
)


@dataclass(frozen=True, slots=True)
class Provenance:
    drawer_id: str
    date: datetime | None
    source: str
    title: str
    words: str
    """The sentence that says it; empty for what only the history as a whole shows, such as a topic."""
    conversation_id: str

    def place(self) -> str:
        return f"{self.drawer_id} {iso_day(self.date)} {self.source} {one_line(self.title, 60)}".rstrip()


@dataclass(frozen=True, slots=True)
class Explained:
    tag: str
    text: str
    why: str
    sources: list[Provenance]


@dataclass(frozen=True, slots=True)
class Explanation:
    text: str
    tokens: int
    budget: int
    estimated: bool
    statements: list[Explained]


def explain_wake_up(store: Store, wing: str | None = None, budget: int | None = None) -> Explanation:
    budget, estimated = store.settings.wake_up.budget if budget is None else budget, not is_exact()
    with store.snapshot() as db:
        file = compose(store, known_wing(store, wing), budget)
        statements = [Explained(IDENTITY_TAG, line, f"in {IDENTITY_FILE}", []) for line in file.identity.splitlines()]
        statements += (Explained(s.tag, s.text, s.why, sources_of(db, s)) for s in file.statements)
    return Explanation(file.text, file.tokens, budget, estimated, statements)


def sources_of(db: sqlite3.Connection, statement: WakeUpStatement) -> list[Provenance]:
    """First where it has its wording from, then the latest."""
    if statement.is_name:
        places = _naming(db, statement.text)
        numbers = list(dict.fromkeys(place[0] for place in places))
    else:
        query = f"SELECT drawer, message, start, end, time FROM fact_sources WHERE fact IN {LISTED} ORDER BY time DESC"
        places = db.execute(query, (listed(fact.n for fact in statement.facts),)).fetchall()
        numbers = source_drawers(db, statement.facts)
    found = []
    for n, drawer in drawers_by_number(db, numbers[:_MOST_SOURCES]).items():
        there = [place for place in places if place[0] == n]
        words = " … ".join(dict.fromkeys(_sentence(db, *place[1:4]) for place in there[::-1]))
        date = (to_datetime(there[0][4]) if there else None) or drawer.date
        words = one_line(words, _MOST_CHARACTERS)
        found.append(Provenance(drawer.id, date, drawer.source, drawer.title, words, drawer.conversation_id))
    return found


def spans_behind(db: sqlite3.Connection, statement: WakeUpStatement) -> list[MessageSpan]:
    """Every place where it was said."""
    if not statement.is_name:
        return spans_of(db, (fact.n for fact in statement.facts))
    query = "SELECT key, version, ?, ? FROM messages WHERE n = ?"
    return [MessageSpan(*db.execute(query, (*p[2:4], p[1])).fetchone()) for p in _naming(db, statement.text)]


def names_given(db: sqlite3.Connection, least: float) -> list[str]:
    """What the user has called themselves in words at least this likely to be plain, the latest first."""
    return list({row[5].casefold(): row[5] for row in db.execute(_NAME_CLAIMS) if row[6] >= least}.values())


def _naming(db: sqlite3.Connection, name: str) -> list[tuple[int, int, int, int, float | None]]:
    """The drawer, message, span and time of each claim in which the user gave this name."""
    return [row[:5] for row in db.execute(_NAME_CLAIMS) if row[5].casefold() == name.casefold()]


def _sentence(db: sqlite3.Connection, message: int, start: int, end: int) -> str:
    """The whole sentence around a span, or the span alone if that is too long to show."""
    text = Texts(db).of([message])[message]
    around = [sentence for sentence in sentences(text) if sentence.start < end and start < sentence.end]
    whole = text[around[0].start : around[-1].end] if around else ""
    return whole if 0 < len(whole) <= _MOST_CHARACTERS else text[start:end]
