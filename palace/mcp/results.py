"""The shape of results: plain lines within a budget, which say so when something is left out."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from palace.formats.tokens import count_tokens, fit_tokens

BUDGET = 1500
MOST_BUDGET = 8000
"""The most that a caller may ask for. Claude Code warns at 10,000."""

_NOTICE_TOKENS = 30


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
    return moment.date().isoformat() if moment else "undated"


def counts(numbers: Mapping[str, int]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {number}" for name, number in numbers.items())


def within(number: int, most: int) -> int:
    return max(1, min(number, most))
