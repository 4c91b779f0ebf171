"""`recall`, `tree`, `tunnels` and `list`."""

import re
from typing import Annotated

import typer

from palace.cli.options import Json, Limit, Room, Since, Until, Wing, checked_date, opened
from palace.cli.output import show, show_json, show_table, tell
from palace.formats.places import parse_place
from palace.formats.times import days_later, iso_day
from palace.wakeup import browse
from palace.wakeup import recall as recalling

app = typer.Typer()

_DAYS_AGO = {"today": 0, "yesterday": 1}


@app.command("recall")
def recall(
    ctx: typer.Context,
    place: Annotated[str, typer.Argument(metavar="WING[/ROOM]", help="A place that `palace tree` shows.")],
    budget: Annotated[int, typer.Option(min=1, metavar="TOKENS", help="At most this many tokens.")] = recalling.BUDGET,
    as_json: Json = False,
) -> None:
    """Print the recent memory of a wing or room.

    Example: palace recall orion/billing --budget 300
    """
    with opened(ctx) as store:
        found = recalling.recall(store, place, budget)
    if as_json:
        show_json(found)
        return
    show(found.text.removesuffix("\n"))
    if found.more:
        tell("There is more: raise --budget, or name a room." if not found.room else "There is more: raise --budget.")


@app.command("tree")
def tree(
    ctx: typer.Context,
    wing: Annotated[str | None, typer.Argument(metavar="[WING]", help="Only this wing.")] = None,
    as_json: Json = False,
) -> None:
    """Show the wings and rooms, with counts and last activity.

    Example: palace tree
    """
    with opened(ctx) as store, store.snapshot() as db:
        wings = browse.tree(db, wing)
    if as_json:
        show_json(wings)
    elif not wings:
        tell("The palace is empty. Fill it with: palace mine <export folder>")
    else:
        rows: list[tuple[object, ...]] = [("wing/room", "chats", "drawers", "last active")]
        for each in wings:
            names = [each.name, *("  " * (r.name.count("/") + 1) + r.name.rpartition("/")[2] for r in each.rooms)]
            places = zip(names, (each, *each.rooms), strict=True)
            rows += [(name, p.conversations, p.drawers, iso_day(p.last_active)) for name, p in places]
        show_table(rows)


@app.command("tunnels")
def tunnels(
    ctx: typer.Context,
    wings: Annotated[list[str] | None, typer.Argument(metavar="[WING]...", help="Only those that join these.")] = None,
    as_json: Json = False,
) -> None:
    """Show the rooms that wings share.

    Example: palace tunnels orion
    """
    with opened(ctx) as store, store.snapshot() as db:
        found = browse.tunnels(db, *wings or ())
    if as_json:
        show_json(found)
    elif not found:
        tell(f"No tunnels{' there' if wings else ''}: a tunnel appears when two wings have a room of one name.")
    else:
        rows = [(t.room, t.drawers, iso_day(t.last_active), ", ".join(t.wings)) for t in found]
        show_table([("room", "drawers", "last active", "wings"), *rows])


@app.command("list")
def list_conversations(
    ctx: typer.Context,
    what: Annotated[
        str | None,
        typer.Argument(metavar="[DAY|WING[/ROOM]]", help="2026-03-01, 2026-03, today, yesterday, or a place."),
    ] = None,
    wing: Wing = None,
    room: Room = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 50,
    as_json: Json = False,
) -> None:
    """List the conversations of a day or a place, newest first.

    Example: palace list orion/billing --since 2026-03
    """
    with opened(ctx) as store, store.snapshot() as db:
        if what and (day := _as_day(what, store.now())):
            if since or until:
                raise typer.BadParameter("give a day, or --since and --until, not both")
            since = until = day
        elif what is not None:
            if wing:
                raise typer.BadParameter("give a place or --wing, not both")
            wing = str(parse_place(what))
        found = browse.list_conversations(db, wing, room, since=since, until=until, limit=limit + 1)
    if as_json:
        show_json(found[:limit])
    elif not found:
        tell("No conversations there.")
    else:
        show_table((iso_day(c.date), c.id, _places(c.places), c.summary) for c in found[:limit])
    if len(found) > limit:
        tell(f"These are the newest {limit:,}; raise --limit for more.")


def _as_day(what: str, now: float) -> str | None:
    if what.lower() in _DAYS_AGO:
        return iso_day(days_later(now, -_DAYS_AGO[what.lower()]))
    return checked_date(what) if re.fullmatch(r"\d{4}(-\d\d?){0,2}", what) else None


def _places(places: tuple[str, ...]) -> str:
    return places[0] + (f" +{len(places) - 1}" if len(places) > 1 else "")
