"""Summaries, and filing topics into wings and rooms."""

from palace.formats.chat import Chat
from palace.formats.store.core import Store
from palace.formats.text import one_line
from palace.pipeline.stage import Analyser, Run, Saved


def summarise(chat: Chat) -> str:
    return one_line(chat.title or "".join(turn.text for turn in chat.turns[:1]), 100)


def save(store: Store, saved: Saved, summary: str) -> None:
    store.db.execute("INSERT OR REPLACE INTO summaries VALUES (?, ?)", (saved.n, summary))


TOPICS = Analyser(summarise, save)


def settle_places(run: Run) -> None:
    """Not built yet."""
