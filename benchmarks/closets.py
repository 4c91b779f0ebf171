"""Random closet statements beside the drawers that they came from, to be read for faithfulness.

    python benchmarks/closets.py EXPORT_FOLDER... [--count 100] [--seed 1] [--brief]

The exports are mined into a scratch palace. A statement is faithful if its drawer says it: the same subject, numbers,
dates, polarity and certainty, from the speaker that its line names.
"""

import argparse
import os
import random
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent

from palace import Palace
from palace.formats import aaak
from palace.formats.times import iso_day, to_seconds
from palace.formats.words import terms


def passage(statement: str, drawer: str) -> str:
    """The fewest lines of the drawer, best match first, that hold what they can of the statement's words."""
    lines, missing, chosen = drawer.splitlines(), set(terms(statement)), []
    while missing & terms(best := max(lines, key=lambda line: len(missing & terms(line)))):
        chosen.append(lines.index(best))
        missing -= terms(best)
    return "\n".join(lines[n] for n in sorted(chosen))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("exports", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--brief", action="store_true", help="print only the lines that hold a statement's words")
    args = parser.parse_args()
    os.environ["PALACE_MODEL"] = "none"
    with TemporaryDirectory() as scratch, Palace(scratch) as palace:
        palace.mine(args.exports)
        drawers = {drawer.id: drawer for drawer in palace.drawers()}
        statements = [(statement, closet) for closet in palace.closets() for statement in aaak.parse(closet.text)]
    chosen = random.Random(args.seed).sample(statements, min(args.count, len(statements)))
    for number, (statement, closet) in enumerate(chosen, 1):
        words = terms(statement.text)
        sources = [drawers[key] for key in closet.drawer_ids]
        drawer = max(sources, key=lambda source: len(words & terms(source.text)))
        text = passage(statement.text, drawer.text) if args.brief else drawer.text
        print(f"{number}. {statement.tag}: {statement.text}   [{iso_day(to_seconds(drawer.date))}]")
        print(indent(text, "    "), end="\n\n")


if __name__ == "__main__":
    main()
