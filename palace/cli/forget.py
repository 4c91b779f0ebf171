"""`forget`, `purge` and `thaw`."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from palace.cli.options import DryRun, Json, Yes, checked_date, opened
from palace.cli.output import counted, progress_bar, show, show_json, tell
from palace.formats.errors import PalaceError
from palace.formats.store.core import Store
from palace.formats.store.lookup import find_id
from palace.formats.text import valid
from palace.formats.times import parse_moment
from palace.pipeline.record import freezing, tombstones
from palace.pipeline.upkeep.forget.forget import forget, preview
from palace.pipeline.upkeep.forget.preview import MOST_EXAMPLES, Removal
from palace.pipeline.upkeep.forget.quarters import Quarter, frozen_in, frozen_quarters, is_quarter
from palace.pipeline.upkeep.forget.selection import Request

app = typer.Typer()


@app.command("forget")
def forget_command(
    ctx: typer.Context,
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID", help="Drawers or conversations.")] = None,
    source: Annotated[
        str, typer.Option(metavar="NAME|PATH", help="All from this service, such as slack, or from this mined path.")
    ] = "",
    wing: Annotated[str, typer.Option("--wing", metavar="WING", help="All that is filed in this wing.")] = "",
    text: Annotated[
        str,
        typer.Option("--text", metavar="TEXT", help="Every match, in any case and spacing. - reads it from stdin."),
    ] = "",
    word: Annotated[bool, typer.Option("--word", help="With --text: not where it is part of a longer word.")] = False,
    clear_tombstones: Annotated[
        bool, typer.Option("--clear-tombstones", help="Let mining bring back all that was ever forgotten or purged.")
    ] = False,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Erase a drawer, conversation, source, wing or text, after showing what will go. There is no undo.

    Example: palace forget --text "14 Elm Road"
    """
    if sum(map(bool, (ids, source, wing, text, clear_tombstones))) != 1:
        raise typer.BadParameter("Name one thing to forget: ids, --source, --wing or --text.")
    if word and not text:
        raise typer.BadParameter("--word goes with --text.")
    if text == "-":
        text = sys.stdin.readline().strip() or " "
    with opened(ctx) as store:
        if clear_tombstones:
            _clear_tombstones(store, yes, dry_run, as_json)
            return
        given = tuple(map(valid, ids or ()))
        request = Request(ids=given, source=valid(source), wing=valid(wing), text=valid(text), whole_word=word)
        previewed = dry_run or not yes
        if previewed:
            _report(_found(_run(store, request, go=False)), done=False, as_json=as_json)
        if not dry_run:
            _confirm("Erase this for good?", yes, as_json)
            _report(_found(_run(store, request, go=True)), done=True, as_json=as_json, brief=previewed)


@app.command("purge")
def purge(
    ctx: typer.Context,
    before: Annotated[
        str, typer.Option(metavar="DATE", callback=checked_date, help="Conversations that ended before this date.")
    ],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Erase them. Without this, it is a dry run.")] = False,
    as_json: Json = False,
) -> None:
    """Erase old conversations. There is no undo.

    Example: palace purge --before 2024 --yes
    """
    with opened(ctx) as store:
        removal = _run(store, Request(before=parse_moment(before)), go=yes)
    if removal.is_empty and not as_json:
        show(f"No conversation ended before {before}.")
        return
    _report(removal, done=yes, as_json=as_json)
    if not yes and not as_json:
        tell("That was a dry run. Add --yes to erase them.")


def _run(store: Store, request: Request, *, go: bool) -> Removal:
    with progress_bar() as progress:
        return (forget if go else preview)(store, request, progress)


def _found(removal: Removal) -> Removal:
    if removal.is_empty:
        raise PalaceError("Nothing matches, so nothing was erased. `palace status` names its wings and sources.")
    return removal


def _confirm(question: str, yes: bool, as_json: bool) -> None:
    if yes:
        return
    if as_json or not sys.stdin.isatty():
        raise PalaceError("Nothing was changed. Add --yes to go ahead.")
    typer.confirm(question, abort=True, err=True)


def _report(removal: Removal, *, done: bool, as_json: bool, brief: bool = False) -> None:
    """What has been erased is not printed again, since a log would keep it."""
    if as_json:
        show_json(asdict(removal) | {"erased": done} | ({"examples": []} if done else {}))
        return
    nouns = {"conversation": removal.conversations, "drawer": removal.drawers, "message": removal.messages}
    parts = [counted(number, noun) for noun, number in nouns.items() if number]
    parts += [f"the text in {counted(removal.matches, 'place')}"] * bool(removal.matches)
    parts += [f"{removal.entries:,} of your entries (pins, facts, filing)"] * bool(removal.entries)
    show(f"{'Erased' if done else 'Would erase'} {', '.join(parts) or 'no memory'}{'.' if done else ':'}")
    if brief:
        return
    for example in () if done else removal.examples:
        show(f"  {example}")
    if not done and len(removal.examples) == MOST_EXAMPLES:
        show("  …")
    if removal.inside_words and not done:
        show(f"Inside longer words: {removal.inside_words:,} of them. Add --word to leave those.")
    for path in removal.sources:
        show(f"{'No longer mines' if done else 'Would no longer mine'} {path} unless it is named.")
    for path in removal.files:
        show(f"{'Also cleared' if done else 'Would also clear'} {path}.")


def _clear_tombstones(store: Store, yes: bool, dry_run: bool, as_json: bool) -> None:
    count = tombstones.count_tombstones(store.db)
    if not dry_run:
        _confirm("Let the next mine bring back all that was forgotten or purged?", yes, as_json)
        tombstones.clear_tombstones(store)
    if as_json:
        show_json({"tombstones": count, "erased": not dry_run})
    else:
        show(f"{'Would clear' if dry_run else 'Cleared'} {counted(count, 'tombstone')}.")


@app.command("thaw")
def thaw(
    ctx: typer.Context,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="QUARTER|ID", help="Quarters, conversations or drawers. Default: everything."),
    ] = None,
    only_list: Annotated[bool, typer.Option("--list", help="Summarise each frozen quarter, and thaw nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Unpack frozen text, byte for byte. Search and export reach it either way.

    Example: palace thaw 2024-Q3
    """
    with opened(ctx) as store:
        if only_list:
            with store.snapshot() as db:
                _show_quarters(frozen_quarters(db), as_json)
            return
        chosen = [n for name in names for n in _conversations(store, valid(name))] if names else None
        with progress_bar() as progress:
            thawed = freezing.thaw(store, chosen, progress)
    if as_json:
        show_json({"thawed": thawed})
    else:
        show(f"Thawed {counted(thawed, 'message')}.")


def _conversations(store: Store, name: str) -> list[int]:
    if is_quarter(name):
        return list(frozen_in(store.db, name))
    if (n := find_id(store.db, "drawers", name)) is not None:
        return list(store.db.execute("SELECT conversation FROM drawers WHERE n = ?", (n,)).fetchone())
    if (n := find_id(store.db, "conversations", name)) is None:
        raise PalaceError(f"{name!r} is neither a quarter, such as 2024-Q3, nor the id of a drawer or conversation")
    return [n]


def _show_quarters(quarters: list[Quarter], as_json: bool) -> None:
    if as_json:
        show_json(quarters)
        return
    entries = [
        f"{q.quarter}: {counted(q.conversations, 'conversation')}, {q.frozen_bytes / 1000:,.0f} kB"
        f" ({', '.join(q.wings)})\n{q.summary}".rstrip()
        for q in quarters
    ]
    show("\n\n".join(entries) or "Nothing is frozen.")
