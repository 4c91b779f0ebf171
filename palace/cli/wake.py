"""`wake-up`, `pin` and `mute`."""

import typer

from palace.cli.options import Wing, opened
from palace.cli.output import show
from palace.wakeup import wake

app = typer.Typer()


@app.command("wake-up")
def wake_up(ctx: typer.Context, wing: Wing = None, budget: int | None = None) -> None:
    """Print what matters now."""
    with opened(ctx) as store:
        show(wake.wake_up(store, wing, budget), end="")
