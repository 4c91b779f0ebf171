"""The work done on one conversation at a time: cutting it, and whatever each analyser draws from it."""

import sqlite3
from collections.abc import Sequence
from typing import Any, NamedTuple

from palace.formats.chat import Chat, Cut
from palace.formats.store.chats import load_chat
from palace.formats.store.core import ANALYSED, Store
from palace.formats.store.sql import LISTED, listed
from palace.formats.store.texts import Texts
from palace.pipeline.claims.stage import CLAIMS
from palace.pipeline.cutting import Trashed, cut_drawers
from palace.pipeline.index.keywords import KEYWORDS
from palace.pipeline.places.stage import TOPICS
from palace.pipeline.places.topics import topic_starts
from palace.pipeline.stage import Analyser, Saved

ANALYSERS: tuple[Analyser[Any], ...] = (KEYWORDS, TOPICS, CLAIMS)


class DrawerRow(NamedTuple):
    id: str
    topic: int
    time: float | None
    tokens: int
    speakers: str
    spans: str


class Analysis(NamedTuple):
    conversation: int
    drawers: list[DrawerRow]
    results: list[tuple[int, Any]]
    """Each analyser's position and result."""
    fault: str
    """Why an analyser gave no result. The drawers are kept all the same."""


def analyse_batch(db: sqlite3.Connection, conversations: Sequence[int]) -> list[Analysis]:
    texts = Texts(db)
    trashed: dict[tuple[str, str], list[tuple[int, int]]] = {}
    for key, version, start, end in db.execute("SELECT message, version, start, end FROM trash"):
        trashed.setdefault((key, version), []).append((start, end))
    return [_analyse(load_chat(db, n, texts), trashed) for n in conversations]


def _analyse(chat: Chat, trashed: Trashed) -> Analysis:
    chat.drawers = cut_drawers(chat, frozenset(topic_starts(chat)), trashed)
    results, fault = [], ""
    for position, analyser in enumerate(ANALYSERS):
        try:
            results.append((position, analyser.analyse(chat)))
        except Exception as error:  # one odd conversation must not stop the rest; it is reported and tried again
            fault = f"internal error in {analyser.analyse.__module__}: {error!r}"
    return Analysis(chat.n, [_row(chat, cut) for cut in chat.drawers], results, fault)


def _row(chat: Chat, cut: Cut) -> DrawerRow:
    turns = [chat.turns[span.turn] for span in cut.spans]
    speakers = listed(dict.fromkeys(turn.speaker for turn in turns if turn.speaker))
    spans = listed((turn.n, span.start, span.end) for turn, span in zip(turns, cut.spans, strict=True))
    return DrawerRow(cut.id, cut.topic, turns[0].time, cut.tokens, speakers, spans)


def save_analysis(store: Store, analysis: Analysis, rebuilding: bool) -> None:
    """Drawers that are the same as before keep their rows, so that their vectors stay good."""
    db, n = store.db, analysis.conversation
    ids = listed(row.id for row in analysis.drawers)
    db.execute(f"DELETE FROM drawers WHERE conversation = ? AND id NOT IN {LISTED}", (n, ids))
    known = dict(db.execute(f"SELECT id, n FROM drawers WHERE id IN {LISTED}", (ids,)))
    numbers = []
    for position, row in enumerate(analysis.drawers):
        columns, values = "conversation, position, id, topic, time, tokens, speakers, spans", "?, ?, ?, ?, ?, ?, ?, ?"
        if row.id in known:
            db.execute(f"UPDATE drawers SET ({columns}) = ({values}) WHERE n = ?", (n, position, *row, known[row.id]))
            numbers.append(known[row.id])
        else:
            numbers.append(
                db.execute(f"INSERT INTO drawers ({columns}) VALUES ({values})", (n, position, *row)).lastrowid
            )
    saved = Saved(n, numbers, set(numbers) if rebuilding else set(numbers) - set(known.values()))
    for position, result in analysis.results:
        ANALYSERS[position].save(store, saved, result)
    db.execute("UPDATE conversations SET state = ? WHERE n = ?", (ANALYSED, n))
