"""`export`."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from palace.cli.options import Room, Wing, opened
from palace.cli.output import counted, show, show_json
from palace.formats.places import find_room, find_wing
from palace.formats.store.closets import all_closets
from palace.formats.store.core import Store
from palace.formats.store.drawers import all_drawers
from palace.wakeup.takeout.lines import all_facts, all_messages
from palace.wakeup.takeout.markdown import export_markdown
from palace.wakeup.work.events import all_events

app = typer.Typer()


class ExportKind(StrEnum):
    drawers = "drawers"
    closets = "closets"
    facts = "facts"
    events = "events"
    messages = "messages"


@app.command("export")
def export(
    ctx: typer.Context,
    kind: Annotated[ExportKind | None, typer.Argument(help="What to print, as JSON Lines.")] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write linked notes that open in Obsidian instead.")
    ] = None,
    wing: Wing = None,
    room: Room = None,
) -> None:
    """Take the palace out, as JSON Lines or Markdown.

    Example: palace export drawers > drawers.jsonl
    """
    if (kind is None) == (markdown is None):
        raise typer.BadParameter(f"give either one of {', '.join(ExportKind)}, or --markdown DIR")
    with opened(ctx) as store, store.snapshot() as db:
        wing = find_wing(db, wing) if wing else None
        room = find_room(db, room, wing) if room else None
        if markdown:
            notes = export_markdown(store, markdown, wing, room)
            show(f"Wrote {counted(notes, 'note')}. Start at {markdown / 'Palace.md'}")
        elif kind:
            for record in _records(store, kind, wing, room):
                show_json(record)


def _records(store: Store, kind: ExportKind, wing: str | None, room: str | None) -> Iterable[object]:
    if kind is ExportKind.facts:
        return all_facts(store.db, wing, room, store.now())
    readers = {ExportKind.drawers: all_drawers, ExportKind.closets: all_closets, ExportKind.events: all_events}
    return all_messages(store.db, wing, room) if kind is ExportKind.messages else readers[kind](store.db, wing, room)
