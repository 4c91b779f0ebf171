"""Drawing into a project the chats that do not name it, by the words that they share with those that do."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from itertools import chain

from palace.pipeline.places.history import Topic
from palace.pipeline.places.mentions import Mentions
from palace.pipeline.split.lexicon import lexicon

_ROUNDS = 3
_FIRM_FIRST = 3
_SHARE = 0.2
"""A word speaks for a project when at least this share of its other uses are in projects."""

_FOR_WORK, _FOR_UNCLEAR, _FOR_LIFE = 0.17, 0.33, 0.45
"""The affinity that a topic needs, by what it seems to be about."""


class Signatures:
    """For each word, the share of its uses that lie in each wing."""

    def __init__(self, members: Mapping[Topic, str], mentions: Mentions) -> None:
        self._frequency = mentions.frequency
        voters = [(topic, wing) for topic, wing in members.items() if topic.kind == "chat"]
        self.rooms = Counter((wing, topic.room) for topic, wing in voters if topic.is_clear)
        self._shares: dict[str, list[tuple[str, float]]] = defaultdict(list)
        terms: dict[str, list[str]] = defaultdict(list)
        for topic, wing in voters:
            terms[wing] += topic.terms
        held = Counter(chain.from_iterable(terms.values()))
        for wing in sorted(terms):
            for term, count in Counter(terms[wing]).items():
                others = self._frequency[term] - 1
                if others and held[term] / others >= _SHARE:
                    self._shares[term].append((wing, min(count / others, 1) * min(0.4 + 0.2 * count, 1)))

    def shares_more_than_a_trade(self, topic: Topic, wing: str) -> bool:
        """Two chats about the same tools need not be about the same project."""
        own = (term for term in topic.terms if term not in lexicon().forms)
        return any(wing == name for term in own for name, _ in self._shares.get(term, ()))

    def affinities(self, topic: Topic) -> dict[str, float]:
        """For each wing, about the share of the topic's recurring words that speak for it."""
        if self._shares.keys().isdisjoint(topic.terms):
            return {}
        scores: dict[str, float] = defaultdict(float)
        for term in topic.terms:
            for wing, share in self._shares.get(term, ()):
                scores[wing] += share
        recurring = 2 + sum(self._frequency[term] > 1 for term in topic.terms)
        return {wing: score / recurring for wing, score in scores.items()}


def spread(members: dict[Topic, str], candidates: list[Topic], mentions: Mentions, firms: Collection[str]) -> None:
    """Add to `members` the candidates that sound like one of the wings.

    A firm and its projects share most of their words, so the firm gets the benefit of the doubt.
    """
    for _ in range(_ROUNDS if members else 0):
        signatures = Signatures(members, mentions)
        joined = {}
        for topic in candidates:
            if topic not in members and (scores := signatures.affinities(topic)):
                wing = min(scores, key=lambda name: (-scores[name] * (_FIRM_FIRST if name in firms else 1), name))
                usual = topic.is_work or signatures.rooms[wing, topic.room] >= 2
                needed = _FOR_WORK if usual else _FOR_LIFE if topic.is_life else _FOR_UNCLEAR
                close = sum(sorted(scores.values())[-2:]) >= needed and (usual or not topic.is_personal)
                if close and (wing in firms or signatures.shares_more_than_a_trade(topic, wing)):
                    joined[topic] = wing
        if not joined:
            return
        members.update(joined)
