"""One memory in every assistant: the real clients, after `palace install`."""

import json

import pytest
from clients.chats import CLIENTS, chat, read, search, shell
from clients.scripted import Call
from live_chat import wait_for_saves
from support import ROOT

from palace.hooks.faults import fault_log

PIN = "no meetings before ten"
DECISION = "We decided to use Valkey for the session cache, because Memcached loses data on restart."
SERVE = """\
if [ -e port.lock ]; then echo "Error: listen EADDRINUSE: address already in use :::3000"; exit 1; fi
echo listening
"""
SETTINGS = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/config.toml",
    "gemini": ".gemini/settings.json",
    "dsh": ".dsh/cordis.patch.yml",
}
each_client = pytest.mark.parametrize("client", CLIENTS)


@pytest.fixture(autouse=True)
def saves_end_well(machine):
    yield
    if (machine.palace / "queue").exists():
        wait_for_saves(machine.palace)
    assert not fault_log(machine.palace).exists(), fault_log(machine.palace).read_text()


def install(machine, *clients):
    machine.run_palace("pin", PIN)
    for client in clients:
        machine.run_palace("install", client)


def saved(machine):
    """Once a chat's own files are gone, only what was mined from its transcript can reach the next."""
    wait_for_saves(machine.palace)
    for path in (machine.palace / "cache/chats").iterdir():
        path.unlink()


@each_client
def test_the_first_request_has_the_wake_up_file_and_the_tools_and_uninstall_restores_the_settings(machine, client):
    settings = machine.home / SETTINGS[client]
    original = settings.read_bytes()
    tools = "mcp__palace" if client == "codex" else "get_drawer"  # Codex names only the server at first.
    install(machine, client)
    request = chat(machine, client, "Good morning")[0].text
    assert request.count(PIN) == 1
    assert tools in request
    checks = json.loads(machine.run_palace("doctor", "--json").stdout)["checks"]
    assert any(str(settings) in check["detail"] for check in checks)
    machine.run_palace("uninstall", client)
    # Codex notes in its settings that the folder is trusted.
    assert settings.read_bytes().partition(b"\n[projects.")[0] == original
    request = chat(machine, client, "Good morning")[0].text
    assert PIN not in request and tools not in request


@each_client
def test_the_model_can_search_at_once(machine, client):
    install(machine, client)
    (machine.project / "notes.md").write_text("The spare gasket is in the blue crate.")
    machine.run_palace("mine", machine.project / "notes.md")
    prompt = "/palace find gasket" if client == "claude-code" else "Look it up"
    requests = chat(machine, client, prompt, search(client, "gasket"))
    assert "misc/misc, text" not in requests[0].text and "misc/misc, text" in requests[1].text


@pytest.mark.parametrize(("first", "second"), list(zip(CLIENTS, CLIENTS[1:] + CLIENTS[:1], strict=True)))
def test_a_fact_said_in_one_client_reaches_the_next_chat_of_another(machine, first, second):
    install(machine, first, second)
    chat(machine, first, DECISION)
    saved(machine)
    assert "Valkey" in chat(machine, second, "Good morning")[0].text


@each_client
def test_a_prompt_that_starts_with_a_paste_gets_recall(machine, client):
    install(machine, "claude-code", client)
    (machine.palace / "palace.toml").write_text("[wake_up]\nbudget = 1\n")
    chat(machine, "claude-code", DECISION)
    saved(machine)
    paste = '<pasted_content id="a26e">\nGET /login 500\n</pasted_content id="a26e">\n'
    request = chat(machine, client, f"{paste}What did we decide last time about the session cache?")[0].text
    assert "Valkey" in request.partition("From earlier chats")[2]


@each_client
def test_a_repeated_error_gets_its_fix(machine, client):
    install(machine, client)
    (machine.project / "serve.sh").write_text(SERVE)
    (machine.project / "port.lock").touch()
    serve, fix = shell(client, "sh serve.sh"), shell(client, "rm port.lock")
    chat(machine, client, "Start the dev server", serve, fix, serve, "It runs. A stale lock held the port.")
    saved(machine)
    (machine.project / "port.lock").touch()
    before, after = chat(machine, client, "Show me the site", serve)
    assert "met before" not in before.text and "rm port.lock" in after.text.partition("met before")[2]


@each_client
def test_reading_a_file_brings_earlier_work_on_it(machine, client):
    install(machine, "claude-code", client)
    path = machine.project / "tides.py"
    write = Call("Write", {"file_path": str(path), "content": "RETRIES = 5\n"})
    chat(machine, "claude-code", "Add retries to the tide feed", write, "I added five retries.")
    saved(machine)
    _, after = chat(machine, client, "Have a look", read(client, path))
    assert "retries to the tide feed" in after.text.partition("Earlier work on this file")[2]


@pytest.mark.parametrize("client", CLIENTS[:3])
def test_a_resumed_chat_is_told_only_what_changed(machine, client):
    install(machine, client)
    chat(machine, client, "Good morning")
    wait_for_saves(machine.palace)
    assert chat(machine, client, "Hello again", resume=True)[0].text.count(PIN) == 1
    wait_for_saves(machine.palace)
    machine.run_palace("pin", "tea, not coffee")
    request = chat(machine, client, "And again", resume=True)[0].text
    assert request.count(PIN) == request.count("tea, not coffee") == 1


def test_the_plugin_is_valid_and_works_alone_or_beside_the_installed_hooks(machine):
    machine.env["PALACE_HOME"] = str(machine.palace)
    for folder in (ROOT, ROOT / "plugin"):
        machine.run("claude", "plugin", "validate", "--strict", folder)
    machine.run("claude", "plugin", "marketplace", "add", ROOT)
    machine.run("claude", "plugin", "install", "palace@palace")
    install(machine)
    assert "ok       plugin" in machine.run_palace("doctor").stdout
    status = Call("mcp__plugin_palace_palace__status", {})
    first, second = chat(machine, "claude-code", "/palace status", status)
    assert first.text.count(PIN) == 1 and "The palace is empty" in second.text
    for scope in ("user", "project"):
        machine.run_palace("install", "claude-code", "--scope", scope)
        assert chat(machine, "claude-code", "Good morning")[0].text.count(PIN) == 1
    assert "warning  plugin" in machine.run_palace("doctor").stdout
