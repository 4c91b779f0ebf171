"""How much of what matters reaches the dossier, and what a dossier costs.

    python benchmarks/dossier.py stories PROMPTS.jsonl.xz STORY.json ...   key facts, by words, among all the prompts
    python benchmarks/dossier.py corpus EXPORTS                            tokens and seconds, against a first mine

The prompts make chats of 1 to 8 messages, as long as a story's, dated at random over its months. Those to an assistant
are the owner's, and the rest are a colleague's. A key fact is in the dossier if one line holds a word of each of its
groups.
"""

import argparse
import json
import random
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
from palace.pipeline.mine import derive
from palace.pipeline.record.intake import Intake
from palace.pipeline.refine.dossier import make_dossier

NOW = datetime(2026, 9, 1, tzinfo=UTC)
SPAN = timedelta(days=182)
LONGEST_CHAT = 8


def mine_prompts(path: Path, folder: Path) -> None:
    chooser, chats = random.Random(1), []
    messages = [prompt["messages"][0] for prompt in prompts(path)]
    for source, speaker in (("chatgpt", "user"), ("slack", "Member")):
        waiting = [message for message in messages if message[0] == speaker]
        while waiting:
            size, date = chooser.randint(1, LONGEST_CHAT), NOW - SPAN * chooser.random()
            chats.append({"source": source, "title": "", "date": date.isoformat(), "messages": waiting[-size:]})
            del waiting[-size:]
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
