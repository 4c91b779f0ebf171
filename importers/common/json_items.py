"""The items of a JSON array, one at a time, going on after damage.

The streaming parsers on offer stop at the first fault and refuse lone surrogates, so this feeds the standard
library's decoder from a sliding window instead.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any

from palace.formats.records import Failure
from palace.importers.common import limits
from palace.importers.common.decoding import BAD_BYTE, open_text, without_bad_bytes
from palace.importers.common.fields import Record
from palace.importers.common.limits import BadInput
from palace.importers.common.tree import File

_CHUNK = 1024 * 1024
_MARGIN = 256
_FILLER = re.compile(r"[\s,\ufeff\x00\x1a]*")
_OPENING = re.compile(r'\{\s{0,80}"([\w$-]{1,60})"\s{0,9}:')
_LAST_TOKEN = re.compile(r"[\w\\.+-]{0,16}\s*")
_LEVELS = re.compile(r"(?:[^\[{]*+[\[{]){400}")
"""Fewer levels than the decoder can enter. Passing them keeps the search after such an item linear."""
_DECODER = json.JSONDecoder(strict=False)


class _Window:
    def __init__(self, stream: IO[str]) -> None:
        self.text = ""
        self.at = 0
        self._stream = stream
        self._lines = 1
        self._counted = 0

    def line(self) -> int:
        self._lines += self.text.count("\n", self._counted, self.at)
        self._counted = self.at
        return self._lines

    def grow(self) -> bool:
        """Drop what has been read, and at least double the rest. False at the end of the file."""
        more = self._stream.read(max(_CHUNK, len(self.text) - self.at))
        if more:
            self.line()
            self.text, self.at, self._counted = self.text[self.at :] + more, 0, 0
        return bool(more)

    def peek(self) -> str:
        """The next character that is not a space or a comma; empty at the end."""
        while True:
            if filler := _FILLER.match(self.text, self.at):
                self.at = filler.end()
            if len(self.text) - self.at >= _MARGIN or not self.grow():
                return self.text[self.at : self.at + 1]

    def value(self) -> Any:
        """The next value. After a fault, the window stands where a search for the next one can start."""
        while True:
            start = self.at
            try:
                value, self.at = _DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                if not _LAST_TOKEN.fullmatch(self.text, error.pos) and not error.msg.startswith("Unterminated"):
                    self.at = max(self.at + 1, error.pos - 1)
                    raise BadInput(f"not valid JSON ({error.msg.removesuffix(' at').lower()})") from None
            except RecursionError:
                levels = _LEVELS.match(self.text, self.at)
                self.at = levels.end() if levels else self.at + 1
                raise BadInput("JSON that nests too deep") from None
            except ValueError:
                self.at += 1
                raise BadInput("JSON with an overlong number") from None
            else:
                if not self.text.isascii() and BAD_BYTE.search(self.text, start, self.at):
                    return _DECODER.decode(without_bad_bytes(self.text[start : self.at]))
                return value
            if len(self.text) - self.at >= limits.CONVERSATION_CHARACTERS:
                self.at = len(self.text) - _MARGIN
                raise BadInput(f"over {limits.CONVERSATION_CHARACTERS // limits.MB} MB, the limit for one item")
            if not self.grow():
                self.at = len(self.text)
                raise BadInput("the JSON is cut off; download or copy the file again")

    def seek_object(self, first_keys: set[str]) -> bool:
        """Move to the next object that opens with one of these keys."""
        while True:
            for found in _OPENING.finditer(self.text, self.at):
                if found[1] in first_keys:
                    self.at = found.start()
                    return True
            self.at = max(self.at, len(self.text) - _MARGIN)
            if not self.grow():
                return False


def read_items(file: File, is_item: Callable[[Record], bool]) -> Iterator[Any]:
    """The items of the file's array, or its top-level objects, with a Failure for each that is damaged.

    After damage, reading goes on at the next object that opens as an earlier item did and that `is_item` accepts.
    """
    with open_text(file) as stream:
        window = _Window(stream)
        first_keys: set[str] = set()
        in_array = lost = False
        number = faults = 0
        while window.seek_object(first_keys) if lost else window.peek():
            if not lost and window.text[window.at] == ("]" if in_array else "["):
                window.at += 1
                in_array = not in_array
                continue
            if not lost and (opening := _OPENING.match(window.text, window.at)):
                first_keys.add(opening[1])
            try:
                value = window.value()
            except BadInput as error:
                if not lost:
                    number += 1
                    yield Failure(file.location, f"item {number}, line {window.line()}: {error}")
                lost, faults = True, faults + 1
            else:
                faults += not isinstance(value, dict)
                if not lost or is_item(value):
                    lost, number = False, number + 1
                    yield value
            if faults >= limits.DAMAGED_PLACES:
                raise BadInput(f"given up after {faults:,} damaged places")
        if in_array and not lost:
            yield Failure(file.location, f"the JSON is cut off after item {number}; download or copy the file again")
