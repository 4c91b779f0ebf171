"""The working set: what a new chat is told of its project's unfinished work, lessons and notes."""

import json
from typing import NamedTuple

from palace.formats.store.core import Store
from palace.formats.store.usage import Signal, faded, record_use
from palace.formats.times import DAY
from palace.wakeup.work.cues import past_of_file
from palace.wakeup.work.lines import Offer, event_line, fix_line, note_line
from palace.wakeup.work.projects import project_at

NOTE_DAYS = 60
"""A note for next time that no chat has acted on is dropped after this long."""

_HEADING_TOKENS = 16
_MOST = 5
_CANDIDATES = 30


class WorkingSet(NamedTuple):
    text: str
    """Headings and dated lines; empty if there is nothing to say."""
    keys: list[str]
    """For the chat to remember as seen."""


def working_set(store: Store, chat: str, folder: str, budget: int | None = None) -> WorkingSet:
    """At most `budget` tokens, which defaults to the setting. What it holds counts as shown to `chat`."""
    left = store.settings.hooks.working_set_budget if budget is None else budget
    project = project_at(store.db, folder)
    if not store.db.execute("SELECT 1 FROM events WHERE project = ? LIMIT 1", (project,)).fetchone():
        return WorkingSet("", [])
    notes, files = _notes(store, chat, project)
    past = [offer for path in files[:_MOST] for offer in past_of_file(store, chat, project, path)]
    sections: list[tuple[str, Signal, list[Offer]]] = [
        ("Unfinished work in this project:", "shown", _unfinished(store, chat, project)),
        ("Notes left for next time:", "prefetched", notes),
        ("Lessons from earlier errors:", "shown", _lessons(store, project)),
        ("Earlier work on the files in those notes:", "prefetched", past),
    ]
    lines: list[str] = []
    told: dict[str, str] = {}
    for heading, signal, offers in sections:
        before = left
        chosen: list[Offer] = []
        for offer in offers:
            cost = offer.tokens + (0 if chosen else _HEADING_TOKENS)
            if offer.id not in told and cost <= left and len(chosen) < _MOST:
                told[offer.id] = offer.key
                chosen.append(offer)
                left -= cost
        if chosen:
            lines += [heading, *(f"- {offer.text}" for offer in chosen)]
            record_use(store, [offer.id for offer in chosen], signal, chat=chat, tokens=before - left)
    return WorkingSet("\n".join(lines), list(told.values()))


def _unfinished(store: Store, chat: str, project: str) -> list[Offer]:
    """An open event stands for itself only when none of its parts is open."""
    rows = store.db.execute(
        "SELECT e.id, e.ended, e.intent, e.result, e.files, e.tokens FROM events e"
        " JOIN conversations c ON c.n = e.conversation WHERE e.project = ? AND e.outcome = 'open' AND c.id != ?"
        " AND e.kind != 'delegated' AND NOT EXISTS (SELECT 1 FROM events p WHERE p.conversation = e.conversation"
        " AND p.parent = e.id AND p.outcome = 'open' AND p.kind != 'delegated')"
        " ORDER BY c.updated DESC, c.id, e.position LIMIT ?",
        (project, chat, _CANDIDATES),
    )
    offers = [
        Offer(key, f"open:{key}", event_line(key, time, "open", intent, result, json.loads(files)), tokens)
        for key, time, intent, result, files, tokens in rows
    ]
    return _unfaded(store, offers)


def _lessons(store: Store, project: str) -> list[Offer]:
    """The project's own before promoted ones. Their keys differ from a cue's, so the error still brings its fix."""
    rows = store.db.execute(
        "SELECT signature, id, time, error, fix, times, tokens FROM lessons LEFT JOIN salience ON item = id"
        " WHERE project IN (?, '') AND NOT retired"
        " ORDER BY project = '', min(times, 5) * 0.1 + coalesce(lift, 0) DESC, time DESC, id LIMIT ?",
        (project, _CANDIDATES),
    )
    offers: dict[str, Offer] = {}
    for signature, key, time, error, fix, times, tokens in rows:
        offers.setdefault(signature, Offer(key, key, fix_line(key, time, error, fix, times), tokens))
    return _unfaded(store, list(offers.values()))


def _notes(store: Store, chat: str, project: str) -> tuple[list[Offer], list[str]]:
    rows = store.db.execute(
        "SELECT t.id, t.time, t.role, t.text, t.files, t.tokens FROM next_notes t"
        " JOIN conversations c ON c.n = t.conversation"
        " WHERE t.project = ? AND t.time > ? AND t.closed_by = '' AND c.id != ? ORDER BY t.time DESC, t.id LIMIT ?",
        (project, store.now() - NOTE_DAYS * DAY, chat, _CANDIDATES),
    ).fetchall()
    offers = [Offer(key, key, note_line(time, role, text), tokens) for key, time, role, text, _, tokens in rows]
    kept = _unfaded(store, offers)[:_MOST]
    ids = {offer.id for offer in kept}
    return kept, list(dict.fromkeys(path for row in rows if row[0] in ids for path in json.loads(row[4])))


def _unfaded(store: Store, offers: list[Offer]) -> list[Offer]:
    gone = faded(store, [offer.id for offer in offers]) if offers else set()
    return [offer for offer in offers if offer.id not in gone]
