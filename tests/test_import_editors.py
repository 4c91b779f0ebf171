"""The sessions of dsh, Copilot Chat, Cursor and OpenCode."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
import zstandard
from importing import Read, write
from support import SAMPLES

DSH = next(SAMPLES.glob("dsh/**/session.jsonl"))
CURSOR = next(SAMPLES.glob("cursor/**/*.jsonl"))
OPENCODE = json.loads((SAMPLES / "opencode/session.json").read_text(encoding="utf-8"))
START = 1_779_000_000_000


def said(read):
    return [(m.role, m.kind, m.text) for m in read.messages if not m.superseded]


def blocks(text):
    return [{"type": "text", "text": text}]


def dsh_log(path, events, **head):
    lines = [{"type": form, "seq": n, "time": START + n, "data": data} for n, (form, data) in enumerate(events)]
    return write(path, [{"type": "session", "id": "main", "createdAt": START, **head}, *lines])


def dsh_prompt(text):
    return "user/message", {"content": blocks(text), "source": {"kind": "user"}}


def dsh_call(tool, given, output):
    result = {"message": {"content": [{"toolCallId": tool, "content": blocks(output)}]}}
    return ("tool/call", {"callId": tool, "name": tool, "arguments": json.dumps(given)}), ("tool/result", result)


def test_dsh_reads_a_frame_for_each_line_like_plain_text(tmp_path):
    frames = b"".join(map(zstandard.compress, DSH.read_bytes().splitlines(keepends=True)))
    assert Read(write(tmp_path / "session.jsonl.zstd", frames).parent).plain() == Read(DSH).plain()


def test_dsh_keeps_plans_feedback_and_failures_but_not_palaces_own_results(tmp_path):
    events = [
        ("command/run", {"name": "plan", "args": " Add a flag"}),
        dsh_prompt("Add a flag"),
        *dsh_call("exit_plan_mode", {"plan": "# Steps"}, "The user chose to keep planning; their feedback: Shorter"),
        *dsh_call("pwsh", {"command": "make"}, "no rule\n[exit code: 2]"),
        *dsh_call("mcp__palace__palace_search", {"query": "flag"}, "old memories"),
        ("voice/note", {}),
    ]
    read = Read(dsh_log(tmp_path / "session.jsonl", events))
    assert said(read) == [
        ("user", "speech", "Add a flag"),
        ("assistant", "artifact", "# Steps"),
        ("user", "speech", "Shorter"),
    ]
    assert [(t.tool, t.action, t.target, t.status) for t in read.traces] == [("pwsh", "run", "make", "error")]
    assert read.skipped == ["unknown dsh event voice_note"]


def test_a_dsh_subagent_gives_only_its_own_calls_to_its_parent(tmp_path):
    events = [
        *dsh_call("bash", {"command": "inherited"}, ""),
        dsh_prompt("Look"),
        *dsh_call("read", {"file_path": "a"}, ""),
    ]
    dsh_log(tmp_path / "middle/session.jsonl", [], id="middle", parentSession="main", delegationDepth=1)
    head = {"id": "child", "parentSession": "middle", "origin": "subagent", "seedLength": 2}
    read = Read(dsh_log(tmp_path / "child/session.jsonl", events, **head))
    assert (read.chats[0].id, read.messages, read.skipped) == ("main", [], ["subagent's own talk"])
    assert [(trace.target, trace.agent) for trace in read.traces] == [("a", "child")]


def copilot(tmp_path, *requests):
    session = {"sessionId": "s", "creationDate": START, "requests": list(requests)}
    write(tmp_path / "hash/workspace.json", {"folder": "file:///c%3A/code/my%20app"})
    return Read(write(tmp_path / "hash/chatSessions/s.json", session))


def test_copilot_keeps_answers_and_plans_but_not_what_buttons_and_terminals_send(tmp_path):
    question = {"id": "q", "title": "Which port?", "options": [{"label": "The usual", "value": "80"}]}
    response = [
        {"value": "First a question."},
        {
            "kind": "questionCarousel",
            "questions": [question],
            "data": {"q": {"selectedValue": "80", "freeformValue": "or 81"}},
        },
        {"kind": "planReview", "title": "Plan", "content": "1. Listen", "data": {"feedback": "Add TLS"}},
        {"kind": "hologram"},
    ]
    read = copilot(
        tmp_path,
        {"message": "Serve it", "response": response},
        {"message": {"text": '@agent Continue: "Continue to iterate?"'}, "confirmation": "Continue"},
        {"message": {"text": "[Terminal finished]"}, "isSystemInitiated": True, "response": [{"value": "Done."}]},
    )
    assert [text for role, _, text in said(read) if role == "user"] == ["Serve it", "The usual\nor 81", "Add TLS"]
    assert read.texts[1:3] == ["First a question.", "Which port?\n- The usual"]
    assert ("assistant", "artifact", "1. Listen") in said(read) and read.texts[-1] == "Done."
    assert (read.chats[0].wing, read.skipped) == (
        "my app",
        ["unknown Copilot part hologram", "text that a service or client added"],
    )


def test_copilot_gives_each_edit_and_command_one_trace(tmp_path):
    call = {"kind": "toolInvocationSerialized", "toolId": "run_in_terminal", "toolCallId": "c", "isComplete": True}
    terminal = {"kind": "terminal", "commandLine": {"original": "pytest"}}
    ended = terminal | {"terminalCommandState": {"exitCode": 1}, "terminalCommandOutput": {"text": "1 failed\r\n"}}
    response = [
        {"value": "Testing."},
        call | {"toolSpecificData": terminal},
        call | {"toolSpecificData": ended},
        call | {"toolId": "copilot_replaceString", "toolCallId": "d"},
        {"value": "\n```\n"},
        {"kind": "textEditGroup", "uri": {"path": "/app/a.py"}, "edits": [[{"text": "x = 2"}]]},
        {"value": "\n```\n"},
        {"value": "Fixed:\n```\nx = 2\n```"},
    ]
    read = copilot(tmp_path, {"message": "Fix it", "response": response})
    assert read.texts == ["Fix it", "Testing.\n\nFixed:\n```\nx = 2\n```"]
    assert [(t.action, t.target, t.status, t.output) for t in read.traces] == [
        ("run", "pytest", "error", "1 failed"),
        ("edit", "/app/a.py", "ok", ""),
    ]


def test_copilot_keeps_code_blocks_on_both_sides_of_a_call(tmp_path):
    call = {"kind": "toolInvocationSerialized", "toolId": "copilot_readFile"}
    read = copilot(tmp_path, {"message": "Go", "response": [{"value": "```\na\n```"}, call, {"value": "```\nb\n```"}]})
    assert read.texts[1] == "```\na\n```\n\n```\nb\n```"


def test_a_copilot_patch_that_does_not_fit_costs_only_itself(tmp_path):
    lines = [
        {"kind": 0, "v": {"creationDate": START, "requests": [{"message": "Hello"}]}},
        {"kind": 1, "k": ["requests", 7, "result"], "v": {}},
        {"kind": 2, "k": ["requests", 0, "response"], "v": [{"value": "Hi"}]},
    ]
    read = Read(write(tmp_path / "s.jsonl", lines))
    assert (read.texts, read.causes) == (["Hello", "Hi"], ["1 of its changes do not fit the session before them"])


def cursor_line(role, text, *calls):
    return {"role": role, "message": {"content": [*blocks(text), *({"type": "tool_use", **call} for call in calls)]}}


def test_a_cursor_subagent_works_within_the_turn_that_started_it(tmp_path):
    task = {"name": "Task", "input": {"description": "Look", "prompt": "Find the bug"}}
    lines = [
        cursor_line("user", "<user_info>linux</user_info>"),
        cursor_line("user", "Go"),
        cursor_line("assistant", "", task),
        cursor_line("user", "<user_query>Go</user_query>"),
    ]
    write(tmp_path / "chat/chat.jsonl", lines)
    grep = {"name": "Grep", "input": {"pattern": "bug"}}
    inner = [cursor_line("user", "<user_query>\nFind the bug\n</user_query>"), cursor_line("assistant", "Found", grep)]
    write(tmp_path / "chat/subagents/x.jsonl", inner)
    read = Read(tmp_path / "chat")
    delegate, search = read.traces
    assert (read.texts, {chat.id for chat in read.chats}) == (["Go", "Go"], {"chat"})
    assert read.messages[0].id != read.messages[1].id
    assert delegate.agent == search.agent and delegate.order < search.order < read.messages[1].order


def cursor_database(path):
    """The sample's chat as the editor keeps it, and a damaged one."""
    call = {"name": "read_file_v2", "status": "completed", "params": '{"targetFile": "sprout/alerts/rules.py"}'}
    bubbles = [
        {"type": 1, "text": "What does is_dry return for an empty list?", "createdAt": "2026-05-20T08:30:12Z"},
        {"type": 2, "text": "Let me look.", "thinking": {"text": "Hm."}},
        {"type": 2, "toolFormerData": call},
        {"type": 2, "text": "It returns False."},
    ]
    head = {"name": "Empty lists", "fullConversationHeadersOnly": [{"bubbleId": f"b{n}"} for n in range(4)]}
    rows = {f"bubbleId:{CURSOR.stem}:b{n}": json.dumps(bubble) for n, bubble in enumerate(bubbles)}
    rows |= {
        f"composerData:{CURSOR.stem}": json.dumps(head).encode(),
        "composerData:gone": None,
        "composerData:bad": "{",
    }
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE cursorDiskKV (key TEXT PRIMARY KEY, value BLOB)")
        db.executemany("INSERT INTO cursorDiskKV VALUES (?, ?)", rows.items())
    return path


@pytest.mark.parametrize("step", [1, -1])
def test_a_cursor_chat_in_both_places_is_kept_once(cli, store, tmp_path, step):
    database = cursor_database(tmp_path / "state.vscdb")
    report = cli("mine", *[database, CURSOR][::step], "--json").json()
    assert (report["added"], report["messages"]) == (1, 2)
    assert [failure["cause"] for failure in report["failed"]] == ["chat bad: not valid JSON"]
    assert [tuple(row) for row in store.db.execute("SELECT action, status FROM traces")] == [("read", "ok")]
    assert tuple(store.db.execute("SELECT title, source_wing FROM conversations").fetchone()) == (
        "Empty lists",
        "sprout",
    )


def opencode_database(path):
    db = sqlite3.connect(path, isolation_level=None)
    db.executescript("""
        PRAGMA journal_mode = WAL;
        CREATE TABLE session (id, parent_id, directory, title, time_updated, revert);
        CREATE TABLE message (id, session_id, time_created, data);
        CREATE TABLE part (id, message_id, session_id, data);
    """)
    add_session(db, OPENCODE["info"]["id"], OPENCODE["messages"])
    return db


def add_session(db, key, messages, parent=None, revert=None):
    head = OPENCODE["info"]
    row = (key, parent, head["directory"], head["title"], head["time"]["updated"], revert and json.dumps(revert))
    db.execute("INSERT INTO session VALUES (?, ?, ?, ?, ?, ?)", row)
    for n, message in enumerate(messages):
        db.execute("INSERT INTO message VALUES (?, ?, ?, ?)", (f"{key}-{n}", key, n, json.dumps(message["info"])))
        parts = [(k, f"{key}-{n}", key, json.dumps(part)) for k, part in enumerate(message["parts"])]
        db.executemany("INSERT INTO part VALUES (?, ?, ?, ?)", parts)


def opencode_message(role, second, *parts, **info):
    return {"info": {"role": role, "time": {"created": START + second * 1000}, **info}, "parts": list(parts)}


def test_opencodes_database_reads_like_its_export_and_is_left_alone(tmp_path):
    (folder := tmp_path / "odd ?#% name/opencode").mkdir(parents=True)
    opencode_database(folder / "opencode.db").close()
    write(folder / "tool-output/notes.md", "Not a chat.")
    before = {file: file.read_bytes() for file in folder.iterdir() if file.is_file()}
    for path in (folder, shutil.make_archive(tmp_path / "copy", "zip", folder.parent)):
        assert Read(path).plain() == Read(SAMPLES / "opencode").plain()
    assert {file: file.read_bytes() for file in folder.iterdir() if file.is_file()} == before


def test_rows_that_a_running_opencode_has_only_logged_are_found_and_a_fork_adds_only_its_own(cli, tmp_path):
    with closing(opencode_database(tmp_path / "opencode.db")) as db:
        assert cli("mine", tmp_path / "opencode.db", "--json").json()["messages"] == 2
        add_session(db, "ses_fork", [*OPENCODE["messages"], opencode_message("user", 10**6, *blocks("And is_wet?"))])
        assert cli("mine", "--json").json()["messages"] == 1


def test_opencode_keeps_answers_and_refusals_but_not_summaries_or_subagents(tmp_path):
    asked = {"input": {"questions": [{"question": "Tabs?"}]}, "metadata": {"answers": [["Never"]]}}
    refusal = "The user rejected permission to use this specific tool call with the following feedback: Use trash"
    refused = {"status": "error", "input": {"command": "rm a"}, "error": refusal}
    edit = {"status": "completed", "input": {"filePath": "a.py", "oldString": "1", "newString": "2"}}
    messages = [
        opencode_message("user", 0, *blocks("Tidy"), {"type": "file", "url": "data:text/plain;base64,bG9n"}),
        opencode_message("assistant", 1, {"type": "tool", "tool": "question", "state": asked}),
        opencode_message("assistant", 2, {"type": "tool", "tool": "bash", "state": refused}),
        opencode_message("assistant", 3, *blocks("So far we tidied."), summary=True),
        opencode_message("user", 4, *blocks("Undone")),
    ]
    inner = [opencode_message("user", 1, *blocks("Edit a.py"), {"type": "tool", "tool": "edit", "state": edit})]
    with closing(opencode_database(tmp_path / "opencode.db")) as db:
        db.execute("DELETE FROM session")
        add_session(db, "main", messages, revert={"messageID": "main-4"})
        add_session(db, "child", inner, parent="main")
    read = Read(tmp_path / "opencode.db")
    assert read.texts == ["Tidy", "log", "Tabs?", "Never", "Use trash"]
    assert (read.messages[1].kind, {chat.id for chat in read.chats}) == ("attachment", {"main"})
    assert [(t.target, t.detail, t.status, t.agent) for t in read.traces] == [
        ("rm a", "", "error", ""),
        ("a.py", "1 → 2", "ok", "child"),
    ]


def test_a_session_that_opencode_moved_to_its_newer_tables_keeps_its_ids(tmp_path):
    call = {"type": "tool", "name": "grep", "state": {"status": "completed", "input": {"pattern": "def is_dry"}}}
    call["state"]["content"] = blocks("sprout/alerts/rules.py:6")
    moved = [{"text": "Where is is_dry defined?"}, {"content": [call]}, {"content": blocks("In rules.py, on line 6.")}]
    with closing(opencode_database(tmp_path / "opencode.db")) as db:
        db.executescript("""
            CREATE TABLE session_v2 AS SELECT * FROM session;
            CREATE TABLE session_message (id, session_id, type, seq, time_created, data);
            DELETE FROM part;
        """)
        for n, (old, new) in enumerate(zip(OPENCODE["messages"], moved, strict=True)):
            row = (
                n,
                OPENCODE["info"]["id"],
                old["info"]["role"],
                n,
                n,
                json.dumps(new | {"time": old["info"]["time"]}),
            )
            db.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?)", row)
    read, export = Read(tmp_path / "opencode.db"), Read(SAMPLES / "opencode")
    assert (read.messages, read.traces) == (export.messages, export.traces)


def test_a_damaged_database_is_named(tmp_path):
    assert Read(write(tmp_path / "opencode.db", b"\x01" * 5000)).causes == [
        "not a readable database (file is not a database)"
    ]
