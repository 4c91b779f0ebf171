"""`mine`, `compress` and `rebuild`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from palace.cli.options import DryRun, Json, Quiet, opened, palace_folder
from palace.cli.output import counted, progress_bar, show, show_json, tell
from palace.formats.errors import PalaceError
from palace.formats.records import Failure
from palace.formats.store.core import DATABASE, Store
from palace.importers.common.dispatch.local_chats import CLIENTS, LocalChats, find_local_chats
from palace.pipeline.mine import compress, mine, rebuild
from palace.pipeline.record.report import MineReport
from palace.pipeline.record.sources import has_sources
from palace.pipeline.runner.stage import Progress
from palace.pipeline.runner.tuning import use_one_blas_thread
from palace.wakeup.live.start import warm_wake_ups

app = typer.Typer()
_REMADE = ("drawers", "closets", "facts")


class Mode(StrEnum):
    convos = "convos"
    projects = "projects"


class ExtractOption(StrEnum):
    general = "general"


@app.command("mine")
def mine_command(
    ctx: typer.Context,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH...", help="Export folders, zips or files. Default: those mined before."),
    ] = None,
    local: Annotated[bool, typer.Option("--local", help="Find the chats of this machine's coding assistants.")] = False,
    wing: Annotated[str | None, typer.Option(metavar="WING", help="File it all in this wing.")] = None,
    mode: Annotated[Mode | None, typer.Option(help="Read the paths as chats, or as project files.")] = None,
    extract: Annotated[ExtractOption | None, typer.Option(help="Has no effect: the halls are always filled.")] = None,
    allow_empty: Annotated[bool, typer.Option("--allow-empty", help="Succeed if there is no source yet.")] = False,
    dry_run: DryRun = False,
    quiet: Quiet = False,
    as_json: Json = False,
) -> None:
    """Add what is new in exports, transcripts or project folders.

    Example: palace mine ~/exports/chatgpt.zip ~/exports/slack
    """
    use_one_blas_thread()
    found = _local_chats(bool(paths), silent=quiet or as_json) if local else []
    may_create = not dry_run and (bool(found) or any(path.expanduser().exists() for path in paths or ()))
    with _palace_or_scratch(ctx, may_create) as store, progress_bar(quiet) as progress:
        is_first = not store.db.execute("SELECT 1 FROM conversations LIMIT 1").fetchone()
        report = mine(
            store,
            paths or ([] if allow_empty and not has_sources(store) else None),
            local=[place.path for place in found],
            wing=wing,
            mode=mode.value if mode else None,
            dry_run=dry_run,
            progress=progress,
        )
        if report.added and not dry_run:
            warm_wake_ups(store)
    if as_json:
        show_json(asdict(report) | {"found": [place._asdict() for place in found]} if local else report)
    elif not quiet and (report.added or report.unchanged or report.skipped or not report.failed):
        show(_summary(report, dry_run))
        if is_first and report.added and not dry_run:
            tell("For a better wake-up file, have your own model write it: palace refine --with claude, or --print")
    _exit_if_failed(report.failed)


def _local_chats(has_paths: bool, *, silent: bool) -> list[LocalChats]:
    found = find_local_chats()
    if not found:
        message = f"Found no chats of {', '.join(CLIENTS[:-1])} or {CLIENTS[-1]} on this machine."
        if not has_paths:
            raise PalaceError(f"{message} If they lie elsewhere, name the folder: palace mine <folder>")
        tell(message)
    for place in () if silent else found:
        show(f"Found {place.client}: {counted(place.files, 'file')} at {place.path}")
    return found


@contextmanager
def _palace_or_scratch(ctx: typer.Context, may_create: bool) -> Iterator[Store]:
    """A run that can add nothing leaves no new palace behind."""
    folder = palace_folder(ctx)
    if may_create or (folder / DATABASE).exists():
        with opened(ctx, create=True) as store:
            yield store
    else:
        with TemporaryDirectory() as scratch, Store(Path(scratch), create=True) as store:
            yield store


def _summary(report: MineReport, dry_run: bool) -> str:
    added = f"{counted(report.added, 'conversation')} ({counted(report.messages, 'message')})"
    verb = "Would add" if dry_run else "Added"
    if report.added and not report.messages:  # a file was deleted, or a chat renamed
        verb, added = "Would update" if dry_run else "Updated", counted(report.added, "conversation")
    lines = [f"{verb} {added}; {report.unchanged:,} unchanged."]
    if report.tokens_in:
        tokens = f"Tokens{' (estimated)' if report.estimated else ''}: {report.tokens_in:,} in"
        if not dry_run:
            tokens += f", {report.tokens_out:,} out as closets"
        lines.append(tokens + (f" ({report.tokens_in / report.tokens_out:.1f}x)." if report.tokens_out else "."))
    if report.redacted:
        lines.append(f"Redacted {counted(report.redacted, 'secret')}.")
    if report.skipped:
        lines.append("Skipped: " + "; ".join(f"{why} ({n:,})" for why, n in sorted(report.skipped.items())) + ".")
    if report.failed:
        lines.append(f"Failed: {len(report.failed):,}, to be tried again next time.")
    return "\n".join(lines)


def _exit_if_failed(failed: list[Failure]) -> None:
    for failure in failed:
        tell(f"palace: {failure.location}: {failure.cause}")
    if failed:
        raise typer.Exit(1)


@app.command("compress")
def compress_command(ctx: typer.Context, quiet: Quiet = False, as_json: Json = False) -> None:
    """Make the closets and facts again.

    Example: palace compress
    """
    _remake(ctx, compress, quiet, as_json)


@app.command("rebuild")
def rebuild_command(ctx: typer.Context, quiet: Quiet = False, as_json: Json = False) -> None:
    """Make everything derived again, indexes too. Needs no export.

    Example: palace rebuild
    """
    _remake(ctx, rebuild, quiet, as_json)


def _remake(ctx: typer.Context, work: Callable[[Store, Progress], list[Failure]], quiet: bool, as_json: bool) -> None:
    use_one_blas_thread()
    with opened(ctx) as store, progress_bar(quiet) as progress:
        failed = work(store, progress)
        warm_wake_ups(store)
        made = {table: store.db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in _REMADE}
    if as_json:
        show_json(made | {"failed": failed})
    elif not quiet:
        show("Made " + ", ".join(counted(number, table[:-1]) for table, number in made.items()) + ".")
    _exit_if_failed(failed)
