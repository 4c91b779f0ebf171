"""The time of a search in a running process. The last line printed is the result as JSON.

    python benchmarks/search_latency.py CORPUS [--palace DIR] [--queries 200] [--times 10]

The corpus is mined into DIR, or a scratch palace. The queries are questions drawn from its own user turns, each asked
once. The first query, which loads the model and the index, is timed apart.

With `--times`, a second palace is made by multiplied.py, and the two take turns. `neighbours_kept` is the share of the
exact nearest drawers that its vector index returns, and `top5_kept` that of the first five hits with exact neighbours.
"""

import argparse
import json
import random
import re
import statistics
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from multiplied import multiply

from palace import Palace
from palace.formats.store.vector_index import DRAWERS, VectorIndex, load_lancedb

_CHECKED_QUERIES = 20


def questions(palace: Palace, count: int) -> list[str]:
    turns = (line[6:] for drawer in palace.drawers() for line in drawer.text.split("\n") if line.startswith("user: "))
    sentences = {sentence.strip() for turn in turns for sentence in re.findall(r"[^.!?。！？]+[.!?。！？]?", turn)}
    asked = sorted(sentence for sentence in sentences if sentence.endswith(("?", "？")) and 20 <= len(sentence) <= 120)
    return random.Random(1).sample(asked, min(count, len(asked)))


def timings(palaces: dict[str, Palace], asked: list[str]) -> dict[str, float]:
    """By the clock, and in processor time, which a busy machine disturbs less."""
    figures = {}
    for mode, fast in (("fast", True), ("full", False)):
        times = defaultdict(list)
        for turn, question in enumerate(asked):
            for size in list(palaces)[:: -1 if turn % 2 else 1]:
                clock, processor = time.perf_counter(), time.process_time()
                palaces[size].search(question, fast=fast)
                times[f"{size}{mode}"].append(1000 * (time.perf_counter() - clock))
                times[f"{size}{mode}_cpu"].append(1000 * (time.process_time() - processor))
        for name, (first, *others) in times.items():
            figures[f"{name}_first_ms"] = round(first)
            figures[f"{name}_median_ms"] = round(statistics.median(others))
            figures[f"{name}_p95_ms"] = round(statistics.quantiles(others, n=20)[-1])
    return figures


def recall(palace: Palace, asked: list[str]) -> dict[str, float]:
    builder, nearest = load_lancedb().query.LanceVectorQueryBuilder, VectorIndex.nearest
    neighbours, hits = [], []

    def exact(index: VectorIndex, name: str, *args) -> dict[int, float]:
        with patch.object(builder, "nprobes", lambda query, _: query.bypass_vector_index()):
            found = nearest(index, name, *args)
        if found and name == DRAWERS:
            neighbours.append(len(found.keys() & nearest(index, name, *args).keys()) / len(found))
        return found

    for question in asked:
        with patch.object(VectorIndex, "nearest", exact):
            best = {hit.drawer_id for hit in palace.search(question)}
        hits += [hit.drawer_id in best for hit in palace.search(question)]
    return {"neighbours_kept": round(statistics.mean(neighbours), 3), "top5_kept": round(statistics.mean(hits), 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--palace", type=Path, help="a palace to keep, or one that already holds the corpus")
    parser.add_argument("--queries", type=int, default=200)
    parser.add_argument("--times", type=int, default=1, help="also time a palace so many times as large")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch, Palace(folder := args.palace or Path(scratch, "palace")) as palace:
        palace.mine(args.corpus)
        asked = questions(palace, args.queries + 1)
        if args.times == 1:
            print(json.dumps(timings({"": palace}, asked)))
            return
        if not (copy := folder.with_name(f"{folder.name}-times-{args.times}")).exists():
            multiply(folder, copy, args.times)
        with Palace(copy) as larger:
            figures = timings({"": palace, "larger_": larger}, asked)
            print(json.dumps(figures | recall(larger, asked[:_CHECKED_QUERIES])))


if __name__ == "__main__":
    main()
