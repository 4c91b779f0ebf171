"""The text of messages, frozen or not. Everything that reads `messages.text` goes through here."""

import json
import sqlite3
from collections.abc import Iterable

from palace.formats.store.sql import LISTED, listed


def pack_block(texts: dict[int, str]) -> bytes:
    import lzma  # deferred: start-up time

    return lzma.compress(json.dumps(texts, ensure_ascii=False, separators=(",", ":")).encode())


def unpack_block(data: bytes) -> dict[int, str]:
    import lzma  # deferred: start-up time

    try:
        return {int(n): text for n, text in json.loads(lzma.decompress(data)).items()}
    except lzma.LZMAError as error:
        raise sqlite3.DatabaseError(f"a frozen block is damaged: {error}") from error


class Texts:
    """Reads messages' text, keeping the last few frozen blocks open for the next call."""

    _KEPT_BLOCKS = 4

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._blocks: dict[int, dict[int, str]] = {}

    def of(self, messages: Iterable[int]) -> dict[int, str]:
        rows = self._db.execute(f"SELECT n, block, text FROM messages WHERE n IN {LISTED}", (listed(messages),))
        return {n: self.resolve(n, block, text) for n, block, text in sorted(rows, key=lambda row: row[1] or 0)}

    def resolve(self, n: int, block: int, text: str | None) -> str:
        """The text of a row already read as `n, block, text`."""
        if text is not None:
            return text
        if block not in self._blocks:
            if len(self._blocks) >= self._KEPT_BLOCKS:
                del self._blocks[next(iter(self._blocks))]
            (data,) = self._db.execute("SELECT data FROM blocks WHERE n = ?", (block,)).fetchone()
            self._blocks[block] = unpack_block(data)
        return self._blocks[block][n]
