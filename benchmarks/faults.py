"""Kills, company and damage: is anything acknowledged ever lost, and does `doctor` know the remedy?

    python benchmarks/faults.py EXPORT_FOLDER [--kills 200] [--seed 1] [--only kills|together|damage]

Prints one JSON object, and exits with 1 if anything went wrong. Every palace is a scratch one.
"""

import argparse
import json
import multiprocessing
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import anyio
from mcp import Client, StdioServerParameters
from measure import palace

from palace.doctor import examine
from palace.formats.store.core import Store
from palace.formats.store.drawers import all_drawers
from palace.formats.store.texts import unpack_block
from palace.formats.tokens import count_tokens
from palace.hooks.saving import queue_folder
from palace.pipeline.derive import derive, rebuild
from palace.pipeline.entering import add_note
from palace.pipeline.forgetting.forget import forget
from palace.pipeline.forgetting.freezing import freeze
from palace.pipeline.forgetting.selection import Request
from palace.pipeline.graph import Graph
from palace.pipeline.mining import mine

NOW = datetime(2100, 1, 1, tzinfo=UTC)
"""Late enough for everything to freeze."""

SECRET = "Quorvaxine"
PRELOADED = ["__main__", "polars", "palace.pipeline.analysis", "palace.pipeline.closets.stage"]
"""So that a kill falls in the work, and not in Python's start."""

WORK: dict[str, Callable[[Store, Path], object]] = {
    "mine": lambda store, exports: mine(store, [exports]),
    "rebuild": lambda store, _: rebuild(store),
    "freeze": lambda store, _: freeze(store),
    "forget": lambda store, _: forget(store, Request(text=SECRET)),
}


def acknowledge(folder: Path) -> None:
    """Start a palace with a note and a fact, which no export could bring back."""
    with Store(folder, NOW.replace(year=2020), create=True) as store:
        add_note(store, f"The spare key is with {SECRET} next door.")
        Graph(store).add_triple("Kim", "works_on", "Ledger")
        derive(store, vectors=False)


def contents(folder: Path) -> dict[str, Any]:
    with Store(folder, NOW) as store:
        entered = store.db.execute("SELECT subject, predicate, object FROM fact_entries").fetchall()
        return {drawer.id: drawer.text for drawer in all_drawers(store.db)} | {"entered": entered}


def holds_secret(folder: Path) -> bool:
    with Store(folder, NOW) as store:
        blocks = [str(unpack_block(data)).encode() for (data,) in store.db.execute("SELECT data FROM blocks")]
    files = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    return any(SECRET.lower().encode() in data.lower() for data in blocks + files)


def copied(source: Path, target: Path) -> Path:
    shutil.rmtree(target, ignore_errors=True)
    return Path(shutil.copytree(source, target))


def work(name: str, folder: Path, exports: Path, pipe: Connection) -> None:
    count_tokens("load the vocabulary")
    with Store(folder, NOW) as store:
        pipe.send("started")
        WORK[name](store, exports)
    pipe.send("finished")


def run_for(name: str, folder: Path, exports: Path, seconds: float | None) -> float | None:
    """Do the work in a child, and kill it after `seconds`. Returns how long it took, or None if it was killed."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    ours, theirs = context.Pipe()
    child = context.Process(target=work, args=(name, folder, exports, theirs))
    child.start()
    theirs.close()
    ours.recv()
    start = time.monotonic()
    finished = ours.poll(seconds) and ours.recv()
    child.kill()
    child.join()
    return time.monotonic() - start if finished else None


def after_kill(name: str, folder: Path, exports: Path, before: object, clean: object) -> Iterator[str]:
    """Whatever is wrong with a killed palace, and with it after the next run."""
    if faults := [check.detail for check in examine(folder) if check.state == "fault" and check.name == "store"]:
        yield from faults
        return
    if name in ("rebuild", "freeze") and contents(folder) != before:
        yield "drawers changed"
    with Store(folder, NOW) as store:
        if name == "forget" and store.db.execute("SELECT 1 FROM phrase_tombstones").fetchone():
            derive(store)  # once it is decided, any writer must finish it
        else:
            WORK[name](store, exports)
    if contents(folder) != clean:
        yield "the next run ended unlike a clean one"
    if name == "forget" and holds_secret(folder):
        yield "the forgotten text is still on the disk"
    yield from (f"{check.name}: {check.detail}" for check in examine(folder) if check.state == "fault")


def kills(scratch: Path, exports: Path, count: int, chooser: random.Random) -> dict[str, Any]:
    """Each kind of work starts from where the last one ended, so `forget` meets frozen text."""
    start, landed, wrong = scratch / "start", Counter[str](), []
    acknowledge(start)
    for position, name in enumerate(WORK):
        done = copied(start, scratch / name)
        before, took, clean = contents(start), run_for(name, done, exports, None) or 0, contents(done)
        while landed[name] < len(range(position, count, len(WORK))):
            folder, moment = copied(start, scratch / "victim"), chooser.random()
            if (quicker := run_for(name, folder, exports, moment * took)) is not None:
                took = quicker
                continue
            landed[name] += 1
            wrong += [f"{name} at {moment:.3f}: {what}" for what in after_kill(name, folder, exports, before, clean)]
        start = done
    return {"kills": dict(landed), "wrong": wrong}


def say(folder: Path, transcript: Path, turn: int) -> str:
    """One exchange of a coding chat, through the hooks. Returns its words."""
    words = f"We decided to name build number {turn} after the heron."
    common = {"sessionId": "chat", "cwd": str(transcript.parent), "timestamp": f"2026-03-01T10:{turn % 60:02}:00Z"}
    lines = [
        {"type": "user", "uuid": f"u{turn}", "parentUuid": f"a{turn - 1}" if turn else None, "message": words},
        {"type": "assistant", "uuid": f"a{turn}", "parentUuid": f"u{turn}", "message": "Noted."},
    ]
    with transcript.open("a") as file:
        for line in lines:
            print(
                json.dumps(common | line | {"message": {"role": line["type"], "content": line["message"]}}), file=file
            )
    event = {"session_id": "chat", "transcript_path": str(transcript), "cwd": common["cwd"], "prompt": words}
    for name in ("UserPromptSubmit", "PreCompact"):
        command = [sys.executable, "-m", "palace.hooks", "--palace", str(folder)]
        subprocess.run(
            command, input=json.dumps(event | {"hook_event_name": name}).encode(), check=True, stdout=subprocess.DEVNULL
        )
    return words


async def keep_company(folder: Path, transcript: Path, exports: Path) -> tuple[list[str], list[str]]:
    """Write through the MCP server and the hooks for as long as a mine runs. Returns what was kept, and any errors."""
    server = StdioServerParameters(command=sys.executable, args=palace(folder, "mcp")[1:], env=dict(os.environ))
    acknowledged, errors = [], []
    async with Client(server) as client:
        with subprocess.Popen(palace(folder, "mine", "--quiet", exports)) as mining:
            turn = 0
            while turn < 2 or mining.poll() is None:
                note = f"Crate {turn} holds the spare gaskets."
                for tool, arguments in (("add_drawer", {"content": note}), ("search", {"query": "gaskets"})):
                    if (result := await client.call_tool(tool, arguments)).is_error:
                        errors.append(f"{tool}: {result.content}")
                    elif tool == "add_drawer":
                        acknowledged.append(note)
                acknowledged.append(say(folder, transcript, turn))
                turn += 1
    return acknowledged, errors + [f"mine exited with {mining.returncode}"] * bool(mining.returncode)


def together(scratch: Path, exports: Path) -> dict[str, Any]:
    folder = scratch / "together"
    acknowledge(folder)
    acknowledged, wrong = anyio.run(keep_company, folder, scratch / "chat.jsonl", exports)
    deadline = time.monotonic() + 300
    while any(path.suffix != ".lock" for path in queue_folder(folder).iterdir()) and time.monotonic() < deadline:
        time.sleep(0.2)
    with Store(folder, NOW) as store:
        derive(store)
    kept = contents(folder)
    text = "\n".join(map(str, kept.values()))
    wrong += [f"kept {text.count(words)} times: {words}" for words in acknowledged if text.count(words) != 1]
    wrong += ["a mined drawer is missing"] * (not contents(mined(scratch, exports)).items() <= kept.items())
    wrong += [f"{check.name}: {check.detail}" for check in examine(folder) if check.state == "fault"]
    return {"acknowledged": len(acknowledged), "wrong": wrong}


def mined(scratch: Path, exports: Path) -> Path:
    if not (folder := scratch / "mined").exists():
        acknowledge(folder)
        with Store(folder, NOW) as store:
            mine(store, [exports])
    return folder


def spoil(files: list[Path], how: str, chooser: random.Random) -> None:
    for path in files:
        data = path.read_bytes()
        start = chooser.randrange(len(data) + 1) // 8192 * 8192
        if how == "deleted":
            path.unlink()
        elif how == "cut short":
            path.write_bytes(data[: len(data) * 2 // 3])
        else:
            start = 0 if how == "head garbled" else start
            path.write_bytes((data[:start] + chooser.randbytes(8192) + data[start + 8192 :])[: len(data)])


def damage(scratch: Path, exports: Path, chooser: random.Random) -> dict[str, Any]:
    """Follow the remedy that `doctor` prints, mine again, and compare. An entry may be lost only if repair says so."""
    sound, outcomes, wrong = mined(scratch, exports), [], []
    cases = [("palace.db", how) for how in ("head garbled", "cut short", *["a page garbled"] * 4)]
    cases += [("vectors/**/*", how) for how in ("deleted", "cut short", "head garbled")] * (sound / "vectors").exists()
    for pattern, how in cases:
        folder = copied(sound, scratch / "victim")
        spoil([path for path in folder.glob(pattern) if path.is_file()], how, chooser)
        named = [
            check for check in examine(folder) if check.state != "ok" and check.name in ("store", "keywords", "vectors")
        ]
        said = ""
        for check in named:
            command = shlex.split(re.findall("`palace (.*?)`", check.remedy)[0])
            said += subprocess.run(palace(folder, *command), capture_output=True, text=True).stdout
        with Store(folder, NOW) as store:
            mine(store, [exports])
        lost = contents(sound) != contents(folder)
        outcome = "harmless" if not named else "loss reported" if lost else "mended"
        outcomes.append(f"{pattern.partition('/')[0]}, {how}: {outcome}")
        if (lost and "could not be read" not in said) or any(check.state == "fault" for check in examine(folder)):
            wrong.append(outcomes[-1])
    return {"cases": outcomes, "wrong": wrong}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("exports", type=Path)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=("kills", "together", "damage"))
    args = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch, exports = Path(name).resolve(), args.exports.resolve()
        trials: dict[str, Callable[[], dict[str, Any]]] = {
            "kills": lambda: kills(scratch, exports, args.kills, random.Random(args.seed)),
            "together": lambda: together(scratch, exports),
            "damage": lambda: damage(scratch, exports, random.Random(args.seed)),
        }
        results = {trial: run() for trial, run in trials.items() if args.only in (None, trial)}
    print(json.dumps(results, indent=2))
    sys.exit(any(result["wrong"] for result in results.values()))


if __name__ == "__main__":
    main()
