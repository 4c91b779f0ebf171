"""Drawing facts from a run's conversations, in the light of the whole history."""

from collections import Counter
from collections.abc import Sequence
from math import log

import orjson

from palace.formats.store.core import Store
from palace.formats.store.sql import LISTED, listed
from palace.formats.text import has_cjk
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.language import content_set
from palace.pipeline.claims.reading import Remark
from palace.pipeline.facts.entities import load_cast, save_entities
from palace.pipeline.facts.evidence.cast import Cast
from palace.pipeline.facts.evidence.clauses import parse
from palace.pipeline.facts.evidence.compounds import find_collocations, find_compounds, find_titles
from palace.pipeline.facts.evidence.history import History
from palace.pipeline.facts.evidence.introductions import meet
from palace.pipeline.facts.evidence.weighing import Evidence
from palace.pipeline.facts.findings import find_all
from palace.pipeline.facts.timeline import replace_facts, settle_timeline
from palace.pipeline.stage import Run

_BATCH = 1500
"""Conversations weighed together."""

_READ_WHOLE = 2000
"""Of a history with more sentences than this, only the promising ones are read."""

_HIGHEST_BAR = 4.5
_NAME_PROMISE = 2.0

_EARLIER = 150
"""So many earlier conversations, those most related, are weighed again with new ones."""


def settle_facts(run: Run) -> None:
    store = run.store
    history = History(store.db)
    position = {n: chat for chat, n in enumerate(history.conversations)}
    new = sorted(position[n] for n in run.conversations if n in position)
    cast = load_cast(store, history, afresh=run.everything)
    with store.transaction() as db:
        if run.everything:
            db.execute("DELETE FROM facts")
        replace_facts(db, [n for n in run.conversations if n not in position], [])
        for start in range(0, len(new), _BATCH):
            batch = new[start : start + _BATCH]
            chats = sorted({*batch, *_related(store, history, batch, set(new[start:]))})
            evidence = _read(store, history, cast, chats)
            replace_facts(db, [history.conversations[chat] for chat in chats], find_all(evidence))
        settle_timeline(db)
        save_entities(store, history, cast)


def _related(store: Store, history: History, batch: list[int], waiting: set[int]) -> list[int]:
    """The settled chats that share most names with the batch, and then the latest."""
    settled = [chat for chat in range(len(history.conversations)) if chat not in waiting]
    if len(settled) <= _EARLIER:
        return settled
    query = f"SELECT words FROM readings WHERE conversation IN {LISTED}"
    rows = store.db.execute(query, (listed(history.conversations[chat] for chat in batch),))
    shared: Counter[int] = Counter()
    for term in {history.term(word) for (words,) in rows for word in words.split()}:
        if len(chats := history.chats(term)) > 1 and history.nameness(term):
            shared.update(dict.fromkeys(chats[-20:], int(100 * history.rarity(term))))
    return sorted(settled, key=lambda chat: (shared[chat], chat))[-_EARLIER:]


def _most_promising(remarks: list[tuple[int, Remark]], history: History) -> list[tuple[int, Remark]]:
    """The bar rises with the length of the history. A name that keeps coming up helps a sentence over it."""
    if history.sentences <= _READ_WHOLE:
        return remarks
    bar = min(_HIGHEST_BAR, 1.5 * log(history.sentences / _READ_WHOLE) - 1)
    names = {form for term in history.names() if history.rarity(term) > 1.5 for form in history.distinct_forms(term)}
    return [
        (chat, remark)
        for chat, remark in remarks
        if remark.promise >= bar
        or (remark.promise + _NAME_PROMISE >= bar and not names.isdisjoint(content_set(fold(remark.text))))
    ]


def _read(store: Store, history: History, cast: Cast, chats: Sequence[int]) -> Evidence:
    """Whoever is introduced anywhere is known everywhere, so sentences that name them are parsed again."""
    query = f"SELECT conversation, sentences FROM remarks WHERE conversation IN {LISTED}"
    saved = dict(store.db.execute(query, (listed(history.conversations[chat] for chat in chats),)))
    known = set(cast.by_alias)
    remarks = [(chat, Remark(*row)) for chat in chats for row in orjson.loads(saved[history.conversations[chat]])]
    remarks = _most_promising(remarks, history)
    texts = [(chat, fold(remark.text)) for chat, remark in remarks]
    history.learn(find_compounds(pair for pair in texts if has_cjk(pair[1])))
    history.learn(find_titles(texts, history.titles))
    history.learn(find_collocations(pair for pair in texts if not has_cjk(pair[1])))
    sentences = [parse(remark, chat, history, cast) for chat, remark in remarks]
    for sentence in sentences:
        meet(sentence, history, cast)
    for at, sentence in enumerate(sentences):
        aliases = (alias for _, _, unit in sentence.units for alias in cast.opening_with(unit))
        if any(alias not in known and alias in sentence.folded for alias in aliases):
            sentences[at] = parse(sentence.remark, sentence.chat, history, cast)
    return Evidence(history, cast, sentences)
