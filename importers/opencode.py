"""OpenCode's sessions, from opencode.db in either of its layouts or from the JSON of `opencode export`."""

import re
import sqlite3
from base64 import b64decode
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from palace.formats.ids import digest
from palace.formats.records import Failure, Item
from palace.importers.common.databases import json_object, opened_database, table_names
from palace.importers.common.fields import Record, id_of, list_of, paragraphs, record_of, records_of, text_of, time_of
from palace.importers.common.json_items import read_items
from palace.importers.common.outcomes import INJECTED, NOTICE, REASONING, SUMMARY, guarded, unknown, unread_fields
from palace.importers.common.recorder import Recorder
from palace.importers.common.sessions import new_session
from palace.importers.common.tree import File

SOURCE = "opencode"

_WORDLESS = (
    *("step-start", "step-finish", "snapshot", "patch", "agent", "retry", "compaction"),
    *("agent-switched", "model-switched", "location-switched", "idle"),
)
_MACHINE = {"reasoning": REASONING, **dict.fromkeys(("synthetic", "system", "skill", "subtask"), INJECTED)}
_FEEDBACK = "this specific tool call with the following feedback: "
_UNTITLED = re.compile(r"(?:New|Child) session - \d{4}-")


def recognises(record: Record) -> bool:
    return "messages" in record and text_of(record_of(record, "info"), "id").startswith("ses")


def has_tables(tables: set[str]) -> bool:
    return {"session", "message", "part"} <= tables or {"session_v2", "session_message"} <= tables


def read_export(file: File) -> Iterator[Item]:
    for item in read_items(file, recognises):
        if isinstance(item, Failure):
            yield item
        elif isinstance(item, dict):
            messages = [(record_of(m, "info") or m) | {"parts": m.get("parts")} for m in records_of(item, "messages")]
            head = record_of(item, "info")
            yield from _read_session(head, id_of(head, "parentID"), messages, file.location)


def read_database(file: File) -> Iterator[Item]:
    with opened_database(file) as db:
        tables = table_names(db)
        rows: dict[str, Record] = {}
        for table in sorted(tables & {"session", "session_v2"}):  # a session that was moved is in both
            rows |= {
                row["id"]: dict(row) | {"is_v2": table != "session"} for row in db.execute(f"SELECT * FROM {table}")
            }
        for key, row in rows.items():
            items = _read_rows(db, tables, row, _ancestor(rows, key), file.location)
            yield from guarded(items, file.location, f"session {key}")


def _ancestor(rows: dict[str, Record], key: str) -> str:
    """The session that the user started, if this one is a subagent's."""
    chain = [key]
    while (parent := id_of(rows.get(chain[-1], {}), "parent_id")) and parent not in chain:
        chain.append(parent)
    return chain[-1] if len(chain) > 1 else ""


def _read_rows(db: sqlite3.Connection, tables: set[str], row: Record, parent: str, origin: str) -> Iterator[Item]:
    damaged: list[Failure] = []

    def select(table: str, order: str) -> list[Record]:
        found = []
        query = f"SELECT * FROM {table} WHERE session_id = ? ORDER BY {order}"
        for columns in db.execute(query, (row["id"],)) if table in tables else ():
            if (data := json_object(columns["data"])) is None:
                damaged.append(Failure(origin, f"{table} {columns['id']}: not valid JSON"))
            else:
                found.append(data | {name: value for name, value in dict(columns).items() if name != "data"})
        return found

    messages = select("session_message", "seq") if row["is_v2"] else []
    if not messages:
        by_id: dict[str, Record] = {
            message["id"]: message | {"parts": []} for message in select("message", "time_created, id")
        }
        for part in select("part", "id"):
            by_id.get(part["message_id"], {"parts": []})["parts"].append(part)
        messages = list(by_id.values()) or select("session_message", "time_created, id")
    yield from damaged
    head = row | {"revert": json_object(row.get("revert")), "time": {"updated": row.get("time_updated")}}
    yield from _read_session(head, parent, messages, origin)


def _read_session(head: Record, parent: str, messages: list[Record], origin: str) -> Iterator[Item]:
    """A fork copies messages under new ids but with their old times, so they are known by those times."""
    own, folder = id_of(head, "id"), text_of(head, "directory") or text_of(record_of(head, "location"), "directory")
    log = Recorder(new_session(SOURCE, parent or own, "" if parent else folder, origin), own if parent else "")
    log.session.updated = None if parent else time_of(record_of(head, "time"), "updated")
    first = next((m for m in messages if text_of(m, "role", "type") == "user"), {})
    opening = text_of(first, "text") or next((text_of(part, "text") for part in records_of(first, "parts")), "")
    family = own if parent else digest(_created(first) or own, opening)
    seen: Counter[str] = Counter()
    for message in messages:
        log.time = time_of(record_of(message, "time"), "created") or log.time
        if (name := id_of(message, "id")) and name == id_of(record_of(head, "revert"), "messageID"):
            log.withdrawn = True
        key = f"{family}/{_created(message) or name}/{text_of(message, 'role', 'type')}"
        seen[key] += 1
        _read_message(log, f"{key}/{seen[key]}", message)
    title = text_of(head, "title")
    yield from log.finish("" if _UNTITLED.match(title) else title)


def _created(message: Record) -> str:
    return id_of(record_of(message, "time"), "created")


def _read_message(log: Recorder, key: str, message: Record) -> None:
    form = text_of(message, "role", "type")
    if message.get("summary") is True or form == "compaction":
        log.skip(SUMMARY)
    elif form == "shell":
        log.say(key, "user", f"! {text_of(message, 'command')}")
        log.call(key, "shell", message)
        if "exit" in message:
            log.result(key, text_of(record_of(message, "output"), "output"), failed=bool(message["exit"]))
    elif form in ("user", "assistant"):
        _read_parts(log, key, message, form == "user")
    elif form not in _WORDLESS:
        log.skip(_MACHINE.get(form) or unknown("OpenCode message", form))


def _read_parts(log: Recorder, key: str, message: Record, is_prompt: bool) -> None:
    parts = records_of(message, "parts") or records_of(message, "content")
    texts, files = [text_of(message, "text")], records_of(message, "files")
    log.skip(*unread_fields("OpenCode", message, ("text", "system")))
    for part in parts:
        form = text_of(part, "type")
        if form == "text" and (part.get("synthetic") or part.get("ignored")):
            log.skip(INJECTED)
        elif form == "text":
            texts.append(text_of(part, "text"))
        elif form == "file":
            files.append(part)
        elif form not in (*_WORDLESS, "tool"):
            log.skip(_MACHINE.get(form) or unknown("OpenCode part", form))
    images = ["[image]" for file in files if text_of(file, "mime").startswith("image/")]
    log.say(key, "user" if is_prompt else "assistant", paragraphs([*texts, *images]))
    for n, file in enumerate(files if is_prompt else ()):
        log.say(f"{key}/file-{n}", "user", _pasted(file), "attachment", text_of(file, "filename", "name"))
    for n, call in enumerate(part for part in parts if part.get("type") == "tool"):
        _read_call(log, f"{key}/call-{n}", text_of(call, "tool", "name"), record_of(call, "state"))
    if message.get("error"):
        log.skip(NOTICE)


def _pasted(file: Record) -> str:
    """The text of a file that came in the message itself. One that is only mentioned is named in the prompt."""
    header, _, body = text_of(file, "url", "uri").partition(",")
    if header.startswith("data:text/"):
        with suppress(ValueError):
            return b64decode(body).decode(errors="replace") if header.endswith(";base64") else unquote(body)
    return ""


def _read_call(log: Recorder, key: str, tool: str, state: Record) -> None:
    given, metadata = record_of(state, "input"), record_of(state, "metadata")
    error = text_of(state, "error") or text_of(record_of(state, "error"), "message")
    if tool == "question":
        answers = list_of(metadata, "answers")
        for n, question in enumerate(records_of(given, "questions")):
            log.ask(f"{key}/{n}", question, answers[n] if n < len(answers) and isinstance(answers[n], list) else ())
        return
    for trace in log.call(key, tool, given):
        if trace.action == "delegate":
            trace.agent = id_of(metadata, "sessionId", "sessionID")
    if state.get("status") in ("completed", "error"):
        output = text_of(state, "output") or "\n".join(text_of(part, "text") for part in records_of(state, "content"))
        log.result(key, error or output, failed=state["status"] == "error" or bool(metadata.get("exit")))
    if error.startswith("The user rejected"):
        log.say(f"{key}/feedback", "user", error.partition(_FEEDBACK)[2])
