"""`consolidate` and `stats`."""

from typing import TYPE_CHECKING, Annotated

import typer

from palace.cli.options import Json, Quiet, opened
from palace.cli.output import counted, progress_bar, show, show_json, show_table, tell
from palace.wakeup.work.lessons import LessonCounts
from palace.wakeup.work.stats import read_stats

if TYPE_CHECKING:
    from palace.pipeline.upkeep.consolidate.asking import ModelReport
    from palace.pipeline.upkeep.consolidate.run import ConsolidationReport

app = typer.Typer()


@app.command("consolidate")
def consolidate(
    ctx: typer.Context,
    light: Annotated[bool, typer.Option("--light", help="Go over recent chats only. The default.")] = False,
    deep: Annotated[bool, typer.Option("--deep", help="Go over everything, finish embedding, and freeze.")] = False,
    if_dirty: Annotated[bool, typer.Option("--deep-if-dirty", help="As --deep, unless nothing has changed.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what the optional model would cost in a deep run, and do nothing.")
    ] = False,
    quiet: Quiet = False,
    as_json: Json = False,
) -> None:
    """Close dangling work, distil lessons and weigh what was of use.

    Example: palace consolidate --deep-if-dirty --quiet
    """
    from palace.pipeline.upkeep.consolidate import run  # deferred: `stats` needs none of the pipeline

    if light + deep + if_dirty > 1:
        raise typer.BadParameter("give one of --light, --deep and --deep-if-dirty")
    with opened(ctx) as store, progress_bar(quiet) as progress:
        if dry_run:
            _show_preview(run.preview_model(store), run.would_refine(store), as_json)
            return
        report = (
            run.consolidate_deep(store, progress, if_dirty=if_dirty)
            if deep or if_dirty
            else run.consolidate_light(store)
        )
    if as_json:
        show_json(report)
    elif not quiet:
        show(_summary(report))
    for failure in report.failed:
        tell(f"palace: {failure.location}: {failure.cause}")
    raise typer.Exit(1 if report.failed else 0)


def _show_preview(model: "ModelReport | None", refines: bool, as_json: bool) -> None:
    if as_json:
        show_json({"model": model, "refine": refines})
        return
    if refines:
        show("A deep run would send one dossier, to refine the wake-up file.")
    if model:
        show(f"A deep run would send {counted(model.requests, 'request')}: {_spent(model, 'at most ')}")
    elif not refines:
        show("No model is set up for questions, and no refining is due, so a deep run sends nothing and costs nothing.")


def _summary(report: "ConsolidationReport") -> str:
    if report.depth == "none":
        return "Nothing has changed since the last deep run."
    lines = [f"Closed {counted(report.closed, 'event')}. Lessons: {_lessons(report.lessons)}."]
    if report.frozen:
        lines.append(f"Froze {counted(report.frozen, 'message')}.")
    if report.model:
        lines.append(f"Sent the model {counted(report.model.requests, 'request')}: {_spent(report.model)}")
    if report.refined and report.refined.kept:
        lines.append(f"Refined the wake-up file: kept {counted(len(report.refined.kept), 'statement')}.")
        lines += (f"Dropped: {one.line} ({one.reason})" for one in report.refined.dropped)
    return "\n".join(lines)


def _spent(model: "ModelReport", bound: str = "") -> str:
    cost = f", costing {bound}{model.cost:.4f} at the prices in palace.toml" if model.cost else ""
    left = f" Left for later runs: {counted(model.waiting, 'request')}." if model.waiting else ""
    return f"{model.tokens_in:,} tokens in and {bound}{model.tokens_out:,} out{cost}.{left}"


@app.command("stats")
def stats(ctx: typer.Context, as_json: Json = False) -> None:
    """Report what was pushed into chats, and whether it was of use.

    Example: palace stats --json
    """
    with opened(ctx) as store:
        found = read_stats(store)
    if as_json:
        show_json(found)
        return
    uptake, injected, prefetch = found.uptake, found.injected, found.prefetch
    used = uptake["cited"] + uptake["taken_up"]
    show_table(
        [
            ("Events", _counts(found.events)),
            ("Lessons", _lessons(found.lessons)),
            ("Errors", _counts(found.errors)),
            ("Uptake", _counts(uptake) + _share(used, used + uptake["ignored"], "used")),
            ("Injected", f"{counted(injected['tokens'], 'token')} in {counted(injected['chats'], 'chat')}"),
            ("Prefetch", _counts(prefetch) + _share(prefetch["hits"], prefetch["shown"], "hit")),
            ("Drawers", _counts(found.tiers)),
        ]
    )


def _lessons(counts: LessonCounts) -> str:
    return f"{counts.active:,} active ({counts.promoted:,} for every project), {counts.retired:,} retired"


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {name.replace('_', ' ')}" for name, number in counts.items())


def _share(part: int, whole: int, verb: str) -> str:
    return f" ({part / whole:.0%} {verb})" if whole else ""
