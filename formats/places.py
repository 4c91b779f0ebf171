"""The names of wings and rooms, and paths such as `orion/infra/queue`."""

import sqlite3
from difflib import get_close_matches
from typing import NamedTuple

from palace.formats.chat import MISC
from palace.formats.errors import PalaceError
from palace.formats.terms import simplified
from palace.formats.text import one_line, valid

GENERAL = "general"
"""The room for a wing's topics that have no better one."""

UNNAMED_ROOMS = (GENERAL, MISC)
_LISTED_NAMES = 30


class Place(NamedTuple):
    wing: str
    room: str = ""
    """Empty for the whole wing."""

    def __str__(self) -> str:
        return f"{self.wing}/{self.room}" if self.room else self.wing

    def holds(self, other: "Place") -> bool:
        """Whether `other` is this place or lies inside it, whatever the case."""
        if other.wing.casefold() != self.wing.casefold():
            return False
        return not self.room or f"{other.room}/".casefold().startswith(f"{self.room}/".casefold())


def tidy_path(path: str) -> str:
    """The path on one line, with no empty or padded parts."""
    return "/".join(filter(None, (one_line(part) for part in valid(path).split("/"))))


def parse_place(path: str) -> Place:
    wing, _, room = tidy_path(path).partition("/")
    if not wing:
        raise PalaceError(f"{path!r} names no place; write WING or WING/ROOM")
    return Place(wing, room)


def wing_names(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT DISTINCT wing FROM drawers ORDER BY wing")]


def room_names(db: sqlite3.Connection, wing: str | None = None) -> list[str]:
    """Every room's path, with the rooms that only hold other rooms."""
    rows = db.execute("SELECT DISTINCT room FROM drawers WHERE ?1 IS NULL OR wing = ?1", (wing,))
    return sorted({path for (room,) in rows for path in with_parents(room)})


def with_parents(room: str) -> list[str]:
    """`a/b` gives `a` and `a/b`."""
    parts = room.split("/")
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]


def spelled(name: str, names: list[str]) -> str | None:
    """`name` as it stands among `names`, whatever the case or Chinese script."""
    if name in names:
        return name
    folded = simplified(name).casefold()
    return next((known for known in names if simplified(known).casefold() == folded), None)


def find_wing(db: sqlite3.Connection, wing: str) -> str:
    """An existing wing, as the palace spells it."""
    names = wing_names(db)
    return spelled(wing, names) or _refuse(f"There is no wing named {wing!r}", wing, names, "wings")


def find_room(db: sqlite3.Connection, room: str, wing: str | None = None) -> str:
    """An existing room, as the palace spells it. The last part of a nested room will do, if only one ends so."""
    names, room = room_names(db, wing), tidy_path(room)
    nested = [name for name in names if name.casefold().endswith(f"/{room}".casefold())]
    found = spelled(room, names) or (nested[0] if len(nested) == 1 else None)
    where = f" in {wing}" if wing else ""
    return found or _refuse(f"There is no room named {room!r}{where}", room, names, "rooms")


def find_place(db: sqlite3.Connection, path: str) -> Place:
    """An existing wing or room, as the palace spells it."""
    given = parse_place(path)
    wing = find_wing(db, given.wing)
    return Place(wing, find_room(db, given.room, wing) if given.room else "")


def _refuse(problem: str, given: str, names: list[str], kind: str) -> str:
    if close := get_close_matches(given.casefold(), names, n=1, cutoff=0.75):
        raise PalaceError(f"{problem}. Did you mean {close[0]}?")
    more = ", and more: see `palace tree`" if len(names) > _LISTED_NAMES else ""
    raise PalaceError(f"{problem}. The {kind} are: {', '.join(names[:_LISTED_NAMES]) or 'none yet'}{more}")
