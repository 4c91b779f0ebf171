"""The lines that hooks push. Each is dated and worded as a report, never as an instruction."""

from collections.abc import Sequence
from typing import NamedTuple

from palace.formats.times import iso_day

_LISTED_FILES = 3


class Offer(NamedTuple):
    id: str
    """Of the event, lesson or note."""
    key: str
    """What a chat remembers of the line, so as not to be told it twice."""
    text: str
    tokens: int


def day(time: float) -> str:
    return iso_day(time or None)


def some_files(files: Sequence[str]) -> str:
    more = len(files) - _LISTED_FILES
    return ", ".join(files[:_LISTED_FILES]) + (f" and {more} more" if more > 0 else "")


def event_line(key: str, time: float, outcome: str, intent: str, result: str, files: Sequence[str]) -> str:
    state = {"open": "left unfinished", "overturned": "later undone"}.get(outcome, outcome)
    edited = f"; edited {some_files(files)}" if files else ""
    said = f': "{result}"' if result else ""
    return f'{day(time)} "{intent}" was {state}{said}{edited} [{key}]'


def fix_line(key: str, time: float, error: str, fix: str, times: int = 1) -> str:
    again = f" (met {times} times)" if times > 1 else ""
    return f'{day(time)} "{error}"{again} was solved: {fix} [{key}]'


def note_line(time: float, role: str, text: str) -> str:
    return f'{day(time)} the {role} noted: "{text}"'
