"""The statements that a hook may quote: the facts that hold, and the claims that no fact has put out of date."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from palace.formats.store.facts import ENTERED, STANDING, TOPIC, Held, load_facts
from palace.formats.store.sql import LISTED, listed

ADVICE = "ADVICE"
_MOST = 80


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
        self._facts = [fact for fact in load_facts(db) if fact.tag != TOPIC]
        self._by_number = {fact.n: fact for fact in self._facts}
        self._retired = [(fact.retires.casefold(), fact.start or 0) for fact in self._facts if fact.retires]

    def entered(self) -> list[Said]:
        return self._holding(fact for fact in self._facts if fact.origin == ENTERED)

    def about(self, name: str) -> list[Said]:
        """The standing facts whose subject or object this is, and those that a model wrote about it."""
        named = (f for f in self._facts if name in (f.subject, f.object) or (f.entry and name in f.statement))
        return self._holding(fact for fact in named if _is_standing(fact) and fact.origin != ENTERED)

    def in_room(self, wing: str, room: str) -> list[Said]:
        """The standing choices and preferences that were stated there."""
        there = (fact for fact in self._facts if (fact.wing, fact.room) == (wing, room))
        return self._holding(fact for fact in there if fact.tag in ("DEC", "PREF") and _is_standing(fact))

    def in_drawers(self, drawers: Sequence[int], holding: Sequence[str] = ("",)) -> list[Said]:
        """Their facts, and their claims that hold one of these texts. A replaced fact gives way to its successor."""
        rows = self._db.execute(f"SELECT DISTINCT fact FROM fact_sources WHERE drawer IN {LISTED}", (listed(drawers),))
        said = self._holding(self._latest(self._by_number[n]) for (n,) in rows if n in self._by_number)
        rows = self._db.execute(
            "SELECT k.text, k.time, d.id, d.wing, k.weight,"
            " CASE WHEN k.role = 'assistant' THEN 'assistant' WHEN k.role != 'user' THEN k.speaker END,"
            " (SELECT group_concat(s.fact) FROM fact_sources s"
            "  WHERE s.message = k.message AND s.start < k.end AND k.start < s.end)"
            f" FROM claims k JOIN drawers d ON d.n = k.drawer WHERE k.drawer IN {LISTED} AND k.conversation != ?"
            " AND k.weight > 0 AND NOT EXISTS (SELECT 1 FROM disowned o JOIN messages m ON m.n = k.message"
            "  JOIN conversations c ON c.n = k.conversation WHERE o.conversation = c.id"
            "  AND (o.message = '' OR (o.message = m.key AND k.start < o.end AND o.start < k.end)))"
            " ORDER BY k.time DESC LIMIT ?",
            (listed(drawers), self._own, _MOST),
        )
        for text, time, drawer, wing, weight, speaker, facts in rows:
            if any(part.casefold() in text.casefold() for part in holding) and self._is_current(text, time, facts):
                quoted = f"{speaker}: {text}" if speaker and not text.startswith(speaker) else text
                said.append(Said(quoted, time, drawer, wing, False, weight, tag=ADVICE * (speaker == "assistant")))
        return said

    def summary(self, drawer: int) -> list[Said]:
        """A line on the conversation that holds this drawer."""
        rows = self._db.execute(
            "SELECT s.text, d.time, d.id, d.wing FROM drawers d JOIN summaries s USING (conversation)"
            " WHERE d.n = ? AND conversation != ?",
            (drawer, self._own),
        )
        return [Said(f"a chat on: {text}", time, key, wing, False, 0) for text, time, key, wing in rows]

    def _latest(self, fact: Held) -> Held:
        for _ in self._facts:
            if fact.successor not in self._by_number or fact.successor is None:
                break
            fact = self._by_number[fact.successor]
        return fact

    def _holding(self, facts: Iterable[Held]) -> list[Said]:
        return [
            Said(
                f.statement,
                f.start or f.confirmed,
                f.drawer_id or "",
                f.wing,
                _is_standing(f),
                f.weight,
                f.reason,
                f.tag,
            )
            for f in dict.fromkeys(facts)
            if f.may_be_stated(self._now) and f.conversation != self._own
        ][-_MOST:]

    def _is_current(self, claim: str, time: float | None, facts: str | None) -> bool:
        """Whether the facts that were made from a claim still hold, and it names nothing that was given up since."""
        made = (self._by_number.get(int(n)) for n in (facts or "").split(",") if n)
        if any(fact and not fact.may_be_stated(self._now) for fact in made):
            return False
        return not any(value in claim.casefold() and (time or 0) < since for value, since in self._retired)


def _is_standing(fact: Held) -> bool:
    """A decision, a person or a project is worth a line whenever it is named. Any other fact must be sure."""
    return fact.weight >= STANDING or fact.tag in ("DEC", "TEAM", "PROJ")
