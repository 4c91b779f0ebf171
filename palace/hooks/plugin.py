"""Claude Code runs a plugin's hooks as well as those in its settings, so the plugin's give way."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

OUR_COMMAND = r"(?:^|[/\\\s'\"])palace-hook(?:\.exe)?(?:$|[\s'\"])|[\s\"]palace\.hooks(?:$|[\s\"])"


def claude_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def settings_files(project: Path) -> list[Path]:
    """Later files outrank earlier ones."""
    own = project / ".claude"
    return [claude_folder() / "settings.json", own / "settings.json", own / "settings.local.json"]


def is_in_settings(event: str, cwd: str) -> bool:
    """Whether Claude Code's settings run a hook of ours for this event."""
    for path in settings_files(Path(os.environ.get("CLAUDE_PROJECT_DIR") or cwd)):
        with suppress(OSError, ValueError, LookupError, TypeError):
            if re.search(OUR_COMMAND, json.dumps(json.loads(path.read_bytes())["hooks"][event])):
                return True
    return False
