"""The shape of results: plain lines within a budget, which say so when something is left out."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from palace.formats.text import printable
from palace.formats.times import iso_day
from palace.formats.tokens import count_tokens, fit_tokens

BUDGET = 1500
_LEAST_BUDGET, _MOST_BUDGET = 30, 8000
"""What a caller may ask for. Less holds nothing, and Claude Code warns at 10,000."""

_NOTICE_TOKENS = 30
_ERROR_CHARACTERS = 600


def budgeted(items: Iterable[str], empty: str, narrow: str = "") -> str:
    """As many items as fit. `narrow` says how to reach the rest."""
    waiting, left = list(items), BUDGET - _NOTICE_TOKENS
    kept: list[str] = []
    for item in waiting:
        cost = count_tokens(item) + 1
        if cost > left and kept:
            return "\n".join([*kept, f"({len(waiting) - len(kept):,} more{f'; {narrow}' if narrow else ''})"])
        kept.append(fit_tokens(item, left))
        left -= cost
    return "\n".join(kept) or empty


def day(moment: datetime | None) -> str:
    return iso_day(moment)


def counts(numbers: Mapping[str, int]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {number}" for name, number in numbers.items())


def within(number: int, most: int) -> int:
    return max(1, min(number, most))


def allowed(budget: int) -> int:
    return max(_LEAST_BUDGET, min(budget, _MOST_BUDGET))


def some(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f", +{len(names) - most} more" if len(names) > most else "")


def brief(error: str) -> str:
    """An error may quote an argument of any length. The cause is at its start, and the remedy at its end."""
    half = _ERROR_CHARACTERS // 2
    return printable(error if len(error) <= _ERROR_CHARACTERS else f"{error[:half]}…{error[-half:]}")
