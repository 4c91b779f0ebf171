"""What commands share: their common options, and opening the palace."""

from pathlib import Path
from typing import Annotated

import typer

from palace.formats.errors import PalaceError
from palace.formats.home import find_palace
from palace.formats.store.core import Store
from palace.formats.times import parse_moment


def checked_date(given: str | None) -> str | None:
    """A callback that makes a bad date a usage error."""
    try:
        if given is not None:
            parse_moment(given)
    except PalaceError as error:
        raise typer.BadParameter(str(error)) from error
    return given


Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print only errors and notices.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Go ahead without asking.")]
Wing = Annotated[str | None, typer.Option("--wing", metavar="WING", help="Only this wing.")]
Room = Annotated[str | None, typer.Option("--room", metavar="ROOM", help="Only this room and those under it.")]
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="At most this many.")]
Since = Annotated[str | None, typer.Option("--since", metavar="DATE", callback=checked_date, help="From this date.")]
Until = Annotated[str | None, typer.Option("--until", metavar="DATE", callback=checked_date, help="Through this date.")]
AsOf = Annotated[
    str | None, typer.Option("--as-of", metavar="DATE", callback=checked_date, help="As things stood on this date.")
]


def palace_folder(ctx: typer.Context) -> Path:
    return find_palace(ctx.find_root().obj)


def opened(ctx: typer.Context, *, create: bool = False) -> Store:
    """The palace that the command line names, for a `with` block."""
    return Store(palace_folder(ctx), create=create)
