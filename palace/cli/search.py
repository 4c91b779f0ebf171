"""`search`."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from palace.cli.options import AsOf, Json, Limit, Room, Since, Until, Wing, opened
from palace.cli.output import show, show_json, tell
from palace.formats.chat import HALLS
from palace.formats.text import one_line, printable
from palace.formats.times import iso_day, to_seconds

if TYPE_CHECKING:
    from palace.wakeup.search.hits import Hit

app = typer.Typer()

_INDENT = "   "
_CLOSET_LENGTH = 110
_LINKS_SHOWN = 2
_NEAREST_SHOWN = 3
_NEAREST_LENGTH = 160


def _checked_hall(given: str | None) -> str | None:
    if given is not None and given.lower() not in HALLS:
        raise typer.BadParameter(f"the halls are {', '.join(HALLS)}")
    return given


@app.command("search")
def search(
    ctx: typer.Context,
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="A question, or words to look for.")],
    wing: Wing = None,
    room: Room = None,
    hall: Annotated[
        str | None, typer.Option("--hall", metavar="HALL", callback=_checked_hall, help=f"Only {', '.join(HALLS)}.")
    ] = None,
    source: Annotated[
        str | None, typer.Option("--source", metavar="SOURCE", help="Only this source, such as chatgpt or slack.")
    ] = None,
    speaker: Annotated[
        str | None, typer.Option("--speaker", metavar="NAME", help="Only where this person speaks.")
    ] = None,
    since: Since = None,
    until: Until = None,
    as_of: AsOf = None,
    limit: Limit = 5,
    fast: Annotated[bool, typer.Option("--fast", help="Use keywords alone, and load no model.")] = False,
    as_json: Json = False,
) -> None:
    """Search everything that was said, with the current answer first.

    Example: palace search "why did we switch queues" --since 2026-03
    """
    with _without_collecting(), opened(ctx) as store:
        from palace.wakeup.search.searcher import Searcher  # deferred: start-up time of --help

        result = Searcher(store).ask(
            " ".join(query),
            limit,
            wing=wing,
            room=room,
            hall=hall,
            source=source,
            speaker=speaker,
            since=since,
            until=until,
            as_of=as_of,
            fast=fast,
        )
    hits = result.hits
    within = " within these filters" if any((wing, room, hall, source, speaker, since, until, as_of)) else ""
    if result.corrected:
        tell(f"Searched for: {result.corrected}")
    for answer in () if as_json and hits else result.answers:
        (tell if as_json else show)(f"Fact: {answer.line()}")
    if as_json:
        show_json(hits)
    elif result.answers:
        _show_hits([hit for hit in hits if hit.close], after_fact=True)
    elif not hits:
        tell(f"Nothing found{within}.")
    elif not hits[0].close:
        tell(f"Nothing close was found{within}. The nearest may be unrelated:")
        for hit in hits[:_NEAREST_SHOWN]:
            tell(f"{_INDENT}{hit.drawer_id} · {iso_day(to_seconds(hit.date))} · {one_line(hit.title, 60)}")
            tell(f"{_INDENT}> {one_line(hit.passage, _NEAREST_LENGTH)}")
    else:
        _show_hits(hits, after_fact=False)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A fifth of the time that LanceDB takes to import goes on looking for garbage, and more again at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _show_hits(hits: list["Hit"], *, after_fact: bool) -> None:
    shown: set[str] = set()
    for number, hit in enumerate(hits, 1):
        if after_fact or number > 1:
            show("")
        _show_hit(number, hit, shown)


def _show_hit(number: int, hit: "Hit", shown: set[str]) -> None:
    """`shown` gathers the ids of closets, so that none is printed twice."""
    heading = (iso_day(to_seconds(hit.date)), one_line(hit.title, 60), one_line(", ".join(hit.speakers), 60))
    show(f"{number}. {' · '.join(filter(None, heading))}")
    show(f"{_INDENT}{one_line(hit.wing)}/{one_line(hit.room)} · {hit.source} · {hit.drawer_id}")
    for line in filter(str.strip, _highlighted(hit).split("\n")):
        print(f"{_INDENT}> {line}")
    for change in hit.replaced:
        details = ", ".join(filter(None, (iso_day(to_seconds(change.date)), change.reason, change.drawer_id)))
        show(_INDENT + one_line(f"replaced: {change.old} → {change.new} ({details})"))
    if hit.event:
        show(f"{_INDENT}event: {one_line(hit.event)}")
    for closet in [c for c in hit.closets if c.link != "own" and c.id not in shown][:_LINKS_SHOWN]:
        shown.add(closet.id)
        show(f"{_INDENT}{closet.link}: {one_line(closet.text, _CLOSET_LENGTH)} ({closet.id})")


def _highlighted(hit: "Hit") -> str:
    """Matches are bold on a terminal, and between «marks» elsewhere."""
    styled = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    opening, closing = ("\x1b[1;33m", "\x1b[0m") if styled else ("«", "»")
    text, done = "", 0
    for start, end in hit.highlights:
        text += printable(hit.passage[done:start]) + opening + printable(hit.passage[start:end]) + closing
        done = end
    return text + printable(hit.passage[done:])
