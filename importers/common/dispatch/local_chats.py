"""Where coding assistants keep their chats on this machine."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

CLIENTS = ("Claude Code", "Codex CLI", "Gemini CLI", "dsh", "Copilot Chat", "Cursor", "OpenCode")

_EDITIONS = ("Code", "Code - Insiders", "VSCodium")


class LocalChats(NamedTuple):
    client: str
    path: Path
    """A folder that new chats will appear in too, or a database."""
    files: int


def find_local_chats() -> list[LocalChats]:
    """Only the names of files are looked at."""
    found = []
    for client, path, pattern in _places():
        files = sum(1 for _ in path.glob(pattern)) if pattern and os.path.isdir(path) else int(os.path.isfile(path))
        if files:
            found.append(LocalChats(client, path, files))
    return found


def _places() -> Iterator[tuple[str, Path, str]]:
    """Each client's folders with the pattern of the transcripts in them, and its databases with no pattern."""
    home = Path.home()
    yield "Claude Code", _variable("CLAUDE_CONFIG_DIR", home / ".claude") / "projects", "*/*.jsonl"
    for name in ("sessions", "archived_sessions"):
        yield "Codex CLI", _variable("CODEX_HOME", home / ".codex") / name, "**/rollout-*.jsonl*"
    yield "Gemini CLI", _variable("GEMINI_CLI_HOME", home) / ".gemini/tmp", "*/chats/*.json*"
    yield "dsh", _variable("DSH_HOME", home / ".dsh") / "sessions", "*/*/session*.jsonl*"
    for user in _vs_code_users(home):
        yield "Copilot Chat", user / "workspaceStorage", "*/chatSessions/*.json*"
        yield "Copilot Chat", user / "globalStorage/emptyWindowChatSessions", "*.json*"
    yield "Cursor", _application_data(home) / "Cursor/User/globalStorage/state.vscdb", ""
    yield "Cursor", _variable("CURSOR_DATA_DIR", home / ".cursor") / "projects", "*/agent-transcripts/**/*.jsonl"
    data = _variable("XDG_DATA_HOME", home / ".local/share") / "opencode"  # on macOS and Windows too
    chosen = os.environ.get("OPENCODE_DB")
    for database in [data / chosen] if chosen else sorted(data.glob("opencode*.db")):
        yield "OpenCode", database, ""


def _vs_code_users(home: Path) -> Iterator[Path]:
    if portable := os.environ.get("VSCODE_PORTABLE"):
        yield Path(portable, "user-data/User")
    for edition in _EDITIONS:
        yield _variable("VSCODE_APPDATA", _application_data(home)) / edition / "User"
    yield home / ".vscode-server/data/User"


def _application_data(home: Path) -> Path:
    """Where editors built on Electron keep their state."""
    defaults = {
        "win32": _variable("APPDATA", home / "AppData/Roaming"),
        "darwin": home / "Library/Application Support",
    }
    return defaults.get(sys.platform) or _variable("XDG_CONFIG_HOME", home / ".config")


def _variable(name: str, default: Path) -> Path:
    return Path(os.environ.get(name) or default).expanduser()
