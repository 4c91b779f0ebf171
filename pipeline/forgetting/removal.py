"""Taking a selection out of the record, with a tombstone for each thing taken. The caller holds a transaction."""

import sqlite3

from palace.formats.store.recording import text_version
from palace.formats.store.sql import LISTED, listed
from palace.formats.store.texts import Texts
from palace.pipeline.forgetting import matches
from palace.pipeline.forgetting.entries import delete_entries, rename_in_entries
from palace.pipeline.forgetting.freezing import repack
from palace.pipeline.forgetting.phrases import Phrase, blotted, fold, moved
from palace.pipeline.forgetting.selection import Selection, Span
from palace.pipeline.forgetting.tombstones import bury, bury_phrase, masked_id, stone

_SHORTEST_LINE = 12
"""A shorter line of a forgotten passage tells little, and may well stand elsewhere in its message."""

_MINED = "conversation IN (SELECT n FROM conversations WHERE source != 'entered')"
"""What was entered has no export to come back from, and may be entered again."""


def remove(db: sqlite3.Connection, chosen: Selection) -> None:
    sizes = "SELECT block, count(*) FROM messages WHERE block IS NOT NULL AND text IS NULL GROUP BY block"
    before = dict(db.execute(sizes))
    delete_entries(db, chosen)
    db.execute(f"DELETE FROM sources WHERE path IN {LISTED}", (listed(chosen.sources),))
    _remove_titles(db, chosen)
    for n, spans in chosen.cuts.items():
        _cut(db, n, spans, chosen)
    _remove_whole(db, chosen)
    if chosen.phrase:
        _remove_phrase(db, chosen.phrase)
    db.execute("DELETE FROM trash WHERE (message, version) NOT IN (SELECT key, version FROM messages)")
    after = dict(db.execute(sizes))
    repack(db, [block for block, size in before.items() if after.get(block) != size])


def _remove_whole(db: sqlite3.Connection, chosen: Selection) -> None:
    whole = listed(chosen.conversations)
    _expire_documents(db, chosen)
    for table, column, parts in (("messages", "key", chosen.messages), ("traces", "n", chosen.traces)):
        doomed, values = f"(conversation IN {LISTED} OR {column} IN {LISTED})", (whole, listed(parts))
        keys = db.execute(f"SELECT key FROM {table} WHERE {doomed} AND {_MINED}", values).fetchall()
        bury(db, (stone(key) for (key,) in keys))
        _drop_answers(db, table, doomed, values)
        db.execute(f"DELETE FROM {table} WHERE {doomed}", values)
    query = f"SELECT id FROM conversations WHERE n IN {LISTED} AND source != 'entered'"
    bury(db, [stone(key) for (key,) in db.execute(query, (listed(chosen.conversations - chosen.expired),))])
    origins = db.execute(f"SELECT DISTINCT origin FROM conversations WHERE origin != '' AND n IN {LISTED}", (whole,))
    bury(db, [*(stone(origin) for (origin,) in origins), *chosen.graphs])
    db.execute(f"DELETE FROM conversations WHERE n IN {LISTED}", (whole,))


def _expire_documents(db: sqlite3.Connection, chosen: Selection) -> None:
    """A file is one message whose text changes, so of a purged one only the texts seen so far are kept out."""
    owners = f"conversation IN (SELECT n FROM conversations WHERE kind = 'document' AND n IN {LISTED})"
    expired = (listed(chosen.expired),)
    bury(db, [stone(*row) for row in db.execute(f"SELECT key, version FROM messages WHERE {owners}", expired)])
    db.execute(f"DELETE FROM messages WHERE {owners}", expired)


def _drop_answers(db: sqlite3.Connection, table: str, condition: str, values: tuple[object, ...]) -> None:
    """A model's answers may retell any part of their conversation, so they go when one of these rows changes."""
    owners = f"SELECT {'n' if table == 'conversations' else 'conversation'} FROM {table} WHERE {condition}"
    db.execute(f"DELETE FROM model_answers WHERE conversation IN ({owners})", values)


def _remove_titles(db: sqlite3.Connection, chosen: Selection) -> None:
    """A title that only quotes a forgotten passage, as one made from the first prompt does, goes with it."""
    rows = db.execute(
        "SELECT m.n, c.id, c.title FROM messages m JOIN conversations c ON c.n = m.conversation"
        f" WHERE c.title != '' AND (m.key IN {LISTED} OR m.n IN {LISTED})",
        (listed(chosen.messages), listed(chosen.cuts)),
    ).fetchall()
    texts = Texts(db).of(n for n, _, _ in rows)
    for n, key, title in rows:
        quoted = title.rstrip("….")
        passages = (" ".join(texts[n][start:end].split()) for start, end in chosen.cuts.get(n, [(0, None)]))
        if any(text.startswith(quoted) or (len(quoted) >= _SHORTEST_LINE and quoted in text) for text in passages):
            bury(db, [stone(key, title)])
            db.execute("UPDATE conversations SET title = '' WHERE id = ?", (key,))


def _cut(db: sqlite3.Connection, n: int, spans: list[Span], chosen: Selection) -> None:
    """The message's earlier texts go too, and the passage's lines are kept out of its later ones."""
    (key,) = db.execute("SELECT key FROM messages WHERE n = ?", (n,)).fetchone()
    text = Texts(db).of([n])[n]
    bury(db, [stone(key, version) for (version,) in db.execute("SELECT version FROM messages WHERE key = ?", (key,))])
    db.execute(f"DELETE FROM messages WHERE key = ? AND replaced AND n NOT IN {LISTED}", (key, listed(chosen.cuts)))
    for start, end in spans:
        for line in text[start:end].splitlines():
            if len(line := line.strip()) >= _SHORTEST_LINE:
                bury_phrase(db, Phrase(fold(line)), scope=key)
        db.execute("DELETE FROM trash WHERE message = ? AND start >= ? AND end <= ?", (key, start, end))
    _blot_message(db, n, text, spans)


def _blot_message(db: sqlite3.Connection, n: int, text: str, spans: list[Span]) -> None:
    """Of two texts of one message that come to read the same, the later stays. Trash and filing keep their places."""
    key, old, replaced = db.execute("SELECT key, version, replaced FROM messages WHERE n = ?", (n,)).fetchone()
    new = text_version(text := blotted(text, spans))
    _drop_answers(db, "messages", "n = ?", (n,))
    if replaced and db.execute("SELECT 1 FROM messages WHERE key = ? AND version = ?", (key, new)).fetchone():
        db.execute("DELETE FROM messages WHERE n = ?", (n,))
        return
    db.execute("UPDATE OR REPLACE messages SET text = ?, version = ? WHERE n = ?", (text, new, n))
    trashed = db.execute("SELECT drawer, time, start, end FROM trash WHERE (message, version) = (?, ?)", (key, old))
    db.executemany(
        "INSERT OR REPLACE INTO trash (message, version, drawer, time, start, end) VALUES (?, ?, ?, ?, ?, ?)",
        [(key, new, drawer, time, *moved(start, end, spans)) for drawer, time, start, end in trashed],
    )
    filed = () if replaced else db.execute("SELECT n, start, end FROM filings WHERE message = ?", (key,))
    db.executemany(
        "UPDATE filings SET start = ?, end = ? WHERE n = ?",
        [(*moved(start, end, spans), row) for row, start, end in filed],
    )


def _remove_phrase(db: sqlite3.Connection, phrase: Phrase) -> None:
    bury_phrase(db, phrase)
    for n, text, spans in list(matches.in_messages(db, phrase)):
        _blot_message(db, n, text, spans)
    for table, column, n, value in list(matches.in_labels(db, phrase)):
        db.execute(f"UPDATE {table} SET {column} = ? WHERE n = ?", (phrase.blot(value), n))
        _drop_answers(db, table, "n = ?", (n,))
    for path, wing in db.execute("SELECT path, wing FROM sources").fetchall():
        db.execute("UPDATE sources SET wing = ? WHERE path = ?", (phrase.blot(wing), path))
    for n, old in matches.in_ids(db, phrase):
        source, _, own_id = old.partition(":")
        db.execute("UPDATE conversations SET id = ? WHERE n = ?", (new := f"{source}:{masked_id(own_id)}", n))
        rename_in_entries(db, old, new)
