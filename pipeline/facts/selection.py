"""Choosing what to read, so that settling takes a bounded time however large the palace is."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from math import log
from typing import NamedTuple

import orjson

from palace.formats.store.sql import LISTED, listed
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.language import content_set
from palace.pipeline.claims.reading import Remark
from palace.pipeline.facts.evidence.history import History

_BATCH, _CONTEXT = 2000, 1000
"""New conversations are weighed so many at a time, against as many of their neighbours in time as the second."""

_READ_AGAIN = 600
"""The sentences of earlier conversations that are read again with new ones."""

_READ_WHOLE = 2000
"""Of a palace with more sentences than this, only the promising ones are read."""

_HIGHEST_BAR = 4.5
_NAME_PROMISE = 2.0


class Window(NamedTuple):
    """A stretch of the history. Chats are positions in it."""

    conversations: list[int]
    new: list[int]
    """The chats to be settled; the others are context."""
    history: History
    bar: float
    """The least `Remark.promise` that is read."""


def windows(db: sqlite3.Connection, unsettled: list[int]) -> Iterator[Window]:
    """Oldest first, and between them holding every unsettled conversation in which anybody spoke."""
    query = "SELECT conversation FROM readings r JOIN conversations c ON c.n = conversation ORDER BY r.time, c.id"
    order = [n for (n,) in db.execute(query)]
    (sentences,) = db.execute("SELECT total(sentences) FROM readings").fetchone()
    bar = min(_HIGHEST_BAR, 1.5 * log(sentences / _READ_WHOLE) - 0.5) if sentences > _READ_WHOLE else -99.0
    waiting = set(unsettled)
    places = [place for place, n in enumerate(order) if n in waiting]
    for start in range(0, len(places), _BATCH):
        batch = places[start : start + _BATCH]
        near = (place for place in range(min(len(order), batch[-1] + _CONTEXT // 4) - 1, -1, -1))
        context = [place for place in near if order[place] not in waiting][:_CONTEXT]
        conversations = [order[place] for place in sorted([*batch, *context])]
        rows = db.execute(
            f"SELECT conversation, time, capitals, words FROM readings WHERE conversation IN {LISTED}",
            (listed(conversations),),
        )
        readings = {n: reading for n, *reading in rows}
        new = [chat for chat, n in enumerate(conversations) if n in waiting]
        yield Window(conversations, new, History(map(readings.pop, conversations)), bar)
        waiting.difference_update(conversations)


def remarks_to_read(db: sqlite3.Connection, window: Window) -> dict[int, list[Remark]]:
    """By chat, in order: the new ones', and those of as many of the most related others as there is room for."""
    history = window.history
    telling = [term for term in history.names if history.rarity(term) > 1.5]
    forms = {form for term in telling for form in history.distinct_forms(term)}

    def promising(chat: int) -> list[Remark]:
        query = "SELECT sentences FROM remarks WHERE conversation = ?"
        rows = orjson.loads(db.execute(query, (window.conversations[chat],)).fetchone()[0])
        near = (one for one in (Remark(*row) for row in rows) if one.promise + _NAME_PROMISE >= window.bar)
        return [one for one in near if one.promise >= window.bar or not forms.isdisjoint(content_set(fold(one.text)))]

    chosen = {chat: promising(chat) for chat in window.new}
    room = _READ_AGAIN
    for chat in _by_relation(window):
        if room <= 0:
            break
        chosen[chat] = promising(chat)
        room -= max(len(chosen[chat]), 3)
    return dict(sorted(chosen.items()))


def _by_relation(window: Window) -> list[int]:
    """The settled chats: first those that share most names with the new ones, and then the latest."""
    history, new = window.history, set(window.new)
    shared: Counter[int] = Counter()
    for term in history.names:
        if not new.isdisjoint(chats := history.chats(term)):
            shared.update(dict.fromkeys(chats[-20:], round(100 * history.rarity(term))))
    return sorted(set(range(len(window.conversations))) - new, key=lambda chat: (shared[chat], chat), reverse=True)
