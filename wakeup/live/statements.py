"""The statements that a hook may quote: those that are still true, with what the user entered laid over them."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from palace.formats.store.sql import LISTED, listed
from palace.wakeup.live.overlap import say_the_same, stems_of

ADVICE = "ADVICE"
_MOST = 80
_STANDING = "valid_to IS NULL AND weight > 0 AND (weight >= 0.5 OR tag IN ('DEC', 'TEAM', 'PROJ'))"
"""Any other fact is only something that was said once. The first two conditions are those of the schema's indexes."""


class Said(NamedTuple):
    text: str
    time: float | None
    drawer: str
    """Empty for what the user entered."""
    wing: str
    standing: bool
    weight: float
    reason: str = ""
    tag: str = ""


class Statements:
    """Reads them for one chat, leaving out what that chat itself said."""

    def __init__(self, db: sqlite3.Connection, chat: str, now: float) -> None:
        self._db, self._now = db, now
        self._own = (db.execute("SELECT n FROM conversations WHERE id = ?", (chat,)).fetchone() or [0])[0]
        self._entries = db.execute(
            "SELECT action, subject, replace(predicate, '_', ' '), object, valid_from, valid_to, time"
            " FROM fact_entries ORDER BY n"
        ).fetchall()
        self._retired = db.execute("SELECT retires, valid_from FROM facts WHERE retires != ''").fetchall()
        """Terms that went out of date, and when."""
        self._ended: dict[str, list[str]] = {}
        """The statements that no longer hold, by drawer."""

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

    def about(self, name: str) -> list[Said]:
        """The standing facts whose subject or object this is."""
        return self._facts(f"(subject = ?1 AND {_STANDING}) OR (object = ?1 AND {_STANDING})", name)

    def in_room(self, wing: str, room: str) -> list[Said]:
        """The standing choices and preferences that were stated there."""
        latest = "SELECT n FROM drawers WHERE wing = ? AND room = ? ORDER BY time DESC LIMIT 500"
        return self._facts(f"drawer IN ({latest}) AND tag IN ('DEC', 'PREF') AND {_STANDING}", wing, room)

    def in_drawers(self, drawers: Sequence[int], holding: Sequence[str] = ("",)) -> list[Said]:
        """Their facts, and their claims that hold one of these texts. A replaced fact gives way to its successor."""
        said = self._facts(f"drawer IN {LISTED}", listed(drawers))
        rows = self._db.execute(
            "SELECT k.text, k.time, d.id, d.wing, k.weight,"
            " CASE WHEN k.role = 'assistant' THEN 'assistant' WHEN k.role != 'user' THEN k.speaker END"
            f" FROM claims k JOIN drawers d ON d.n = k.drawer WHERE k.drawer IN {LISTED} AND k.conversation != ?"
            " ORDER BY k.time DESC LIMIT ?",
            (listed(drawers), self._own, _MOST),
        )
        for text, time, drawer, wing, weight, speaker in rows:
            if any(part.casefold() in text.casefold() for part in holding) and not self._is_outdated(
                text, time, drawer
            ):
                quoted = f"{speaker}: {text}" if speaker and not text.startswith(speaker) else text
                said.append(
                    Said(quoted, time, drawer, wing, False, weight, tag=ADVICE if speaker == "assistant" else "")
                )
        return said

    def summary(self, drawer: int) -> list[Said]:
        """A line on the conversation that holds this drawer."""
        rows = self._db.execute(
            "SELECT s.text, d.time, d.id, d.wing FROM drawers d JOIN summaries s USING (conversation)"
            " WHERE d.n = ? AND conversation != ?",
            (drawer, self._own),
        )
        return [Said(f"a chat on: {text}", time, key, wing, False, 0) for text, time, key, wing in rows]

    def _facts(self, condition: str, *values: str) -> list[Said]:
        """Those that hold. The others are noted, so that the claims behind them are left out too."""
        rows = self._db.execute(
            "WITH RECURSIVE found (n, next) AS (SELECT * FROM (SELECT n, replaced_by FROM facts"
            f" WHERE {condition} ORDER BY valid_from DESC LIMIT ?) UNION"
            " SELECT f.n, f.replaced_by FROM facts f JOIN found ON f.n = next)"
            f" SELECT f.subject, f.predicate, f.object, f.single, f.statement, f.reason, f.weight, {_STANDING},"
            " min(coalesce(f.valid_to, 1e18), coalesce(f.due + 86400, 1e18)), d.conversation,"
            " coalesce(f.valid_from, d.time), d.id, d.wing, f.tag FROM found JOIN facts f USING (n)"
            " JOIN drawers d ON d.n = f.drawer",
            (*values, _MOST),
        )
        said = []
        for subject, predicate, value, single, text, reason, weight, standing, end, conversation, *source in rows:
            time, drawer, wing, tag = source
            if end <= self._now or self._is_overruled(subject, predicate, value, single):
                self._ended.setdefault(drawer, []).extend((text, value))
            elif conversation != self._own:
                said.append(Said(text, time, drawer, wing, bool(standing), min(weight, 1), reason, tag))
        return said

    def _is_outdated(self, claim: str, time: float | None, drawer: str) -> bool:
        folded = claim.casefold()
        if any(term in folded and (time or 0) < (since or 0) for term, since in self._retired):
            return True
        return any(say_the_same(stems_of(claim), stems_of(text)) for text in self._ended.get(drawer, ()))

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
