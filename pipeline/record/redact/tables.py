"""The cells that a name labels in a table: Markdown, CSV, or columns set apart by tabs or spaces."""

import re
from collections.abc import Iterator

_LONGEST_ROW = 600
_SEPARATORS = (rb"\|", rb"\t", rb"  +", rb",(?! )", rb";(?! )")
_BESIDE = _SEPARATORS[:3]
"""Commas and semicolons stand between words in too much that is no table."""

_TRIMMED = b" \r*`\"':"
_RULE = rb"[-=+|: \r]+"


def labelled_cells(data: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The cell to the right of the one that ends with the name at `start:end`, and the cells below it."""
    earliest = max(0, start - _LONGEST_ROW)
    first, last = data.rfind(b"\n", earliest, start) + 1, _line_end(data, start)
    if first < earliest or last < end:
        return
    separator = next((each for each in _SEPARATORS if re.search(each, data[first:last].strip())), None)
    heads = _cells(data, first, last, separator) if separator else []
    column = next((n for n, (a, b) in enumerate(heads) if b == end and data.count(b" ", a, b) < 3), None)
    if column is None or separator is None:
        return
    if separator in _BESIDE and not re.fullmatch(_RULE, data[last + 1 : _line_end(data, last + 1)]):
        yield from heads[column + 1 : column + 2]
    while (last := _line_end(data, first := last + 1)) > first:
        if re.fullmatch(_RULE, data[first:last]):
            continue
        row = _cells(data, first, last, separator)
        if len(row) != len(heads) or data[slice(*row[column])].endswith(data[start:end]):
            return
        yield row[column]


def _line_end(data: bytes, start: int) -> int:
    """0 for a line that is too long to be a row."""
    end = data.find(b"\n", start, start + _LONGEST_ROW)
    return end if end >= 0 else len(data) if len(data) <= start + _LONGEST_ROW else 0


def _cells(data: bytes, first: int, last: int, separator: bytes) -> list[tuple[int, int]]:
    edges = [first, *(at for gap in re.compile(separator).finditer(data, first, last) for at in gap.span()), last]
    cells = [(start, data[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return [(at + len(cell) - len(cell.lstrip(_TRIMMED)), at + len(cell.rstrip(_TRIMMED))) for at, cell in cells]
