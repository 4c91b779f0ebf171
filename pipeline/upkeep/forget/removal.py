"""Taking a selection out of the record, with a tombstone for each thing taken. The caller holds a transaction."""

import sqlite3

from palace.formats.store.sql import LISTED, listed
from palace.formats.store.texts import Texts
from palace.pipeline.record.phrases import Phrase, blots, fold, squeezed
from palace.pipeline.record.tombstones import bury, bury_phrase, masked_id, stone
from palace.pipeline.upkeep.forget import matches
from palace.pipeline.upkeep.forget.entries import delete_entries, release_verdicts, rename_in_entries
from palace.pipeline.upkeep.forget.rewriting import SPAN_TABLES, changing_messages, drop_answers, rewrite_message
from palace.pipeline.upkeep.forget.selection import Selection, Span

_SHORTEST_LINE = 12
"""A shorter line of a forgotten passage tells little, and may well stand elsewhere in its message."""

_MINED = "conversation IN (SELECT n FROM conversations WHERE source != 'entered')"
"""What was entered has no export to come back from, and may be entered again."""


def remove(db: sqlite3.Connection, chosen: Selection) -> None:
    release_verdicts(db, chosen)
    with changing_messages(db):
        delete_entries(db, chosen)
        db.execute(f"DELETE FROM sources WHERE path IN {LISTED}", (listed(chosen.sources),))
        _remove_titles(db, chosen)
        for n, spans in chosen.cuts.items():
            _cut(db, n, spans, chosen)
        _remove_whole(db, chosen)
        if chosen.phrase:
            _remove_phrase(db, chosen.phrase)


def _remove_whole(db: sqlite3.Connection, chosen: Selection) -> None:
    whole = listed(chosen.conversations)
    _expire_documents(db, chosen)
    for table, column, parts in (("messages", "key", chosen.messages), ("traces", "n", chosen.traces)):
        doomed, values = f"(conversation IN {LISTED} OR {column} IN {LISTED})", (whole, listed(parts))
        keys = db.execute(f"SELECT key FROM {table} WHERE {doomed} AND {_MINED}", values).fetchall()
        bury(db, (stone(key) for (key,) in keys))
        drop_answers(db, table, doomed, values)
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
            drop_answers(db, "conversations", "id = ?", (key,))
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
                bury_phrase(db, Phrase(squeezed(fold(line))), scope=key)
        for table in SPAN_TABLES:
            db.execute(f"DELETE FROM {table} WHERE message = ? AND start >= ? AND end <= ?", (key, start, end))
    rewrite_message(db, n, text, blots(spans))


def _remove_phrase(db: sqlite3.Connection, phrase: Phrase) -> None:
    bury_phrase(db, phrase)
    for n, text, spans in list(matches.in_messages(db, phrase)):
        rewrite_message(db, n, text, blots(spans))
    for table, column, n, value in list(matches.in_labels(db, phrase)):
        db.execute(f"UPDATE {table} SET {column} = ? WHERE n = ?", (phrase.blot(value), n))
        drop_answers(db, table, "n = ?", (n,))
    for path, wing in db.execute("SELECT path, wing FROM sources").fetchall():
        db.execute("UPDATE sources SET wing = ? WHERE path = ?", (phrase.blot(wing), path))
    for n, old in matches.in_ids(db, phrase):
        source, _, own_id = old.partition(":")
        db.execute("UPDATE conversations SET id = ? WHERE n = ?", (new := f"{source}:{masked_id(own_id)}", n))
        rename_in_entries(db, old, new)
