"""`init`."""

import os
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from palace.cli.options import Json, palace_folder
from palace.cli.output import show, show_json, tell
from palace.formats.settings import SETTINGS_FILE
from palace.pipeline.upkeep.proposals import Proposal, propose
from palace.pipeline.upkeep.setup import Setup, project_palace, set_up, setting_lines

app = typer.Typer()


@app.command("init")
def init(
    ctx: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(help="An export or a project, in which to look for your name, people and projects.")
    ] = None,
    here: Annotated[bool, typer.Option("--here", help="Keep a palace in this project, in ./.palace.")] = False,
    as_json: Json = False,
) -> None:
    """Write a commented palace.toml and identity.txt. Optional: mining needs no set-up.

    Example: palace init ~/exports
    """
    if here and ctx.find_root().obj:
        raise typer.BadParameter("give --here or --palace, not both")
    home = project_palace(Path.cwd()) if here else palace_folder(ctx)
    proposal = propose(folder.expanduser(), home) if folder else Proposal()
    setup = set_up(home, proposal, here=here)
    if as_json:
        show_json({"palace": home} | asdict(setup) | asdict(proposal))
    else:
        show("\n".join(_report(home, setup, proposal, folder)))
    if here and os.environ.get("PALACE_HOME") and palace_folder(ctx) != home:
        tell("palace: $PALACE_HOME is set, and is used before a project's own palace. Unset it to use this one.")
    for failure in proposal.failed:
        tell(f"palace: {failure.location}: {failure.cause}")
    if proposal.failed:
        raise typer.Exit(1)


def _report(home: Path, setup: Setup, proposal: Proposal, folder: Path | None) -> list[str]:
    lines = [f"The palace is in {home}"]
    lines += [f"Wrote {name}" for name in setup.written] + [f"Kept your {name} as it is" for name in setup.kept]
    if found := setting_lines(proposal):
        advice = "Correct them in" if SETTINGS_FILE in setup.written else "To use them, copy them to the top of"
        lines += ["", f"Found these names. {advice} {SETTINGS_FILE}:", *(f"  {line}" for line in found.values())]
    elif folder:
        lines.append(f"Found no names in {folder}")
    return [*lines, "", f"Next: palace mine {shlex.quote(str(folder)) if folder else '<export folder>'}"]
