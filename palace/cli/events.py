"""`log`, `trace` and `lessons`."""

from pathlib import Path
from typing import Annotated

import typer

from palace.cli.options import Json, Limit, Since, Wing, opened
from palace.cli.output import show, show_json, show_table, tell
from palace.formats.signatures import find_error
from palace.formats.store.usage import record_use
from palace.formats.text import one_line
from palace.formats.times import iso_day, local_time, parse_moment
from palace.wakeup.wake import known_wing
from palace.wakeup.work.events import Event, Kind, Outcome, describe_event
from palace.wakeup.work.lessons import as_markdown, read_lessons
from palace.wakeup.work.log import Action, actions, event_log, find_event, with_parts
from palace.wakeup.work.projects import project_at

app = typer.Typer()

_WIDTH = 110


@app.command("log")
def log(
    ctx: typer.Context,
    tree: Annotated[bool, typer.Option("--tree", help="Show each event's parts under it.")] = False,
    since: Since = None,
    kind: Annotated[Kind | None, typer.Option("--kind", help="Only this kind of work.")] = None,
    outcome: Annotated[Outcome | None, typer.Option("--outcome", help="Only work that ended so.")] = None,
    wing: Wing = None,
    limit: Limit = 30,
    as_json: Json = False,
) -> None:
    """List what coding agents did, newest first.

    Example: palace log --tree --since 2026-03 --kind fix
    """
    with opened(ctx) as store, store.snapshot() as db:
        start = parse_moment(since) if since else None
        events = event_log(db, limit, wing=known_wing(store, wing), since=start, kind=kind, outcome=outcome)
        families = [with_parts(db, event) if tree else [(0, event)] for event in events]
    parts = {event.id for family in families for _, event in family[1:]}
    listed = [member for family in families if family[0][1].id not in parts for member in family]
    if as_json:
        show_json([event for _, event in listed])
    elif listed:
        show_table(_log_row(event, depth) for depth, event in listed)
    else:
        tell("No events. They come from Claude Code, Codex and Gemini transcripts: palace mine ~/.claude/projects")


def _log_row(event: Event, depth: int) -> tuple[str, ...]:
    day = "" if depth else iso_day(event.date)
    branch = "│ " * (depth - 1) + "└ " if depth else ""
    return day, event.id, "" if depth else event.wing, event.kind, event.outcome, branch + one_line(event.intent, 80)


@app.command("trace")
def trace(
    ctx: typer.Context,
    event_id: Annotated[str, typer.Argument(metavar="EVENT", help="An event's id, or its first characters.")],
    as_json: Json = False,
) -> None:
    """Show an event's tool calls, with those of its parts.

    Example: palace trace e3f9a1
    """
    with opened(ctx) as store, store.snapshot() as db:
        family = with_parts(db, find_event(db, event_id))
        event, calls = family[0][1], actions(db, [member for _, member in family])
        record_use(store, [event.id], "opened")
    if as_json:
        show_json({"event": event, "parts": [member for _, member in family[1:]], "actions": calls})
        return
    show(describe_event(event) + "\n")
    for depth, member in family:
        if depth:
            show(f"{'  ' * (depth - 1)}{member.id}  {member.kind}  {member.outcome}  {member.intent}")
        for call in (call for call in calls if call.event_id == member.id):
            for line in _trace_lines(call, event.project):
                show("  " * depth + line)


def _trace_lines(call: Action, project: str) -> list[str]:
    target = call.target.replace(f"{project}/", "") if project else call.target
    detail = call.detail.replace("\n", "; ") if call.action == "todo" else call.detail and f"({call.detail})"
    clock = f"{local_time(call.date):%H:%M:%S}" if call.date else "--:--:--"
    lines = [f"{clock}  {call.tool}  {one_line(f'{target} {detail}', _WIDTH)}".rstrip()]
    if call.status == "error":
        error = find_error(call.output, project)
        lines.append(f"          failed: {one_line(error.line if error else call.output, _WIDTH)}")
    return lines


@app.command("lessons")
def lessons(
    ctx: typer.Context,
    project: Annotated[
        Path | None, typer.Option("--project", metavar="DIR", help="Only those that hold in this folder's project.")
    ] = None,
    retired: Annotated[bool, typer.Option("--retired", help="List those that no longer hold instead.")] = False,
    as_json: Json = False,
) -> None:
    """Print the fixes for repeated errors, as text to paste into CLAUDE.md.

    Example: palace lessons --project .
    """
    with opened(ctx) as store:
        root = project_at(store.db, str(project.expanduser().resolve())) if project else None
        found = read_lessons(store.db, root, retired=retired)
    if as_json:
        show_json(found)
    elif found:
        show(as_markdown(found))
    else:
        tell(
            "No retired lessons." if retired else "No lessons yet. One is made when an error is met twice, and solved."
        )
