"""Everyday questions: is the right chat or fact first, and is a question with no answer told so?

    python benchmarks/search_everyday.py QUESTIONS.jsonl... [--histories FOLDER...] [--keep DIR] [--fast]

Each question names its `history`, which is a story NAME.json or a history NAME in one of the folders. Its `chats` are
titles of the chats that answer it, or words that only they hold; with none, it has no answer. Misses and the facts
shown are printed, and then the result as JSON.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from histories import load_history, mined

from palace.formats.store.core import Store
from palace.formats.store.drawers import all_drawers
from palace.wakeup.search.searcher import Searcher


def opened(name: str, folders: list[Path], palaces: Path) -> Store:
    """The history's palace, which is mined unless `palaces` already holds it."""
    path = next(path for folder in folders for path in (folder / name, folder / f"{name}.json") if path.exists())
    history = load_history(path)
    return Store(palaces / name, history["now"]) if (palaces / name).exists() else mined(history, palaces / name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("questions", nargs="+", type=Path)
    parser.add_argument("--histories", nargs="+", type=Path, default=[Path(__file__).with_name("messy")])
    parser.add_argument("--keep", type=Path, help="a folder in which the palaces are kept between runs")
    parser.add_argument("--fast", action="store_true", help="keywords alone")
    args = parser.parse_args()
    questions, tally = defaultdict(list), Counter()
    for line in (line for path in args.questions for line in path.read_text(encoding="utf-8").splitlines()):
        item = json.loads(line)
        questions[item["history"]].append((item["question"], item["chats"]))
    for name, asked in questions.items():
        with TemporaryDirectory() as scratch, opened(name, args.histories, args.keep or Path(scratch)) as store:
            searcher, drawers = Searcher(store), list(all_drawers(store.db))
            for text, chats in asked:
                right = {d.conversation_id for d in drawers if any(c == d.title or c in d.text for c in chats)}
                result = searcher.ask(text, fast=args.fast)
                first = next(iter(result.hits), None)
                noticed = not result.answers and not (first and first.close)
                found = bool(first) and first.conversation_id in right
                if chats:
                    tally.update(answerable=1, first=found, first_without_notice=found and not noticed)
                else:
                    tally.update(unanswerable=1, noticed=noticed)
                if (noticed or not found) if chats else not noticed:
                    print(f"{name}: {text} -> {'(notice) ' * noticed}{first and first.title}")
                for answer in result.answers:
                    print(f"{name}: {text} -> fact: {answer.line()}")
    print(json.dumps(tally))


if __name__ == "__main__":
    main()
