"""`refine`."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from palace.cli.options import Json, Wing, Yes, opened
from palace.cli.output import counted, show, show_json, tell
from palace.formats.errors import PalaceError
from palace.formats.ids import digest
from palace.formats.store.core import Store

if TYPE_CHECKING:
    from palace.pipeline.refine.refining import RefineReport

app = typer.Typer()

_CONTENTS = (
    "The dossier holds up to {tokens:,} tokens of sentences from your chats, with their dates and titles, your "
    "identity and corrections, and the names and words of colleagues in chats such as Slack. Known kinds of secret "
    "are redacted."
)
_WAYS = "give one of --print, --apply, --with, --command and --clear"


class Way(StrEnum):
    claude = "claude"
    codex = "codex"
    gemini = "gemini"
    endpoint = "endpoint"


@app.command("refine")
def refine(
    ctx: typer.Context,
    printing: Annotated[bool, typer.Option("--print", help="Write the prompt, to paste into any chat.")] = False,
    answer: Annotated[
        str | None, typer.Option("--apply", metavar="FILE", help="Take the model's answer. - reads it from stdin.")
    ] = None,
    way: Annotated[
        Way | None, typer.Option("--with", help="Ask this assistant, or the endpoint in palace.toml.")
    ] = None,
    command: Annotated[
        str | None, typer.Option(metavar="CMD", help="Ask a program that reads the prompt on stdin.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Drop the refined statements.")] = False,
    wing: Wing = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Have a model that you already use write the wake-up file, from a small dossier.

    Example: palace refine --with claude
    """
    from palace.pipeline.refine import refining  # deferred: start-up time
    from palace.pipeline.refine.llm.client import open_client, open_command

    given = sum((printing, answer is not None, way is not None, command is not None, clear))
    if given > 1:
        raise typer.BadParameter(_WAYS)
    with opened(ctx) as store:
        if printing:
            prompt = refining.print_prompt(store, wing).text
            show_json({"prompt": prompt}) if as_json else show(prompt)
            _explain(store, "Palace sends nothing: it goes wherever you paste it.", ask=False)
            tell("Give this to a model, and its answer to: palace refine --apply FILE")
        elif clear:
            cleared = refining.clear_refined(store, wing)
            show_json({"cleared": cleared}) if as_json else show(f"Dropped {counted(cleared, 'refined statement')}.")
        elif answer is not None:
            _report(refining.apply_answer(store, _read(answer)), as_json)
        elif given or store.settings.refine.with_:
            name, llm = way or store.settings.refine.with_, store.settings.llm
            client = open_client(name, llm) if command is None else open_command(command, llm)
            _explain(store, client.notice, ask=not yes and sys.stdin.isatty())
            _report(refining.refine_with(store, client, wing), as_json)
        else:
            raise typer.BadParameter(_WAYS)


def _read(name: str) -> str:
    data = sys.stdin.read() if name == "-" else Path(name).expanduser().read_bytes()
    try:
        return data if isinstance(data, str) else data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise PalaceError(f"{name}: byte {error.start} is not valid text; save the file as UTF-8") from error


def _explain(store: Store, where: str, *, ask: bool) -> None:
    """Say what goes where, until somebody at a terminal has been told of that destination."""
    key = f"told of {digest(where)}"
    if store.meta(key):
        return
    tell(f"{_CONTENTS.format(tokens=store.settings.refine.dossier_tokens)} {where}")
    if ask and not typer.confirm("Send it? (`palace refine --print` shows it first.)", err=True):
        raise PalaceError("Nothing was sent.")
    if ask or sys.stderr.isatty():
        with store.transaction(changes=False):
            store.set_meta(key, "1")


def _report(report: "RefineReport", as_json: bool) -> None:
    for dropped in report.dropped:
        tell(f"Dropped: {dropped.line} ({dropped.reason})")
    if as_json:
        show_json(report)
    elif report.kept:
        show("\n".join(report.kept))
    if not report.kept:
        raise PalaceError("No line of the answer could be kept, so nothing was changed.")
    tell(f"Kept {counted(len(report.kept), 'statement')} and dropped {len(report.dropped):,}. See: palace wake-up")
