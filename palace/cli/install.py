"""`install` and `uninstall`."""

from collections.abc import Callable
from difflib import unified_diff
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from palace.cli.options import DryRun, Json, opened, palace_folder
from palace.cli.output import show, show_json, tell
from palace.formats.home import PROJECT_FOLDER
from palace.importers.common.repository import repository_root
from palace.install import cron
from palace.install.changes import FileChange, apply_change, plan_install, plan_uninstall
from palace.install.clients import CLIENTS
from palace.install.nightly import nightly_job, without_cron
from palace.install.parts import OUR_MARK, OwnFile
from palace.install.plugin import enabled_in
from palace.pipeline.record.redact import redact
from palace.pipeline.record.sources import has_sources
from palace.wakeup.live.start import warm_wake_ups

app = typer.Typer()


class Target(StrEnum):
    claude_code = "claude-code"
    codex = "codex"
    gemini = "gemini"
    cursor = "cursor"
    claude_desktop = "claude-desktop"
    dsh = "dsh"
    cron = "cron"


class InstallScope(StrEnum):
    user = "user"
    project = "project"


Which = Annotated[Target, typer.Argument(metavar="CLIENT", help="The assistant, or cron for the nightly job.")]
Where = Annotated[
    InstallScope | None,
    typer.Option(help="Your own settings, or this project's. Default: yours, unless the project has its own palace."),
]
Output = Annotated[
    Path | None,
    typer.Option("--output", metavar="FILE", help="For cron: the wake-up file. Default: wake-up.txt in the palace."),
]
_DONE = {"create": "Created", "update": "Updated", "remove": "Removed", "keep": "Unchanged"}


@app.command("install")
def install(
    ctx: typer.Context,
    assistant: Which,
    scope: Where = None,
    output: Output = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Add hooks and the MCP server to an assistant's settings, or the nightly job to your crontab.

    Example: palace install claude-code --dry-run
    """
    project = _project(ctx, assistant, scope)
    if assistant == Target.cron:
        _install_job(ctx, project, output, dry_run, as_json)
        return
    if output:
        raise typer.BadParameter("only cron takes it", param_hint="--output")
    client = CLIENTS[assistant]
    parts = client.parts(project)
    changes = plan_install(parts, palace_folder(ctx))
    if not dry_run:
        _prepare(ctx)
    _carry_out(changes, apply_change, dry_run, as_json)
    for change in changes:
        if OwnFile(change.path) in parts and OUR_MARK not in (change.after or ""):
            tell(f"palace: {change.path} is your own, so it was left alone")
    if assistant == Target.claude_code and enabled_in(Path(repository_root(str(Path.cwd())))):
        tell("palace: the palace plugin is enabled as well. You need only one of the two")
    if not dry_run and not as_json:
        show(f"From its next start, {client.title} remembers in {palace_folder(ctx)}.")
    if not dry_run and client.advice:
        tell(client.advice)


@app.command("uninstall")
def uninstall(
    ctx: typer.Context, assistant: Which, scope: Where = None, dry_run: DryRun = False, as_json: Json = False
) -> None:
    """Take out what `install` added. The palace itself stays.

    Example: palace uninstall claude-code
    """
    project = _project(ctx, assistant, scope)
    if assistant == Target.cron:
        change = cron.plan_job(cron.read_crontab() if cron.has_cron() else "", project, None)
        changes, where = [change] if change.action != "keep" else [], "your crontab"
        _carry_out(changes, cron.write_crontab, dry_run, as_json)
    else:
        parts = CLIENTS[assistant].parts(project)
        changes, where = plan_uninstall(parts), str(parts[0].path.parent)
        _carry_out(changes, apply_change, dry_run, as_json)
    if not changes and not as_json:
        show(f"Nothing is installed in {where}." + " For the other settings, give --scope." * _has_scopes(assistant))


def _install_job(ctx: typer.Context, project: Path | None, output: Path | None, dry_run: bool, as_json: bool) -> None:
    """A job that is there already goes on writing to its file."""
    palace, crontab = palace_folder(ctx), cron.read_crontab() if cron.has_cron() else None
    present = cron.installed_job(crontab or "", project)
    output = output or (present and present.output(palace)) or palace / "wake-up.txt"
    job = nightly_job(palace, output := output.expanduser().absolute())
    if output.is_dir() or not (output.parent == palace or output.parent.is_dir()):
        raise typer.BadParameter(f"{output} should be a file in a folder that exists", param_hint="--output")
    change = None if crontab is None else cron.plan_job(crontab, project, job)
    if not dry_run:
        with opened(ctx, create=True) as store:
            warm_wake_ups(store)
            if not has_sources(store):
                tell(
                    "palace: the job has no source yet. Give it one with: palace mine --local, or palace mine <export>"
                )
    if change:
        _carry_out([change], cron.write_crontab, dry_run, as_json)
        if not dry_run and not as_json:
            show(f"Each night, palace mines its sources again, consolidates, and writes {output}.")
        return
    text, how = without_cron(job)
    if as_json:
        show_json([{"path": None, "action": "print", "backup": None, "text": text}])
    else:
        show(text, end="")
    tell(f"palace: there is no cron here, so nothing is scheduled yet. {how}")


def _prepare(ctx: typer.Context) -> None:
    with opened(ctx, create=True) as store:
        warm_wake_ups(store)


def _has_scopes(target: Target) -> bool:
    return target == Target.cron or CLIENTS[target].has_project_scope


def _project(ctx: typer.Context, target: Target, scope: InstallScope | None) -> Path | None:
    """The project whose settings are meant, or None for the user's."""
    if not _has_scopes(target):
        if scope == InstallScope.project:
            raise typer.BadParameter(f"{CLIENTS[target].title} has no settings for a project", param_hint="--scope")
        return None
    project, palace = Path(repository_root(str(Path.cwd()))), palace_folder(ctx)
    if palace.name == PROJECT_FOLDER and palace.parent != Path.home() and Path.cwd().is_relative_to(palace.parent):
        project, scope = palace.parent, scope or InstallScope.project
    return project if scope == InstallScope.project else None


def _carry_out(
    changes: list[FileChange], apply: Callable[[FileChange], Path | None], dry_run: bool, as_json: bool
) -> None:
    done = [(change, None if dry_run else apply(change)) for change in changes]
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
