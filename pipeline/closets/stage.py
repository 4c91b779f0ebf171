"""Closets for the conversations of a run. Others are touched only if they were merged with one, or now will be."""

import sqlite3
from collections.abc import Collection, Sequence

from palace.formats.ids import make_id
from palace.formats.store.sql import LISTED, listed
from palace.formats.store.usage import absorb_uses, pass_on_uses
from palace.formats.tokens import count_tokens
from palace.pipeline.closets.dedup import Group, alike_closets, merge, merged_text
from palace.pipeline.closets.drafts import MOST_KEYWORDS, Draft, best_keywords, load_drafts
from palace.pipeline.closets.links import relink
from palace.pipeline.runner.stage import Run

_COLUMNS = "id, wing, room, hall, time, weight, tokens, keywords, text"


def settle_closets(run: Run) -> None:
    absorb_uses(run.store)  # inside the transaction it would leave its file, to be read again under the old ids
    with run.store.transaction() as db:
        changed = set(run.conversations)
        drafts = load_drafts(db, changed)
        if run.everything:
            stale = {n for (n,) in db.execute("SELECT n FROM closets")}
        else:
            stale = _made_from(db, changed)
            drafts += _other_drafts(db, stale, changed)
            alike = alike_closets(db, drafts, stale) if drafts else set()
            drafts += _other_drafts(db, alike, changed)
            drafts.sort(key=Draft.order)
            stale |= alike
        used = _used(db, stale)
        saved = _save(db, merge(drafts), stale)
        pass_on_uses(db, _heirs(db, [row for row in used if row[0] not in saved]))
        gone = (listed(stale - saved),)
        bereft = {n for (n,) in db.execute(f"SELECT closet FROM closet_links WHERE target IN {LISTED}", gone)}
        db.execute(f"DELETE FROM closets WHERE n IN {LISTED}", gone)
        relink(db, saved | (bereft - stale))


def _used(db: sqlite3.Connection, closets: Collection[int]) -> list[tuple[int, str, str, str, str]]:
    """Those that have uses: the number, id and hall of each, and lists of its drawers and its conversations."""
    return db.execute(
        "SELECT n, id, hall, (SELECT json_group_array(drawer) FROM closet_drawers WHERE closet = n),"
        " (SELECT json_group_array(conversation) FROM closet_parts WHERE closet = n)"
        f" FROM closets WHERE n IN {LISTED} AND id IN (SELECT item FROM usage)",
        (listed(closets),),
    ).fetchall()


def _heirs(db: sqlite3.Connection, gone: list[tuple[int, str, str, str, str]]) -> dict[str, str]:
    """A closet's id changes with its text. Its heir is the one from the same chats that has most of its drawers.

    If those chats have no closet now, it is its first drawer.
    """
    query = (
        f"SELECT id FROM closets WHERE n IN (SELECT closet FROM closet_parts WHERE conversation IN {LISTED}) ORDER BY"
        f" (SELECT count(*) FROM closet_drawers WHERE closet = n AND drawer IN {LISTED}) DESC, hall != ?, id LIMIT 1"
    )
    first = f"SELECT id FROM drawers WHERE n IN {LISTED} ORDER BY time, position LIMIT 1"
    heirs = {key: heir for _, key, _, drawers, _ in gone for (heir,) in db.execute(first, (drawers,))}
    return heirs | {
        key: heir for _, key, hall, drawers, chats in gone for (heir,) in db.execute(query, (chats, drawers, hall))
    }


def _made_from(db: sqlite3.Connection, conversations: Collection[int]) -> set[int]:
    """The closets with a part from one of these conversations, or from one that is gone."""
    rows = db.execute(
        f"SELECT closet FROM closet_parts WHERE conversation IN {LISTED}"
        " OR conversation NOT IN (SELECT n FROM conversations)",
        (listed(conversations),),
    )
    return {n for (n,) in rows}


def _other_drafts(db: sqlite3.Connection, closets: Collection[int], changed: Collection[int]) -> list[Draft]:
    """The parts of these closets that come from unchanged conversations."""
    rows = db.execute(
        "SELECT d.conversation, d.n, c.hall FROM closets c JOIN closet_drawers cd ON cd.closet = c.n"
        f" JOIN drawers d ON d.n = cd.drawer WHERE c.n IN {LISTED}",
        (listed(closets),),
    ).fetchall()
    held = {(drawer, hall) for _, drawer, hall in rows}
    drafts = load_drafts(db, {conversation for conversation, _, _ in rows if conversation not in changed})
    return [draft for draft in drafts if (draft.entries[0].drawer, draft.hall) in held]


def _save(db: sqlite3.Connection, groups: Sequence[Group], stale: Collection[int]) -> set[int]:
    """A closet whose text is as before keeps its id and its row."""
    for table in ("closet_drawers", "closet_parts"):
        db.execute(f"DELETE FROM {table} WHERE closet IN {LISTED}", (listed(stale),))
    rows = {row[0]: row for row in map(_row, groups)}
    db.executemany(
        f"INSERT INTO closets ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET"
        " (wing, room, time, weight, keywords) = (?2, ?3, ?5, ?6, ?8)",
        rows.values(),
    )
    numbers = dict(db.execute(f"SELECT id, n FROM closets WHERE id IN {LISTED}", (listed(rows),)))
    parts = [
        (numbers[key], n, part, len(group.parts))
        for key, group in zip(rows, groups, strict=True)
        for n, part in enumerate(group.parts)
    ]
    db.executemany(
        "INSERT OR IGNORE INTO closet_drawers VALUES (?, ?)",
        [(closet, entry.drawer) for closet, _, part, _ in parts for entry in part.draft.entries],
    )
    db.executemany(
        "INSERT INTO closet_parts VALUES (?, ?, ?, ?, ?, ?, ?)",
        [
            (closet, n, draft.place.conversation, draft.time, reason, overlap, draft.text if count > 1 else "")
            for closet, n, (draft, reason, overlap), count in parts
        ],
    )
    return set(numbers.values())


def _row(group: Group) -> tuple[object, ...]:
    drafts = [part.draft for part in group.parts]
    first, text = drafts[0], merged_text(group)
    key = make_id("c", first.place.conversation_id, first.start, first.hall, text)
    entries = [entry for draft in drafts for entry in draft.entries]
    time = max((entry.time for entry in entries if entry.time is not None), default=None)
    weight = 1 - (1 - max(entry.weight for entry in entries)) * 0.9 ** min(10, len(entries) - 1)
    words = best_keywords([draft.keywords for draft in drafts], 4 * MOST_KEYWORDS) if drafts[1:] else first.keywords
    return (
        key,
        first.place.wing,
        first.place.room,
        first.hall,
        time,
        round(weight, 3),
        count_tokens(text),
        listed(words),
        text,
    )
