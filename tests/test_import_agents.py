"""The transcripts of Claude Code, Codex CLI and Gemini CLI."""

import json
import uuid

import pytest
import zstandard
from importing import Read, write

from palace.importers.common.prompts import typed_text
from palace.importers.common.repository import repository_root, wing_of
from palace.importers.common.tool_calls import clipped, headline
from palace.pipeline.record.intake import Intake


def record(n, role, content, *, parent=None, session="s1", reply=None, **fields):
    return {
        "type": role,
        "uuid": str(uuid.UUID(int=n)),
        "parentUuid": str(uuid.UUID(int=n - 1 if parent is None else parent)),
        "sessionId": session,
        "cwd": "/srv/kiln",
        "timestamp": f"2026-03-02T10:00:{n:02d}Z",
        "message": {"id": reply, "role": role, "content": content},
        **fields,
    }


def call(name, key="t1", **given):
    return [{"type": "tool_use", "id": key, "name": name, "input": given}]


def result(text, key="t1", *, failed=False):
    return [{"type": "tool_result", "tool_use_id": key, "content": text, "is_error": failed}]


CHAT = [
    record(1, "user", "Light the kiln"),
    record(2, "assistant", "Lit."),
    record(3, "user", "Check it"),
    record(4, "assistant", "Looking.", reply="m1"),
    record(5, "assistant", call("Bash", command="probe"), reply="m1"),
    record(6, "user", result("no probe", failed=True)),
    record(7, "assistant", "It is cold.", reply="m1"),
    record(8, "user", "Check it slowly", parent=2),
    record(9, "assistant", "Warm."),
    record(10, "user", "Never mind", parent=0),
]


def stored(store):
    messages = store.db.execute("SELECT text, ord, superseded FROM messages WHERE NOT replaced ORDER BY ord").fetchall()
    return messages, store.db.execute("SELECT key, ord, status, output FROM traces").fetchall()


def test_a_growing_transcript_resumes_at_its_last_prompt(tmp_path):
    first = Read(write(tmp_path / "a.jsonl", CHAT[:5]))
    again = Read(write(tmp_path / "a.jsonl", CHAT[:7]), after=first)
    assert again.texts == ["Check it", "Looking.\n\nIt is cold."]
    assert [(t.id, t.status, t.output) for t in again.traces] == [(first.traces[0].id, "error", "no probe")]


def test_a_transcript_mined_at_every_stage_ends_as_one_mined_whole(store, tmp_path):
    data, read = write(tmp_path / "a.jsonl", CHAT).read_bytes(), None
    for end in [*range(400, len(data), 131), len(data)]:
        read = Read(write(tmp_path / "a.jsonl", data[:end]), after=read)
        assert read.failures == []
        with store.writer():
            Intake(store).take(read.chats)
    whole = Read(tmp_path / "a.jsonl")
    assert whole.texts == ["Never mind"]
    assert stored(store)[0] == [(m.text, m.order, m.superseded) for m in whole.messages]
    assert [row[1:] for row in stored(store)[1]] == [(t.order, t.status, t.output) for t in whole.traces]


def test_a_rewritten_transcript_is_read_from_its_start(tmp_path):
    first = Read(write(tmp_path / "a.jsonl", CHAT[:4]))
    changed = [record(1, "user", "Light the fire"), *CHAT[1:5]]
    assert Read(write(tmp_path / "a.jsonl", changed), after=first).texts[0] == "Light the fire"


def test_a_fork_or_a_repeat_stores_shared_history_once(cli, tmp_path):
    write(tmp_path / "x/a.jsonl", CHAT[:2] * 2)
    write(tmp_path / "x/b.jsonl", [{**line, "sessionId": "s2"} for line in CHAT[:3]])
    assert cli("mine", tmp_path / "x", "--json").json()["messages"] == 3


def test_a_bad_line_costs_only_itself_and_u2028_ends_none(tmp_path):
    lines = [json.dumps(line, ensure_ascii=False) for line in (record(1, "user", "a\u2028b"), CHAT[1])]
    read = Read(write(tmp_path / "a.jsonl", f'{lines[0]}\n{{"oops\n{lines[1]}\n{{"unfinished'))
    assert (read.texts, read.causes) == (["a\u2028b", "Lit."], ["line 2: not valid JSON"])


@pytest.mark.parametrize("shape", [json.dumps, lambda lines: "\n".join(json.dumps(x, indent=2) for x in lines)])
def test_a_reformatted_transcript_reads_the_same(tmp_path, shape):
    assert Read(write(tmp_path / "b.jsonl", shape(CHAT))).plain() == Read(write(tmp_path / "a.jsonl", CHAT)).plain()


def queued(**fields):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Also this", **fields}}


@pytest.mark.parametrize(
    ("line", "typed"),
    [
        (record(1, "user", "<system-reminder>a\n\nb</system-reminder>\nHi"), "Hi"),
        (record(1, "user", "Hi <palace-memory>2026-01-01 old</palace-memory>"), "Hi"),
        (record(1, "user", "Why `<bash-stdout>x</bash-stdout>`?"), "Why `<bash-stdout>x</bash-stdout>`?"),
        (record(1, "user", "<system-reminder> is unclosed"), "<system-reminder> is unclosed"),
        (record(1, "user", "<command-args>the bug</command-args>\n <command-name>/fix</command-name>"), "/fix the bug"),
        (record(1, "user", "<bash-input>ls</bash-input>"), "! ls"),
        (record(1, "user", "[Request interrupted by user for tool use]"), ""),
        (record(1, "user", "Summary", isCompactSummary=True), ""),
        (record(1, "user", "Caveat", isMeta=True), ""),
        (record(1, "user", "Do this", isSidechain=True), ""),
        (queued(commandMode="prompt"), "Also this"),
        (queued(commandMode="prompt", origin={"kind": "task-notification"}), ""),
        ({"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["memory"]}}, ""),
    ],
)
def test_only_what_the_person_typed_is_theirs(line, typed):
    assert typed_text(line) == typed


def test_what_palace_itself_said_is_not_mined_back(tmp_path):
    lines = [
        record(1, "assistant", call("mcp__palace__search", query="kiln")),
        record(2, "user", result("old memory")),
        record(3, "assistant", call("Bash", "t2", command="palace wake-up")),
        record(4, "user", result("old memory", "t2")),
    ]
    assert [(t.tool, t.output) for t in Read(write(tmp_path / "a.jsonl", lines)).traces] == [("Bash", "")]


def test_a_subagent_in_the_main_file_gives_traces_under_its_delegation(tmp_path):
    lines = [
        record(1, "assistant", call("Task", description="Look", prompt="Find it")),
        record(2, "user", "Find it", isSidechain=True),
        record(3, "assistant", call("Grep", "t2", pattern="it"), isSidechain=True),
    ]
    read = Read(write(tmp_path / "a.jsonl", lines))
    assert read.texts == []
    assert read.traces[0].agent == read.traces[1].agent != ""


def test_an_agent_s_home_gives_only_its_transcripts_and_notes(tmp_path):
    home = tmp_path / ".claude"
    write(home / "projects/-srv-kiln/s1.jsonl", CHAT[:1])
    write(home / "projects/-srv-kiln/memory/MEMORY.md", "Fires at cone 6.")
    write(home / "projects/-srv-kiln/s1/subagents/agent-acompact-1.jsonl", CHAT[1:2])
    for name in ("CLAUDE.md", "plugins/a/README.md", "projects/-srv-kiln/s1/tool-results/a.txt"):
        write(home / name, "Not a chat.")
    assert [(m.kind, m.text) for m in Read(home).messages] == [
        ("speech", "Light the kiln"),
        ("memory", "Fires at cone 6."),
    ]


def test_the_wing_is_the_repository_and_a_worktree_shares_it(tmp_path):
    (tmp_path / "kiln/.git").mkdir(parents=True)
    write(tmp_path / "fix/.git", f"gitdir: {tmp_path}/kiln/.git/worktrees/fix\n")
    assert repository_root(f"{tmp_path}/kiln/src/deep") == f"{tmp_path}/kiln"
    assert [wing_of(root) for root in (f"{tmp_path}/fix", "C:\\code\\kiln", "/home/ana")] == ["kiln", "kiln", ""]


def test_cuts_leave_no_part_of_a_word_or_of_a_key():
    secret = "x" * 90
    assert "x" not in clipped(f"set KEY={secret} && run {secret} now", 100) + headline(f"my key is {secret}")
    key = "\n".join(
        ["-----BEGIN " + "PRIVATE KEY-----", *["xxxx"] * 99, "-----END " + "PRIVATE KEY-----", "done", "ok"]
    )
    assert "x" not in clipped(key, 200)


def rollout(*payloads, key="r1", hour=10, **meta):
    payloads = [("session_meta", {"id": key, "cwd": "/srv/kiln", **meta}), *payloads]
    return [
        {"timestamp": f"2026-03-02T{hour}:00:{n:02d}Z", "type": t, "payload": p} for n, (t, p) in enumerate(payloads)
    ]


def event(form, text="", **fields):
    return "event_msg", {"type": form, "message": text, **fields}


def item(form, **fields):
    return event("item_completed", item={"type": form, **fields})


TURN = [event("task_started", turn_id="turn-1"), event("user_message", "Go"), event("agent_message", "Gone")]


def test_codex_paginated_history_ide_context_and_rollback(tmp_path):
    lines = rollout(
        item("UserMessage", content=[{"type": "text", "text": "# Open tabs\n## My request for Codex:\nFix it"}]),
        item("CommandExecution", id="e1", command=["bash", "-lc", "make"], exit_code=2, aggregated_output="no rule"),
        item("AgentMessage", content=[{"type": "Text", "text": "Fixed"}]),
        *TURN,
        event("thread_rolled_back", num_turns=1),
    )
    read = Read(write(tmp_path / "r.jsonl", lines))
    assert read.texts == ["Fix it", "Fixed"]
    assert [(t.action, t.target, t.status, t.output) for t in read.traces] == [("run", "make", "error", "no rule")]


def test_codex_without_events_falls_back_to_response_items(tmp_path):
    texts = ("# AGENTS.md instructions for /srv", "<environment_context>x</environment_context>", "Go")
    items = [("response_item", {"type": "message", "role": "user", "content": [{"text": text}]}) for text in texts]
    assert Read(write(tmp_path / "r.jsonl", rollout(*items))).texts == ["Go"]


@pytest.mark.parametrize("history", [TURN, TURN[1:]])
def test_a_codex_fork_or_subagent_adds_only_its_own(cli, tmp_path, history):
    write(tmp_path / "x/a.jsonl", rollout(*history))
    write(
        tmp_path / "x/b.jsonl", rollout(*history, event("user_message", "Go"), key="r2", hour=11, forked_from_id="r1")
    )
    helper = rollout(event("user_message", "Search"), item("CommandExecution", id="e", command=["ls"]), key="r3")
    helper[0]["payload"] |= {"source": {"subagent": {}}, "parent_thread_id": "r1"}
    write(tmp_path / "x/c.jsonl", helper)
    assert cli("mine", tmp_path / "x", "--json").json()["messages"] == 3
    assert [(chat.id, trace.agent) for chat in Read(tmp_path / "x").chats for trace in chat.traces] == [("r1", "r3")]


def test_a_compressed_rollout_reads_the_same_and_a_cut_one_is_named(tmp_path):
    plain = write(tmp_path / "r.jsonl", rollout(*TURN))
    packed = b"".join(map(zstandard.compress, plain.read_bytes().splitlines(keepends=True)))
    assert Read(write(tmp_path / "r.jsonl.zst", packed)).plain() == Read(plain).plain()
    cut = Read(write(tmp_path / "r.jsonl.zst", packed[:-9]))
    assert (cut.texts, cut.causes) == (["Go"], ["the compressed file is cut off"])


def test_gemini_updates_and_a_resumed_copy(cli, tmp_path):
    head = {"sessionId": "g1", "projectHash": "ab"}
    said = [
        {"id": "0", "type": "user", "content": "<session_context>files</session_context>"},
        {"id": "1", "type": "user", "content": [{"text": "@a.py and its text"}], "displayContent": {"text": "@a.py"}},
        {"id": "2", "type": "info", "content": "Cancelled"},
    ]
    replies = [{"id": "3", "type": "gemini", "content": text} for text in ("Half", "Whole")]
    write(tmp_path / "x/s.json", {**head, "messages": said})
    lines = write(tmp_path / "x/s.jsonl", [head, *said, replies[0], {"$set": {"messages": replies[1:]}}])
    assert Read(lines).texts == ["@a.py", "Whole"]
    assert cli("mine", tmp_path / "x", "--json").json()["messages"] == 2
