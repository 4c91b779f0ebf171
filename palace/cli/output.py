"""Printing. Results go to stdout, all else to stderr, and neither carries a user's control characters."""

import json
import logging
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

from palace.formats.text import one_line, printable

if TYPE_CHECKING:
    from palace.pipeline.runner.stage import Progress


def show(text: str, end: str = "\n") -> None:
    """Print a result."""
    sys.stdout.write(printable(text) + end)


def tell(text: str) -> None:
    """Print a notice or an error."""
    sys.stdout.flush()
    print(printable(text), file=sys.stderr)


def show_json(value: object) -> None:
    """Print one line of JSON. Dataclasses become objects, and dates ISO 8601."""
    text = json.dumps(value, ensure_ascii=False, default=_plain)
    print(re.sub("[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text))


def _plain(value: Any) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")


def show_table(rows: Iterable[Sequence[object]]) -> None:
    """Print rows in aligned columns, with whole numbers to the right."""
    cells = [[(f"{cell:,}", True) if isinstance(cell, int) else (_flat(str(cell)), False) for cell in r] for r in rows]
    widths = [max(_width(text) for text, _ in column) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = [(text, " " * (width - _width(text)), right) for (text, right), width in zip(row, widths, strict=True)]
        show("  ".join(pad + text if right else text + pad for text, pad, right in padded).rstrip())


def _flat(text: str) -> str:
    return " " * (len(text) - len(text.lstrip(" "))) + one_line(text)


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class MessageHandler(logging.Handler):
    """Shows the library's notices, each once."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._said:
            self._said.add(message)
            tell(f"palace: {message}")


@contextmanager
def notices() -> Iterator[None]:
    """Show the library's notices meanwhile."""
    log, handler = logging.getLogger("palace"), MessageHandler()
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


@contextmanager
def progress_bar(quiet: bool = False) -> "Iterator[Progress]":
    """One bar for each step in turn, on a terminal only."""
    bars: dict[str, Any] = {}

    def close() -> None:
        while bars:
            bars.popitem()[1].close()

    def update(step: str, done: int, total: int | None) -> None:
        if quiet or not sys.stderr.isatty():
            return
        from tqdm import tqdm  # deferred: start-up time

        if step not in bars:
            close()
            bars[step] = tqdm(desc=step, total=total, leave=False, unit="")
        bars[step].update(done - bars[step].n)

    try:
        yield update
    finally:
        close()
