"""Tools for looking around. A docstring here is what the model reads, and every chat pays for it."""

from palace.formats.aaak import SPEC
from palace.mcp.connection import Connection
from palace.mcp.results import budgeted, counts, day, some, within
from palace.wakeup import browse
from palace.wakeup.status import read_status

_EMPTY = "The palace is empty."
_ROOMS_A_WING = 25
_WINGS_A_ROOM = 8
_MOST_HOPS = 5


class Browsing:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def status(self) -> str:
        """How much the palace holds, from which sources and dates."""
        s = read_status(self._connection.store)
        if not s.conversations:
            return f"{_EMPTY} The user can fill it with: palace mine <export folder>"
        sizes = {"wings": len(s.wings), "drawers": s.drawers, "closets": s.closets, "facts": s.facts}
        lines = [
            f"conversations {s.conversations} ({counts(s.by_source)}), {day(s.first_date)} to {day(s.last_date)}",
            f"{counts(sizes)}; {s.misc_drawers} drawers are unfiled (misc)",
        ]
        return "\n".join(lines + ([f"{s.unfinished} conversations are not searchable yet"] if s.unfinished else []))

    def list_wings(self) -> str:
        """The wings, with drawer counts and last activity."""
        return budgeted(map(_place_line, browse.tree(self._connection.store.db)), _EMPTY)

    def list_rooms(self, wing: str = "") -> str:
        """The rooms of one wing or all, with drawer counts and last activity."""
        wings = browse.tree(self._connection.store.db, wing)
        return budgeted((f"{w.name}/{_place_line(room)}" for w in wings for room in w.rooms), _EMPTY, "give a wing")

    def get_taxonomy(self) -> str:
        """Every wing with its rooms and their drawer counts."""
        return budgeted(
            (
                f"{w.name} {w.drawers}: {some([f'{room.name} {room.drawers}' for room in w.rooms], _ROOMS_A_WING)}"
                for w in browse.tree(self._connection.store.db)
            ),
            _EMPTY,
            "see list_wings",
        )

    def get_aaak_spec(self) -> str:
        """How to write AAAK, the shorthand of closets and diaries."""
        return SPEC

    def traverse(self, room: str, hops: int = 2) -> str:
        """Walk from a room to related rooms, across the wings that share them."""
        steps = browse.traverse(self._connection.store.db, room, within(hops, _MOST_HOPS))
        lines = (f"hop {s.hops}: {s.room} ({s.drawers} drawers) in {some(s.wings, _WINGS_A_ROOM)}" for s in steps)
        return budgeted(lines, "That room leads nowhere.")

    def find_tunnels(self, wing_a: str = "", wing_b: str = "") -> str:
        """The rooms that wings share; optionally only those of the wings given."""
        found = browse.tunnels(self._connection.store.db, *filter(None, (wing_a, wing_b)))
        lines = (
            f"{t.room} ({t.drawers} drawers, {day(t.last_active)}) joins {some(t.wings, _WINGS_A_ROOM)}" for t in found
        )
        return budgeted(lines, "No room is shared.", "give a wing")

    def graph_stats(self) -> str:
        """Counts of wings, rooms and tunnels."""
        return counts(browse.graph_stats(self._connection.store.db))


def _place_line(place: browse.Room) -> str:
    return f"{place.name}: {place.drawers} drawers, {day(place.last_active)}"
