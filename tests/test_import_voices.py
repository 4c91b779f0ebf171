"""Who said what in a coding agent's transcript, wherever in the file it stands."""

import json

import pytest
from importing import Read, write
from test_import_agents import TURN, call, event, item, record, result, rollout

from palace.importers.common.prompts import typed_text


def voices(tmp_path, lines):
    read = Read(write(tmp_path / "a.jsonl", lines))
    assert read.failures == []
    return [(m.role, m.kind, m.text) for m in read.messages if not m.superseded]


MATE = '<teammate-message teammate_id="glazer">\nI only use cone 10.\n</teammate-message>'


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        (MATE, {}),
        (f"Another Claude session sent a message:\n{MATE}\n\nThis was not typed by your user.", {}),
        (f'<teammate-message teammate_id="a">{{"type":"idle"}}</teammate-message>\n{MATE}', {}),
        ('<channel source="phone" chat_id="4">I only use cone 10.</channel>', {}),
        ("<codex_delegation><id>4</id><input>I only use cone 10.</input></codex_delegation>", {}),
        ("Implement the following plan:\n\nI only use cone 10.\n\n"
         "If you need specific details from before exiting plan mode, read the transcript.", {}),
        ("I only use cone 10.", {"entrypoint": "sdk-py"}),
        ("I only use cone 10.", {"origin": {"kind": "peer"}}),
        ("I only use cone 10.", {"promptSource": "system"}),
    ],
)  # fmt: skip
def test_a_program_s_words_in_the_user_s_turn_are_a_bot_s(tmp_path, text, fields):
    line = record(1, "user", text, **fields)
    assert (voices(tmp_path, [line]), typed_text(line)) == ([("bot", "speech", "I only use cone 10.")], "")


@pytest.mark.parametrize(
    ("text", "fields", "role"),
    [
        ("I only use cone 10.", {"entrypoint": "sdk-cli"}, "user"),
        ("You are a classifier. Never explain.", {"entrypoint": "sdk-cli"}, "bot"),
        ("You are right.", {"entrypoint": "cli"}, "user"),
        ("I only use cone 10.", {"entrypoint": "sdk-ts", "origin": {"kind": "human"}}, "user"),
        ("Why does <heartbeat>5</heartbeat> not parse?", {}, "user"),
        ("<channel><title>My feed</title></channel> is invalid RSS", {}, "user"),
        ("What is `<pasted_content>x</pasted_content>` for?", {}, "user"),
        ("Implement the following plan: add a cart", {}, "user"),
    ],
)
def test_what_only_looks_like_machine_text_stays_the_user_s(tmp_path, text, fields, role):
    assert voices(tmp_path, [record(1, "user", text, **fields)]) == [(role, "speech", text)]


@pytest.mark.parametrize(
    "text",
    [
        "This session is being continued from a previous conversation. The user likes tabs.",
        "<scheduled-task name='a'>Check the kiln.</scheduled-task>",
        "Automation: Kiln\nAutomation ID: kiln\nCheck it.",
        "<task-notification><status>completed</status></task-notification>\nFull transcript available at: /tmp/a",
    ],
)
def test_machine_text_with_nothing_to_find_is_counted(tmp_path, text):
    read = Read(write(tmp_path / "a.jsonl", [record(1, "user", text)]))
    assert (read.texts, read.skipped) == ([], ["text that a service or client added"])


def test_a_memory_tool_s_sessions_make_no_conversation(cli, tmp_path):
    lines = [record(1, "user", "Observe.", cwd="/home/a/.claude-mem/x"), record(2, "assistant", "<observation/>")]
    report = cli("mine", write(tmp_path / "a.jsonl", lines), "--json").json()
    assert (report["added"], report["unchanged"], report["skipped"]) == (0, 0, {"another tool's background session": 1})


def test_each_paste_is_a_quotation_and_the_rest_is_speech(tmp_path):
    text = '<pasted_content id="a">I am Bo.\n```</pasted_content id="a"> Translate <pasted_text>Hi</pasted_text>'
    assert voices(tmp_path, [record(1, "user", text)]) == [
        ("user", "speech", "Translate"),
        ("user", "attachment", "I am Bo.\n```"),
        ("user", "attachment", "Hi"),
    ]
    assert typed_text(record(1, "user", text)) == "Translate"


QUESTIONS = [{"id": "q", "question": "Which clay?", "options": [{"label": "Red", "description": "cheap"}]}]
ASKED = [("assistant", "speech", "Which clay?\n- Red: cheap"), ("user", "speech", "Porcelain, for my skin")]


@pytest.mark.parametrize("details", [{}, {"answers": {"Which clay?": "Porcelain, for my skin"}}])
def test_claude_code_answers_plans_and_refusals(tmp_path, details):
    answer = 'User has answered your questions: "Which clay?"="Porcelain, for my skin". You can now continue.'
    refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nNo gas"
    lines = [
        record(1, "assistant", call("AskUserQuestion", questions=QUESTIONS)),
        record(2, "user", result(answer), toolUseResult=details),
        record(3, "assistant", call("ExitPlanMode", "t2", plan="Fire with gas.")),
        record(4, "user", result(refusal, "t2", failed=True)),
        record(5, "assistant", call("Bash", "t3", command="cat log")),
        record(6, "user", result(f"1: {refusal}", "t3")),
    ]
    assert voices(tmp_path, lines) == [
        *ASKED,
        ("assistant", "artifact", "Fire with gas."),
        ("user", "speech", "No gas"),
    ]


def response(form, **fields):
    return "response_item", {"type": form, **fields}


def test_codex_answers_plans_reviews_and_heartbeats(tmp_path):
    answers = json.dumps({"answers": {"q": {"answers": ["user_note: Porcelain, for my skin"]}}})
    card = json.dumps([{"question": "Glaze?", "answer": "None"}])
    lines = rollout(
        event("user_message", "<heartbeat><instructions>Never tell me.</instructions></heartbeat>"),
        event("agent_message", 'It cracked.\n<heartbeat decision="NOTIFY"/>'),
        response(
            "function_call", name="request_user_input", call_id="c", arguments=json.dumps({"questions": QUESTIONS})
        ),
        response("function_call_output", call_id="c", output=answers),
        item("Plan", text="Fire slowly."),
        event("agent_message", "<proposed_plan>\nFire slowly.\n</proposed_plan>"),
        event("exited_review_mode", review_output={"findings": [{"title": "Too hot", "body": "It will slump."}]}),
        event("user_message", f"<send_user_message_question_reply>{card}</send_user_message_question_reply>"),
    )
    assert voices(tmp_path, lines) == [
        ("assistant", "speech", "It cracked."),
        *ASKED,
        ("assistant", "artifact", "Fire slowly."),
        ("assistant", "artifact", "Too hot\nIt will slump."),
        ("assistant", "speech", "Glaze?"),
        ("user", "speech", "None"),
    ]


def gemini_call(name, output, **args):
    return {
        "name": name,
        "args": args,
        "status": "success",
        "result": [{"functionResponse": {"response": {"output": output}}}],
    }


def test_gemini_inlined_files_shell_output_answers_and_memories(tmp_path):
    calls = [
        gemini_call("ask_user", json.dumps({"answers": {"0": "Porcelain, for my skin"}}), questions=QUESTIONS),
        gemini_call("save_memory", "ok", fact="Works in porcelain"),
    ]
    texts = [
        ["Read @a.md", "\n--- Content from referenced files ---", "I am the file.", "--- End of content ---"],
        "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\na.md\n```",
        "System: Please continue.",
    ]
    said = [{"id": f"u{n}", "type": "user", "content": text} for n, text in enumerate(texts)]
    lines = [{"sessionId": "g", "projectHash": "a"}, *said, {"id": "g", "type": "gemini", "toolCalls": calls}]
    assert voices(tmp_path, lines) == [
        ("user", "speech", "Read @a.md"),
        ("user", "speech", "! ls"),
        *ASKED,
        ("assistant", "memory", "Works in porcelain"),
    ]


def test_prose_in_a_new_field_or_item_is_counted(tmp_path):
    prose = "Some words that nobody reads yet."
    write(tmp_path / "x/a.jsonl", [record(1, "user", "Hi", aside={"text": prose}, slug="plain-old-slug-here")])
    write(
        tmp_path / "x/b.jsonl",
        rollout(event("user_message", "Hi", aside="还没有人读的几句话"), item("Poem", text=prose)),
    )
    assert Read(tmp_path / "x").skipped == [
        "unread Claude Code field aside",
        "unread Codex field aside",
        "unknown Codex item Poem",
    ]


def script(key, source, *inside, output="", state="completed"):
    parts = [{"text": f"Script {state}\nWall time 0.1 seconds\nOutput:\n"}, {"text": output}]
    start = response("custom_tool_call", name="exec", call_id=key, input=source)
    return [start, *inside, response("custom_tool_call_output", call_id=key, output=parts)]


def traces(tmp_path, *payloads):
    read = Read(write(tmp_path / "r.jsonl", rollout(*payloads)))
    return [(t.action, t.target, t.detail, t.output, t.status) for t in read.traces]


def test_a_codex_script_counts_as_the_calls_inside_it(tmp_path):
    found = item("McpToolCall", id="m", server="palace", tool="search", result={"content": [{"text": "old memory"}]})
    ran = item("CommandExecution", id="e", command=["sh", "-c", "make"], exit_code=2, aggregated_output="no rule")
    changed = item("FileChange", id="f", changes={"a.c": {"unified_diff": "@@ -1 +1 @@\n-cone 6\n+cone 9\n"}})
    assert traces(
        tmp_path,
        item("UserMessage", content=[{"text": "Go"}]),
        *script("a", "text(await tools.mcp__palace__search({}))", found, output="old memory"),
        *script("b", 'await tools.exec_command({cmd: "make"})', ran, output="no rule"),
        *script("c", "await tools.apply_patch(p)", changed),
        *script("d", "oops()", output="Script error: no oops", state="failed"),
        *script("e", "text(await tools.mcp__palace__recall({})); oops()", output="old memory", state="failed"),
    ) == [
        ("run", "make", "", "no rule", "error"),
        ("edit", "a.c", "cone 6 → cone 9", "", "ok"),
        ("other", "oops()", "", "Script error: no oops", "error"),
        ("other", "text(await tools.mcp__palace__recall({})); oops()", "", "", "error"),
    ]


def test_a_codex_script_with_no_events_gives_its_command_even_after_a_wait(tmp_path):
    printed = "Script completed\nWall time 9 seconds\nOutput:\n" + json.dumps({"exit_code": 1, "output": "no rule"})
    assert traces(
        tmp_path,
        *TURN,
        *script("a", r'text(await tools.exec_command({cmd: "make \"all\""}))', state="running with cell ID 3"),
        response("function_call", name="wait", call_id="w", arguments='{"cell_id": "3"}'),
        response("function_call_output", call_id="w", output=printed),
    ) == [("run", 'make "all"', "", "no rule", "error")]


REPORT = {"completed": "It is the fuse."}
NOTICE = f"<subagent_notification>{json.dumps({'agent_id': 'a1', 'status': REPORT})}</subagent_notification>"


@pytest.mark.parametrize(
    "report",
    [
        response("function_call_output", call_id="w", output=json.dumps({"status": {"a1": REPORT}})),
        response("message", role="user", content=NOTICE),
    ],
)
def test_a_codex_subagent_s_result_is_its_report(tmp_path, report):
    assert traces(
        tmp_path,
        response("function_call", name="spawn_agent", call_id="s", arguments='{"message": "Look"}'),
        response("function_call_output", call_id="s", output='{"agent_id": "a1"}'),
        report,
    ) == [("delegate", "Look", "", "It is the fuse.", "ok")]
