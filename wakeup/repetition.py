"""How likely it is that a statement tells nothing which a better one has not."""

from collections.abc import Mapping
from math import exp
from typing import NamedTuple

_ODDS = {
    "prior": -1.5,
    "share of its own": 1.7,
    "share of the other's": 2.0,
    "shared": -0.8,
    "best shared": 3.3,
    "several shared": 0.7,
    "best new": -3.9,
    "other is a change": 1.1,
}
"""The log odds that each sign adds, as benchmarks/fit_judges.py prints them."""

_DAY, _OLD_VALUE, _LEAST = 0.7, 0.4, 0.03


class Content(NamedTuple):
    """What a statement is about."""

    shares: Mapping[str, float]
    """How much each of its terms matters."""
    change: bool

    @property
    def subject(self) -> str:
        return next(iter(self.shares))

    @classmethod
    def of(cls, terms: list[str], shares: list[float], due: float | None, retires: str) -> "Content":
        """Terms that were not judged stand most telling first, and count for less and less."""
        shares = shares or [0.8 * 0.7**place for place in range(len(terms))]
        held = {term: share + _LEAST for term, share in zip(terms, shares, strict=True)}
        more = {f"{due}": _DAY} if due else {f"{retires}→": _OLD_VALUE} if retires else {}
        return cls(held | more, bool(retires))


def signs(one: Content, other: Content) -> dict[str, float]:
    """Empty if the two have nothing in common."""
    shared = [share for term, share in one.shares.items() if term in other.shares]
    if not shared:
        return {}
    return {
        "prior": 1.0,
        "share of its own": sum(shared) / sum(one.shares.values()),
        "share of the other's": sum(shared) / sum(other.shares.values()),
        "shared": min(2.0, sum(shared)),
        "best shared": max(shared),
        "several shared": len(shared) > 1,
        "best new": max((share for term, share in one.shares.items() if term not in other.shares), default=0.0),
        "other is a change": other.change,
    }


def novelty(one: Content, other: Content) -> float:
    """The chance that `one` adds to `other`."""
    found = signs(one, other)
    return 1 / (1 + exp(sum(_ODDS[sign] * strength for sign, strength in found.items()))) if found else 1.0
