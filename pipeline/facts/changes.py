"""Changes that nobody states: a name falls silent, and another takes its place.

A suspected change ends no fact. It keeps the old value out of the wake-up file, and tilts search towards the new one.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from palace.formats.words import zipf
from palace.pipeline.extract.classifier import classifier
from palace.pipeline.facts.history import History
from palace.pipeline.facts.regression import Features, chance

_LEAST_CHATS = 8
"""In a shorter history, silence means nothing."""

_LATE, _END, _ALIVE = 0.65, 0.85, 0.85
_OFTEN = 8
_MOST_OLD, _MOST_NEW = 30, 150
_LEAST_CHANCE = 0.04


class SuspectedChange(NamedTuple):
    old: str
    new: str
    chance: float
    chat: int
    """Where the new value comes in."""


def outdated(history: History) -> dict[str, float]:
    """For each term that recurs, the chance that what it names has been replaced or given up."""
    return {term: chance("outdated", silence(history, term)) for term in fading(history)}


def fading(history: History) -> list[str]:
    """The terms that recur, but for those that are still used about as often as ever, or to the end."""
    late = _LATE * history.size

    def is_alive(term: str, chats: list[int]) -> bool:
        kept = sum(chat >= late and term not in history.dropped[chat] for chat in chats)
        to_the_end = sum(chat >= _END * history.size and term not in history.dropped[chat] for chat in chats)
        return to_the_end > 1 or (kept > 1 and kept >= _ALIVE * (1 - _LATE) * len(chats))

    recurring = (pair for pair in history.chats.items() if len(pair[1]) > 1 and history.size >= _LEAST_CHATS)
    return sorted(term for term, chats in recurring if history.recurrence(term) > 0 and not is_alive(term, chats))


def silence(history: History, term: str) -> Features:
    chats = history.chats[term]
    after = history.size - 1 - chats[-1]
    dropped = [term in history.dropped[chat] for chat in chats]
    last_kept = max((chat for chat, gone in zip(chats, dropped, strict=True) if not gone), default=chats[0])
    named = history.is_name(term)
    return {
        "chats": math.log(min(len(chats), _OFTEN)),
        "few": len(chats) == 2,
        "missed": math.log1p(after * len(chats) / (chats[-1] + 2)),
        "missed since kept": math.log1p((history.size - 1 - last_kept) * len(chats) / (chats[-1] + 2)),
        "late share": sum(chat > 0.6 * history.size for chat in chats) / len(chats),
        "start": chats[0] / history.size,
        "end": chats[-1] / history.size,
        "kept to the end": last_kept > 0.8 * history.size,
        "kept late": math.log1p(
            sum(chat > _LATE * history.size and not gone for chat, gone in zip(chats, dropped, strict=True))
        ),
        "often dropped": math.log1p(sum(dropped)),
        "person": term in history.speakers or term in classifier().people,
        "dropped last": dropped[-1],
        "dropped share": sum(dropped) / len(chats),
        "dropped late": any(dropped[len(chats) // 2 :]),
        "name": named,
        "wordy history": history.wordiness,
        "rarity": 4.6 - zipf(term),
        "chinese": not term.isascii(),
    }


def newcomers(history: History) -> list[str]:
    recurring = (term for term, chats in history.chats.items() if len(chats) > 1 and chats[0] > 0.1 * history.size)
    return sorted(recurring, key=lambda term: (-history.recurrence(term) * (1 + history.is_name(term)), term))[
        :_MOST_NEW
    ]


def succession(history: History, old: str, new: str, neighbours: dict[str, Counter[str]]) -> Features | None:
    """None if `new` came no later than `old`, or went no later."""
    before, after = history.chats[old], history.chats[new]
    if after[0] <= before[0] or after[-1] < before[-1] or sum(after) / len(after) <= sum(before) / len(before):
        return None
    shared = sorted(set(before) & set(after))
    for term, other in ((old, before), (new, after)):
        if term not in neighbours:
            neighbours[term] = Counter(word for chat in other for word in history.terms[chat] if word != term)
    alike = sum(
        1 / len(history.chats[word])
        for word in neighbours[old].keys() & neighbours[new].keys()
        if not shared or min(neighbours[old][word], neighbours[new][word]) > len(shared)
    )
    return {
        "chats": math.log(min(len(after), _OFTEN)),
        "together": math.log1p(min(len(shared), 3)),
        "comes in beside": after[0] in shared,
        "dropped beside": any(old in history.dropped[chat] for chat in shared),
        "overlap": (len(before) - bisect_left(before, after[0])) / len(before),
        "gap": abs(after[0] - before[-1]) / history.size,
        "start": after[0] / history.size,
        "lasts": after[-1] / history.size,
        "alike": math.log1p(alike),
        "both names": history.is_name(old) == history.is_name(new),
        "name": history.is_name(new),
        "one script": old.isascii() == new.isascii(),
        "rarity": 4.6 - zipf(new),
    }


def suspected_changes(history: History, chances: dict[str, float]) -> Iterator[SuspectedChange]:
    """For each of the likeliest old values, its likely successors."""
    likely = sorted((term for term in chances if chances[term] >= _LEAST_CHANCE), key=lambda term: -chances[term])
    new_terms = newcomers(history) if likely else []
    neighbours: dict[str, Counter[str]] = {}
    for old in likely[:_MOST_OLD]:
        candidates = {new: succession(history, old, new, neighbours) for new in new_terms}
        fits = {new: chance("successor", features) for new, features in candidates.items() if features}
        for new, fit in fits.items():
            if (both := chances[old] * fit / max(1, sum(fits.values()))) >= _LEAST_CHANCE:
                yield SuspectedChange(old, new, both, history.chats[new][0])
