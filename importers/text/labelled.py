"""Transcripts in which a label such as `User:` or `## Assistant` opens each turn."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from palace.formats.cues import load_cues
from palace.formats.records import Message, Role

_DAY = r"\d{4}[-/年]\d\d?[-/月]\d\d?日?"
_CLOCK = r"\d\d?:\d\d(?::\d\d)?(?:\.\d+)?(?: ?[AaPp][Mm]|Z)?"
_STAMP = rf"(?:{_DAY}(?:[ T,]{{1,2}}{_CLOCK})?|{_CLOCK})"
_WORD = r"[^\W\d_][\w.'’-]{0,24}"
_LABEL = re.compile(
    rf"(?P<heading>#{{1,6}} )?(?:[\[(]?(?P<before>{_STAMP})[\])]? (?:- )?)?(?P<open>_?\*\*|__|\[|【)?"
    rf"(?:\d{{1,4}}[.)] )?(?:[^\w\x00-\x7f]{{1,5}} ?)?(?P<bold>\*\*)?(?P<name>{_WORD}(?: {_WORD}){{0,2}})"
    rf"(?: #?\d{{1,4}}(?![\d:/年-]))?(?P<shut>\*\*_?|__|\]|】)?(?: ?(?:[-–—·] )?[\[(（]?(?P<after>{_STAMP})[\])）]?"
    rf"| ?[(（][^()（）]{{1,40}}[)）])?(?P<colon> ?[:：](?!//))?(?P<close>\*\*|__)?(?P<late>[:：])?[ \t]?"
)
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_DATE = re.compile(r"(\d{4})[-/年](\d\d?)[-/月](\d\d?)")
_TIME = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?(?:\.\d+)? ?([AaPp])?")
_HEADER_LINES = 12


class Label(NamedTuple):
    line: int
    name: str
    role: Role
    style: str
    stamp: str
    rest: str


@cache
def _cues(table: str) -> frozenset[str]:
    return frozenset(word for cues in load_cues("speakers").values() for word in cues[table])


def prose_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The numbered lines outside code fences. A fence that is never closed hides nothing."""
    fence, held = "", []
    for number, line in enumerate(lines):
        mark = _FENCE.match(line)
        if fence:
            held.append((number, line))
            if mark and mark[1].startswith(fence) and not line[mark.end() :].strip():
                fence, held = "", []
        elif mark and "`" not in line[mark.end() :]:
            fence = mark[1]
        else:
            yield number, line
    yield from held


def find_labels(lines: list[str]) -> list[Label]:
    """The labels that open turns; none unless they make the text a transcript."""
    prose = [(number, line) for number, line in prose_lines(lines) if line.strip()]
    labels = [label for number, line in prose if (label := _label(number, line))]
    known = [label for label in labels if label.role != "person"]
    for style in dict.fromkeys(label.style for label in known):  # a reply may quote a chat in another style
        turns = [label for label in known if label.style == style]
        if len({label.role for label in turns}) == 2:
            return turns if _fills(turns, prose) else []
    if len({label.role for label in known}) == 2 and len(known) > 2 and _fills(known, prose):
        return known
    return _named_turns(labels, len(prose)) or _quoted_turns(prose)


def _fills(turns: list[Label], prose: list[tuple[int, str]]) -> bool:
    """A document may hold an example of a chat; a transcript starts with little else."""
    return sum(number < turns[0].line for number, _ in prose) <= max(_HEADER_LINES, len(prose) // 4)


def _label(number: int, line: str) -> Label | None:
    found = _LABEL.match(line)
    if not found:
        return None
    rest, has_colon = line[found.end() :], bool(found["colon"] or found["late"])
    marked = found["open"] or found["bold"]
    if not has_colon and not ((found["heading"] or marked or found["after"]) and not rest.strip()):
        return None
    word = found["name"].lower().removesuffix(" said").removesuffix("说").removesuffix("說")
    role: Role = "user" if word in _cues("user") else "assistant" if word in _cues("assistant") else "person"
    style = "#" if found["heading"] else marked or ""
    return Label(number, found["name"], role, style, found["before"] or found["after"] or "", rest)


def _named_turns(labels: list[Label], lines: int) -> list[Label]:
    """People's names are not known beforehand, so most lines must open with one, and two of them must recur."""
    named = [x for x in labels if x.name.lower() not in _cues("fields") and (x.stamp or x.rest.strip())]
    named = [x for x in named if x.stamp or not x.name[0].islower()]
    counts = Counter(label.name for label in named)
    recurring = sum(count for count in counts.values() if count > 1)
    changes = sum(a.name != b.name for a, b in pairwise(named))
    return named if changes >= 2 and recurring * 3 >= len(named) * 2 and len(named) * 2 >= lines - 4 else []


def _quoted_turns(prose: list[tuple[int, str]]) -> list[Label]:
    """`> ` marks the user only if the text opens with it, and at least three times an answer follows."""
    body = [(number, line) for number, line in prose if line.strip() != "---"]
    body = body[1:] if body and body[0][1].startswith("# ") else body
    labels: list[Label] = []
    for number, line in body:
        role: Role = "user" if line.startswith("> ") or line == ">" else "assistant"
        if not labels or labels[-1].role != role:
            if role == "assistant" and (not labels or line.startswith(("#", "—", "-- "))):
                return []  # an epigraph, not a prompt
            labels.append(Label(number, role, role, ">", "", line))
    return labels if len(labels) >= 6 else []


def session_starts(lines: list[str], labels: list[Label]) -> list[int]:
    """Titles that head a transcript: a `# ` line, then at most a few lines of details, then the user's turn."""
    titles = {number for number, line in prose_lines(lines) if line.startswith("# ")} - {x.line for x in labels}
    starts = []
    for before, label in zip([None, *labels], labels, strict=False):
        if before is None or label.role != "assistant":
            for number in range(label.line - 1, max(before.line if before else -1, label.line - _HEADER_LINES), -1):
                if number in titles:
                    starts.append(number)
                    break
                if before and not _is_detail(lines[number]):
                    break
    return starts if starts and starts[0] < labels[0].line else []


def _is_detail(line: str) -> bool:
    return line.strip() in ("", "---") or (len(line) < 100 and bool(_DATE.search(line) or _label(0, line)))


def read_turns(lines: list[str], labels: list[Label], day: datetime | None) -> list[Message]:
    """The caller gives the messages their ids."""
    messages, time = [], day
    for order, (label, end) in enumerate(zip(labels, [*(x.line for x in labels[1:]), len(lines)], strict=True)):
        body = [label.rest, *lines[label.line + 1 : end]]
        if label.style == ">" and label.role == "user":
            body = [line[2:] if line.startswith(">") else line for line in body]
        while body and body[-1].strip() in ("", "---", "***", "* * *"):
            body.pop()
        time = stated_time(label.stamp, time)
        if (text := "\n".join(body).lstrip("\n").rstrip()).strip():
            speaker = label.name if label.role == "person" else label.role
            messages.append(Message("", label.role, speaker, text, time, order))
    return messages


def stated_time(text: str, before: datetime | None = None) -> datetime | None:
    """The date and time in `text`, as UTC. A time alone falls on the day of `before`."""
    date, clock = _DATE.search(text), _TIME.search(text)
    try:
        day = datetime(int(date[1]), int(date[2]), int(date[3]), tzinfo=UTC) if date else before
        if day and clock:
            hour = int(clock[1]) % 12 + 12 * (clock[4] in "Pp") if clock[4] else int(clock[1])
            day = day.replace(hour=hour, minute=int(clock[2]), second=int(clock[3] or 0))
    except ValueError:
        return before
    return day if day and 1970 < day.year < 3000 else before


def header_date(lines: list[str]) -> datetime | None:
    """The date that a title, or a line such as `Date: 2026-03-01`, gives in a text's first lines."""
    for line in lines[:_HEADER_LINES]:
        if found := _DATE.search(line):
            lead = line[: found.start()].strip(" *_-:：[(").lower()
            if lead.startswith("#") or not lead or lead in _cues("dates"):
                return stated_time(line[found.start() : found.end() + 14])
    return None
