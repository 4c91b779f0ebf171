"""The statements that the user entered or kept, and those that their model wrote, as findings."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from palace.formats.repeats import WHOLLY, content_of, repeats
from palace.formats.store.facts import ENTERED, KEPT, NAME, REFINED, TOPIC
from palace.formats.store.sql import LIVE
from palace.formats.text import has_cjk
from palace.formats.words import zipf
from palace.pipeline.extract.claim import Claim
from palace.pipeline.extract.notes import read_statement
from palace.pipeline.facts.finding import Citation, Finding

_TAGS = {"EVENT": "FACT", "FOUND": "FACT"}
_UNCOMMON = 4.0
"""A word rarer than this, typed in lower case as a home or an employer, is taken for a name."""


def entered_findings(db: sqlite3.Connection) -> Iterator[Finding]:
    """What rests on words that are now in the trash, or disowned, is left out for as long as they are.

    A model's statement needs all that it cites. One that the user kept needs any of the places where it was said.
    """
    sources = _sources(db)
    query = "SELECT n, action, tag, text, time FROM statements WHERE action != 'dropped' ORDER BY n"
    for n, action, tag, text, time in db.execute(query).fetchall():
        cited = [source for source in sources[n] if source]
        if len(cited) < len(sources[n]) and not (action == KEPT and cited):
            continue
        said = max((source.time or 0 for source in cited), default=time)
        origin, start = (REFINED, said) if action == REFINED else (ENTERED, time)
        for claim, parts in _read(tag, text, said, verbatim=action != ENTERED):
            yield Finding(claim._replace(plain=1, lasting=1, core=1), list(cited), "", start, origin, n, parts=parts)


def _read(tag: str, text: str, said: float, verbatim: bool) -> list[tuple[Claim, list[Claim]]]:
    """The claims that a statement makes, each with its frames. Where frames say it all, each can end by itself."""
    if tag in (NAME, TOPIC):
        named = Claim(0, 0, len(text), "ME", text, predicate="name", object=text)
        return [(named if tag == NAME else Claim(0, 0, len(text), tag, text), [])]
    whole, *parts = read_statement(text, said)
    parts = parts or _retyped(text, said) or (_of_the_owner(text, said) if tag == "ME" else [])
    if not verbatim and parts and _says_all(parts, whole.text) and len({part.text for part in parts}) == len(parts):
        return [(part._replace(tag=tag or _TAGS.get(part.tag, part.tag), due=whole.due), [part]) for part in parts]
    claim = next((part for part in parts if part.predicate != "name"), whole)
    line = "ME" if any(part.predicate == "name" for part in parts) else _TAGS.get(claim.tag, claim.tag)
    return [(claim._replace(tag=tag or line, text=text if verbatim else whole.text, due=whole.due), parts)]


def _retyped(text: str, said: float) -> list[Claim]:
    """People type "i live in stirling"."""
    capitals = re.sub(r"(?<= )[a-z]+", lambda word: word[0].title() if zipf(word[0]) < _UNCOMMON else word[0], text)
    frames = read_statement(capitals, said)[1:] if capitals != text else []
    return [part for part in frames if part.predicate in ("lives_in", "works_at")]


def _of_the_owner(text: str, said: float) -> list[Claim]:
    """The owner's line has no subjects or verbs, as in "Ines, backend lead at Tidewell, lives in Oslo"."""
    opening = "我是" if has_cjk(text) else "I am "
    found = []
    for piece in re.split(", |，", text):
        found += read_statement(piece, said)[1:] or read_statement(opening + piece, said)[1:]
    return [part for part in found if part.predicate in ("role", "lives_in", "works_at")]


def _says_all(parts: list[Claim], whole: str) -> bool:
    compact = (f"name {part.text}" if part.predicate == "name" else part.text for part in parts)
    return repeats(content_of(whole.removeprefix("我")), content_of(" ".join(compact)), WHOLLY)


def _sources(db: sqlite3.Connection) -> dict[int, list[Citation | None]]:
    """By statement; None for an anchor whose words no longer stand in a drawer, or are disowned."""
    rows = db.execute(
        "SELECT a.statement, m.n, a.start, a.end, (SELECT d.n FROM drawers d, json_each(d.spans) s"
        " WHERE d.conversation = m.conversation AND json_extract(s.value, '$[0]') = m.n"
        " AND json_extract(s.value, '$[1]') <= a.start AND a.start < json_extract(s.value, '$[2]')"
        " AND NOT EXISTS (SELECT 1 FROM disowned o JOIN conversations c ON c.id = o.conversation"
        " WHERE c.n = m.conversation"
        " AND (o.message = '' OR (o.message = m.key AND a.start < o.end AND o.start < a.end)))"
        "), m.time, m.conversation FROM anchors a"
        f" LEFT JOIN messages m ON (m.key, m.version) = (a.message, a.version) AND {LIVE}"
        " WHERE a.statement IS NOT NULL ORDER BY m.time DESC, a.message, a.start"
    )
    found: dict[int, list[Citation | None]] = defaultdict(list)
    for statement, *source in rows:
        found[statement].append(Citation(*source) if source[3] is not None else None)
    return found
