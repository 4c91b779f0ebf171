"""`facts`: the knowledge graph."""

import shlex
from typing import Annotated

import typer

from palace.cli.options import AsOf, Json, checked_date, opened
from palace.cli.output import show_json, show_table, tell
from palace.formats.errors import PalaceError
from palace.formats.fact import Fact
from palace.pipeline.facts.graph import Graph
from palace.wakeup.live.start import warm_wake_ups

app = typer.Typer()
facts = typer.Typer()
app.add_typer(facts, name="facts")
_MOST_ADVICE = 3

Name = Annotated[str | None, typer.Argument(help="A person, project or thing. Default: all.")]
Subject = Annotated[str, typer.Argument(help="Who or what the fact is about.")]
Predicate = Annotated[str, typer.Argument(help="The relation, such as works_on.")]
Object = Annotated[str, typer.Argument(help="The value.")]


@facts.callback(invoke_without_command=True)
def current(ctx: typer.Context, as_of: AsOf = None, as_json: Json = False) -> None:
    """List, add and end facts in time.

    Example: palace facts query Kai --as-of 2026-01-20
    """
    if ctx.invoked_subcommand is None:
        query(ctx, None, as_of, as_json)


@facts.command("query")
def query(ctx: typer.Context, name: Name = None, as_of: AsOf = None, as_json: Json = False) -> None:
    """List the facts that hold now, or that held on a date.

    Example: palace facts query Kai --as-of 2026-01-20
    """
    with opened(ctx) as store:
        _show(Graph(store).query_entity(name, as_of), as_json)


@facts.command("timeline")
def timeline(ctx: typer.Context, name: Name = None, as_json: Json = False) -> None:
    """List facts, ended ones too, oldest first.

    Example: palace facts timeline Orion
    """
    with opened(ctx) as store:
        _show(Graph(store).timeline(name), as_json)


@facts.command("add")
def add(
    ctx: typer.Context,
    subject: Subject,
    predicate: Predicate,
    object: Object,
    valid_from: Annotated[
        str | None, typer.Option("--from", metavar="DATE", callback=checked_date, help="When it began.")
    ] = None,
    valid_to: Annotated[
        str | None, typer.Option("--to", metavar="DATE", callback=checked_date, help="When it ended.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Enter a fact. It outranks what is mined.

    Example: palace facts add Kai works_on Orion --from 2025-06-01
    """
    with opened(ctx, create=True) as store:
        _show([Graph(store).add_triple(subject, predicate, object, valid_from, valid_to)], as_json)
        warm_wake_ups(store)


@facts.command("invalidate")
def invalidate(
    ctx: typer.Context,
    subject: Subject,
    predicate: Predicate,
    object: Object,
    ended: Annotated[
        str | None, typer.Option(metavar="DATE", callback=checked_date, help="When it ended. Default: now.")
    ] = None,
    as_json: Json = False,
) -> None:
    """End a fact. It stays in the timeline.

    Example: palace facts invalidate Kai works_on Orion --ended 2026-03-01
    """
    with opened(ctx) as store:
        found = Graph(store).invalidate(subject, predicate, object, ended)
        if not found:
            advice = _advice(Graph(store).query_entity(subject), object)
            raise PalaceError(f"No such fact holds: {subject} {predicate} {object}. {advice}")
        warm_wake_ups(store)
    _show(found, as_json)


def _advice(held: list[Fact], typed: str) -> str:
    """Mined values are long, so a part of one, or one with its notes from the table, leads to the whole command."""
    typed = typed.casefold()
    near = [fact for fact in held if typed in fact.object.casefold() or fact.object.casefold() in typed]
    commands = [f"`palace facts invalidate {shlex.join((f.subject, f.predicate, f.object))}`" for f in near]
    return f"Did you mean {' or '.join(commands[:_MOST_ADVICE])}?" if near else "`palace facts query` lists them."


def _show(found: list[Fact], as_json: bool) -> None:
    if as_json:
        show_json(found)
    elif not found:
        tell("No facts.")
    else:
        show_table((f.period(), f.drawer_id or f.origin, f.subject, f.predicate, _value(f)) for f in found)


def _value(fact: Fact) -> str:
    notes = [fact.reason] * bool(fact.reason) + [f"replaced by {fact.replaced_by}"] * bool(fact.replaced_by)
    return f"{fact.object} ({'; '.join(notes)})" if notes else fact.object
