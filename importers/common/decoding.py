"""From a file's bytes to text, however it was saved."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from palace.importers.common import limits
from palace.importers.common.limits import BadInput
from palace.importers.common.tree import File

_HEAD_BYTES = 256 * 1024
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
BAD_BYTE = re.compile("[\udc80-\udcff]")
"""What `surrogateescape` makes of a byte that is not text."""


class _Unpacked(io.RawIOBase):
    """A Zstandard stream that stops at the limit on expansion, or where it is cut off."""

    def __init__(self, stream: IO[bytes], packed: int) -> None:
        import zstandard  # deferred: start-up time

        self._stream, self._packed, self._unpacked = stream, packed, 0
        self._new_frame = zstandard.ZstdDecompressor().decompressobj
        self._frame = self._new_frame()
        self._ready = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._ready.readinto(buffer)):
            data = self._frame.unused_data or self._stream.read(1024)  # so little, since it may grow 30,000 times
            if not data:
                if not self._frame.eof:
                    raise BadInput("the compressed file is cut off")
                return 0
            if self._frame.eof:
                self._frame = self._new_frame()
            unpacked = self._frame.decompress(data)
            self._unpacked += len(unpacked)
            limits.check_expansion(self._packed, self._unpacked)
            self._ready = io.BytesIO(unpacked)
        return count


@contextmanager
def open_bytes(file: File) -> Iterator[IO[bytes]]:
    with file.open() as stream:
        yield io.BufferedReader(_Unpacked(stream, file.size)) if _is_packed(stream) else stream


def _is_packed(stream: IO[bytes]) -> bool:
    mark = stream.read(4)
    stream.seek(0)
    return mark == _ZSTANDARD


def read_head(file: File, size: int = _HEAD_BYTES) -> bytes:
    """The first bytes. Damage further on is left for the reader to meet."""
    head = bytearray()
    with file.open() as stream:
        if not _is_packed(stream):
            return stream.read(size)
        unpacked = _Unpacked(stream, file.size)
        try:
            while len(head) < size and (part := unpacked.read(size - len(head))):
                head += part
        except BadInput:
            if not head:
                raise
    return bytes(head)


def json_encoding(file: File) -> str:
    return json.detect_encoding(read_head(file, 4))


@contextmanager
def open_text(file: File) -> Iterator[IO[str]]:
    """A JSON file as a stream in which only a line feed ends a line. A byte that is not text becomes a surrogate."""
    with open_bytes(file) as data, io.TextIOWrapper(data, json_encoding(file), "surrogateescape", "\n") as stream:
        yield stream


def without_bad_bytes(text: str) -> str:
    """JSON with U+FFFD for a stray byte. If most of its letters beyond ASCII are such bytes, it is refused instead."""
    mended, bad = BAD_BYTE.subn("\ufffd", text)
    if bad and bad * 2 > len(text) - len(text.encode("ascii", "ignore")):
        raise BadInput("it holds bytes that are not UTF-8; save the file as UTF-8, as JSON requires")
    return mended


def read_text(file: File) -> str | None:
    """A whole text file with its line ends as line feeds, or None if it is binary."""
    with open_bytes(file) as stream:
        data = b"" if file.size > limits.TEXT_FILE_BYTES else stream.read(limits.TEXT_FILE_BYTES + 1)
    if max(file.size, len(data)) > limits.TEXT_FILE_BYTES:
        raise BadInput(f"a text file may hold {limits.TEXT_FILE_BYTES // limits.MB} MB; cut it into smaller ones")
    return decode(data)


def decode(data: bytes) -> str | None:
    """None if the bytes are binary. chardet also names no encoding for text with a terminal's colour codes."""
    from chardet import EncodingEra, detect  # deferred: start-up time

    found = detect(data, encoding_era=EncodingEra.MODERN_WEB, max_bytes=len(data) + 1, prefer_superset=True)
    text = data.decode(found["encoding"] or "utf-8", "replace")
    text = text.lstrip("\ufeff").rstrip("\x1a\x00").replace("\r\n", "\n")
    if "\x00" in text and text.count("\x00") + text.count("\ufffd") > 1 + len(text) // 50:
        return None
    return text if "\n" in text.rstrip() else text.replace("\r", "\n")
