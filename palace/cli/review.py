"""`review`."""

import sys
from typing import Annotated

import typer

from palace.cli.options import Wing, opened
from palace.cli.output import counted, show, tell
from palace.formats.errors import PalaceError
from palace.formats.store.facts import ENTERED
from palace.wakeup.live.start import warm_wake_ups
from palace.wakeup.wake import known_wing

app = typer.Typer()

_WITHOUT_TERMINAL = """\
`palace review` asks questions, so it needs a terminal. Without one, run:
  palace wake-up --explain    to see each statement with the words that it came from
  palace remember TEXT        to enter a statement, and end what it contradicts
  palace mute WORDS           to keep a statement out
  palace disown ID            if a chat or drawer is not about you"""


@app.command("review")
def review(
    ctx: typer.Context,
    wing: Wing = None,
    everything: Annotated[bool, typer.Option("--all", help="Also ask about what you have entered or kept.")] = False,
) -> None:
    """Go through the wake-up file, and keep, drop or reword each statement.

    Example: palace review
    """
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise PalaceError(_WITHOUT_TERMINAL)
    from palace.cli.review_prompts import ask_all  # deferred: `--help` loads neither the pipeline nor the prompts
    from palace.pipeline.upkeep.correct.review import Review
    from palace.wakeup.compose import compose

    with opened(ctx) as store:
        wing = known_wing(store, wing)
        asked = ask_all(Review(store, wing, everything=everything))
        warm_wake_ups(store)
        file = compose(store, wing, store.settings.wake_up.budget)
    if not asked:
        tell("There is nothing new to review. `palace review --all` also asks about what you entered or kept.")
    if unfitted := sum(statement.origin == ENTERED for statement in file.unfitted):
        tell(f"The file has no room for {counted(unfitted, 'statement')} of yours. Raise wake_up.budget to see all.")
    tell("\n`palace remember` and `palace disown` list your answers, and take them back. The file now reads:\n")
    show(file.text, end="")
