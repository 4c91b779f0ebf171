"""The tool call that has just ended, as each client reports it."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress

from palace.hooks.event import Fields, HookEvent
from palace.wakeup.work.cues import Call

_PATCHED = r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)"
_READERS = ("cat", "head", "nl", "sed", "tail", "Get-Content")
_MOST_FILES = 3


def calls_of(event: HookEvent) -> list[Call]:
    """One for each file that the tool read or edited, or else one for what it printed."""
    if event.flag("is_interrupt"):
        return []
    given = event.part("tool_input")
    output, failed = _OUTCOMES.get(event.client, _claude_outcome)(event)
    command, named = given.text("command"), given.text("file_path", "notebook_path", "path")
    paths = _codex_files(event, command) if event.client == "codex" else [named] if named and not failed else []
    if paths:
        return [Call(path=os.path.join(event.cwd, path)) for path in paths[:_MOST_FILES]]
    return [Call(command=command, output=output, failed=failed)] if output else []


def _claude_outcome(event: HookEvent) -> tuple[str, bool]:
    if event.name == "PostToolUseFailure":
        return event.text("error"), True
    return _printed(event.part("tool_response")), False


def _codex_outcome(event: HookEvent) -> tuple[str, bool]:
    """Codex gives no exit status. Any output may be an error, since only one that was met before brings a line."""
    return event.text("tool_response"), True


def _gemini_outcome(event: HookEvent) -> tuple[str, bool]:
    response = event.part("tool_response")
    if ran := re.search(r"(?s)Output: (.*?)(\nExit Code: -?[1-9]|\nProcess Group|\Z)", response.text("llmContent")):
        return ran[1], "Exit" in ran[2]
    return response.part("error").text("message"), response.flag("error")


def _cursor_outcome(event: HookEvent) -> tuple[str, bool]:
    if event.name == "PostToolUseFailure":
        return event.text("error_message"), True
    with suppress(ValueError):
        result = Fields(json.loads(event.text("tool_output")))
        return result.text("output") or _printed(result), result.flag("exitCode")
    return event.text("tool_output"), False


_OUTCOMES: dict[str, Callable[[HookEvent], tuple[str, bool]]] = {
    "codex": _codex_outcome,
    "gemini": _gemini_outcome,
    "cursor": _cursor_outcome,
}


def _printed(result: Fields) -> str:
    return f"{result.text('stdout')}\n{result.text('stderr')}".strip()


def _codex_files(event: HookEvent, command: str) -> list[str]:
    """Codex edits with patches, and has no tool for reading but the shell."""
    if event.text("tool_name") == "apply_patch":
        return re.findall(_PATCHED, command)
    words = [word.strip("'\"") for word in re.findall(r"'[^']*'|\"[^\"]*\"|[^\s;|&]+", command.partition("\n")[0])]
    if not words or words[0] not in _READERS or "&&" in command or ";" in command:
        return []
    return [word for word in words[1:] if os.path.isfile(os.path.join(event.cwd, word))]
