"""The kinds of thing that palace puts into a client's files: hooks, an MCP server, and whole files of its own."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from palace.hooks.clients import EVENTS
from palace.hooks.plugin import OUR_COMMAND
from palace.install import json_text
from palace.install.commands import hook_command, joined, palace_command, split

SERVER = "palace"
TIMEOUT = 10
OUR_MARK = "Written by `palace install`"

Table = dict[str, Any]


@dataclass(frozen=True)
class HooksPart:
    path: Path
    client: str
    tools: str
    """A pattern for the names of the tools that read, edit or run."""
    takes_args: bool = False
    """Whether the client runs a program and its `args` with no shell."""
    grouped: bool = True
    """Whether hooks stand in groups under a matcher, as in Claude Code. Cursor lists them directly."""
    second: int = 1
    """A second, in the unit of the client's timeouts."""
    end_timeout: int = TIMEOUT

    def add(self, text: str, palace: Path) -> str:
        settings = json_text.load(text)
        self.add_to(settings, hook_command(palace, self.client))
        return json_text.rewrite(text, settings)

    def add_to(self, settings: Table, command: list[str]) -> None:
        """A hook of ours that is there already keeps its place, and whatever else the user set on it."""
        runs: Table = {"command": command[0], "args": command[1:]} if self.takes_args else {"command": joined(command)}
        if not self.grouped:
            settings.setdefault("version", 1)
        for event, meaning in EVENTS[self.client].items():
            if present := self._ours(settings, event):
                for hook in present:
                    hook.update(runs)
                continue
            hook = runs | {"timeout": self.second * (self.end_timeout if meaning == "SessionEnd" else TIMEOUT)}
            entry = {"hooks": [{"type": "command"} | hook]} if self.grouped else hook
            matcher = {"matcher": self.tools} if meaning == "PostToolUse" else {}
            settings.setdefault("hooks", {}).setdefault(event, []).append(matcher | entry)

    def remove(self, text: str) -> str:
        """Only what held a hook of ours, and nothing else, goes with it."""
        settings = json_text.load(text)
        events = settings.get("hooks", {})
        for event in [event for event in events if self._ours(settings, event)]:
            for entry in list(events[event]):
                hooks = self._hooks(entry)
                if hooks and all(map(_is_ours, hooks)):
                    events[event].remove(entry)
                else:
                    hooks[:] = [hook for hook in hooks if not _is_ours(hook)]
            if not events[event]:
                del events[event]
            if not events:
                del settings["hooks"]
                settings = {} if not self.grouped and settings == {"version": 1} else settings
        return json_text.rewrite(text, settings)

    def commands(self, text: str) -> dict[str, list[str]]:
        settings, found = json_text.load(text), {}
        for event in EVENTS[self.client]:
            hook = next(iter(self._ours(settings, event)), {"command": ""})
            found[f"{event} hook"] = command_of(hook) if "args" in hook else split(hook["command"])
        return found

    def _hooks(self, entry: Table) -> list[Table]:
        hooks: list[Table] = entry.get("hooks", []) if self.grouped else [entry]
        return hooks

    def _ours(self, settings: Table, event: str) -> list[Table]:
        entries = settings.get("hooks", {}).get(event, [])
        return [hook for entry in entries if isinstance(entry, dict) for hook in self._hooks(entry) if _is_ours(hook)]


def _is_ours(hook: Table) -> bool:
    return re.search(OUR_COMMAND, " ".join(map(str, [hook.get("command"), *hook.get("args", [])]))) is not None


@dataclass(frozen=True)
class JsonServer:
    path: Path
    extra: Mapping[str, str] = field(default_factory=dict)

    def add(self, text: str, palace: Path) -> str:
        table = json_text.load(text)
        table.setdefault("mcpServers", {}).setdefault(SERVER, {}).update({**self.extra, **server_entry(palace)})
        return json_text.rewrite(text, table)

    def remove(self, text: str) -> str:
        table = json_text.load(text)
        if table.get("mcpServers", {}).pop(SERVER, None) is not None and not table["mcpServers"]:
            del table["mcpServers"]
        return json_text.rewrite(text, table)

    def commands(self, text: str) -> dict[str, list[str]]:
        return {"MCP server": command_of(json_text.load(text).get("mcpServers", {}).get(SERVER))}


def server_entry(palace: Path) -> Table:
    program, *args = palace_command(palace)
    return {"command": program, "args": [*args, "mcp"]}


def command_of(entry: Table | None) -> list[str]:
    return [str(word) for word in (entry["command"], *entry.get("args", []))] if entry else []


@dataclass(frozen=True)
class OwnFile:
    """A file made from the template of its name. One that the user wrote, or took our mark out of, is left alone."""

    path: Path

    def add(self, text: str, palace: Path) -> str:
        if text and OUR_MARK not in text:
            return text
        return template(self.path.name).replace("{palace}", shlex.join(palace_command(palace)))

    def remove(self, text: str) -> str:
        return "" if OUR_MARK in text else text

    def commands(self, text: str) -> dict[str, list[str]]:
        return {}


def template(name: str) -> str:
    return (Path(__file__).parent / "templates" / name).read_text(encoding="utf-8")
