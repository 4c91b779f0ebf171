"""Fit the judges of pipeline/facts/judging to labelled stories, and write them to its `models` folder.

    python benchmarks/fit_judges.py benchmarks/stories --filler longmemeval.jsonl.xz

It needs `pip install '.[fit]'`.

Later judges look at what earlier ones say. So that they learn how far to trust it, each story is judged by trees that
were fitted without it. The average precision that is printed is of those answers too.
"""

import argparse
import json
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from zlib import crc32

import lightgbm
import numpy as np
from labelled import Story, load_stories

from palace.pipeline.facts.evidence.weighing import Finding
from palace.pipeline.facts.findings import find_all
from palace.pipeline.facts.judging.forest import MODELS, Forest
from palace.pipeline.facts.judging.verdicts import Verdict, content
from palace.wakeup.repetition import signs

ROUNDS = (("matters", "aged"), ("change",), ("outdated",), Verdict._fields)
"""The questions of a round are asked of the same cases."""

FOLDS, DEPTH, TREES = 4, 5, 260
SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.065,
    "max_depth": DEPTH,
    "min_data_in_leaf": 10,
    "lambda_l2": 5,
    "feature_fraction": 0.25,
    "bagging_fraction": 0.8,
    "bagging_freq": 1,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "num_threads": 2,
    "verbose": -1,
}

Folds = dict[str, list[Forest]]


class UnfittedError(Exception):
    """No judge answers this question yet."""


def fold_of(story: Story) -> int:
    return crc32(story.name.encode()) % FOLDS


def cases_of(story: Story, fold: int, folds: Folds) -> dict:
    """Those of the first question that has no judge."""
    asked = {}

    def judge(question, cases):
        if question not in folds:
            asked.update(cases)
            raise UnfittedError
        return folds[question][fold].chances(cases)

    with suppress(UnfittedError):
        find_all(story.evidence, judge)
    return asked


def fit(examples: list[tuple[dict, bool]]) -> str:
    names = list(examples[0][0])
    table = np.array([[shown[name] for name in names] for shown, _ in examples], dtype=float)
    booster = lightgbm.train(SETTINGS, lightgbm.Dataset(table, [answer for _, answer in examples]), TREES)
    trees = (
        json.dumps(full(tree["tree_structure"]), separators=(",", ":")) for tree in booster.dump_model()["tree_info"]
    )
    return f'{{"signs": {json.dumps(names)},\n"trees": [\n' + ",\n".join(trees) + "\n]}\n"


def full(root: dict) -> list[list]:
    """A tree's tests, bars and leaves, level by level. A leaf above the last level stands in all places below it."""
    level, tests, bars = [root], [], []
    for _ in range(DEPTH):
        tests += [node.get("split_feature", 0) for node in level]
        bars += [round(node.get("threshold", 0), 4) or 0 for node in level]
        level = [node.get(side, node) for node in level for side in ("left_child", "right_child")]
    return [tests, bars, [round(node["leaf_value"], 3) for node in level]]


def average_precision(chances: list[float], answers: list[bool]) -> float:
    ranked = np.array(answers)[np.argsort(chances)[::-1]]
    return float((np.cumsum(ranked) / np.arange(1, len(ranked) + 1))[ranked].mean())


def fit_all(stories: list[Story]) -> Folds:
    folds: Folds = {}
    for questions in ROUNDS:
        asked = [cases_of(story, fold_of(story), folds) for story in stories]
        for question in questions:
            examples = [
                (fold_of(story), shown, answer)
                for n, story in enumerate(stories)
                for case, shown in asked[n].items()
                if (answer := story.answer(question, case)) is not None
            ]
            without = ([one[1:] for one in examples if one[0] != fold] for fold in range(FOLDS))
            folds[question] = [Forest.parse(fit(rest).encode()) for rest in without]
            chances = {}
            for fold, forest in enumerate(folds[question]):
                chances |= forest.chances({n: one[1] for n, one in enumerate(examples) if one[0] == fold})
            answers = [answer for _, _, answer in examples]
            precision = average_precision([chances[n] for n in sorted(chances)], answers)
            print(f"{question}: {sum(answers)} of {len(answers)} are true; average precision {precision:.3f}")
            (MODELS / f"{question}.json").write_text(fit([one[1:] for one in examples]), encoding="utf-8")
    return folds


def fit_repetition(stories: list[Story], folds: Folds) -> dict[str, float]:
    """The odds of wakeup/repetition.py, by logistic regression: did a better statement give this one's key facts?"""
    examples = []
    for story in (story for story in stories if story.alone):
        judged = weighed(story, fold_of(story), folds)
        for better, later in combinations(sorted(judged, key=lambda finding: -finding.weight)[:70], 2):
            if (facts := story.facts_in(later.statement)) and (found := signs(content(later), content(better))):
                examples.append((found, facts <= story.facts_in(better.statement)))
    table = np.array([[*found.values()] for found, _ in examples], dtype=float)
    answers, odds = np.array([answer for _, answer in examples]), np.zeros(table.shape[1])
    for _ in range(25):  # Newton's method, with a penalty on large odds
        chance = 1 / (1 + np.exp(-table @ odds))
        curvature = table.T @ (table * (chance * (1 - chance))[:, None]) + np.eye(len(odds))
        odds -= np.linalg.solve(curvature, table.T @ (chance - answers) + odds)
    return dict(zip(examples[0][0], odds.round(1).tolist(), strict=True))


def weighed(story: Story, fold: int, folds: Folds) -> list[Finding]:
    """Every statement that was offered, kept or not."""
    offers = {}

    def judge(question, cases):
        offers.update(cases if question == "key" else {})
        return folds[question][fold].chances(cases)

    find_all(story.evidence, judge)
    return [offer.finding for offer in offers]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--filler", type=Path, help="LongMemEval-S as compressed JSON Lines, for longer histories")
    args = parser.parse_args()
    stories = load_stories(args.folders, args.filler)
    print(f"For wakeup/repetition.py: {json.dumps(fit_repetition(stories, fit_all(stories)))}")


if __name__ == "__main__":
    main()
