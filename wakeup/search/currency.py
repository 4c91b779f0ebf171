"""Putting the current answer before the ones that it replaced.

A question often matches the old answer best, since that was said in full, and the change in passing. So the names in
the best passages are followed forward in time: through the facts, and through later talk of a change.
"""

import math
import re
import sqlite3
from collections import Counter
from typing import NamedTuple

from palace.formats.terms import phrase
from palace.formats.words import content_words, zipf
from palace.wakeup.search.changes import Change, Changes, mentions
from palace.wakeup.search.pool import Candidate, Pool
from palace.wakeup.search.question import cue, folded

_LEADERS = 10
_DOUBT = 1.5
"""Spreads the chances among the leaders: the best match is less surely the answer when answers change."""

_COMMONEST_NAME = 3.6
_NAMES = 6
_LEAST_CHANCE = 0.15
_LATEST_MENTIONS = 3


class Leader(NamedTuple):
    candidate: Candidate
    chance: float
    passage: str
    overtaken_by: list[Change]


class Trail:
    """What the best candidates say, and where that leads."""

    def __init__(self, pool: Pool, changes: Changes, *, follow_names: bool) -> None:
        best = pool.candidates[:_LEADERS]
        odds = [math.exp((candidate.score - best[0].score) / _DOUBT) for candidate in best]
        self._leaders = []
        for candidate, odd in zip(best, odds, strict=True):
            passage = pool.best_passage(candidate)
            overtaken_by = changes.overtaking(candidate.n, candidate.row.time, passage)
            self._leaders.append(Leader(candidate, odd / sum(odds), passage, overtaken_by))
        self._names = self._find_names(pool) if follow_names else {}

    def _find_names(self, pool: Pool) -> dict[str, float]:
        """The rare words that people used in the leaders more than elsewhere, less those of the question."""
        chances: Counter[str] = Counter()
        for leader in self._leaders:
            words = content_words(_said(pool, leader.candidate, best=2))
            for name in sorted({word for word in words if word[0].isalpha() and zipf(word) <= _COMMONEST_NAME}):
                chances[name] += leader.chance
        asked, texts = folded(pool.question.text), [_said(pool, candidate) for candidate in pool.candidates]
        shares = {name: sum(name in text for text in texts) / len(texts) for name in chances if name not in asked}
        return {name: chances[name] - share for name, share in shares.items() if chances[name] > share}

    def next_drawers(self, db: sqlite3.Connection) -> set[int]:
        """The drawers that may say what holds now."""
        likely = (leader for leader in self._leaders if leader.chance >= _LEAST_CHANCE)
        drawers = {change.new_drawer for leader in likely for change in leader.overtaken_by if change.new_drawer}
        latest = "SELECT n FROM drawer_words(?) w JOIN drawers ON n = w.rowid ORDER BY time DESC, n DESC LIMIT ?"
        for name in sorted(self._names, key=lambda name: -self._names[name])[:_NAMES]:
            if self._names[name] >= 2 * _LEAST_CHANCE and (match := phrase(name)):
                drawers.update(n for (n,) in db.execute(latest, (f"said : {match}", _LATEST_MENTIONS)))
        return drawers

    def weigh(self, pool: Pool) -> None:
        """Note how each candidate stands in time to the leaders."""
        present, change = pool.question.present, re.compile(cue("change"))
        pool.note_pattern("change", change.pattern)
        texts = {candidate.n: _said(pool, candidate) for candidate in pool.candidates}
        times = {name: [c.row.time or 0 for c in pool.candidates if name in texts[c.n]] for name in self._names}
        for candidate in pool.candidates:
            time, text = candidate.row.time or 0, texts[candidate.n]
            follows = [
                weight * (sum(other < time for other in times[name]) / (len(times[name]) - 1 or 1))
                for name, weight in self._names.items()
                if name in text
            ]
            signals = {
                "later": sum(leader.chance for leader in self._leaders if (leader.candidate.row.time or 0) <= time),
                "change": candidate.signals["change"],
                "follows": max(follows, default=0),
                "follows_change": max(follows, default=0) * bool(change.search(text)),
                "successor": sum(leader.chance for leader in self._leaders if _succeeds(candidate, text, leader)),
                "inherit": max((l.candidate.score-candidate.score for l in self._leaders[:3] if _succeeds(candidate,text,l) and l.candidate.score>candidate.score and _about(pool,l)),default=0)/3,
                "succ_about": max((l.chance/self._leaders[0].chance for l in self._leaders if _succeeds(candidate,text,l) and _about(pool,l)),default=0),
                "fresh": -sum(bool(lead.overtaken_by) for lead in self._leaders if lead.candidate.n == candidate.n),
            }
            candidate.signals |= {name: present * value for name, value in signals.items()}


def _succeeds(candidate: Candidate, text: str, leader: Leader) -> bool:
    return any(
        change.new_drawer == candidate.n or ((candidate.row.time or 0) > change.time and mentions(text, change.new))
        for change in leader.overtaken_by
    )


def _said(pool: Pool, candidate: Candidate, best: int | None = None) -> str:
    """People's own words in a candidate, or in its `best` few passages, folded."""
    passages = sorted((n for n in candidate.passages if pool.passages[n].said), key=lambda n: -pool.fits[n])
    return folded("\n".join(pool.passages[n].text for n in passages[:best]))


def _about(pool,l):
    a=pool.question.answer
    return not a or any(re.search(a,folded(c.new)) for c in l.overtaken_by)
