"""Writing a chat's events, errors and notes."""

import json
import sqlite3

from palace.formats.ids import make_id
from palace.formats.store.sql import listed
from palace.formats.tokens import count_tokens
from palace.pipeline.events.anchoring import anchors, commits
from palace.pipeline.events.bounds import Work, families
from palace.pipeline.events.commands import parts
from palace.pipeline.events.fixes import Wall, plain_step
from palace.pipeline.events.session import CodingSession
from palace.pipeline.events.speech import says
from palace.wakeup.work.lines import event_line, fix_line, note_line

_WEIGHT = 0.3
_FIX_WEIGHT = 0.8


def line_tokens(line: str) -> int:
    """What a line costs as an item of a list."""
    return count_tokens(f"- {line}\n") + 1


def save_work(db: sqlite3.Connection, reading: CodingSession) -> None:
    """Replace what the conversation had."""
    chat = reading.chat
    db.execute("DELETE FROM events WHERE conversation = ?", (chat.n,))
    works = families(reading.works)
    ids = {work: make_id("e", chat.id, work.key) for work in works}
    parents = {part: ids[work] for work in works for part in work.parts}
    owners = {step.key: work for work in works for step in work.steps}
    met: dict[Work | None, list[Wall]] = {}
    for wall in reading.walls:
        met.setdefault(owners.get(wall.first.key), []).append(wall)
    drawers, committed = _drawers(db, reading), commits(reading.steps)
    for position, work in enumerate(works):
        walls = met.get(work, [])
        row = _row(work, ids[work], walls) | {
            "conversation": chat.n,
            "position": position,
            "parent": parents.get(work, ""),
            "project": chat.project,
            "left_to": ids.get(work.closed_by, "") if work.closed_by else "",
        }
        row["closed_by"] = row["left_to"]
        n = db.execute(f"INSERT INTO events ({', '.join(row)}) VALUES (:{', :'.join(row)})", row).lastrowid
        steps = [work.start, *(step for member in work.family() for step in member.steps)]
        held = {drawer for step in steps for drawer in drawers[step.key]}
        db.executemany("INSERT INTO event_drawers VALUES (?, ?)", [(n, drawer) for drawer in held])
        found = anchors(work, walls, chat.project) | {committed[s.key] for s in work.steps if s.key in committed}
        db.executemany("INSERT INTO event_anchors VALUES (?, ?, ?)", [(*anchor, n) for anchor in sorted(found)])
        for place, wall in enumerate(walls):
            fixer = ids[owners.get(wall.solved_at.key, work)] if wall.solved_at else ""
            values = _wall_row(wall, ids[work], fixer, chat.project)
            db.execute("INSERT INTO walls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (n, place, *values))
    _save_notes(db, reading)


def _row(work: Work, key: str, walls: list[Wall]) -> dict[str, object]:
    files = work.files()
    times = [step.time for member in work.family() for step in member.steps] or [work.start.time]
    dearest = sorted(files, key=count_tokens, reverse=True)  # whichever files a line names, it costs no more
    solved = any(wall.solved_at for wall in walls)
    return {
        "id": key,
        "kind": _kind(work, solved),
        "intent": work.intent,
        "result": work.result,
        "left_as": work.outcome,
        "outcome": work.outcome,
        "started": min(times),
        "ended": max(times),
        "calls": listed(step.key for step in work.steps if step.is_call),
        "files": listed(files),
        "weight": _FIX_WEIGHT if solved else _WEIGHT,
        "tokens": line_tokens(event_line(key, max(times), "open", work.intent, work.result, dearest)) + len(files[:3]),
    }


def _kind(work: Work, solved: bool) -> str:
    calls = [step for step in work.calls() if step.action != "todo"]
    if work.origin == "delegate":
        return "delegated"
    if not calls:
        return "plan"
    edits = any(step.action == "edit" for step in calls)
    runs = any(step.action == "run" and parts(step.text) for step in calls)
    if (says("repair", work.intent) and (edits or runs)) or (solved and not edits):
        return "fix"
    return "change" if edits else "command" if runs else "research"


def _wall_row(wall: Wall, event: str, fixer: str, project: str) -> tuple[object, ...]:
    fix, error, time = wall.fix(project), wall.error, wall.first.time
    steps, tried = (listed(map(plain_step, some)) for some in (wall.steps, wall.tried[-10:]))
    tokens = line_tokens(fix_line(event, time, error.line, fix))
    return time, listed(error.signatures), error.line, fix, steps, tried, fixer, tokens


def _drawers(db: sqlite3.Connection, reading: CodingSession) -> dict[str, list[int]]:
    """The drawers of each step. A tool call has no text of its own, so it takes the last drawer before it."""
    by_message: dict[int, list[int]] = {}
    for n, spans in db.execute(
        "SELECT n, spans FROM drawers WHERE conversation = ? ORDER BY position", (reading.chat.n,)
    ):
        for message, _, _ in json.loads(spans):
            by_message.setdefault(message, []).append(n)
    found: dict[str, list[int]] = {}
    last: list[int] = []
    for step in reading.steps:
        found[step.key] = last = by_message.get(step.message, last[-1:])
    return found


def _save_notes(db: sqlite3.Connection, reading: CodingSession) -> None:
    chat = reading.chat
    db.execute("DELETE FROM next_notes WHERE conversation = ?", (chat.n,))
    for step, text, files in reading.notes:
        role = "user" if step.action == "prompt" else "assistant"
        key, tokens = make_id("n", chat.id, step.key, text), line_tokens(note_line(step.time, role, text))
        row = (key, chat.n, chat.project, step.time, role, text, listed(files), tokens)
        db.execute("INSERT OR REPLACE INTO next_notes VALUES (?, ?, ?, ?, ?, ?, ?, '', ?)", row)
