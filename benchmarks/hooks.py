"""Each hook's time beside `python -c "import json, re, sqlite3"`, the MCP server's start-up, and its tools' tokens.

Usage: python benchmarks/hooks.py PALACE [--runs 15]

It works on a copy of the database. Times are medians of whole commands, run in turn with the baseline.
"""

import argparse
import json
import os
import resource
import sqlite3
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import anyio

from palace.formats.live.locks import lock_file, take
from palace.formats.settings import SETTINGS_FILE
from palace.formats.store.core import DATABASE, Store
from palace.formats.tokens import count_tokens
from palace.hooks.saving import saver_lock
from palace.mcp.server import build_server
from palace.wakeup.live.start import warm_wake_ups

BASELINE = [sys.executable, "-c", "import json, re, sqlite3"]
SDK = [sys.executable, "-c", "import mcp.server, os; os._exit(0)"]
HOOK = [sys.executable, "-c", "from palace.hooks.main import main; main()"]
"""What the `palace-hook` script does."""

TURN = {
    "user": "Let's go with a retry limit of 5 for the importer. Can you add that and run the tests?",
    "assistant": "I added the limit, and 42 tests pass. I recommend logging each retry as well.\n" * 8,
}
ERROR = "Exit code 1\nError: listen EADDRINUSE: address already in use :::3000\n    at Server.listen (net.js:1331:16)"


def cases(name: str) -> dict[str, dict[str, object]]:
    return {
        "SessionStart": {"source": "startup"},
        "SessionStart, after compaction": {"source": "compact"},
        "UserPromptSubmit, nothing known": {"prompt": "Rename zq_total to zq_sum."},
        "UserPromptSubmit, a name": {"prompt": f"What is the latest on {name}?"},
        "UserPromptSubmit, many topics": {"prompt": f"Ask {name} about the travel budget, the garden and my health."},
        "UserPromptSubmit, referring back": {"prompt": "What did we decide last time about the budget for the trip?"},
        "UserPromptSubmit, Chinese": {"prompt": "上次我们说的旅行预算是多少？"},
        "PostToolUse, a file": {"tool_name": "Read", "tool_input": {"file_path": "src/app.py"}},
        "PostToolUse, a command": {"tool_input": {"command": "make"}, "tool_response": {"stdout": "built ok\n" * 200}},
        "PostToolUseFailure": {"tool_name": "Bash", "tool_input": {"command": "npm start"}, "error": ERROR},
        "Stop": {},
        "PreCompact": {"trigger": "auto"},
        "SessionEnd": {"reason": "other"},
    }


def timed(command: list[str], data: bytes, env: dict[str, str]) -> tuple[float, float]:
    """Wall and CPU seconds."""
    clocks: list[Callable[[], float]] = [
        time.perf_counter,
        lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]),
    ]
    before = [clock() for clock in clocks]
    subprocess.run(command, input=data, env=env, check=True, capture_output=True)
    return clocks[0]() - before[0], clocks[1]() - before[1]


def new_chat(folder: Path, project: str, env: dict[str, str]) -> dict[str, object]:
    """A chat that has started, and whose transcript then gained one turn."""
    chat = str(uuid.uuid4())
    path = folder / f"{chat}.jsonl"
    event: dict[str, object] = {"session_id": chat, "transcript_path": str(path), "cwd": project}
    timed(HOOK, json.dumps(event | {"hook_event_name": "SessionStart"}).encode(), env)
    head = {"sessionId": chat, "cwd": project, "timestamp": datetime.now(UTC).isoformat()}
    records = [
        head
        | {"type": role, "uuid": chat + role, "message": {"role": role, "content": [{"type": "text", "text": text}]}}
        for role, text in TURN.items()
    ]
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return event


def settle(palace: Path) -> None:
    """Wait for a saver, so that it takes no core from the next run."""
    with lock_file(saver_lock(palace)) as lock:
        take(lock, 300)


def measure(palace: Path, runs: int) -> None:
    with Store(palace) as store:
        warm_wake_ups(store)
        names = "SELECT subject FROM facts JOIN entities ON name = subject WHERE kind != 'owner' GROUP BY 1"
        name = (store.db.execute(f"{names} ORDER BY count(*) DESC").fetchone() or ["python"])[0]
        projects = "SELECT project FROM events GROUP BY 1 ORDER BY count(*) DESC"
        project = (store.db.execute(projects).fetchone() or [str(palace.parent)])[0]
    env = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    env |= {"PALACE_HOME": str(palace), "PYTHONPYCACHEPREFIX": str(palace.parent / "bytecode")}
    print(f"{'':36}{'ms':>6}{'baseline':>10}{'ratio':>7}{'CPU ratio':>11}")
    for label, fields in cases(name).items():
        hook, baseline = [], []
        for _ in range(runs + 1):  # the first compiles the bytecode
            event = new_chat(palace.parent, project, env) | {"hook_event_name": label.partition(",")[0]} | fields
            settle(palace)
            baseline.append(timed(BASELINE, b"", env))
            hook.append(timed(HOOK, json.dumps(event).encode(), env))
            settle(palace)
        (wall, cpu), (base_wall, base_cpu) = (map(median, zip(*times[1:], strict=True)) for times in (hook, baseline))
        print(f"{label:36}{wall * 1000:6.0f}{base_wall * 1000:10.0f}{wall / base_wall:7.2f}{cpu / base_cpu:11.2f}")
    measure_server(palace, runs, env)


def server_times(palace: Path, env: dict[str, str]) -> tuple[float, float]:
    """The seconds from its launch until the MCP server has answered `initialize`, and then `tools/list`."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
    requests = [
        [{"id": 1, "method": "initialize", "params": hello}],
        [{"method": "notifications/initialized"}, {"id": 2, "method": "tools/list"}],
    ]
    start, times = time.perf_counter(), []
    command = [sys.executable, "-m", "palace", "--palace", str(palace), "mcp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, bufsize=0) as server:
        assert server.stdin and server.stdout
        for batch in requests:
            server.stdin.write("".join(json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in batch).encode())
            assert "result" in json.loads(server.stdout.readline())
            times.append(time.perf_counter() - start)
    return times[0], times[1]


def measure_server(palace: Path, runs: int, env: dict[str, str]) -> None:
    rounds = [(timed(SDK, b"", env)[0], *server_times(palace, env)) for _ in range(runs + 1)]
    sdk, *answers = map(median, zip(*rounds[1:], strict=True))
    for label, wall in zip(("MCP initialize, beside the SDK", "MCP tools/list, beside the SDK"), answers, strict=True):
        print(f"{label:36}{wall * 1000:6.0f}{sdk * 1000:10.0f}{wall / sdk:7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("palace", type=Path)
    parser.add_argument("--runs", type=int, default=15)
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        palace = Path(scratch) / "palace"
        palace.mkdir()
        with Store(args.palace) as store:
            store.db.backup(copy := sqlite3.connect(palace / DATABASE))
            copy.close()
        (palace / SETTINGS_FILE).write_text("[hooks]\nsave_every = 15\n")  # most palaces have settings to parse
        measure(palace, args.runs)
        if (faults := palace / "cache" / "hook-faults.log").exists():
            sys.exit(f"Hooks failed, so the times mean nothing:\n{faults.read_text()}")
        tools = anyio.run(build_server(palace).list_tools)
    wire = {"tools": [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools]}
    sent, spaced = (count_tokens(json.dumps(wire, separators=marks)) for marks in ((",", ":"), (", ", ": ")))
    print(f"{len(tools)} MCP tools: {sent} tokens as sent, {spaced} with spaces after JSON's separators")


if __name__ == "__main__":
    main()
