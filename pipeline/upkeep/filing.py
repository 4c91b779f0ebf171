"""`file`, `rename` and `merge`. Each is kept in the record, and then the places are settled again."""

import json
import sqlite3
from dataclasses import dataclass

from palace.formats.chat import MISC
from palace.formats.errors import PalaceError
from palace.formats.places import Place, find_place, parse_place, room_names, spelled, tidy_path, wing_names
from palace.formats.store.core import ANALYSED, Store
from palace.formats.store.lookup import find_id
from palace.formats.store.sql import LISTED, listed
from palace.pipeline.mine import derive
from palace.pipeline.places.inference import fallback_room
from palace.pipeline.places.overrides import split_path
from palace.pipeline.places.stage import palace_language
from palace.pipeline.record.intake import clean

_LONGEST_PATH = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class Moved:
    place: str
    conversations: int
    drawers: int


def file_into(store: Store, ids: list[str], path: str) -> Moved:
    """Move conversations and drawers to `wing/room`. With a wing alone, each drawer keeps its room."""
    with store.writer():
        with store.transaction() as db:
            target = _as_spelt(db, _checked(path))
            found = [_find(db, given) for given in ids]
            for conversation, drawer in found:
                _record_filing(db, conversation, drawer, target)
            conversations = {conversation for conversation, _ in found}
            store.redo(ANALYSED, conversations)
            (drawers,) = db.execute(
                f"SELECT count(*) FROM drawers WHERE conversation IN {LISTED} OR n IN {LISTED}",
                (listed(n for n, drawer in found if drawer is None), listed(drawer for _, drawer in found)),
            ).fetchone()
        derive(store, vectors=False)
    return Moved(place=str(target), conversations=len(conversations), drawers=drawers)


def rename(store: Store, old: str, new: str) -> Moved:
    """Give a wing or room a name that is not in use. For a room, a `new` with no `/` is a room of the same wing."""
    return _move(store, old, new, merging=False)


def merge(store: Store, old: str, into: str) -> Moved:
    """Empty a wing or room into another that exists."""
    return _move(store, old, into, merging=True)


def _move(store: Store, old: str, new: str, *, merging: bool) -> Moved:
    with store.writer():
        with store.transaction() as db:
            source = find_place(db, old)
            given = _checked(new)
            if source.room and not given.room:
                given = Place(source.wing, given.wing)
            target = _merge_target(db, source, given) if merging else _rename_target(db, source, given)
            rows = db.execute("SELECT conversation, topic, room FROM drawers WHERE wing = ?", (source.wing,))
            moving = [(n, topic) for n, topic, room in rows if source.holds(Place(source.wing, room))]
            language = palace_language(db)
            _hold(db, source, set(moving), language)
            row = (str(source), str(target), language)
            db.execute("INSERT INTO renames (old, new, language) VALUES (?, ?, ?)", row)
            if not source.room:
                for table in ("agents", "corrections", "statements"):
                    query = f"UPDATE OR REPLACE {table} SET wing = ? WHERE wing = ? COLLATE NOCASE"
                    db.execute(query, (target.wing, source.wing))
            conversations = {n for n, _ in moving}
            store.redo(ANALYSED, conversations)
        derive(store, vectors=False)
    return Moved(place=str(target), conversations=len(conversations), drawers=len(moving))


def _merge_target(db: sqlite3.Connection, source: Place, given: Place) -> Place:
    target = find_place(db, str(given))
    if source.holds(target):
        raise PalaceError(f"{source} cannot be merged into itself")
    return target


def _rename_target(db: sqlite3.Connection, source: Place, given: Place) -> Place:
    if given == source:
        raise PalaceError(f"{source} has that name already")
    if str(given).casefold() == str(source).casefold():
        return Place(source.wing, given.room) if source.room else given
    target = _as_spelt(db, given)
    if target.room in room_names(db, target.wing) if target.room else target.wing in wing_names(db):
        raise PalaceError(f"{target} exists already. To join the two, use `palace merge`")
    return target


def _hold(db: sqlite3.Connection, source: Place, moving: set[tuple[int, int]], language: str) -> None:
    """Fix what was inferred for these topics: the wing, and the room too if it is a room that moves."""
    query = "SELECT t.message, inferred, h.place FROM topics t LEFT JOIN held_places h USING (message)"
    for topic in sorted(moving):
        for message, path, held in db.execute(f"{query} WHERE conversation = ? AND topic = ?", topic).fetchall():
            inferred, before = split_path(path), split_path(held or "")
            wing = before.wing or inferred.wing
            room = before.room or (inferred.room or fallback_room(wing, language) if source.room else "")
            db.execute("INSERT OR REPLACE INTO held_places VALUES (?, ?)", (message, str(Place(wing, room))))


def _checked(path: str) -> Place:
    if len(tidy_path(path)) > _LONGEST_PATH:
        raise PalaceError(f"A place's name can have {_LONGEST_PATH} characters at most")
    return parse_place(clean(path))


def _as_spelt(db: sqlite3.Connection, place: Place) -> Place:
    """The place, with the parts of it that exist spelt as the palace spells them."""
    wing = spelled(place.wing, wing_names(db)) or place.wing
    rooms, room = room_names(db, wing), ""
    for part in filter(None, place.room.split("/")):
        room = f"{room}/{part}".lstrip("/")
        room = spelled(room, rooms) or room
    return Place(wing, room)


def _find(db: sqlite3.Connection, given: str) -> tuple[int, int | None]:
    """The conversation that an id names, and the drawer if it names only that."""
    if (drawer := find_id(db, "drawers", given)) is not None:
        return db.execute("SELECT conversation FROM drawers WHERE n = ?", (drawer,)).fetchone()[0], drawer
    if (conversation := find_id(db, "conversations", given)) is not None:
        return conversation, None
    raise PalaceError(f"No conversation or drawer has the id {given!r}. `palace list` and `palace search` show ids")


def _record_filing(db: sqlite3.Connection, conversation: int, drawer: int | None, target: Place) -> None:
    """A conversation is filed as a whole, for what it gains later, and then any drawer that keeps another room."""
    keys = dict(db.execute("SELECT n, key FROM messages WHERE conversation = ?", (conversation,)))
    query = "SELECT room, spans FROM drawers WHERE conversation = ? AND coalesce(n = ?, 1) ORDER BY position"
    rows = db.execute(query, (conversation, drawer)).fetchall()

    def place_for(room: str) -> str:
        kept = fallback_room(target.wing, palace_language(db)) if room == MISC and not target.room else room
        return str(Place(target.wing, target.room or kept))

    places = {room: place_for(room) for room in {MISC, *(room for room, _ in rows)}}
    whole = places[rows[-1][0] if rows else MISC] if drawer is None else None
    parts = [("", 0, 0, whole)] if whole else []
    for room, spans in rows:
        if places[room] != whole:
            parts += [(keys[message], start, end, places[room]) for message, start, end in json.loads(spans)]
    db.executemany(
        "INSERT INTO filings (conversation, message, start, end, place, renames)"
        " SELECT id, ?, ?, ?, ?, (SELECT coalesce(max(n), 0) FROM renames) FROM conversations WHERE n = ?",
        [(*part, conversation) for part in parts],
    )
