"""What a history shows about each word: where it recurs, how remarkable that is, and whether it is a name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from math import log10

from rapidfuzz import process
from rapidfuzz.distance import OSA

from palace.formats.text import has_cjk
from palace.formats.words import UNLISTED, zipf
from palace.pipeline.claims.language import language_of
from palace.pipeline.facts.evidence.lexicon import root, word_class
from palace.pipeline.facts.evidence.spellings import Spellings

NAME, LIKELY_NAME, RARE_WORD = 1.0, 0.7, 0.5
"""Degrees of `History.nameness`."""

_FAMILIAR, _RARE, _UNCOMMON = 4.4, 3.6, 3.2
"""Values of `zipf`."""

_LEAST_WORDS = 1500
"""A shorter history is judged as if it were this long, or any word said twice would look remarkable."""

_SHORTEST_ALIAS = 5
_NEVER_NAMES = frozenset({"common", "role", "standing", "kin"})


class History:
    """A term is a word's root, or that of the name for which it is short or a slip. Chats count from the oldest."""

    def __init__(self, readings: Iterable[tuple[float | None, str, str]]) -> None:
        """Given each chat's time, capitals and words, as the `readings` table has them."""
        self.times: list[float | None] = []
        self._by_word: dict[str, list[int]] = defaultdict(list)
        runs: Counter[str] = Counter()
        for chat, (time, capitals, words) in enumerate(readings):
            self.times.append(time)
            runs.update(capitals.splitlines())
            for word in words.split():
                self._by_word[word].append(chat)
        self._length = max(_LEAST_WORDS, 2 * sum(map(len, self._by_word.values())))
        self._words: dict[str, list[str]] = defaultdict(list)
        for word in self._by_word:
            self._words[root(word)].append(word)
        self._spellings = Spellings(runs)
        self.titles = self._spellings.titles
        self.compounds: dict[str, list[str]] = defaultdict(list)
        """By first word or Chinese character: the terms that were learnt, longest first."""
        self.chats, self.word, self.nameness = cache(self._chats), cache(self._word), cache(self._nameness)
        self.rarity, self.head, self.term = cache(self._rarity), cache(self._head), cache(self._term)
        self.names = self._recurring_names()
        """The terms, rare or written with a capital, that are names in more than one chat."""
        self._aliases = self._find_aliases()
        for alias, name in self._aliases.items():
            self._words[name] += self._words.pop(alias)
        self.names = [name for name in self.names if name not in self._aliases]
        self._forget()

    def learn(self, compounds: Mapping[str, list[int]]) -> None:
        """Take these runs of words as terms, said in these chats."""
        for name, chats in compounds.items():
            words = name.split()
            if len(words) > 1 and name not in self.titles and NAME in (self.nameness(self.term(w)) for w in words):
                continue
            if name not in self._by_word:
                first = name[0] if has_cjk(name) else words[0]
                self._words[name] = [name]
                self.compounds[first] = sorted([*self.compounds[first], name], key=len, reverse=True)
                self.names += [name] if name in self.titles or has_cjk(name) else []
            self._by_word[name] = sorted({*self._by_word[name], *chats})
        self._forget()

    def spelling(self, term: str) -> str:
        return self._spellings.of_word(term, self.word(term))

    def full_name(self, term: str) -> str:
        return self._spellings.in_full(term, self.word(term))

    def distinct_forms(self, term: str) -> list[str]:
        """The ways in which it is written, but for those that are everyday words too."""
        return [word for word in self._words.get(term, ()) if zipf(word) < _RARE]

    def _forget(self) -> None:
        for remembered in (self.chats, self.word, self.nameness, self.rarity):
            remembered.cache_clear()

    def _term(self, word: str) -> str:
        return self._aliases.get(root(word)) or root(word)

    def _chats(self, term: str) -> list[int]:
        """Those in which somebody says the term, in order."""
        words = self._words.get(term, ())
        if len(words) == 1:
            return self._by_word[words[0]]
        return sorted({chat for word in words for chat in self._by_word[word]})

    def _word(self, term: str) -> str:
        """Its most usual form, folded."""
        return min(self._words.get(term) or [term], key=lambda word: (-len(self._by_word.get(word, ())), word))

    def _rarity(self, term: str) -> float:
        """How much more often the term comes up here than in the language at large, in powers of ten."""
        usual = max(map(zipf, self._words.get(term) or [term]))
        if self.nameness(term) == NAME:
            usual = min(usual, _RARE)
        elif term[0].isdigit() or " " in term:
            usual = _RARE + 0.3
        expected = self._length * 10 ** (usual - 9)
        return min(3.0, max(0.1, log10(max(2, len(self.chats(term))) / expected)))

    def _nameness(self, term: str) -> float:
        """`NAME` for a name; less for a rare word that may be one, more so as it recurs; 0 for an everyday word."""
        word, count = self.word(term), len(self.chats(term))
        kind, cued = word_class(word), language_of(word).kinds(word)
        rare = round(RARE_WORD + 0.1 * min(3, count - 1), 1)
        if " " in word:
            return NAME * (word in self.titles)
        if word[0].isdigit() or "." in word.removesuffix(".js") or not _NEVER_NAMES.isdisjoint(cued):
            return 0.0
        if has_cjk(word):
            compound = word in self.compounds.get(word[0], ())
            return round(rare + 0.1, 1) if compound else _chinese_nameness(word, count, rare)
        runs = self._spellings.runs.get(term, Counter())
        if "-" in word and all(zipf(part) > _FAMILIAR - 0.3 and len(part) > 1 for part in word.split("-")):
            kind = "noun"
        if kind in ("name", "unknown"):
            named = runs or any(map(str.isdigit, word)) or (kind == "name" and zipf(word) < _FAMILIAR)
            return NAME if named else rare * (zipf(word) < _UNCOMMON and not word.endswith("lly"))
        capitals = sum(times for run, times in runs.items() if not run.isupper())  # a word in capitals is shouted
        if cued or kind == "other" or not capitals:
            return 0.0
        if zipf(word) < _FAMILIAR and any(" " not in run for run in runs):
            return NAME * (3 * capitals >= count or zipf(word) == UNLISTED)
        return NAME * (capitals >= min(count, 2) and 2 * capitals >= count)

    def _head(self, term: str) -> str:
        """The term that stands for the whole name of which this one is part."""
        if self.nameness(term) < NAME or not term.isascii() or term in self.titles:
            return term
        parts = [part for part in map(self.term, self.full_name(term).lower().split()) if self.nameness(part) == NAME]
        best = max(parts, key=lambda part: (len(self.chats(part)), -zipf(self.word(part)), part), default=term)
        mine, theirs = self.chats(term), self.chats(best)
        return best if len(mine) == len(theirs) or {*mine} <= {*theirs} else term

    def _recurring_names(self) -> list[str]:
        repeated = (term for term, words in self._words.items() if len(words) + len(self._by_word[words[0]]) > 2)
        likely = (term for term in repeated if term in self._spellings.runs or zipf(self._words[term][0]) < _UNCOMMON)
        return sorted(term for term in likely if len(self.chats(term)) > 1 and self.nameness(term))

    def _find_aliases(self) -> dict[str, str]:
        """A clipped form or a one-letter slip of a recurring name is that name."""
        by_opening = defaultdict(list)
        for name in self.names:
            if name.isascii() and len(name) >= _SHORTEST_ALIAS and zipf(self.word(name)) < _RARE:
                by_opening[name[:3]].append(name)
        alike = (term for term in self._words if term[:3] in by_opening and len(term) >= _SHORTEST_ALIAS)
        found = {term: self._name_for(term, by_opening[term[:3]]) for term in sorted(alike)}
        return {term: name for term, name in found.items() if name and not found.get(name)}

    def _name_for(self, term: str, names: list[str]) -> str | None:
        word = self._words[term][0]
        if zipf(word) > _FAMILIAR - 0.2:
            return None
        unlisted = zipf(word) == UNLISTED and word_class(word) == "unknown"
        for name in names:
            rest = term.removeprefix(name) if term.startswith(name) else name.removeprefix(term)
            if not 0 < len(rest) <= 3 or rest[0].isdigit():
                continue
            mine, theirs = self.chats(term), self.chats(name)
            together = len(term) < len(name) and 2 * len({*mine} & {*theirs}) >= len(mine)
            if (len(mine), len(term)) < (len(theirs), len(name)) and (unlisted or together):
                return name
        if unlisted and term.isalpha() and term not in self._spellings.runs and len(self.chats(term)) == 1:
            slip = process.extractOne(term, names, scorer=OSA.distance, score_cutoff=1)
            return slip[0] if slip else None
        return None


def _chinese_nameness(word: str, count: int, rare: float) -> float:
    kind = word_class(word)
    if len(word) < 2 or zipf(word) > (4.9 if kind == "name" else _RARE):
        return 0.0
    if kind == "name":
        return NAME if zipf(word) < _RARE or count > 1 else RARE_WORD
    return {"unknown": rare, "noun": rare - 0.25}.get(kind, 0.0) if count > 1 else 0.0
