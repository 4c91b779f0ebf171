"""Gemini CLI's sessions, as one JSON object or as JSON Lines."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from hashlib import sha256
from itertools import islice
from typing import Any

from palace.formats.ids import digest
from palace.formats.records import Conversation, Failure, Item, Message, Role, Trace
from palace.importers.common.decoding import read_text
from palace.importers.common.fields import Record, id_of, paragraphs, parsed, record_of, records_of, text_of, time_of
from palace.importers.common.json_items import read_items
from palace.importers.common.json_lines import Lines, Position, Rewritten
from palace.importers.common.limits import BadInput
from palace.importers.common.outcomes import ResumePoint
from palace.importers.common.parts import MACHINE_TEXT, REASONING, LeftOut
from palace.importers.common.prompts import pieces, without_wrappers
from palace.importers.common.sessions import (
    Clock,
    add_pieces,
    exchange,
    finished_session,
    first_request,
    new_session,
    question_text,
    resumed,
)
from palace.importers.common.tool_calls import ToolCalls
from palace.importers.common.tree import File, Folder

SOURCE = "gemini"

_ROLES: dict[str, Role] = {"user": "user", "gemini": "assistant", "model": "assistant"}
_EXIT = re.compile(r"Exit Code: (-?\d+)")
_NOTICES = ("info", "warning", "error")
_FIELDS = ("content", "displayContent", "parts", "thoughts", "toolCalls")
_INLINED = "--- Content from referenced files ---"
_SHELL = re.compile(r"I ran the following shell command:\n```sh\n(.*?)\n```\n", re.DOTALL)
_FEEDBACK = re.compile(r"Plan rejected\. User feedback: (.*?)(?:\n\nThe plan is stored|\Z)", re.DOTALL)


def recognises(record: Record) -> bool:
    return "sessionId" in record and "type" not in record and ("projectHash" in record or "startTime" in record)


def read_session(file: File, cursor: ResumePoint | None = None) -> list[Item]:
    return resumed(cursor or ResumePoint(), partial(_read, file))


def _read(file: File, start: Position, order: float = 0.0, is_titled: bool = False) -> tuple[list[Item], list[Any]]:
    """Reading goes on from the latest prompt. A session that is one JSON object is always read whole."""
    lines, log, items = Lines(file, start), _Log(order), list[Item]()
    for record in islice(Lines(file), 1 if start.offset else 0):
        log.take(record, Position())
    for record in lines if ".jsonl" in file.name else read_items(file, recognises):
        if isinstance(record, Failure):
            items.append(record)
        elif isinstance(record, dict):
            log.take(record, lines.position)
    items += lines.faults
    if not log.head and not log.messages:
        return items, [start, order, is_titled]
    reader = _Reader(log, file, [start, order, is_titled])
    return [*items, *reader.read()], reader.place


class _Log:
    """The session as its updates and rewinds leave it. `since` is the order that an earlier reading had reached."""

    def __init__(self, since: float) -> None:
        self.head: Record = {}
        self.messages: dict[str, Record] = {}
        self.live: dict[str, None] = {}
        self.positions: dict[str, Position] = {}
        """Of the prompts from which a later reading may start."""
        self._since = since

    def take(self, record: Record, position: Position) -> None:
        if "$rewindTo" in record:
            self._touch(id_of(record, "$rewindTo") not in self.live)
            while id_of(record, "$rewindTo") in self.live:
                self.live.popitem()
        elif "type" in record:
            if (
                record["type"] == "user"
                and (key := id_of(record, "id")) not in self.messages
                and "sessionId" in self.head
            ):
                self.positions[key] = position
            self._add([record])
        else:
            update = record_of(record, "$set") or record
            self._add(records_of(update, "messages"))
            self.head |= update

    def _add(self, messages: Iterable[Record]) -> None:
        for message in messages:
            key, time = id_of(message, "id"), time_of(message, "timestamp")
            self._touch(key not in self.messages and (not key or not time or time.timestamp() <= self._since))
            key = key or f"at-{len(self.messages)}"
            self.messages[key], self.live[key] = message, None

    def _touch(self, is_earlier: bool) -> None:
        if is_earlier and self._since:
            raise Rewritten


class _Reader:
    def __init__(self, log: _Log, file: File, place: list[Any]) -> None:
        self.place, self._log, self._is_titled = place, log, place[2]
        self._own = id_of(log.head, "sessionId") or digest(*list(log.messages)[:1])
        self._session, self._is_subagent = _session(log.head, self._own, file)
        self._clock, self._calls, self._left_out = Clock(place[1]), ToolCalls(), LeftOut()
        self._prompt_id = ""

    def read(self) -> Iterator[Item]:
        session = self._session
        for name, record in self._log.messages.items():
            form, time = text_of(record, "type"), time_of(record, "timestamp")
            if name in self._log.positions and time and time.timestamp() > self._clock.order > 0:
                self.place = [self._log.positions[name], self._clock.order, self._is_titled or bool(self._prompt_id)]
            if form in _ROLES and not self._is_subagent:
                self._take_message(name, record, time)
            elif form not in (*_ROLES, *_NOTICES):
                self._left_out.add_unknown("Gemini message", form)
            for n, call in enumerate(records_of(record, "toolCalls")):
                self._take_call(call, f"{self._own}/{name}/{n}", time_of(call, "timestamp") or time, name)
        if not self._is_subagent:
            session.title = text_of(self._log.head, "summary") or ("" if self._is_titled else first_request(session))
        yield from finished_session(session)
        yield from self._left_out.take()

    def _take_message(self, name: str, record: Record, time: datetime | None) -> None:
        role = _ROLES[record["type"]]
        self._left_out.add_unread("Gemini", record, _FIELDS)
        if record.get("thoughts"):
            self._left_out.add(REASONING)
        if not (text := _words(record)):
            return
        message = Message(name, role, role, text, time, self._clock.tick(time), superseded=name not in self._log.live)
        if role == "assistant":
            self._session.messages.append(message)
            return
        shell = _SHELL.match(text)
        typed = f"! {shell[1]}" if shell else text.partition(_INLINED)[0].rstrip() if _INLINED in text else text
        if said := add_pieces(self._session, message, pieces(typed)):
            self._prompt_id = name
        if typed != text or not said:
            self._left_out.add(MACHINE_TEXT)

    def _take_call(self, call: Record, key: str, time: datetime | None, holder: str) -> None:
        order = self._clock.tick(time)
        self._session.traces += _traces(self._calls, call, key, order, time, self._own * self._is_subagent)
        blank = Message(key, "assistant", "assistant", "", time, order, part_of=self._prompt_id)
        if not self._is_subagent:
            self._session.messages += _said_in(call, replace(blank, superseded=holder not in self._log.live))


def _session(head: Record, own: str, file: File) -> tuple[Conversation, bool]:
    """The conversation with nothing in it yet, and whether the file is a subagent's."""
    above = file.folder.parent
    is_subagent = head.get("kind") == "subagent" or bool(above and above.name == "chats" and _is_id(file.folder))
    chats = above if is_subagent and above and above.name == "chats" else file.folder
    project = chats.parent if chats.name == "chats" else None
    key = own if chats is file.folder else file.folder.name
    session = new_session(SOURCE, key, _project_root(project, text_of(head, "projectHash")), file.location)
    session.shared_ids, session.updated = False, None if is_subagent else time_of(head, "lastUpdated")
    if project and not session.project and project.parent and project.parent.name == "tmp" and not _is_id(project):
        session.wing = project.name
    return session, is_subagent


def _said_in(call: Record, blank: Message) -> list[Message]:
    """A memory that the agent saved, its questions with their answers, or why the user refused its plan."""
    tool, given, output = call.get("name"), record_of(call, "args"), _output(call)
    if tool == "save_memory" and call.get("status") == "success" and (fact := text_of(given, "fact")).strip():
        return [replace(blank, id=f"{blank.id}/memory", text=fact, kind="memory")]
    if tool == "ask_user" and output:
        answers = record_of(result, "answers") if isinstance(result := parsed(output), dict) else {}
        questions = enumerate(records_of(given, "questions"))
        return exchange(blank, [(question_text(question), text_of(answers, str(n))) for n, question in questions])
    feedback = _FEEDBACK.match(output) if tool == "exit_plan_mode" else None
    return exchange(blank, [("", feedback[1])]) if feedback else []


def _output(call: Record) -> str:
    responses = [record_of(record_of(part, "functionResponse"), "response") for part in records_of(call, "result")]
    return "\n".join(text_of(response, "error", "output") for response in responses) or text_of(call, "resultDisplay")


def _is_id(folder: Folder) -> bool:
    return re.fullmatch(r"[0-9a-f-]{32,}", folder.name) is not None


def _words(message: Record) -> str:
    content = message.get("displayContent") or message.get("content") or message.get("parts")
    parts = [p for p in (content if isinstance(content, list) else [content]) if isinstance(p, str | dict)]
    text = paragraphs([p if isinstance(p, str) else "" if p.get("thought") else text_of(p, "text") for p in parts])
    if message.get("type") != "user":
        return text
    return "" if text.lstrip().startswith("<session_context>") else without_wrappers(text)


def _traces(calls: ToolCalls, call: Record, key: str, order: float, time: datetime | None, agent: str) -> list[Trace]:
    if "(palace MCP Server)" in text_of(call, "displayName"):
        return []
    traces = calls.start(key, key, order, time, text_of(call, "name"), record_of(call, "args"), agent)
    output = _output(call)
    if (status := call.get("status")) in ("success", "error", "cancelled"):
        code = _EXIT.search(output) if any(trace.action == "run" for trace in traces) else None
        failed = status != "success" or bool(code and code[1] != "0")
        calls.end(key, (code and text_of(call, "resultDisplay")) or output, failed)
    return traces


def _project_root(project: Folder | None, hashed: str) -> str:
    """A session names no folder, but Gemini CLI notes it beside the chats or in projects.json."""
    if project is None:
        return ""
    with suppress(BadInput, OSError):
        if marker := project.files.get(".project_root"):
            return (read_text(marker) or "").strip()
        home = project.parent.parent if project.parent else None
        for listing in read_items(home.files["projects.json"], bool) if home and "projects.json" in home.files else ():
            paths = record_of(listing, "projects") or listing if isinstance(listing, dict) else {}
            for path, name in paths.items():
                if name == project.name or sha256(path.encode(errors="replace")).hexdigest() == hashed:
                    return path
    return ""
