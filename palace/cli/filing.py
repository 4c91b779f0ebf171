"""`file`, `rename` and `merge`."""

from typing import Annotated

import typer

from palace.cli.options import Json, opened
from palace.cli.output import counted, show, show_json
from palace.formats.store.core import Store
from palace.pipeline.upkeep import filing
from palace.wakeup.live.start import warm_wake_ups

app = typer.Typer()

Existing = Annotated[str, typer.Argument(metavar="WING[/ROOM]", help="A place that `palace tree` shows.")]


@app.command("file")
def file(
    ctx: typer.Context,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Conversations or drawers; an id's start will do.")],
    place: Annotated[str, typer.Argument(metavar="WING[/ROOM]", help="Made if it does not exist.")],
    as_json: Json = False,
) -> None:
    """Move conversations or drawers to a room. Later mining leaves them there.

    Example: palace file d3f9a1c0 orion/billing
    """
    with opened(ctx) as store:
        _report(store, filing.file_into(store, ids, place), as_json)


@app.command("rename")
def rename(
    ctx: typer.Context,
    old: Existing,
    new: Annotated[str, typer.Argument(metavar="NEW", help="A new name, or a whole WING/ROOM path.")],
    as_json: Json = False,
) -> None:
    """Rename a wing or a room. Later mining uses the new name.

    Example: palace rename orion/auth login
    """
    with opened(ctx) as store:
        _report(store, filing.rename(store, old, new), as_json)


@app.command("merge")
def merge(
    ctx: typer.Context,
    old: Existing,
    into: Annotated[str, typer.Argument(metavar="INTO", help="The wing or room that takes it in.")],
    as_json: Json = False,
) -> None:
    """Empty a wing or a room into another. Later mining follows.

    Example: palace merge orion/invoices orion/billing
    """
    with opened(ctx) as store:
        _report(store, filing.merge(store, old, into), as_json)


def _report(store: Store, moved: filing.Moved, as_json: bool) -> None:
    warm_wake_ups(store)
    if as_json:
        show_json(moved)
    else:
        what = f"{counted(moved.drawers, 'drawer')} of {counted(moved.conversations, 'conversation')}"
        show(f"Moved {what} to {moved.place}.")
