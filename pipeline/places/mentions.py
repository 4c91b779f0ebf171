"""Which topics name what, across the whole history."""

from collections import Counter, defaultdict
from itertools import chain

from palace.formats.words import zipf
from palace.pipeline.places.evidence import TELLING
from palace.pipeline.places.history import Topic
from palace.pipeline.places.lexicon import lexicon

WELL_KNOWN = 4.0
"""The `zipf` from which a word is a name only when it has a capital."""

_UNUSUAL = 3.0


class Mentions:
    def __init__(self, topics: list[Topic]) -> None:
        self.topics = topics
        self.frequency = Counter(chain.from_iterable(topic.terms for topic in topics))
        """How many topics hold each term."""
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
        self.speakers = {part for topic in topics for name in topic.speakers for part in (name, *name.split("-"))}
        self._longer: dict[str, list[str]] = defaultdict(list)
        for term in (term for term in self.frequency if len(term) > 2 and not term.isascii()):
            for pair in {term[:2], term[1:3]}:
                self._longer[pair].append(term)

    def of(self, name: str) -> list[Topic]:
        """The topics that name it."""
        found = [*self.capitalised.get(name, ()), *(t for named in self.cued.values() for t in named.get(name, ()))]
        parts = [part for part in name.split("-") if part != "and"]
        if not name.isascii():  # the segmenter may have cut it in two, or joined it to its neighbour
            pieces = [name[start:end] for start in range(len(name)) for end in range(start + 2, len(name) + 1)]
            terms = [piece for piece in pieces if piece == name or zipf(piece) < _UNUSUAL]
            terms += (term for term in self._longer.get(name[:2], ()) if name in term)
            found += (topic for term in terms for topic in self.by_term.get(term, ()))
        elif parts and min(map(zipf, parts)) < WELL_KNOWN and name not in lexicon().forms:
            rarest = min(parts, key=zipf)
            needed = [part for part in parts if zipf(part) < TELLING]
            found += (topic for topic in self.by_term.get(rarest, ()) if all(part in topic.terms for part in needed))
        return list(dict.fromkeys(found))
