"""`agents` and `diary`."""

import sys
from typing import Annotated

import typer

from palace.cli.options import Json, Limit, opened
from palace.cli.output import show, show_json, show_table
from palace.formats.times import iso_day
from palace.hooks.saver import finish_soon
from palace.pipeline.upkeep.notes import set_agent, write_diary
from palace.wakeup.agents import list_agents, read_diary

app = typer.Typer()
agents = typer.Typer()
diary = typer.Typer(no_args_is_help=True, help="Read or write an agent's diary.\n\nExample: palace diary read reviewer")
app.add_typer(agents, name="agents")
app.add_typer(diary, name="diary")

Name = Annotated[str, typer.Argument(metavar="AGENT", help="The agent's name.")]


@agents.callback(invoke_without_command=True)
def list_(ctx: typer.Context, as_json: Json = False) -> None:
    """List the specialist agents.

    Example: palace agents
    """
    if ctx.invoked_subcommand:
        return
    with opened(ctx) as store:
        found = list_agents(store.db)
    if as_json:
        show_json(found)
    elif found:
        rows = [(a.name, a.wing, a.entries, iso_day(a.last_entry) if a.entries else "", a.focus) for a in found]
        show_table([("AGENT", "WING", "ENTRIES", "LATEST", "FOCUS"), *rows])
    else:
        show('There are no agents yet. Add one with: palace agents add reviewer --focus "code review"')


@agents.command("add")
def add(
    ctx: typer.Context,
    name: Name,
    focus: Annotated[str | None, typer.Option(metavar="TEXT", help="What it attends to.")] = None,
    wing: Annotated[str | None, typer.Option(metavar="NAME", help="Its wing. Default: one of its own name.")] = None,
) -> None:
    """Set an agent up, or change its focus or wing.

    Example: palace agents add reviewer --focus "auth and input checks"
    """
    with opened(ctx, create=True) as store:
        agent = set_agent(store, name, wing=wing, focus=focus)
    show(f"The agent {agent.name} keeps its diary in the wing {agent.wing}.")


@diary.command("read")
def read(ctx: typer.Context, name: Name, limit: Limit = 10, as_json: Json = False) -> None:
    """Print the latest entries, newest first.

    Example: palace diary read reviewer --limit 3
    """
    with opened(ctx) as store, store.snapshot() as db:
        entries = read_diary(db, name, limit)
    if as_json:
        show_json(entries)
    else:
        show("\n".join(f"{iso_day(e.date)}  {e.id}  {e.text}" for e in entries) or "The diary is empty.")


@diary.command("write")
def write(
    ctx: typer.Context,
    name: Name,
    text: Annotated[str, typer.Argument(help="The entry, best in AAAK; or - to read it from stdin.")],
) -> None:
    """Add an entry.

    Example: palace diary write reviewer "FOUND: login skips the rate limit ★★★"
    """
    with opened(ctx, create=True) as store:
        entered = write_diary(store, name, sys.stdin.read().strip() if text == "-" else text)
        finish_soon(store)
    show("Written." if entered.new else "That entry is already in today's diary.")
