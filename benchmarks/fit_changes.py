"""Fit the log odds of pipeline/facts/finders/succession.py to labelled stories, and print them.

    python benchmarks/fit_changes.py benchmarks/stories [MORE FOLDERS]

Each story's chances are also worked out with that story left out, to show how the odds carry over to other stories.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np

from palace.formats.records import Conversation, Message, Owner
from palace.formats.store.core import Store
from palace.pipeline.claims.folding import fold
from palace.pipeline.derive import derive
from palace.pipeline.facts.entities import load_cast
from palace.pipeline.facts.evidence.weighing import Evidence
from palace.pipeline.facts.finders.changes import LIKELY, candidates
from palace.pipeline.facts.finders.mentions import find_mentions
from palace.pipeline.facts.finders.succession import Succession
from palace.pipeline.facts.selection import remarks_to_read, windows
from palace.pipeline.facts.stage import gather_evidence
from palace.pipeline.intake import Intake

PENALTY = 0.35


class Example(NamedTuple):
    story: str
    term: str
    signs: dict[str, float]
    true: bool


def conversation(number: int, item: dict) -> Conversation:
    start = datetime.fromisoformat(item["date"])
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


def evidence_of(story: dict) -> Evidence:
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "palace"), create=True) as store, store.writer():
        Intake(store).take(
            [Owner(story["owner"]), *(conversation(*pair) for pair in enumerate(story["conversations"]))]
        )
        derive(store, vectors=False)
        (window,) = windows(store.db, [n for (n,) in store.db.execute("SELECT n FROM conversations")])
        return gather_evidence(remarks_to_read(store.db, window), window.history, load_cast(store))


def is_named(term: str, spellings: list[str], evidence: Evidence) -> bool:
    return any(fold(spelling) in fold(evidence.name(term)) for spelling in spellings)


def fit(examples: list[Example]) -> np.ndarray:
    """Logistic regression by Newton's method. The first sign is the prior, and is not penalised."""
    signs, true = np.array([[*one.signs.values()] for one in examples]), np.array([one.true for one in examples])
    weights, penalty = np.zeros(signs.shape[1]), np.diag([1e-4] + [PENALTY] * (signs.shape[1] - 1))
    for _ in range(25):
        chance = 1 / (1 + np.exp(-signs @ weights))
        curvature = signs.T @ (signs * (chance * (1 - chance))[:, None]) + penalty
        weights -= np.linalg.solve(curvature, signs.T @ (chance - true) + penalty @ weights)
    return weights


def report(name: str, examples: list[Example]) -> list[float]:
    """Print the odds, and give each example's chance by the odds of the other stories."""
    odds = dict(zip(examples[0].signs, fit(examples).round(1).tolist(), strict=True))
    others = {story: fit([one for one in examples if one.story != story]) for story in {one.story for one in examples}}
    chances = [1 / (1 + np.exp(-others[one.story] @ [*one.signs.values()])) for one in examples]
    likely = [one.true for one, chance in zip(examples, chances, strict=True) if chance >= LIKELY]
    print(f"{name} = {json.dumps(odds)}")
    print(f"# Left out: {sum(likely)} of {len(likely)} likely ones are true, of {sum(e.true for e in examples)}")
    return chances


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    pairs, weighed = [], []
    for path in sorted(path for folder in parser.parse_args().folders for path in folder.glob("*.json")):
        story = json.loads(path.read_text(encoding="utf-8"))
        evidence = evidence_of(story)
        mentions = find_mentions(evidence)
        succession = Succession(evidence, mentions)
        weighed.append((story, evidence, mentions, succession))
        for old, new in candidates(evidence, mentions):
            true = any(
                is_named(old, one["old"], evidence) and is_named(new, one["new"], evidence) for one in story["stale"]
            )
            pairs.append(Example(story["name"], old, succession.signs(old, new), true))
    best: dict[tuple[str, str], float] = defaultdict(float)
    for pair, chance in zip(pairs, report("_CHANGE_ODDS", pairs), strict=True):
        best[pair.story, pair.term] = max(best[pair.story, pair.term], chance)
    values = []
    for story, evidence, mentions, succession in weighed:
        for term in (term for term in mentions if len(evidence.chats(term)) > 1):
            true = any(is_named(term, one["old"], evidence) for one in story["stale"])
            values.append(Example(story["name"], term, succession.signs_of_age(term, best[story["name"], term]), true))
    report("_AGE_ODDS", values)


if __name__ == "__main__":
    main()
