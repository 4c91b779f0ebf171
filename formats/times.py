"""Moments in time. The store keeps seconds since 1970; people see and type UTC dates."""

from datetime import UTC, date, datetime, timedelta

from palace.formats.errors import PalaceError

DAY = 86_400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_datetime(seconds: float | None) -> datetime | None:
    return None if seconds is None else _EPOCH + timedelta(seconds=seconds)


def to_seconds(moment: datetime | None) -> float | None:
    return None if moment is None else moment.timestamp()


def iso_day(seconds: float | None) -> str:
    moment = to_datetime(seconds)
    return moment.date().isoformat() if moment else "undated"


def parse_moment(given: str | date, *, end: bool = False) -> float:
    """A date or time as seconds. A year, month or day means its first moment, or with `end` its last."""
    if isinstance(given, datetime):
        return (given if given.tzinfo else given.replace(tzinfo=UTC)).timestamp()
    text = str(given).strip()
    try:
        parts = text.split("-")
        if len(parts) > 3 or len(parts[0]) != 4 or not all(part.isdigit() for part in parts):
            return parse_moment(datetime.fromisoformat(text), end=end)
        year, month, day = [*map(int, parts), 1, 1][:3]
        first = datetime(year, month, day, tzinfo=UTC)
        if not end:
            return first.timestamp()
        if len(parts) == 3:
            return first.timestamp() + DAY - 0.001
        months = month + (12 if len(parts) == 1 else 1) - 1
        return first.replace(year=year + months // 12, month=months % 12 + 1).timestamp() - 0.001
    except ValueError as error:
        raise PalaceError(f"{text!r} is not a date; write it as 2026-03-01, 2026-03 or 2026") from error
