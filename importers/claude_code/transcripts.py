"""Claude Code's transcripts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from palace.formats.ids import digest
from palace.formats.records import Conversation, Item, Message
from palace.importers.claude_code.tools import answers_in, said_in_call
from palace.importers.common.fields import Record, id_of, paragraphs, record_of, records_of, text_of, time_of
from palace.importers.common.json_lines import Lines, Position, Rewritten
from palace.importers.common.outcomes import EMPTY_CONVERSATION, ResumePoint
from palace.importers.common.parts import MACHINE_TEXT, REASONING, LeftOut
from palace.importers.common.prompts import Piece, element, prompt_text, record_pieces, reply_text
from palace.importers.common.sessions import (
    Clock,
    add_pieces,
    exchange,
    finished_session,
    first_request,
    lasting_id,
    new_session,
    resumed,
)
from palace.importers.common.tool_calls import ToolCalls
from palace.importers.common.tree import File

SOURCE = "claude-code"

_TITLES = {"summary": (1, "summary"), "ai-title": (2, "aiTitle"), "custom-title": (3, "customTitle")}
"""Each kind of title's rank and field."""

_OBSERVER = re.compile(r"[/\\]\.claude-mem(?:[/\\]|$)")
"""The folder in which a memory tool has a model retell the user's other sessions."""

_FIELDS = ("message", "toolUseResult", "cwd", "attachment", "todos", "planContent", "userFeedback", "origin", "error")
_BLOCKS = ("text", "image", "document", "tool_use", "tool_result", "server_tool_use", "web_search_tool_result")


def recognises(record: Record) -> bool:
    if record.get("type") in ("user", "assistant") and "content" in record_of(record, "message"):
        return True
    marks = ("parentUuid", "leafUuid", "isSnapshotUpdate", *(() if "message" in record else ("sessionId",)))
    return "type" in record and "messages" not in record and any(mark in record for mark in marks)


def read_transcript(file: File, cursor: ResumePoint) -> list[Item]:
    return resumed(cursor, partial(_read, file))


def _read(file: File, *place: Any) -> tuple[list[Item], list[Any]]:
    reader = _Reader(file, *place)
    return list(reader.read()), [*reader.place, reader.title_rank]


class _Reader:
    """Reading goes on from the latest prompt, so a reply or a tool call that was unfinished is read whole."""

    def __init__(self, file: File, start: Position, order: float = 0.0, session: str = "", title_rank: int = 0) -> None:
        self.lines = Lines(file, start)
        self.sessions: dict[str, Conversation] = {}
        self.place = (start, order, session)
        self.title_rank = title_rank
        self._is_resumed, self._resumed_session = bool(start.offset), session
        self._file = file
        self._clock = Clock(order)
        self._calls = ToolCalls()
        self._left_out = LeftOut()
        self._titles: list[Record] = []
        self._owners: dict[str, Conversation] = {}  # by record
        self._agents: dict[str, str] = {}  # by record
        self._inputs: dict[str, Record] = {}  # of the calls that ask the user, by call
        self._prompts: dict[tuple[str, str], int] = {}  # the place of the live prompt, by session and parent
        self._live: dict[str, list[Message]] = {}
        self._prompt_id = self._reply_id = ""
        self._replies: list[tuple[Message, list[str]]] = []

    def read(self) -> Iterator[Item]:
        for record in self.lines:
            uuid = id_of(record, "uuid")
            if text_of(record, "type") in _TITLES:
                self._titles.append(record)
            elif (uuid or "message" in record) and uuid not in self._owners:
                self._take(record, uuid)
        for message, parts in self._replies:
            message.text = paragraphs(parts)
        self._give_titles()
        yield from self.lines.faults
        sessions = [s for s in self.sessions.values() if s.messages or s.traces or s.dropped]
        for session in sessions:
            if _OBSERVER.search(session.project):
                self._left_out.add("another tool's background session")
                session = _without_content(session)
            yield from finished_session(session)
        yield from self._left_out.take()
        if not sessions:
            yield EMPTY_CONVERSATION

    def _take(self, record: Record, uuid: str) -> None:
        session, time, agent = self._session(record), time_of(record, "timestamp"), self._agent(record, uuid)
        message = record_of(record, "message")
        blocks = records_of(message, "content")
        if text := prompt_text(record):
            if record.get("type") == "user":
                self._open_turn(session, id_of(record, "parentUuid"))
            prompt = Message(lasting_id(uuid, text, time), "user", "user", text, time, self._clock.tick(time))
            if not (pieces := record_pieces(record)):
                self._left_out.add(MACHINE_TEXT)
            documents = (record_of(block, "source") for block in blocks if block.get("type") == "document")
            pieces += [Piece(text_of(d, "data"), is_pasted=True) for d in documents if d.get("type") == "text"]
            self._note(session, add_pieces(session, prompt, pieces))
            self._prompt_id = prompt.id
        elif record.get("type") == "assistant" and (text := reply_text(record)):
            if not id_of(message, "id") or id_of(message, "id") != self._reply_id:
                key, order = lasting_id(uuid, text, time), self._clock.tick(time)
                self._replies.append((Message(key, "assistant", "assistant", "", time, order), []))
                self._say(session, [self._replies[-1][0]])
            self._reply_id = id_of(message, "id")
            self._replies[-1][1].append(text)
        elif text_of(message, "content") or any(block.get("type") == "text" for block in blocks):
            self._left_out.add("subagent's own talk" if agent else MACHINE_TEXT)
        self._hear_reports(_text_in(message) or text_of(record_of(record, "attachment"), "prompt"))
        for block in blocks:
            self._take_block(session, block, record, time, agent)
        if message:
            self._left_out.add_unread("Claude Code", record, _FIELDS)
            self._left_out.add_unread("Claude Code", message, ("content",))
        if uuid:
            self._owners[uuid] = session

    def _take_block(
        self, session: Conversation, block: Record, record: Record, time: datetime | None, agent: str
    ) -> None:
        form = text_of(block, "type")
        if form == "tool_use":
            self._call(session, block, id_of(record, "uuid"), time, agent)
        elif form == "tool_result":
            self._result(session, block, record, time)
        elif form.endswith("thinking"):
            self._left_out.add(REASONING)
        elif form not in _BLOCKS:
            self._left_out.add_unknown("Claude Code block", form)

    def _say(self, session: Conversation, messages: list[Message]) -> None:
        session.messages += messages
        self._note(session, messages)

    def _note(self, session: Conversation, messages: list[Message]) -> None:
        self._live.setdefault(session.id, []).extend(messages)
        self._reply_id = ""

    def _session(self, record: Record) -> Conversation:
        key, folder = id_of(record, "sessionId"), self._file.folder
        if (not key or key.startswith("agent-")) and folder.name == "subagents" and folder.parent:
            key = folder.parent.name
        key = key or next(reversed(self.sessions), "") or digest(record.get("uuid"), record.get("timestamp"))
        is_placed = key == self._resumed_session or (key in self.sessions and self.sessions[key].project)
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
        if self._is_resumed and self._owners and parent not in self._owners:
            raise Rewritten  # it may rewind to a place before the one where this reading began
        self.place = (self.lines.position, self._clock.order, session.id)
        live = self._live.setdefault(session.id, [])
        if parent and (place := self._prompts.get((session.id, parent))) is not None:
            for message in live[place:]:
                message.superseded = True
            del live[place:]
        self._prompts[session.id, parent] = len(live)

    def _call(self, session: Conversation, block: Record, uuid: str, time: datetime | None, agent: str) -> None:
        call, given, tool = id_of(block, "id"), record_of(block, "input"), text_of(block, "name")
        key = lasting_id(call, uuid, time, tool, given)
        order = self._clock.tick(time)
        for trace in self._calls.start(call or key, key, order, time, tool, given, agent):
            if trace.action == "delegate":
                trace.agent = digest(text_of(given, "prompt"))
            session.traces.append(trace)
        if "questions" in given:
            self._inputs[call] = given
        if not agent and (said := said_in_call(tool, given, Message(key, "assistant", "assistant", "", time, order))):
            session.messages.append(replace(said, part_of=self._prompt_id))
            self._live.setdefault(session.id, []).append(session.messages[-1])

    def _result(self, session: Conversation, block: Record, record: Record, time: datetime | None) -> None:
        call, output, details = id_of(block, "tool_use_id"), _text_in(block), record_of(record, "toolUseResult")
        for trace in self._calls.end(call, output, bool(block.get("is_error"))):
            if trace.action == "delegate":
                trace.agent = id_of(details, "agentId") or trace.agent
                if details.get("isAsync") or output.startswith("Async agent launched"):
                    trace.output, trace.status = "", "unknown"  # its report comes later
        if answers := answers_in(self._inputs.pop(call, {}), output, record):
            key, order = lasting_id(call, record.get("uuid"), time), self._clock.tick(time)
            said = exchange(Message(key, "user", "user", "", time, order, part_of=self._prompt_id), answers)
            session.messages += said
            self._live.setdefault(session.id, []).extend(said)

    def _hear_reports(self, text: str) -> None:
        """An agent that ran in the background reports in a notification, which may come many turns after its call."""
        for notice in text.split("<task-notification>")[1:]:
            if not (report := element(notice, "result")):
                continue
            call, agent = element(notice, "tool-use-id"), element(notice, "task-id")
            traces = (trace for session in self.sessions.values() for trace in session.traces)
            started = next((t for t in traces if t.action == "delegate" and t.agent == agent), None)
            if not (found := [started] if started else self._calls.traces(call)) and self._is_resumed:
                raise Rewritten
            self._calls.answer(found, report, element(notice, "status") in ("failed", "killed"))

    def _give_titles(self) -> None:
        for record in self._titles:
            rank, name = _TITLES[record["type"]]
            leaf, last = id_of(record, "leafUuid"), next(reversed(self.sessions.values()), None)
            session = self._owners.get(leaf) if leaf else self.sessions.get(id_of(record, "sessionId"), last)
            if session and rank >= self.title_rank and (title := text_of(record, name)):
                session.title, self.title_rank = title, rank
        for session in self.sessions.values():
            if session.id != self._resumed_session:
                session.title = session.title or first_request(session)


def _without_content(session: Conversation) -> Conversation:
    dropped = [*session.dropped, *(m.id for m in session.messages), *(trace.id for trace in session.traces)]
    return replace(session, messages=[], traces=[], dropped=dropped)


def _text_in(holder: Record) -> str:
    return text_of(holder, "content") or "\n".join(text_of(part, "text") for part in records_of(holder, "content"))
