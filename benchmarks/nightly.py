"""Do 30 nightly mines say the same as one rebuild?

python benchmarks/nightly.py HISTORY ...    each is a story's file, or a folder of the outside histories
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from histories import load_history, mined

from palace import Palace
from palace.formats.store.facts import load_facts
from palace.pipeline.mine import rebuild

NIGHTS = 30


def said(store, now) -> tuple[set, str]:
    with Palace(store.folder, now=now) as palace:
        return {(fact.tag, fact.statement, fact.start, fact.end) for fact in load_facts(store.db)}, palace.wake_up()


def main() -> None:
    counts = Counter()
    for path in map(Path, sys.argv[1:]):
        history = load_history(path)
        with tempfile.TemporaryDirectory() as folder, mined(history, Path(folder), NIGHTS) as store:
            nightly, file = said(store, history["now"])
            rebuild(store, vectors=False)
            rebuilt, rebuilt_file = said(store, history["now"])
        counts.update(histories=1, same_file=int(file == rebuilt_file))
        counts.update(nightly=len(nightly), rebuilt=len(rebuilt), in_common=len(nightly & rebuilt))
    print(json.dumps(counts))


if __name__ == "__main__":
    main()
