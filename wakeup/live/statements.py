"""The statements that a hook may quote: those that are still true, with what the user entered laid over them."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from palace.formats.store.sql import LISTED, listed

_MOST = 120


class Said(NamedTuple):
    text: str
    time: float | None
    drawer: str
    """Empty for what the user entered."""
    wing: str
    standing: bool
    """It is a fact that holds now, and not only something once said."""
    weight: float


class Statements:
    """Reads them for one chat, leaving out what that chat itself said."""

    def __init__(self, db: sqlite3.Connection, chat: str, now: float) -> None:
        self._db, self._now = db, now
        self._own = (db.execute("SELECT n FROM conversations WHERE id = ?", (chat,)).fetchone() or [0])[0]
        self._entries = db.execute(
            "SELECT action, subject, replace(predicate, '_', ' '), object, valid_from, valid_to, time"
            " FROM fact_entries ORDER BY n"
        ).fetchall()

    def entered(self) -> list[Said]:
        """The latest entry for each subject and predicate, unless it was ended."""
        latest: dict[tuple[str, str], tuple[str, Said]] = {}
        for action, subject, predicate, value, start, end, time in self._entries:
            slot = (subject.casefold(), predicate.casefold())
            if action == "add" and (start or 0) <= self._now < (end or float("inf")):
                latest[slot] = value.casefold(), Said(f"{subject} {predicate} {value}", start or time, "", "", True, 1)
            elif action == "end" and slot in latest and latest[slot][0] == value.casefold() and end <= self._now:
                del latest[slot]
        return [said for _, said in latest.values()]

    def in_drawers(self, drawers: Sequence[int]) -> list[Said]:
        """Their facts and claims. Where a value has been replaced, the fact that now stands is given in its place."""
        said, outdated = self._facts(f"f.drawer IN {LISTED}", listed(drawers))
        rows = self._db.execute(
            "SELECT k.text, k.time, d.id, d.wing, k.weight, k.hall FROM claims k JOIN drawers d ON d.n = k.drawer"
            f" WHERE k.drawer IN {LISTED} AND k.conversation != ? ORDER BY k.time DESC LIMIT ?",
            (listed(drawers), self._own, _MOST),
        )
        for text, time, drawer, wing, weight, hall in rows:
            if not any(value in text.casefold() for value in outdated):
                said.append(Said(f"advice: {text}" if hall == "advice" else text, time, drawer, wing, False, weight))
        return said

    def about(self, name: str) -> list[Said]:
        return self._facts("? IN (f.subject, f.object)", name)[0]

    def _facts(self, condition: str, value: str) -> tuple[list[Said], set[str]]:
        """The facts that hold, and the values that no longer do."""
        rows = self._db.execute(
            "WITH RECURSIVE found (n, next) AS (SELECT * FROM (SELECT n, replaced_by FROM facts f"
            f" WHERE {condition} ORDER BY valid_from DESC LIMIT ?) UNION"
            " SELECT f.n, f.replaced_by FROM facts f JOIN found ON f.n = next)"
            " SELECT f.statement, coalesce(d.time, f.valid_from), d.id, d.wing, d.conversation, f.subject, f.predicate,"
            " f.object, f.single, min(coalesce(f.valid_to, 1e18), coalesce(f.due + 86400, 1e18)) FROM found"
            " JOIN facts f USING (n) JOIN drawers d ON d.n = f.drawer",
            (value, _MOST),
        )
        said, outdated = [], set()
        for text, time, drawer, wing, conversation, subject, predicate, held, single, end in rows:
            if end <= self._now or self._is_overruled(subject, predicate, held, single):
                outdated.add(held.casefold())
            elif conversation != self._own:
                said.append(Said(text, time, drawer, wing, True, 1))
        return said, outdated

    def _is_overruled(self, subject: str, predicate: str, value: str, single: bool) -> bool:
        """Errs towards silence: any entry that may bear on the fact keeps it out."""
        predicate = predicate.replace("_", " ").casefold()
        return any(
            entry[2].casefold() == predicate
            and (entry[3].casefold() == value.casefold() or (single and entry[0] == "add"))
            and self._entity(entry[1]) == self._entity(subject)
            for entry in self._entries
        )

    def _entity(self, name: str) -> str:
        row = self._db.execute("SELECT name FROM entities WHERE alias = ?", (name.casefold(),)).fetchone()
        return str(row[0] if row else name).casefold()
