"""Finding the days that a text names, and resolving them against the day on which it was said."""

import re
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from typing import Any, Literal, NamedTuple

from palace.formats.cues import load_cues
from palace.formats.text import has_cjk
from palace.formats.times import day_start, local_time
from palace.pipeline.extract.folding import fold

Precision = Literal["day", "week", "month", "year"]

_TABLES = ("month", "days", "weekday", "named", "years", "shift", "unit", "count")
_DAYS_IN = {"day": 1, "week": 7, "weekend": 7, "fortnight": 14}
_RECENT_DAYS = 75
"""With no marker of tense, a day with no year is in the past only if it is this recent."""


class When(NamedTuple):
    start: int
    end: int
    """Where the text names it."""
    day: date
    """The first day of the period."""
    precision: Precision
    relative: bool
    """The words mean another day when read later, as "tomorrow" does."""
    language: str

    @property
    def seconds(self) -> float:
        return day_start(self.day)

    def written(self, *, year: bool = False) -> str:
        """In the fewest tokens of its language: `Oct 6`, `10月6日`."""
        forms = load_cues("dates")[self.language]["written"]
        form: str = forms["day_with_year" if year and self.precision == "day" else self.precision]
        name = forms["names"][self.day.month - 1] if forms["names"] else ""
        return form.format(name=name, day=self.day.day, month=self.day.month, year=self.day.year)


class _Language(NamedTuple):
    code: str
    tables: dict[str, Any]
    hint: re.Pattern[str]
    pattern: re.Pattern[str]
    past: re.Pattern[str]
    future: re.Pattern[str]


def find_dates(text: str, said: float | None) -> list[When]:
    """In order. Nothing resolves in an undated message."""
    if said is None:
        return []
    folded = fold(text)
    found: list[When] = []
    for language in _languages(has_cjk(text)):
        if not language.hint.search(folded):
            continue
        for match in language.pattern.finditer(folded):
            parts = {name.rpartition("_")[0]: value for name, value in match.groupdict().items() if value is not None}
            with suppress(ValueError, OverflowError):  # such as the 31st of February
                today = local_time(said).date()
                day, precision, relative = _resolve(
                    parts, language.tables, today, _tense(folded, match.start(), language)
                )
                if not any(other.start < match.end() and match.start() < other.end for other in found[-8:]):
                    found.append(When(match.start(), match.end(), day, precision, relative, language.code))
    return sorted(found)


@cache
def _languages(chinese: bool) -> list[_Language]:
    return [_compile(code, cues) for code, cues in load_cues("dates").items() if chinese or not has_cjk(cues["hint"])]


def _compile(code: str, cues: dict[str, Any]) -> _Language:
    """One pattern for the language. A group's name is its table's, capitalised, or `year`, `month` or `day`."""
    choices = []
    for number, pattern in enumerate(cues["patterns"]):
        for table in filter(cues.__contains__, _TABLES):
            words = "|".join(sorted(cues[table], key=len, reverse=True)) + (r"|\d{1,3}" if table == "count" else "")
            pattern = pattern.replace(f"{{{table}}}", f"(?P<{table.title()}>{words})")
        choices.append(re.sub(r"\(\?P<(\w+)>", rf"(?P<\1_{number}>", pattern))
    whole = f"{cues['edge']}(?:{'|'.join(choices)}){cues['edge']}"
    return _Language(code, cues, *map(re.compile, (cues["hint"], whole, cues["past"], cues["future"])))


def _tense(folded: str, position: int, language: _Language) -> int:
    """-1 for the past, 1 for the future, 0 if unknown: by the last marker before the date in its clause."""
    start = max(0, position - 120, *(folded.rfind(mark, 0, max(0, position - 12)) for mark in ",;，"))
    markers = [
        (found.end(), tense)
        for tense, pattern in ((-1, language.past), (1, language.future))
        for found in pattern.finditer(folded, start, position)
    ]
    return max(markers)[1] if markers else 0


def _resolve(parts: dict[str, str], tables: dict[str, Any], today: date, tense: int) -> tuple[date, Precision, bool]:
    value = {name: tables[name.lower()].get(word, word) for name, word in parts.items() if name.istitle()}
    month = int(parts.get("month") or value.get("Month", 0))
    year = int(parts.get("year", 0)) or (today.year + value["Years"] if "Years" in value else 0)
    if month:
        day = int(parts.get("day") or value.get("Days", 0))
        relative = "Years" in value or "Shift" in value
        year = year or _year_of(month, day, today, value.get("Shift", tense), strict="Shift" in value)
        return date(year, month, day or 1), "day" if day else "month", relative
    if year:
        return date(year, 1, 1), "year", True
    if "Named" in value:
        return today + timedelta(value["Named"]), "day", True
    if "Weekday" in value:
        by_week = not tables["edge"]  # Chinese counts in calendar weeks; English means the nearest such day
        return _weekday(today, value["Weekday"], value.get("Shift"), tense, by_week=by_week), "day", True
    steps = value["Shift"] if "Shift" in value else int(value["Count"]) * (-1 if "ago" in parts else 1)
    return *_step(today, value["Unit"], steps, counted="Count" in value), True


def _year_of(month: int, day: int, today: date, tense: int, *, strict: bool) -> int:
    ahead = (month - today.month) * 30 + (day - today.day if day else 0)
    if tense < 0:
        return today.year - (ahead > 0 or (strict and ahead == 0))
    if strict:
        return today.year + (tense > 0 and ahead <= 0)
    if ahead > 365 - (20 if tense else _RECENT_DAYS):
        return today.year - 1
    return today.year + (ahead < -(20 if tense else _RECENT_DAYS))


def _weekday(today: date, weekday: int, shift: int | None, tense: int, *, by_week: bool) -> date:
    ahead = weekday - today.weekday()
    if by_week:
        return today + timedelta(ahead + 7 * (shift or 0))
    if (shift or tense) < 0:
        return today - timedelta(-ahead % 7 or 7)
    return today + timedelta(ahead % 7 or (7 if shift else 0))


def _step(today: date, unit: str, steps: int, *, counted: bool) -> tuple[date, Precision]:
    if unit == "year":
        return date(today.year + steps, 1, 1), "year"
    if unit == "month":
        months = today.year * 12 + today.month - 1 + steps
        return date(months // 12, months % 12 + 1, 1), "month"
    day = today + timedelta(_DAYS_IN[unit] * steps)
    if counted or unit == "day":
        return day, "day"
    monday = day - timedelta(day.weekday())
    return (monday + timedelta(5), "day") if unit == "weekend" else (monday, "week")
