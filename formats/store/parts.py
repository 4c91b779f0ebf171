"""A drawer taken apart by speaker, for search to weigh what people said apart from the rest."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from palace.formats.store.sql import LISTED, listed
from palace.formats.store.texts import Texts


class Part(NamedTuple):
    speaker: str
    said: bool
    """A person's own words, and not an assistant's, a bot's or a document's."""
    text: str


def is_said(role: str, kind: str) -> bool:
    return role in ("user", "person") and kind in ("speech", "instructions")


def parts_by_drawer(db: sqlite3.Connection, drawers: Iterable[int]) -> dict[int, list[Part]]:
    """The parts of those drawers that still exist."""
    rows = db.execute(f"SELECT n, spans FROM drawers WHERE n IN {LISTED}", (listed(drawers),))
    spans = {n: json.loads(text) for n, text in rows}
    wanted = {span[0] for several in spans.values() for span in several}
    heads = db.execute(f"SELECT n, speaker, role, kind FROM messages WHERE n IN {LISTED}", (listed(wanted),))
    voices = {n: (speaker, is_said(role, kind)) for n, speaker, role, kind in heads}
    bodies = Texts(db).of(wanted)
    return {
        n: [Part(*voices[message], bodies[message][start:end]) for message, start, end in several]
        for n, several in spans.items()
    }


def titles_by_drawer(db: sqlite3.Connection, drawers: Iterable[int]) -> dict[int, str]:
    query = f"SELECT d.n, title FROM drawers d JOIN conversations c ON c.n = d.conversation WHERE d.n IN {LISTED}"
    return dict(db.execute(query, (listed(drawers),)))
