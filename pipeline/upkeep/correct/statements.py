"""The user's own statements and verdicts: entering, listing and taking back."""

import re
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from palace.formats import aaak
from palace.formats.errors import PalaceError
from palace.formats.places import find_wing
from palace.formats.sentences import sentences
from palace.formats.store.anchors import MessageSpan, anchor_spans
from palace.formats.store.core import Store
from palace.formats.store.facts import DROPPED, ENTERED, KEPT, NAME, Held, load_facts
from palace.formats.times import to_datetime
from palace.pipeline.record.intake import clean
from palace.pipeline.upkeep.correct.correcting import correcting, read_if_unread
from palace.wakeup.owner import OwnerNames
from palace.wakeup.ranking import statement_of
from palace.wakeup.statement import IDENTITY_TAG, PIN_TAG, TAG_ORDER

MOST_CHARACTERS = 500
_TAGGED = rf"\s*({'|'.join(tag for tag in TAG_ORDER if tag != PIN_TAG)})[:：]"


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    id: int
    action: str
    """`entered`; or `kept` or `dropped`, in a review."""
    tag: str
    """Its line in the wake-up file."""
    text: str
    wing: str | None
    date: datetime | None
    current: bool
    """False once something has ended it, or while the words that it rests on are trashed or disowned."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Remembered:
    entries: list[Entry]
    """One for each sentence."""
    statements: list[str]
    """As the wake-up file words them, each after its line's tag."""
    ended: list[str]

    def lines(self) -> list[str]:
        return [*(f"Remembered: {line}" for line in self.statements), *(f"Ended: {line}" for line in self.ended)]


def remember(store: Store, text: str, wing: str | None = None, wait: float = -1) -> Remembered:
    """Enter each sentence, and end what it contradicts. A tag in front, as in `PREF: tea`, chooses the line."""
    tagged = re.match(_TAGGED, text)
    words = checked(text[tagged.end() :] if tagged else text)
    read_if_unread(store, wait)
    name, before = _stated(store)
    with correcting(store, wait) as db:
        wing = find_wing(db, wing) if wing else ""
        standing = {(e.text.casefold(), e.wing or ""): e for e in list_entries(store) if e.action == ENTERED}
        numbers = []
        for sentence in dict.fromkeys([found.text for found in sentences(words)] or [words]):
            known = standing.get((sentence.casefold(), wing))
            if known and known.current and (not tagged or known.tag == tagged[1]):
                numbers.append(known.id)
            else:
                numbers.append(add_statement(store, ENTERED, tagged[1] if tagged else "", sentence, wing))
    (new_name, after), facts = _stated(store), load_facts(store.db)
    owner = OwnerNames(store, [fact for fact in facts if fact.holds(store.now())])
    over = dict.fromkeys(_line(fact, owner) for fact in facts if not fact.holds(store.now()))
    return Remembered(
        entries=[entry for entry in list_entries(store) if entry.id in numbers],
        statements=[_line(fact, owner) for fact in facts if fact.entry in numbers],
        ended=[*(name - new_name), *(line for line in over if line in before - after)],
    )


def checked(text: str) -> str:
    """`text` as it may stand in the file: on one line, with no secrets."""
    words = aaak.clean(clean(text))
    if not re.search(r"\w", words):
        raise PalaceError("There is no statement to remember")
    if len(words) > MOST_CHARACTERS:
        raise PalaceError(f"A statement may have {MOST_CHARACTERS} characters. Put more in a file, and mine it")
    return words


def add_statement(store: Store, action: str, tag: str, text: str, wing: str, spans: Iterable[MessageSpan] = ()) -> int:
    """Call this inside `correcting`. `spans` are the words that a verdict is about."""
    query = "INSERT INTO statements (action, tag, text, wing, time) VALUES (?, ?, ?, ?, ?)"
    n = store.db.execute(query, (action, tag, text, wing, store.now())).lastrowid or 0
    anchor_spans(store.db, "statement", n, spans)
    return n


def list_entries(store: Store) -> list[Entry]:
    """Oldest first."""
    with store.snapshot() as db:
        facts = [fact for fact in load_facts(db) if fact.entry]
        query = "SELECT n, action, tag, text, wing, time FROM statements WHERE action IN (?, ?, ?) ORDER BY n"
        rows = db.execute(query, (ENTERED, KEPT, DROPPED)).fetchall()
    tags = {fact.entry: fact.tag for fact in facts} | {n: IDENTITY_TAG for n, _, tag, *_ in rows if tag == NAME}
    holding = {fact.entry for fact in facts if fact.holds(store.now())}
    return [
        Entry(
            id=n,
            action=action,
            tag=tags.get(n, tag),
            text=text,
            wing=wing or None,
            date=to_datetime(time),
            current=action == DROPPED or n in holding,
        )
        for n, action, tag, text, wing, time in rows
    ]


def take_back(store: Store, given: str, wait: float = -1) -> Entry:
    """Remove the entry with this number, or the latest with this text. What it ended holds again."""
    with correcting(store, wait) as db:
        wanted = aaak.clean(clean(given)).casefold()
        entries = list_entries(store)[::-1]
        found = [e for e in entries if str(e.id) == wanted] or [e for e in entries if e.text.casefold() == wanted]
        if not found:
            raise PalaceError(f"No entry has the number or the text {given!r}. `palace remember` lists them.")
        remove_statement(db, found[0].id)
    return found[0]


def remove_statement(db: sqlite3.Connection, n: int) -> None:
    db.execute("DELETE FROM statements WHERE n = ?", (n,))


def _stated(store: Store) -> tuple[set[str], set[str]]:
    """As lines of the file: the owner's name, if they have one, and every fact that holds."""
    with store.snapshot() as db:
        facts = [fact for fact in load_facts(db) if fact.holds(store.now()) and not fact.muted]
        owner = OwnerNames(store, facts)
    name = {f"{IDENTITY_TAG}: {owner.statement.text}"} if owner.statement else set()
    return name, {_line(fact, owner) for fact in facts}


def _line(fact: Held, owner: OwnerNames) -> str:
    statement = statement_of(fact, owner)
    return f"{statement.tag}: {statement.text}"
