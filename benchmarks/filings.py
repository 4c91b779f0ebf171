"""Print random filings for a reader who knows nothing else of the project.

    python benchmarks/filings.py PALACE... [--count N] [--seed N]

A filing is one topic of a chat, with its wing and room. The sheet quotes the chats, so keep it as private as they are.
"""

import argparse
from pathlib import Path
from random import Random

from palace.formats.store.core import Store
from palace.formats.store.parts import parts_by_drawer
from palace.formats.text import one_line

RUBRIC = """\
Each entry is a stretch of a chat and the folder (wing/room) it was filed in. Mark it RIGHT if its owner would find \
that a sensible place for it, else WRONG; a wing may be a project's name, and the room `general` claims only the wing.
Mark `misc/misc` (left unfiled) as MISC. Report the three counts, and the numbers of the WRONG entries."""

_TURNS, _LENGTH = 6, 220


def filings(folder: Path) -> list[str]:
    query = (
        "SELECT wing, room, iif(topic, '', title), group_concat(d.n) FROM drawers d"
        " JOIN conversations c ON c.n = conversation GROUP BY c.id, topic"
    )
    found = []
    with Store(folder) as store:
        for wing, room, title, numbers in store.db.execute(query).fetchall():
            parts = parts_by_drawer(store.db, map(int, numbers.split(",")))
            said = [part.text for n in sorted(parts) for part in parts[n] if part.said]
            quoted = (f"  > {one_line(text, _LENGTH)}" for text in said[:: -(-len(said) // _TURNS) or 1])
            found.append("\n".join((f"{wing}/{room}", f"  title: {title or '(none)'}", *quoted)))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("palaces", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    every = [filing for folder in args.palaces for filing in filings(folder)]
    print(RUBRIC)
    for number, filing in enumerate(Random(args.seed).sample(every, min(args.count, len(every))), 1):
        print(f"\n{number}. {filing}")


if __name__ == "__main__":
    main()
