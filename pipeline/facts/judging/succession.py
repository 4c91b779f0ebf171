"""Signs that one value took over from another, and that a value is out of date.

People seldom say "we switched from A to B". More often A gives trouble, B turns up beside it, and from then on B is
mentioned where A used to be, and A only in looking back.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Mapping
from functools import cache
from math import log, sqrt

from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.weighing import Evidence
from palace.pipeline.facts.finders.mentions import Mentions
from palace.pipeline.facts.judging.forest import Signs
from palace.pipeline.facts.judging.terms import Terms

_OF_EACH = (
    *("rarity", "zipf", "nameness", "chats", "first", "last", "last current", "tie", "is person", "is figure"),
    *("is weekday", "is noun", "phrase", "beside role", "beside measure", "beside change", "chats with people"),
)
_AT_MEETING = ("change", "ends_next", "ends_last", "anew", "negation", "past", "role", "hedge")


class Succession:
    def __init__(self, evidence: Evidence, terms: Terms, mentions: Mapping[str, Mentions]) -> None:
        self._evidence, self._terms, self._mentions = evidence, terms, mentions
        self._company = cache(self._company_of)

    def signs(self, old: str, new: str) -> Signs:
        """For two values of which `old` was mentioned first."""
        terms = self._terms
        signs = self._of_timing(old, new) | self._of_likeness(old, new) | self._of_meetings(old, new)
        for side, term in (("old", old), ("new", new)):
            own = terms.signs(term)
            signs |= {f"{side} {name}": own[name] for name in _OF_EACH}
            signs |= {f"{side} matters": terms.matters.get(term, 0.0), f"{side} aged": terms.aged.get(term, 0.0)}
        return signs

    def _of_timing(self, old: str, new: str) -> Signs:
        evidence, was, now = self._evidence, self._mentions[old], self._mentions[new]
        olds, news, length = evidence.chats(old), evidence.chats(new), len(evidence.history.times)
        shared = [chat for chat in news if chat in was.clauses]
        turn = shared[0] if shared and shared[0] in news[:2] else news[0]
        before, later = bisect_left(olds, news[0]), olds[bisect_right(olds, turn) :]
        lingering = sum((0.4 if chat in shared else 1.0) * (1.0 if chat in was.present else 0.25) for chat in later)
        return {
            "history": log(length),
            "new recurs": min(1.0, (len(news) - 1) / min(3.0, max(1.0, (length - news[0]) / 4))),
            "old speaks": any(chat in was.spoken for chat in later[1:]),
            "old stays": any(chat in was.present and chat not in shared and was.clauses[chat].sure for chat in later),
            "old lingers": min(4.0, lingering),
            "old before": min(6, before),
            "old after": min(6, len(later)),
            "old just before": (news[0] - olds[max(0, before - 1)]) / length,
            "overlap": (max(was.present, default=olds[0]) - news[0]) / length,
            "ended": max((1.0 if chat in shared else 0.6 for chat in was.ends if chat >= news[0] - 3), default=0.0),
            "looked back on": any(chat not in was.present for chat in olds[before:]),
            "troubled": any(chat <= turn for chat in was.troubles),
            "trouble just before": min((turn - chat for chat in was.troubles if chat <= turn), default=length) / length,
            "started": max((now.starts.get(chat, 0.0) for chat in {*news[:2], *shared}), default=0.0),
            "met": min(4, len(shared)),
            "met first": news[0] in shared,
            "met last": olds[-1] in shared,
            "share met": len(shared) / len(news),
        }

    def _of_likeness(self, old: str, new: str) -> Signs:
        evidence = self._evidence
        one, other = self._company(old, new), self._company(new, old)
        norm = sqrt(sum(w * w for w in one.values()) * sum(w * w for w in other.values()))
        common = [min(weight, other[term]) for term, weight in one.items() if term in other]
        near_old, near_new = self._terms.company(old), self._terms.company(new)
        bonds = {term: min(met, near_new[term]) for term, met in near_old.items() if term in near_new}
        return {
            "same kind": evidence.kind(old) == evidence.kind(new),
            "same form": _form(old) == _form(new) and any(_form(old)),
            "same script": old.isascii() == new.isascii(),
            "same ending": old[-1] == new[-1] and not old.isascii(),
            "size apart": abs(len(old) - len(new)),
            "likeness": sum(w * other.get(term, 0.0) for term, w in one.items()) / norm if norm else 0.0,
            "best in common": max(common, default=0.0),
            "bond in common": max((met * evidence.rarity(term) for term, met in bonds.items()), default=0.0),
            "role in common": max(
                (met for term, met in bonds.items() if self._terms.signs(term)["is role"]), default=0
            ),
            "parallel": min(3, len(self._mentions[old].leading & self._mentions[new].leading)),
        }

    def _of_meetings(self, old: str, new: str) -> Signs:
        messages = [message for message in self._evidence.holding[new][:20] if old in message.terms]
        sentences = [s for message in messages for s in message.sentences if {old, new} <= {w.term for w in s.words}]
        gaps = [
            (second.start - first.start) * (1 if sentence.language.spaced else 3)
            for sentence in sentences
            for first in sentence.words
            for second in sentence.words
            if (first.term, second.term) == (old, new)
        ]
        kinds = {kind for message in messages for sentence in message.sentences for kind in sentence.kinds}
        return {
            "messages": min(4, len(messages)),
            "sentences": min(4, len(sentences)),
            "gap": log(1 + min(map(abs, gaps), default=300)),
            "old first": sum(gap > 0 for gap in gaps) - sum(gap < 0 for gap in gaps),
            **{f"met with {kind}": kind in kinds for kind in _AT_MEETING},
        }

    def _company_of(self, term: str, without: str) -> dict[str, float]:
        """The company that a term keeps, apart from another."""
        evidence = self._evidence
        messages = [message for message in evidence.holding[term][-20:] if without not in message.terms]
        counts = Counter(near for message in messages for near in sorted(message.terms) if near != term)
        return {
            near: sqrt(count) * evidence.rarity(near)
            for near, count in counts.items()
            if not near.startswith(PERSON) and len(evidence.chats(near)) > 1
        }


def _form(term: str) -> tuple[bool, bool]:
    """Whether it is a model number, or a decimal."""
    return any(map(str.isdigit, term)) and not term[0].isdigit(), term[0].isdigit() and "." in term
