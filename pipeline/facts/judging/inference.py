"""Changes that nobody announces: which pairs of values to ask about, and which answers to believe."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from palace.pipeline.claims.language import language_of
from palace.pipeline.facts.evidence.clauses import Clause
from palace.pipeline.facts.evidence.history import NAME
from palace.pipeline.facts.evidence.weighing import Evidence
from palace.pipeline.facts.finders.mentions import VALUES, Mentions
from palace.pipeline.facts.judging.forest import Judge, Signs
from palace.pipeline.facts.judging.succession import Succession
from palace.pipeline.facts.judging.terms import Terms

_LIKELY = 0.42
"""From this chance, a change is stated."""

_UNSAID = 0.3
"""The most that timing alone can show."""

_POSSIBLE, _AGEING, _TELLING = 0.01, 0.04, 0.12
_MOST_VALUES = 24
_FIRST_CHATS = 4
_MOST_LATER = 6
"""A value that so many later chats name is still in use."""


class Change(NamedTuple):
    chance: float
    old: str
    new: str
    clause: Clause
    """Where it happened."""


def infer_changes(evidence: Evidence, terms: Terms, mentions: Mapping[str, Mentions], judge: Judge) -> list[Change]:
    """Every one that is possible."""
    succession = Succession(evidence, terms, mentions)
    pairs = sorted({*_neighbours(evidence, mentions), *_in_turn(terms, evidence)})
    signs = {pair: succession.signs(*pair) for pair in pairs}
    return [
        Change(min(chance, _most(signs[old, new])), old, new, _turning_point(mentions[old], mentions[new]))
        for (old, new), chance in judge("change", signs).items()
        if chance >= _POSSIBLE
    ]


def clear_winners(inferred: list[Change], stated: list[Change]) -> list[Change]:
    """Each value changes once, so pairs with a value in common share the chance. What is said outright comes first."""
    olds, news = {change.old for change in stated}, {change.new for change in stated}
    waiting = sorted(inferred, key=lambda change: (-change.chance, change.old, change.new))
    rivals: dict[str, list[Change]] = defaultdict(list)
    for change in waiting:
        rivals[change.new].append(change)
    winners = []
    for change in waiting:
        if change.old not in olds and change.new not in news and change.chance >= _LIKELY:
            odds = [one.chance / (1.001 - one.chance) for one in rivals[change.new] if one.old not in olds]
            winners += [change] if 2 * odds[0] > sum(odds) else []
            olds.add(change.old)
            news.add(change.new)
    return winners


def _most(signs: Signs) -> float:
    """A wrong change ends true facts. So the two must be of a kind, and something must speak against the old one."""
    against_old = any(signs[sign] for sign in ("ended", "troubled", "looked back on", "parallel"))
    alike = signs["same kind"] or min(signs["old nameness"], signs["new nameness"]) == NAME
    return 0.999 if against_old and alike else _UNSAID


def _in_turn(terms: Terms, evidence: Evidence) -> Iterator[tuple[str, str]]:
    """Each value that may be out of date, with each that matters and came up later."""
    olds, news = _likeliest(terms.aged, _AGEING, evidence), _likeliest(terms.matters, _TELLING, evidence)
    for old, new in product(olds[:_MOST_VALUES], news[: 2 * _MOST_VALUES]):
        kinds = {evidence.kind(old), evidence.kind(new)}
        alike = len(kinds) == 1 or not kinds & {"figure", "weekday"}
        if alike and evidence.chats(old)[0] < evidence.chats(new)[0] and old not in new and new not in old:
            yield old, new


def _likeliest(chances: Mapping[str, float], least: float, evidence: Evidence) -> list[str]:
    """Without the months and the nouns that are too general to be a value."""
    found = []
    for term in sorted((term for term in chances if chances[term] >= least), key=lambda term: -chances[term]):
        word = evidence.history.word(term)
        if evidence.kind(term) or {"common", "general"}.isdisjoint(language_of(word).kinds(word)):
            found.append(term)
    return found


def _neighbours(evidence: Evidence, mentions: Mapping[str, Mentions]) -> list[tuple[str, str]]:
    """A value in one of its first chats, with each older value that is there or has just been ended."""
    by_chat, ended = defaultdict(list), defaultdict(list)
    for term, said in mentions.items():
        if evidence.kind(term) not in VALUES:
            continue
        if len(evidence.chats(term)) > 1 or max(said.starts.values(), default=0.0) > 0.7:
            for chat in said.clauses:
                by_chat[chat].append(term)
        for chat in said.ends:
            ended[chat].append(term)
    pairs: set[tuple[str, str]] = set()
    for chat, terms in by_chat.items():
        olds = [*terms[:_MOST_VALUES], *(term for back in (1, 2, 3) for term in ended.get(chat - back, ()))]
        olds = [old for old in olds if evidence.chats(old)[-_MOST_LATER:][0] <= chat]
        for new in terms[:_MOST_VALUES]:
            if chat in (news := evidence.chats(new))[:_FIRST_CHATS]:
                older = (old for old in olds if evidence.chats(old)[0] < news[0])
                pairs.update((old, new) for old in older if evidence.kind(old) == evidence.kind(new))
    return sorted(pairs)


def _turning_point(old: Mentions, new: Mentions) -> Clause:
    """Where the new value is named in the first chat that speaks of a start or an end, or else first meets the old."""
    marked = (chat for chat in new.clauses if new.starts.get(chat, 0) >= 0.8 or chat in old.ends)
    chats = list(new.clauses)[:3]
    return new.clauses[next((chat for chat in marked if chat in chats), chats[0])]
