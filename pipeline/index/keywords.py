"""Filling the keyword index."""

from palace.formats.chat import Chat
from palace.formats.store.core import Store
from palace.pipeline.stage import Analyser, Saved


def drawer_words(chat: Chat) -> list[str]:
    return [cut.text for cut in chat.drawers]


def save(store: Store, saved: Saved, words: list[str]) -> None:
    rows = [row for row in zip(saved.drawers, words, strict=True) if row[0] in saved.new]
    store.db.executemany("INSERT INTO drawer_words (rowid, words) VALUES (?, ?)", rows)


def clear_keywords(store: Store) -> None:
    store.db.execute("INSERT INTO drawer_words (drawer_words) VALUES ('delete-all')")


KEYWORDS = Analyser(drawer_words, save)
