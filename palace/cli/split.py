"""`split`."""

from pathlib import Path
from typing import Annotated

import typer

from palace.cli.options import DryRun, Json
from palace.cli.output import counted, show, show_json, show_table, tell
from palace.importers.text.splitting import split_path

app = typer.Typer()


@app.command("split")
def split(
    paths: Annotated[list[Path], typer.Argument(help="Text or Markdown files, or folders of them.")],
    output_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the parts here. Default: beside each file.")
    ] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Cut concatenated transcripts into one file each. The original is left alone.

    Example: palace split sessions.txt --dry-run
    """
    parts, failed = [], []
    for path in paths:
        made, failures = split_path(path.expanduser(), output_dir, dry_run=dry_run)
        parts += made
        failed += failures
    if as_json:
        show_json({"parts": parts, "failed": failed})
    elif parts:
        show_table((part.path, counted(part.messages, "message"), part.title) for part in parts)
        tell(f"{'Would write' if dry_run else 'Wrote'} {counted(len(parts), 'file')}.")
    elif not failed:
        show("No file holds more than one transcript.")
    for failure in failed:
        tell(f"palace: {failure.location}: {failure.cause}")
    if failed:
        raise typer.Exit(1)
