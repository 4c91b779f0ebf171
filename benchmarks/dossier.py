"""How much of what matters reaches the dossier, and what a dossier costs.

    python benchmarks/dossier.py stories PROMPTS.jsonl.xz STORY.json ...   key facts, by words, among all the prompts
    python benchmarks/dossier.py corpus EXPORTS                            tokens and seconds, against a first mine

Each prompt is a chat of its own, dated evenly over the story's months. A key fact is in the dossier if one line holds
a word of each of its groups.
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from histories import load_history, mined, prompts, records

from palace.formats.store.core import Store
from palace.formats.tokens import count_tokens
from palace.pipeline.derive import derive
from palace.pipeline.record.intake import Intake
from palace.pipeline.refine.dossier import make_dossier

NOW = datetime(2026, 9, 1, tzinfo=UTC)
SPAN = timedelta(days=182)


def mine_prompts(path: Path, folder: Path) -> None:
    chats = list(prompts(path))
    for n, chat in enumerate(chats):
        source = "codex" if chat["messages"][0][0] == "user" else "slack"
        chat |= {"source": source, "date": (NOW - SPAN * (1 - n * 7919 % len(chats) / len(chats))).isoformat()}
    mined({"owner": "", "conversations": chats, "now": NOW}, folder).close()


def add_story(story: dict, folder: Path) -> None:
    """It is moved in time to end when the prompts do, and its chats get ids of their own."""
    for chat in story["conversations"]:
        chat["date"] = (datetime.fromisoformat(chat["date"]).replace(tzinfo=UTC) + (NOW - story["now"])).isoformat()
    with Store(folder, NOW) as store, store.writer():
        Intake(store).take(records(story, prefix="story"))
        derive(store, vectors=False)


def missing_facts(story: dict, folder: Path) -> list[str]:
    with Store(folder, NOW) as store:
        lines = [line.text.lower() for line in make_dossier(store, None).lines]
    return [
        fact["fact"]
        for fact in story["key_facts"]
        if not any(all(any(word.lower() in line for word in group) for group in fact["words"]) for line in lines)
    ]


def measure_stories(noise: Path, paths: list[Path], scratch: Path) -> dict:
    mine_prompts(noise, scratch / "prompts")
    facts = missed = 0
    for story in map(load_history, paths):
        folder = shutil.copytree(scratch / "prompts", scratch / story["name"])
        add_story(story, folder)
        missing = missing_facts(story, folder)
        print(story["name"], *missing, sep="\n  missing: ", file=sys.stderr)
        facts, missed = facts + len(story["key_facts"]), missed + len(missing)
        shutil.rmtree(folder)
    return {"key_facts": facts, "in_dossier": round(100 * (facts - missed) / facts, 1)}


def measure_corpus(exports: Path, scratch: Path) -> dict:
    def run(*arguments: str) -> tuple[str, float]:
        started = time.perf_counter()
        command = [sys.executable, "-m", "palace", "--palace", str(scratch / "palace"), *arguments]
        return subprocess.check_output(command, text=True), round(time.perf_counter() - started, 1)

    _, mining = run("mine", str(exports))
    prompt, printing = run("refine", "--print")
    return {"tokens": count_tokens(prompt), "seconds": printing, "first_mine_seconds": mining}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=["stories", "corpus"])
    parser.add_argument("paths", nargs="+", type=Path)
    args = parser.parse_args()
    with TemporaryDirectory() as made:
        first, *rest = args.paths
        is_corpus = args.kind == "corpus"
        print(json.dumps(measure_corpus(first, Path(made)) if is_corpus else measure_stories(first, rest, Path(made))))
