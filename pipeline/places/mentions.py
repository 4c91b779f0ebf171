"""Which topics name what, across the whole history."""

from collections import Counter, defaultdict
from itertools import chain

from palace.formats.words import zipf
from palace.pipeline.places.history import Topic
from palace.pipeline.places.lexicon import lexicon

WELL_KNOWN = 4.0
"""The `zipf` from which a word is a name only when it has a capital."""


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
        self._chinese = [term for term in self.frequency if not term.isascii()]

    def of(self, name: str) -> list[Topic]:
        """The topics that name it."""
        found = [*self.capitalised.get(name, ()), *(t for named in self.cued.values() for t in named.get(name, ()))]
        parts = [part for part in name.split("-") if part != "and"]
        if not name.isascii():  # the segmenter may have cut it in two, or joined it to its neighbour
            terms = (term for term in self._chinese if name in term or (len(term) > 1 and term in name))
            found += (t for term in terms if name in term or zipf(term) < 3 for t in self.by_term[term])
        elif parts and min(map(zipf, parts)) < WELL_KNOWN and name not in lexicon().forms:
            rarest = min(parts, key=zipf)
            needed = [part for part in parts if zipf(part) < 4.7]
            found += (topic for topic in self.by_term.get(rarest, ()) if all(part in topic.terms for part in needed))
        return list(dict.fromkeys(found))
