"""Codex CLI's rollouts."""

import json
import re
from collections.abc import Iterator
from datetime import datetime

from palace.formats.ids import digest
from palace.formats.records import Conversation, Item, Message, Role, Trace
from palace.importers.fields import Record, id_of, list_of, paragraphs, record_of, records_of, text_of, time_of
from palace.importers.json_lines import Lines
from palace.importers.outcomes import finished
from palace.importers.prompts import without_wrappers
from palace.importers.sessions import Clock, first_request, lasting_id, new_session
from palace.importers.tool_calls import ToolCalls
from palace.importers.tree import File

SOURCE = "codex"

_SPOKEN: dict[str, Role] = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output", "tool_result")
_REQUEST = re.compile(r"^## My request(?: for Codex)?:[ \t]*\n?", re.MULTILINE)
_INJECTED = ("# AGENTS.md instructions", "<permissions instructions>", "<skill>", "<INSTRUCTIONS>")
_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)", re.MULTILINE)


def recognises(record: Record) -> bool:
    if record.get("type") in ("session_meta", "event_msg", "response_item"):
        return "payload" in record
    return record.get("record_type") == "state"


def read_rollout(file: File) -> Iterator[Item]:
    lines, reader = Lines(file), _Reader()
    for record in lines:
        reader.take(record)
    yield from lines.faults
    yield from finished(reader.conversation(file.location))


class _Reader:
    """A fork replays its parent's turns with new times, so a message's id comes from its turn and its text."""

    def __init__(self) -> None:
        self._meta: Record = {}
        self._turn = ""
        self._clock = Clock()
        self._calls = ToolCalls()
        self._traces: list[Trace] = []
        self._said: dict[tuple[bool, Role], list[Message]] = {}  # by whether an event told it, and by role
        self._last: dict[tuple[bool, Role], tuple[str, str]] = {}
        self._withdrawn: list[tuple[float, int]] = []

    def take(self, record: Record) -> None:
        envelope, payload = text_of(record, "type"), record_of(record, "payload") or record
        time = time_of(record, "timestamp") or time_of(self._meta, "timestamp")
        order, form = self._clock.tick(time), text_of(payload, "type")
        if envelope == "session_meta" or (not envelope and "id" in record):
            self._meta = self._meta or payload
        elif envelope == "turn_context" or form == "task_started":
            self._turn = id_of(payload, "turn_id") or self._turn
        elif self._is_subagent() and _is_before(self._turn, id_of(self._meta, "id")):
            return  # the parent's history
        elif envelope == "event_msg":
            self._event(record_of(payload, "item") if form == "item_completed" else payload, order, time)
        elif form == "message" and payload.get("role") in ("user", "assistant"):
            parts = [text_of(part, "text") for part in records_of(payload, "content")] or [text_of(payload, "content")]
            self._say(False, payload["role"], [part for part in parts if not part.startswith(_INJECTED)], order, time)
        elif form in _CALLS:
            tool = text_of(payload, "name") or text_of(record_of(payload, "function"), "name") or form[:-5]
            namespace = text_of(payload, "namespace")
            self._call(payload, namespace + tool if namespace.startswith("mcp") else tool, _given(payload), order, time)
        elif form in _RESULTS:
            self._calls.end(id_of(payload, "call_id"), *_outcome(payload.get("output", payload.get("result"))))

    def _event(self, event: Record, order: float, time: datetime | None) -> None:
        form, call = text_of(event, "type"), id_of(event, "call_id", "id")
        if form in _SPOKEN:
            parts = [text_of(event, "message"), *(text_of(part, "text") for part in records_of(event, "content"))]
            self._say(True, _SPOKEN[form], parts, order, time)
        elif form == "thread_rolled_back":
            self._withdrawn.append((order, count if isinstance(count := event.get("num_turns"), int) else 1))
        elif form in ("exec_command_end", "CommandExecution"):
            if call not in self._calls:
                self._call(event, "shell", event, order, time)
            output = text_of(event, "aggregated_output") or text_of(event, "stdout") + text_of(event, "stderr")
            self._calls.end(call, output, bool(event.get("exit_code")))
        elif form in ("patch_apply_end", "FileChange"):
            if call not in self._calls and (paths := record_of(event, "changes")):
                patch = "".join(f"*** Update File: {path}\n" for path in paths)
                self._call(event, "apply_patch", {"patch": patch}, order, time)
            failed = event.get("success") is False or event.get("status") in ("failed", "declined")
            self._calls.end(call, text_of(event, "stderr"), failed)

    def _say(self, is_event: bool, role: Role, parts: list[str], order: float, time: datetime | None) -> None:
        if role == "user":
            parts = [without_wrappers(_REQUEST.split(part, maxsplit=1)[-1]) for part in parts]
        if text := paragraphs(parts).strip():
            turn, before = self._last.get((is_event, role), ("", id_of(self._meta, "forked_from_id", "id")))
            key = digest(before if turn == self._turn else self._turn, role, text, size=10)
            self._last[is_event, role] = self._turn, key
            self._said.setdefault((is_event, role), []).append(Message(key, role, role, text, time, order))

    def _call(self, payload: Record, tool: str, given: Record, order: float, time: datetime | None) -> None:
        call, own = id_of(payload, "call_id", "id"), id_of(self._meta, "id")
        key = lasting_id(call, self._turn or own, tool, given, call or order)
        self._traces += self._calls.start(call or key, key, order, time, tool, given, own * self._is_subagent())

    def _is_subagent(self) -> bool:
        return "subagent" in record_of(self._meta, "source")

    def conversation(self, origin: str) -> Conversation:
        roles: tuple[Role, ...] = ("user", "assistant")
        has_events = (True, "assistant") in self._said or (False, "assistant") not in self._said
        said = [
            m
            for role in roles
            for m in self._said.get((has_events, role)) or self._said.get((not has_events, role), [])
        ]
        said.sort(key=lambda message: message.order)
        key = id_of(self._meta, "id") or digest(*(message.id for message in said[:1]))
        if self._is_subagent():
            spawn = record_of(record_of(record_of(self._meta, "source"), "subagent"), "thread_spawn")
            key, said = id_of(self._meta, "parent_thread_id") or id_of(spawn, "parent_thread_id") or key, []
        _withdraw(said, self._withdrawn)
        session = new_session(SOURCE, key, text_of(self._meta, "cwd"), origin)
        session.messages, session.traces = said, self._traces
        session.title = first_request(session)
        return session


def _withdraw(messages: list[Message], rollbacks: list[tuple[float, int]]) -> None:
    """Each rollback takes back that many of the turns before it."""
    live: list[Message] = []
    steps: list[tuple[float, Message | int]] = [*((message.order, message) for message in messages), *rollbacks]
    for _, step in sorted(steps, key=lambda step: step[0]):
        if isinstance(step, Message):
            live.append(step)
            continue
        while step > 0 and live:
            live[-1].superseded = True
            step -= live.pop().role == "user"


def _is_before(first: str, second: str) -> bool:
    """Version 7 UUIDs sort by their time."""
    return first[13:15] == second[13:15] == "-7" and first[:13] < second[:13]


def _parsed(value: object) -> object:
    if isinstance(value, str) and value.startswith("{"):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def _given(call: Record) -> Record:
    given = _parsed(call.get("arguments") or call.get("input") or call.get("action"))
    return given if isinstance(given, dict) else {"input": given}


def _outcome(result: object) -> tuple[str, bool]:
    """A tool's output, and whether it failed."""
    result = _parsed(result)
    holder = result if isinstance(result, dict) else {"output": result}
    text = text_of(holder, "output", "text", "content") or text_of(holder, "stdout") + text_of(holder, "stderr")
    text = text or "\n".join(text_of(part, "text") for part in list_of(holder, "output") if isinstance(part, dict))
    if stated := _EXIT.search(text, 0, 300):
        return text.partition("Output:\n")[2] if "Output:\n" in text else text, stated[1] != "0"
    code = record_of(holder, "metadata").get("exit_code") or holder.get("exitCode")
    return text, bool(code) or holder.get("success") is False or text.startswith("apply_patch verification failed")
