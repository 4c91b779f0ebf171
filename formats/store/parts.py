"""A drawer taken apart by speaker, for search to weigh what people said apart from the rest."""

import json
import re
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from palace.formats.store.sql import LISTED, listed
from palace.formats.store.texts import Texts

_PASTED = r'((?<!\S)"[^"\s][^"]{120,}"(?!\w)|“[^“”]{80,}”|「[^「」]{40,}」)'


class Part(NamedTuple):
    speaker: str
    said: bool
    """A person's own words, and not an assistant's, a bot's or a document's."""
    text: str


def to_parts(role: str, kind: str, speaker: str, text: str) -> list[Part]:
    """A message, or a stretch of one. A long quotation in it was pasted, so it is not the speaker's own."""
    if role not in ("user", "person") or kind not in ("speech", "instructions"):
        return [Part(speaker, False, text)]
    return [Part(speaker, n % 2 == 0, piece) for n, piece in enumerate(re.split(_PASTED, text)) if piece]


def parts_by_drawer(db: sqlite3.Connection, drawers: Iterable[int]) -> dict[int, list[Part]]:
    """The parts of those drawers that still exist."""
    rows = db.execute(f"SELECT n, spans FROM drawers WHERE n IN {LISTED}", (listed(drawers),))
    spans = {n: json.loads(text) for n, text in rows}
    wanted = {span[0] for several in spans.values() for span in several}
    heads = db.execute(f"SELECT n, role, kind, speaker FROM messages WHERE n IN {LISTED}", (listed(wanted),))
    voices = {n: (role, kind, speaker) for n, role, kind, speaker in heads}
    bodies = Texts(db).of(wanted)
    return {
        n: [part for key, start, end in several for part in to_parts(*voices[key], bodies[key][start:end])]
        for n, several in spans.items()
    }


def titles_by_drawer(db: sqlite3.Connection, drawers: Iterable[int]) -> dict[int, str]:
    query = f"SELECT d.n, title FROM drawers d JOIN conversations c ON c.n = d.conversation WHERE d.n IN {LISTED}"
    return dict(db.execute(query, (listed(drawers),)))
