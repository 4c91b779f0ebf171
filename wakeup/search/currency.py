"""Putting the current answer before the ones that it replaced."""

import math

from palace.wakeup.search.changes import Changes, mentions
from palace.wakeup.search.pool import Pool
from palace.wakeup.search.question import cue, folded

_LEADERS = 12


def weigh_changes(pool: Pool, changes: Changes) -> None:
    """Note how each candidate stands in time to the leaders, each of which counts by its chance of being the answer."""
    question, leaders = pool.question, pool.candidates[:_LEADERS]
    odds = [math.exp(leader.score - leaders[0].score) for leader in leaders]
    chances = [odd / sum(odds) for odd in odds]
    overtaken = [changes.overtaking(c.n, c.wing, c.row.time, pool.best_passage(c)) for c in leaders]
    pool.note_pattern("change", cue("change"))
    for candidate in pool.candidates:
        signals, time = candidate.signals, candidate.row.time or 0
        said = folded(" ".join(part.text for part in candidate.parts if part.said))
        earlier = (chance for leader, chance in zip(leaders, chances, strict=True) if (leader.row.time or 0) <= time)
        signals["later"] = question.present * sum(earlier)
        signals["change"] *= question.present
        signals["successor"] = sum(
            chance
            for chance, several in zip(chances, overtaken, strict=True)
            if any(c.new_drawer == candidate.n or (time > c.time and mentions(said, c.new)) for c in several)
        )
    for leader, several in zip(leaders, overtaken, strict=True):
        leader.signals["replaced"] = -question.present * bool(several)
