"""`status`."""

import typer

from palace.cli.options import Json, opened
from palace.cli.output import counted, show_json, show_table
from palace.formats.times import iso_day
from palace.formats.tokens import ENCODING
from palace.wakeup.status import Status, read_status

app = typer.Typer()
_MOST_NAMED = 8


@app.command("status")
def status(ctx: typer.Context, as_json: Json = False) -> None:
    """Say what the palace holds.

    Example: palace status --json
    """
    with opened(ctx) as store:
        found = read_status(store)
    if as_json:
        show_json(found)
    else:
        show_table(_rows(found))


def _rows(s: Status) -> list[tuple[str, str]]:
    unit = "estimated" if s.estimated else ENCODING
    ratio = f", {s.drawer_tokens / s.closet_tokens:.1f}x smaller" if s.closet_tokens else ""
    rows = [
        ("Palace", f"{s.folder} ({s.bytes / 1e6:,.1f} MB, format {s.format_version})"),
        ("Conversations", _with_largest(s.conversations, s.by_source)),
        ("Messages", f"{s.messages:,}"),
        ("Drawers", f"{s.drawers:,} ({s.drawer_tokens:,} tokens, {unit})"),
        ("Closets", f"{s.closets:,} ({s.closet_tokens:,} tokens{ratio})"),
        ("Facts", f"{s.facts:,}"),
        ("Wings", _with_largest(len(s.wings), s.wings)),
        ("In misc", f"{counted(s.misc_drawers, 'drawer')} ({s.misc_drawers / max(s.drawers, 1):.0%})"),
    ]
    if s.first_date and s.last_date:
        rows.append(("Dates", f"{iso_day(s.first_date)} to {iso_day(s.last_date)}"))
    rows += [("" if n else "Sources", path) for n, path in enumerate(s.sources)]
    if s.unfinished:
        rows.append(("Unfinished", f"{counted(s.unfinished, 'conversation')}; `palace mine` finishes them"))
    return rows


def _with_largest(total: int, parts: dict[str, int]) -> str:
    named = [f"{name} {count:,}" for name, count in list(parts.items())[:_MOST_NAMED]]
    return f"{total:,} ({', '.join(named + ['…'] * (len(parts) > _MOST_NAMED))})" if parts else "0"
