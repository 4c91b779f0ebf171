"""`show`."""

from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import Annotated

import typer

from palace.cli.options import Json, opened
from palace.cli.output import counted, show, show_json
from palace.formats.store.drawers import Drawer, label
from palace.formats.store.usage import record_use
from palace.formats.text import one_line, valid
from palace.formats.times import iso_day
from palace.wakeup.showing import Shown, ShownCloset, ShownConversation, ShownDrawer, look_up
from palace.wakeup.work.events import describe_event

app = typer.Typer()


@app.command("show")
def show_one(
    ctx: typer.Context,
    given: Annotated[str, typer.Argument(metavar="ID", help="An id, or its first four characters or more.")],
    every: Annotated[bool, typer.Option("--all", help="With a conversation's edited and abandoned messages.")] = False,
    as_json: Json = False,
) -> None:
    """Print a closet with its drawers, a drawer with its source, a conversation or an event.

    Example: palace show c3f9a1c
    """
    with opened(ctx) as store:
        with store.snapshot() as db:
            shown = look_up(db, valid(given.strip()), superseded=every)
        ids, lines = _described(shown)
        record_use(store, ids, "opened")
    if as_json:
        show_json(shown)
    else:
        show("\n".join(lines))


def _described(shown: Shown) -> tuple[Sequence[str], Sequence[str]]:
    """The ids that count as opened, and the lines to print."""
    if isinstance(shown, ShownCloset):
        return [shown.closet.id], list(_closet(shown))
    if isinstance(shown, ShownDrawer):
        return [shown.drawer.id], list(_drawer(shown))
    if isinstance(shown, ShownConversation):
        return shown.drawer_ids[:1], list(_conversation(shown))
    return [shown.event.id], [describe_event(shown.event).rstrip(), *_drawers(shown.drawers)]


def _closet(shown: ShownCloset) -> Iterator[str]:
    closet = shown.closet
    yield f"Closet {closet.id}  {iso_day(closet.date)}  {closet.wing}/{closet.room}  hall: {closet.hall}"
    yield from _fields(Keywords=", ".join(closet.keywords))
    yield f"\n{closet.text}"
    if shown.merges:
        yield f"\nMerged from {len(shown.merges)} closets:"
    for merge in shown.merges:
        alike = "a near-equal opening and " if merge.reason == "opening" else ""
        why = f"{alike}{merge.overlap:.0%} of keywords in common" if merge.reason else "the first"
        yield f"  {iso_day(merge.date)}  {merge.conversation_id}  ({why})\n{indent(merge.text, '    ')}"
    if shown.links:
        yield "\nLinks:"
    for link in shown.links:
        yield f"  {link.kind:13} {link.closet_id}  {iso_day(link.date)}  {one_line(link.text, 70)}"
    yield from _drawers(shown.drawers)


def _drawers(drawers: list[Drawer]) -> Iterator[str]:
    for drawer in drawers:
        yield f"\nDrawer {drawer.id}  {iso_day(drawer.date)}  {drawer.source}  {one_line(drawer.title, 70)}".rstrip()
        yield indent(drawer.text, "  ")


def _drawer(shown: ShownDrawer) -> Iterator[str]:
    drawer = shown.drawer
    yield f"Drawer {drawer.id}  {iso_day(drawer.date)}  {drawer.wing}/{drawer.room}"
    yield from _fields(
        Title=drawer.title,
        Conversation=drawer.conversation_id,
        File=shown.origin,
        Previous=shown.previous_id,
        Next=shown.next_id,
        Closets=" ".join(shown.closet_ids),
    )
    yield f"\n{drawer.text}"


def _conversation(shown: ShownConversation) -> Iterator[str]:
    yield f"Conversation {shown.id}  {iso_day(shown.date)}"
    yield from _fields(
        Title=shown.title,
        Summary=shown.summary if shown.summary != shown.title else "",
        File=shown.origin,
        Drawers=" ".join(shown.drawer_ids),
        Closets=" ".join(shown.closet_ids),
    )
    for message in shown.messages:
        mark = "[superseded] " if message.superseded else ""
        yield f"\n{mark}{label(message.speaker, message.kind, message.name)}{message.text}"
    if shown.hidden:
        yield f"\n({counted(shown.hidden, 'superseded message')} left out; add --all)"


def _fields(**values: str | None) -> Iterator[str]:
    return (f"{name}: {one_line(value)}" for name, value in values.items() if value)
