"""`backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from palace.cli.options import Json, Quiet, opened, palace_folder
from palace.cli.output import counted, progress_bar, show, show_json
from palace.pipeline.upkeep import backups

app = typer.Typer()


@app.command("backup")
def backup(
    ctx: typer.Context,
    target: Annotated[
        Path, typer.Argument(metavar="FILE|DIR", help="The zip to write, or a folder for palace-DATE.zip.")
    ] = Path(),
    quiet: Quiet = False,
    as_json: Json = False,
) -> None:
    """Write the whole palace to one zip file. It is safe to run during a mine.

    Example: palace backup ~/backups
    """
    with opened(ctx) as store:
        made = backups.back_up(store, target)
    if as_json:
        show_json(made)
    elif not quiet:
        show(f"Backed up {counted(made.conversations, 'conversation')} to {made.path} ({made.bytes / 1e6:,.1f} MB).")


@app.command("restore")
def restore(
    ctx: typer.Context,
    file: Annotated[Path, typer.Argument(help="A zip made by palace backup.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Replace a palace that is there. A copy is kept.")] = False,
    as_json: Json = False,
) -> None:
    """Bring a palace back from a backup, here or on another machine.

    Example: palace restore ~/backups/palace-2026-03-01.zip
    """
    with progress_bar() as progress:
        restored = backups.restore(file.expanduser(), palace_folder(ctx), replace=yes, progress=progress)
    if as_json:
        show_json(restored)
        return
    show(f"Restored {counted(restored.conversations, 'conversation')} to {restored.palace}.")
    if restored.set_aside:
        show(f"What was there is kept in {restored.set_aside}.")
        show("Anything that you forgot after this backup was made is back: forget it again.")
