"""A coding chat as one sequence of what was said and what was done."""

import re
import sqlite3
from typing import NamedTuple

from palace.formats.chat import Chat, Turn
from palace.formats.records import ANSWER
from palace.formats.signatures import Error, find_error, project_path

_LOOK_UP = re.compile(
    r"(?:cd \S+ && )?(?:\S*/|uvx? (?:run )?)?palace(?:-hook)?\"? "
    r"(?:search|recall|wake-up|status|list|show|check|events|facts (?:query|timeline)|diary read)\b"
    r"[^;&\n]*(?:&1[^;&\n]*)?"
)
_OWN_COMMAND = re.compile(r"/palace(?::\w+)?(?: |$)")


class Step(NamedTuple):
    key: str
    """Of the message or trace."""
    action: str
    """`prompt` and `reply` are speech; the rest are a trace's actions."""
    time: float
    text: str
    """What was said, or the call's target."""
    message: int = 0
    path: str = ""
    """The file read or edited, if it lies in the project."""
    detail: str = ""
    output: str = ""
    status: str = ""
    agent: str = ""
    error: Error | None = None
    by: str = ""
    """For a prompt, `bot` if a program sent it, or `answer` if the user said it in the course of the agent's turn."""

    @property
    def is_call(self) -> bool:
        return self.action not in ("prompt", "reply")

    @property
    def failed(self) -> bool:
        return self.status == "error" or self.error is not None

    @property
    def edited(self) -> bool:
        return self.action == "edit" and bool(self.path) and not self.failed


_Placed = tuple[tuple[float, int, float, str], Step]
"""A step, after what it sorts by."""


def load_steps(db: sqlite3.Connection, chat: Chat) -> list[Step]:
    """In order. Speech in the trash is left out, and a step with no time takes that of the one before."""
    trashed = set(db.execute("SELECT message, version FROM trash"))
    placed = _calls(db, chat) + _speech([turn for turn in chat.turns if (turn.key, turn.version) not in trashed])
    (last,) = db.execute("SELECT coalesce(started, updated) FROM conversations WHERE n = ?", (chat.n,)).fetchone()
    steps = []
    for _, step in sorted(placed, key=lambda pair: pair[0]):
        last = step.time or last
        steps.append(step if step.time else step._replace(time=last))
    return _without_own_commands(steps)


def _speech(turns: list[Turn]) -> list[_Placed]:
    """A paste is a part of its prompt, where it stands as a code block."""
    placed: list[_Placed] = []
    for turn in turns:
        text = f"```\n{turn.text}\n```" if turn.kind == "attachment" else turn.text
        last = placed[-1][1] if placed else None
        if turn.kind == "attachment" and last and last.action == "prompt" and last.time == (turn.time or 0):
            placed[-1] = placed[-1][0], last._replace(text=f"{last.text}\n\n{text}")
        elif turn.kind in ("speech", "attachment"):
            action, by = "reply" if turn.role == "assistant" else "prompt", "bot" if turn.role == "bot" else turn.name
            step = Step(turn.key, action, turn.time or 0, text, turn.n, by=by if by in ("bot", ANSWER) else "")
            placed.append(((turn.order, 0, step.time, turn.key), step))
    return placed


def _without_own_commands(steps: list[Step]) -> list[Step]:
    """Asking palace is no work, and neither is what the agent does to answer."""
    kept, is_own = [], False
    for step in steps:
        if step.action == "prompt" and step.by != ANSWER:
            is_own = _OWN_COMMAND.match(step.text) is not None
        if not is_own or (step.agent and step.action != "delegate"):
            kept.append(step)
    return kept


def _calls(db: sqlite3.Connection, chat: Chat) -> list[_Placed]:
    """What a command in the background prints comes with a later call, and is put down to the command."""
    rows = db.execute(
        "SELECT ord, key, tool, action, coalesce(time, 0), target, detail, output, status, agent FROM traces"
        " WHERE conversation = ? ORDER BY ord, time, key",
        (chat.n,),
    )
    placed: list[_Placed] = []
    tasks: list[list[str]] = []
    background: dict[str, int] = {}
    for order, key, tool, action, time, target, detail, output, status, agent in rows:
        if tool == "ToolSearch" or (action == "run" and _LOOK_UP.fullmatch(target.lstrip('"'))):
            continue  # loading a tool or consulting the memory is no work
        if action == "delegate" and output.startswith("Async agent launched"):
            output, status = "", "unknown"  # as an earlier release recorded it
        path = project_path(chat.project, target) if action in ("read", "edit") else ""
        error = None
        if tool in ("TaskCreate", "TaskUpdate") and status != "error":
            detail = _whole_list(tasks, tool, detail)
        elif tool in ("BashOutput", "TaskOutput") and agent in background:
            place, command = placed[background[agent]]
            late = find_error(re.sub(r"</?(?:stdout|stderr|output)>", "\n", output), chat.project, failed=False)
            placed[background[agent]] = place, command._replace(error=command.error or late)
        elif action == "run" or (action == "other" and status == "error"):
            error = find_error(
                output, chat.project, command=target if action == "run" else "", failed=status == "error"
            )
        if action == "run" and "running in background" in output:
            background[agent] = len(placed)
        step = Step(key, action, time, target, 0, path, detail, output, status, agent, error)
        placed.append(((order, 1, time, key), step))
    return placed


def _whole_list(tasks: list[list[str]], tool: str, detail: str) -> str:
    """Claude Code's task tools change one item at a time, and name it by its number. Other tools give the list."""
    status, _, item = detail.partition(": ")
    if tool == "TaskCreate":
        tasks.append([status, item])
    for number, task in enumerate(tasks, 1):
        if item in (str(number), task[1]) and tool == "TaskUpdate":
            task[0] = status
    return "\n".join(": ".join(task) for task in tasks)
