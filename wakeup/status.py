"""How much a palace holds."""

from dataclasses import dataclass
from datetime import datetime

from palace.formats.chat import MISC
from palace.formats.store.core import Store
from palace.formats.store.sql import LIVE
from palace.formats.store.versions import FORMAT_VERSION
from palace.formats.times import to_datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    folder: str
    format_version: int
    bytes: int
    conversations: int
    by_source: dict[str, int]
    unfinished: int
    """Conversations that a run left half done. The next `mine` finishes them."""
    messages: int
    drawers: int
    misc_drawers: int
    closets: int
    facts: int
    wings: dict[str, int]
    """Drawers by wing, largest first."""
    drawer_tokens: int
    closet_tokens: int
    estimated: bool
    first_date: datetime | None
    last_date: datetime | None
    sources: list[str]
    """The paths that `mine` reads when given none."""


def read_status(store: Store) -> Status:
    with store.snapshot() as db:

        def number(query: str) -> int:
            return int(db.execute(query).fetchone()[0])

        by_source = dict(db.execute("SELECT source, count(*) FROM conversations GROUP BY 1 ORDER BY 2 DESC, 1"))
        wings = dict(db.execute("SELECT wing, count(*) FROM drawers GROUP BY 1 ORDER BY 2 DESC, 1"))
        first, last = db.execute("SELECT min(time), max(time) FROM drawers").fetchone()
        return Status(
            folder=str(store.folder),
            format_version=FORMAT_VERSION,
            bytes=_size(store),
            conversations=sum(by_source.values()),
            by_source=by_source,
            unfinished=number("SELECT count(*) FROM conversations WHERE state < 2"),
            messages=number(f"SELECT count(*) FROM messages WHERE {LIVE}"),
            drawers=sum(wings.values()),
            misc_drawers=wings.get(MISC, 0),
            closets=number("SELECT count(*) FROM closets"),
            facts=number("SELECT count(*) FROM facts")
            + number("SELECT count(*) FROM fact_entries WHERE action = 'add'"),
            wings=wings,
            drawer_tokens=number("SELECT total(tokens) FROM drawers"),
            closet_tokens=number("SELECT total(tokens) FROM closets"),
            estimated=bool(store.meta("estimated")),
            first_date=to_datetime(first),
            last_date=to_datetime(last),
            sources=[path for (path,) in db.execute("SELECT path FROM sources ORDER BY path")],
        )


def _size(store: Store) -> int:
    total = 0
    for path in store.folder.rglob("*"):
        try:
            total += path.stat().st_size if path.is_file() else 0
        except FileNotFoundError:  # a writer is at work
            continue
    return total
