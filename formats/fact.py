"""A fact as the Python API and `--json` give it."""

from dataclasses import dataclass
from datetime import datetime

from palace.formats.store.facts import ENTERED, Held
from palace.formats.times import DAY, iso_day, to_datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    subject: str
    predicate: str
    object: str
    valid_from: datetime | None
    valid_to: datetime | None
    current: bool
    origin: str
    """`mined`, `refined` or `entered`."""
    drawer_id: str | None
    statement: str
    reason: str
    replaced_by: str | None
    """The value that ended this one."""

    def period(self) -> str:
        """When it held, in words."""
        start, end = fact_days(self)
        if start and end:
            return f"{start} to {end}"
        return f"until {end}" if end else f"since {start}" if start else "undated"


def fact_days(fact: Fact) -> tuple[str, str]:
    """The days on which it began and ended, or "". A bare date that was entered in UTC is that date in any zone."""

    def day(moment: datetime | None) -> str:
        if moment is None:
            return ""
        is_bare = fact.origin == ENTERED and moment.timestamp() % DAY == 0
        return moment.date().isoformat() if is_bare else iso_day(moment)

    return day(fact.valid_from), day(fact.valid_to)


def public_fact(held: Held, now: float) -> Fact:
    return Fact(
        subject=held.subject,
        predicate=held.predicate,
        object=held.object,
        valid_from=to_datetime(held.start),
        valid_to=to_datetime(held.end),
        current=held.holds(now),
        origin=held.origin,
        drawer_id=held.drawer_id,
        statement=held.statement,
        reason=held.reason,
        replaced_by=held.replaced_by,
    )
