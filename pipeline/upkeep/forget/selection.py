"""Working out which parts of the record a request to forget covers. Nothing here writes."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from palace.formats.errors import PalaceError
from palace.formats.store.lookup import find_id
from palace.formats.store.sql import LISTED, LIVE, in_place, listed
from palace.formats.store.texts import Texts
from palace.pipeline.record.phrases import Phrase, fold, squeezed
from palace.pipeline.record.tombstones import stone

Span = tuple[int, int]
_SHORTEST_TEXT = 2
_SHORTEST_PREFIX = 4


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """What to forget: all that any of the fields names."""

    ids: tuple[str, ...] = ()
    """Of drawers or conversations."""
    source: str = ""
    """A service's name, such as `slack`, or a path that was mined."""
    wing: str = ""
    text: str = ""
    whole_word: bool = False
    before: float | None = None
    """Conversations that ended before this. If one goes on later, its new messages are mined."""


@dataclass(slots=True)
class Selection:
    conversations: set[int] = field(default_factory=set)
    """To remove whole."""
    expired: set[int] = field(default_factory=set)
    """Those of them that go only for their age."""
    messages: set[str] = field(default_factory=set)
    """The keys of messages to remove from other conversations."""
    cuts: dict[int, list[Span]] = field(default_factory=dict)
    """The passages to take out of longer messages, by message number."""
    traces: set[int] = field(default_factory=set)
    drawers: set[str] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)
    """Paths that are no longer to be mined unasked."""
    graphs: set[str] = field(default_factory=set)
    """The origins of imported facts."""
    wing: str = ""
    phrase: Phrase | None = None


def select(db: sqlite3.Connection, request: Request) -> Selection:
    chosen = Selection(wing=request.wing)
    spans: list[tuple[int, int, int]] = []
    for given in request.ids:
        spans += _select_id(db, chosen, given)
    if request.wing:
        spans += _select_wing(db, chosen, request.wing)
    if request.source:
        _select_source(db, chosen, request.source)
    _select_spans(db, chosen, spans)
    if request.before is not None:
        old = db.execute("SELECT n FROM conversations WHERE updated > 0 AND updated < ?", (request.before,))
        chosen.expired = {n for (n,) in old} - chosen.conversations
        chosen.conversations |= chosen.expired
    if request.text:
        chosen.phrase = phrase = _phrase(request)
        chosen.sources |= {path for (path,) in db.execute("SELECT path FROM sources") if phrase.spans(path)}
    whole = db.execute(f"SELECT id FROM drawers WHERE conversation IN {LISTED}", (listed(chosen.conversations),))
    chosen.drawers.update(key for (key,) in whole)
    return chosen


def _phrase(request: Request) -> Phrase:
    if len(text := squeezed(fold(request.text))) < _SHORTEST_TEXT:
        raise PalaceError(f"A text to forget needs at least {_SHORTEST_TEXT} characters")
    return Phrase(text, request.whole_word)


def _select_id(db: sqlite3.Connection, chosen: Selection, given: str) -> list[tuple[int, int, int]]:
    if (n := find_id(db, "drawers", given)) is not None:
        return _spans_of(db, chosen, [n])
    trashed = db.execute(
        "SELECT t.drawer, m.n, t.start, t.end FROM trash t JOIN messages m"
        " ON (m.key, m.version) = (t.message, t.version)"
        " WHERE substr(t.drawer, 1, max(length(?1), ?2)) = ?1",
        (given, _SHORTEST_PREFIX),
    ).fetchall()
    if len(keys := {row[0] for row in trashed}) == 1:
        chosen.drawers |= keys
        return [row[1:] for row in trashed]
    if (n := find_id(db, "conversations", given)) is None:
        raise PalaceError(f"No drawer or conversation has the id {given!r}. To forget a text, use --text.")
    chosen.conversations.add(n)
    return []


def _spans_of(db: sqlite3.Connection, chosen: Selection, drawers: Iterable[int]) -> list[tuple[int, int, int]]:
    rows = db.execute(f"SELECT id, spans FROM drawers WHERE n IN {LISTED}", (listed(drawers),)).fetchall()
    chosen.drawers.update(key for key, _ in rows)
    return [span for _, spans in rows for span in json.loads(spans)]


def _select_wing(db: sqlite3.Connection, chosen: Selection, wing: str) -> list[tuple[int, int, int]]:
    """A conversation goes whole, with its trash and abandoned branches, unless it has drawers in other wings."""
    place, values = in_place(wing, None)
    inside = db.execute(f"SELECT n, conversation FROM drawers WHERE {place}", values).fetchall()
    elsewhere = {n for (n,) in db.execute(f"SELECT conversation FROM drawers WHERE NOT ({place})", values)}
    filed = db.execute("SELECT n FROM conversations WHERE ? COLLATE NOCASE IN (chosen_wing, source_wing)", (wing,))
    chosen.conversations |= {*(n for _, n in inside), *(n for (n,) in filed)} - elsewhere
    chosen.sources.update(path for (path,) in db.execute(f"SELECT path FROM sources WHERE {place}", values))
    return _spans_of(db, chosen, [n for n, conversation in inside if conversation in elsewhere])


def _select_source(db: sqlite3.Connection, chosen: Selection, source: str) -> None:
    found = {n for (n,) in db.execute("SELECT n FROM conversations WHERE source = ? COLLATE NOCASE", (source,))}
    query = "SELECT origin FROM fact_entries WHERE service = ? COLLATE NOCASE"
    chosen.graphs.update(origin for (origin,) in db.execute(query, (source,)))
    if not found and not chosen.graphs:
        root = str(Path(source).expanduser().resolve())
        found = {n for n, origin in db.execute("SELECT n, origin FROM conversations") if _is_under(origin, root)}
        chosen.sources.update(path for (path,) in db.execute("SELECT path FROM sources") if _is_under(path, root))
        files = (file for (file,) in db.execute("SELECT location FROM checkpoints") if _is_under(file, root))
        imported = {origin for (origin,) in db.execute("SELECT origin FROM fact_entries")}
        chosen.graphs |= imported.intersection(map(stone, [root, *files]))
    chosen.conversations |= found


def _is_under(path: str, root: str) -> bool:
    """A member of a zip is under the zip."""
    return path == root or (path.startswith(root) and path[len(root)] in ("/", os.sep))


def _select_spans(db: sqlite3.Connection, chosen: Selection, spans: list[tuple[int, int, int]]) -> None:
    by_message: dict[int, list[Span]] = {}
    for n, start, end in sorted(map(tuple, spans)):
        by_message.setdefault(n, []).append((start, end))
    texts = Texts(db).of(by_message)
    rows = db.execute(f"SELECT n, key, conversation FROM messages WHERE n IN {LISTED}", (listed(by_message),))
    touched = set()
    for n, key, conversation in rows:
        touched.add(conversation)
        if (cuts := list(_joined(by_message[n]))) == [(0, len(texts[n]))]:
            chosen.messages.add(key)
        else:
            chosen.cuts[n] = cuts
    for conversation in touched:
        _select_rest(db, chosen, conversation)


def _joined(spans: list[Span]) -> Iterator[Span]:
    start, end = spans[0]
    for next_start, next_end in spans[1:]:
        if next_start > end:
            yield start, end
            start = next_start
        end = max(end, next_end)
    yield start, end


def _select_rest(db: sqlite3.Connection, chosen: Selection, conversation: int) -> None:
    """The tool calls and abandoned branches that follow a message go with it, and so does a chat left empty."""
    rows = db.execute(
        f"SELECT ord, CASE WHEN {LIVE} THEN 'live' ELSE 'old' END, key FROM messages WHERE conversation = ?1"
        " UNION ALL SELECT ord, 'trace', n FROM traces WHERE conversation = ?1 ORDER BY 1, 2",
        (conversation,),
    ).fetchall()
    live = {key for _, kind, key in rows if kind == "live"}
    if live <= chosen.messages:
        chosen.conversations.add(conversation)
    going = False
    for _, kind, key in rows:
        if kind == "live":
            going = key in chosen.messages
        elif going and kind == "trace":
            chosen.traces.add(key)
        elif going and key not in live:
            chosen.messages.add(key)
