"""The time that a question names, such as "last March" or "两周前". Days are the user's."""

import re
from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

from palace.formats.cues import load_cues
from palace.formats.times import DAY, local_time, parse_moment

Found = Mapping[str, float]
"""The numbers that a pattern's groups stand for."""

Days = tuple[date, date]
"""The first day, and the day after the last."""


class Period(NamedTuple):
    start: float
    end: float
    words: str
    """The part of the question that only tells the time; empty for a date, which a chat may spell out as well."""

    @property
    def slack(self) -> float:
        """How long after the period a chat may well be about it: people tell of things some days later."""
        return min(max((self.end - self.start) / 3, 4 * DAY), 14 * DAY)

    def nearness(self, time: float | None) -> float:
        """1 within the period, falling towards 0 outside it, and faster before it than after."""
        if time is None:
            return 0.0
        distance = max(3 * (self.start - time), time - self.end, 0) / self.slack
        return 1 / (1 + distance**2)


def find_period(text: str, now: float, languages: tuple[str, ...]) -> Period | None:
    """The first period that lower-case `text` names, as seen from `now`."""
    moment = local_time(now)
    for cues in (load_cues("periods")[language] for language in languages):
        words = cues["words"]
        present = {name: [word for word in table if word in text] for name, table in words.items()}
        choices = {name: "|".join(sorted(found, key=len, reverse=True)) for name, found in present.items()}
        for kind, pattern in cues["patterns"]:
            for name, choice in choices.items():
                pattern = pattern.replace(f"{{{name}}}", choice or "(?!)")
            if not (match := re.search(pattern, text)):
                continue
            groups = {name: word for name, word in match.groupdict().items() if word}
            found = {n: int(w) if w.isdecimal() else words.get(n, {}).get(w, 1) for n, w in groups.items()}
            try:
                first, after = _READERS[kind](found, moment.date())
            except (ValueError, OverflowError):  # no such day
                continue
            return Period(parse_moment(first), parse_moment(after), "" if kind in ("date", "season") else match[0])
    return None


def _months(year: int, month: int, count: int) -> Days:
    """`month` may lie outside 1 to 12."""
    first, after = (date(year + (n - 1) // 12, (n - 1) % 12 + 1, 1) for n in (month, month + count))
    return first, after


def _days(first: date, count: float = 1) -> Days:
    return first, first + timedelta(count)


def _year(found: Found, today: date, month: int, length: int) -> int:
    """The year given, else the last in which these months have begun or, after "last", ended."""
    if "year" in found or "shift" in found:
        return int(found["year"] if "year" in found else today.year - found["shift"])
    return today.year + (today.month - month - (length if "before" in found else 0)) // 12


def _date(found: Found, today: date) -> Days:
    if "month" not in found:
        return _months(int(found["year"]), 1, 12)
    month = int(found["month"])
    first = date(_year(found, today, month, 1), month, int(found.get("day", 1)))
    return _days(first) if "day" in found else _months(first.year, month, 1)


def _season(found: Found, today: date) -> Days:
    month = int(found["season"])
    return _months(_year(found, today, month, 3), month, 3)


def _ago(found: Found, today: date) -> Days:
    """ "Two weeks ago" is a rough measure, and "two months ago" a rougher one."""
    margin = min(found["unit"] // 2, 120)
    return _days(today - timedelta(found["count"] * found["unit"] + margin), 2 * margin + 1)


def _within(found: Found, today: date) -> Days:
    length = int(found.get("count", 1) * found["unit"])
    return _days(today - timedelta(length), length + 1)


def _calendar(found: Found, today: date) -> Days:
    shift, unit = int(found["shift"]), found["unit"]
    if unit == 365:
        return _months(today.year - shift, 1, 12)
    if unit == 30:
        return _months(today.year, today.month - shift, 1)
    return _days(today - timedelta(today.weekday() % unit + shift * unit), unit)


def _weekday(found: Found, today: date) -> Days:
    return _days(today - timedelta((today.weekday() - found["weekday"] - 1) % 7 + 1))


def _weekend(_: Found, today: date) -> Days:
    return _days(today - timedelta(today.weekday() + 2), 2)


def _day(found: Found, today: date) -> Days:
    return _days(today - timedelta(found["days"]))


_READERS = {
    "date": _date,
    "season": _season,
    "ago": _ago,
    "within": _within,
    "calendar": _calendar,
    "weekday": _weekday,
    "weekend": _weekend,
    "day": _day,
}
