"""Reading lessons."""

import json
import sqlite3
from dataclasses import dataclass
from datetime import datetime

from palace.formats.times import iso_day, to_datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Lesson:
    id: str
    project: str | None
    """None once it is promoted to every project."""
    error: str
    fix: str
    times: int
    date: datetime | None
    """When the fix was last made."""
    retired: bool
    event_ids: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class LessonCounts:
    active: int
    promoted: int
    """Those of the active ones that hold in every project."""
    retired: int


def read_lessons(db: sqlite3.Connection, project: str | None = None, *, retired: bool = False) -> list[Lesson]:
    """Those that hold in `project`, or all. Promoted ones come last, and within a project the most met come first."""
    rows = db.execute(
        "SELECT id, project, error, fix, times, time, events FROM lessons WHERE retired = ?1 AND (?2 IS NULL"
        " OR project = ?2 OR (project = '' AND signature NOT IN (SELECT signature FROM lessons WHERE project = ?2)))"
        " ORDER BY project = '', project, times DESC, time DESC, id",
        (retired, project),
    )
    return [
        Lesson(
            id=key,
            project=place or None,
            error=error,
            fix=fix,
            times=times,
            date=to_datetime(time or None),
            retired=retired,
            event_ids=tuple(json.loads(events)),
        )
        for key, place, error, fix, times, time, events in rows
    ]


def count_lessons(db: sqlite3.Connection) -> LessonCounts:
    query = "SELECT total(NOT retired), total(NOT retired AND project = ''), total(retired) FROM lessons"
    active, promoted, retired = map(int, db.execute(query).fetchone())
    return LessonCounts(active=active, promoted=promoted, retired=retired)


def as_markdown(lessons: list[Lesson]) -> str:
    """Text to paste into CLAUDE.md or AGENTS.md."""
    sections: dict[str | None, list[str]] = {}
    for lesson in lessons:
        when = f", last solved {iso_day(lesson.date)}" if lesson.date else ""
        error = lesson.error.replace("`", "'")
        sections.setdefault(lesson.project, []).append(
            f"- `{error}` (met {lesson.times} times{when})\n  Fix: {lesson.fix}"
        )
    kind = "Retired lessons" if lessons and lessons[0].retired else "Lessons"
    return "\n\n".join(
        f"## {kind} for {project or 'every project'}\n\n" + "\n".join(lines) for project, lines in sections.items()
    )
