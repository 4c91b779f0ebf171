"""From a question to ranked drawers, in rounds that each spend more on fewer."""

import sqlite3
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from palace.wakeup.search import weights
from palace.wakeup.search.freshness import Trail
from palace.wakeup.search.lexical import Matches, latest_saying
from palace.wakeup.search.pool import DELIBERATION, Candidate, Pool
from palace.wakeup.search.question import Question, cue
from palace.wakeup.search.replacements import Changes
from palace.wakeup.search.speakers import note_speakers

if TYPE_CHECKING:
    from palace.wakeup.search.meaning import Meaning

_SEEDS = 250
_READ_FAST = 40
_READ_FULL = 70
_DELIBERATING = 3
_PHRASED = 15


class Reach(NamedTuple):
    """The drawers that may be returned, or None for all, and those of them from about the time asked for."""

    allowed: set[int] | None
    timely: set[int]


Leads = Mapping[str, Mapping[int, float]]
"""Drawers found by other means than their words, with their value for each named signal."""


def rank(
    db: sqlite3.Connection,
    question: Question,
    reach: Reach,
    leads: Leads,
    changes: Changes,
    limit: int,
    meaning: "Meaning | None",
) -> Pool:
    matches = Matches(db, question)
    final = weights.FULL if meaning else weights.FAST
    if question.why:
        leads = {**leads, "cause": changes.causes(question.text)}
    if question.attribute:
        leads = {**leads, "phrased": dict.fromkeys(latest_saying(db, question.attribute.phrases, _PHRASED), 1)}
    if question.only_period:
        leads = {**leads, "timely": dict.fromkeys(sorted(reach.timely)[-_SEEDS:], 1)}
    count = max(_SEEDS, 2 * limit)
    seeds = {*matches.best(count, reach.allowed), *matches.best(count // 4, reach.timely)}
    pool = _gather(question, matches, reach, leads, seeds)
    pool.rank(weights.FIRST)
    pool.narrow(max(_READ_FULL if meaning else _READ_FAST, limit))
    _examine(db, pool, matches, meaning)

    def widened(drawers: set[int]) -> Pool:
        if not (missing := drawers - {candidate.n for candidate in pool.candidates}):
            return pool
        found = _gather(question, matches, reach, {**leads, "trail": dict.fromkeys(missing, 1)}, seeds)
        wider = Pool(question, [*pool.candidates, *(c for c in found.candidates if c.n in missing)])
        _examine(db, wider, matches, meaning)
        return wider

    if question.asks_decision:
        pool = widened(_following(db, pool.candidates[:_DELIBERATING]))
    if question.present and pool.candidates:
        trail = Trail(pool, changes, follow_names=bool(meaning))
        pool = widened(trail.next_drawers(db))
        trail.weigh(pool)
        pool.rank(final | weights.CURRENT)
        for candidate in pool.candidates[1:]:  # or one wrong guess at the value would fill every place
            candidate.signals.pop("value", None)
        pool.rank(final | weights.CURRENT)
        trail.put_successor_first(pool)
        pool.rank(final | weights.CURRENT)
    pool.candidates = list(filter(_is_relevant, pool.candidates))
    return pool


def _examine(db: sqlite3.Connection, pool: Pool, matches: Matches, meaning: "Meaning | None") -> None:
    pool.read(db, matches)
    if meaning:
        meaning.skim(pool)
        pool.rank(weights.SKIMMED)
        meaning.study(pool)
    if pool.question.answer:
        pool.note_pattern("answer", pool.question.answer)
    if pool.question.why:
        pool.note_pattern("reason", f"{cue('reason')}|{cue('change')}")
    if pool.question.asks_decision:
        pool.note_decisions()
    if pool.question.about_owner:
        note_speakers(db, pool)
    pool.rank(weights.FULL if meaning else weights.FAST)


def _following(db: sqlite3.Connection, candidates: list[Candidate]) -> set[int]:
    """The drawers in which a choice that these discuss may have been made."""
    query = "SELECT n FROM drawers WHERE conversation = ?1 AND position BETWEEN ?2 + 1 AND ?2 + ?3"
    return {n for c in candidates for (n,) in db.execute(query, (c.row.conversation, c.row.position, DELIBERATION))}


def _is_relevant(candidate: Candidate) -> bool:
    """Some drawer is always the nearest, however far. One that shares no word has to be near enough."""
    return any(candidate.signals.get(name, 0) > least for name, least in weights.ENOUGH.items())


def _gather(question: Question, matches: Matches, reach: Reach, leads: Leads, seeds: set[int]) -> Pool:
    led = {n for values in leads.values() for n in values}
    rows = matches.rows(seeds | led)
    scores = {**matches.scores(rows), **leads}
    candidates = []
    for n, row in rows.items():
        if (n in matches or n in led) and (reach.allowed is None or n in reach.allowed):
            signals = {name: values[n] for name, values in scores.items() if n in values}
            if question.literals:
                signals["literal"] = matches.literal[n] / len(question.literals)
            if question.period:
                signals["period"] = question.period.nearness(row.time)
            candidates.append(Candidate(n, row, signals))
    return Pool(question, candidates)
