"""How much input is accepted. Each limit lies well above real use, and docs/sources.md lists them."""

from palace.formats.errors import PalaceError

MB = 1024 * 1024

MESSAGE_CHARACTERS = 5_000_000
CONVERSATION_CHARACTERS = 128 * MB
"""Of JSON, for one item of an export."""
LINE_BYTES = 64 * MB
TEXT_FILE_BYTES = 64 * MB
PROJECT_FILE_BYTES = 1 * MB
DAMAGED_PLACES = 1000
"""In one file, after which the rest of it is given up."""
BLANK_LINES = 100_000
FOLDER_DEPTH = 64
ZIP_ENTRIES = 500_000
EXPANSION = 200
EXPANSION_FLOOR = 32 * MB
"""Packed data may grow `EXPANSION` times, or to this size if that is more."""


class BadInput(PalaceError):
    """Input that cannot be read. The message is the cause; whoever catches it knows the file."""


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(EXPANSION_FLOOR, packed * EXPANSION):
        raise BadInput(
            f"it unpacks to over {EXPANSION} times its size, which is the limit; if you trust it, unpack it yourself"
        )


class Allowance:
    """What a zip on disk, with the zips inside it, has unpacked to so far."""

    def __init__(self, packed: int) -> None:
        self._packed = packed
        self._unpacked = 0

    def spend(self, size: int) -> None:
        check_expansion(self._packed, self._unpacked + size)
        self._unpacked += size
