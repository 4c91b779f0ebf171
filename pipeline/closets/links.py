"""Links from a closet to the few others that a reader would want next."""

import sqlite3
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from palace.formats.store.sql import LISTED, listed
from palace.formats.times import DAY
from palace.formats.words import terms
from palace.pipeline.closets.neighbours import RARE, sharing_keywords

MOST_LINKS = 5
_MOST_BY_KEYWORDS = 3
_CONTINUES_WITHIN = 30 * DAY

Link = tuple[int, int, str]
"""A closet, its target, and the kind."""

_SCHEMA = {"n": pl.Int64, "wing": pl.String, "room": pl.String, "time": pl.Float64, "keywords": pl.String}


class _Held(NamedTuple):
    n: int
    time: float
    terms: frozenset[str]


def relink(db: sqlite3.Connection, closets: Collection[int]) -> None:
    """Make the links of these closets again, and of any other that now overrides something else than before."""
    overrides = set(_overrides(db))
    before = set(db.execute("SELECT closet, target, kind FROM closet_links WHERE kind = 'overrides'"))
    wanted = {*closets, *(closet for closet, _, _ in overrides ^ before)}
    db.execute(f"DELETE FROM closet_links WHERE closet IN {LISTED}", (listed(wanted),))
    ids = dict(db.execute(f"SELECT n, id FROM closets WHERE n IN {LISTED}", (listed({link[1] for link in overrides}),)))
    chosen: dict[int, dict[int, str]] = {closet: {} for closet in wanted}
    for closet, target, kind in (
        *sorted(overrides, key=lambda link: ids[link[1]]),
        *_within_conversations(db, wanted),
        *_by_keywords(db, wanted),
    ):
        if closet in chosen and closet != target and len(chosen[closet]) < MOST_LINKS:
            chosen[closet].setdefault(target, kind)
    db.executemany(
        "INSERT INTO closet_links VALUES (?, ?, ?)",
        [(closet, target, kind) for closet in sorted(chosen) for target, kind in chosen[closet].items()],
    )


def _overrides(db: sqlite3.Connection) -> Iterator[Link]:
    """From the closet that states a fact to an older one that states what it replaced, and does not know of it."""
    replaced = db.execute(
        "SELECT new.drawer, new.object, old.drawer, old.object FROM facts old JOIN facts new ON new.n = old.replaced_by"
    ).fetchall()
    held: dict[int, list[_Held]] = {}
    for drawer, closet, time, text in db.execute(
        "SELECT cd.drawer, c.n, coalesce(c.time, 0), c.text FROM closet_drawers cd JOIN closets c ON c.n = cd.closet"
        f" WHERE cd.drawer IN {LISTED} AND c.hall != 'advice' ORDER BY c.hall != 'facts', c.id",
        (listed({drawer for row in replaced for drawer in row[::2]}),),
    ):
        held.setdefault(drawer, []).append(_Held(closet, time, terms(text)))

    def stating(drawer: int, value: str) -> _Held | None:
        words = terms(value)
        return next((closet for closet in held.get(drawer, ()) if words and _states(closet, words)), None)

    for new_drawer, new_value, old_drawer, old_value in replaced:
        new, old = stating(new_drawer, new_value), stating(old_drawer, old_value)
        if new and old and old.time < new.time and not terms(new_value) <= old.terms:
            yield new.n, old.n, "overrides"


def _states(closet: _Held, words: frozenset[str]) -> bool:
    """A closet shortens what was said, so most of a value's words are enough."""
    return len(words & closet.terms) > len(words) / 2


def _within_conversations(db: sqlite3.Connection, wanted: Collection[int]) -> Iterator[Link]:
    """Advice or a discovery triggers what was later said or done about it; a chat's closets follow each other."""
    chats: dict[int, list[tuple[int, str, float, set[str]]]] = {}
    for conversation, closet, hall, time, words in db.execute(
        "SELECT p.conversation, c.n, c.hall, coalesce(c.time, 0), c.keywords"
        " FROM closet_parts p JOIN closets c ON c.n = p.closet WHERE p.position = 0"
        f" AND p.conversation IN (SELECT conversation FROM closet_parts WHERE closet IN {LISTED})"
        " ORDER BY p.time, c.id",
        (listed(wanted),),
    ):
        chats.setdefault(conversation, []).append((closet, hall, time, set(words[2:-2].split('","'))))
    for closets in chats.values():
        for position, (closet, hall, time, words) in enumerate(closets):
            if hall in ("advice", "discoveries"):
                for other, other_hall, other_time, other_words in closets[max(0, position - 4) : position + 5]:
                    if other_hall in ("facts", "events") and other_time > time and words & other_words:
                        yield closet, other, "triggers"
        for earlier, later in pairwise(closets):
            yield later[0], earlier[0], "continues" if later[1] == earlier[1] else "related"


def _by_keywords(db: sqlite3.Connection, wanted: Collection[int]) -> Iterator[Link]:
    """A closet continues a recent one of its room, references an older one of its wing, and is related to any other."""
    rows = db.execute("SELECT n, wing, room, coalesce(time, 0), keywords FROM closets ORDER BY time, id").fetchall()
    table = pl.DataFrame(rows, _SCHEMA, orient="row")
    words = table["keywords"].str.json_decode(pl.List(pl.String))
    pairs = sharing_keywords(pl.zeros(len(rows), pl.UInt8, eager=True), words, [row[0] in wanted for row in rows])
    best = (
        pairs.filter(pl.col("shared") > 1, pl.col("rarity") >= RARE)
        .sort("a", "rarity", "b", descending=True)
        .filter(pl.int_range(pl.len()).over("a") < _MOST_BY_KEYWORDS)
    )
    for a, b in best.select("a", "b").iter_rows():
        (closet, wing, room, time, _), (target, its_wing, its_room, its_time, _) = rows[a], rows[b]
        recent = room == its_room and time - its_time <= _CONTINUES_WITHIN
        yield closet, target, "related" if wing != its_wing else "continues" if recent else "references"
