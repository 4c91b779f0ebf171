"""Moments in time. The store keeps seconds since 1970; people see and type the days of their own time zone.

The zone is ambient, like the locale: opening a palace puts its `timezone` setting in force for that thread.
"""

import time
from contextvars import ContextVar
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo

from palace.formats.errors import PalaceError

DAY = 86_400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST, _LAST = datetime(1, 1, 1, tzinfo=UTC).timestamp(), datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC).timestamp()
_FIRST_RULED, _LAST_RULED = 2 * DAY, 376_000 * DAY
"""Windows knows no local time before 1970 or after 3000. Beyond these, the nearest offset holds."""

_COMPARED_DAYS = range(16_436, 23_741, 10)
"""From 2015 to 2034, counted from 1970: two zones that agree on all of these give the same days."""

_zone: ContextVar[tzinfo | None] = ContextVar("zone", default=None)
"""None is the machine's, as it is for `datetime`."""


def named_zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo  # deferred: start-up time

    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError) as error:
        raise ValueError(f'timezone must be a name such as "Asia/Shanghai" or "UTC", not {name!r}') from error


def use_zone(name: str) -> None:
    """Days are from now on those of this zone, or with no name, the machine's."""
    if hasattr(time, "tzset"):
        time.tzset()  # a server outlives a journey
    _zone.set(named_zone(name) if name else None)


def utc_offset(seconds: float) -> float:
    """How many seconds the user's clock is ahead of UTC at that moment."""
    ruled = _EPOCH + timedelta(seconds=min(max(seconds, _FIRST_RULED), _LAST_RULED))
    return (ruled.astimezone(_zone.get()).utcoffset() or timedelta()).total_seconds()


def zone_offsets() -> list[float]:
    """What tells this zone from another. A machine's zone has no name that every platform gives."""
    return [utc_offset(day * DAY) for day in _COMPARED_DAYS]


def to_datetime(seconds: float | None) -> datetime | None:
    return None if seconds is None else _EPOCH + timedelta(seconds=seconds)


def to_seconds(moment: datetime | None) -> float | None:
    return None if moment is None else moment.timestamp()


def local_time(moment: float | datetime) -> datetime:
    """As the user's clock showed it."""
    seconds = moment.timestamp() if isinstance(moment, datetime) else moment
    offset = utc_offset(seconds)
    shown = _EPOCH + timedelta(seconds=min(max(seconds + offset, _FIRST), _LAST))
    return shown.replace(tzinfo=timezone(timedelta(seconds=offset)))


def iso_day(moment: float | datetime | None) -> str:
    return "undated" if moment is None else local_time(moment).date().isoformat()


def clock_seconds(shown: datetime) -> float:
    """When the user's clock showed this date and time. A time that daylight saving skips is read by the old clock."""
    as_utc = shown.replace(tzinfo=UTC).timestamp()
    if _FIRST_RULED + DAY < as_utc < _LAST_RULED:
        return shown.replace(tzinfo=_zone.get()).timestamp()
    return min(max(as_utc - utc_offset(as_utc), _FIRST), _LAST)


def day_start(day: date) -> float:
    return clock_seconds(datetime.combine(day, datetime.min.time()))


def days_later(seconds: float, days: int) -> float:
    """The start of the day that is so many after this moment's. Not every day has 24 hours."""
    return day_start(date.fromordinal(min(local_time(seconds).toordinal() + days, date.max.toordinal())))


def parse_moment(given: str | date, *, end: bool = False, utc: bool = False) -> float:
    """A date or time as seconds. A year, month or day means its first moment, or with `end` its last.

    One that names no zone is the user's, unless `utc` is set.
    """
    if isinstance(given, datetime):
        if given.tzinfo:
            return given.timestamp()
        return given.replace(tzinfo=UTC).timestamp() if utc else clock_seconds(given)
    text = str(given).strip()
    try:
        parts = text.split("-")
        if len(parts) > 3 or len(parts[0]) != 4 or not all(part.isdigit() for part in parts):
            return parse_moment(datetime.fromisoformat(text), utc=utc)
        year, month, day = [*map(int, parts), 1, 1][:3]
        first = date(year, month, day)
        if not end:
            return parse_moment(datetime.combine(first, datetime.min.time()), utc=utc)
        last = first if len(parts) == 3 else _last_day(year, month if len(parts) == 2 else 12)
        evening = datetime.combine(last, datetime.max.time()).replace(microsecond=999_000, fold=1)
        return parse_moment(evening, utc=utc)
    except ValueError as error:
        raise PalaceError(f"{text!r} is not a date; write it as 2026-03-01, 2026-03 or 2026") from error


def _last_day(year: int, month: int) -> date:
    return date(year, 12, 31) if month == 12 else date(year, month + 1, 1) - timedelta(1)
