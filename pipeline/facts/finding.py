"""A fact in the making, and the claims that it is made from."""

import sqlite3
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from palace.formats.repeats import Content, content_of
from palace.formats.store.facts import MINED
from palace.formats.words import split_words
from palace.pipeline.extract.claim import LEAST_LASTING, Claim
from palace.pipeline.extract.folding import fold
from palace.pipeline.extract.vocabulary import term_of

_MOST_CLAIMS = 1200
"""Only so many of the most lasting claims become facts, so that settling takes a bounded time in any palace."""

_CLAIM = ", ".join(f"k.{name}" for name in Claim._fields[1:])
DISOWNED = (
    "SELECT 1 FROM disowned o WHERE o.conversation = c.id AND (o.message = '' OR EXISTS (SELECT 1 FROM messages m"
    " WHERE m.n = k.message AND (m.key, m.version) = (o.message, o.version) AND k.start < o.end AND o.start < k.end))"
)


class Citation(NamedTuple):
    message: int
    start: int
    end: int
    drawer: int
    time: float | None
    conversation: int


@dataclass(eq=False)
class Finding:
    claim: Claim
    """The best wording of it."""
    sources: list[Citation]
    """The first is where that wording stands."""
    speaker: str
    """A label from a chat between people, or empty for the user of an assistant. Later, a name from `Roster`."""
    start: float | None
    origin: str = MINED
    entry: int | None = None
    """Its row in `statements`, unless it is mined."""
    subject: str = ""
    end: float | None = None
    replaced_by: "Finding | None" = None
    doubt: str = ""
    weight: float = 0
    parts: list[Claim] = field(default_factory=list)
    """What frames found in a statement that was entered or refined."""

    @property
    def chats(self) -> int:
        return len({source.conversation for source in self.sources}) or 1

    @property
    def confirmed(self) -> float | None:
        return max((source.time for source in self.sources if source.time is not None), default=self.start)

    @cached_property
    def content(self) -> Content:
        return content_of(self.claim.text)

    @cached_property
    def folded(self) -> str:
        return fold(self.claim.text)

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(map(term_of, split_words(self.claim.text))) - {""}

    @property
    def ended_terms(self) -> frozenset[str]:
        """Those that it speaks of as over."""
        return frozenset(map(term_of, split_words(self.claim.old)))


def load_findings(db: sqlite3.Connection) -> list[Finding]:
    """One for each lasting claim, oldest first. Row numbers have no part in the choice or the order."""
    rows = db.execute(
        "SELECT k.message, k.drawer, k.time, k.conversation, CASE k.role WHEN 'person' THEN k.speaker ELSE '' END,"
        f" {_CLAIM} FROM claims k JOIN conversations c ON c.n = k.conversation"
        f" WHERE (k.lasting >= ? OR (k.predicate IN ('ended', 'denied') AND k.plain > 0)) AND NOT EXISTS ({DISOWNED})"
        " ORDER BY k.lasting + (k.predicate != '') DESC, k.time DESC, k.text, c.id LIMIT ?",
        (LEAST_LASTING, _MOST_CLAIMS),
    )
    found = []
    for message, drawer, time, conversation, speaker, *values in rows:
        claim = Claim(0, *values)
        source = Citation(message, claim.start, claim.end, drawer, time, conversation)
        found.append(Finding(claim, [source], speaker, time))
    return sorted(found, key=lambda finding: (finding.start or 0, finding.claim.start))


def lapsed_instructions(db: sqlite3.Connection) -> dict[int, float]:
    """Each version of a service's standing instructions is a conversation. This gives when the next one came."""
    rows = db.execute(
        "SELECT n, lead(time) OVER (PARTITION BY source, grp ORDER BY time, id)"
        " FROM (SELECT c.n, c.id, c.source, c.grp,"
        " max(k.time) AS time FROM claims k JOIN conversations c ON c.n = k.conversation"
        " WHERE k.voice = 'profile' AND k.lasting > 0.5 AND c.kind = 'note' AND k.time IS NOT NULL GROUP BY c.n)"
    )
    return {n: time for n, time in rows if time is not None}
