"""Coding agents' tool calls, cut down to traces."""

import re
import shlex
from datetime import datetime
from typing import Literal

from palace.formats.private import without_private
from palace.formats.records import Trace
from palace.formats.signatures import buried_errors, only_looks
from palace.importers.common.fields import Record, id_of, list_of, records_of, text_of
from palace.importers.common.prompts import without_wrappers

Action = Literal["read", "edit", "run", "search", "todo", "delegate", "other"]

_TOOLS: dict[Action, str] = {
    "read": "read notebookread readfile readmanyfiles viewimage",
    "edit": "edit multiedit write update notebookedit applypatch writefile replace",
    "run": "bash powershell shell shellcommand localshell execcommand container.exec runshellcommand",
    "search": "grep glob ls search websearch webfetch fetch grepsearch searchfilecontent listdirectory googlewebsearch",
    "todo": "todowrite updateplan writetodos taskcreate taskupdate",
    "delegate": "task agent plan explore spawnagent delegatetoagent invokeagent",
}
_ACTIONS = {name: action for action, names in _TOOLS.items() for name in names.split()}
_POLLS = ("BashOutput", "TaskOutput")
"""They show what a command in the background has printed."""
_PATHS = ("file_path", "notebook_path", "absolute_path", "path", "dir_path")
_SUBJECTS = ("pattern", "query", "url", "description", "objective", "message", "prompt", "skill")
_OWN_TOOL = re.compile(r"(?<![a-z])palace[_. ]", re.IGNORECASE)
_OWN_COMMAND = re.compile(r"(?:^|[;&|(/]|\brun) ?palace(?:-hook)? ")
_ESCAPES = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]|</?tool_use_error>")
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_TARGET, _OUTPUT, _ERROR, _CHANGE = 600, 400, 2000, 160
"""The characters kept of each."""


class ToolCalls:
    """Joins calls to their results. Palace's own tools are left out, or memory would be mined back in."""

    def __init__(self) -> None:
        self._calls: dict[str, list[Trace]] = {}

    def __contains__(self, call: str) -> bool:
        return call in self._calls

    def start(
        self, call: str, key: str, order: float, time: datetime | None, tool: str, given: Record, agent: str = ""
    ) -> list[Trace]:
        """One trace, or one for each file of a patch. `call` is what the result will name, `key` the lasting id."""
        action = _ACTIONS.get(tool.lower().replace("_", "").replace(" ", ""), "other")
        target = _command(given) if action == "run" else ""
        patch = text_of(given, "patch", "input") if action == "edit" else target if "apply_patch" in target else ""
        if _OWN_TOOL.search(tool):
            parts = []
        elif parts := _patched_files(patch):
            action = "edit"
        else:
            fields = (*_PATHS, *_SUBJECTS) if action in ("read", "edit") else (*_SUBJECTS, *_PATHS, "command")
            parts = [(target or text_of(given, *fields), _detail(action, given))]
        self._calls[call] = [
            Trace(f"{key}/{n}", order, time, tool, action, clipped(subject, _TARGET), detail, agent=agent)
            for n, (subject, detail) in enumerate(parts)
        ]
        return self._calls[call]

    def end(self, call: str, output: str, failed: bool) -> list[Trace]:
        """A result with no id answers the latest call. Once a call has failed, it stays failed."""
        traces = self.traces(call or next(reversed(self._calls), ""))
        self.answer(traces, output, failed)
        return traces

    def traces(self, call: str) -> list[Trace]:
        return self._calls.get(call, [])

    def answer(self, traces: list[Trace], output: str, failed: bool) -> None:
        for trace in traces:
            if trace.status == "error":
                continue
            trace.status = "error" if failed else "ok"
            is_memory = trace.action == "run" and _OWN_COMMAND.search(trace.target)
            if not is_memory and (failed or trace.action not in ("read", "edit", "todo")):
                is_log = trace.tool in _POLLS or (trace.action == "run" and not only_looks(trace.target))
                text = _ESCAPES.sub("", without_wrappers(output))
                trace.output = clipped(text, _ERROR if failed else _OUTPUT, errors=is_log)


def uses_palace(script: str) -> bool:
    """Whether a program that calls tools, as Codex writes them, calls palace's or runs its command."""
    return bool(re.search(r"tools\W{1,2}\w*palace_|[\"'`]palace ", script) or _OWN_COMMAND.search(script))


def clipped(text: str, limit: int, *, errors: bool = False) -> str:
    """The head and tail, and if asked the `errors` between them.

    Cuts fall between words, so that no part of a secret is left for the redactor to miss.
    """
    text = without_private(text).strip()
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[-limit // 2 :]
    if "PRIVATE KEY" in text:
        head, tail = head.partition("-----BEGIN")[0] + " ", " " + tail.partition("PRIVATE KEY-----")[2]
    tail = tail.partition("\n" if "\n" in tail else " ")[2]
    head = head.rpartition("\n" if "\n" in head else " ")[0]
    buried = buried_errors(text[len(head) : len(text) - len(tail)]) if errors else []
    return "\n…\n".join([head, "\n".join(buried), tail] if buried else [head, tail])


def headline(text: str) -> str:
    """A title made from a first prompt. It ends between words, for the same reason."""
    line = without_private(text).strip().partition("\n")[0]
    return line if len(line) <= 80 else re.sub(r"[!-~]*$", "", line[:80]).rstrip() + "…"


def _command(given: Record) -> str:
    match [str(word) for word in list_of(given, "command")]:
        case []:
            return text_of(given, "command", "cmd", "input")
        case [_, "-c" | "-lc" | "-Command", script]:
            return script
        case words:
            return "\n".join(words) if words[0] == "apply_patch" else shlex.join(words)


def _patched_files(patch: str) -> list[tuple[str, str]]:
    pieces = _PATCHED.split(patch)
    return [
        (path.strip(), _change(*("\n".join(x[1:] for x in body.split("\n") if x[:1] == sign) for sign in "-+")))
        for path, body in zip(pieces[1::2], pieces[2::2], strict=True)
    ]


def _detail(action: Action, given: Record) -> str:
    if action == "edit":
        edit = next(iter(records_of(given, "edits")), given)
        return _change(text_of(edit, "old_string"), text_of(edit, "new_string"))
    if action == "todo":
        items = records_of(given, "todos") or records_of(given, "plan") or [given]
        named = [(text_of(i, "status"), text_of(i, "content", "step", "subject", "description")) for i in items[:60]]
        named = [(status, name or id_of(given, "taskId")) for status, name in named]
        return "\n".join(f"{status or 'pending'}: {' '.join(clipped(n, 300).split())}" for status, n in named if n)
    return ""


def _change(old: str, new: str) -> str:
    """The lines that differ, as `old → new`."""
    before, after = without_private(old).split("\n"), without_private(new).split("\n")
    shared = set(before) & set(after)
    old, new = (clipped("\n".join(x for x in side if x not in shared), _CHANGE) for side in (before, after))
    return " ".join(f"{old} → {new}".split()) if old or new else ""
