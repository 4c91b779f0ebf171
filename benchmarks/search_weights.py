"""Fit the weights of wakeup/search/weights.py, and print them beside the present ones.

    python benchmarks/search_weights.py collect SIGNALS FILE... [--every N]
    python benchmarks/search_weights.py fit SIGNALS...

`collect` mines each history, asks its questions in full and with `fast`, and appends every candidate's signals to
SIGNALS. A file is a story (.json), LoCoMo (.json) or LongMemEval (.jsonl, .jsonl.xz). Each story is also asked a few of
questions/unanswerable.txt. `fit` fits on alternate histories and scores on the others.

Ranking is fitted by listwise logistic regression, drawn towards the present weights so that a signal which the data
seldom holds keeps its weight. So are values, on stories; collect again after changing their weights. Closeness is
fitted by plain logistic regression.
"""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from search_filters import Asked, History, conversation, longmemeval, story

from palace.formats.store.core import Store
from palace.formats.store.drawers import drawers_by_number
from palace.formats.text import has_cjk
from palace.pipeline.mine import derive
from palace.pipeline.record.intake import Intake
from palace.wakeup.search import closeness, searcher, weights
from palace.wakeup.search.question import folded
from palace.wakeup.search.replacements import mentions
from palace.wakeup.search.values import Values

UNANSWERABLE = Path(__file__).with_name("questions") / "unanswerable.txt"
_UNANSWERABLE_EACH = 8
_PULL = 0.003
"""Towards the present weights in ranking, and towards nothing in closeness."""

_FALSE_NOTICES = 0.06
"""The share of rightly answered questions that may be told that nothing is close."""

_STEPS = 400


def locomo(dialogues: list[dict]) -> Iterator[History]:
    for item in dialogues:
        talk, chats = item["conversation"], []
        for key in (key for key in talk if re.fullmatch(r"session_\d+", key)):
            start = datetime.strptime(talk[f"{key}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            turns = [(turn["speaker"], f"{turn['text']} {turn.get('blip_caption', '')}") for turn in talk[key]]
            chats.append(conversation("slack", int(key.removeprefix("session_")), "#friends", start, turns))
        cited = ((qa["question"], re.findall(r"D(\d+):", " ".join(qa["evidence"]))) for qa in item["qa"])
        asked = [Asked(text, chats=frozenset(f"slack:{n}" for n in numbers)) for text, numbers in cited if numbers]
        yield chats, start + timedelta(days=1), asked


def histories(path: Path) -> Iterator[tuple[str, History]]:
    if path.suffix != ".json":
        yield from (("longmemeval", history) for history in longmemeval(path))
    elif isinstance(content := json.loads(path.read_text(encoding="utf-8")), list):
        yield from (("locomo", history) for history in locomo(content))
    else:
        chats, now, asked = next(story(path))
        lines = UNANSWERABLE.read_text(encoding="utf-8").splitlines()
        alike = [line for line in lines if has_cjk(line) == has_cjk(asked[0].text)]
        yield "stories", (chats, now, asked + list(map(Asked, Random(path.stem).sample(alike, _UNANSWERABLE_EACH))))


def examples(store: Store, questions: list[Asked]) -> Iterator[dict]:
    engine = searcher.Searcher(store)
    for asked, fast in ((asked, fast) for asked in questions for fast in (False, True)):
        with (
            patch.object(searcher, "make_hits", return_value=[]) as made,
            patch.object(Values, "note", autospec=True, side_effect=Values.note) as noted,
        ):
            engine.search(asked.text, 60, fast=fast)
        pool = made.call_args.args[1]
        drawers = drawers_by_number(store.db, [candidate.n for candidate in pool.candidates])
        values = noted.call_args.args[0].features() if noted.called and asked.answer else {}
        yield {
            "fast": fast,
            "answerable": bool(asked.answer or asked.chats),
            "chats": len(asked.chats),
            "values": [(word, mentions(folded(asked.answer), word), found) for word, found in values.items()],
            "closeness": closeness.evidence(pool),
            "candidates": [(c.row.conversation, asked.is_evidence(drawers[c.n]), c.signals) for c in pool.candidates],
        }


def collect(out: Path, files: list[Path], every: int) -> None:
    for path in files:
        for number, (suite, (chats, now, asked)) in islice(enumerate(histories(path)), 0, None, every):
            with TemporaryDirectory() as scratch, Store(Path(scratch), now, create=True) as store:
                with store.writer():
                    Intake(store).take(chats)
                    derive(store, vectors=False)
                origin = {"suite": suite, "history": f"{path.stem}-{number}"}
                with out.open("a", encoding="utf-8") as lines:
                    lines.writelines(f"{json.dumps(origin | row, default=float)}\n" for row in examples(store, asked))


def descend(gradient: Callable[[np.ndarray], np.ndarray], start: np.ndarray, names: list[str]) -> np.ndarray:
    """Gradient descent with momentum, on a loss that pulls towards `start`. No signal may count against a hit."""
    least = np.array([-np.inf if name in (*closeness.OFFSETS, *weights.VALUE) else 0 for name in names])
    now, speed = start.copy(), np.zeros_like(start)
    for _ in range(_STEPS):
        speed = 0.9 * speed - 0.5 * (gradient(now) + _PULL * (now - start))
        now = np.maximum(now + speed, least)
    return now


def fit_ranking(rows: list[dict], present: dict[str, float]) -> dict[str, float]:
    """Each suite counts the same, however many questions it has."""
    rows = [row for row in rows if any(right for _, right, _ in row["candidates"])]
    names = [name for name in present if name not in weights.CHOSEN]
    flat = [candidate for row in rows for candidate in row["candidates"]]
    signals = np.array([[found.get(name, 0) for name in names] for _, _, found in flat])
    fixed = np.array([sum(present.get(name, 0) * found.get(name, 0) for name in weights.CHOSEN) for *_, found in flat])
    rights = np.array([right for _, right, _ in flat])
    asked = np.repeat(np.arange(len(rows)), [len(row["candidates"]) for row in rows])
    suites = [row["suite"] for row in rows]
    shares = np.array([1 / suites.count(suite) / len(set(suites)) for suite in suites])[asked]

    def gradient(now: np.ndarray) -> np.ndarray:
        odds = np.exp(signals @ now + fixed)
        chances, wanted = (some / np.bincount(asked, some)[asked] for some in (odds, odds * rights))
        return (shares * (chances - wanted)) @ signals

    fitted = descend(gradient, np.array([present[name] for name in names], dtype=float), names)
    return present | dict(zip(names, fitted.round(1).tolist(), strict=True))


def score_ranking(rows: list[dict], chosen: dict[str, float]) -> dict[str, float]:
    found = defaultdict(list)
    for row in rows:
        ranked = sorted(row["candidates"], key=lambda candidate: -weighed(candidate[2], chosen))
        chats = list(dict.fromkeys(chat for chat, _, _ in ranked))
        right = {chat for chat, is_right, _ in ranked if is_right}
        found[f"{row['suite']} first"].append(any(is_right for _, is_right, _ in ranked[:1]))
        if row["suite"] == "stories":
            found["stories top 3"].append(any(is_right for _, is_right, _ in ranked[:3]))
        elif row["suite"] == "locomo":
            found["locomo share@10"].append(len(right.intersection(chats[:10])) / row["chats"])
        else:
            found["longmemeval any@5"].append(not right.isdisjoint(chats[:5]))
            found["longmemeval all@5"].append(len(right.intersection(chats[:5])) == row["chats"])
    return {name: round(100 * float(np.mean(values)), 1) for name, values in sorted(found.items())}


def score_values(rows: list[dict], chosen: dict[str, float]) -> dict[str, float]:
    firsts = [max(row["candidates"], key=lambda value: weighed(value[2], chosen))[1] for row in rows]
    return {"first": round(100 * float(np.mean(firsts)), 1)}


def fit_closeness(rows: list[dict], names: list[str]) -> dict[str, float]:
    signals = np.array([[row["closeness"].get(name, 0) for name in names] for row in rows])
    close = np.array([row["answerable"] for row in rows])
    shares = np.where(close, 0.5 / close.sum(), 0.5 / (~close).sum())
    mean, spread = signals.mean(axis=0), signals.std(axis=0)
    mean[spread == 0], spread[spread == 0] = 0, 1
    scaled = (signals - mean) / spread
    fitted = descend(
        lambda now: (shares * (1 / (1 + np.exp(-scaled @ now)) - close)) @ scaled, np.zeros(len(names)), names
    )
    fitted /= spread
    everyday = close & np.array([row["suite"] == "stories" for row in rows])
    fitted[names.index("constant")] -= np.quantile(signals[everyday] @ fitted, _FALSE_NOTICES)
    return dict(zip(names, fitted.round(2).tolist(), strict=True))


def score_closeness(rows: list[dict], chosen: dict[str, float]) -> dict[str, float]:
    """The share of questions that get the notice."""
    found = defaultdict(list)
    for row in rows:
        found[row["suite"] if row["answerable"] else "unanswerable"].append(weighed(row["closeness"], chosen) <= 0)
    return {name: round(100 * float(np.mean(values)), 1) for name, values in sorted(found.items())}


def weighed(signals: dict[str, float], chosen: dict[str, float]) -> float:
    return sum(weight * signals.get(name, 0) for name, weight in chosen.items())


def fit(paths: list[Path]) -> None:
    rows = [json.loads(line) for path in paths for line in path.read_text(encoding="utf-8").splitlines()]
    fitting = set(sorted({row["history"] for row in rows})[::2])

    def report(name: str, some: list[dict], present: dict, fitter: Callable, scorer: Callable) -> None:
        fitted = fitter([row for row in some if row["history"] in fitting])
        others = [row for row in some if row["history"] not in fitting]
        print(
            f"{name} = {json.dumps(fitted)}\n  present: {scorer(others, present)}\n  fitted:  {scorer(others, fitted)}"
        )

    valued = [row | {"candidates": row["values"]} for row in rows if row["values"]]
    report(
        "VALUE", valued, weights.VALUE, lambda some: fit_ranking(some, dict.fromkeys(weights.VALUE, 0)), score_values
    )
    for name, fast in (("FULL", False), ("FAST", True)):
        asked = [row for row in rows if row["fast"] == fast]
        present, close = getattr(weights, name) | weights.CURRENT, getattr(weights, f"CLOSE_{name}")
        answerable = [row for row in asked if row["answerable"]]
        report(name, answerable, present, lambda some, start=present: fit_ranking(some, start), score_ranking)
        # A question whose answer was not found is rightly given the notice, so it teaches nothing.
        known = [row for row in asked if not row["answerable"] or any(right for _, right, _ in row["candidates"][:3])]
        report(f"CLOSE_{name}", known, close, lambda some, of=close: fit_closeness(some, list(of)), score_closeness)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["collect", "fit"])
    parser.add_argument("signals", type=Path)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--every", type=int, default=1, help="only every Nth history of a file")
    args = parser.parse_args()
    if args.action == "collect":
        collect(args.signals, args.files, args.every)
    else:
        fit([args.signals, *args.files])


if __name__ == "__main__":
    main()
