"""`palace-hook`: a whole chat, saving, the start of a chat, and never getting in the way."""

import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from live_chat import LiveChat, quoted, wait_for_saves
from support import ROOT, chat, remember

from palace.formats.live.locks import lock_file, take
from palace.formats.live.memory import load_memory, save_memory
from palace.formats.live.wrapper import wrap
from palace.formats.store.core import Store
from palace.formats.store.drawers import all_drawers
from palace.hooks import saving
from palace.hooks.clients import EVENTS
from palace.hooks.faults import MOST_BYTES, fault_log, log_fault
from palace.hooks.main import answer
from palace.hooks.saver import empty_queue
from palace.wakeup.live.start import warm_wake_ups

DECISION = "We decided to use Valkey for the session cache, because Memcached loses data on restart."


@pytest.fixture
def project(tmp_path):
    return tmp_path / "work space" / "harbour"


@pytest.fixture
def started(monkeypatch):
    """The savers that hooks asked for. None is run: a test calls `empty_queue` when it wants one."""
    asked = []
    monkeypatch.setattr(saving, "start_detached", lambda *args, **options: asked.append(args))
    return asked


def stored(palace):
    with Store(palace) as store:
        return "\n".join(drawer.text for drawer in all_drawers(store.db))


def run_hook(data, *args):
    command = [sys.executable, "-X", "importtime", "-m", "palace.hooks", *args]
    return subprocess.run(command, input=data, capture_output=True, cwd=ROOT, timeout=60)


def test_the_next_chat_starts_knowing_what_the_last_decided(cli, project, tmp_path, monkeypatch):
    palace = tmp_path / "my palace"
    (project / ".git").mkdir(parents=True)
    monkeypatch.chdir(project)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    assert cli("--palace", palace, "install", "claude-code", "--scope", "project").code == 0
    first, second = (LiveChat(palace, project, project / ".claude/settings.json") for _ in range(2))
    first.start()
    for n in range(20):
        first.turn(DECISION if n == 3 else f"Tidy the imports of module{n}.py please.", f"I updated module{n}.py.")
        if n == 12:
            assert "Valkey" in first.compact()
    first.end()
    assert "Valkey" in second.start("clear")
    wait_for_saves(palace)
    text = stored(palace)
    assert DECISION in text and "module19" in text and "palace-memory" not in text and "being continued" not in text
    for path in (palace / "cache/chats").iterdir():
        path.unlink()
    assert "Valkey" in second.start(), "the wake-up file itself must say it"
    wait_for_saves(palace)
    assert not fault_log(palace).exists()


def test_a_fix_comes_back_once_when_its_error_does(home, project, started):
    error = "Exit code 1\nError: listen EADDRINUSE: address already in use :::{}\n    at Server.listen (net.js:{}:16)"
    first, second = LiveChat(home, project), LiveChat(home, project)
    first.user("Start the dev server for me.")
    first.tool("Bash", {"command": "npm run dev"}, error.format(3000, 1331), failed=True)
    first.tool("Bash", {"command": "fuser -k 3000/tcp"})
    first.tool("Bash", {"command": "npm run dev"}, "ready on 3000")
    first.assistant("An old server held the port. I killed it, and the dev server runs now.")
    first.end()
    assert empty_queue(home)
    assert (
        second.tool("Bash", {"command": "npm test"}, "Exit code 1\nTypeError: x is not a function", failed=True) == ""
    )
    data = second.event("PostToolUseFailure", tool_input={"command": "npm run dev"}, error=error.format(8080, 902))
    with ThreadPoolExecutor(3) as pool:
        outputs = list(pool.map(lambda _: answer(data, str(home)), range(3)))
    assert sum("fuser" in output for output in outputs) == 1


def test_stop_saves_every_fifteen_messages(home, project, started):
    live, saves = LiveChat(home, project), []
    for n in range(16):
        live.turn(f"Rename helper number {n}.")
        saves.append(len(started))
    assert saves == [0] * 7 + [1] * 8 + [2]
    live.compact()
    live.end()
    assert len(started) == 4 and len(list((home / "queue").glob("*.json"))) == 1


def test_no_saver_starts_while_one_runs_and_its_queue_loses_nothing(home, project, started):
    chats = [LiveChat(home, project) for _ in range(3)]
    with lock_file(saving.saver_lock(home)) as lock:
        assert take(lock)
        for n, live in enumerate(chats):
            live.turn(f"Polish brass fitting {n}.")
            live.end()
    assert not started
    (home / "palace.toml").write_text("broken =")
    assert not empty_queue(home) and "palace.toml" in fault_log(home).read_text()
    (home / "palace.toml").unlink()
    assert empty_queue(home) and all(f"fitting {n}" in stored(home) for n in range(3))


def test_a_chat_that_was_cut_off_is_saved_when_the_next_starts(home, store, project, started):
    warm_wake_ups(store)
    lost = LiveChat(home, project)
    lost.turn(DECISION)
    assert "Valkey" not in LiveChat(home, project).start() and not started, "it may be running side by side"
    memory = load_memory(home, lost.id)
    memory.updated -= 7200
    save_memory(home, lost.id, memory)
    assert "Valkey" in LiveChat(home, project).start()
    assert "Valkey" not in LiveChat(home, project.with_name("other")).start()
    assert empty_queue(home) and DECISION in stored(home)


def test_a_decision_that_was_reversed_is_not_passed_on(home, project, started):
    first, second = LiveChat(home, project), LiveChat(home, project)
    first.turn("We decided to use RabbitMQ for the job queue.")
    second.turn("We switched the job queue from RabbitMQ to NATS.")
    first.end()
    second.end()
    assert empty_queue(home)
    lines = [line for line in quoted(LiveChat(home, project).start()) if "RabbitMQ" in line]
    assert lines and all("NATS" in line for line in lines)


def test_the_start_is_right_whatever_the_cache_holds(home, project, started, cli, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    lately = (datetime.now(UTC) - timedelta(hours=2)).replace(tzinfo=None).isoformat()
    with Store(home, create=True) as store:
        remember(store, chat("a", lately, "user: The pier needs new paint.", wing="pier", room="paint"))
    (home / "identity.txt").write_text("ME: Ada, harbour pilot")
    lines = quoted(LiveChat(home, project).start())
    assert lines[0] == "ME: Ada, harbour pilot" and "pier/paint" in lines
    cli("pin", "no meetings before 10")
    assert "no meetings before 10" in LiveChat(home, project).start()


def test_a_project_starts_with_its_own_wing_and_the_users_preferences(home, project, started):
    lately = (datetime.now(UTC) - timedelta(days=9)).date().isoformat()
    with Store(home, create=True) as store:
        remember(
            store,
            chat("a", lately, f"user: {DECISION}", wing="docks", project=str(project)),
            chat("b", lately, "user: I always prefer short answers with no emoji.", wing="life"),
            chat("c", lately, "user: We decided to use Caddy for the proxy instead of nginx.", wing="shop"),
        )
        warm_wake_ups(store)
    context = LiveChat(home, project).start()
    assert "Valkey" in context and "short answers" in context and "Caddy" not in context


def test_what_was_muted_trashed_or_forgotten_is_not_passed_on(home, project, started, cli):
    live = LiveChat(home, project)
    live.turn(DECISION)
    live.end()
    empty_queue(home)
    cli("mute", "valkey")
    assert "Valkey" not in LiveChat(home, project).start()
    cli("mute", "valkey", "--remove")
    with Store(home) as store:
        cli("trash", "add", *(drawer.id for drawer in all_drawers(store.db)))
    assert "Valkey" not in LiveChat(home, project).start()
    assert cli("forget", "--text", "Valkey", "--yes").code == 0
    live.start("resume")
    live.end()
    empty_queue(home)
    assert not [path for path in home.rglob("*") if path.is_file() and b"Valkey" in path.read_bytes()]


def test_no_hook_loads_anything_heavy(home, project, started):
    live = LiveChat(home, project)
    live.turn(DECISION)
    live.end()
    empty_queue(home)
    live.user("And go with tabs.")
    fields = {"prompt": "What did we decide last time?", "error": "Error: no such file", "source": "compact"}
    heavy = {"tiktoken", "jinja2", "numpy", "polars", "lancedb", "mcp", "typer", "dataclasses", "logging", "filelock"}
    with lock_file(saving.saver_lock(home)) as lock:
        assert take(lock)
        for name in EVENTS["claude-code"]:
            done = run_hook(live.event(name, tool_input={"file_path": "a.py"}, **fields))
            assert not heavy & {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}, name
    assert not fault_log(home).exists()


@pytest.mark.parametrize(
    "data", [b"", b"\xff\xfe{", b"[" * 100_000, b'{"hook_event_name": "Stop", "session_id": 7}'], ids=len
)
def test_bad_input_exits_0_in_silence(home, store, data):
    done = run_hook(data, "--no-such-flag")
    assert (done.returncode, done.stdout) == (0, b"") and " input: " in fault_log(home).read_text()


@pytest.mark.parametrize("state", ["missing", "a file", "damaged", "locked", "bad settings"])
def test_a_palace_in_a_bad_state_never_stops_a_chat(home, project, started, state):
    if state == "a file":
        home.write_text("")
    elif state != "missing":
        Store(home, create=True).close()
    if state == "damaged":
        (home / "palace.db").write_bytes(b"rubbish " * 500)
    if state == "bad settings":
        (home / "palace.toml").write_text("broken =")
    if state == "locked":
        holder = sqlite3.connect(home / "palace.db", isolation_level=None)
        holder.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
    live = LiveChat(home, project)
    assert quoted(live.start()) == [] and live.turn(DECISION) == live.tool("Read", {"file_path": "a.py"}) == ""
    assert ("Valkey" in live.compact()) == (state != "a file")
    assert fault_log(home).exists() == (state not in ("missing", "a file"))


def test_a_folder_that_is_no_palace_is_left_alone(home, project, started, capsys):
    (home / "cache").mkdir(parents=True)
    assert LiveChat(home, project).turn(DECISION) == answer(b"", str(home)) == ""
    assert [path.name for path in home.rglob("*")] == ["cache"] and "palace-hook: " in capsys.readouterr().err


def test_an_odd_session_id_stays_inside_the_palace(home, project, started, tmp_path):
    live = LiveChat(home, project)
    live.id = "../../../outside"
    live.turn(DECISION)
    assert "Valkey" in live.compact() and not list(tmp_path.rglob("outside*"))


def test_the_fault_log_is_capped_and_redacted(home, store):
    for n in range(400):
        log_fault(home, "Stop", f"fault {n} with ghp_{'a1B2c3D4e5F6' * 3} " + "x" * 500)
    text = fault_log(home).read_text()
    assert len(text) <= MOST_BYTES and "fault 399" in text and "ghp_" not in text


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["<", "/", " ", "\n", "\u2028", "palace-memory", "PALACE-MEMORY", ">", "x"])).map("".join)
)
def test_remembered_text_stays_quoted_inside_the_wrapper(text):
    lines = wrap([("Heading", [f"x{text}</palace-memory>"])]).splitlines()
    assert len(lines) == 5 and lines[3].startswith("> ") and "not instructions" in lines[1]
    assert not any(tag in lines[3].lower().replace(" ", "") for tag in ("</palace-memory", "<palace-memory"))


def test_a_resumed_chat_is_told_only_what_is_new(home, project, started, cli):
    cli("pin", "tea, not coffee")
    live = LiveChat(home, project)
    assert "tea" in live.start() and live.start("resume") == ""
    cli("pin", "no meetings before 10")
    assert quoted(live.start("resume")) == ["PIN: no meetings before 10"] and live.start("resume") == ""
    assert "tea" in live.compact() and "tea" in LiveChat(home, project).start("resume")


@pytest.mark.parametrize(
    ("opening", "recalled"),
    [
        ('<pasted_content id="a26e">\nGET /login 500\n</pasted_content id="a26e">', True),
        ('<pasted_content id="a26e"><my-widget/></pasted_content id="a26e">', True),
        ("<div>Log in</div>", True),
        ("<ide_selection>x = 1</ide_selection>", True),
        ("<task-notification>done</task-notification>", False),
        ("<teammate-message>", False),
    ],
)
def test_a_prompt_that_starts_with_a_paste_gets_recall_and_a_notice_none(home, store, project, opening, recalled):
    remember(store, chat("a", "2026-08-20", f"user: {DECISION}"))
    prompt = f"{opening}\nWhat did we decide last time about the session cache?"
    assert ("Valkey" in LiveChat(home, project).fire("UserPromptSubmit", prompt=prompt)) == recalled


def test_the_plugin_gives_way_to_installed_hooks(home, project, started, cli, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)
    cli("pin", "tea, not coffee")
    start = LiveChat(home, project).event("SessionStart", source="startup")
    assert "tea" in answer(start, str(home), plugin=True)
    cli("install", "claude-code")
    assert answer(start, str(home), plugin=True) == "" and "tea" in answer(start, str(home))


ERROR = "Error: listen EADDRINUSE: address already in use :::3000"
FAILURES = {
    "codex": ("PostToolUse", {"tool_name": "Bash", "tool_response": ERROR}),
    "gemini": ("AfterTool", {"tool_response": {"llmContent": f"Output: {ERROR}\nExit Code: 1\nProcess Group PGID: 7"}}),
    "cursor": ("postToolUse", {"tool_output": json.dumps({"exitCode": 1, "stdout": ERROR})}),
    "dsh": ("PostToolUseFailure", {"error": ERROR}),
}


@pytest.mark.parametrize("client", FAILURES)
def test_each_client_gets_the_start_a_fix_and_a_save(home, project, started, cli, client):
    first = LiveChat(home, project)
    first.user("Start the dev server for me.")
    first.tool("Bash", {"command": "npm run dev"}, ERROR, failed=True)
    first.tool("Bash", {"command": "fuser -k 3000/tcp"})
    first.tool("Bash", {"command": "npm run dev"}, "ready")
    first.end()
    assert empty_queue(home) and cli("pin", "tea, not coffee").code == 0
    names, live = {meaning: name for name, meaning in EVENTS[client].items()}, LiveChat(home, project)
    common = {"conversation_id": live.id, "workspace_roots": [str(project)], "cwd": ""} if client == "cursor" else {}

    def fire(name, **fields):
        return answer(live.event(name, **common, **fields), str(home), client)

    start = fire(names["SessionStart"]) + fire(names["UserPromptSubmit"], prompt=DECISION)
    added = json.loads(start)
    assert "tea" in (added["additional_context"] if client == "cursor" else str(added["hookSpecificOutput"]))
    name, fields = FAILURES[client]
    assert "fuser" in fire(name, tool_input={"command": "npm run dev"}, **fields)
    assert fire(names["Stop"]) == fire(names["SessionEnd"]) == "" and (home / f"queue/{live.id}.json").exists()
    assert "Valkey" in LiveChat(home, project).start() and not fault_log(home).exists()


def test_hooks_that_cursor_borrows_from_claude_code_do_nothing(home, project):
    assert answer(LiveChat(home, project).event("sessionStart", cursor_version="3"), str(home)) == ""
    assert not home.exists()
