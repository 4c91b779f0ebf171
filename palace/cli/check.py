"""`check`."""

from typing import Annotated

import typer

from palace.cli.options import Json, opened
from palace.cli.output import show, show_json
from palace.formats.text import valid

app = typer.Typer()


@app.command("check")
def check(
    ctx: typer.Context,
    statement: Annotated[
        str | None, typer.Argument(help="What to check. Without it, the palace's own conflicts are listed.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say whether the facts contradict a statement, with the evidence.

    Example: palace check "Soren finished the auth migration"
    """
    from palace.pipeline.facts.check.conflicts import list_conflicts  # deferred: start-up time
    from palace.pipeline.facts.check.statement import check_statement

    with opened(ctx) as store:
        found = list_conflicts(store) if statement is None else check_statement(store, valid(statement))
    if as_json:
        show_json(found)
        return
    for conflict in found:
        show(f"Conflict ({conflict.kind}): {conflict.message}")
        for fact in conflict.evidence:
            show(f"    {fact.statement}  [{fact.period()}, {fact.drawer_id or 'entered by you'}]")
    if not found:
        show("No conflicts." if statement is None else "No known fact contradicts that.")
