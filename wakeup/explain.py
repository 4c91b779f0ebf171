"""The wake-up file with each statement's sources and the reason it was chosen."""

from dataclasses import dataclass
from datetime import datetime

from palace.formats.settings import IDENTITY_FILE
from palace.formats.store.core import Store
from palace.formats.store.drawers import drawers_by_number
from palace.formats.store.facts import source_drawers
from palace.formats.tokens import count_tokens, is_exact
from palace.wakeup.compose import compose
from palace.wakeup.statement import IDENTITY_TAG
from palace.wakeup.wake import known_wing

_MOST_SOURCES = 3


@dataclass(frozen=True, slots=True)
class Source:
    drawer_id: str
    date: datetime | None
    source: str
    title: str


@dataclass(frozen=True, slots=True)
class Explained:
    tag: str
    text: str
    why: str
    sources: list[Source]


@dataclass(frozen=True, slots=True)
class Explanation:
    text: str
    tokens: int
    budget: int
    estimated: bool
    statements: list[Explained]


def explain_wake_up(store: Store, wing: str | None = None, budget: int | None = None) -> Explanation:
    budget = store.settings.wake_up.budget if budget is None else budget
    with store.snapshot() as db:
        file = compose(store, known_wing(store, wing), budget)
        statements = [Explained(IDENTITY_TAG, line, f"in {IDENTITY_FILE}", []) for line in file.identity.splitlines()]
        for statement in file.statements:
            drawers = drawers_by_number(db, source_drawers(db, statement.facts)[:_MOST_SOURCES]).values()
            sources = [Source(drawer.id, drawer.date, drawer.source, drawer.title) for drawer in drawers]
            statements.append(Explained(statement.tag, statement.text, statement.why, sources))
    return Explanation(file.text, count_tokens(file.text), budget, not is_exact(), statements)
