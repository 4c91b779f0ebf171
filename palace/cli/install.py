"""`install` and `uninstall`."""

from difflib import unified_diff
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from palace.cli.options import DryRun, Json, opened, palace_folder
from palace.cli.output import show, show_json, tell
from palace.formats.home import PROJECT_FOLDER
from palace.importers.repository import repository_root
from palace.install.changes import Change, apply_change
from palace.install.claude_code import Files, is_our_command, plan_install, plan_uninstall, scope_files
from palace.pipeline.redact import redact
from palace.wakeup.live.start import warm_wake_ups

app = typer.Typer()


class Assistant(StrEnum):
    claude_code = "claude-code"


class Scope(StrEnum):
    user = "user"
    project = "project"


Which = Annotated[Assistant, typer.Argument(metavar="claude-code", help="The assistant.")]
Where = Annotated[
    Scope | None,
    typer.Option(help="Your own settings, or this project's. Default: yours, unless the project has its own palace."),
]
_DONE = {"create": "Created", "update": "Updated", "remove": "Removed", "keep": "Unchanged"}


@app.command("install")
def install(
    ctx: typer.Context, assistant: Which, scope: Where = None, dry_run: DryRun = False, as_json: Json = False
) -> None:
    """Add the hooks, the MCP server and a /palace command to an assistant's settings.

    Example: palace install claude-code --dry-run
    """
    files = _files(ctx, scope)
    changes = plan_install(files, palace_folder(ctx))
    if not dry_run:
        with opened(ctx, create=True) as store:
            warm_wake_ups(store)
    _carry_out(changes, dry_run, as_json)
    if not is_our_command(changes[-1].after or ""):
        tell(f"palace: {files.command} is your own, so it was left alone")
    if not dry_run and not as_json:
        show(f"From its next start, Claude Code remembers in {palace_folder(ctx)}.")


@app.command("uninstall")
def uninstall(
    ctx: typer.Context, assistant: Which, scope: Where = None, dry_run: DryRun = False, as_json: Json = False
) -> None:
    """Take out what `install` added. The palace itself stays.

    Example: palace uninstall claude-code
    """
    files = _files(ctx, scope)
    changes = plan_uninstall(files)
    _carry_out(changes, dry_run, as_json)
    if not changes and not as_json:
        show(f"Nothing is installed in {files.settings.parent}. For the other settings, give --scope.")


def _files(ctx: typer.Context, scope: Scope | None) -> Files:
    project, palace = Path(repository_root(str(Path.cwd()))), palace_folder(ctx)
    if palace.name == PROJECT_FOLDER and palace.parent != Path.home() and Path.cwd().is_relative_to(palace.parent):
        project, scope = palace.parent, scope or Scope.project
    return scope_files("project" if scope == Scope.project else "user", project)


def _carry_out(changes: list[Change], dry_run: bool, as_json: bool) -> None:
    done = [(change, None if dry_run else apply_change(change)) for change in changes]
    if as_json:
        show_json([{"path": change.path, "action": change.action, "backup": backup} for change, backup in done])
        return
    for change, backup in done:
        verb = f"Would {change.action}" if dry_run else _DONE[change.action]
        show(f"{verb} {change.path}" + (f" (as it was: {backup.name})" if backup else ""))
        if dry_run:
            diff = unified_diff((change.before or "").splitlines(), (change.after or "").splitlines(), n=0)
            for line in (line for line in list(diff)[2:] if not line.startswith("@@")):
                show(f"  {redact(line)}")
