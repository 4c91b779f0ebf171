"""How likely it is that one value took over from another.

People seldom say "we switched from A to B". More often A gives trouble, B turns up beside it, and from then on B is
mentioned where A used to be, and A only in looking back. Each such sign adds to the odds.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Mapping
from functools import cache
from math import exp, log, sqrt

from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.history import LIKELY_NAME
from palace.pipeline.facts.evidence.weighing import Evidence
from palace.pipeline.facts.finders.mentions import Mentions

_CHANGE_ODDS = {
    "prior": -15.9,
    "old recurs": 2.0,
    "new recurs": 3.3,
    "old speaks": -0.2,
    "old stays": -0.6,
    "old lingers": -4.1,
    "new is late": 2.7,
    "ended": 1.1,
    "looked back on": 1.1,
    "troubled": 0.6,
    "started": 0.4,
    "met": 1.4,
    "met first": 2.5,
    "same form": 4.0,
    "likeness": 0.7,
    "parallel": 1.8,
    "old name": 1.8,
    "new name": 2.4,
    "people": -1.0,
}
"""The log odds that each sign adds at its full strength. Both tables come from benchmarks/fit_changes.py."""

_AGE_ODDS = {
    "prior": -9.5,
    "successor": 3.2,
    "early": 2.9,
    "silent": 1.0,
    "lately": -1.3,
    "thinning": 1.0,
    "recurs": 2.9,
    "frequent": -1.3,
    "troubled": 0.4,
    "looked back on": 1.3,
    "name": 1.6,
    "person": -0.3,
    "figure": 2.4,
}

_UNSAID = 0.3
"""The most that timing alone can show, with no word against the old value or none that ties the new one to it."""

_USUAL_CHATS = 40
"""The length of history that the odds are for. In a longer one, more pairs look alike by chance."""


class Succession:
    def __init__(self, evidence: Evidence, mentions: Mapping[str, Mentions]) -> None:
        self._evidence, self._mentions = evidence, mentions
        self._company = cache(self._company_of)

    def chance(self, old: str, new: str) -> float:
        signs = self.signs(old, new)
        surplus = log(max(1.0, len(self._evidence.history.times) / _USUAL_CHATS))
        chance = _chance(_CHANGE_ODDS, signs, -1.3 * surplus)
        if not signs["met first"]:
            chance = chance**2 if signs["ended"] else min(chance, _UNSAID)
        if signs["old stays"] and not signs["ended"]:
            chance = min(chance, _UNSAID)
        against_old = any(signs[sign] for sign in ("ended", "troubled", "looked back on", "parallel"))
        return chance if against_old else min(chance, _UNSAID)

    def outdated(self, term: str, best: float) -> float:
        """The chance that a value no longer holds, whatever took its place. `best` is that of its likeliest change."""
        aged = _chance(_AGE_ODDS, self.signs_of_age(term, best), 0.0) if self._nameness(term) >= LIKELY_NAME else 0.0
        return max(best, aged * min(1.0, 1.7 * len(self._evidence.history.times) / _USUAL_CHATS) ** 2)

    def signs_of_age(self, term: str, best: float) -> dict[str, float]:
        evidence, said = self._evidence, self._mentions[term]
        chats, length = evidence.chats(term), len(evidence.history.times)
        middle = (chats[0] + length) / 2
        current = [chat for chat in chats if chat in said.present or chat not in said.clauses]
        return {
            "prior": 1.0,
            "successor": min(1.0, log(1 + 100 * best) / log(60)),
            "early": max(0.0, 1 - 3 * chats[0] / length),
            "silent": min(1.0, 2 * (length - 1 - max(current, default=chats[0])) / length),
            "lately": min(2, sum(3 * chat > 2 * length for chat in current)) / 2,
            "thinning": sum(chat < middle for chat in chats) / len(chats),
            "recurs": min(len(chats) - 2, 2) / 2,
            "frequent": min(1.0, max(0, len(chats) - 5) / 4),
            "troubled": float(bool(said.troubles)),
            "looked back on": float(chats[-1] in said.clauses and chats[-1] not in said.present),
            "name": self._nameness(term),
            "person": float(term.startswith(PERSON)),
            "figure": float(term[0].isdigit()),
        }

    def signs(self, old: str, new: str) -> dict[str, float]:
        """Each from 0 to 1, for two values of which `old` was mentioned first."""
        evidence, was, now = self._evidence, self._mentions[old], self._mentions[new]
        olds, news = evidence.chats(old), evidence.chats(new)
        shared = [chat for chat in news if chat in was.clauses]
        turn = shared[0] if shared and shared[0] in news[:2] else news[0]
        before, later = bisect_left(olds, news[0]), olds[bisect_right(olds, turn) :]
        lingering = sum((0.4 if chat in shared else 1.0) * (1.0 if chat in was.present else 0.25) for chat in later)
        person = old.startswith(PERSON)
        return {
            "prior": 1.0,
            "old recurs": min(len(olds) - 1, 3) / 3,
            "new recurs": min(1.0, (len(news) - 1) / min(3.0, max(1.0, (len(evidence.history.times) - news[0]) / 4))),
            "old speaks": float(person and any(chat in was.present for chat in later[1:])),
            "old stays": float(
                any(chat in was.present and chat not in shared and was.clauses[chat].sure for chat in later)
            ),
            "old lingers": min(1.0, lingering / 3),
            "new is late": min(1.0, 3 * news[0] / len(evidence.history.times)),
            "ended": max((1.0 if chat in shared else 0.6 for chat in was.ends if chat >= news[0] - 3), default=0.0),
            "looked back on": float(any(chat not in was.present for chat in olds[before:])),
            "troubled": float(any(chat <= turn for chat in was.troubles)),
            "started": max((now.starts.get(chat, 0.0) for chat in {*news[:2], *shared}), default=0.0),
            "met": float(bool(shared)),
            "met first": float(news[0] in shared),
            "same form": float(_form(old) == _form(new) and any(_form(old))),
            "likeness": min(1.0, 3 * self._likeness(old, new)) if lingering < 3 else 0.0,
            "parallel": float(not was.leading.isdisjoint(now.leading)),
            "old name": self._nameness(old),
            "new name": self._nameness(new),
            "people": float(person and new.startswith(PERSON)),
        }

    def _nameness(self, term: str) -> float:
        return 1.0 if term.startswith(PERSON) else 0.8 if term[0].isdigit() else self._evidence.history.nameness(term)

    def _likeness(self, old: str, new: str) -> float:
        """The cosine of the company that two terms keep, apart from each other."""
        one, other = (self._company(term, without) for term, without in ((old, new), (new, old)))
        norm = sqrt(sum(w * w for w in one.values()) * sum(w * w for w in other.values()))
        return sum(w * other.get(term, 0.0) for term, w in one.items()) / norm if norm else 0.0

    def _company_of(self, term: str, without: str) -> dict[str, float]:
        evidence = self._evidence
        messages = [message for message in evidence.holding[term][-20:] if without not in message.terms]
        counts = Counter(near for message in messages for near in sorted(message.terms) if near != term)
        return {
            near: sqrt(count) * evidence.rarity(near)
            for near, count in counts.items()
            if not near.startswith(PERSON) and len(evidence.chats(near)) > 1
        }


def _chance(odds: Mapping[str, float], signs: Mapping[str, float], more: float) -> float:
    return 1 / (1 + exp(-more - sum(odds[sign] * strength for sign, strength in signs.items())))


def _form(term: str) -> tuple[bool, bool]:
    """Whether it is a model number, or a decimal."""
    return any(map(str.isdigit, term)) and not term[0].isdigit(), term[0].isdigit() and "." in term
