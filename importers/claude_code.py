"""Claude Code's transcripts."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from palace.formats.ids import digest
from palace.formats.records import Conversation, Item, Message
from palace.importers.fields import Record, id_of, paragraphs, record_of, records_of, text_of, time_of
from palace.importers.json_lines import Lines, Position, Rewritten
from palace.importers.outcomes import EMPTY_CONVERSATION, Cursor, finished
from palace.importers.prompts import reply_text, typed_text
from palace.importers.sessions import Clock, first_request, lasting_id, new_session
from palace.importers.tool_calls import ToolCalls
from palace.importers.tree import File

SOURCE = "claude-code"

_TITLES = {"summary": (1, "summary"), "ai-title": (2, "aiTitle"), "custom-title": (3, "customTitle")}
"""Each kind of title's rank and field."""


def recognises(record: Record) -> bool:
    if record.get("type") in ("user", "assistant") and "content" in record_of(record, "message"):
        return True
    marks = ("parentUuid", "leafUuid", "isSnapshotUpdate", *(() if "message" in record else ("sessionId",)))
    return "type" in record and "messages" not in record and any(mark in record for mark in marks)


@dataclass(slots=True)
class _Resume:
    """The latest prompt. Reading goes on from there, so a reply or a tool call that was unfinished is read whole."""

    position: Position = field(default_factory=Position)
    order: float = 0.0
    session: str = ""
    title_rank: int = 0


def read_transcript(file: File, cursor: Cursor) -> Iterator[Item]:
    reader = None
    if cursor.text:
        position, *rest = json.loads(cursor.text)
        with suppress(Rewritten):
            reader = _Reader(file, _Resume(Position(*position), *rest)).read()
    reader = reader or _Reader(file, _Resume()).read()
    yield from reader.lines.faults
    sessions = [session for session in reader.sessions.values() if session.messages or session.traces]
    for session in sessions:
        yield from finished(session)
    if not sessions:
        yield EMPTY_CONVERSATION
    last = reader.resume
    cursor.text = json.dumps([last.position, last.order, last.session, reader.title_rank])


class _Reader:
    def __init__(self, file: File, start: _Resume) -> None:
        self.lines = Lines(file, start.position)
        self.sessions: dict[str, Conversation] = {}
        self.resume = self._start = start
        self.title_rank = start.title_rank
        self._file = file
        self._clock = Clock(start.order)
        self._calls = ToolCalls()
        self._titles: list[Record] = []
        self._owners: dict[str, Conversation] = {}  # by record
        self._agents: dict[str, str] = {}  # by record
        self._prompts: dict[tuple[str, str], int] = {}  # the place of the live prompt, by session and parent
        self._live: dict[str, list[Message]] = {}
        self._reply_id = ""
        self._replies: list[tuple[Message, list[str]]] = []

    def read(self) -> "_Reader":
        for record in self.lines:
            uuid = id_of(record, "uuid")
            if text_of(record, "type") in _TITLES:
                self._titles.append(record)
            elif (uuid or "message" in record) and uuid not in self._owners:
                self._take(record, uuid)
        for message, parts in self._replies:
            message.text = paragraphs(parts)
        self._give_titles()
        return self

    def _take(self, record: Record, uuid: str) -> None:
        session, time, agent = self._session(record), time_of(record, "timestamp"), self._agent(record, uuid)
        if text := typed_text(record):
            if record.get("type") == "user":
                self._open_turn(session, id_of(record, "parentUuid"))
            self._say(
                session, Message(lasting_id(uuid, text, time), "user", "user", text, time, self._clock.tick(time))
            )
        elif record.get("type") == "assistant" and (text := reply_text(record)):
            reply_id = id_of(record_of(record, "message"), "id")
            if not reply_id or reply_id != self._reply_id:
                key, order = lasting_id(uuid, text, time), self._clock.tick(time)
                self._replies.append((Message(key, "assistant", "assistant", "", time, order), []))
                self._say(session, self._replies[-1][0])
            self._reply_id = reply_id
            self._replies[-1][1].append(text)
        for block in records_of(record_of(record, "message"), "content"):
            if block.get("type") == "tool_use":
                self._call(session, block, uuid, time, agent)
            elif block.get("type") == "tool_result":
                self._result(block, record_of(record, "toolUseResult"))
        if uuid:
            self._owners[uuid] = session

    def _say(self, session: Conversation, message: Message) -> None:
        session.messages.append(message)
        self._live.setdefault(session.id, []).append(message)
        self._reply_id = ""

    def _session(self, record: Record) -> Conversation:
        key, folder = id_of(record, "sessionId"), self._file.folder
        if (not key or key.startswith("agent-")) and folder.name == "subagents" and folder.parent:
            key = folder.parent.name
        key = key or next(reversed(self.sessions), "") or digest(record.get("uuid"), record.get("timestamp"))
        is_placed = key == self._start.session or (key in self.sessions and self.sessions[key].project)
        cwd = "" if is_placed else text_of(record, "cwd")
        if key not in self.sessions:
            self.sessions[key] = new_session(SOURCE, key, cwd, self._file.location)
        elif cwd:
            placed = new_session(SOURCE, key, cwd, "")
            self.sessions[key].project, self.sessions[key].wing = placed.project, placed.wing
        return self.sessions[key]

    def _agent(self, record: Record, uuid: str) -> str:
        """Version 1 gives a subagent no id, so there it is known by the prompt that started it."""
        if not record.get("isSidechain"):
            return ""
        agent = id_of(record, "agentId") or self._agents.get(id_of(record, "parentUuid"))
        self._agents[uuid] = agent or digest(_text_in(record_of(record, "message")))
        return self._agents[uuid]

    def _open_turn(self, session: Conversation, parent: str) -> None:
        """A second prompt under one parent is a rewind, which withdraws what followed the first."""
        if self._start.position.offset and self._owners and parent not in self._owners:
            raise Rewritten  # it may rewind to a place before the one where this reading began
        self.resume = _Resume(self.lines.position, self._clock.order, session.id)
        live = self._live.setdefault(session.id, [])
        if parent and (place := self._prompts.get((session.id, parent))) is not None:
            for message in live[place:]:
                message.superseded = True
            del live[place:]
        self._prompts[session.id, parent] = len(live)

    def _call(self, session: Conversation, block: Record, uuid: str, time: datetime | None, agent: str) -> None:
        call, given, tool = id_of(block, "id"), record_of(block, "input"), text_of(block, "name")
        key = lasting_id(call, uuid, time, tool, given)
        for trace in self._calls.start(call or key, key, self._clock.tick(time), time, tool, given, agent):
            if trace.action == "delegate":
                trace.agent = digest(text_of(given, "prompt"))
            session.traces.append(trace)

    def _result(self, block: Record, details: Record) -> None:
        for trace in self._calls.end(id_of(block, "tool_use_id"), _text_in(block), bool(block.get("is_error"))):
            if trace.action == "delegate":
                trace.agent = id_of(details, "agentId") or trace.agent

    def _give_titles(self) -> None:
        for record in self._titles:
            rank, name = _TITLES[record["type"]]
            leaf, last = id_of(record, "leafUuid"), next(reversed(self.sessions.values()), None)
            session = self._owners.get(leaf) if leaf else self.sessions.get(id_of(record, "sessionId"), last)
            if session and rank >= self.title_rank and (title := text_of(record, name)):
                session.title, self.title_rank = title, rank
        for session in self.sessions.values():
            if session.id != self._start.session:
                session.title = session.title or first_request(session)


def _text_in(holder: Record) -> str:
    return text_of(holder, "content") or "\n".join(text_of(part, "text") for part in records_of(holder, "content"))
