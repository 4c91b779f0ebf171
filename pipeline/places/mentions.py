"""Which topics name what, across the whole history."""

from collections import Counter, defaultdict

from palace.formats.text import has_cjk
from palace.formats.words import UNLISTED, zipf
from palace.pipeline.places.evidence import TELLING
from palace.pipeline.places.history import Topic
from palace.pipeline.split.lexicon import lexicon

WELL_KNOWN = 4.0
"""The `zipf` from which a word is a name only when it has a capital."""

_UNUSUAL = 3.0
_WORDS_OF_CHANCE = 12_000
"""A topic's length in words, times a wide margin."""


class Mentions:
    def __init__(self, topics: list[Topic]) -> None:
        self.topics = topics
        self.capitalised: dict[str, list[Topic]] = defaultdict(list)
        self.cued: dict[str, dict[str, list[Topic]]] = defaultdict(lambda: defaultdict(list))
        """The topics that introduce each name, by the kind of cue."""
        self.by_term: dict[str, list[Topic]] = defaultdict(list)
        for topic in topics:
            for term in topic.terms:
                self.by_term[term].append(topic)
            for name in topic.names:
                self.capitalised[name].append(topic)
            for cue in (*topic.cues, *topic.listed.split()):
                kind, _, name = cue.partition(":")
                self.cued[kind][name].append(topic)
        self.frequency = Counter({term: len(users) for term, users in self.by_term.items()})
        """How many topics hold each term."""
        self.speakers = {part for topic in topics for name in topic.speakers for part in (name, *name.split("-"))}
        self._longer: dict[str, list[str]] = defaultdict(list)
        for term in (term for term in self.frequency if len(term) > 2 and not term.isascii()):
            for pair in {term[:2], term[1:3]}:
                self._longer[pair].append(term)

    def of(self, name: str) -> list[Topic]:
        """The topics that name it."""
        found = [*self.capitalised.get(name, ()), *(t for named in self.cued.values() for t in named.get(name, ()))]
        found += self._in_lower_case(name, len(set(found))) if name.isascii() else self._in_pieces(name)
        return list(dict.fromkeys(found))

    def _in_pieces(self, name: str) -> list[Topic]:
        """The segmenter may have cut a Chinese name in two, or joined it to its neighbour."""
        pieces = [name[start:end] for start in range(len(name)) for end in range(start + 2, len(name) + 1)]
        terms = [piece for piece in pieces if piece == name or (has_cjk(piece) and zipf(piece) < _UNUSUAL)]
        terms += (term for term in self._longer.get(name[:2], ()) if name in term)
        return [topic for term in terms for topic in self.by_term.get(term, ())]

    def _in_lower_case(self, name: str, certain: int) -> list[Topic]:
        """The topics that hold the name's words, unless those are more likely to be just words."""
        parts = [part for part in name.split("-") if part != "and"]
        telling = [part for part in parts if zipf(part) < TELLING]
        if not telling or name in lexicon().forms:
            return []
        users = self.by_term.get(telling[0], [])
        if zipf(parts[0]) <= UNLISTED and len(parts[0]) > 4:  # a coined word stands for the whole name
            return users
        if len(parts) > 1:
            return [topic for topic in users if len(telling) > 1 and all(part in topic.terms for part in telling)]
        return users if zipf(name) < WELL_KNOWN and (len(users) <= 3 * certain or self._beyond_chance(name)) else []

    def _beyond_chance(self, word: str) -> bool:
        """Whether a word is used so much more than in the language at large that, even in lower case, it is a name."""
        common = zipf(word)
        return common <= UNLISTED or self.frequency[word] >= len(self.topics) * _WORDS_OF_CHANCE * 10 ** (common - 9)
