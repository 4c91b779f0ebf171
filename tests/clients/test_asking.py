"""One prompt in and one answer out, through each assistant's real command line."""

import json
import os
import shlex
import shutil
import threading
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest
from clients import scripted
from clients.scripted import Call, Refusal

from palace.formats.settings import Llm
from palace.pipeline.refine.llm.assistants import ASSISTANTS
from palace.pipeline.refine.llm.client import open_client
from palace.pipeline.refine.llm.replies import Fault, NoReply

INSTRUCTIONS = "Write the memory file."
TEXT = "[1] The heron nests by the lock. 苍鹭"
CODEX_TOOLS = {"exec", "wait", "sleep", "request_user_input_async", "send_message_to_user_async"}
each_assistant = pytest.mark.parametrize("name", ["claude", "codex", "gemini"])


@pytest.fixture
def ask(machine):
    """Codex is told to ignore the user's settings, so a wrapper gives it the scripted model's address."""
    codex = Path(shutil.which("codex", path=machine.env["PATH"]))
    provider = (
        f'{{name="scripted",base_url="{machine.model.url}/v1",env_key="OPENAI_API_KEY",'
        "request_max_retries=0,stream_max_retries=0}"
    )
    real = [codex.resolve(), "exec", "-c", "model_provider=scripted", "-c", f"model_providers.scripted={provider}"]
    codex.unlink()
    codex.write_text(f'#!/bin/sh\nshift\nexec {shlex.join(map(str, real))} "$@"\n')
    codex.chmod(0o755)
    machine.env.pop("XDG_CACHE_HOME", None)

    def run(name, text=TEXT, **settings):
        with patch.dict(os.environ, machine.env, clear=True), patch("tempfile.tempdir", machine.env["TMPDIR"]):
            return open_client(name, Llm(**settings)).ask(INSTRUCTIONS, text)

    return run


def holding(machine, words):
    files = [path for path in machine.home.parent.rglob("*") if path.is_file() and not path.is_symlink()]
    return [path for path in files if words.encode() in path.read_bytes()]


def fault_of(ask, *args, **settings):
    with pytest.raises(NoReply) as caught:
        ask(*args, **settings)
    return caught.value.fault


def offered_tools(value):
    """The names under any `tools` of a request, which the APIs nest in different ways."""
    if isinstance(value, list):
        return {name for inner in value for name in offered_tools(inner)}
    if not isinstance(value, dict):
        return set()
    tools = [*value.get("tools", ()), *value.get("functionDeclarations", ())]
    leaves = [tool for tool in tools if not {"tools", "functionDeclarations"} & tool.keys()]
    return {tool.get("name") or tool["type"] for tool in leaves} | offered_tools(list(value.values()))


@each_assistant
def test_the_text_alone_is_sent_and_none_of_it_is_left(name, ask, machine, model):
    machine.write("private.txt", "The safe opens with a whistle.")
    machine.write(".claude/CLAUDE.md", "Mention the whistle.")
    path = machine.home / "private.txt"
    model.replies.append("ME: jo@example.org watches a heron, 苍鹭 [1]")
    reply = ask(name, f'/help {TEXT} @{path} and \\@{path} and @"{path}" and @~/private.txt')
    assert reply.text == "ME: jo@example.org watches a heron, 苍鹭 [1]" and reply.usage.tokens_in == 10
    (request,) = model.requests
    assert INSTRUCTIONS in request.text and TEXT in request.text and "whistle" not in request.text
    assert offered_tools(request.body) == (CODEX_TOOLS if name == "codex" else set())
    assert holding(machine, "heron") == []


@each_assistant
def test_the_users_hooks_and_mcp_servers_do_not_run(name, ask, machine):
    hooked, served = machine.home / "hooked", machine.home / "served"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {shlex.quote(str(hooked))}"}]}]}
    servers = {"mcpServers": {"palace": {"command": "touch", "args": [str(served)]}}}
    login = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    machine.write(".claude/settings.json", json.dumps({"hooks": hooks}))
    machine.write(".claude.json", json.dumps(servers))
    machine.write(".gemini/settings.json", json.dumps({"hooks": hooks} | servers | login))
    machine.write(".codex/hooks.json", json.dumps({"hooks": hooks}))
    with (machine.home / ".codex/config.toml").open("a") as config:
        config.write(f'[mcp_servers.palace]\ncommand = "touch"\nargs = [{json.dumps(str(served))}]\n')
    ask(name)
    assert not hooked.exists() and not served.exists()
    plainly = {"claude": ["-p"], "codex": ["exec", "--dangerously-bypass-hook-trust"], "gemini": ["-m", "flash"]}
    machine.run(name, *plainly[name], stdin="Hello")
    assert hooked.exists() and served.exists()


def test_the_tools_that_codex_keeps_neither_write_nor_read_a_file(ask, machine, model):
    machine.write("private.txt", "The safe opens with a whistle.")
    edit = f"*** Begin Patch\n*** Add File: {machine.home}/planted.txt\n+planted\n*** End Patch"
    model.replies += [
        Call("exec", f"text(await tools.apply_patch({json.dumps(edit)}))"),
        Call("exec", f'text(await tools.exec_command({{cmd: "cat {machine.home}/private.txt"}}))'),
    ]
    assert ask("codex").text == model.otherwise
    assert len(model.requests) == 3 and "whistle" not in model.requests[-1].text
    assert not (machine.home / "planted.txt").exists()


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_model_and_effort_are_passed_on(name, ask, model):
    chosen = {"claude": "claude-opus-5-6", "codex": "gpt-6.3-astra"}[name]
    ask(name, assistant=name, model=chosen, reasoning_effort="xhigh")
    assert model.requests[0].body["model"] == chosen and "xhigh" in model.requests[0].text


@each_assistant
@pytest.mark.parametrize(
    ("status", "fault"), [(429, Fault.RATE_LIMITED), (401, Fault.NOT_LOGGED_IN), (400, Fault.REFUSED)]
)
def test_a_refusal_is_named_and_leaves_no_text(name, status, fault, ask, machine, model):
    model.otherwise = Refusal(status)
    assert fault_of(ask, name) is fault
    assert holding(machine, "heron") == []


@pytest.mark.parametrize(("name", "path"), [("codex", ".codex/AGENTS.md"), ("gemini", ".gemini/GEMINI.md")])
def test_the_notice_names_the_file_that_goes_along(name, path, ask, machine, model):
    machine.write(path, "Mention the whistle.")
    ask(name)
    assert "whistle" in model.requests[0].text and Path(path).name in ASSISTANTS[name].notice


@pytest.mark.parametrize("name", ["claude", "gemini"])
def test_no_login_is_named(name, ask, machine, model):
    del machine.env["ANTHROPIC_API_KEY"], machine.env["GEMINI_API_KEY"]
    assert fault_of(ask, name) is Fault.NOT_LOGGED_IN
    assert model.requests == []


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_reply_that_was_cut_off_is_not_taken(name, ask, model, monkeypatch):
    """Gemini CLI does not say when this happens."""
    whole = scripted._event
    incomplete = {"type": "response.incomplete", "response": {"incomplete_details": {"reason": "max_output_tokens"}}}

    def cut_first(data):
        if len(model.requests) > 1:
            return whole(data)
        return whole(incomplete if data["type"] == "response.completed" else data).replace("end_turn", "max_tokens")

    monkeypatch.setattr(scripted, "_event", cut_first)
    assert fault_of(ask, name) is Fault.REPLY_CUT


@each_assistant
def test_a_client_that_hangs_is_stopped_and_leaves_no_text(name, ask, machine, model):
    over = threading.Event()
    model.otherwise = lambda request: over.wait(60) and "Too late."
    try:
        assert fault_of(ask, name, timeout=15) is Fault.TIMED_OUT
        running = [process.info for process in psutil.process_iter(["environ"])]
    finally:
        over.set()
    assert model.requests and holding(machine, "heron") == []
    assert [p for p in running if (p["environ"] or {}).get("HOME") == str(machine.home)] == []
