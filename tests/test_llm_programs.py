"""Asking a program, with stand-ins. tests/clients/test_asking.py runs the real assistants."""

import json
import sys
from contextlib import suppress

import psutil
import pytest
from support import chat, remember

from palace.formats.errors import PalaceError
from palace.formats.settings import Llm
from palace.pipeline.refine.llm.client import open_client, open_command
from palace.pipeline.refine.llm.replies import Fault, NoReply

ANSWER = '{"claims": []}'
OUTPUT = {
    "claude": [{"type": "result", "result": ANSWER, "usage": {"input_tokens": 4, "cache_read_input_tokens": 3}}],
    "codex": [
        {"type": "item.completed", "item": {"type": "reasoning", "text": "Hm."}},
        {"type": "item.completed", "item": {"type": "agent_message", "text": ANSWER}},
        {"type": "turn.completed", "usage": {"input_tokens": 7}},
    ],
    "gemini": [{"response": ANSWER, "stats": {"models": {"flash": {"tokens": {"prompt": 7}}}}}],
}


class Programs:
    """A folder that is the whole PATH, so that no real assistant can be found."""

    def __init__(self, folder):
        self.folder, self.log = folder, folder / "calls"

    def add(self, name, code):
        (self.folder / name).write_text(
            f"#!{sys.executable}\nimport json, os, subprocess, sys, time\ntext = sys.stdin.buffer.read().decode()\n"
            f"with open({str(self.log)!r}, 'a') as log: print(json.dumps([sys.argv[1:], text]), file=log)\n{code}\n"
        )
        (self.folder / name).chmod(0o755)

    def printing(self, name, events, code=0, stream="stdout"):
        lines = "\n".join(["A warning", *map(json.dumps, events)])
        self.add(name, f"print({lines!r}, file=sys.{stream}); sys.exit({code})")

    @property
    def calls(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()] if self.log.exists() else []


@pytest.fixture
def programs(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr("palace.pipeline.refine.llm.assistants.download_folder", lambda: tmp_path / "cache")
    return Programs(tmp_path / "bin")


def failure(client):
    with pytest.raises(NoReply) as caught:
        client.ask("Answer.", "Hello")
    return caught.value


def test_a_command_reads_the_prompt_and_no_shell_reads_the_command(programs):
    programs.add("model", "sys.stdout.buffer.write('<think>Hm.</think> 苍鹭 [1]'.encode())")
    assert open_command("model 'two words' $HOME ; *", Llm()).ask("Answer.", "你好 $(date)").text == "苍鹭 [1]"
    assert programs.calls == [[["two words", "$HOME", ";", "*"], "Answer.\n\n你好 $(date)\n"]]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("print('Half'); sys.exit('Out of memory')", "exit code 1: Out of memory"),
        ("", "empty"),
        ("print('<think>')", "empty"),
    ],
)
def test_a_command_that_fails_gives_no_reply(programs, code, words):
    programs.add("model", code)
    assert words in str(failure(open_command("model", Llm())))


@pytest.mark.parametrize(
    ("command", "words"), [("", "name a program"), ("a 'b", "quotes"), ("absent", "not installed")]
)
def test_a_command_that_cannot_run_is_an_error(programs, command, words):
    with pytest.raises(PalaceError, match=words):
        open_command(command, Llm())


def test_a_program_that_hangs_is_stopped_with_its_children(programs):
    pid = programs.folder / "pid"
    (programs.folder / "model").write_text(f"#!/bin/sh\n/bin/sleep 60 &\necho $! > '{pid}'\nwait\n")
    (programs.folder / "model").chmod(0o755)
    assert failure(open_command("model", Llm(timeout=1))).fault is Fault.TIMED_OUT
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int(pid.read_text()))
        psutil.wait_procs([child], timeout=0.5)
        assert child.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("name", OUTPUT)
def test_an_assistant_gets_the_text_on_stdin_and_not_the_endpoints_model(programs, name):
    programs.printing(name, OUTPUT[name])
    client = open_client(name, Llm(api="openai", model="qwen3", reasoning_effort="minimal"))
    assert programs.calls == [] and "goes to" in client.notice
    reply = client.ask("Answer.", "/heron @notes")
    assert (reply.text, reply.usage.tokens_in) == (ANSWER, 7)
    arguments, text = programs.calls[0]
    assert text == ("Text:\n/heron \\@notes" if name == "gemini" else "Text:\n/heron @notes")
    assert not any(word in str(arguments) for word in ("heron", "qwen3", "minimal"))


@pytest.mark.parametrize(
    ("name", "event", "code", "fault"),
    [
        ("claude", {"type": "result", "is_error": True, "result": "Not logged in"}, 1, Fault.NOT_LOGGED_IN),
        ("claude", {"type": "result", "result": "the rest", "num_turns": 2}, 0, Fault.REPLY_CUT),
        ("claude", {"type": "result", "result": 7}, 0, Fault.OTHER),
        ("codex", {"type": "turn.failed", "error": {"message": "last status: 429"}}, 1, Fault.RATE_LIMITED),
        ("codex", {"type": "turn.completed"}, 0, Fault.UNUSABLE),
        ("gemini", {"error": {"message": "Slow down", "code": 429}}, 173, Fault.RATE_LIMITED),
    ],
)
def test_an_assistants_failure_is_named(programs, name, event, code, fault):
    programs.printing(name, [event], code, "stderr" if name == "gemini" else "stdout")
    assert failure(open_client(name, Llm())).fault is fault


def test_geminis_session_is_deleted_even_after_a_timeout(programs):
    programs.add("gemini", "time.sleep(60 if text else 0)")
    assert failure(open_client("gemini", Llm(timeout=2))).fault is Fault.TIMED_OUT
    (asking, _), (deleting, _) = programs.calls
    assert deleting == ["--delete-session", asking[asking.index("--session-id") + 1]]


def test_consolidation_asks_an_assistant_only_when_llm_names_it(programs, store, cli, home):
    remember(store, chat("a", "2026-08-01", "user: lovely drizzle over Porto again"))
    programs.printing("claude", OUTPUT["claude"])
    assert cli("consolidate", "--deep", "--json").json()["model"] is None and programs.calls == []
    (home / "palace.toml").write_text('[llm]\nassistant = "claude"\nmodel = "haiku"')
    assert cli("consolidate", "--deep", "--json").json()["model"]["failed"] == 0
    ((arguments, text),) = programs.calls
    assert "haiku" in arguments and "Porto" in text


@pytest.mark.parametrize(
    ("settings", "words"),
    [('"codex"', "not installed"), ('"rm"', "must be one of"), ('"codex"\napi = "openai"', "not both")],
)
def test_a_wrong_assistant_is_an_error_and_the_rest_is_done(programs, store, cli, home, settings, words):
    remember(store, chat("a", "2026-08-01", "user: lovely drizzle over Porto again"))
    (home / "palace.toml").write_text(f"[llm]\nassistant = {settings}")
    result = cli("consolidate", "--deep")
    assert result.code == 1 and words in result.err and "Closed" in result.out
