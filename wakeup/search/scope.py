"""Which drawers a search may return."""

import sqlite3
from dataclasses import dataclass

from palace.formats.chat import HALLS
from palace.formats.errors import PalaceError
from palace.formats.store.sql import in_place
from palace.formats.text import valid

_IN_HALL = "d.n IN (SELECT cd.drawer FROM closets k JOIN closet_drawers cd ON cd.closet = k.n WHERE k.hall = lower(?))"
_SPEAKS = "EXISTS (SELECT 1 FROM json_each(d.speakers) WHERE instr(' ' || lower(value) || ' ', ' ' || lower(?) || ' '))"


@dataclass(frozen=True, slots=True, kw_only=True)
class Scope:
    wing: str | None = None
    room: str | None = None
    hall: str | None = None
    source: str | None = None
    speaker: str | None = None
    since: float | None = None
    until: float | None = None

    def __post_init__(self) -> None:
        if self.hall and self.hall.lower() not in HALLS:
            raise PalaceError(f"There is no hall named {self.hall!r}; the halls are {', '.join(HALLS)}")

    def drawers(self, db: sqlite3.Connection) -> set[int] | None:
        """The numbers of the drawers that pass, or None when nothing is filtered."""
        place, places = in_place(self.wing, self.room, "d")
        tests = {
            _IN_HALL: self.hall,
            "d.conversation IN (SELECT n FROM conversations WHERE source = lower(?))": self.source,
            _SPEAKS: self.speaker,
            "d.time >= ?": self.since,
            "d.time <= ?": self.until,
        }
        given = {test: value for test, value in tests.items() if value not in (None, "")}
        if not places and not given:
            return None
        values = [valid(value) if isinstance(value, str) else value for value in (*places, *given.values())]
        return {n for (n,) in db.execute(f"SELECT d.n FROM drawers d WHERE {' AND '.join((place, *given))}", values)}
