"""Codex CLI's tool calls, as traces.

Newer versions call tools from a script, through the one tool `exec`. The calls inside it are told by events of their
own, so the script is a trace only where no event tells what it did.
"""

import re
from dataclasses import dataclass, field
from datetime import datetime

from palace.formats.records import Trace
from palace.importers.common.fields import Record, id_of, list_of, parsed, record_of, text_of
from palace.importers.common.json_lines import Rewritten
from palace.importers.common.sessions import lasting_id
from palace.importers.common.tool_calls import ToolCalls, clipped, uses_palace

_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)", re.MULTILINE)
_SCRIPT = re.compile(r"Script (completed|failed|terminated|running with cell ID (\S+))\s*\n(?:.*\n)?Output:\n?")
_COMMAND = re.compile(r"""\b(?:cmd|command)["']?\s*:\s*(["'`])((?:\\.|(?!\1)[^\\])*)\1""")
_PRINTED_FAILURE = re.compile(r'"exit_code": ?(?!0|null)')
_SHOWN_CHARACTERS = 600


@dataclass(slots=True)
class _Script:
    trace: Trace
    source: str
    inner: list[Trace] = field(default_factory=list)


class Calls:
    def __init__(self, *, is_resumed: bool) -> None:
        self._is_resumed = is_resumed
        self.traces: list[Trace] = []
        self.dropped: list[str] = []
        self.scope = self.agent = ""
        """What tells calls with short ids apart, and the subagent that makes them."""
        self.tells_commands = False
        """Whether the rollout has an event for every command, as paginated ones do."""
        self._calls = ToolCalls()
        self._scripts: dict[str, _Script] = {}  # those still running, by the call whose output is awaited or by cell

    def start(self, payload: Record, order: float, time: datetime | None) -> None:
        tool = text_of(payload, "name") or text_of(record_of(payload, "function"), "name") or payload["type"][:-5]
        namespace, given = text_of(payload, "namespace"), arguments(payload)
        call = id_of(payload, "call_id", "id")
        traces = self._start(call, namespace + tool if namespace.startswith("mcp") else tool, given, order, time)
        if tool == "exec" and traces and (source := text_of(given, "input", "code")):
            self._scripts[call] = _Script(traces[0], source)
        elif tool == "wait" and (cell := id_of(given, "cell_id")):
            if script := self._scripts.pop(f"cell {cell}", None):
                self._scripts[call] = script
        else:
            self.traces += traces
            return
        self.dropped += [trace.id for trace in traces]

    def end(self, payload: Record) -> None:
        call = id_of(payload, "call_id")
        output, failed = _outcome(payload.get("output", payload.get("result")))
        if script := self._scripts.pop(call, None):
            self._end_script(script, output)
            return
        given = told if isinstance(told := parsed(payload.get("output")), dict) else {}
        for trace in self._calls.end(call, output, failed):
            if trace.action == "delegate" and (agent := id_of(given, "agent_id")):
                trace.agent, trace.output = agent, ""  # its report comes later
        for agent in record_of(given, "status"):
            self.hear_report(agent, record_of(record_of(given, "status"), agent))

    def hear_report(self, agent: str, status: Record) -> None:
        """A subagent's report comes when it is waited for, or in a notification."""
        if report := text_of(status, "completed", "errored"):
            started = [trace for trace in self.traces if trace.action == "delegate" and trace.agent == agent]
            if not started and self._is_resumed:
                raise Rewritten
            self._calls.answer(started, report, "errored" in status)

    def take_event(self, event: Record, order: float, time: datetime | None) -> bool:
        """False if the event tells of no call."""
        form, call = text_of(event, "type"), id_of(event, "call_id", "id")
        failed = event.get("success") is False or event.get("status") in ("failed", "declined")
        traces = []
        if form in ("exec_command_end", "CommandExecution"):
            if call not in self._calls:
                traces = self._start(call, "shell", event, order, time)
            output = text_of(event, "aggregated_output") or text_of(event, "stdout") + text_of(event, "stderr")
            self._calls.end(call, output, failed or bool(event.get("exit_code")))
        elif form in ("patch_apply_end", "FileChange"):
            if call not in self._calls and (changes := record_of(event, "changes")):
                paths = {"patch": "".join(f"*** Update File: {path}\n" for path in changes)}
                patch = "".join(f"*** Update File: {path}\n{_diff(record_of(changes, path))}\n" for path in changes)
                traces = self._start(call, "apply_patch", {"patch": patch}, order, time, known_by=paths)
            self._calls.end(call, text_of(event, "stderr"), failed)
        elif form in ("mcp_tool_call_end", "McpToolCall"):
            if self._scripts and call not in self._calls:
                named, result = record_of(event, "invocation") or event, record_of(event, "result")
                tool = f"mcp__{text_of(named, 'server')}__{text_of(named, 'tool')}"
                traces = self._start(call, tool, record_of(named, "arguments"), order, time)
                given = record_of(result, "Ok") or result
                self._calls.end(call, _outcome(given)[0], failed or "Err" in result or bool(given.get("isError")))
        else:
            return False
        self.traces += traces
        for script in self._scripts.values():
            script.inner += traces
        return True

    def _start(
        self, call: str, tool: str, given: Record, order: float, time: datetime | None, known_by: Record | None = None
    ) -> list[Trace]:
        key = lasting_id(call, self.scope, tool, known_by or given, call or order)
        return self._calls.start(call or key, key, order, time, tool, given, self.agent)

    def _end_script(self, script: _Script, output: str) -> None:
        head = _SCRIPT.match(output)
        if head and head[2]:
            self._scripts[f"cell {head[2]}"] = script
            return
        output, crashed = output[head.end() :] if head else output, bool(head and head[1] != "completed")
        commands = [_unquoted(found[2]) for found in _COMMAND.finditer(script.source)]
        untold = commands and not self.tells_commands and not any(trace.action == "run" for trace in script.inner)
        if not untold and (not crashed or any(trace.status == "error" for trace in script.inner)):
            return
        trace = script.trace
        if not script.inner or untold:
            given = {"command": "\n".join(commands)} if commands else {"description": script.source}
            tool, key = "exec_command" if commands else "exec", trace.id.rpartition("/")[0]
            trace = next(iter(self._calls.start(key, key, trace.order, trace.time, tool, given, self.agent)), trace)
        else:
            trace.target = clipped(script.source, _SHOWN_CHARACTERS)
            trace.order = script.inner[-1].order + 1e-4  # it failed after the calls that it made
        failed = crashed or _PRINTED_FAILURE.search(output) is not None
        self._calls.answer([trace], "" if uses_palace(script.source) else _printed(output), failed)
        self.traces.append(trace)
        self.dropped.remove(script.trace.id)


def arguments(call: Record) -> Record:
    given = parsed(call.get("arguments") or call.get("input") or call.get("action"))
    return given if isinstance(given, dict) else {"input": given}


def _unquoted(literal: str) -> str:
    return re.sub(r"\\(.)", lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), literal)


def _printed(output: str) -> str:
    """Scripts often print a command's whole result, as JSON."""
    result = parsed(output.strip())
    return text_of(result, "output") or output if isinstance(result, dict) else output


def _diff(change: Record) -> str:
    sign = "-" if change.get("type") == "delete" else "+"
    whole = "\n".join(sign + line for line in text_of(change, "content").splitlines())
    return re.sub(r"\A--- .*\n\+\+\+ .*\n", "", text_of(change, "unified_diff")) or whole


def _outcome(result: object) -> tuple[str, bool]:
    """A tool's output, and whether it failed."""
    holder = given if isinstance(given := parsed(result), dict) else {"output": result}
    text = text_of(holder, "output", "text", "content") or text_of(holder, "stdout") + text_of(holder, "stderr")
    parts = list_of(holder, "output") or list_of(holder, "content")
    text = text or "\n".join(text_of(part, "text") for part in parts if isinstance(part, dict))
    if not _SCRIPT.match(text) and (stated := _EXIT.search(text, 0, 300)):
        return text.partition("Output:\n")[2] if "Output:\n" in text else text, stated[1] != "0"
    code = record_of(holder, "metadata").get("exit_code") or holder.get("exitCode")
    return text, bool(code) or holder.get("success") is False or text.startswith("apply_patch verification failed")
