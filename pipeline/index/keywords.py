"""Filling the keyword index."""

from collections.abc import Sequence
from typing import NamedTuple

from palace.formats.chat import Chat
from palace.formats.store.core import Store
from palace.formats.store.parts import Part, parts_by_drawer, to_parts
from palace.formats.terms import index_text
from palace.pipeline.runner.stage import Analyser, Saved

_ROLES = ("user", "assistant")
_TOLERATED_STALE = 500
_BATCH = 500


class IndexRow(NamedTuple):
    """A drawer's columns in `drawer_words`."""

    said: str
    rest: str
    heading: str


def entry_of(title: str, parts: Sequence[Part]) -> IndexRow:
    names = dict.fromkeys(part.speaker for part in parts if part.speaker not in _ROLES)
    return IndexRow(
        index_text("\n".join(part.text for part in parts if part.said)),
        index_text("\n".join(part.text for part in parts if not part.said)),
        index_text("\n".join((title, *names))),
    )


def drawer_entries(chat: Chat) -> list[IndexRow]:
    entries = []
    for cut in chat.drawers:
        turns = ((chat.turns[turn], start, end) for turn, start, end in cut.spans)
        parts = [part for t, start, end in turns for part in to_parts(t.role, t.kind, t.speaker, t.text[start:end])]
        entries.append(entry_of(chat.title, parts))
    return entries


def _save(store: Store, saved: Saved, entries: list[IndexRow]) -> None:
    known = "SELECT 1 FROM drawer_sizes WHERE drawer = ?"
    rows = zip(saved.drawers, entries, strict=True)
    _insert(store, [(n, entry) for n, entry in rows if not store.db.execute(known, (n,)).fetchone()])


def _insert(store: Store, rows: Sequence[tuple[int, IndexRow]]) -> None:
    words = "INSERT INTO drawer_words (rowid, said, rest, heading) VALUES (?, ?, ?, ?)"
    store.db.executemany(words, ((n, *entry) for n, entry in rows))
    sizes = ((n, len(entry.said), len(entry.rest)) for n, entry in rows)
    store.db.executemany("INSERT INTO drawer_sizes VALUES (?, ?, ?)", sizes)


def clear_keywords(store: Store) -> None:
    store.db.execute("INSERT INTO drawer_words (drawer_words) VALUES ('delete-all')")
    store.db.execute("DELETE FROM drawer_sizes")


def tidy_keywords(store: Store) -> None:
    """Index every drawer afresh once a fifth of the entries belong to drawers that are gone."""
    counts = "SELECT (SELECT count(*) FROM drawer_sizes), (SELECT count(*) FROM drawers)"
    entries, drawers = store.db.execute(counts).fetchone()
    if entries - drawers <= max(_TOLERATED_STALE, drawers // 4):
        return
    with store.transaction(changes=False) as db:
        clear_keywords(store)
        query = "SELECT d.n, c.title FROM drawers d JOIN conversations c ON c.n = d.conversation ORDER BY d.n"
        rows = db.execute(query).fetchall()
        for start in range(0, len(rows), _BATCH):
            titles = dict(rows[start : start + _BATCH])
            parts = parts_by_drawer(db, titles)
            _insert(store, [(n, entry_of(title, parts[n])) for n, title in titles.items()])


KEYWORDS = Analyser(drawer_entries, _save)
