"""What a run of `mine` did."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from palace.formats.records import Failure
from palace.formats.store.core import Store


@dataclass(slots=True, kw_only=True)
class MineReport:
    added: int = 0
    """Conversations that were new, or had something new."""
    unchanged: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    """What was left out on purpose, by reason."""
    failed: list[Failure] = field(default_factory=list)
    messages: int = 0
    """Messages added."""
    redacted: int = 0
    """Secrets removed from them."""
    tokens_in: int = 0
    """How much the drawers grew."""
    tokens_out: int = 0
    """How much the closets grew."""
    estimated: bool = False
    """Whether the token figures are estimates."""


@contextmanager
def counting_tokens(store: Store, report: MineReport) -> Iterator[None]:
    """Note in the report how much the drawers and closets grow, if anything was added."""
    before = _tokens(store) if report.added else (0, 0)
    yield
    after = _tokens(store) if report.added else (0, 0)
    report.tokens_in, report.tokens_out = max(0, after[0] - before[0]), max(0, after[1] - before[1])


def _tokens(store: Store) -> tuple[int, int]:
    query = "SELECT (SELECT total(tokens) FROM drawers), (SELECT total(tokens) FROM closets)"
    drawers, closets = store.db.execute(query).fetchone()
    return int(drawers), int(closets)
