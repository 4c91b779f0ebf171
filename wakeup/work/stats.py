"""Whether pushed memory is of use. Every figure is worked out from the palace, and stays in it."""

import json
import sqlite3
from dataclasses import dataclass
from typing import get_args

from palace.formats.store.core import Store
from palace.formats.store.usage import absorb_uses, faded
from palace.formats.times import DAY
from palace.wakeup.work.events import Outcome
from palace.wakeup.work.lessons import LessonCounts, count_lessons

_VERDICTS = ("cited", "taken_up", "ignored", "not_needed")


@dataclass(frozen=True, slots=True, kw_only=True)
class Stats:
    events: dict[str, int]
    """By outcome."""
    lessons: LessonCounts
    uptake: dict[str, int]
    """Memories pushed into a chat, and what came of those whose chat has been mined."""
    injected: dict[str, int]
    errors: dict[str, int]
    prefetch: dict[str, int]
    tiers: dict[str, int]
    """Drawers, each in one tier."""


def read_stats(store: Store) -> Stats:
    absorb_uses(store)
    with store.snapshot() as db:
        outcomes = dict(db.execute("SELECT outcome, count(*) FROM events GROUP BY 1"))
        verdicts = dict(db.execute("SELECT verdict, count(*) FROM verdicts GROUP BY 1"))
        pushed = "SELECT count(*) FROM (SELECT DISTINCT chat, item FROM usage WHERE item != '' AND signal IN ({}))"
        (shown,) = db.execute(pushed.format("'shown', 'prefetched'")).fetchone()
        (prefetched,) = db.execute(pushed.format("'prefetched'")).fetchone()
        (hits,) = db.execute("SELECT count(*) FROM verdicts WHERE hit").fetchone()
        tokens, chats = db.execute("SELECT total(tokens), count(DISTINCT chat) FROM usage WHERE tokens").fetchone()
        return Stats(
            events={outcome: outcomes.get(outcome, 0) for outcome in get_args(Outcome)},
            lessons=count_lessons(db),
            uptake={"shown": shown} | {verdict: verdicts.get(verdict, 0) for verdict in _VERDICTS},
            injected={"tokens": int(tokens), "chats": chats},
            errors=_errors(db),
            prefetch={"shown": prefetched, "hits": hits},
            tiers=_tiers(store),
        )


def _errors(db: sqlite3.Connection) -> dict[str, int]:
    """An error is repeated when an earlier chat in its project had met it."""
    first: dict[tuple[str, str], int] = {}
    counts = {"met": 0, "solved": 0, "repeated": 0}
    for project, conversation, signatures, solved in db.execute(
        "SELECT e.project, e.conversation, w.signatures, w.fix != '' FROM walls w JOIN events e ON e.n = w.event"
        " ORDER BY w.time, e.id"
    ):
        counts["met"] += 1
        counts["solved"] += solved
        counts["repeated"] += first.setdefault((project, json.loads(signatures)[0]), conversation) != conversation
    return counts


def _tiers(store: Store) -> dict[str, int]:
    raw_from = store.now() - store.settings.forgetting.raw_days * DAY
    tiers: dict[str, list[str]] = {"raw": [], "closet": [], "frozen": []}
    for key, time, frozen in store.db.execute(
        "SELECT id, time, conversation IN (SELECT conversation FROM messages WHERE block IS NOT NULL) FROM drawers"
    ):
        tiers["frozen" if frozen else "raw" if (time or 0) >= raw_from else "closet"].append(key)
    gone = len(faded(store, tiers["closet"]))
    return {
        "raw": len(tiers["raw"]),
        "closet": len(tiers["closet"]) - gone,
        "faded": gone,
        "frozen": len(tiers["frozen"]),
    }
