"""The Claude Code plugin, which is made from what `palace install claude-code` writes.

After changing either, run this in the repository: python -m palace.install.plugin
"""

import json
import re
from contextlib import suppress
from pathlib import Path

from palace import __version__
from palace.hooks.plugin import settings_files
from palace.install.clients import claude_hooks
from palace.install.parts import SERVER, Table, template

_DESCRIPTION = "Long-term memory for Claude Code and other assistants. Needs the palace command on the PATH."
_AUTHOR = {"name": "palace"}


def plugin_files() -> dict[str, str]:
    """Each file's text, by its path in the repository."""
    hooks: Table = {}
    claude_hooks(Path()).add_to(hooks, ["palace-hook", "--plugin"])
    about = {"name": SERVER, "description": _DESCRIPTION}
    tables = {
        ".claude-plugin/marketplace.json": about | {"owner": _AUTHOR, "plugins": [about | {"source": "./plugin"}]},
        "plugin/.claude-plugin/plugin.json": about | {"version": __version__, "author": _AUTHOR, "license": "MIT"},
        "plugin/hooks/hooks.json": hooks,
        "plugin/.mcp.json": {"mcpServers": {SERVER: {"command": "palace", "args": ["mcp"]}}},
    }
    command = re.sub(r"<!--.*-->\n", "", template("palace.md")).replace("{palace}", "palace")
    texts = {path: json.dumps(table, indent=2) + "\n" for path, table in tables.items()}
    return texts | {"plugin/commands/palace.md": command.replace("mcp__palace__", "mcp__plugin_palace_palace__")}


def enabled_in(project: Path) -> Path | None:
    """The settings file that enables the plugin for this project, if any does."""
    enabled: dict[str, Path | None] = {}
    for path in settings_files(project):
        with suppress(OSError, ValueError, LookupError, AttributeError, TypeError):
            plugins = json.loads(path.read_bytes())["enabledPlugins"]
            enabled |= {name: path if on else None for name, on in plugins.items() if name.startswith(f"{SERVER}@")}
    return next(filter(None, enabled.values()), None)


if __name__ == "__main__":
    for name, text in plugin_files().items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
