"""What `palace install claude-code` puts into Claude Code's settings, and how it is taken out again."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Any, Literal, NamedTuple

from palace.formats.files import read_edited
from palace.hooks.children import python_command
from palace.install.changes import Change, Table, plan_edit

Scope = Literal["user", "project"]

SERVER = "palace"
EVENTS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PostToolUse": "Read|Edit|MultiEdit|Write|NotebookEdit|Bash",
    "PostToolUseFailure": "",
    "Stop": "",
    "PreCompact": "",
    "SessionEnd": "",
}
"""Each hook event, with the tools that it is for; empty for all."""

_TIMEOUT = 10
_OUR_MARK = "Written by `palace install`"
_OUR_COMMAND = r"(?:^|[/\\\s'\"])palace-hook(?:\.exe)?(?:$|[\s'\"])|\s-m palace\.hooks(?:$|\s)"


class Files(NamedTuple):
    settings: Path
    servers: Path
    command: Path


def scope_files(scope: Scope, project: Path) -> Files:
    if scope == "project":
        folder, servers = project / ".claude", project / ".mcp.json"
    elif moved := os.environ.get("CLAUDE_CONFIG_DIR"):
        folder = Path(moved).expanduser()
        servers = folder / ".claude.json"
    else:
        folder, servers = Path.home() / ".claude", Path.home() / ".claude.json"
    return Files(folder / "settings.json", servers, folder / "commands" / "palace.md")


def plan_install(files: Files, palace: Path) -> list[Change]:
    """Every file is read before any is written, so a bad one stops the whole."""
    hook = shlex.join([*_program("palace-hook", "palace.hooks"), "--palace", str(palace)])
    program = [*_program("palace", "palace"), "--palace", str(palace)]
    template = (Path(__file__).parent / "templates" / "palace.md").read_text(encoding="utf-8")
    return [
        plan_edit(files.settings, lambda settings: _add_hooks(settings, hook)),
        plan_edit(files.servers, lambda servers: _add_server(servers, [*program, "mcp"])),
        _plan_command(files.command, template.replace("{palace}", shlex.join(program))),
    ]


def plan_uninstall(files: Files) -> list[Change]:
    changes = [
        plan_edit(files.settings, _remove_hooks),
        plan_edit(files.servers, _remove_server),
        _plan_command(files.command, None),
    ]
    return [change for change in changes if change.action != "keep"]


def our_hooks(settings: Table, event: str) -> list[Table]:
    groups = settings.get("hooks", {}).get(event, [])
    return [hook for group in groups for hook in group.get("hooks", []) if _is_ours(hook)]


def is_our_command(text: str) -> bool:
    return _OUR_MARK in text


def _program(script: str, module: str) -> list[str]:
    """An absolute command, since an assistant's PATH is not the shell's."""
    folders = [os.path.dirname(sys.executable), sysconfig.get_path("scripts")]
    found = shutil.which(script, path=os.pathsep.join(folders))
    return [os.path.abspath(found)] if found else python_command(module)


def _is_ours(hook: Any) -> bool:
    return re.search(_OUR_COMMAND, str(hook.get("command", ""))) is not None


def _add_hooks(settings: Table, command: str) -> None:
    """A hook of ours that is there already keeps its place, and whatever else the user set on it."""
    for event, tools in EVENTS.items():
        if present := our_hooks(settings, event):
            for hook in present:
                hook["command"] = command
                hook.pop("args", None)
        else:
            hooks = [{"type": "command", "command": command, "timeout": _TIMEOUT}]
            group = {"matcher": tools, "hooks": hooks} if tools else {"hooks": hooks}
            settings.setdefault("hooks", {}).setdefault(event, []).append(group)


def _remove_hooks(settings: Table) -> None:
    """Only what held a hook of ours, and nothing else, goes with it."""
    events = settings.get("hooks", {})
    for event in [event for event in events if our_hooks(settings, event)]:
        for group in [group for group in events[event] if any(map(_is_ours, group.get("hooks", [])))]:
            group["hooks"] = [hook for hook in group["hooks"] if not _is_ours(hook)]
            if not group["hooks"]:
                events[event].remove(group)
        if not events[event]:
            del events[event]
        if not events:
            del settings["hooks"]


def _add_server(table: Table, command: list[str]) -> None:
    server = table.setdefault("mcpServers", {}).setdefault(SERVER, {})
    server.update(type="stdio", command=command[0], args=command[1:])


def _remove_server(table: Table) -> None:
    if table.get("mcpServers", {}).pop(SERVER, None) is not None and not table["mcpServers"]:
        del table["mcpServers"]


def _plan_command(path: Path, text: str | None) -> Change:
    """A `/palace` command that the user wrote is left alone."""
    before = read_edited(path)
    return Change(path, before, text if before is None or is_our_command(before) else before)
