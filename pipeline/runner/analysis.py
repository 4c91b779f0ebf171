"""The work done on one conversation at a time: cutting it, and whatever each analyser draws from it."""

import sqlite3
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from palace.formats.chat import Chat, Cut
from palace.formats.ids import digest
from palace.formats.store.chats import load_chat
from palace.formats.store.core import ANALYSED, Store
from palace.formats.store.sql import LISTED, is_store_fault, listed
from palace.formats.store.texts import Texts
from palace.pipeline.runner.stage import Analyser, ConversationStages, Saved


class DrawerRow(NamedTuple):
    id: str
    topic: int
    time: float | None
    tokens: int
    speakers: str
    spans: str


class Analysis(NamedTuple):
    conversation: int
    fingerprint: str
    """Of the chat as it was read."""
    drawers: list[DrawerRow]
    results: list[Any]
    """Each analyser's result, or None where it failed."""
    fault: str
    """Why an analyser gave no result. The drawers are kept all the same."""


def analyse_batch(store: Store, conversations: Sequence[int], stages: ConversationStages) -> list[Analysis]:
    """Each stage does the whole batch before the next starts, which keeps its tables in the processor's cache."""
    db, texts = store.db, Texts(store.db)
    trashed: dict[tuple[str, str], list[tuple[int, int]]] = {}
    for key, version, start, end in db.execute("SELECT message, version, start, end FROM trash"):
        trashed.setdefault((key, version), []).append((start, end))
    chats = [load_chat(db, n, texts) for n in conversations]
    faults: dict[int, list[str]] = {chat.n: [] for chat in chats}

    def attempt(step: Callable[[Chat], Any], chat: Chat) -> Any:
        try:
            return step(chat)
        except Exception as error:  # one odd conversation must not stop the rest; it is reported and tried again
            faults[chat.n].append(f"internal error in {step.__module__}: {error!r}")
            return None

    starts = [frozenset(attempt(stages.topic_starts, chat) or ()) for chat in chats]
    for chat, topic_starts in zip(chats, starts, strict=True):
        chat.drawers = stages.cut_drawers(chat, topic_starts, trashed)
        chat.model_claims = stages.model_claims(db, chat)
    results = [[attempt(analyser.analyse, chat) for chat in chats] for analyser in stages.analysers]
    return [
        Analysis(
            chat.n, fingerprint(chat), [_row(chat, cut) for cut in chat.drawers], list(own), "; ".join(faults[chat.n])
        )
        for chat, *own in zip(chats, *results, strict=True)
    ]


def fingerprint(chat: Chat) -> str:
    """A turn's `version` is a hash of its text."""
    return digest(chat.id, chat.source, chat.kind, chat.title, chat.group, chat.project, *(t[:-1] for t in chat.turns))


def _row(chat: Chat, cut: Cut) -> DrawerRow:
    turns = [chat.turns[span.turn] for span in cut.spans]
    speakers = listed(dict.fromkeys(turn.speaker for turn in turns if turn.speaker))
    spans = listed((turn.n, span.start, span.end) for turn, span in zip(turns, cut.spans, strict=True))
    return DrawerRow(cut.id, cut.topic, turns[0].time, cut.tokens, speakers, spans)


def save_batch(store: Store, analyses: list[Analysis], analysers: Sequence[Analyser[Any]]) -> dict[int, str]:
    """Save in one transaction, or one by one if that fails. Returns the faults by conversation."""
    try:
        _save(store, analyses, analysers)
    except Exception as error:  # as above
        if is_store_fault(error):
            raise
        if len(analyses) > 1:
            return {n: fault for one in analyses for n, fault in save_batch(store, [one], analysers).items()}
        _save(store, [analyses[0]._replace(results=[None] * len(analysers))], analysers)
        return {analyses[0].conversation: f"internal error while saving: {error!r}"}
    return {analysis.conversation: analysis.fault for analysis in analyses if analysis.fault}


def _save(store: Store, analyses: list[Analysis], analysers: Sequence[Analyser[Any]]) -> None:
    """One analyser after another, since FTS5 writes out a segment whenever other statements come between its own."""
    with store.transaction() as db:
        saved = [_save_drawers(db, analysis) for analysis in analyses]
        for position, analyser in enumerate(analysers):
            for conversation, analysis in zip(saved, analyses, strict=True):
                if (result := analysis.results[position]) is not None:
                    analyser.save(store, conversation, result)
        db.executemany("UPDATE conversations SET state = ? WHERE n = ?", [(ANALYSED, each.n) for each in saved])


def _save_drawers(db: sqlite3.Connection, analysis: Analysis) -> Saved:
    """Drawers that are the same as before keep their rows, so that their vectors stay good."""
    n = analysis.conversation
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
    return Saved(n, numbers)
