"""The records of a JSON Lines file that may still be growing."""

import json
import re
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

from palace.formats.records import Failure, Item, Skipped
from palace.importers.common import limits
from palace.importers.common.decoding import json_encoding, open_bytes, open_text, read_head, without_bad_bytes
from palace.importers.common.fields import Record
from palace.importers.common.json_items import read_items
from palace.importers.common.limits import BadInput
from palace.importers.common.outcomes import explain
from palace.importers.common.tree import File

_DECODER = json.JSONDecoder(strict=False)
_FILLER = " \t\r\n\x00\x1a\ufeff,"
_NOT_LINES = re.compile(r"\s*(?:\[\s*\{|\{[ \t]*[\r\n])")


class Position(NamedTuple):
    """The start of a line, with a checksum of all that lies before it."""

    offset: int = 0
    checksum: int = 0
    line: int = 0


class Rewritten(Exception):
    """What was read before no longer holds, so the file must be read from its start."""


class Lines:
    """Iterating gives the records. `position` is that of the latest, and `faults` holds what could not be read."""

    def __init__(self, file: File, start: Position | None = None) -> None:
        self.position = start or Position()
        self.faults: list[Item] = []
        self._file = file

    def __iter__(self) -> Iterator[Record]:
        try:
            head = read_head(self._file, 16_384).decode(json_encoding(self._file), "replace")
            is_lines = "}\r{" not in head and not _NOT_LINES.match(head)
            yield from self._records() if is_lines else self._items()
        except (BadInput, OSError) as error:  # the records before it still count
            self.faults.append(Failure(self._file.location, explain(error)))

    def _items(self) -> Iterator[Record]:
        """A file that a tool has indented or made into an array. It has no positions to resume from."""
        if self.position.offset:
            raise Rewritten
        for item in read_items(self._file, bool):
            if isinstance(item, Failure):
                self.faults.append(item)
            elif isinstance(item, dict):
                yield item

    def _records(self) -> Iterator[Record]:
        offset, checksum, number = self.position
        blank = 0
        for line in self._lines():
            if (blank := blank + 1 if line.isspace() else 0) > limits.BLANK_LINES:
                raise BadInput(f"given up after {limits.BLANK_LINES:,} blank lines in a row")
            self.position = Position(offset, checksum, number)
            offset, checksum, number = offset + len(line), zlib.crc32(line, checksum), number + 1
            if len(line) > limits.LINE_BYTES:
                self._fault(number, f"over {limits.LINE_BYTES // limits.MB} MB, the limit for one line")
                continue
            try:
                if not (text := line.decode("utf-8", "surrogateescape").strip(_FILLER)):
                    continue
                record = _DECODER.decode(text if text.isascii() else without_bad_bytes(text))
            except (ValueError, RecursionError, BadInput) as error:
                if line.endswith(b"\n"):
                    self._fault(number, str(error) if isinstance(error, BadInput) else "not valid JSON")
                else:
                    self.faults.append(Skipped("unfinished last line"))
                continue
            if isinstance(record, dict):
                yield record
            else:
                self._fault(number, "not a JSON object")

    def _fault(self, number: int, cause: str) -> None:
        self.faults.append(Failure(self._file.location, f"line {number}: {cause}"))
        if len(self.faults) >= limits.DAMAGED_PLACES:
            raise BadInput(f"given up after {len(self.faults):,} damaged lines")

    def _lines(self) -> Iterator[bytes]:
        """As UTF-8. Only a file in that encoding can be resumed."""
        if json_encoding(self._file).startswith("utf-8"):
            with open_bytes(self._file) as stream:
                self._pass_prefix(stream)
                yield from _bounded_lines(stream)
        elif self.position.offset:
            raise Rewritten
        else:
            with open_text(self._file) as text:
                yield from (line.encode() for line in iter(lambda: text.readline(limits.LINE_BYTES + 1), ""))

    def _pass_prefix(self, stream: IO[bytes]) -> None:
        left, checksum = self.position.offset, 0
        while left > 0 and (part := stream.read(min(left, limits.MB))):
            left, checksum = left - len(part), zlib.crc32(part, checksum)
        if left or checksum != self.position.checksum:
            raise Rewritten


def _bounded_lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Of a line past the limit, only enough to show that it is."""
    while line := stream.readline(limits.LINE_BYTES + 1):
        yield line
        while line and not line.endswith(b"\n"):
            line = stream.readline(limits.MB) if len(line) >= limits.MB else b""
