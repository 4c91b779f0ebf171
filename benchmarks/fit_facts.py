"""Fit the three regressions of pipeline/facts, and write their weights. It needs the `fit` extra.

    python benchmarks/fit_classifier.py DATA --hold-out --output two-thirds.npz
    python benchmarks/fit_facts.py DATA two-thirds.npz

`outdated` and `successor` learn from the values that each story lists as replaced; in the histories, nothing counts as
replaced. `useful` learns from the findings in the chats that this classifier never saw: one is right if it was graded
or labelled as lasting, and names no replaced value.
"""

import argparse
import json
import tempfile
from pathlib import Path

from histories import STORIES, load_history, mined
from labelled import is_held_out, key_of, stretches_by_key
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict

from palace.formats.store.texts import Texts
from palace.pipeline.extract import classifier
from palace.pipeline.extract.folding import fold
from palace.pipeline.facts import changes, regression
from palace.pipeline.facts.history import History
from palace.pipeline.facts.stage import resolved
from palace.pipeline.facts.weights import FactScorer

AGREEMENT = 0.7
"""The share of characters that a finding and a labelled stretch must have in common."""

WORTH = {"0": 0, "1": 0.15, "2": 0.6, "3": 0.9}
"""How far a stretch of each worth or grade counts as useful. One that holds a key fact of its story counts fully."""


def is_one_of(term: str, spellings: list[str]) -> bool:
    return any(term in word or (word in term and len(word.encode()) > 3) for word in map(fold, spellings))


def change_cases(story: dict, history: History):
    """The name of a regression, a case's features, and the right answer."""
    newcomers, neighbours = changes.newcomers(history), {}
    for term in changes.fading(history):
        replaced = [change for change in story.get("stale", []) if is_one_of(term, change["old"])]
        yield "outdated", changes.silence(history, term), bool(replaced)
        for new in newcomers if replaced else ():
            if features := changes.succession(history, term, new, neighbours):
                yield "successor", features, is_one_of(new, replaced[0]["new"])


def finding_cases(story: dict, store):
    history, texts = History(store.db), Texts(store.db)
    chances = changes.outdated(history)
    evidence = FactScorer(history, chances, list(changes.suspected_changes(history, chances)))
    openings = "SELECT conversation, text, min(ord) FROM messages GROUP BY conversation"
    unseen = {n for n, text, _ in store.db.execute(openings) if is_held_out(text)}
    for finding in resolved(store)[0]:
        message, *_, conversation = finding.sources[0]
        key = key_of(texts.of([message])[message])
        if key in stretches_by_key() and conversation in unseen and finding.claim.lasting and not finding.replaced_by:
            yield "useful", evidence.features(finding), worth_of(finding, key, story)


def worth_of(finding, key: str, story: dict) -> float:
    def holds(spellings: list[str]) -> bool:
        return any(fold(word) in finding.folded for word in spellings)

    if any(holds(change["old"]) and not holds(change["new"]) for change in story.get("stale", [])):
        return 0
    worth = WORTH[label_of(finding, key)]
    is_key = any(all(map(holds, fact["words"])) for fact in story["key_facts"] if "words" in fact)
    return 1 if is_key and worth else worth


def label_of(finding, key: str) -> str:
    """Its own grade if it has one. A frame may lie inside a longer stretch."""
    _, start, end, *_ = finding.sources[0]
    for a, b, grade in stretches_by_key("grades.txt").get(key, ()):
        if (a, b) == (start, end):
            return grade
    for a, b, label in stretches_by_key()[key]:
        whole = end - start if finding.claim.predicate else max(end, b) - min(start, a)
        if label != "X" and min(end, b) - max(start, a) >= AGREEMENT * whole:
            return label[-1]
    return "0"


def fit(name: str, cases: list) -> None:
    """An answer between 0 and 1 counts as a yes and a no of those weights."""
    features, answers = zip(*(case[1:] for case in cases if case[0] == name), strict=True)
    table = (columns := DictVectorizer(sparse=False)).fit_transform(features * 2)
    shares = [*map(float, answers), *(1 - answer for answer in answers)]
    model = LogisticRegression(C=0.5, max_iter=2000).fit(table, [1] * len(answers) + [0] * len(answers), shares)
    plain = [answer > 0.5 for answer in answers]
    crossed = cross_val_predict(model, table[: len(answers)], plain, method="predict_proba")[:, 1]
    print(f"{name}: {sum(plain)} of {len(plain)}; average precision {average_precision_score(plain, crossed):.2f}")
    fitted = {"prior": model.intercept_[0], **dict(zip(columns.feature_names_, model.coef_[0], strict=True))}
    regression.weights()[name] = {feature: round(float(value), 3) for feature, value in fitted.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("classifier", type=Path)
    args = parser.parse_args()
    classifier.WEIGHTS = args.classifier
    stories = [
        load_history(path) for path in [*sorted(STORIES.glob("*.json")), *sorted(args.data.glob("histories/*/"))]
    ]
    with tempfile.TemporaryDirectory() as folder:
        palaces = [(story, mined(story, Path(folder, story["name"]))) for story in stories]
        cases = [c for story, store in palaces for c in change_cases(story, History(store.db))]
        fit("outdated", cases)
        fit("successor", cases)
        fit("useful", [case for story, store in palaces for case in finding_cases(story, store)])
    regression.WEIGHTS.write_text(json.dumps(regression.weights(), indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
