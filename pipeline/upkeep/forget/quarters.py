"""What each frozen quarter holds. Summaries are drawn from the closets when asked for, so they are never stale."""

import re
import sqlite3
from dataclasses import dataclass

from palace.formats import aaak
from palace.formats.store.sql import LISTED, listed

_WINGS = 5
_STATEMENTS = 8


@dataclass(frozen=True, slots=True, kw_only=True)
class Quarter:
    quarter: str
    conversations: int
    messages: int
    frozen_bytes: int
    wings: tuple[str, ...]
    """The largest, first."""
    summary: str
    """In AAAK: the leading statement of each of its weightiest closets."""


def is_quarter(name: str) -> bool:
    return re.fullmatch(r"\d{4}-[Qq][1-4]", name) is not None


def frozen_in(db: sqlite3.Connection, quarter: str) -> dict[int, int]:
    """Each conversation with text in the quarter's blocks, and how many of its messages are there."""
    query = (
        "SELECT m.conversation, count(*) FROM blocks b JOIN messages m ON m.block = b.n WHERE b.quarter = ? GROUP BY 1"
    )
    return dict(db.execute(query, (quarter.upper(),)))


def frozen_quarters(db: sqlite3.Connection) -> list[Quarter]:
    rows = db.execute("SELECT quarter, sum(length(data)) FROM blocks GROUP BY quarter ORDER BY quarter").fetchall()
    return [_quarter(db, quarter, size) for quarter, size in rows]


def _quarter(db: sqlite3.Connection, quarter: str, size: int) -> Quarter:
    frozen = frozen_in(db, quarter)
    wings = db.execute(
        f"SELECT wing FROM drawers WHERE conversation IN {LISTED} GROUP BY wing ORDER BY count(*) DESC, wing LIMIT ?",
        (listed(frozen), _WINGS),
    )
    closets = db.execute(
        "SELECT text FROM closets WHERE n IN (SELECT cd.closet FROM drawers d JOIN closet_drawers cd ON cd.drawer = d.n"
        f" WHERE d.conversation IN {LISTED}) ORDER BY weight DESC, id LIMIT ?",
        (listed(frozen), _STATEMENTS),
    )
    leading = [max(found, key=lambda one: one.stars) for (text,) in closets if (found := aaak.parse(text))]
    return Quarter(
        quarter=quarter,
        conversations=len(frozen),
        messages=sum(frozen.values()),
        frozen_bytes=size,
        wings=tuple(wing for (wing,) in wings),
        summary=aaak.write(dict.fromkeys(leading)),
    )
