"""Recall on cue: what happened the last time that this error was met, or this file was worked on.

This runs in a hook after every tool call: exact, indexed look-ups, with no model and no write to the database.
"""

import json
from collections.abc import Collection
from typing import NamedTuple

from palace.formats.signatures import Error, find_error, project_path, same_error
from palace.formats.store.core import Store
from palace.formats.store.sql import LISTED, listed
from palace.formats.store.usage import faded, record_use
from palace.wakeup.work.lines import Offer, event_line, fix_line
from palace.wakeup.work.projects import project_at

MOST_LINES = 3
_CANDIDATES = 20
_ROUTINE = "done:"
_ROUTINE_LINES = 2
"""Work that simply went well is the least worth a line, so a chat is told of only this much."""


class Call(NamedTuple):
    """A tool call that has just ended."""

    path: str = ""
    """The file that it read or edited."""
    command: str = ""
    output: str = ""
    """What a command printed, or any other tool's error."""
    failed: bool = False


def recall_on_cue(store: Store, chat: str, folder: str, call: Call, seen: Collection[str]) -> list[Offer]:
    """The lines to push into `chat`, a conversation's id, given the keys that it has `seen`. They count as shown."""
    if not store.db.execute("SELECT 1 FROM events LIMIT 1").fetchone():
        return []
    project = project_at(store.db, folder)
    offers = []
    if call.path:
        if not call.failed:
            offers = past_of_file(store, chat, project, project_path(project, call.path))
        if sum(key.startswith(_ROUTINE) for key in seen) >= _ROUTINE_LINES:
            offers = [offer for offer in offers if not offer.key.startswith(_ROUTINE)]
    elif error := find_error(call.output, project, command=call.command, failed=call.failed):
        offers = _past_of_error(store, chat, project, error)
    offers = [offer for offer in offers if offer.key not in seen][:MOST_LINES]
    record_use(store, [offer.id for offer in offers], "shown", chat=chat, tokens=sum(o.tokens for o in offers))
    return offers


def past_of_file(store: Store, chat: str, project: str, path: str) -> list[Offer]:
    """The latest work on a file, and the latest that was undone, and why, or that solved an error by editing it."""
    rows = store.db.execute(
        "SELECT e.n, e.id, e.ended, e.outcome, e.intent, coalesce(u.intent, e.result), e.files,"
        " e.tokens + coalesce(u.tokens, 0) FROM event_anchors a"
        " CROSS JOIN events e ON e.n = a.event JOIN conversations c ON c.n = e.conversation"
        " LEFT JOIN events u ON u.id = e.closed_by AND e.outcome = 'overturned'"
        " WHERE a.kind = 'edited' AND a.anchor = ? AND e.project = ? AND c.id != ?"
        " ORDER BY e.ended DESC, e.position DESC, e.id LIMIT ?",
        (path, project, chat, _CANDIDATES),
    ).fetchall()
    gone = faded(store, [row[1] for row in rows]) if rows else set()
    offers = []
    for age, (n, key, time, outcome, intent, result, files, tokens) in enumerate(rows):
        fix = None if key in gone or outcome == "overturned" else _fix_in_file(store, n, key, path)
        if fix or (key not in gone and (age == 0 or outcome == "overturned")):
            others = [name for name in json.loads(files) if name != path]
            line = event_line(key, time, outcome, intent, result, [path, *others])
            offers.append(fix or Offer(key, f"{outcome}:{key}", line, tokens))
    return list({offer.key: offer for offer in reversed(offers)}.values())[::-1][:2]


def _fix_in_file(store: Store, event: int, key: str, path: str) -> Offer | None:
    query = "SELECT time, signatures, error, fix, steps, tokens FROM walls WHERE event = ? AND fix != ''"
    for time, signatures, error, fix, steps, tokens in store.db.execute(query, (event,)):
        made = json.loads(steps)
        if ["edit", path] in made and (len(made) == 1 or path.rpartition("/")[2] in signatures + error):
            return Offer(key, _error_key(json.loads(signatures)), fix_line(key, time, error, fix), tokens)
    return None


def _past_of_error(store: Store, chat: str, project: str, error: Error) -> list[Offer]:
    """The project's lesson; else its latest fix that still stands; else a lesson promoted from other projects."""
    lessons = store.db.execute(
        "SELECT project, retired, signatures, id, time, error, fix, times, tokens FROM lessons l"
        f" WHERE project IN (?, '') AND signature IN {LISTED} AND EXISTS (SELECT 1 FROM json_each(l.events) j"
        " JOIN events e ON e.id = j.value JOIN conversations c ON c.n = e.conversation WHERE c.id != ?) ORDER BY id",
        (project, listed(error.signatures), chat),
    ).fetchall()
    fixes = store.db.execute(
        "SELECT DISTINCT e.project, 0, w.signatures, e.id, w.time, w.error, w.fix, 1, w.tokens FROM event_anchors a"
        " CROSS JOIN events e ON e.n = a.event JOIN walls w ON w.event = e.n JOIN events f ON f.id = w.fixed_in"
        f" JOIN conversations c ON c.n = e.conversation WHERE a.kind = 'error' AND a.anchor IN {LISTED}"
        " AND e.project = ? AND c.id != ? AND f.outcome != 'overturned' ORDER BY w.time DESC, e.id LIMIT ?",
        (listed(error.signatures), project, chat, _CANDIDATES),
    ).fetchall()
    ranked = [row for row in lessons if row[0]] + fixes + [row for row in lessons if not row[0]]
    for _, retired, signatures, key, time, text, fix, times, tokens in ranked:
        if same_error(error.signatures, known := json.loads(signatures)):
            if retired or faded(store, [key]):
                return []
            return [Offer(key, _error_key(known), fix_line(key, time, text, fix, times), tokens)]
    return []


def _error_key(signatures: list[str]) -> str:
    """Chats keep their keys in files, so this is a checksum and not the text."""
    from zlib import crc32  # deferred: most calls meet no error

    return f"error:{crc32(signatures[0].encode()):08x}"
