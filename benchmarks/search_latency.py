"""The time of a search in a running process. The last line printed is the result as JSON.

    python benchmarks/search_latency.py CORPUS [--palace DIR] [--queries 200]

The corpus is mined into DIR, or a scratch palace. The queries are questions drawn from its own user turns, each asked
once. The first query, which loads the model and the index, is timed apart.
"""

import argparse
import json
import random
import re
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from palace import Palace


def questions(palace: Palace, count: int) -> list[str]:
    turns = (line[6:] for drawer in palace.drawers() for line in drawer.text.split("\n") if line.startswith("user: "))
    sentences = {sentence.strip() for turn in turns for sentence in re.findall(r"[^.!?。！？]+[.!?。！？]?", turn)}
    asked = sorted(sentence for sentence in sentences if sentence.endswith(("?", "？")) and 20 <= len(sentence) <= 120)
    return random.Random(1).sample(asked, min(count, len(asked)))


def run(palace: Palace, count: int) -> dict[str, float]:
    asked, figures = questions(palace, count + 1), {}
    for name, fast in (("fast", True), ("full", False)):
        times = []
        for question in asked:
            start = time.perf_counter()
            palace.search(question, fast=fast)
            times.append(1000 * (time.perf_counter() - start))
        figures[f"{name}_first_ms"] = round(times[0])
        figures[f"{name}_median_ms"] = round(statistics.median(times[1:]))
        figures[f"{name}_p95_ms"] = round(statistics.quantiles(times[1:], n=20)[-1])
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--palace", type=Path, help="a palace to keep, or one that already holds the corpus")
    parser.add_argument("--queries", type=int, default=200)
    args = parser.parse_args()
    with TemporaryDirectory() as scratch, Palace(args.palace or scratch) as palace:
        palace.mine(args.corpus)
        print(json.dumps(run(palace, args.queries)))


if __name__ == "__main__":
    main()
