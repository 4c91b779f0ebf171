"""The statements that the user entered or kept, and those that their model wrote, as findings."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from palace.formats.repeats import WHOLLY, content_of, repeats
from palace.formats.store.facts import ENTERED, REFINED
from palace.formats.store.sql import LIVE
from palace.pipeline.extract.notes import read_statement
from palace.pipeline.facts.finding import Finding, Source

_TAGS = {"EVENT": "FACT", "FOUND": "FACT"}


def entered_findings(db: sqlite3.Connection) -> Iterator[Finding]:
    """One that rests on words which are now in the trash, or disowned, is left out for as long as they are."""
    sources = _sources(db)
    query = "SELECT n, action, tag, text, time FROM statements WHERE action != 'dropped' ORDER BY n"
    for n, action, tag, text, time in db.execute(query).fetchall():
        cited = [source for source in sources[n] if source]
        if action != "entered" and len(cited) < len(sources[n]):
            continue
        said = max((source.time or 0 for source in cited), default=time) if action == "refined" else time
        whole, *parts = read_statement(text, said)
        claim = next((part for part in parts if part.predicate != "name"), whole)
        wording = (
            claim.text if action == "entered" and len(parts) == 1 and _says_all(claim.text, whole.text) else whole.text
        )
        claim = claim._replace(
            tag=tag or _TAGS.get(claim.tag, claim.tag), text=wording if action == "entered" else text, due=whole.due
        )
        origin = REFINED if action == "refined" else ENTERED
        yield Finding(claim._replace(plain=1, lasting=1, core=1), cited, "", said, origin, n, parts=parts)


def _says_all(compact: str, whole: str) -> bool:
    return repeats(content_of(whole), content_of(compact), WHOLLY)


def _sources(db: sqlite3.Connection) -> dict[int, list[Source | None]]:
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
    found: dict[int, list[Source | None]] = defaultdict(list)
    for statement, *source in rows:
        found[statement].append(Source(*source) if source[3] is not None else None)
    return found
