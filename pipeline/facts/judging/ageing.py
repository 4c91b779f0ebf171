"""The chance that each recurring term no longer holds, whatever took its place."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from palace.pipeline.facts.evidence.weighing import Evidence
from palace.pipeline.facts.finders.mentions import VALUES, Mentions
from palace.pipeline.facts.judging.forest import Judge
from palace.pipeline.facts.judging.inference import Change
from palace.pipeline.facts.judging.terms import Terms

ENDED, _GONE = 0.2, 0.99
"""The least chance for what is said to be over, and that for somebody who has fallen silent."""

_EARLY, _LATE = 0.25, 0.65
"""Shares of the history."""

_ENOUGH_CHATS = 24
"""In a shorter history, silence shows less."""


def chances_outdated(
    evidence: Evidence,
    terms: Terms,
    mentions: Mapping[str, Mentions],
    inferred: list[Change],
    likely: list[Change],
    judge: Judge,
) -> dict[str, float]:
    best, silent = _best_chances(inferred, likely), {*_fallen_silent(mentions)}
    arrived = {change.new: change.chance for change in sorted(inferred, key=lambda change: change.chance)}
    cases = {
        term: {
            **terms.signs(term),
            "aged": terms.aged[term],
            "successor": best.get(term, 0.0),
            "predecessor": arrived.get(term, 0.0),
            "ending": _is_ending(mentions[term]),
            "fading": _is_fading(term, mentions[term], evidence),
            "silent": term in silent,
        }
        for term in terms.recurring
    }
    enough = min(1.0, len(evidence.history.times) / _ENOUGH_CHATS) ** 2
    return {
        term: max(
            best.get(term, 0.0), enough * chance, ENDED * (cases[term]["ending"] and evidence.kind(term) in VALUES)
        )
        for term, chance in judge("outdated", cases).items()
    } | dict.fromkeys(silent, _GONE)


def _best_chances(inferred: list[Change], likely: list[Change]) -> dict[str, float]:
    """For each older value. A newcomer that has taken over from something else says little about this one."""
    placed, best = {change.new for change in likely}, defaultdict[str, float](float)
    for change in inferred:
        best[change.old] = max(best[change.old], change.chance * (0.2 if change.new in placed else 1.0))
    return best


def _fallen_silent(mentions: Mapping[str, Mentions]) -> Iterator[str]:
    """People who used to speak in a good share of the chats with others, and have missed several turns since."""
    meetings = sorted({chat for said in mentions.values() for chat in said.spoken})
    for term, said in mentions.items():
        if len(said.spoken) > 2:
            first, last = (meetings.index(chat) for chat in (min(said.spoken), max(said.spoken)))
            missed = (len(meetings) - 1 - last) * len(said.spoken) / (last - first + 2)
            if missed >= 2.4 and len(meetings) - 1 - last > len(meetings) / 5:
                yield term


def _is_fading(term: str, mentions: Mentions, evidence: Evidence) -> bool:
    """An early name with something against it, and hardly a good word lately. No successor need be in sight."""
    first, length = evidence.chats(term)[0], len(evidence.history.times)
    if evidence.brevity or evidence.kind(term) != "name" or first > _EARLY * length:
        return False
    late = {chat for chat in mentions.clauses if chat >= _LATE * length}
    against = mentions.troubles or mentions.ends or late - mentions.present
    return bool(against) and len(late & mentions.present - mentions.troubles) < 2


def _is_ending(mentions: Mentions) -> bool:
    """It is said to be over, and at most once spoken of as current after that."""
    last = max(mentions.ends, default=None)
    return last is not None and sum(chat > last for chat in mentions.present) <= (
        mentions.ends[last].kinds >= {"ends_last"}
    )
