"""Each client: where its settings are, and what palace puts there."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from palace.hooks.clients import CLAUDE_CODE
from palace.hooks.plugin import claude_folder
from palace.install.changes import ConfigPart
from palace.install.codex import CodexServer
from palace.install.dsh import DshRows
from palace.install.parts import HooksPart, JsonServer, OwnFile


class Client(NamedTuple):
    title: str
    parts: Callable[[Path | None], list[ConfigPart]]
    """For a project's own settings, or with None for the user's."""
    has_project_scope: bool = True
    advice: str = ""
    """What is left for the user to do."""


def claude_hooks(path: Path) -> HooksPart:
    return HooksPart(path, CLAUDE_CODE, "Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell", takes_args=True)


def _claude_code(project: Path | None) -> list[ConfigPart]:
    folder = project / ".claude" if project else claude_folder()
    servers = project / ".mcp.json" if project else _folder("CLAUDE_CONFIG_DIR", "") / ".claude.json"
    command = OwnFile(folder / "commands" / "palace.md")
    return [claude_hooks(folder / "settings.json"), JsonServer(servers, {"type": "stdio"}), command]


def _codex(project: Path | None) -> list[ConfigPart]:
    folder = project / ".codex" if project else _folder("CODEX_HOME", ".codex")
    # Codex warns at every start of a SessionEnd hook that asks for more than three seconds.
    hooks = HooksPart(folder / "hooks.json", "codex", "Bash|apply_patch", end_timeout=3)
    return [hooks, CodexServer(folder / "config.toml")]


def _gemini(project: Path | None) -> list[ConfigPart]:
    path = (project or _folder("GEMINI_CLI_HOME", "")) / ".gemini" / "settings.json"
    return [HooksPart(path, "gemini", "read_file|write_file|replace|run_shell_command", second=1000), JsonServer(path)]


def _cursor(project: Path | None) -> list[ConfigPart]:
    folder = (project or Path.home()) / ".cursor"
    return [
        HooksPart(folder / "hooks.json", "cursor", "Shell|Read|Write", grouped=False),
        JsonServer(folder / "mcp.json"),
    ]


def _claude_desktop(_: Path | None) -> list[ConfigPart]:
    platform: str = sys.platform
    if platform == "win32":
        # The app from the Microsoft Store reads a private copy of the folder.
        private = _folder("LOCALAPPDATA", "AppData/Local").glob("Packages/Claude_*/LocalCache/Roaming/Claude")
        folder = min(private, default=_folder("APPDATA", "AppData/Roaming") / "Claude")
    elif platform == "darwin":
        folder = Path.home() / "Library/Application Support/Claude"
    else:
        folder = _folder("XDG_CONFIG_HOME", ".config") / "Claude"
    return [JsonServer(folder / "claude_desktop_config.json")]


def _dsh(_: Path | None) -> list[ConfigPart]:
    folder = _folder("DSH_HOME", ".dsh")
    plugin = folder / "palace-hooks.mjs"
    return [OwnFile(plugin), DshRows(folder / "cordis.patch.yml", plugin)]


def _folder(variable: str, in_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / in_home).expanduser().absolute()


CLIENTS = {
    CLAUDE_CODE: Client("Claude Code", _claude_code),
    "codex": Client(
        "Codex", _codex, advice="Codex skips new or changed hooks until you trust them: type /hooks there."
    ),
    "gemini": Client("Gemini CLI", _gemini, advice="Gemini CLI uses hooks and MCP only in folders that you trust."),
    "cursor": Client("Cursor", _cursor),
    "claude-desktop": Client(
        "Claude Desktop",
        _claude_desktop,
        has_project_scope=False,
        advice='It has no hooks, so add to your profile: "Call the palace wake_up tool at the start of a chat."',
    ),
    "dsh": Client("DeepSeek Harness", _dsh, has_project_scope=False),
}
