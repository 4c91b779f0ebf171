"""What the model is told of the file as it stands, so that a later run revises it and undoes no correction."""

import sqlite3
from collections.abc import Iterator

from palace.formats.cues import load_cues
from palace.formats.store.core import Store
from palace.formats.store.corrections import corrections
from palace.formats.store.facts import ENTERED, REFINED, load_facts
from palace.formats.times import iso_day
from palace.pipeline.refine.lines import Anchor, DossierLine
from palace.wakeup.identity import read_identity

_LANGUAGE_SHARE = 0.15
_DROPPED = (
    "SELECT text FROM statements WHERE action = 'dropped' AND n NOT IN (SELECT statement FROM anchors"
    " WHERE statement IS NOT NULL AND message IN (SELECT message FROM trash)) ORDER BY n DESC"
)


def corrected(store: Store, wing: str | None) -> Iterator[DossierLine]:
    """The user's own words for the file, and what they took out. Nothing can rest on these lines alone."""
    db, now = store.db, store.now()
    facts = load_facts(db)[::-1]
    fixed = read_identity(store.folder).splitlines()
    fixed += [pin.text for pin in corrections(db, "pin") if not wing or pin.wing.casefold() in ("", wing.casefold())]
    held = [fact for fact in facts if not wing or fact.wing in ("", wing)]
    fixed += [fact.statement for fact in held if fact.origin == ENTERED and fact.may_be_stated(now)]
    unwanted = [mute.text for mute in corrections(db, "mute")]
    unwanted += [text for (text,) in db.execute(_DROPPED)]
    unwanted += [fact.statement for fact in held if fact.muted or (fact.corrected and not fact.void)]
    yield from (DossierLine(f"(fixed) {text}", text) for text in dict.fromkeys(fixed))
    yield from (DossierLine(f"(rejected) {text}") for text in dict.fromkeys(unwanted))


def earlier_lines(store: Store, wing: str | None) -> Iterator[DossierLine]:
    """The refined statements that still hold. One that cites such a line rests on what that rested on."""
    db, now = store.db, store.now()
    holding = {fact.entry: fact for fact in load_facts(db) if fact.origin == REFINED and fact.may_be_stated(now)}
    query = "SELECT n, tag, text FROM statements WHERE action = 'refined' AND wing = ? ORDER BY n"
    for n, tag, text in db.execute(query, (wing or "",)).fetchall():
        if fact := holding.get(n):
            rows = db.execute("SELECT message, version, start, end FROM anchors WHERE statement = ?", (n,))
            shown = f"(earlier answer, as of {iso_day(fact.confirmed)}) {tag}: {text}"
            yield DossierLine(shown, text, fact.confirmed, tag == "PREF", tuple(Anchor(*row) for row in rows))


def cited_messages(db: sqlite3.Connection) -> set[int]:
    rows = db.execute(
        "SELECT m.n FROM statements s JOIN anchors a ON a.statement = s.n"
        " JOIN messages m ON (m.key, m.version) = (a.message, a.version) WHERE s.action = 'refined'"
    )
    return {n for (n,) in rows}


def languages(db: sqlite3.Connection) -> str:
    """Those that palace can tell, in words; empty if it is English alone."""
    counts = dict(db.execute("SELECT script, count(*) FROM vocabularies WHERE script != '' GROUP BY 1 ORDER BY 2 DESC"))
    usual = [script for script, count in counts.items() if count >= _LANGUAGE_SHARE * sum(counts.values())]
    names = load_cues("words")["en"]["scripts"]
    return "" if usual == ["en"] else " and ".join(f"{names[script]} ({counts[script]} chats)" for script in usual)
