"""Writing the speaker's words as one statement, with the same meaning."""

import re
from collections.abc import Iterator

from palace.formats.aaak import STATEMENT_TOKENS, clean
from palace.formats.cues import cue_pattern, load_cues
from palace.formats.text import has_cjk, language_of
from palace.formats.times import days_later
from palace.formats.tokens import count_tokens, fit_tokens
from palace.formats.words import simplified
from palace.pipeline.extract.dates import When, find_dates
from palace.pipeline.extract.folding import fold

ROOM = STATEMENT_TOKENS - 8
"""Tokens for a statement, beside its line's tag and the date that a merge may add."""

RUNS_ON = "…"
_MOST_PIECES = 12
_BESIDE = 24
_QUOTED = re.compile(r'"[^"]{1,120}"|“[^“”]{1,120}”|`[^`]{1,120}`|「[^「」]{1,60}」|《[^《》]{1,60}》')
_DAYS_IN = {"day": 1, "week": 7, "month": 31, "year": 366}


def fits(text: str) -> bool:
    return len(text.encode("utf-8", "replace")) <= ROOM or count_tokens(text) <= ROOM


def pieces(text: str) -> Iterator[str]:
    """`text` as one statement, or if it is too long as several, each marked as running on."""
    text = clean(text)
    for _ in range(_MOST_PIECES):
        piece = fit_tokens(text[: 40 * ROOM], ROOM)
        yield piece
        if piece == text:
            return
        text = RUNS_ON + text[len(piece) - 1 :].lstrip()


def form(name: str, sample: str) -> str:
    """One of the forms of `written`, in the language of `sample`."""
    return str(load_cues("wording")[language_of(sample)]["written"][name])


def shorten(text: str) -> str:
    """`text` on one line, without its filler or a closing stop."""
    quoted = [found.span() for found in _QUOTED.finditer(text)]
    kept, position = [], 0
    for filler in cue_pattern("wording", "filler", has_cjk(text)).finditer(simplified(text)):
        if not any(start < filler.start() < end for start, end in quoted):
            kept.append(text[position : filler.start()])
            position = filler.end()
    return clean("".join([*kept, text[position:]])).rstrip(".。!！,， ")


def with_dates(text: str, said: float | None) -> tuple[str, float | None]:
    """Each relative date followed by the date that it meant, as in "yesterday (May 7)"; and the last day ahead."""
    undated = cue_pattern("wording", "undated")
    dates = [when for when in find_dates(text, said) if not (when.relative and undated.match(fold(text), when.start))]
    due = max((_last_day(when) for when in dates if when.seconds > (said or 0)), default=None)
    if len(dates) == 2 and dates[0].relative and not dates[1].relative and dates[1].start - dates[0].end < _BESIDE:
        return text, due  # the speaker gave the date too
    for when in reversed(dates):
        if when.relative:
            date = when.written()
            if when.precision == "week":
                date = form("week", text).format(date=when._replace(precision="day").written())
            text = f"{text[: when.end]}{form('space', text)}({date}){text[when.end :]}"
    return text, due


def _last_day(when: When) -> float:
    return days_later(when.seconds, _DAYS_IN[when.precision] - 1)
