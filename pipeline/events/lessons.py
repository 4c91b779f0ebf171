"""Lessons: errors that were met more than once, with the fix that stands."""

import json
import re
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from palace.formats.ids import make_id
from palace.formats.signatures import same_error
from palace.formats.store.sql import listed
from palace.formats.text import one_line
from palace.pipeline.events.commands import same_step
from palace.pipeline.events.saving import line_tokens
from palace.pipeline.record.redact import redact
from palace.wakeup.work.lines import fix_line

_CITED_EVENTS = 20
_PROMOTED_CHARACTERS = 160
_PATH = (
    r"(?<![\w:/.@-])(?:~|\.{0,2}|[A-Za-z]:|[\w.-]+)[/\\][\w./\\-]+"
    r"|\b[\w-]+\.(?:py|[jt]sx?|go|rs|rb|java|sh|c|cpp|php|sql)\b"
)
_EVERYWHERE = ("/dev/null", "/var/run/", "/run/", "/usr/", "/etc/", "/var/lib/", ".git/", "node_modules/")


class Meeting(NamedTuple):
    """One row of `walls`."""

    project: str
    chat: int
    event: str
    time: float
    signatures: list[str]
    error: str
    fix: str
    steps: list[list[str]]
    tried: list[list[str]]
    overturned: bool


class _Lesson(NamedTuple):
    id: str
    project: str
    signature: str
    signatures: str
    error: str
    fix: str
    steps: str
    times: int
    time: float
    retired: bool
    events: str


def distil_lessons(db: sqlite3.Connection) -> None:
    """Bring `lessons` up to date with `walls`, writing only what differs."""
    wanted: dict[str, _Lesson] = {}
    for meetings in _by_error(_meetings(db)):
        projects: dict[str, list[Meeting]] = {}
        for meeting in meetings:
            projects.setdefault(meeting.project, []).append(meeting)
        found = [_own_lesson(project, own) for project, own in projects.items() if project]
        wanted |= {lesson.id: lesson for lesson in (*found, _promoted(projects)) if lesson}
    stored = {row[0]: row for row in db.execute(f"SELECT {', '.join(_Lesson._fields)} FROM lessons")}
    db.executemany("DELETE FROM lessons WHERE id = ?", [(key,) for key in stored.keys() - wanted.keys()])
    for key, lesson in wanted.items():
        if stored.get(key) != lesson:
            tokens = line_tokens(fix_line(key, lesson.time, lesson.error, lesson.fix, lesson.times))
            db.execute(f"INSERT OR REPLACE INTO lessons VALUES ({'?, ' * len(lesson)}?)", (*lesson, tokens))


def _meetings(db: sqlite3.Connection) -> Iterator[Meeting]:
    for project, chat, event, time, signatures, error, fix, steps, tried, outcome in db.execute(
        "SELECT e.project, e.conversation, e.id, w.time, w.signatures, w.error, w.fix, w.steps, w.tried, f.outcome"
        " FROM walls w JOIN events e ON e.n = w.event LEFT JOIN events f ON f.id = w.fixed_in"
        " ORDER BY w.time, e.id, w.position"
    ):
        lists = json.loads(steps), json.loads(tried)
        yield Meeting(project, chat, event, time, json.loads(signatures), error, fix, *lists, outcome == "overturned")


def _by_error(meetings: Iterator[Meeting]) -> list[list[Meeting]]:
    """Meetings of one error together, each group oldest first. A group is known by its first signature."""
    groups: dict[str, list[Meeting]] = {}
    for meeting in meetings:
        known = (
            s for s in meeting.signatures if s in groups and same_error(meeting.signatures, groups[s][0].signatures)
        )
        if group := next(known, None) or (meeting.signatures[0] not in groups and meeting.signatures[0]):
            groups.setdefault(group, []).append(meeting)
    return list(groups.values())


def _standing(meetings: list[Meeting]) -> Meeting | None:
    """The latest fix that was neither undone nor tried again in vain."""
    in_vain: list[list[str]] = []
    for meeting in reversed(meetings):
        commands = [step for step in meeting.steps if step[0] == "run"]
        failed = commands == meeting.steps != [] and all(any(same_step(s, t) for t in in_vain) for s in commands)
        if meeting.fix and not meeting.overturned and not failed:
            return meeting
        in_vain += meeting.tried + (meeting.steps if meeting.overturned else [])
    return None


def _own_lesson(project: str, meetings: list[Meeting]) -> _Lesson | None:
    fixed = [meeting for meeting in meetings if meeting.fix]
    by_editing = all(action == "edit" for meeting in fixed for action, _ in meeting.steps)
    occasions = {meeting.chat if by_editing else meeting.event for meeting in meetings}
    if len(occasions) < 2 or not fixed:  # going from red to green over and over in one chat is no lesson
        return None
    standing = _standing(meetings)
    return _lesson(project, _leanest(standing, fixed) if standing else fixed[-1], meetings, retired=standing is None)


def _leanest(latest: Meeting, fixed: list[Meeting]) -> Meeting:
    """An earlier fix that took only some of the latest one's steps shows that the others were not needed."""
    enough = [
        meeting
        for meeting in reversed(fixed[-_CITED_EVENTS:])
        if 0 < len(meeting.steps) < len(latest.steps) and not meeting.overturned and _within(meeting, latest)
    ]
    return min(enough, key=lambda meeting: len(meeting.steps))._replace(time=latest.time) if enough else latest


def _within(part: Meeting, whole: Meeting) -> bool:
    return all(any(same_step(step, other) for other in whole.steps) for step in part.steps)


def _promoted(projects: dict[str, list[Meeting]]) -> _Lesson | None:
    """A command that solved the error in two projects or more, when neither names a project's file or a secret."""
    fixes = [found for project, own in projects.items() if project and (found := _standing(own))]
    for meeting in sorted(fixes, key=lambda fix: (fix.time, fix.event), reverse=True):
        agreed = [fix for fix in fixes if fix.steps and _within(meeting, fix)]
        if len(agreed) < 2 or not meeting.steps or any(action != "run" for action, _ in meeting.steps):
            continue
        commands = [command for _, command in meeting.steps]
        if _is_portable("\n".join([meeting.error, *commands]), list(projects)):
            fix = "; ".join(f"ran `{one_line(command, _PROMOTED_CHARACTERS)}`" for command in commands)
            held = sorted((m for one in agreed for m in projects[one.project]), key=lambda m: (m.time, m.event))
            return _lesson("", meeting._replace(fix=fix), held, retired=False)
    return None


def _is_portable(text: str, projects: list[str]) -> bool:
    if (
        "[REDACTED" in text
        or redact(text) != text
        or "://" in re.sub(r"\w+://(?:localhost|127\.0\.0\.1)|unix://", "", text)
    ):
        return False
    names = {re.split(r"[/\\]", project.rstrip("/\\"))[-1].lower() for project in projects}
    if not names.isdisjoint(re.findall(r"[\w-]+", text.lower())):
        return False
    return all(
        path.startswith(_EVERYWHERE) or re.fullmatch(r"\d+/(?:tcp|udp)", path) for path in re.findall(_PATH, text)
    )


def _lesson(project: str, fix: Meeting, meetings: list[Meeting], *, retired: bool) -> _Lesson:
    first = meetings[0].signatures
    events = listed(list(dict.fromkeys(meeting.event for meeting in meetings))[-_CITED_EVENTS:])
    head = (make_id("l", project, first[0]), project, first[0], listed(first))
    return _Lesson(*head, fix.error, fix.fix, listed(fix.steps), len(meetings), fix.time, retired, events)
