"""The user's say over the inferred places: `--wing`, rules, renames, and what was moved with `file`."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from palace.formats.chat import MISC
from palace.formats.places import Place, tidy_path
from palace.pipeline.places.history import Topic
from palace.pipeline.places.inference import fallback_room


def split_path(path: str) -> Place:
    wing, _, room = path.partition("/")
    return Place(wing, room)


def overridden(topic: Topic, inferred: Place, held: str | None, language: str) -> Place:
    """The wing, and the room, of the first that gives one: `--wing`, the rules, the source, and inference."""
    source = Place(topic.source_wing, topic.source_room)
    if not (topic.chosen_wing or topic.ruled or any(source) or held):
        return inferred if inferred.room else Place(inferred.wing, fallback_room(inferred.wing, language))
    opinions = [
        split_path(tidy_path(topic.chosen_wing)),
        split_path(topic.ruled),
        Place(tidy_path(source.wing).replace("/", "-"), tidy_path(source.room)),
        split_path(held or ""),
        inferred,
    ]
    wing = next(place.wing for place in opinions if place.wing)
    return Place(wing, next((place.room for place in opinions if place.room), fallback_room(wing, language)))


class Renames:
    """Every rename and merge, in the order in which they were made."""

    def __init__(self, db: sqlite3.Connection) -> None:
        rows = db.execute("SELECT n, old, new, language FROM renames ORDER BY n").fetchall()
        self._steps = [(n, split_path(old), split_path(new)) for n, old, new, _ in rows]
        self.language: str = rows[0][3] if rows else ""
        """Once a place has been renamed, inferred names stay in the language that they had."""

    def apply(self, place: Place, after: int = 0) -> Place:
        """What `place` is called now."""
        for n, old, new in self._steps:
            if n > after and old.holds(place):
                inner = place.room.split("/")[len(old.room.split("/")) if old.room else 0 :]
                if new.room and inner in ([MISC], [fallback_room("", self.language)]):
                    inner = []
                room = "/".join(filter(None, (new.room, *inner)))
                place = Place(new.wing, fallback_room(new.wing, self.language) if room == MISC else room)
        return place


class _Filing(NamedTuple):
    message: str
    """Empty for a whole conversation."""
    start: int
    end: int
    place: Place
    renames: int


def filed_drawers(db: sqlite3.Connection, conversations: list[int], renames: Renames) -> Iterator[tuple[int, Place]]:
    """Where the user's filings put the drawers of these conversations.

    A filed drawer is remembered by its parts of messages, so it is found again however the chat is cut.
    """
    filings: dict[int, list[_Filing]] = defaultdict(list)
    wanted = set(conversations)
    for n, key, start, end, path, after in db.execute(
        "SELECT coalesce((SELECT conversation FROM messages WHERE key = f.message),"
        " (SELECT n FROM conversations WHERE id = f.conversation)), message, start, end, place, renames"
        " FROM filings f ORDER BY f.n"
    ):
        if n in wanted:
            filings[n].append(_Filing(key, start, end, split_path(path), after))
    for n, entries in filings.items():
        keys = dict(db.execute("SELECT n, key FROM messages WHERE conversation = ?", (n,)))
        rows = db.execute("SELECT n, spans FROM drawers WHERE conversation = ?", (n,))
        for drawer, spans in rows.fetchall():
            parts = [(keys.get(message, ""), start, end) for message, start, end in json.loads(spans)]
            if filing := next((entry for entry in reversed(entries) if _covers(entry, parts)), None):
                yield drawer, renames.apply(filing.place, filing.renames)


def _covers(filing: _Filing, parts: list[tuple[str, int, int]]) -> bool:
    return not filing.message or any(
        key == filing.message and filing.start < end and start < filing.end for key, start, end in parts
    )
