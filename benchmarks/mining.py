"""Time, memory and disk of `mine` and `rebuild`. The last line printed is the result as JSON.

python benchmarks/mining.py CORPUS [--larger CORPUS] [--keep DIR]

A corpus is a folder of ChatGPT `conversations-NNN.json` files. The search model should be in the cache already.
"""

import argparse
import json
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import folder_bytes, measure, median_seconds, palace

from palace.formats.records import Conversation
from palace.formats.tokens import count_tokens, is_exact
from palace.importers.common.dispatch.read_path import read_path

NIGHTS = 30


def count(corpus: Path) -> tuple[int, int, float]:
    """The text's tokens and bytes, and the seconds of one single-threaded tiktoken pass over it."""
    if not is_exact():
        raise SystemExit("The tiktoken vocabulary is needed")
    tokens, size, seconds = 0, 0, 0.0
    for item in read_path(corpus):
        if isinstance(item, Conversation):
            start = time.perf_counter()
            tokens += sum(count_tokens(message.text) for message in item.messages)
            seconds += time.perf_counter() - start
            size += sum(len(message.text.encode(errors="replace")) for message in item.messages)
    return tokens, size, seconds


def earlier_export(corpus: Path, folder: Path) -> Path:
    """The corpus without its last 1% of chats."""
    shards = sorted(corpus.glob("conversations*.json"))
    keep = round(0.99 * sum(len(json.loads(shard.read_bytes())) for shard in shards))
    folder.mkdir()
    for shard in shards:
        if chats := json.loads(shard.read_bytes())[:keep]:
            (folder / shard.name).write_text(json.dumps(chats))
            keep -= len(chats)
    return folder


def uncached_wake_up(home: Path) -> float:
    cache = home / "cache" / "wake-up.json"
    commands = palace(home, "wake-up"), palace(home, "--version")
    waking, version = median_seconds(*commands, before=lambda: cache.unlink(missing_ok=True))
    return waking / version


def one_new_chat(corpus: Path, home: Path, folder: Path) -> float:
    """The time to mine one more chat into the palace, against that to import lancedb."""
    chats = iter(json.loads(min(corpus.glob("conversations*.json")).read_bytes()))
    folder.mkdir()

    def export_another() -> None:
        chat = next(chats)
        key = chat.get("conversation_id") or chat["id"]
        (folder / "conversations.json").write_text(json.dumps([chat]).replace(key, f"new-{key}"))

    commands = palace(home, "mine", folder), [sys.executable, "-c", "import lancedb"]
    mining, importing = median_seconds(*commands, before=export_another)
    return mining / importing


def run(corpus: Path, larger: Path | None, keep: Path | None, scratch: Path) -> dict[str, float]:
    tokens, size, tiktoken = count(corpus)
    home, other = scratch / "palace", scratch / "other"
    first = measure(palace(home, "mine", corpus))
    disk = folder_bytes(home)
    idle, version = median_seconds(palace(home, "mine"), palace(home, "--version"), runs=NIGHTS)
    figures = {
        "tokens": tokens,
        "tiktoken_s": tiktoken,
        "first_mine_s": first.seconds,
        "tokens_per_s": tokens / first.seconds,
        "first_mine_to_tiktoken": first.seconds / tiktoken,
        "first_mine_cores_busy": first.cpu_seconds / first.seconds,
        "peak_gb": first.peak_bytes / 1e9,
        "disk_to_text": disk / size,
        "growth_over_idle_nights_bytes": folder_bytes(home) - disk,
        "idle_mine_to_version": idle / version,
        "uncached_wake_up_to_version": uncached_wake_up(home),
        "rebuild_to_first": measure(palace(home, "rebuild")).seconds / first.seconds,
        "disk_to_text_after_rebuild": folder_bytes(home) / size,
    }
    measure(palace(other, "mine", earlier_export(corpus, scratch / "earlier")))
    figures["one_percent_new_to_first"] = measure(palace(other, "mine", corpus)).seconds / first.seconds
    figures["one_new_chat_to_lancedb"] = one_new_chat(corpus, other, scratch / "one")
    if keep:
        shutil.move(home, keep)
    if larger:
        large = measure(palace(scratch / "larger", "mine", larger))
        figures |= {"larger_to_first": large.seconds / first.seconds, "larger_peak_gb": large.peak_bytes / 1e9}
    return {name: round(value, 3) for name, value in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--larger", type=Path, help="a corpus of ten times the size")
    parser.add_argument("--keep", type=Path, help="move the mined palace here, for other benchmarks")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        print(json.dumps(run(args.corpus, args.larger, args.keep, Path(scratch))))


if __name__ == "__main__":
    main()
