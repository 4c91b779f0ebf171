"""One HTML page that shows the whole palace. It has no script and loads nothing, and its size is bounded."""

import sqlite3
from collections import Counter, defaultdict
from datetime import date
from pathlib import Path
from typing import NamedTuple

import jinja2

from palace.formats.fact import Fact, fact_days, public_fact
from palace.formats.store.core import Store
from palace.formats.store.drawers import Drawer, drawers_by_number
from palace.formats.store.facts import Held, load_facts, source_drawers
from palace.formats.text import printable
from palace.formats.times import iso_day, local_time
from palace.wakeup.browse import Wing, tree, tunnels
from palace.wakeup.compose import compose
from palace.wakeup.status import read_status

_COLOURED_WINGS = 7
_MOST_WINGS = 40
_MOST_ROOMS = 14
_MOST_TUNNELS = 24
_MOST_CHANGES = 60
_MOST_SOURCES = 3
_MOST_BARS = 60
_PERIODS = ((1, "day"), (7, "week"), (28, "four weeks"), (91, "13 weeks"), (364, "52 weeks"))


class Bar(NamedTuple):
    start: date
    parts: list[tuple[int, int]]
    """Each colour with its drawers."""
    total: int


class ShownChange(NamedTuple):
    old: Fact
    reason: str
    sources: list[Drawer]


def render_map(store: Store) -> str:
    with store.snapshot() as db:
        wings = sorted(tree(db), key=lambda wing: -wing.drawers)
        colours = defaultdict(int, {wing.name: n for n, wing in enumerate(wings[:_COLOURED_WINGS], 1)})
        file = compose(store, None, store.settings.wake_up.budget)
        period, bars = _activity(db, colours)
        passages, changes = tunnels(db), _changes(store)
        page = _template().render(
            status=read_status(store),
            today=store.now(),
            identity=file.identity,
            statements=[
                (s, list(drawers_by_number(db, source_drawers(db, s.facts)[:_MOST_SOURCES]).values()))
                for s in file.statements
            ],
            wings=[(wing, _rooms(wing)) for wing in wings[:_MOST_WINGS]],
            more_wings=len(wings[_MOST_WINGS:]),
            colours=colours,
            legend=[wing.name for wing in wings[:_COLOURED_WINGS]],
            tunnels=passages[:_MOST_TUNNELS],
            more_tunnels=len(passages[_MOST_TUNNELS:]),
            period=period,
            bars=bars,
            changes=changes,
        )
    return printable(page)


def _template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader(Path(__file__).parent / "templates")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.globals["fact_days"] = fact_days
    environment.filters["day"] = iso_day
    environment.filters["number"] = "{:,}".format
    return environment.get_template("map.html.j2")


def _rooms(wing: Wing) -> list[tuple[str, int]]:
    """The largest top-level rooms, then the rest as one."""
    rooms = sorted(((room.name, room.drawers) for room in wing.rooms if "/" not in room.name), key=lambda r: -r[1])
    rest = rooms[_MOST_ROOMS:]
    return rooms[:_MOST_ROOMS] + [(f"{len(rest)} more", sum(size for _, size in rest))] * bool(rest)


def _activity(db: sqlite3.Connection, colours: dict[str, int]) -> tuple[str, list[Bar]]:
    """The latest periods, of the shortest length that covers the history."""
    dated = db.execute("SELECT time, wing FROM drawers WHERE time > 0")
    rows = sorted((*key, n) for key, n in Counter((local_time(t).toordinal(), wing) for t, wing in dated).items())
    if not rows:
        return "day", []
    first, last = rows[0][0], rows[-1][0]
    days, name = next((period for period in _PERIODS if (last - first) // period[0] < _MOST_BARS), _PERIODS[-1])
    counts: dict[int, Counter[int]] = defaultdict(Counter)
    for day, wing, drawers in rows:
        counts[(day - first) // days][colours[wing]] += drawers
    bars = [
        Bar(date.fromordinal(first + n * days), sorted(counts[n].items()), counts[n].total())
        for n in range((last - first) // days + 1)[-_MOST_BARS:]
    ]
    return name, bars


def _changes(store: Store) -> list[ShownChange]:
    """The latest facts that ended, each with the drawers that said the old value and the new."""
    facts, now = [fact for fact in load_facts(store.db) if not fact.void], store.now()
    starting = {(fact.object, fact.start): fact for fact in facts}
    ended = [fact for fact in facts if fact.end is not None and fact.end <= now]
    ended.sort(key=lambda fact: (-(fact.end or 0), len(fact.object)))
    firsts: dict[tuple[str, float | None], Held] = {}
    for fact in ended:  # one change ends every fact that held the old value; the shortest stands for them
        firsts.setdefault((fact.replaced_by or fact.statement, fact.end), fact)
    changes = []
    for old in list(firsts.values())[:_MOST_CHANGES]:
        new = starting.get((old.replaced_by or "", old.end))
        numbers = [fact.drawer for fact in (new, old) if fact and fact.drawer]
        sources = list(drawers_by_number(store.db, numbers).values())
        changes.append(ShownChange(public_fact(old, now), new.reason if new else "", sources))
    return changes
