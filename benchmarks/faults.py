"""Kills, company and damage: is anything acknowledged ever lost, and does `doctor` know the remedy?

    python benchmarks/faults.py EXPORT_FOLDER [--kills 200] [--seed 1] [--only kills|together|damage]
                                [--scenario NAME ...] [--model NAME]

Prints one JSON object, and exits with 1 if anything went wrong. Every palace is a scratch one. What is killed is in
scenarios.py. A kill costs about one run of its work, so a small export is best.
"""

import argparse
import json
import logging
import math
import multiprocessing
import os
import random
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest.mock import patch

import anyio
import psutil
from mcp import Client, StdioServerParameters
from measure import palace
from scenarios import BEGINNINGS, NOW, SCENARIOS, Scenario, acknowledge, copied

from palace.doctor import examine
from palace.formats.live.locks import lock_file, take
from palace.formats.settings import NO_MODEL, Search
from palace.formats.store.core import WRITE_LOCK, Store
from palace.formats.store.drawers import all_drawers
from palace.formats.store.tables import ENTRIES
from palace.hooks.saving import queue_folder
from palace.pipeline.mine import derive, mine
from palace.pipeline.upkeep.repair.checks import check_database

OUTLIVING_SECONDS = 3
"""How long a child may outlive its killed parent."""

ATTEMPTS = 5
"""For each kill that is wanted, since very short work may be over before the kill."""


class Kill(NamedTuple):
    children: int
    outlived: float
    """The seconds until the children were gone, and the writer's lock free."""


def contents(folder: Path) -> dict[str, Any]:
    """The drawers by their ids, and the record's rows by their tables."""
    with Store(folder, NOW) as store:
        tables = dict.fromkeys((*ENTRIES, "trash", "tombstones", "phrase_tombstones"), "*")
        tables |= {"messages": "key, version, replaced", "traces": "key, target, output"}
        rows = {name: set(store.db.execute(f"SELECT {kept} FROM {name}")) for name, kept in tables.items()}
        return {"drawers": {drawer.id: drawer.text for drawer in all_drawers(store.db)}, **rows}


def work(name: str, folder: Path, exports: Path, model: str, pipe: Connection) -> None:
    os.environ["PALACE_MODEL"] = model
    pipe.send("started")
    with SCENARIOS[name].with_children(), Store(folder, NOW) as store:
        SCENARIOS[name].work(store, exports)
    pipe.send("finished")


def run_for(name: str, folder: Path, exports: Path, seconds: float | None) -> float | Kill:
    """Do the work in another process, and kill only that one after `seconds`. If it ended first, how long it took."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["warmed"])
    ours, theirs = context.Pipe()
    victim = context.Process(target=work, args=(name, folder, exports, os.environ["PALACE_MODEL"], theirs))
    victim.start()
    theirs.close()
    ours.recv()
    start = time.monotonic()
    if ours.poll(seconds):
        ours.recv()
        took = time.monotonic() - start
        victim.join()
        return took
    children: list[psutil.Process] = []
    with suppress(psutil.NoSuchProcess):
        (process := psutil.Process(victim.pid)).suspend()  # or it would work on while its children are looked for
        children = process.children()
    victim.kill()
    victim.join()
    if ours.poll() and _has_finished(ours):
        return seconds or 0
    start = time.monotonic()
    with lock_file(folder / WRITE_LOCK) as lock:
        take(lock, 60)
    while any(map(_is_alive, children)) and time.monotonic() < start + 60:
        time.sleep(0.005)
    return Kill(len(children), time.monotonic() - start)


def _has_finished(pipe: Connection) -> bool:
    with suppress(EOFError):
        return bool(pipe.recv())
    return False


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def after_kill(scenario: Scenario, folder: Path, exports: Path, before: object, clean: object) -> Iterator[str]:
    """Whatever is wrong with a killed palace, and with it after the next run."""
    if faults := [check.detail for check in check_database(folder) if (check.name, check.state) == ("store", "fault")]:
        yield from faults
        return
    yield from scenario.killed(folder)
    if scenario.keeps_contents and contents(folder) != before:
        yield "its contents changed"
    with Store(folder, NOW) as store:
        (scenario.finish or scenario.work)(store, exports)
    if contents(folder) != clean:
        yield "the next run ended unlike a clean one"
    yield from scenario.finished(folder)
    yield from (f"{check.name}: {check.detail}" for check in examine(folder) if check.state == "fault")


def starting_site(scratch: Path, name: str, exports: Path) -> Path:
    scenario, site = SCENARIOS[name], scratch / f"before {name}"
    if not site.exists():
        if scenario.start in BEGINNINGS:
            BEGINNINGS[scenario.start](site / "palace")
        else:
            copied(clean_site(scratch, scenario.start, exports), site)
        if scenario.prepare:
            with Store(site / "palace", NOW) as store:
                scenario.prepare(store, exports)
    return site


def clean_site(scratch: Path, name: str, exports: Path) -> Path:
    if not (site := scratch / f"after {name}").exists():
        with Store(copied(starting_site(scratch, name, exports), site) / "palace", NOW) as store:
            SCENARIOS[name].work(store, exports)
    return site


def kill_scenario(scratch: Path, name: str, exports: Path, count: int, chooser: random.Random) -> dict[str, Any]:
    scenario, start, began = SCENARIOS[name], starting_site(scratch, name, exports), time.monotonic()

    def fresh() -> Path:
        return copied(start, scratch / "victim") / "palace"

    before, clean = contents(fresh()), contents(clean_site(scratch, name, exports) / "palace")
    took, landed, wrong = run_for(name, fresh(), exports, None), list[Kill](), []
    for _ in range(ATTEMPTS * count):
        assert not isinstance(took, Kill)
        outcome = run_for(name, folder := fresh(), exports, (moment := chooser.random()) * took)
        if not isinstance(outcome, Kill):
            took = outcome
            continue
        landed.append(outcome)
        faults = ["a child outlived the kill"] * (outcome.outlived > OUTLIVING_SECONDS)
        faults += after_kill(scenario, folder, exports, before, clean)
        wrong += [f"{name} at {moment:.3f}: {fault}" for fault in faults]
        if len(landed) == count:
            break
    return {
        "kills": len(landed),
        "with_children": sum(kill.children > 0 for kill in landed),
        "longest_outliving": round(max((kill.outlived for kill in landed), default=0), 2),
        "seconds": round(time.monotonic() - began, 1),
        "wrong": wrong,
    }


def kills(scratch: Path, exports: Path, args: argparse.Namespace) -> dict[str, Any]:
    """Only the scenario that kills the embedding child has a model."""
    names, chooser, results = args.scenario or list(SCENARIOS), random.Random(args.seed), {}
    shares = sum(SCENARIOS[name].share for name in names)
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
    for name in names:
        count = math.ceil(args.kills * SCENARIOS[name].share / shares)
        model = args.model if SCENARIOS[name].vectors else NO_MODEL
        with patch.dict(os.environ, PALACE_MODEL=model, PYTHONPATH=path):  # the fork server must find warmed.py
            results[name] = kill_scenario(scratch, name, exports, count, chooser)
    wrong = [fault for result in results.values() for fault in result.pop("wrong")]
    return {"kills": sum(result["kills"] for result in results.values()), "scenarios": results, "wrong": wrong}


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
    kept = contents(folder)["drawers"]
    text = "\n".join(map(str, kept.values()))
    wrong += [f"kept {text.count(words)} times: {words}" for words in acknowledged if text.count(words) != 1]
    wrong += ["a mined drawer is missing"] * (not contents(mined(scratch, exports))["drawers"].items() <= kept.items())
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
    parser.add_argument("--scenario", nargs="+", choices=SCENARIOS)
    parser.add_argument("--model", default=Search().model, help="for the embedding scenario")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    with TemporaryDirectory() as name:
        scratch, exports = Path(name).resolve(), args.exports.resolve()
        trials: dict[str, Callable[[], dict[str, Any]]] = {
            "kills": lambda: kills(scratch, exports, args),
            "together": lambda: together(scratch, exports),
            "damage": lambda: damage(scratch, exports, random.Random(args.seed)),
        }
        results = {trial: run() for trial, run in trials.items() if args.only in (None, trial)}
    print(json.dumps(results, indent=2))
    sys.exit(any(result["wrong"] for result in results.values()))


if __name__ == "__main__":
    main()
