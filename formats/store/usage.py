"""Which memories were used, and which have faded. Light enough for hooks.

Uses are appended to a file, so that a reader never waits for the database. A writer moves them into it later.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from palace.formats.store.core import Store
from palace.formats.store.sql import LISTED, listed
from palace.formats.times import DAY

Signal = Literal["found", "opened", "shown", "prefetched"]
"""Search or recall returned it; somebody asked for it by id; a hook pushed it; a hook pushed it ahead of need."""

ASKED_FOR = ("found", "opened")
"""The signals that count as use. Being pushed does not, or nothing pushed would ever fade."""

SALIENT = 0.5
"""Memory with this much salience, on a scale of 0 to 1, does not fade."""

SPOOL = "usage.log"
_RECENT_BYTES = 65_536
_LESSON_WEIGHT = 0.8
_WARNING_WEIGHT = 0.7
"""Of a note for next time, and of work that is unfinished or was undone."""

_CONVERSATIONS = {
    "d": "SELECT conversation FROM drawers WHERE id = ?",
    "c": "SELECT d.conversation FROM closets c JOIN closet_drawers cd ON cd.closet = c.n"
    " JOIN drawers d ON d.n = cd.drawer WHERE c.id = ?",
    "e": "SELECT conversation FROM events WHERE id = ?",
    "l": "SELECT e.conversation FROM lessons l, json_each(l.events) j JOIN events e ON e.id = j.value WHERE l.id = ?",
}
_STANDING = "SELECT 1 FROM fact_sources s JOIN facts f ON f.n = s.fact WHERE s.drawer = {} AND f.valid_to IS NULL"
_WEIGHTS = {
    "d": "SELECT id, time, (SELECT max(c.weight) FROM closet_drawers cd JOIN closets c ON c.n = cd.closet"
    f" WHERE cd.drawer = d.n), EXISTS ({_STANDING.format('d.n')}) FROM drawers d",
    "c": "SELECT id, time, weight, hall = 'preferences' OR EXISTS (SELECT 1 FROM closet_drawers cd"
    f" WHERE cd.closet = c.n AND EXISTS ({_STANDING.format('cd.drawer')})) FROM closets c",
    "e": f"SELECT id, ended, max(weight, {_WARNING_WEIGHT} * (outcome IN ('open', 'overturned'))), 0 FROM events",
    "l": f"SELECT id, time, {_LESSON_WEIGHT}, 0 FROM lessons",
    "n": f"SELECT id, time, {_WARNING_WEIGHT}, 0 FROM next_notes",
}
"""By the first letter of an id: each memory's time and weight, and whether it holds a standing fact."""


class Use(NamedTuple):
    item: str
    signal: str
    chat: str
    time: float
    tokens: int


def record_use(store: Store, ids: Iterable[str], signal: Signal = "found", *, chat: str = "", tokens: int = 0) -> None:
    """Note a use. It never waits and never fails.

    For what a hook pushed, `chat` is the id of the conversation and `tokens` the cost of it all; `ids` may be empty.
    """
    items = list(dict.fromkeys(ids)) or ([""] if tokens else [])
    if not items:
        return
    line = "\n" + json.dumps([items, signal, chat, store.now(), tokens])  # a torn line then spoils only itself
    with suppress(OSError):
        spool = os.open(store.folder / SPOOL, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            os.write(spool, line.encode())
        finally:
            os.close(spool)


def absorb_uses(store: Store) -> None:
    """Move the waiting uses into the database. Doing so twice, as after a crash, adds nothing."""
    with suppress(OSError):
        (store.folder / SPOOL).rename(store.folder / f"{SPOOL}.{os.urandom(4).hex()}")
    for path in sorted(store.folder.glob(f"{SPOOL}.*")):
        data = _read(path)
        uses = list(_parse(data))
        with store.transaction(changes=False) as db:
            db.executemany("INSERT OR IGNORE INTO usage VALUES (?, ?, ?, ?, ?)", uses)
            note_last_uses(db, {use.item: use.time for use in uses if use.signal in ASKED_FOR})
        with suppress(OSError):
            if not store.db.in_transaction and path.stat().st_size == len(data):  # else a late line waits its turn
                path.unlink()


def note_last_uses(db: sqlite3.Connection, times: dict[str, float]) -> None:
    """Mark these memories, and the conversations behind them, as used at these times."""
    db.executemany(
        "INSERT INTO salience VALUES (?1, 0, ?2) ON CONFLICT DO UPDATE SET used = ?2 WHERE used < ?2",
        times.items(),
    )
    db.executemany(
        "INSERT INTO last_uses VALUES (?1, ?2) ON CONFLICT DO UPDATE SET time = ?2 WHERE time < ?2",
        [(n, time) for item, time in times.items() for n in conversations_behind(db, item)],
    )


def pass_on_uses(db: sqlite3.Connection, heirs: dict[str, str]) -> None:
    """Give the uses of memories that are gone to those that took their places."""
    if db.execute("SELECT 1 FROM usage LIMIT 1").fetchone():
        for table in ("usage", "salience", "verdicts"):
            db.execute(
                f"UPDATE OR IGNORE {table} SET item = heirs.value FROM json_each(?) heirs WHERE item = heirs.key",
                (json.dumps(heirs),),
            )


def conversations_behind(db: sqlite3.Connection, item: str) -> set[int]:
    query = _CONVERSATIONS.get(item[:1])
    return {n for (n,) in db.execute(query, (item,))} if query else set()


def last_used(store: Store) -> dict[int, float]:
    """When anything from each conversation was last used, by its number. One never used is left out. This writes."""
    absorb_uses(store)
    return dict(store.db.execute("SELECT conversation, time FROM last_uses"))


def faded(store: Store, ids: Iterable[str]) -> set[str]:
    """Those that are no longer pushed: unused for `fade_days`, of low salience, and holding no standing fact."""
    wanted = set(ids)
    horizon = store.now() - store.settings.forgetting.fade_days * DAY
    rows = store.db.execute(f"SELECT item, lift, used FROM salience WHERE item IN {LISTED}", (listed(wanted),))
    evidence = {item: (lift, used) for item, lift, used in rows}
    found = set()
    for letter in {item[:1] for item in wanted} & _WEIGHTS.keys():
        query = f"{_WEIGHTS[letter]} WHERE id IN {LISTED}"
        for item, time, weight, standing in store.db.execute(query, (listed(wanted),)):
            lift, used = evidence.get(item, (0, 0))
            if not standing and round((weight or 0) + lift, 2) < SALIENT and max(time or 0, used) < horizon:
                found.add(item)
    if found:
        waiting = _parse(_read(store.folder / SPOOL, _RECENT_BYTES))
        found -= {use.item for use in waiting if use.signal in ASKED_FOR and use.time >= horizon}
    return found


def _read(path: Path, last: int = 0) -> bytes:
    try:
        with path.open("rb") as spool:
            if last:
                spool.seek(max(0, os.fstat(spool.fileno()).st_size - last))
            return spool.read()
    except OSError:
        return b""


def _parse(data: bytes) -> Iterator[Use]:
    for line in data.splitlines():
        with suppress(ValueError, TypeError):
            items, signal, chat, time, tokens = json.loads(line)
            for index, item in enumerate(items):
                yield Use(str(item), str(signal), str(chat), float(time), 0 if index else int(tokens))
