"""Which name, sum or date is the present answer, judged by when and beside what each comes up among the candidates.

People seldom say "we switched from A to B". More often B turns up beside A, and from then on only B is named.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from palace.formats.words import UNLISTED, content_words, zipf
from palace.wakeup.search import weights
from palace.wakeup.search.pool import Pool, Weights
from palace.wakeup.search.question import cue, folded
from palace.wakeup.search.replacements import Suspicion

_COMMONEST = 4.4
"""The `zipf` under which a word can be a value."""

_RIVALS = 6
_BESIDE, _NEAR = 12, 40
"""Characters between a value and a word that marks it as new, and one of the question's. Chinese takes a third."""

_STEM = 5
_MIDWAY = 0.45
"""A value that first comes later than this share of the candidates is no likelier for it to have replaced another."""


@dataclass(slots=True)
class Value:
    drawers: dict[int, float] = field(default_factory=dict)
    """Oldest first, each with its place in time among the candidates, from 0 to 1."""
    passages: set[int] = field(default_factory=set)
    lead: float = 0.0
    """The summed chance of the leaders that name it, each as far as it does so in its best passage."""
    capitals: int = 0
    arriving: int = 0
    asked: int = 0
    fitting: int = 0
    """In how many passages it has a capital, follows a word such as "to", is near a word of the question, and is
    written as the kind of answer asked for."""


class Values:
    """What people said among the candidates that could be an answer."""

    def __init__(self, pool: Pool, chances: Mapping[int, float], suspicions: Sequence[Suspicion]) -> None:
        """`chances` are those of the leading candidates, by drawer."""
        self._pool, self._chances, self._suspicions = pool, chances, suspicions
        self._asked, self._figures = folded(pool.question.text), bool(pool.question.answer)
        self._best = max(pool.fits, default=0) or 1
        own = (n for candidate in pool.candidates if not candidate.signals.get("borrowed") for n in candidate.passages)
        self._texts = {n: folded(pool.passages[n].text) for n in own if pool.passages[n].said}
        self._speakers = {word for c in pool.candidates for part in c.parts for word in folded(part.speaker).split()}
        self._asks_who = bool(re.search(cue("who"), self._asked))
        self.found: dict[str, Value] = defaultdict(Value)
        self._find()
        self._rivals = sorted(self.found, key=lambda word: -self._standing(word))[:_RIVALS]

    def note(self) -> None:
        """Give each candidate the chance that it holds the answer."""
        odds = {word: math.exp(_weighed(features)) for word, features in self.features().items()}
        total = sum(odds.values())
        held: dict[int, float] = defaultdict(float)
        for word, odd in odds.items():
            for drawer in self.found[word].drawers:
                held[drawer] += odd / total
        for candidate in self._pool.candidates:
            candidate.signals["value"] = held[candidate.n]

    def features(self) -> dict[str, Weights]:
        """For each value that recurs or that a leader names."""
        likely = (w for w, value in self.found.items() if len(value.drawers) > 1 or value.lead)
        return {word: self._of_use(word) | self._of_wording(word) | self._of_change(word) for word in likely}

    def _find(self) -> None:
        pool, words = self._pool, self._words()
        arriving = re.compile(f"(?:{cue('arriving')})$")
        stems = re.compile(
            "|".join(re.escape(term.forms[0][:_STEM]) for term in pool.question.terms if term.weight == 1) or "$^"
        )
        for place, candidate in enumerate(sorted(pool.candidates, key=lambda c: (c.row.time or 0, c.n))):
            said = sorted((n for n in candidate.passages if n in self._texts), key=lambda n: -pool.fits[n])
            for n in said:
                raw, text = pool.passages[n].text, self._texts[n]
                near = _NEAR if text.isascii() or len(text.encode()) < 2 * len(text) else _NEAR // 3
                kinds = [found.span() for found in re.finditer(pool.question.answer, text)] if self._figures else []
                for word, at in words[n]:
                    value, end = self.found[word], at + len(word)
                    if candidate.n not in value.drawers:
                        value.drawers[candidate.n] = place / len(pool.candidates)
                        behind = (pool.fits[said[0]] - pool.fits[n]) / self._best
                        value.lead += self._chances.get(candidate.n, 0) * math.exp(-4 * behind)
                    value.passages.add(n)
                    value.capitals += raw[at : at + 1].isupper() and at > 1 and raw[at - 2] not in ".?!:"
                    value.arriving += bool(arriving.search(text, max(at - _BESIDE, 0), at))
                    value.asked += bool(stems.search(text, max(at - near, 0), end + near))
                    value.fitting += any(start < end and at < stop for start, stop in kinds)

    def _words(self) -> dict[int, list[tuple[str, int]]]:
        """Each passage's values, and where they stand. A Chinese name is cut in many ways, so it is sought whole."""
        words = {n: dict.fromkeys(self._cut(text)) for n, text in self._texts.items()}
        chinese = sorted({word for several in words.values() for word in several if not word.isascii()})
        for n, text in self._texts.items():
            words[n] |= dict.fromkeys(word for word in chinese if not self._figures and word in text)
        return {
            n: [(word, at) for word in several if word not in self._asked and (at := self._texts[n].find(word)) >= 0]
            for n, several in words.items()
        }

    def _cut(self, text: str) -> Iterator[str]:
        if self._figures:
            yield from re.findall(cue("figure"), text)
            return
        for word in (word for word in content_words(text) if not word[0].isdigit()):
            is_joined = len(word) == 3 and not word.isascii() and zipf(word) == UNLISTED
            yield from (part for part in ((word[:2], word[1:]) if is_joined else (word,)) if zipf(part) < _COMMONEST)

    def _is_name(self, word: str) -> bool:
        return 2 * self.found[word].capitals >= len(self.found[word].passages)

    def _standing(self, word: str) -> float:
        """How much it looks like the answer that the leaders give."""
        value = self.found[word]
        plain = word.isascii() and not self._figures and not self._is_name(word)
        doubts = plain + (word in self._speakers and not self._asks_who) + (len(value.drawers) == 1)
        return value.lead * 0.3**doubts

    def _of_use(self, word: str) -> dict[str, float]:
        value = self.found[word]
        fits = sorted((self._pool.fits[n] / self._best for n in value.passages), reverse=True)
        first, recurs = min(value.drawers.values()), len(value.drawers) > 1
        return {
            "lead": value.lead,
            "in_leaders": math.log(0.02 + sum(self._chances.get(drawer, 0) for drawer in value.drawers)),
            "fit": fits[0],
            "second_fit": fits[:2][-1],
            "mean_fit": fmean(fits),
            "recurs": math.log(min(len(value.drawers), 6)),
            "once": not recurs,
            "everywhere": len(value.drawers) / len(self._pool.candidates),
            "first": first,
            "comes_midway": min(first, _MIDWAY) * recurs,
        }

    def _of_wording(self, word: str) -> dict[str, float]:
        value = self.found[word]
        return {
            "name": self._is_name(word),
            "rare": 0 if self._figures else _COMMONEST - max(zipf(word), 1.5),
            "latin": word.isascii() and not self._asked.isascii() and not self._figures,
            "speaker_for_who": self._asks_who and word in self._speakers,
            "speaker": not self._asks_who and word in self._speakers,
            "arriving": min(value.arriving, 2),
            "asked": math.log1p(value.asked),
            "fitting": value.fitting / len(value.passages),
        }

    def _of_change(self, word: str) -> dict[str, float]:
        value, found = self.found[word], self.found
        rivals = [(found[old], self._standing(old) * _handover(found[old], value)) for old in self._rivals]
        met = (chance for old, chance in rivals if not old.drawers.keys().isdisjoint(value.drawers))
        heirs = (s.chance * found[s.old].lead for s in self._suspicions if s.new == word and s.old in found)
        return {
            "after_rival": math.sqrt(max((chance for _, chance in rivals), default=0)),
            "beside_rival": math.sqrt(max(met, default=0)),
            "suspected_new": math.sqrt(max(heirs, default=0)),
            "suspected_old": math.sqrt(max((s.chance for s in self._suspicions if s.old == word), default=0)),
        }


def _handover(old: Value, new: Value) -> float:
    """From 0 to 1: how far the one came before the other, and then fell silent."""
    before, after = list(old.drawers.values()), list(new.drawers.values())
    if after[0] <= before[0]:
        return 0
    return max(0, min(1, 2.5 * (fmean(after) - fmean(before)))) * (1 if after[-1] >= before[-1] else 0.5)


def _weighed(features: Weights) -> float:
    return sum(weight * features[name] for name, weight in weights.VALUE.items())
