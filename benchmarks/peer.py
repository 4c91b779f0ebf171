"""Whole commands beside MemPalace's, on one small corpus. The last line printed is the result as JSON.

python benchmarks/peer.py CORPUS --peer COMMAND

COMMAND runs MemPalace, whose own palace must be empty at the start.
"""

import argparse
import json
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import measure, median_seconds, palace
from mining import count


def run(corpus: Path, peer: list[str], query: str, home: Path) -> dict[str, float]:
    tokens, _, _ = count(corpus)
    theirs = measure([*peer, "mine", str(corpus), "--mode", "convos"]).seconds
    ours = measure(palace(home, "mine", corpus)).seconds
    wake, peer_wake = median_seconds(palace(home, "wake-up"), [*peer, "wake-up"])
    fast, full, peer_search = median_seconds(
        palace(home, "search", "--fast", query), palace(home, "search", query), [*peer, "search", query]
    )
    figures = {
        "peer_tokens_per_s": tokens / theirs,
        "mine_times_faster": theirs / ours,
        "wake_up_s": wake,
        "wake_up_times_faster": peer_wake / wake,
        "fast_search_s": fast,
        "fast_search_times_faster": peer_search / fast,
        "full_search_s": full,
        "full_search_to_peer": full / peer_search,
    }
    return {name: round(value, 3) for name, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peer", required=True, type=shlex.split)
    parser.add_argument("--query", default="what did I decide about the trip")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        print(json.dumps(run(args.corpus, args.peer, args.query, Path(scratch, "palace"))))


if __name__ == "__main__":
    main()
