"""From a file's bytes to text, however it was saved."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any
from unicodedata import category

from palace.importers import limits
from palace.importers.limits import BadInput
from palace.importers.tree import File

_HEAD_BYTES = 256 * 1024
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_PLAIN = re.compile("[A-Za-z0-9 \n]")
_CHINESE = ("gb18030", "big5hkscs")
_FEW_BYTES = 24
_FAMILIAR = 4.2
"""Chinese scores about 5, and text decoded in the wrong way about 3."""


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


@contextmanager
def open_text(file: File) -> Iterator[IO[str]]:
    """A stream in which only a line feed ends a line. Bytes that are not valid text become U+FFFD."""
    encoding = detect_encoding(read_head(file)) or "utf-8"
    with ExitStack() as stack:
        stream = stack.enter_context(open_bytes(file))
        yield stack.enter_context(io.TextIOWrapper(stream, encoding, "replace", newline="\n"))


def read_text(file: File) -> str | None:
    """A whole text file with its line ends as line feeds, or None if it is binary."""
    with open_bytes(file) as stream:
        data = b"" if file.size > limits.TEXT_FILE_BYTES else stream.read(limits.TEXT_FILE_BYTES + 1)
    if max(file.size, len(data)) > limits.TEXT_FILE_BYTES:
        raise BadInput(f"a text file may hold {limits.TEXT_FILE_BYTES // limits.MB} MB; cut it into smaller ones")
    return decode(data)


def decode(data: bytes) -> str | None:
    encoding = detect_encoding(data)
    if encoding is None:
        return None
    text = data.decode(encoding, "replace").lstrip("\ufeff").rstrip("\x1a\x00").replace("\r\n", "\n")
    return text if "\n" in text.rstrip() else text.replace("\r", "\n")


def detect_encoding(data: bytes) -> str | None:
    """The encoding of bytes that may end in the middle of a character, or None if they are not text."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if b"\x00" in (head := data[:8192].rstrip(b"\x00")):
        plain, encoding = max((len(_PLAIN.findall(_decoded(head, wide))), wide) for wide in ("utf-16-le", "utf-16-be"))
        if plain > 1 and plain * 40 > len(head) and _is_text(_decoded(head, encoding)):
            return encoding
        return "utf-8" if _is_text(_decoded(head, "utf-8")) else None
    if data.isascii():
        return "utf-8"
    text = _decoded(data, "utf-8")
    damaged = text.count("\ufffd") - data.count("\ufffd".encode())
    if not damaged or damaged * 2 <= len(text) - len(text.encode("ascii", "ignore")) - damaged:
        return "utf-8"
    return _legacy_encoding(data)


def _decoded(data: bytes, encoding: str) -> str:
    return codecs.getincrementaldecoder(encoding)("replace").decode(data)


def _is_text(text: str) -> bool:
    return sum(c == "\ufffd" or (c < " " and c not in "\t\n\r\x1b") for c in text) * 50 <= len(text)


def _legacy_encoding(data: bytes) -> str | None:
    """GBK and Big5 each decode most of the other's bytes, but then to rare characters."""
    sample = b"\n".join(line for line in data.split(b"\n") if not line.isascii())[: _HEAD_BYTES // 4]
    western = _decoded(sample, "cp1252")
    wide = [index for index, character in enumerate(western) if not character.isascii()]
    usual = [index for index in wide if western[index] >= "À" or western[index] in "£°©\xa0"]
    lone = sum(western[max(0, i - 1) : i].isascii() and western[i + 1 : i + 2].isascii() for i in usual)
    if lone * 2 > len(wide) and _is_text(western):  # accents stand alone among ASCII letters
        return "cp1252"
    score, encoding = max((_familiarity(_decoded(sample, encoding)), encoding) for encoding in _CHINESE)
    is_brief = len(wide) <= _FEW_BYTES and "\ufffd" not in _decoded(sample, encoding)  # such as a rare name
    if score >= _FAMILIAR or is_brief:
        return encoding
    from charset_normalizer import from_bytes  # deferred: start-up time

    best = from_bytes(sample).best()
    return best.encoding if best else "utf-8" if _is_text(western) else None


def _familiarity(text: str) -> float:
    """How often the text's wide characters occur in Chinese, as a mean on the Zipf scale."""
    from palace.formats.words import simplified, zipf  # deferred: start-up time

    wide = simplified("".join(character for character in text[:20_000] if not character.isascii()))
    scores = [0 if c == "\ufffd" else _FAMILIAR + 0.5 if category(c)[0] in "PSZN" else zipf(c) for c in wide]
    return sum(scores) / max(1, len(scores))
