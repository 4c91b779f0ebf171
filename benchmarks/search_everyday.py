"""Everyday questions: is the right chat or fact first, and is a question with no answer told so?

    python benchmarks/search_everyday.py QUESTIONS.jsonl... --histories FOLDER... [--fast]

Each question names its `history`, which is a story NAME.json or a palace NAME in one of the folders. Its `chats` are
titles of the chats that answer it, or words that only they hold; with none, it has no answer. Misses are printed, and
then the result as JSON.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from search_filters import story

from palace.formats.store.core import Store
from palace.formats.store.drawers import all_drawers
from palace.pipeline.mine import derive
from palace.pipeline.record.intake import Intake
from palace.wakeup.search.searcher import Searcher


@contextmanager
def opened(name: str, folders: list[Path]) -> Iterator[Store]:
    path = next(path for folder in folders for path in (folder / name, folder / f"{name}.json") if path.exists())
    if path.is_dir():
        with Store(path) as store:
            yield store
        return
    chats, now, _ = next(story(path))
    with TemporaryDirectory() as scratch, Store(Path(scratch), now, create=True) as store:
        with store.writer():
            Intake(store).take(chats)
            derive(store, vectors=False)
        yield store


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("questions", nargs="+", type=Path)
    parser.add_argument("--histories", nargs="+", type=Path, default=[Path(__file__).with_name("messy")])
    parser.add_argument("--fast", action="store_true", help="keywords alone")
    args = parser.parse_args()
    questions, tally = defaultdict(list), Counter()
    for line in (line for path in args.questions for line in path.read_text(encoding="utf-8").splitlines()):
        item = json.loads(line)
        questions[item["history"]].append((item["question"], item["chats"]))
    for name, asked in questions.items():
        with opened(name, args.histories) as store:
            searcher, drawers = Searcher(store), list(all_drawers(store.db))
            for text, chats in asked:
                right = {d.conversation_id for d in drawers if any(c == d.title or c in d.text for c in chats)}
                first = next(iter(searcher.search(text, fast=args.fast)), None)
                noticed = not (first and first.close)
                found = bool(first) and first.conversation_id in right
                if chats:
                    tally.update(answerable=1, first=found, first_without_notice=found and not noticed)
                else:
                    tally.update(unanswerable=1, noticed=noticed)
                if (noticed or not found) if chats else not noticed:
                    print(f"{name}: {text} -> {'(notice) ' * noticed}{first and first.title}")
    print(json.dumps(tally))


if __name__ == "__main__":
    main()
