"""Fit the three regressions of pipeline/facts, and write their weights. It needs the `fit` extra.

    python benchmarks/fit_classifier.py DATA --hold-out --output two-thirds.npz
    python benchmarks/fit_facts.py DATA two-thirds.npz

`outdated` and `successor` learn from the values that each story lists as replaced. `useful` learns from the findings in
the chats that this classifier never saw: one is right if it is a lasting labelled stretch, and names no replaced value.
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
from palace.pipeline.facts.weights import Evidence

AGREEMENT = 0.6
"""The share of characters that a finding and a labelled stretch must have in common."""

WORTH = {"1": 0.2, "2": 0.85, "3": 1.0}
"""How far a stretch of each worth counts as useful."""


def is_one_of(term: str, spellings: list[str]) -> bool:
    return any(term in word or (word in term and len(word.encode()) > 3) for word in map(fold, spellings))


def change_cases(story: dict, history: History):
    """The name of a regression, a case's features, and the right answer."""
    newcomers, company = changes.newcomers(history), {}
    for term in changes.fading(history):
        replaced = [change for change in story["stale"] if is_one_of(term, change["old"])]
        yield "outdated", changes.silence(history, term), bool(replaced)
        for new in newcomers if replaced else ():
            if features := changes.succession(history, term, new, company):
                yield "successor", features, is_one_of(new, replaced[0]["new"])


def finding_cases(story: dict, store, labels: dict):
    history, texts = History(store.db), Texts(store.db)
    chances = changes.outdated(history)
    evidence = Evidence(history, chances, list(changes.suspected_changes(history, chances)))
    openings = "SELECT conversation, text, min(ord) FROM messages GROUP BY conversation"
    unseen = {n for n, text, _ in store.db.execute(openings) if is_held_out(text)}
    for finding in resolved(store)[0]:
        message, *_, conversation = finding.sources[0]
        stretches = labels.get(key_of(texts.of([message])[message]))
        if stretches is not None and conversation in unseen and finding.claim.lasting and not finding.replaced_by:
            yield "useful", evidence.features(finding), worth_of(finding, stretches, story.get("stale", []))


def worth_of(finding, stretches: list, replaced: list[dict]) -> float:
    """A frame may lie inside a longer stretch."""
    text, (_, start, end, *_) = finding.folded, finding.sources[0]
    if any(
        any(fold(old) in text for old in c["old"]) and not any(fold(new) in text for new in c["new"]) for c in replaced
    ):
        return 0
    for a, b, label in stretches:
        whole = end - start if finding.claim.predicate else max(end, b) - min(start, a)
        if label != "X" and min(end, b) - max(start, a) >= AGREEMENT * whole:
            return WORTH[label[-1]]
    return 0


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
    classifier.WEIGHTS, labels = args.classifier, stretches_by_key()
    stories = [
        load_history(path) for path in [*sorted(STORIES.glob("*.json")), *sorted(args.data.glob("histories/*/"))]
    ]
    with tempfile.TemporaryDirectory() as folder:
        palaces = [(story, mined(story, Path(folder, story["name"]))) for story in stories]
        cases = [c for story, store in palaces if "stale" in story for c in change_cases(story, History(store.db))]
        fit("outdated", cases)
        fit("successor", cases)
        fit("useful", [case for story, store in palaces for case in finding_cases(story, store, labels)])
    regression.WEIGHTS.write_text(json.dumps(regression.weights(), indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
