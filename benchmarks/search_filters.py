"""What filtering by wing and room does for recall. The last line printed is the result as JSON.

    python benchmarks/search_filters.py FILE... [--every N] [--fast]

A file is a story (.json), or LongMemEval questions (.jsonl, .jsonl.xz). Each question is asked with no filter; in the
right wing and the right room, which are those of most of its evidence; and in a guessed wing, the one whose name and
rooms' names share most words with the question, or the largest. For a story, `any` is the share of questions answered
in the first 3 hits. For LongMemEval, `any` and `all` are the shares with one, and every, evidence chat in the first 5.
"""

import argparse
import json
import lzma
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from palace.formats.records import Conversation, Message
from palace.formats.store.core import Store
from palace.formats.store.drawers import Drawer, all_drawers
from palace.formats.words import terms
from palace.pipeline.mine import derive
from palace.pipeline.record.intake import Intake
from palace.wakeup.search.searcher import Searcher


class Asked(NamedTuple):
    text: str
    answer: str = ""
    chats: frozenset[str] = frozenset()

    def is_evidence(self, drawer: Drawer) -> bool:
        return self.answer in drawer.text.lower() if self.answer else drawer.conversation_id in self.chats


History = tuple[list[Conversation], datetime, list[Asked]]


def conversation(source: str, key: int, title: str, start: datetime, turns: list[tuple[str, str]]) -> Conversation:
    messages = [
        Message(f"{key}-{n}", who if source != "slack" else "person", who, text, start + timedelta(seconds=n), n)
        for n, (who, text) in enumerate(turns)
    ]
    return Conversation(source, str(key), title, messages, group=title.lstrip("#") if source == "slack" else "")


def story(path: Path) -> Iterator[History]:
    told = json.loads(path.read_text(encoding="utf-8"))
    chats = [
        conversation(item["source"], n, item["title"], datetime.fromisoformat(item["date"]), item["messages"])
        for n, item in enumerate(told["conversations"])
    ]
    now = max(datetime.fromisoformat(item["date"]) for item in told["conversations"]) + timedelta(days=1)
    yield chats, now, [Asked(item["question"], item["answer"].lower()) for item in told.get("questions", ())]


def longmemeval(path: Path) -> Iterator[History]:
    def moment(text: str) -> datetime:
        return datetime.strptime(f"{text[:10]} {text[-5:]}", "%Y/%m/%d %H:%M").replace(tzinfo=UTC)

    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        for item in (item for item in map(json.loads, lines) if not item["question_id"].endswith("_abs")):
            sessions = enumerate(zip(item["haystack_dates"], item["haystack_sessions"], strict=True))
            chats = [
                conversation("claude", n, "", moment(day), [(turn["role"], turn["content"]) for turn in turns])
                for n, (day, turns) in sessions
            ]
            keys = enumerate(item["haystack_session_ids"])
            evidence = frozenset(f"claude:{n}" for n, key in keys if key in item["answer_session_ids"])
            yield chats, moment(item["question_date"]), [Asked(item["question"], chats=evidence)]


def filters(asked: Asked, drawers: list[Drawer]) -> dict[str, dict[str, str]]:
    evidence = [drawer for drawer in drawers if asked.is_evidence(drawer)] or drawers
    wing = statistics.mode(drawer.wing for drawer in evidence)
    room = statistics.mode(drawer.room for drawer in evidence if drawer.wing == wing)
    names: dict[str, set[str]] = defaultdict(set)
    for drawer in drawers:
        names[drawer.wing] |= terms(f"{drawer.wing} {drawer.room}")
    sizes = Counter(drawer.wing for drawer in drawers)
    guess = max(names, key=lambda name: (len(names[name] & terms(asked.text)), sizes[name]))
    return {
        "no_filter": {},
        "right_wing": {"wing": wing},
        "right_room": {"wing": wing, "room": room},
        "guessed_wing": {"wing": guess},
    }


def score(history: History, fast: bool) -> Iterator[tuple[str, bool]]:
    chats, now, questions = history
    with TemporaryDirectory() as scratch, Store(Path(scratch), now, create=True) as store:
        with store.writer():
            Intake(store).take(chats)
            derive(store, vectors=not fast)
        searcher, drawers = Searcher(store), list(all_drawers(store.db))
        for asked in questions:
            for name, place in filters(asked, drawers).items():
                hits = searcher.search(asked.text, 3 if asked.answer else 60, fast=fast, **place)
                if asked.answer:
                    yield f"{name}_any", any(asked.answer in hit.text.lower() for hit in hits)
                else:
                    found = set(list(dict.fromkeys(hit.conversation_id for hit in hits))[:5])
                    yield from ((f"{name}_any", bool(asked.chats & found)), (f"{name}_all", asked.chats <= found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, help="only every Nth history")
    parser.add_argument("--fast", action="store_true", help="keywords alone")
    args = parser.parse_args()
    results = defaultdict(list)
    for path in args.files:
        for history in islice((story if path.suffix == ".json" else longmemeval)(path), 0, None, args.every):
            for name, found in score(history, args.fast):
                results[name].append(found)
    shares = {name: round(100 * statistics.mean(found), 1) for name, found in results.items()}
    print(json.dumps(shares | {"questions": len(results["no_filter_any"])}))


if __name__ == "__main__":
    main()
