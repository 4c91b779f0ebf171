"""Finds the module that holds a command, runs it, and turns errors into messages.

Only that one module is imported, so a command pays for no other's start-up.
"""

import sqlite3
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from palace import __version__
from palace.cli.output import notices, tell
from palace.formats.errors import PalaceError

PANELS = {
    "Mine": {"init": "init", "mine": "mine", "split": "split", "compress": "mine", "rebuild": "mine"},
    "Wake up": {"wake-up": "wake", "pin": "wake", "mute": "wake", "facts": "facts", "check": "check"},
    "Correct it": {"review": "review", "remember": "remember", "disown": "remember"},
    "Have a model write the file": {"refine": "refine"},
    "Find": {"search": "search", "recall": "browse", "show": "show", "list": "browse", "tree": "browse"},
    "Organise": {"tunnels": "browse", "file": "filing", "rename": "filing", "merge": "filing", "trash": "trash"},
    "Connect an assistant": {
        "install": "install",
        "uninstall": "install",
        "mcp": "mcp",
        "agents": "agents",
        "diary": "agents",
    },
    "Learn from coding work": {
        "log": "events",
        "trace": "events",
        "lessons": "events",
        "consolidate": "consolidate",
        "stats": "consolidate",
    },
    "Look after the palace": {"status": "status", "doctor": "doctor", "backup": "backup", "restore": "backup"},
    "Take out or erase": {"export": "export", "map": "map", "forget": "forget", "purge": "forget", "thaw": "forget"},
}
"""Each command's module, under its heading in `--help`."""

_HELP = ["-h", "--help"]
MODULES = {name: module for commands in PANELS.values() for name, module in commands.items()}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"palace {__version__}")
        raise typer.Exit


def _options(
    ctx: typer.Context,
    palace: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The palace folder. Default: $PALACE_HOME, the project's own, or yours."),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Long-term memory for AI assistants. Start with: palace mine EXPORT_FOLDER, then: palace wake-up"""
    ctx.obj = palace


def build_command(names: Sequence[str] = tuple(MODULES)) -> Any:
    """The application with these commands. A module's `app` holds its commands under their explicit names."""
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        context_settings={"help_option_names": _HELP},
    )
    for panel, commands in PANELS.items():
        for name in (name for name in commands if name in names):
            holder: typer.Typer = import_module(f"palace.cli.{commands[name]}").app
            kinds: list[tuple[list[Any], list[Any]]] = [
                (holder.registered_commands, app.registered_commands),
                (holder.registered_groups, app.registered_groups),
            ]
            for offered, registered in kinds:
                for command in (command for command in offered if command.name == name):
                    command.rich_help_panel = panel
                    registered.append(command)
    return _without_flag_types(typer.main.get_command(app))


def _without_flag_types(command: Any) -> Any:
    """Help would show `<bool>` beside each flag, as if it took a value."""
    for param in command.get_params(typer.Context(command, help_option_names=_HELP)):
        if getattr(param, "is_flag", False):
            param.metavar = ""
    for inner in getattr(command, "commands", {}).values():
        _without_flag_types(inner)
    return command


def run(palace: list[str], rest: list[str]) -> None:
    """`palace` is the `--palace` option, and `rest` the other arguments."""
    names = rest[:1] if rest and (rest[0] in MODULES or rest[0] == "--version") else tuple(MODULES)
    try:
        with notices():
            build_command(names)(args=palace + rest, prog_name="palace")
    except (PalaceError, OSError, sqlite3.DatabaseError) as error:
        tell(f"palace: {_explain(error)}")
        sys.exit(1)


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, sqlite3.DatabaseError):
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            return f"palace.db: {error}. Nothing saved is lost: free some disk space and run the command again."
        return f"palace.db: {error}. Run `palace doctor` for the remedy."
    return str(error)
