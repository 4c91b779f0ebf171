"""`wake-up`, `pin` and `mute`."""

from pathlib import Path
from typing import Annotated

import typer

from palace.cli.options import Json, Wing, opened
from palace.cli.output import show, show_json, show_table, tell
from palace.formats.errors import PalaceError
from palace.formats.files import write_atomically
from palace.formats.store.anchors import anchor
from palace.formats.store.core import Store
from palace.formats.store.corrections import (
    Action,
    Correction,
    add_correction,
    corrections,
    is_muted,
    remove_correction,
)
from palace.formats.store.facts import load_facts
from palace.formats.text import one_line, valid
from palace.wakeup import wake

app = typer.Typer()

Remove = Annotated[bool, typer.Option("--remove", help="Take it back.")]


@app.command("wake-up")
def wake_up(
    ctx: typer.Context,
    wing: Wing = None,
    budget: Annotated[
        int | None, typer.Option(min=1, metavar="TOKENS", help="At most this many tokens. Default: 170.")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="For this specialist agent: its focus and diary first.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Replace this file, in one step.")
    ] = None,
    allow_empty: Annotated[bool, typer.Option("--allow-empty", help="Write the file even if it is empty.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show each statement's source and reason.")] = False,
    as_json: Json = False,
) -> None:
    """Print what matters now, for an assistant to read.

    Example: palace wake-up > context.txt
    """
    if output and (explain or as_json):
        raise typer.BadParameter("--output writes the plain file; leave out --explain and --json")
    if agent and (wing or explain or as_json):
        raise typer.BadParameter("--agent takes only --budget and --output")
    with opened(ctx) as store:
        if explain or as_json:
            _explain(store, wing, budget, as_json)
            return
        if agent:
            from palace.wakeup.agents import agent_wake_up  # deferred: a cached wake-up loads no renderer

            text = agent_wake_up(store, agent, budget)
        else:
            text = wake.wake_up(store, wing, budget)
    if not text.strip() and not allow_empty:
        empty = "There is nothing to say yet. Mine more chats, write identity.txt, or raise --budget."
        if output:
            raise PalaceError(f"{empty} {output} is unchanged.")
        tell(f"palace: {empty}")
    elif output:
        write_atomically(output, text)
    else:
        show(text, end="")


def _explain(store: Store, wing: str | None, budget: int | None, as_json: bool) -> None:
    from palace.wakeup.explain import explain_wake_up  # deferred: as above

    found = explain_wake_up(store, wing, budget)
    if as_json:
        show_json(found)
        return
    for statement in found.statements:
        show(f"{statement.tag}: {statement.text}\n    why: {statement.why}")
        for source in statement.sources:
            show(f"    from: {source.place()}" + (f"\n      “{source.words}”" if source.words else ""))
    show(f"{found.tokens} of {found.budget} tokens{' (estimated)' if found.estimated else ''}")


@app.command("pin")
def pin(
    ctx: typer.Context,
    text: Annotated[str | None, typer.Argument(help="The statement. Without one, the pins are listed.")] = None,
    wing: Annotated[str | None, typer.Option(metavar="WING", help="Leave it out of other wings' files.")] = None,
    remove: Remove = False,
    as_json: Json = False,
) -> None:
    """Keep a statement in the wake-up file, ahead of what is mined.

    Example: palace pin "no meetings before 10"
    """
    _correct(ctx, "pin", text, wing, remove, as_json)


@app.command("mute")
def mute(
    ctx: typer.Context,
    text: Annotated[str | None, typer.Argument(help="A word or words. Without any, the mutes are listed.")] = None,
    remove: Remove = False,
    as_json: Json = False,
) -> None:
    """Keep statements with these words out of the wake-up file. Search still finds them.

    Example: palace mute "old landlord"
    """
    _correct(ctx, "mute", text, None, remove, as_json)


def _correct(
    ctx: typer.Context, action: Action, text: str | None, wing: str | None, remove: bool, as_json: bool
) -> None:
    from palace.pipeline.record.redact import redact  # deferred: as above
    from palace.wakeup.live.start import warm_wake_ups

    words = one_line(redact(valid(text or "")))
    if not words and (remove or text is not None):
        raise typer.BadParameter(f"give the words of the {action}")
    with opened(ctx, create=bool(words) and not remove) as store:
        if words:
            with store.transaction() as db:
                if not remove:
                    correction = Correction(words, wake.known_wing(store, wing) or "", store.now())
                    if (entry := add_correction(db, action, correction)) and action == "mute":
                        anchor(db, "correction", entry, (f.n for f in load_facts(db) if is_muted(f.statement, [words])))
                elif not remove_correction(db, action, words):
                    raise PalaceError(f"There is no such {action}. `palace {action}` lists them.")
            warm_wake_ups(store)
        standing = corrections(store.db, action)
    if as_json:
        show_json([{"text": found.text, "wing": found.wing or None} for found in standing])
    elif words:
        show(f"{'Removed' if remove else 'Added'} the {action}: {words}")
    elif standing:
        show_table((found.text, found.wing) for found in standing)
    else:
        tell(f"No {action}s.")
