"""A labelled story: its evidence, and the right answer to each question that the judges are asked about it."""

import json
import lzma
import re
import tempfile
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from unittest.mock import patch

from palace.formats.records import Conversation, Message, Owner
from palace.formats.store.core import Store
from palace.pipeline.claims.folding import fold
from palace.pipeline.derive import derive
from palace.pipeline.facts.evidence.weighing import Evidence
from palace.pipeline.intake import Intake

GRADES = Path(__file__).with_name("grades.json")
"""By story and statement, model-labelled: `A` is clear, true at the end and worth a place in a wake-up file; `B` is
clear and true but minor; `O` is clear but out of date; `U` cannot be understood alone; `W` would mislead."""


class Story:
    def __init__(self, path: Path, grades: dict[str, str], filler: Sequence[list] = ()) -> None:
        """With `filler`, the story is told among some of those chats, as in a history that is mostly errands."""
        self.name, self.grades, self.alone = path.stem, grades, not filler
        self.labels = json.loads(path.read_text(encoding="utf-8"))
        own = self.labels["conversations"]
        chats = sorted([*own, *_errands(own, filler, Random(self.name))], key=_start)
        self.evidence = _evidence(self.labels["owner"], chats)
        self._own = {_start(item).timestamp() for item in own}

    def answer(self, question: str, case) -> bool | None:
        """None where there is no label."""
        if question == "matters":
            return not self._is_replaced(case) and any(self._tells(case, fact) for fact in self.labels["key_facts"])
        if question in ("aged", "outdated"):
            return self._is_replaced(case)
        if question == "change":
            old, new = case
            return any(self._is(old, one["old"]) and self._is(new, one["new"]) for one in self.labels["stale"])
        text = case.finding.statement
        grade = self.grades.get(text)
        if question == "worth" and self._is_an_errand(case.finding.sentence.chat):
            return False
        stale = any(_shows_old(change, text) for change in self.labels["stale"])
        if question == "key":
            return not stale and bool(self.facts_in(text))
        if question == "stale":
            return stale or grade == "O"
        return grade and grade in {"clear": "ABO", "worth": "A"}[question]

    def facts_in(self, text: str) -> set[str]:
        return {fact["fact"] for fact in self.labels["key_facts"] if _states(fact, text)}

    def _is_an_errand(self, chat: int) -> bool:
        return all(not 0 <= self.evidence.history.times[chat] - start < 600 for start in self._own)

    def _is(self, term: str, spellings: list[str]) -> bool:
        name = fold(self.evidence.name(term))
        for spelling in map(fold, spellings):
            if spelling.isascii():
                if re.search(rf"(?<![a-z0-9]){re.escape(spelling)}", name) or name in spelling.split():
                    return True
            elif spelling in name or (len(name) > 1 and name in spelling):
                return True
        return False

    def _is_replaced(self, term: str) -> bool:
        return any(self._is(term, one["old"]) and not self._is(term, one["new"]) for one in self.labels["stale"])

    def _tells(self, term: str, fact: dict) -> bool:
        """It is one of the fact's words, in a message that states the fact."""
        texts = (" ".join(one.remark.text for one in message.sentences) for message in self.evidence.holding[term])
        return self._is(term, [word for group in fact["words"] for word in group]) and any(
            _states(fact, text) for text in texts
        )


def load_stories(folders: list[Path], longmemeval: Path | None) -> list[Story]:
    """Each alone, and given LongMemEval, once more among its chats from ShareGPT and UltraChat."""
    grades = json.loads(GRADES.read_text(encoding="utf-8"))
    paths = sorted(path for folder in folders for path in folder.glob("*.json"))
    fillers = [(), _filler(longmemeval)] if longmemeval else [()]
    return [Story(path, grades.get(path.stem, {}), filler) for filler in fillers for path in paths]


def _filler(path: Path) -> list[list]:
    chats = {}
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        for item in map(json.loads, lines):
            for key, turns in zip(item["haystack_session_ids"], item["haystack_sessions"], strict=True):
                if turns and key.startswith(("sharegpt", "ultrachat")):
                    chats[key] = [(turn["role"], turn["content"][:1200]) for turn in turns[:6]]
    return list(chats.values())


def _errands(own: list[dict], filler: Sequence[list], random: Random) -> list[dict]:
    """From 30 to 1,200 of them, over the story's time or up to twice as long."""
    end, count = _start(own[-1]), min(len(filler), int(30 * 40 ** random.random()))
    span = (end - _start(own[0])) * random.choice([1, 1, 1.4, 2])
    return [
        {"source": "chatgpt", "title": "", "date": (end - span * random.random()).isoformat(), "messages": messages}
        for messages in random.sample(filler, count)
    ]


def _start(item: dict) -> datetime:
    return datetime.fromisoformat(item["date"])


def _states(fact: dict, text: str) -> bool:
    return all(any(word.lower() in text.lower() for word in group) for group in fact["words"])


def _shows_old(change: dict, text: str) -> bool:
    """Anywhere but before an arrow that leads to the new value."""
    before, _, after = text.lower().rpartition("→")

    def holds(part: str, side: str) -> bool:
        return any(re.search(rf"(?<![a-z]){re.escape(word.lower())}", part) for word in change[side])

    return (holds(before, "old") or holds(after, "old")) and not holds(after, "new")


def _conversation(number: int, item: dict) -> Conversation:
    start = _start(item)
    messages = [
        Message(
            f"{number}-{n}",
            who if who in ("user", "assistant") else "person",
            who,
            text.replace("{SECRET}", "…"),
            start + timedelta(seconds=20 * n),
            n,
        )
        for n, (who, text) in enumerate(item["messages"])
    ]
    return Conversation(item["source"], f"c{number}", item["title"], messages)


def _evidence(owner: str, items: list[dict]) -> Evidence:
    """As mining gathers it. No judge is asked, since the judges may not yet know the signs."""
    chats = [_conversation(*pair) for pair in enumerate(items)]
    with (
        tempfile.TemporaryDirectory() as folder,
        Store(Path(folder, "palace"), create=True) as store,
        store.writer(),
        patch("palace.pipeline.facts.stage.find_all", return_value=[]) as finding,
    ):
        Intake(store).take([Owner(owner), *chats])
        derive(store, vectors=False)
    return finding.call_args.args[0]
