"""DeepSeek Harness's session logs, plain or compressed."""

import re
from functools import partial
from typing import Any

from palace.formats.ids import digest
from palace.formats.records import Failure, Item
from palace.importers.common.databases import json_object
from palace.importers.common.fields import Record, id_of, list_of, paragraphs, record_of, records_of, text_of, time_of
from palace.importers.common.json_lines import Lines, Position, Rewritten
from palace.importers.common.outcomes import INJECTED, REASONING, SUMMARY, ResumePoint, unknown, unread_fields
from palace.importers.common.recorder import Recorder
from palace.importers.common.sessions import first_request, lasting_id, new_session, resumed
from palace.importers.common.tree import File

SOURCE = "dsh"

_BOOKKEEPING = (
    *("agent", "agent-preset", "approval", "assistant", "command", "compaction", "goal", "hook", "llm", "permission"),
    *("plan", "request", "sandbox", "schedule", "session", "step", "subagent", "team", "todo", "tool", "turn", "web"),
    *("tool-workflow", "text-chunks", "reasoning-chunks", "tool-call-chunks"),
)
"""Families of events that hold no words of their own, or repeat those of the messages."""
_FAILED = re.compile(r"\[exit code: -?[1-9]\d*\]\s*\Z")
_PLAN_FEEDBACK = "The user chose to keep planning; their feedback: "


def recognises(record: Record) -> bool:
    if record.get("type") == "session":
        return "createdAt" in record and "id" in record
    return record.get("type") in ("user/message", "assistant/message") and "data" in record


def read_session(file: File, cursor: ResumePoint) -> list[Item]:
    return resumed(cursor, partial(_read, file))


def _read(file: File, start: Position, order: float = 0.0, titled: bool = False) -> tuple[list[Item], list[Any]]:
    """The next reading starts at the latest turn. `titled` is whether the turns before it gave a title."""
    opening = Lines(file)
    if (head := next(iter(opening), None)) is None:
        return [*opening.faults, Failure(file.location, "it holds no event of a dsh session")], [start]
    reader = _Reader(head if head.get("type") == "session" else {"id": file.folder.name}, file, bool(start.offset))
    lines, log, place = Lines(file, start), reader.log, [start, order, titled]
    log.clock.order = order
    for record in lines:
        if record.get("type") == "turn/start" and time_of(record, "time"):
            place = [lines.position, log.clock.order, titled or bool(reader.title or first_request(log.session))]
        reader.take(record)
    return [*lines.faults, *log.finish(reader.title, is_titled=titled)], place


def _is_subagent(head: Record) -> bool:
    return head.get("origin") == "subagent" or bool(head.get("delegationDepth") and head.get("parentSession"))


def _ancestor(head: Record, file: File) -> str:
    """The session that the user started, if this one is a subagent's. Each lies in a folder named for its id."""
    chain: list[str] = []
    sessions = file.folder.parent.folders if file.folder.parent else {}
    while _is_subagent(head) and (parent := id_of(head, "parentSession")) and parent not in chain:
        chain.append(parent)
        log = sessions[parent].files.get(file.name) if parent in sessions else None
        head = next(iter(Lines(log)), {}) if log else {}
    return chain[-1] if chain else ""


class _Reader:
    def __init__(self, head: Record, file: File, is_resumed: bool) -> None:
        own, is_subagent = id_of(head, "id") or digest(head), _is_subagent(head)
        session = new_session(SOURCE, _ancestor(head, file) or own, text_of(head, "cwd"), file.location)
        self.log = Recorder(session, own * is_subagent)
        self.log.time = time_of(head, "createdAt")
        self.title = ""
        self._is_resumed = is_resumed
        self._inherited = length if is_subagent and isinstance(length := head.get("seedLength"), int) else 0
        self._calls: dict[str, tuple[str, str]] = {}  # the key and tool, by the model's id

    def take(self, record: Record) -> None:
        form, data, log = text_of(record, "type"), record_of(record, "data"), self.log
        if isinstance(position := record.get("seq"), int) and position < self._inherited:
            return
        if isinstance(record.get("surfaceOp"), dict):  # it stands in for earlier events, which are still in the log
            log.skip(SUMMARY)
            return
        log.time = time_of(record, "time") or log.time
        if form == "user/message" and text_of(record_of(data, "source"), "kind") != "user":
            log.skip(INJECTED)
        elif form in ("user/message", "assistant/message"):
            self._message(record_of(data, "message") or data, form == "user/message")
        elif form in ("tool/call", "tool/code-dispatch-start"):
            self._call(data)
        elif form in ("tool/result", "tool/code-dispatch"):
            self._result(next(iter(records_of(record_of(data, "message"), "content")), data))
        elif form == "command/run" and data.get("name") != "plan" and text_of(data, "args").strip():
            # What follows /plan is logged again as a prompt.
            command = f"/{text_of(data, 'name')} {text_of(data, 'args').strip()}"
            log.say(lasting_id(id_of(data, "commandId"), command, log.time), "user", command)
        elif form == "feedback/record":
            log.say(lasting_id("feedback", data, log.time), "user", text_of(data, "text"))
        elif form == "session/title" and text_of(record_of(data, "source"), "kind") != "fallback":
            self.title = text_of(data, "title")  # the fallback is a prompt cut at any letter, even within a secret
        elif form.partition("/")[0] not in _BOOKKEEPING:
            log.skip(unknown("dsh event", re.sub(r"\W", "_", form)))

    def _message(self, message: Record, is_prompt: bool) -> None:
        parts = [text_of(message, "content")]
        self.log.skip(*unread_fields("dsh", message, ("content",)))
        for block in records_of(message, "content"):
            if (form := text_of(block, "type")) in ("text", "image"):
                parts.append(text_of(block, "text") if form == "text" else "[image]")
            elif form != "tool-call":
                self.log.skip(REASONING if form == "reasoning" else unknown("dsh content", form))
        text = paragraphs(parts)
        self.log.say(lasting_id(id_of(message, "id"), text, self.log.time), "user" if is_prompt else "assistant", text)

    def _call(self, data: Record) -> None:
        call, tool, given = (
            id_of(data, "subCallId", "callId"),
            text_of(data, "name"),
            json_object(data.get("arguments")) or {},
        )
        key = lasting_id(call, tool, given, self.log.time)
        self._calls[call] = key, tool
        if tool == "exit_plan_mode":
            self.log.say(key, "assistant", text_of(given, "plan"), "artifact", "Plan")
        elif tool == "ask_user_question":
            for n, question in enumerate(records_of(given, "questions")):
                self.log.ask(f"{key}/{n}", question)
        elif tool != "run_code":  # the calls that its script makes are logged one by one
            is_view = tool == "str_replace_editor" and given.get("command") == "view"
            self.log.call(key, "read" if is_view else tool, given)

    def _result(self, result: Record) -> None:
        if (call := id_of(result, "subCallId", "toolCallId", "callId")) not in self._calls:
            if self._is_resumed:
                raise Rewritten  # it answers a call of an earlier turn
            return
        key, tool = self._calls[call]
        output = "\n".join(text_of(block, "text") for block in records_of(result, "content"))
        if tool == "exit_plan_mode":
            self.log.say(f"{key}/feedback", "user", output.partition(_PLAN_FEEDBACK)[2])
        elif tool == "ask_user_question":
            for n, answer in enumerate(records_of(json_object(output) or {}, "answers")):
                self.log.ask(f"{key}/{n}", {}, [*list_of(answer, "selected"), answer.get("custom")])
        else:
            self.log.result(key, output, failed=bool(result.get("isError") or _FAILED.search(output[-80:])))
