"""`trash`."""

from typing import Annotated

import typer

from palace.cli.options import Json, opened
from palace.cli.output import counted, show, show_json, show_table
from palace.formats.text import one_line
from palace.formats.times import iso_day
from palace.pipeline.mine import derive
from palace.pipeline.upkeep.trash import list_trash, restore_drawers, trash_drawers
from palace.wakeup.live.start import warm_wake_ups

app = typer.Typer()
trash = typer.Typer()
app.add_typer(trash, name="trash")


@trash.callback(invoke_without_command=True)
def list_(ctx: typer.Context, as_json: Json = False) -> None:
    """List the drawers in the trash, which can be restored.

    Example: palace trash
    """
    if ctx.invoked_subcommand:
        return
    with opened(ctx) as store:
        drawers = list_trash(store.db)
    if as_json:
        show_json(drawers)
    elif drawers:
        show_table((d.id, iso_day(d.trashed), one_line(d.text, 90)) for d in drawers)
    else:
        show("The trash is empty.")


@trash.command("add")
def add(ctx: typer.Context, ids: Annotated[list[str], typer.Argument(help="Drawer ids.")]) -> None:
    """Move drawers to the trash.

    Example: palace trash add d3f9a1c
    """
    with opened(ctx) as store:
        moved = trash_drawers(store, ids)
        derive(store, vectors=False)
        warm_wake_ups(store)
    show(f"Moved {counted(len(moved), 'drawer')} to the trash.")


@trash.command("restore")
def restore(
    ctx: typer.Context,
    ids: Annotated[list[str] | None, typer.Argument(help="Drawer ids, as `palace trash` lists them.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Restore the whole trash.")] = False,
) -> None:
    """Put drawers back, with the closets and facts that came of them.

    Example: palace trash restore d3f9a1c
    """
    if bool(ids) == everything:
        raise typer.BadParameter("give drawer ids, or --all")
    with opened(ctx) as store:
        restored = restore_drawers(store, ids or None)
        derive(store, vectors=False)
        warm_wake_ups(store)
    show(f"Restored {counted(len(restored), 'drawer')}.")
