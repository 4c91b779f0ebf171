"""Summaries, and filing topics into wings and rooms."""

import sqlite3
from typing import NamedTuple

from palace.formats.chat import Chat
from palace.formats.places import Place
from palace.formats.store.core import ANALYSED, Store
from palace.formats.store.sql import LISTED, listed
from palace.pipeline.places.evidence import TopicRow, gather, own_title, topic_turns
from palace.pipeline.places.history import Topic, load_topics
from palace.pipeline.places.inference import infer_places
from palace.pipeline.places.overrides import Renames, filed_drawers, overridden
from palace.pipeline.places.rules import read_settings
from palace.pipeline.places.summaries import summarise
from palace.pipeline.runner.stage import Analyser, Run, Saved
from palace.pipeline.split.lexicon import ENGLISH, SIMPLIFIED, TRADITIONAL, slug


class ChatTopics(NamedTuple):
    summary: str
    topics: list[TopicRow]


def read(chat: Chat) -> ChatTopics:
    turns = topic_turns(chat)
    topics = [gather(topic, "" if topic else own_title(chat), turns[topic]) for topic in turns]
    return ChatTopics(summarise(chat, [(turns[found.topic], found.terms.split()) for found in topics]), topics)


def save(store: Store, saved: Saved, reading: ChatTopics) -> None:
    db = store.db
    db.execute("INSERT OR REPLACE INTO summaries VALUES (?, ?)", (saved.n, reading.summary))
    db.execute("DELETE FROM topics WHERE conversation = ?", (saved.n,))
    db.executemany(
        f"INSERT INTO topics (conversation, {', '.join(TopicRow._fields)}) VALUES (?{', ?' * len(TopicRow._fields)})",
        [(saved.n, *topic) for topic in reading.topics],
    )


TOPICS = Analyser(read, save)


def settle_places(run: Run) -> None:
    """File the run's conversations, and add to the run the older ones that new evidence files elsewhere."""
    store = run.store
    _note_settings(run)
    with store.snapshot() as db:
        topics, renames = load_topics(db), Renames(db)
        held = dict(db.execute("SELECT message, place FROM held_places"))
    language = palace_language(store.db)
    inferred = infer_places(topics, owner_slugs(store), language)
    wanted = {topic: overridden(topic, inferred[topic], held.get(topic.message), language) for topic in topics}
    final = _final_names(set(wanted.values()), renames)
    asked = set(run.conversations)
    moved = {topic.conversation for topic in topics if topic.place != str(final[wanted[topic]])} | asked
    changed = [topic for topic in topics if topic.conversation in moved or topic.inferred != str(inferred[topic])]
    with store.transaction() as db:
        db.executemany(
            "UPDATE topics SET inferred = ?, place = ? WHERE conversation = ? AND topic = ?",
            [(str(inferred[t]), str(final[wanted[t]]), t.conversation, t.topic) for t in changed],
        )
        _move_drawers(db, {t: final[wanted[t]] for t in changed if t.conversation in moved}, renames)
        store.redo(ANALYSED, moved - asked)
    if moved - asked:
        query = f"SELECT n FROM conversations WHERE n IN {LISTED} ORDER BY started, id"
        run.conversations[:] = [n for (n,) in store.db.execute(query, (listed(moved),))]


def palace_language(db: sqlite3.Connection) -> str:
    """The language of most chats, in which places are named."""
    if settled := Renames(db).language:
        return settled
    query = (
        "SELECT language, total(iif(kind = 'chat', 100, 1)) FROM topics JOIN conversations ON n = conversation"
        " GROUP BY language"
    )
    counts = {ENGLISH: 0, SIMPLIFIED: 0, TRADITIONAL: 0} | dict(db.execute(query))
    if counts[SIMPLIFIED] + counts[TRADITIONAL] <= counts[ENGLISH]:
        return ENGLISH
    return TRADITIONAL if counts[TRADITIONAL] > counts[SIMPLIFIED] else SIMPLIFIED


def owner_slugs(store: Store) -> set[str]:
    names = [*store.settings.owner, *(name for (name,) in store.db.execute("SELECT name FROM owner_names"))]
    return {slug(name) for name in names}


def _note_settings(run: Run) -> None:
    """A change to these settings puts every conversation in the run, so only the run's need reading."""
    store, settings = run.store, run.store.settings
    rows = []
    if settings.rules or settings.projects or settings.people:
        rows = list(read_settings(store.db, settings, run.conversations))
    with store.transaction() as db:
        stale = f"listed || ruled != '' AND conversation IN {LISTED}"
        db.execute(f"UPDATE topics SET listed = '', ruled = '' WHERE {stale}", (listed(run.conversations),))
        update = "UPDATE topics SET listed = ?, ruled = ? WHERE conversation = ? AND topic = ?"
        db.executemany(update, [row for row in rows if row[0] or row[1]])


def _final_names(places: set[Place], renames: Renames) -> dict[Place, Place]:
    """Each place after the renames. Names that differ only in case are one, spelt as the user spelt it."""
    renamed = {place: renames.apply(place) for place in places}
    ordered = sorted(renamed.values(), reverse=True)
    wings = {wing.casefold(): wing for wing, _ in ordered}
    rooms = {(wing.casefold(), room.casefold()): room for wing, room in ordered}
    return {old: Place(wings[w.casefold()], rooms[w.casefold(), r.casefold()]) for old, (w, r) in renamed.items()}


def _move_drawers(db: sqlite3.Connection, places: dict[Topic, Place], renames: Renames) -> None:
    db.executemany(
        "UPDATE drawers SET wing = ?1, room = ?2 WHERE conversation = ?3 AND topic = ?4 AND (wing, room) != (?1, ?2)",
        [(*place, topic.conversation, topic.topic) for topic, place in places.items()],
    )
    filed = dict(filed_drawers(db, sorted({topic.conversation for topic in places}), renames))
    db.executemany("UPDATE drawers SET wing = ?, room = ? WHERE n = ?", [(*place, n) for n, place in filed.items()])
