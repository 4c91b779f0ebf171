"""Packing the text of long-unused conversations into compressed blocks, and unpacking it again.

A block is written in the transaction that clears its messages' text, and only after it has been read back.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby

from palace.formats.errors import PalaceError
from palace.formats.store.core import SETTLED, Store
from palace.formats.store.sql import LISTED, listed
from palace.formats.store.texts import Texts, pack_block, unpack_block
from palace.formats.store.usage import last_used
from palace.formats.times import DAY, iso_day
from palace.pipeline.record.erasing import shrink
from palace.pipeline.runner.stage import Progress, no_progress

_BLOCK_BYTES = 600_000
"""Of text. Larger blocks pack better, and take longer to open for one drawer."""

_SLACK = "frozen bytes since shrinking"
_TOLERATED_SLACK = 0.02


def quarter_of(seconds: float) -> str:
    year, month, _ = iso_day(seconds).split("-")
    return f"{year}-Q{(int(month) + 2) // 3}"


def freeze(store: Store, progress: Progress = no_progress) -> int:
    """Freeze what has been unused for `freeze_days`, unless that is 0. Returns the number of messages frozen."""
    with store.writer():
        due, done = _due(store), 0
        for quarter, rows in groupby(due, key=lambda row: row[0]):
            block, texts = _last_block(store.db, quarter)
            for batch in _batches([row[1:] for row in rows], sum(len(text.encode()) for text in texts.values())):
                _freeze_batch(store, quarter, block, texts, batch)
                block, texts, done = None, {}, done + len(batch)
                progress("Freezing", done, len(due))
        (size,) = store.db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
        if int(store.meta(_SLACK, "0")) > _TOLERATED_SLACK * size:
            shrink(store)
            store.set_meta(_SLACK, "0")
    return done


def _due(store: Store) -> list[tuple[str, int, int]]:
    """The quarter, number and size of each message to freeze. An undated conversation never is."""
    days = store.settings.forgetting.freeze_days
    if not days:
        return []
    cutoff = store.now() - days * DAY
    in_use = listed(n for n, time in last_used(store).items() if time >= cutoff)
    rows = store.db.execute(
        "SELECT c.updated, m.n, length(CAST(m.text AS BLOB))"
        " FROM conversations c CROSS JOIN messages m ON m.conversation = c.n"
        " WHERE c.state = ?1 AND c.updated > 0 AND c.updated < ?2 AND m.block IS NULL"
        f" AND c.n NOT IN {LISTED} ORDER BY c.updated, c.n, m.n",
        (SETTLED, cutoff, in_use),
    )
    return [(quarter_of(updated), n, size) for updated, n, size in rows]


def _last_block(db: sqlite3.Connection, quarter: str) -> tuple[int | None, dict[int, str]]:
    """The quarter's newest block if it has room, since a night's worth of text packs badly alone."""
    row = db.execute("SELECT n, data FROM blocks WHERE quarter = ? ORDER BY n DESC LIMIT 1", (quarter,)).fetchone()
    return (row[0], unpack_block(row[1])) if row and len(row[1]) < _BLOCK_BYTES // 5 else (None, {})


def _batches(messages: list[tuple[int, int]], used: int) -> Iterator[list[int]]:
    """A block's worth at a time. The last block takes in a remainder that is too small to stand alone."""
    batch, left = [], sum(size for _, size in messages)
    for n, size in messages:
        batch.append(n)
        used, left = used + size, left - size
        if used >= _BLOCK_BYTES and left > _BLOCK_BYTES // 2:
            yield batch
            batch, used = [], 0
    yield batch


def _freeze_batch(store: Store, quarter: str, block: int | None, held: dict[int, str], batch: list[int]) -> None:
    texts = Texts(store.db).of(batch)
    data = _packed(held | texts)
    with store.transaction(changes=False) as db:
        if block is not None:
            db.execute(f"UPDATE messages SET block = NULL WHERE n IN {LISTED}", (listed(held),))
            db.execute("DELETE FROM blocks WHERE n = ?", (block,))
        _save_block(db, quarter, data, [*held, *batch])
        store.set_meta(_SLACK, str(int(store.meta(_SLACK, "0")) + sum(len(text.encode()) for text in texts.values())))


def _packed(texts: dict[int, str]) -> bytes:
    data = pack_block(texts)
    if unpack_block(data) != texts:
        raise PalaceError("A frozen block did not read back as it was written, so its text was left as it is")
    return data


def _save_block(db: sqlite3.Connection, quarter: str, data: bytes, messages: Iterable[int]) -> None:
    """A block is never changed, only replaced under a new number, so a reader may keep one open."""
    block = db.execute("INSERT INTO blocks (quarter, data) VALUES (?, ?)", (quarter, data)).lastrowid
    db.execute(f"UPDATE messages SET block = ?, text = NULL WHERE n IN {LISTED}", (block, listed(messages)))


def repack(db: sqlite3.Connection, blocks: Iterable[int]) -> None:
    """Write these blocks again from the messages that still point to them, with any text that those were given."""
    for block in blocks:
        (quarter,) = db.execute("SELECT quarter FROM blocks WHERE n = ?", (block,)).fetchone()
        texts = Texts(db).of(n for (n,) in db.execute("SELECT n FROM messages WHERE block = ?", (block,)))
        if texts:
            _save_block(db, quarter, _packed(texts), texts)
        db.execute("DELETE FROM blocks WHERE n = ?", (block,))


def thaw(store: Store, conversations: Iterable[int] | None = None, progress: Progress = no_progress) -> int:
    """Restore the text of these conversations, or of all, which counts as a use. Returns how many messages."""
    chosen = None if conversations is None else set(conversations)
    with store.writer():
        frozen = store.db.execute("SELECT block, n, conversation FROM messages WHERE block IS NOT NULL ORDER BY block")
        wanted = [row for row in frozen if chosen is None or row[2] in chosen]
        done = 0
        for block, group in groupby(wanted, key=lambda row: row[0]):
            owners = {n: conversation for _, n, conversation in group}
            with store.transaction(changes=False) as db:
                texts = Texts(db).of(owners)
                db.executemany("UPDATE messages SET text = ?2, block = NULL WHERE n = ?1", texts.items())
                db.executemany(
                    "INSERT OR REPLACE INTO last_uses VALUES (?, ?)", {(c, store.now()) for c in owners.values()}
                )
                repack(db, [block])
            done += len(owners)
            progress("Thawing", done, len(wanted))
    return done
