"""Outcomes that only later chats, or the passing of time, can tell."""

import json
import sqlite3
from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

from palace.formats.store.core import Store
from palace.formats.store.sql import LISTED, listed
from palace.formats.times import DAY
from palace.formats.words import terms

ABANDONED_DAYS = 30
"""Open work is abandoned after this long; or after `fade_days`, if the project has moved on without it."""

_UNDONE_BY = {"unchange": "change", "restored": "edited", "revert": "commit"}
_SAME_INTENT = 0.6
_SAME_INTENT_AND_FILE = 0.3
_REACH = 200
"""How many later events are looked at for one that finished the work."""

_terms = lru_cache(maxsize=4096)(terms)


class _Event(NamedTuple):
    n: int
    id: str
    parent: str
    intent: str
    left_as: str
    left_to: str
    outcome: str
    closed_by: str
    started: float
    ended: float
    files: str


Outcomes = dict[str, tuple[str, str]]
"""Each event's outcome, and the event that brought it about."""


def close_events(store: Store, project: str) -> int:
    """Work out every outcome in a project from how its chat left it. Returns how many changed."""
    db = store.db
    query = f"SELECT {', '.join(_Event._fields)} FROM events WHERE project = ? ORDER BY ended, id"
    events = [_Event._make(row) for row in db.execute(query, (project,))]
    outcomes = {event.id: (event.left_as, event.left_to) for event in events}
    finished = [event for event in events if event.left_as == "done"]
    _overturn(db, events, outcomes)
    _finish(events, finished, outcomes)
    horizon = store.now() - store.settings.forgetting.fade_days * DAY
    for event in events:
        left_behind = event.ended < horizon and events[-1].ended - event.ended > store.now() - horizon
        if outcomes[event.id][0] == "open" and (left_behind or event.ended < store.now() - ABANDONED_DAYS * DAY):
            outcomes[event.id] = ("abandoned", "")
    changed = [(*outcomes[e.id], e.n) for e in events if outcomes[e.id] != (e.outcome, e.closed_by)]
    db.executemany("UPDATE events SET outcome = ?, closed_by = ? WHERE n = ?", changed)
    _close_notes(db, project, finished)
    return len(changed)


def _overturn(db: sqlite3.Connection, events: list[_Event], outcomes: Outcomes) -> None:
    """Work is overturned when one later event undoes at least half of its edits, its files or its commits."""
    by_number, by_id = {event.n: event for event in events}, {event.id: event for event in events}

    def whole(event: _Event) -> str:
        return whole(by_id[event.parent]) if event.parent else event.id

    for undoing, undone in _UNDONE_BY.items():
        latest: dict[tuple[_Event, str], _Event] = {}
        for later, anchor, earlier in db.execute(
            "SELECT u.event, u.anchor, d.event FROM event_anchors u JOIN event_anchors d ON d.anchor = u.anchor"
            f" WHERE u.kind = ? AND d.kind = ? AND +u.event IN {LISTED}",
            (undoing, undone, listed(by_number)),
        ):
            undoer, target = by_number[later], by_number.get(earlier)
            if target and target.ended < undoer.started and whole(target) != whole(undoer):
                place = (undoer, f"{anchor} {earlier if undone == 'commit' else ''}")
                latest[place] = max(latest.get(place, target), target, key=lambda event: (event.ended, event.id))
        counts: dict[tuple[_Event, _Event], int] = {}
        for (undoer, _), target in latest.items():
            counts[undoer, target] = counts.get((undoer, target), 0) + 1
        for (undoer, target), count in sorted(counts.items(), key=lambda pair: (pair[0][0].ended, pair[0][0].id)):
            query = "SELECT count(*) FROM event_anchors WHERE event = ? AND +kind = ?"
            if 2 * count >= db.execute(query, (target.n, undone)).fetchone()[0]:
                outcomes[target.id] = ("overturned", undoer.id)


def _finish(events: list[_Event], finished: list[_Event], outcomes: Outcomes) -> None:
    """Open work is done once later work of the same intent is, or once all of its open parts are."""
    parts: dict[str, list[_Event]] = {}
    for event in events:
        if outcomes[event.id][0] == "open":
            parts.setdefault(event.parent, []).append(event)

    def settle(event: _Event, by: str) -> str:
        by = by or _done_by(event.intent, json.loads(event.files), event.ended, event.id, finished)
        closers = [settle(part, by) for part in parts.get(event.id, ())]
        if by := by or (closers[-1] if closers and all(closers) else ""):
            outcomes[event.id] = ("done", by)
        return by

    unfinished = {event.id: event for members in parts.values() for event in members}
    for event in unfinished.values():
        if event.parent not in unfinished:
            settle(event, "")


def _close_notes(db: sqlite3.Connection, project: str, finished: list[_Event]) -> None:
    rows = db.execute("SELECT id, text, files, time, closed_by FROM next_notes WHERE project = ?", (project,))
    for key, text, files, time, before in rows.fetchall():
        if (by := _done_by(text, json.loads(files), time, key, finished)) != before:
            db.execute("UPDATE next_notes SET closed_by = ? WHERE id = ?", (by, key))


def _done_by(intent: str, files: list[str], time: float, key: str, finished: list[_Event]) -> str:
    """The first event that finished what `intent` asks for. `finished` is in order of ending."""
    wanted = terms(intent)
    for event in finished[bisect_right(finished, time, key=lambda event: event.ended) :][:_REACH]:
        if event.started > time and event.parent != key and len(shared := wanted & _terms(event.intent)) >= 2:
            same_file = not set(files).isdisjoint(json.loads(event.files))
            if len(shared) >= len(wanted) * (_SAME_INTENT_AND_FILE if same_file else _SAME_INTENT):
                return event.id
    return ""
