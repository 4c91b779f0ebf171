"""Putting the current answer before the ones that it replaced.

A question often matches the old answer best, since that was said in full, and the change in passing. So the names in
the best passages are followed forward in time: through the facts, and through later talk of a change.
"""

import math
import re
import sqlite3
from collections import defaultdict
from collections.abc import Collection
from operator import mul
from typing import NamedTuple

from palace.formats.words import content_words, zipf
from palace.wakeup.search.lexical import latest_saying
from palace.wakeup.search.passages import Spans, highlights
from palace.wakeup.search.pool import Candidate, Pool
from palace.wakeup.search.question import PRESENT_TENSE, Question, cue, folded
from palace.wakeup.search.replacements import Changes, KnownChange, is_name, mentions, position
from palace.wakeup.search.values import Values

_LEADERS = 10
_CONTENDERS = 6
"""Only so many gain by being recent. Further down, the newest of the irrelevant would displace the relevant."""

_DOUBT = 1.5
"""Spreads the chances among the leaders: the best match is less surely the answer when answers change."""

_COMMONEST_NAME = 3.6
_NAMES = 6
_LEAST_CHANCE = 0.15
_LATEST_MENTIONS = 3
_ASIDE = 0.3
"""How much a change counts when the old value seems only to be named in passing."""


class Leader(NamedTuple):
    candidate: Candidate
    chance: float
    overtaken_by: dict[KnownChange, float]
    """With each change, how surely it is the one that the question is about."""


class Trail:
    """What the best candidates say, and where that leads."""

    def __init__(self, pool: Pool, changes: Changes, *, follow_names: bool) -> None:
        best = pool.candidates[:_LEADERS]
        odds = [math.exp((candidate.score - best[0].score) / _DOUBT) for candidate in best]
        texts = [_said(pool, candidate, best=2) or folded(pool.best_passage(candidate)) for candidate in best]
        marks = highlights(pool.question, texts)
        self._leaders = [
            Leader(c, odd / sum(odds), _concerns(pool.question, changes.overtaking(c.n, c.row.time, text), text, spans))
            for c, odd, text, spans in zip(best, odds, texts, marks, strict=True)
        ]
        self._suspicions, self._follow_names = changes.suspicions, follow_names
        self._names = self._find_names(pool) if follow_names else {}
        self._heirs: dict[str, float] = defaultdict(float)
        """The values that may have replaced one that the leaders name."""
        asked = folded(pool.question.text)
        for old, new, chance in changes.suspicions:
            votes = sum(leader.chance for leader, text in zip(self._leaders, texts, strict=True) if mentions(text, old))
            if votes and not any(mentions(asked, value) for value in (old, new)):
                self._heirs[new] = max(self._heirs[new], votes * math.sqrt(chance))

    def _find_names(self, pool: Pool) -> dict[str, float]:
        """The rare words that people used in the leaders more than elsewhere, less those of the question."""
        chances: dict[str, float] = defaultdict(float)
        for leader in self._leaders:
            words = content_words(_said(pool, leader.candidate, best=2))
            for name in sorted({word for word in words if _may_be_value(word, pool.question)}):
                chances[name] += leader.chance
        asked, texts = folded(pool.question.text), [_said(pool, candidate) for candidate in pool.candidates]
        shares = {name: sum(name in text for text in texts) / len(texts) for name in chances if name not in asked}
        return {name: chances[name] - share for name, share in shares.items() if chances[name] > share}

    def next_drawers(self, db: sqlite3.Connection) -> set[int]:
        """The drawers that may say what holds now."""
        likely = (leader for leader in self._leaders if leader.chance >= _LEAST_CHANCE)
        drawers = {change.new_drawer for leader in likely for change in leader.overtaken_by if change.new_drawer}
        for name in sorted(self._names, key=lambda name: -self._names[name])[:_NAMES]:
            if self._names[name] >= 2 * _LEAST_CHANCE:
                drawers.update(latest_saying(db, [name], _LATEST_MENTIONS))
        return drawers

    def weigh(self, pool: Pool) -> None:
        """Note how each candidate stands in time to the leaders, as far as the question is about the present."""
        pool.note_pattern("change", cue("change"))
        if self._follow_names and pool.question.present >= PRESENT_TENSE and not pool.question.attribute:
            Values(pool, {leader.candidate.n: leader.chance for leader in self._leaders}, self._suspicions).note()
        texts = {candidate.n: _said(pool, candidate) for candidate in pool.candidates}
        times = {candidate.n: candidate.row.time or 0 for candidate in pool.candidates}
        named = {name: [times[n] for n, text in texts.items() if name in text] for name in self._names}
        for place, candidate in enumerate(pool.candidates):
            contends = place < _CONTENDERS
            time, text = times[candidate.n], texts[candidate.n]
            later = contends * sum(leader.chance for leader in self._leaders if times[leader.candidate.n] < time)
            chances = [leader.chance * _succeeds(candidate, text, leader) for leader in self._leaders]
            gaps = (max(leader.candidate.score - candidate.score, 0) for leader in self._leaders)
            sure = (chance * (chance == leader.chance) for chance, leader in zip(chances, self._leaders, strict=True))
            follows = (weight * _lateness(time, named[name]) for name, weight in self._names.items() if name in text)
            signals = {
                "recent": contends * _lateness(time, times.values()),
                "later": later,
                "change": contends * candidate.signals["change"],
                "follows": max(follows, default=0),
                "successor": sum(chances),
                "likely_successor": max(
                    (share for new, share in self._heirs.items() if mentions(text, new)), default=0
                ),
                "inherited": max(map(mul, sure, gaps)) / self._leaders[0].chance,
            }
            candidate.signals |= {name: pool.question.present * value for name, value in signals.items()}
            if pool.question.present >= PRESENT_TENSE:
                candidate.signals["present_answer"] = candidate.signals.get("answer", 0)

    def put_successor_first(self, pool: Pool) -> None:
        """If the best hit's answer has surely been replaced, the best that gives the new one goes before it."""
        first = pool.candidates[0]
        for leader in (leader for leader in self._leaders if leader.candidate is first):
            if heir := next((c for c in pool.candidates if _succeeds(c, _said(pool, c), leader) == 1), None):
                heir.signals["heir"] = first.score - heir.score + 0.01


def _lateness(time: float, times: Collection[float]) -> float:
    """From 0 for the first of `times` to 1 for the last."""
    return sum(other < time for other in times) / (len(times) - 1 or 1)


def _concerns(question: Question, changes: list[KnownChange], text: str, marks: Spans) -> dict[KnownChange, float]:
    """Of the old values in a text, the question is about the one that stands nearest to its words."""

    def distance(change: KnownChange) -> int:
        at = position(text, change.old) or 0
        return min((max(start - at - len(change.old), at - end, 0) for start, end in marks), default=0)

    def is_asked_for(change: KnownChange) -> bool:
        if question.present < (1 if mentions(folded(question.text), change.old) else PRESENT_TENSE):
            return False
        if question.answer:
            return bool(re.search(question.answer, folded(change.new))) or not is_name(change.new)
        return question.asks_name == is_name(change.new)

    nearest = min(map(distance, changes), default=0)
    return {change: 1 if distance(change) == nearest and is_asked_for(change) else _ASIDE for change in changes}


def _succeeds(candidate: Candidate, text: str, leader: Leader) -> float:
    """How surely the candidate gives what replaced the leader's answer."""
    time = candidate.row.time or 0
    sureties = (
        surety
        for change, surety in leader.overtaken_by.items()
        if change.new_drawer == candidate.n or (time > change.time and mentions(text, change.new))
    )
    return max(sureties, default=0)


def _said(pool: Pool, candidate: Candidate, best: int | None = None) -> str:
    """People's own words in a candidate, or in its `best` few passages, folded."""
    passages = sorted((n for n in candidate.passages if pool.passages[n].said), key=lambda n: -pool.fits[n])
    return folded("\n".join(pool.passages[n].text for n in passages[:best]))


def _may_be_value(word: str, question: Question) -> bool:
    """A rare word, or a number when one is asked for."""
    if word[0].isdigit():
        return bool(question.answer) and len(word) > 2
    return zipf(word) <= _COMMONEST_NAME
