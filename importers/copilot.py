"""Copilot Chat's sessions in VS Code: one JSON object, or a snapshot and then patches as JSON Lines."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from palace.formats.ids import digest
from palace.formats.records import Failure, Item
from palace.importers.common.databases import json_object
from palace.importers.common.decoding import read_text
from palace.importers.common.editor_paths import base_name, path_of
from palace.importers.common.fields import Record, id_of, list_of, paragraphs, record_of, records_of, text_of, time_of
from palace.importers.common.json_items import read_items
from palace.importers.common.json_lines import Lines
from palace.importers.common.limits import BadInput
from palace.importers.common.outcomes import INJECTED, NOTICE, REASONING, unknown, unread_fields
from palace.importers.common.recorder import Recorder
from palace.importers.common.sessions import lasting_id, new_session
from palace.importers.common.tree import File, Folder

SOURCE = "copilot"

_SET, _PUSH, _DELETE = 1, 2, 3
_DENIED, _SKIPPED = 0, 5
"""Values of a tool call's `isConfirmed.type`."""
_WORDLESS = (
    *("undoStop", "codeblockUri", "prepareToolInvocation", "mcpServersStarting", "treeData", "command", "extensions"),
    *("multiDiffData", "workspaceEdit", "clearToPreviousToolInvocation", "disabledClaudeHooks"),
)
_NOTICES = (
    *("progressMessage", "progressTask", "progressTaskSerialized", "warning", "info", "confirmation", "hook"),
    *("elicitation", "elicitationSerialized"),
)
_EDITS = ("textEditGroup", "notebookEditGroup")
_EDIT_MARK, _CALL_MARK = "\x00", "\x01"
"""They stand in a reply's text until it is whole, and then become paragraph breaks."""
_EDIT_FENCE = re.compile(r"`{3,9}[\w+#-]{0,30}\s{0,9}\x00+\s{0,9}`{3,9}|\x00")
"""An edit is shown in a code fence, which is empty once the edit is taken out."""
_EDIT_TOOL = re.compile(r"replace_?string|apply_?patch|insert_?edit|create_?file|edit_?file|edit_?notebook", re.I)
_LINK = re.compile(r"\]\((\w[\w+-]{0,30}://[^()\s]{1,2000})\)")


def recognises(record: Record) -> bool:
    session = record_of(record, "v") or record
    return isinstance(session.get("requests"), list) and ("responderUsername" in session or "creationDate" in session)


def read_session(file: File) -> Iterator[Item]:
    lines, state = Lines(file), _State()
    for record in lines if ".jsonl" in file.name else read_items(file, recognises):
        if isinstance(record, Failure):
            yield record
        elif isinstance(record, dict):
            state.take(record)
    yield from lines.faults
    if state.misfits:
        yield Failure(file.location, f"{state.misfits:,} of its changes do not fit the session before them")
    live, requests = records_of(state.session, "requests"), state.all_requests()
    key = id_of(state.session, "sessionId") or digest(*(id_of(r, "requestId") or _prompt(r) for r in requests[:1]))
    log = Recorder(new_session(SOURCE, key, _workspace(file.folder.parent), file.location))
    log.time = time_of(state.session, "creationDate")
    log.session.updated = time_of(state.session, "lastMessageDate")
    live_ids = set(map(id, live))
    for n, request in enumerate(requests):
        log.time = time_of(request, "timestamp") or log.time
        removal = record_of(request, "shouldBeRemovedOnSend")
        is_undone = bool(request.get("isHidden") or (removal and "afterUndoStop" not in removal))
        log.withdrawn = id(request) not in live_ids or is_undone
        _read_request(log, lasting_id(id_of(request, "requestId"), _prompt(request), log.time, n), request)
    yield from log.finish(text_of(state.session, "customTitle", "computedTitle"))


class _State:
    """The session as its patches leave it, and the requests that they took out."""

    def __init__(self) -> None:
        self.session: Record = {}
        self.misfits = 0
        self._requests: dict[object, Record] = {}

    def take(self, record: Record) -> None:
        path = list_of(record, "k")
        if recognises(record) and not path:
            self.session = record_of(record, "v") or record
        else:
            try:
                self._patch(record, path)
            except (LookupError, TypeError, AttributeError):
                self.misfits += 1
        if len(path) <= 2:
            self._requests |= {id_of(r, "requestId") or id(r): r for r in records_of(self.session, "requests")}

    def all_requests(self) -> list[Record]:
        return list(self._requests.values())

    def _patch(self, patch: Record, path: list[Any]) -> None:
        holder: Any = self.session
        for step in path[:-1]:
            holder = holder[step]
        if patch["kind"] == _PUSH:
            items = (holder.get(path[-1]) if isinstance(holder, dict) else holder[path[-1]]) or []
            holder[path[-1]] = items[: patch.get("i")] + list_of(patch, "v")
        elif patch["kind"] in (_SET, _DELETE) and isinstance(path[-1], str if isinstance(holder, dict) else int):
            holder[path[-1]] = patch.get("v")
        else:
            self.misfits += 1


def _workspace(storage: Folder | None) -> str:
    """The folder that was open, which VS Code notes beside the sessions."""
    with suppress(BadInput, OSError):
        if storage and (note := storage.files.get("workspace.json")):
            return path_of(text_of(json_object(read_text(note)) or {}, "folder"))
    return ""


def _prompt(request: Record) -> str:
    return text_of(request, "message") or text_of(record_of(request, "message"), "text")


def _markdown(holder: Record, key: str) -> str:
    return text_of(holder, key) or text_of(record_of(holder, key), "value")


def _read_request(log: Recorder, key: str, request: Record) -> None:
    log.skip(*unread_fields("Copilot", request, ("message", "confirmation", "systemInitiatedLabel")))
    if any(request.get(mark) for mark in ("isSystemInitiated", "confirmation", "hiddenFromTranscript")):
        log.skip(INJECTED)  # a terminal's notice, or the words behind a button
    else:
        log.say(key, "user", _prompt(request))
    for n, variable in enumerate(records_of(record_of(request, "variableData"), "variables")):
        if variable.get("kind") == "paste":
            log.say(f"{key}/paste-{n}", "user", text_of(variable, "code"), "attachment", text_of(variable, "name"))
        else:
            log.skip(INJECTED)
    _Response(log, key).read(records_of(request, "response"))
    if record_of(record_of(request, "result"), "errorDetails"):
        log.skip(NOTICE)


class _Response:
    """Its text comes in pieces, between tool calls and the names of files."""

    def __init__(self, log: Recorder, key: str) -> None:
        self._log, self._key = log, key
        self._pieces: list[str] = []
        self._replies = 0

    def read(self, parts: list[Record]) -> None:
        # A call is listed again as its state changes, and the last listing has the result.
        calls = {id_of(part, "toolCallId"): part for part in parts}
        has_edits = any(part.get("kind") in _EDITS for part in parts)
        for n, part in enumerate(parts):
            form, call = text_of(part, "kind"), id_of(part, "toolCallId")
            if form != "toolInvocationSerialized":
                self._part(f"{self._key}/{n}", form, part)
            elif not call or calls[call] is part:
                self._pieces.append(_CALL_MARK)
                if not (has_edits and _EDIT_TOOL.search(text_of(part, "toolId")) and not _has_failed(part)):
                    self._call(f"{self._key}/{call or n}", part)
        self._end_reply()

    def _part(self, key: str, form: str, part: Record) -> None:
        log = self._log
        if form in ("", "markdownContent", "markdownVuln"):
            self._pieces.append(_markdown(part, "value") or _markdown(part, "content"))
        elif form == "inlineReference":
            target = record_of(part, "inlineReference")
            self._pieces.append(text_of(part, "name") or text_of(target, "name") or base_name(path_of(target)))
        elif form in _EDITS:
            self._pieces.append(_EDIT_MARK)
            edits = [edit for group in list_of(part, "edits") if isinstance(group, list) for edit in group]
            new = "\n".join(text_of(edit, "text") for edit in edits if isinstance(edit, dict))
            log.call(key, "edit", {"file_path": path_of(part.get("uri")), "new_string": new})
            log.result(key, "", failed=False)
        elif form == "questionCarousel":
            self._end_reply()
            log.say(key, "assistant", _markdown(part, "message"))
            answers = {} if part.get("autoReply") else record_of(part, "data")
            for n, question in enumerate(records_of(part, "questions")):
                worded = question | {"message": _markdown(question, "message")}
                log.ask(f"{key}/{n}", worded, _answer(question, answers.get(id_of(question, "id"))))
        elif form == "planReview":
            self._end_reply()
            log.say(key, "assistant", text_of(part, "content"), "artifact", text_of(part, "title"))
            log.say(f"{key}/feedback", "user", text_of(record_of(part, "data"), "feedback"))
        elif form not in _WORDLESS:
            log.skip(REASONING if form == "thinking" else NOTICE if form in _NOTICES else unknown("Copilot part", form))

    def _end_reply(self) -> None:
        passages = _EDIT_FENCE.sub(_CALL_MARK, "".join(self._pieces)).split(_CALL_MARK)
        text = paragraphs([passage.strip("\n") for passage in passages])
        self._log.say(f"{self._key}/reply-{self._replies}", "assistant", text)
        self._pieces, self._replies = [], self._replies + 1

    def _call(self, key: str, part: Record) -> None:
        data, details = record_of(part, "toolSpecificData"), record_of(part, "resultDetails")
        label = _markdown(part, "invocationMessage")
        given = {
            "command": text_of(record_of(data, "commandLine"), "userEdited", "original") or text_of(data, "command"),
            "path": path_of(link[1]) if (link := _LINK.search(label)) else "",
            "description": text_of(data, "description") or ("" if link else label),
            "todos": [
                todo | {"content": text_of(todo, "title"), "status": _status(todo)}
                for todo in records_of(data, "todoList")
            ],
        }
        tool = text_of(part, "toolId") or "tool"
        for trace in self._log.call(key, tool, given | record_of(data, "rawInput")):
            trace.agent = id_of(part, "toolCallId" if trace.action == "delegate" else "subAgentInvocationId")
        output = text_of(record_of(data, "terminalCommandOutput"), "text") or text_of(data, "result")
        output = output or "\n".join(text_of(piece, "value") for piece in records_of(details, "output"))
        has_ended = "exitCode" in record_of(data, "terminalCommandState") or data.get("kind") != "terminal"
        if _has_failed(part) or (has_ended and part.get("isComplete")):
            self._log.result(key, output.replace("\r\n", "\n"), failed=_has_failed(part))
        self._log.skip(*unread_fields("Copilot", record_of(part, "isConfirmed"), ()))


def _status(todo: Record) -> str:
    return text_of(todo, "status").replace("not-started", "pending").replace("-", "_")


def _has_failed(call: Record) -> bool:
    state = record_of(record_of(call, "toolSpecificData"), "terminalCommandState")
    is_refused = call.get("isConfirmed") is False or record_of(call, "isConfirmed").get("type") in (_DENIED, _SKIPPED)
    return is_refused or bool(state.get("exitCode") or record_of(call, "resultDetails").get("isError"))


def _answer(question: Record, answer: object) -> list[object]:
    if not isinstance(answer, dict):
        return [answer]
    labels = {text_of(option, "value"): text_of(option, "label") for option in records_of(question, "options")}
    chosen = [
        value for value in (answer.get("selectedValue"), *list_of(answer, "selectedValues")) if isinstance(value, str)
    ]
    return [*(labels.get(value) or value for value in chosen), answer.get("freeformValue")]
