"""Whole commands beside MemPalace's, on equal input. The last line printed is the result as JSON.

python benchmarks/peer.py CORPUS --peer COMMAND [--large CORPUS]

COMMAND runs MemPalace, whose own palace must be empty at the start. It would take hours on a large corpus, so only
palace mines that one. The figures named `large_` set it against MemPalace on the small one, which is not equal input.
"""

import argparse
import json
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import measure, median_seconds, palace
from mining import count


def compare(corpus: Path, peer: list[str], peer_rate: float, query: str, home: Path) -> dict[str, float]:
    """Mine the corpus, and then read it in turns with MemPalace, which has mined already."""
    rate = count(corpus)[0] / measure(palace(home, "mine", corpus)).seconds
    wake, peer_wake = median_seconds(palace(home, "wake-up"), [*peer, "wake-up"])
    fast, full, peer_search = median_seconds(
        palace(home, "search", "--fast", query), palace(home, "search", query), [*peer, "search", query]
    )
    return {
        "tokens_per_s": rate,
        "mine_times_faster": rate / peer_rate,
        "wake_up_s": wake,
        "wake_up_times_faster": peer_wake / wake,
        "fast_search_s": fast,
        "fast_search_times_faster": peer_search / fast,
        "full_search_s": full,
        "full_search_to_peer": full / peer_search,
    }


def run(corpus: Path, large: Path | None, peer: list[str], query: str, scratch: Path) -> dict[str, float]:
    peer_rate = count(corpus)[0] / measure([*peer, "mine", str(corpus), "--mode", "convos"]).seconds
    figures = {"peer_tokens_per_s": peer_rate} | compare(corpus, peer, peer_rate, query, scratch / "equal")
    if large:
        unequal = compare(large, peer, peer_rate, query, scratch / "large")
        figures |= {f"large_{name}": value for name, value in unequal.items()}
    return {name: round(value, 3) for name, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--peer", required=True, type=shlex.split)
    parser.add_argument("--large", type=Path, help="a corpus that only palace mines")
    parser.add_argument("--query", default="what did I decide about the trip")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        print(json.dumps(run(args.corpus, args.large, args.peer, args.query, Path(scratch))))


if __name__ == "__main__":
    main()
