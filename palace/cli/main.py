"""The `palace` command."""

import sqlite3
import sys
from collections.abc import Sequence
from contextlib import suppress

from palace.formats.errors import PalaceError
from palace.formats.home import find_palace
from palace.formats.store.core import Store
from palace.formats.text import printable
from palace.pipeline.runner.tuning import collect_less
from palace.wakeup.wake import cached_wake_up, wake_up


def main(args: Sequence[str] | None = None) -> None:
    collect_less()
    for stream in (sys.stdout, sys.stderr):  # cron's locale may be ASCII
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    palace, rest = _hoist_palace(list(sys.argv[1:] if args is None else args))
    folder = palace[-1].removeprefix("--palace=") if palace else None
    if rest == ["wake-up"] and _print_wake_up(folder):
        sys.exit(0)
    if rest == ["mcp"]:
        from palace.mcp.server import serve  # deferred: a client is waiting, so only the SDK is loaded

        serve(find_palace(folder))
        sys.exit(0)
    from palace.cli.app import run  # deferred: typer takes several times as long to load as a cached wake-up

    run(palace, rest)


def _print_wake_up(folder: str | None) -> bool:
    """Without loading typer. Any fault is left for the command itself to meet and report."""
    with suppress(PalaceError, OSError, sqlite3.Error), Store(find_palace(folder)) as store:
        text = cached_wake_up(store, None, store.settings.wake_up.budget)
        if text is None:
            from palace.cli.output import notices  # deferred: a cached file has none

            with notices():
                text = wake_up(store)
        if text.strip():
            print(printable(text), end="", flush=True)
            return True
    return False


def _hoist_palace(args: list[str]) -> tuple[list[str], list[str]]:
    """`--palace DIR` and the other arguments apart, so that it may be given after the command as well."""
    for index, arg in enumerate(args[: args.index("--")] if "--" in args else args):
        if arg.partition("=")[0] == "--palace":
            end = index + (1 if "=" in arg else 2)
            return (args[index:end], args[:index] + args[end:]) if end <= len(args) else ([arg], [])
    return [], args
