"""Cursor's chats, from its agents' transcripts and from the editor's state.vscdb.

A chat is often in both, and a transcript has no ids. So both readers name a turn by its prompt and keep one reply a
turn, and the two copies merge.
"""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from palace.formats.ids import digest
from palace.formats.records import Conversation, Failure, Item, Trace
from palace.importers.common.client_folders import CURSOR_TRANSCRIPTS
from palace.importers.common.databases import json_object, opened_database
from palace.importers.common.decoding import read_text
from palace.importers.common.editor_paths import path_of
from palace.importers.common.fields import Record, id_of, list_of, paragraphs, record_of, records_of, text_of, time_of
from palace.importers.common.json_lines import Lines
from palace.importers.common.outcomes import INJECTED, REASONING, SUBAGENT_PROSE, guarded, unknown, unread_fields
from palace.importers.common.recorder import Recorder
from palace.importers.common.sessions import new_session
from palace.importers.common.tree import File, Folder

SOURCE = "cursor"
TABLE = "cursorDiskKV"

_USER, _ASSISTANT = 1, 2
"""The types of the database's messages."""
_AUTOMATIC = re.compile(
    r"Briefly inform the user about the task result|Perform any necessary follow-up actions|You are the forked subagent"
    r"|(?:.{0,200}\n\n)?Implement the plan as specified, it is attached"
)
"""The prompts that Cursor sends in the user's name."""
_ONLY_ELEMENTS = re.compile(r"<([a-z]+_[a-z_]+|timestamp|rules)\b.*</\w+>", re.DOTALL)
_STAMP = re.compile(r"<timestamp>\w+, (\w{3})\w* (\d+, \d{4}, \d+:\d\d [AP]M) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)")
_FRAME = re.compile(r"<timestamp>[^<]*</timestamp>|</?user_query>")
_HIDDEN_THINKING = re.compile(r"(?:^|\n)\[REDACTED\]\s*\Z")


def recognises(record: Record) -> bool:
    return (
        "type" not in record
        and record.get("role") in ("user", "assistant")
        and "content" in record_of(record, "message")
    )


class _Turns(Recorder):
    """Orders by turn rather than by time, which only the database has in full."""

    def __init__(self, session: Conversation, agent: str = "") -> None:
        super().__init__(session, agent)
        session.shared_ids = False
        self.replies: list[str] = []
        self._prompts: Counter[str] = Counter()
        self._turn, self._calls_made = agent or "start", 0

    def prompt(self, text: str, time: datetime | None, *, is_automatic: bool = False) -> None:
        self.end_turn()
        self.time = time or self.time
        if not self.is_subagent:
            name = digest("".join(text.split()))
            self._prompts[name] += 1
            self._turn, self._calls_made = f"{name}-{self._prompts[name]}", 0
            self.clock.order = self._prompts.total()
        if is_automatic or _AUTOMATIC.match(text):
            self.skip(INJECTED)
        else:
            self.say(self._turn, "user", text)

    def tool(self, tool: str, given: Record, result: Record | None = None) -> list[Trace]:
        self._calls_made += 1
        name = tool.lower().replace("_", "")
        if name == "createplan":
            self.say(self.last_call, "assistant", text_of(given, "plan"), "artifact", text_of(given, "name") or "Plan")
        elif name == "askquestion":
            answers = {id_of(answer, "questionId"): answer for answer in records_of(result or {}, "answers")}
            for n, question in enumerate(records_of(given, "questions")):
                answer = answers.get(id_of(question, "id"), {})
                chosen = list_of(answer, "selectedOptionIds")
                labels = [
                    option.get("label") for option in records_of(question, "options") if option.get("id") in chosen
                ]
                self.ask(f"{self.last_call}/{n}", question, [*labels, answer.get("freeformText")])
        else:
            is_mcp = name == "callmcptool"
            traces = self.call(
                self.last_call, f"{text_of(given, 'server')}_{text_of(given, 'toolName')}" if is_mcp else tool, given
            )
            for trace in traces:
                if trace.action == "delegate":
                    trace.agent = digest(text_of(given, "prompt").strip())
            return traces
        return []

    @property
    def last_call(self) -> str:
        return f"{self._turn}/{self._calls_made}"

    def end_turn(self) -> None:
        self.say(f"{self._turn}/reply", "assistant", paragraphs(self.replies))
        self.replies = []

    def _order(self) -> float:
        return self.clock.tick(None)


def read_transcript(file: File) -> Iterator[Item]:
    lines = Lines(file)
    records = list(lines)
    yield from lines.faults
    chat = file.folder.parent if file.folder.name == "subagents" else None
    if chat is None:
        key = file.name.partition(".jsonl")[0]
        turns = _Turns(new_session(SOURCE, key, _workspace(file.folder, records), file.location))
    else:
        agent = digest(_typed(_text(records[0])) if records else "")
        turns = _Turns(new_session(SOURCE, chat.name, "", file.location), agent)
        turns.clock.order = _delegated_at(chat, agent)
    yield from _replayed(turns, records).finish()


def _replayed(turns: _Turns, records: list[Record]) -> _Turns:
    for record in records:
        text, role = _text(record), text_of(record, "role")
        turns.skip(*unread_fields("Cursor", record, ("error",)))
        if role == "user":
            typed = _typed(text)
            if _FRAME.sub("", text.replace(typed, "", 1)).strip():
                turns.skip(INJECTED)
            if typed:
                turns.prompt(typed, _stamp(text))
        elif role == "assistant":
            turns.replies.append(_HIDDEN_THINKING.sub("", text).strip())
        elif record.get("type") != "turn_ended":
            turns.skip(unknown("Cursor record", role or text_of(record, "type")))
        for block in records_of(record_of(record, "message"), "content"):
            if (form := text_of(block, "type")) == "tool_use":
                turns.tool(text_of(block, "name"), record_of(block, "input") or {"patch": text_of(block, "input")})
            elif form not in ("text", "image", "tool_result"):
                turns.skip(REASONING if form == "thinking" else unknown("Cursor content", form))
    turns.end_turn()
    return turns


def _text(record: Record) -> str:
    message = record_of(record, "message")
    blocks = [block for block in records_of(message, "content") if block.get("type") == "text"]
    return paragraphs([text_of(message, "content"), *(text_of(block, "text") for block in blocks)])


def _typed(text: str) -> str:
    """The prompt is the last element. Attached files come before it, and may quote its tag within a line."""
    body, closed, _ = text.rpartition("</user_query>")
    if closed and (opening := re.search(r"(?:^|(?<=>))<user_query>", body, re.MULTILINE)):
        return body[opening.end() :].strip()
    return "" if _ONLY_ELEMENTS.fullmatch(text.strip()) else text.strip()


def _stamp(text: str) -> datetime | None:
    if found := _STAMP.search(text):
        offset = timedelta(hours=int(found[4] or 0), minutes=int(found[5] or 0))
        with suppress(ValueError, OverflowError):
            shown = datetime.strptime(f"{found[1]} {found[2]}", "%b %d, %Y, %I:%M %p").replace(tzinfo=UTC)
            return shown + offset if found[3] == "-" else shown - offset
    return None


def _delegated_at(chat: Folder, agent: str) -> float:
    """The order of the call that started a subagent, whose own file has no times."""
    file = chat.files.get(f"{chat.name}.jsonl")
    parent = _replayed(_Turns(new_session(SOURCE, "", "", "")), list(Lines(file)) if file else [])
    return next((trace.order for trace in parent.session.traces if trace.agent == agent), parent.clock.order)


def _workspace(folder: Folder, records: list[Record]) -> str:
    """The project's folder is named for its path with dashes, so the path itself must be found elsewhere."""
    transcripts = folder if folder.name == CURSOR_TRANSCRIPTS else folder.parent
    if not (project := transcripts and transcripts.parent):
        return ""
    if note := project.files.get(".workspace-trusted"):
        return text_of(json_object(read_text(note)) or {}, "workspacePath")
    blocks = (block for record in records for block in records_of(record_of(record, "message"), "content"))
    letters = re.sub(r"[\W_]", "", project.name).lower()
    for block in blocks:
        path = text_of(record_of(block, "input"), "path", "file_path", "working_directory", "target_directory")[:1000]
        for end in re.finditer(r"[/\\]|$", path):
            if letters and re.sub(r"[\W_]", "", path[: end.start()]).lower() == letters:
                return path[: end.start()]
    return ""


def read_database(file: File) -> Iterator[Item]:
    with opened_database(file) as db:
        query = f"SELECT key FROM {TABLE} WHERE key > 'composerData:' AND key < 'composerData;' AND value IS NOT NULL"
        for (key,) in db.execute(query).fetchall():
            chat = key.partition(":")[2]
            yield from guarded(_read_chat(db, chat, file.location), file.location, f"chat {chat}")


def _value(db: sqlite3.Connection, key: str) -> Record | None:
    """Empty if Cursor has cleared the row, and None if it is damaged."""
    row = db.execute(f"SELECT value FROM {TABLE} WHERE key = ?", (key,)).fetchone()
    return json_object(row[0]) if row and row[0] is not None else {}


def _read_chat(db: sqlite3.Connection, key: str, origin: str) -> Iterator[Item]:
    if (head := _value(db, f"composerData:{key}")) is None:
        yield Failure(origin, f"chat {key}: not valid JSON")
        return
    if head.get("subagentInfo") or head.get("isSubagent") or key.startswith("task-"):
        yield SUBAGENT_PROSE
        return
    bubbles = records_of(head, "conversation")
    for name in (id_of(header, "bubbleId") for header in records_of(head, "fullConversationHeadersOnly")):
        if (bubble := _value(db, f"bubbleId:{key}:{name}")) is None:
            yield Failure(origin, f"chat {key}, message {name}: not valid JSON")
        elif bubble:
            bubbles.append(bubble)
    folders = [head.get("workspaceIdentifier"), *(uri for b in bubbles for uri in list_of(b, "workspaceUris"))]
    turns = _Turns(new_session(SOURCE, key, next(filter(None, map(path_of, folders)), ""), origin))
    turns.time, turns.session.updated = time_of(head, "createdAt"), time_of(head, "lastUpdatedAt")
    for bubble in bubbles:
        _read_bubble(turns, bubble)
    turns.end_turn()
    yield from turns.finish(text_of(head, "name"))


def _read_bubble(turns: _Turns, bubble: Record) -> None:
    text, time = text_of(bubble, "text").strip(), time_of(bubble, "createdAt")
    turns.skip(*unread_fields("Cursor", bubble, ("text", "richText")))
    if bubble.get("type") == _USER:
        if typed := _typed(text):
            turns.prompt(typed, time, is_automatic=bool(bubble.get("isSimulatedMsg")))
        elif text:
            turns.skip(INJECTED)
        return
    if bubble.get("type") != _ASSISTANT:
        turns.skip(unknown("Cursor message", ""))
        return
    turns.time = time or turns.time
    if bubble.get("thinking") or bubble.get("isThought"):
        turns.skip(REASONING)
    turns.replies.append("" if bubble.get("isThought") else text)
    if tool := text_of(call := record_of(bubble, "toolFormerData"), "name"):
        given = (json_object(call.get("params")) or {}) | (json_object(call.get("rawArgs")) or {})
        result, status = json_object(call.get("result")) or {}, text_of(call, "status")
        if turns.tool(tool, given, result) and status in ("completed", "error", "failed", "cancelled"):
            failed = status != "completed" or any(result.get(mark) for mark in ("exitCode", "exitCodeV2", "rejected"))
            turns.result(turns.last_call, text_of(result, "output", "stderr", "error"), failed=failed)
