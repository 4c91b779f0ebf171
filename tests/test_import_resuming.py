"""Codex's, Gemini's and dsh's transcripts are read on from where they stood, and end as if they had been read whole."""

import pytest
from importing import Read, write
from support import NOW
from test_import_agents import call, event, item, record, result, rollout, stored

from palace.formats.store.core import Store
from palace.pipeline.record.intake import Intake


def turn(n, *more):
    started = [event("task_started", turn_id=f"turn-{n}")] if n else []
    return [*started, event("user_message", "Go on"), *more, event("agent_message", f"Done {n}")]


def said(n, role, text, **fields):
    return {"id": f"m{n}", "timestamp": f"2026-03-02T10:00:{n:02d}Z", "type": role, "content": text, **fields}


def launched(n):
    notice = "<task-notification><task-id>a1</task-id><status>completed</status><result>It is the fuse.</result>"
    return [
        record(n, "assistant", call("Agent", description="Look", prompt="Find it")),
        record(n + 1, "user", result("Async agent launched successfully."), toolUseResult={"agentId": "a1"}),
        record(n + 2, "user", "Meanwhile, sweep"),
        record(n + 3, "assistant", "Swept."),
        record(n + 4, "user", f"{notice}</task-notification>"),
    ]


def dsh_turn(n, *more):
    def message(role, text):
        return f"{role}/message", {"content": [{"type": "text", "text": text}], "source": {"kind": role}}

    events = [
        ("turn/start", {}),
        message("user", "Go on" if n > 1 else "Start here"),
        *more,
        message("assistant", f"Done {n}"),
    ]
    return [{"type": form, "time": 1779098400000 + n * 60_000, "data": data} for form, data in events]


DSH_CALL = "tool/call", {"callId": "c", "name": "bash", "arguments": '{"command": "make"}'}
DSH_LATE_RESULT = "tool/result", {"callId": "c", "content": [{"text": "no rule"}], "isError": True}
RAN = item("CommandExecution", id="e", command=["ls"], exit_code=0)
TRANSCRIPTS = {
    "codex": rollout(*turn(1), *turn(2, RAN), event("thread_rolled_back", num_turns=2), *turn(3), *turn(4)),
    "codex with no turn ids": rollout(*turn(0), *turn(0, RAN), *turn(0)),
    "gemini": [
        {"sessionId": "g", "projectHash": "a"},
        *(said(1, "user", "One"), said(2, "gemini", "Ha"), said(2, "gemini", "Half")),
        *(said(3, "user", "Two"), said(4, "gemini", "", toolCalls=[{"name": "glob", "status": "success"}])),
        *(said(5, "user", "Three"), said(2, "gemini", "Half and whole"), {"$rewindTo": "m3"}),
        *(said(6, "user", "Four"), said(7, "gemini", "Yes"), said(8, "user", "Go on"), said(9, "gemini", "Done 4")),
    ],
    "dsh": [
        {"type": "session", "id": "d", "createdAt": 1779098400000},
        *(*dsh_turn(1), *dsh_turn(2, DSH_CALL), *dsh_turn(3, DSH_LATE_RESULT), *dsh_turn(4)),
    ],
    "claude code with a late report": [record(1, "user", "Why is it cold?"), *launched(2)],
}


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_mined_at_every_line_it_ends_as_if_mined_whole(tmp_path, name):
    lines, found = TRANSCRIPTS[name], []
    for ends in (range(1, len(lines) + 1), [len(lines)]):
        with Store(tmp_path / str(len(ends)), NOW, create=True) as store, store.writer():
            read = None
            for end in ends:
                read = Read(write(tmp_path / "a.jsonl", lines[:end]), after=read)
                Intake(store).take(read.chats)
            found.append((stored(store), store.db.execute("SELECT id, title, project FROM conversations").fetchall()))
    assert found[0] == found[1]


@pytest.mark.parametrize("name", ["codex", "gemini", "dsh"])
def test_only_the_latest_turn_is_read_again(tmp_path, name):
    first = Read(write(tmp_path / "a.jsonl", TRANSCRIPTS[name][:-1]))
    assert Read(write(tmp_path / "a.jsonl", TRANSCRIPTS[name]), after=first).texts == ["Go on", "Done 4"]


def test_a_background_agent_s_result_is_its_report(cli, tmp_path):
    cli("mine", write(tmp_path / "a.jsonl", TRANSCRIPTS["claude code with a late report"]))
    found = cli("export", "events").out
    assert "It is the fuse" in found and "launched" not in found
