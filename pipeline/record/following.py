"""Keeping what the user did to a passage with that passage, when its message's text changes.

A text changes when it is edited, and when a later release reads the same export better. It may then gain words, lose
machine text, or fall into several messages.
"""

import re
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from palace.formats.records import Conversation
from palace.formats.store.core import RECORDED
from palace.formats.store.recording import Merge, Revision, item_key, text_version
from palace.formats.store.sql import LISTED, listed
from palace.formats.store.texts import Texts
from palace.formats.text import CJK
from palace.formats.times import to_seconds
from palace.pipeline.record.freezing import repack
from palace.pipeline.record.phrases import BLOT, HashedPhrase, blot_hashed, blots
from palace.pipeline.record.redact import edited
from palace.pipeline.record.tombstones import stone

PLACED = ("trash", "filings")
"""These place whole drawers, so a row that covers a message also covers what newly comes with it, such as an upload."""

ANCHORED = (*PLACED, "anchors", "disowned")
"""The tables whose rows name a passage by `message`, `start`, `end` and, if they have the column, `version`."""

_TOKEN = re.compile(rf"{re.escape(BLOT)}|[^\W{CJK}]+|\s+|.")
_TELLING = 12
"""Two texts may share a shorter run of characters by chance."""


class _Run(NamedTuple):
    """A stretch that two texts share."""

    old: int
    new: int
    size: int


def follow_revisions(db: sqlite3.Connection, merge: Merge) -> None:
    """Move the rows that are anchored in the texts that a merge has just revised."""
    divided = []
    for key, revision in merge.revisions.items():
        follow(db, key, revision)
        if not revision.stays and (parts := [text for heir, text in revision.texts.items() if heir != key]):
            old = Texts(db).of([revision.n])[revision.n]
            if any(2 * sum(run.size for run in _shared_runs(old, part)) > len(part) for part in parts):
                divided.append(revision.n)
    discard(db, divided)


def discard(db: sqlite3.Connection, messages: Sequence[int]) -> None:
    """Delete texts whose words other messages now hold. Such a hidden copy would outlive a `forget` of those."""
    if not messages:
        return
    values = (listed(messages),)
    rows = db.execute(f"SELECT conversation, block, key, version FROM messages WHERE n IN {LISTED}", values).fetchall()
    chats = listed({row[0] for row in rows})
    db.execute(
        f"DELETE FROM drawers WHERE conversation IN {LISTED}"
        f" AND EXISTS (SELECT 1 FROM json_each(spans) s WHERE json_extract(s.value, '$[0]') IN {LISTED})",
        (chats, *values),
    )
    db.execute(f"UPDATE conversations SET state = ? WHERE n IN {LISTED}", (RECORDED, chats))
    db.executemany("DELETE FROM trash WHERE message = ? AND version = ?", [row[2:] for row in rows])
    db.execute(f"DELETE FROM messages WHERE n IN {LISTED}", values)
    repack(db, {row[1] for row in rows} - {None})


def follow(db: sqlite3.Connection, key: str, revision: Revision, tables: Sequence[str] = ANCHORED) -> None:
    """Give each row of these tables that is anchored in a message the same passage in the texts that follow it."""
    old, shared = "", dict[str, list[_Run]]()
    for table in tables:
        found = db.execute(f"SELECT * FROM {table} WHERE message = ?", (key,))
        names = [column[0] for column in found.description]
        for row in [dict(zip(names, values, strict=True)) for values in found]:
            if row.get("version", revision.version) != revision.version or _is_overruled(db, table, row):
                continue
            if not shared:
                old = Texts(db).of([revision.n])[revision.n]
                shared = {heir: _shared_runs(old, text) for heir, text in revision.texts.items()}
            start, end = row["start"], row["end"]
            is_whole = table in PLACED and (start, end) == (0, len(old))
            if revision.stays and not is_whole:
                continue
            places = {
                heir: (0, len(text)) if is_whole else _moved(start, end, shared[heir], len(text))
                for heir, text in revision.texts.items()
                if text and (is_whole or any(run.old < end and start < run.old + run.size for run in shared[heir]))
            }
            _save(db, table, row, places, revision)


def _is_overruled(db: sqlite3.Connection, table: str, row: dict[str, object]) -> bool:
    """The latest filing wins, so a copy of one that the whole chat's has overruled would bring it back."""
    later = "SELECT 1 FROM filings WHERE conversation = :conversation AND message = '' AND n > :n"
    return table == "filings" and db.execute(later, row).fetchone() is not None


def _save(
    db: sqlite3.Connection, table: str, row: dict[str, object], places: dict[str, tuple[int, int]], revision: Revision
) -> None:
    """A row whose passage is in none of the new texts stays with the old one."""
    if places and not revision.stays:
        db.execute(f"DELETE FROM {table} WHERE ({', '.join(row)}) IS (:{', :'.join(row)})", row)
    for number, (heir, (start, end)) in enumerate(places.items()):
        new = row | {"message": heir, "version": text_version(revision.texts[heir]), "start": start, "end": end}
        if number or revision.stays:
            new["n"] = None  # only one row can keep the number of the old one
        db.execute(f"INSERT OR IGNORE INTO {table} VALUES (:{', :'.join(row)})", new)


def _shared_runs(old: str, new: str) -> list[_Run]:
    """In the order of both texts."""
    if (at := old.find(new)) >= 0:
        return [_Run(at, 0, len(new))]
    if (at := new.find(old)) >= 0:
        return [_Run(0, at, len(old))]
    from rapidfuzz.distance import Levenshtein  # deferred: start-up time

    numbers: dict[str, int] = {}
    sides = _TOKEN.findall(old), _TOKEN.findall(new)
    before, after = ([numbers.setdefault(token, len(numbers)) for token in side] for side in sides)
    old_at, new_at = ([0, *accumulate(map(len, side))] for side in sides)
    blocks = Levenshtein.editops(before, after, score_hint=64).as_matching_blocks()
    runs = (_Run(old_at[b.a], new_at[b.b], old_at[b.a + b.size] - old_at[b.a]) for b in blocks)
    return [run for run in runs if run.size >= min(_TELLING, max(2, min(len(old), len(new)) // 3))]


def _moved(start: int, end: int, runs: list[_Run], length: int) -> tuple[int, int]:
    """Where a passage stands in the new text. An edge in a stretch that has changed takes in all of that stretch."""
    before = [run.new + min(run.size, start - run.old) for run in runs if run.old <= start]
    after = [run.new + max(0, end - run.old) for run in runs if end <= run.old + run.size]
    return before[-1] if before else 0, after[0] if after else length


def without_forgotten_passages(db: sqlite3.Connection, c: Conversation) -> Conversation:
    """The conversation less the new parts of forgotten messages, and less the new wording of forgotten passages."""
    sources = {m.part_of: item_key(c, m.part_of) for m in c.messages if m.part_of}
    asked = (listed(map(stone, sources.values())),)
    buried = {one for (one,) in db.execute(f"SELECT digest FROM tombstones WHERE digest IN {LISTED}", asked)}
    messages = [m for m in c.messages if not m.part_of or stone(sources[m.part_of]) not in buried]
    lines: dict[str, list[HashedPhrase]] = {}
    query = "SELECT scope, length, checksum, digest, whole_word FROM phrase_tombstones WHERE scope != '' ORDER BY n"
    for scope, *phrase in db.execute(query):
        lines.setdefault(scope, []).append(HashedPhrase(*phrase))
    for m in messages if lines else ():
        if (key := item_key(c, m.id)) in lines or sources.get(m.part_of) in lines:
            source = sources.get(m.part_of, key)
            m.text = blot_hashed(m.text, lines.get(source, ()))
            m.text = _with_blots(db, c, m.text, [key, source])
    return replace(c, messages=messages)


def _with_blots(db: sqlite3.Connection, c: Conversation, text: str, keys: list[str]) -> str:
    """A tombstone knows only the exact lines of a passage, so the rest of it is found by the words on either side."""
    query = "SELECT n, stamp, key FROM messages WHERE key = ? AND NOT replaced"
    row = next((row for key in keys for row in db.execute(query, (key,)).fetchall()), None)
    if row is None or (c.kind == "document" and (to_seconds(c.updated) or 0) > row[1] + 1):
        return text  # what stands there in a file that has been saved since may be new
    old = Texts(db).of([row[0]])[row[0]]
    if old == text or BLOT not in old:
        return text
    runs = _shared_runs(old.replace(BLOT, "\0" * len(BLOT)), text)
    if row[2] != keys[0] and not runs and BLOT not in text:
        return text  # a new part, whose words the message never held
    spans: list[tuple[int, int]] = []
    for blot in re.finditer(re.escape(BLOT), old):
        start, end = _moved(*blot.span(), runs, len(text))
        if spans and start <= spans[-1][1]:
            start = spans.pop()[0]
        if text[start:end].strip():
            spans.append((start, end))
    return edited(text, blots(spans))
