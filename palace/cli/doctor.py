"""`doctor`."""

from typing import Annotated

import typer

from palace.cli.options import Json, palace_folder
from palace.cli.output import counted, progress_bar, show, show_json
from palace.doctor import examine, mend
from palace.formats.health import Check
from palace.pipeline.upkeep.repair.repair import Repair

app = typer.Typer()


@app.command("doctor")
def doctor(
    ctx: typer.Context,
    repair: Annotated[
        bool,
        typer.Option("--repair", help="Finish interrupted work, erase stored secrets, and salvage a damaged database."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Check the palace, its indexes, model and hooks, and say how to mend each. Exits with 1 on a fault.

    Example: palace doctor
    """
    folder = palace_folder(ctx)
    with progress_bar() as progress:
        repaired = mend(folder, progress) if repair else None
    checks = examine(folder)
    sound = all(check.state != "fault" for check in checks)
    if as_json:
        show_json({"ok": sound, "checks": checks, "repair": repaired})
    else:
        if repaired:
            _show_repair(repaired)
        _show_checks(checks)
    if not sound:
        raise typer.Exit(1)


def _show_repair(repair: Repair) -> None:
    show(f"Saved {counted(repair.conversations, 'conversation')} ({counted(repair.messages, 'message')}).")
    if repair.incomplete:
        show(f"Parts of these could not be read: {', '.join(repair.incomplete)}.")
        show("Mine your exports again to bring back what they hold; anything else is only in a backup.")
    else:
        show("Nothing was lost.")
    show(f"The damaged database is kept in {repair.set_aside}.\n")


def _show_checks(checks: list[Check]) -> None:
    width = max(len(check.name) for check in checks)
    for check in checks:
        show(f"{check.state:<7}  {check.name:<{width}}  {check.detail}")
        if check.remedy:
            show(f"{'':<7}  {'':<{width}}  {check.remedy}")
