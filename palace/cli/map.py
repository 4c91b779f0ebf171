"""`map`."""

from pathlib import Path
from typing import Annotated

import typer

from palace.cli.options import opened
from palace.cli.output import show
from palace.formats.files import write_atomically

app = typer.Typer()


@app.command("map")
def draw_map(
    ctx: typer.Context,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The page to write.")] = Path(
        "palace-map.html"
    ),
) -> None:
    """Write one HTML page that shows the palace.

    Example: palace map --output map.html
    """
    from palace.wakeup.takeout.map import render_map  # deferred: `--help` loads no jinja2

    with opened(ctx) as store:
        write_atomically(output, render_map(store))
    show(str(output.resolve()))
