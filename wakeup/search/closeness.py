"""Whether any hit is close enough to be an answer. Some drawer is always the nearest, however far."""

from palace.formats.text import has_cjk
from palace.wakeup.search import weights
from palace.wakeup.search.pool import Pool, Weights

OFFSETS = ("constant", "chinese")
"""What `evidence` says of the question rather than the hits. Glosses match less well than English does."""

_JUDGED_HITS = 3
_FEW_TERMS, _HALF, _WHOLE = 2, 0.5, 0.99
_CONCLUSIVE = ("literal", "timely", "cause", "attribute")
_SHARES = ("covered", "fact", "event")
"""Of the question's words: those that a drawer, a fact or a coding event holds."""


def evidence(pool: Pool) -> dict[str, float]:
    """The best value of each signal among the first hits, and what kind of question it is."""
    found = {"constant": 1.0, "chinese": float(has_cjk(pool.question.text))}
    for candidate in pool.candidates[:_JUDGED_HITS]:
        found |= {name: max(value, found.get(name, 0)) for name, value in candidate.signals.items()}
    return found


def is_close(pool: Pool) -> bool:
    found = evidence(pool)
    if any(found.get(name) for name in _CONCLUSIVE) or any(found.get(name, 0) > _WHOLE for name in _SHARES):
        return True
    if "sense" in found:
        return _weighed(found, weights.CLOSE_FULL) > 0
    # A long question may well hold words that its answer lacks. Of "shoe size", "size" alone says nothing.
    halved = len(pool.question.terms) <= _FEW_TERMS and found.get("covered", 0) < _HALF
    return not halved and _weighed(found, weights.CLOSE_FAST) > 0


def _weighed(found: Weights, fitted: Weights) -> float:
    return sum(weight * found.get(name, 0) for name, weight in fitted.items())
