"""From format 1 to format 2. Ends and mutes are anchored to message spans, while the old facts are there to say which.

Those facts stay, in the new table, until the next run of the pipeline makes them again.
"""

import json
import re
import sqlite3
from pathlib import Path

from palace.formats.sentences import sentences
from palace.formats.store.corrections import is_muted
from palace.formats.store.sql import run_script
from palace.formats.store.texts import Texts
from palace.formats.text import CJK

_WORD = rf"[{CJK}]|[^\W{CJK}]+"
_STEM_LETTERS = 4
_ANCHOR = (
    "INSERT INTO anchors ({}, message, version, start, end) SELECT ?, m.key, m.version, s.start, s.end"
    " FROM fact_sources s JOIN messages m ON m.n = s.message WHERE s.fact = ?"
)


def migrate(db: sqlite3.Connection) -> None:
    run_script(db, Path(__file__).with_suffix(".sql").read_text(encoding="utf-8"))
    texts = Texts(db)
    query = "SELECT f.n, f.statement || ' ' || f.object, f.valid_from, d.n, d.spans"
    query += " FROM facts f JOIN drawers d ON d.n = f.drawer"
    for fact, wording, time, drawer, spans in db.execute(query).fetchall():
        if source := _source(db, texts, wording, time, json.loads(spans)):
            db.execute("INSERT INTO fact_sources VALUES (?, ?, ?, ?, ?, ?)", (fact, *source, drawer, time))
    _anchor_entries(db)


def _source(
    db: sqlite3.Connection, texts: Texts, wording: str, time: float | None, spans: list[list[int]]
) -> tuple[int, int, int] | None:
    """Format 1 knew only a fact's drawer and time. This is the stretch there that holds most of its words."""
    wanted = {word[:_STEM_LETTERS] for word in re.findall(_WORD, wording.casefold())}
    best: list[tuple[int, bool, int, int, int, int]] = []
    for message, start, end in spans:
        role, said = db.execute("SELECT role, time FROM messages WHERE n = ?", (message,)).fetchone()
        text = texts.of([message])[message] if role not in ("assistant", "bot") else ""
        for sentence in (sentence for sentence in sentences(text) if sentence.start < end and start < sentence.end):
            hits = [word for word in re.finditer(_WORD, sentence.text) if word[0].casefold()[:_STEM_LETTERS] in wanted]
            if hits:
                first, last = _tightest(hits)
                count = len({word[0].casefold()[:_STEM_LETTERS] for word in hits})
                best.append((count, said == time, first - last, message, sentence.start + first, sentence.start + last))
    return max(best)[3:] if best else None


def _tightest(hits: list[re.Match[str]]) -> tuple[int, int]:
    """The shortest run that has each of the words once."""
    words = [hit[0].casefold()[:_STEM_LETTERS] for hit in hits]
    ends = {
        at: max(words.index(word, at) for word in set(words))
        for at in range(len(words))
        if set(words[at:]) == set(words)
    }
    first = min(ends, key=lambda at: hits[ends[at]].end() - hits[at].start())
    return hits[first].start(), hits[ends[first]].end()


def _anchor_entries(db: sqlite3.Connection) -> None:
    """An end means the facts with its triple. The owner is `user` in one that was entered before they were named."""
    names = dict(db.execute("SELECT alias, lower(name) FROM entities"))
    names |= dict.fromkeys(
        [name.casefold() for (name,) in db.execute("SELECT name FROM entities WHERE kind = 'owner'")], "user"
    )

    def key(subject: str, predicate: str, value: str) -> tuple[str, ...]:
        ends = (names.get(part.strip().casefold(), part.strip()).casefold() for part in (subject, value))
        return *(names.get(end, end) for end in ends), re.sub(r"[-_\s]+", "_", predicate.strip().casefold())

    facts = db.execute("SELECT n, subject, predicate, object, statement, coalesce(valid_from, 0) FROM facts").fetchall()
    query = "SELECT n, subject, predicate, object, max(valid_to, time) FROM fact_entries WHERE action = 'end'"
    for entry, subject, predicate, value, made in db.execute(query).fetchall():
        ended = (fact[0] for fact in facts if key(*fact[1:4]) == key(subject, predicate, value) and fact[5] <= made)
        db.executemany(_ANCHOR.format("fact_entry"), [(entry, fact) for fact in ended])
    for entry, mute in db.execute("SELECT n, text FROM corrections WHERE action = 'mute'").fetchall():
        db.executemany(_ANCHOR.format("correction"), [(entry, fact[0]) for fact in facts if is_muted(fact[4], [mute])])
