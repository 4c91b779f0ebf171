"""Gemini CLI's sessions, as one JSON object or as JSON Lines."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from hashlib import sha256

from palace.formats.ids import digest
from palace.formats.records import Conversation, Failure, Item, Message, Role, Trace
from palace.importers.decoding import read_text
from palace.importers.fields import Record, id_of, paragraphs, record_of, records_of, text_of, time_of
from palace.importers.json_items import read_items
from palace.importers.json_lines import Lines
from palace.importers.limits import BadInput
from palace.importers.outcomes import finished, unknown
from palace.importers.prompts import without_wrappers
from palace.importers.sessions import Clock, first_request, new_session
from palace.importers.tool_calls import ToolCalls
from palace.importers.tree import File, Folder

SOURCE = "gemini"

_ROLES: dict[str, Role] = {"user": "user", "gemini": "assistant", "model": "assistant"}
_EXIT = re.compile(r"Exit Code: (-?\d+)")


def recognises(record: Record) -> bool:
    return "sessionId" in record and "type" not in record and ("projectHash" in record or "startTime" in record)


def read_session(file: File) -> Iterator[Item]:
    lines, log = Lines(file), _Log()
    for record in lines if ".jsonl" in file.name else read_items(file, recognises):
        if isinstance(record, Failure):
            yield record
        elif isinstance(record, dict):
            log.take(record)
    yield from lines.faults
    forms = (text_of(message, "type") for message in log.messages.values())
    yield from (unknown("Gemini message", form) for form in forms if form not in (*_ROLES, "info", "warning", "error"))
    if log.head or log.messages:
        yield from finished(_conversation(log, file))


class _Log:
    """The session as its updates and rewinds leave it."""

    def __init__(self) -> None:
        self.head: Record = {}
        self.messages: dict[str, Record] = {}
        self.live: dict[str, None] = {}

    def take(self, record: Record) -> None:
        if "$rewindTo" in record:
            while id_of(record, "$rewindTo") in self.live:
                self.live.popitem()
        elif "type" in record:
            self._add([record])
        else:
            update = record_of(record, "$set") or record
            self._add(records_of(update, "messages"))
            self.head |= update

    def _add(self, messages: Iterable[Record]) -> None:
        for message in messages:
            key = id_of(message, "id") or f"at-{len(self.messages)}"
            self.messages[key], self.live[key] = message, None


def _conversation(log: _Log, file: File) -> Conversation:
    own = id_of(log.head, "sessionId") or digest(*list(log.messages)[:1])
    above = file.folder.parent
    is_subagent = log.head.get("kind") == "subagent" or bool(above and above.name == "chats" and _is_id(file.folder))
    chats = above if is_subagent and above and above.name == "chats" else file.folder
    project = chats.parent if chats.name == "chats" else None
    key = own if chats is file.folder else file.folder.name
    session = new_session(SOURCE, key, _project_root(project, text_of(log.head, "projectHash")), file.location)
    session.shared_ids, session.updated = False, None if is_subagent else time_of(log.head, "lastUpdated")
    if project and not session.project and project.parent and project.parent.name == "tmp" and not _is_id(project):
        session.wing = project.name
    clock, calls = Clock(), ToolCalls()
    for name, record in log.messages.items():
        time, role = time_of(record, "timestamp"), _ROLES.get(text_of(record, "type"))
        if role and not is_subagent and (text := _words(record)):
            session.messages.append(
                Message(name, role, role, text, time, clock.tick(time), superseded=name not in log.live)
            )
        for n, call in enumerate(records_of(record, "toolCalls")):
            when = time_of(call, "timestamp") or time
            session.traces += _traces(calls, call, f"{own}/{name}/{n}", clock.tick(when), when, own * is_subagent)
    session.title = "" if is_subagent else text_of(log.head, "summary") or first_request(session)
    return session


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
    responses = [record_of(record_of(part, "functionResponse"), "response") for part in records_of(call, "result")]
    output = "\n".join(text_of(response, "error", "output") for response in responses) or text_of(call, "resultDisplay")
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
