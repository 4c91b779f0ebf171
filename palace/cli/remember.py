"""`remember` and `disown`. The pipeline is imported by the commands, so that `--help` does not load it."""

from typing import TYPE_CHECKING, Annotated

import typer

from palace.cli.options import Json, opened
from palace.cli.output import show, show_json, show_table, tell
from palace.formats.store.core import Store
from palace.formats.text import one_line
from palace.formats.times import iso_day
from palace.wakeup.live.start import warm_wake_ups

if TYPE_CHECKING:
    from palace.pipeline.upkeep.correct.statements import Entry, Remembered

app = typer.Typer()


@app.command("remember")
def remember(
    ctx: typer.Context,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="TEXT", help="The statement. Without one, your entries and review answers are listed."),
    ] = None,
    wing: Annotated[str | None, typer.Option(metavar="WING", help="Leave it out of other wings' files.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take back the entry with this number or text.")] = False,
    as_json: Json = False,
) -> None:
    """Enter a plain statement, and end what it contradicts.

    Example: palace remember "I live in Stirling"
    """
    from palace.pipeline.upkeep.correct import statements

    text = " ".join(words or ())
    if not text.strip() and (remove or words):
        raise typer.BadParameter("give the number or text of an entry" if remove else "give the statement")
    with opened(ctx, create=bool(text) and not remove) as store:
        if not text:
            _list(statements.list_entries(store), as_json)
            return
        done = statements.take_back(store, text) if remove else statements.remember(store, text, wing)
        warm_wake_ups(store)
        if as_json:
            show_json(done)
        elif isinstance(done, statements.Entry):
            show(f"Took back entry {done.id} ({done.action}): {done.text}")
        else:
            _report(store, done)


def _list(entries: "list[Entry]", as_json: bool) -> None:
    if as_json:
        show_json(entries)
    elif entries:
        show_table((str(e.id), iso_day(e.date), e.action, f"{e.tag or 'FACT'}: {e.text}", _notes(e)) for e in entries)
    else:
        tell("No entries.")


def _notes(entry: "Entry") -> str:
    return ", ".join(filter(None, (entry.wing and f"in {entry.wing}", "" if entry.current else "no longer holds")))


def _report(store: Store, done: "Remembered") -> None:
    from palace.wakeup.compose import compose

    show("\n".join(done.lines()))
    wing = done.entries[0].wing
    shown = {fact.entry for s in compose(store, wing, store.settings.wake_up.budget).statements for fact in s.facts}
    for entry in done.entries:
        if entry.id not in shown:
            why = "it is muted, said already, or over the budget" if entry.current else "it no longer holds"
            tell(f"palace: Entry {entry.id} is not in the wake-up file: {why}.")
    tell(f"To take it back: {'; '.join(f'palace remember --remove {entry.id}' for entry in done.entries)}")


@app.command("disown")
def disown(
    ctx: typer.Context,
    ids: Annotated[
        list[str] | None, typer.Argument(help="Conversation or drawer ids. Without any, the disowned are listed.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", "--remove", help="They give facts again.")] = False,
    as_json: Json = False,
) -> None:
    """Say that a chat or drawer is not about you. It gives no facts, and search still finds it.

    Example: palace disown d3f9a1c
    """
    from palace.pipeline.upkeep.correct import disowning

    if undo and not ids:
        raise typer.BadParameter("give the ids, as `palace disown` lists them")
    with opened(ctx) as store:
        if ids:
            found = (disowning.own_again if undo else disowning.disown)(store, ids)
            warm_wake_ups(store)
        else:
            found = disowning.list_disowned(store.db)
    if as_json:
        show_json(found)
    elif ids:
        for item in found:
            show(f"{'No longer disowned' if undo else 'Disowned'}: {item.id} {one_line(item.title, 60)}".rstrip())
    elif found:
        show_table((item.id, iso_day(item.disowned), one_line(item.title, 60)) for item in found)
    else:
        tell("Nothing is disowned.")
