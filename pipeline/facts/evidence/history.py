"""What the whole history shows about each word: where it recurs, whether it is a name, and how it is spelt."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache
from math import log10

from rapidfuzz import process
from rapidfuzz.distance import OSA

from palace.formats.text import has_cjk
from palace.formats.words import UNLISTED, stem, zipf
from palace.pipeline.claims.language import language_of
from palace.pipeline.facts.evidence.lexicon import word_class

NAME, RARE_WORD = 1.0, 0.5
"""Degrees of `History.nameness`."""

_RARE, _UNCOMMON = 3.6, 3.2
_LEAST_WORDS = 1500
"""A shorter history is judged as if it were this long, or any word said twice would look remarkable."""

_SHORTEST_ALIAS = 5
_NEVER_NAMES = frozenset({"common", "role", "standing", "kin"})


class History:
    """A term is a word's stem, or that of the name for which it is short or a slip. Chats count from the oldest."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.conversations: list[int] = []
        self.times: list[float | None] = []
        self.sentences = 0
        self.speakers: Counter[str] = Counter()
        by_word: dict[str, list[int]] = defaultdict(list)
        runs: Counter[str] = Counter()
        query = "SELECT r.* FROM readings r JOIN conversations c ON c.n = conversation ORDER BY r.time, c.id"
        for chat, (n, time, sentences, speakers, capitals, words) in enumerate(db.execute(query)):
            self.conversations.append(n)
            self.times.append(time)
            self.sentences += sentences
            self.speakers.update(speakers.splitlines())
            runs.update(capitals.splitlines())
            for word in words.split():
                by_word[word].append(chat)
        self._length = max(_LEAST_WORDS, 2 * sum(map(len, by_word.values())))
        self._by_word = by_word
        self._words: dict[str, list[str]] = defaultdict(list)
        for word in by_word:
            self._words[_stem(word)].append(word)
        self._runs: dict[str, Counter[str]] = defaultdict(Counter)
        for run, count in runs.items():
            for word in run.lower().split():
                self._runs[_stem(word)][run] += count
        self.titles = {
            title.lower(): title
            for title, count in sorted(runs.items())
            if count > 1
            and " " in title
            and not title.isupper()
            and all(word_class(w) not in ("name", "unknown") for w in title.lower().split())
        }
        """Recurring names made of everyday words, by their folded form."""
        self.aliases: dict[str, str] = {}
        self.compounds: dict[str, list[str]] = defaultdict(list)
        """By first word or Chinese character: the terms that were learnt, longest first."""
        self.chats, self.word, self.nameness = cache(self._chats), cache(self._word), cache(self._nameness)
        self.rarity, self.term = cache(self._rarity), cache(self._term)
        self.names, self.head = cache(self._names), cache(self._head)
        self._join_aliases()

    def learn(self, compounds: Mapping[str, list[int]]) -> None:
        for name, chats in compounds.items():
            if (
                " " in name
                and name not in self.titles
                and any(self.nameness(self.term(word)) == NAME for word in name.split())
            ):
                continue
            if name not in self._by_word:
                self._words[name] = [name]
                first = name[0] if has_cjk(name) else name.split()[0]
                self.compounds[first] = sorted([*self.compounds[first], name], key=len, reverse=True)
            self._by_word[name] = sorted({*self._by_word[name], *chats})
        for remembered in (self.chats, self.nameness, self.rarity, self.names) if compounds else ():
            remembered.cache_clear()

    def _term(self, word: str) -> str:
        term = _stem(word)
        return self.aliases.get(term, term)

    def _chats(self, term: str) -> list[int]:
        """Those in which somebody says the term, in order."""
        words = self._words.get(term, ())
        if len(words) == 1:
            return self._by_word[words[0]]
        return sorted({chat for word in words for chat in self._by_word[word]})

    def _word(self, term: str) -> str:
        """Its most usual form, folded."""
        return min(self._words.get(term) or [term], key=lambda word: (-len(self._by_word.get(word, ())), word))

    def _nameness(self, term: str) -> float:
        """1 for a name; less for a rare word that may be one, more so as it recurs; 0 for an everyday word."""
        word, count = self.word(term), len(self.chats(term))
        kind, cued = word_class(word), language_of(word).kinds(word)
        rare = RARE_WORD + 0.1 * min(3, count - 1)
        if " " in word:
            return NAME * (word in self.titles)
        if word[0].isdigit() or not _NEVER_NAMES.isdisjoint(cued):
            return 0.0
        if has_cjk(word):
            return rare + 0.1 if word in self.compounds.get(word[0], ()) else _chinese_nameness(word, count, rare)
        runs = self._runs.get(term, {})
        if kind in ("name", "unknown"):
            if runs or any(map(str.isdigit, word)) or (kind == "name" and zipf(word) < 4.5):
                return NAME
            return rare * (zipf(word) < _UNCOMMON and not word.endswith("lly"))
        capitals = sum(times for run, times in runs.items() if not run.isupper())  # a word in capitals is shouted
        if cued or kind == "other" or not capitals:
            return 0.0
        alone = any(" " not in run for run in runs)
        return NAME * (
            3 * capitals >= count if alone and zipf(word) < 4.4 else capitals >= min(count, 2) and 2 * capitals >= count
        )

    def _rarity(self, term: str) -> float:
        """How much more often the term comes up here than in the language at large, in powers of ten."""
        usual = max(map(zipf, self._words.get(term) or [term]))
        if self.nameness(term) == NAME:
            usual = min(usual, _RARE)
        elif term[0].isdigit() or " " in term:
            usual = _RARE + 0.3
        expected = self._length * 10 ** (usual - 9)
        return min(3.0, max(0.1, log10(max(2, len(self.chats(term))) / expected)))

    def spelling(self, term: str) -> str:
        """The one word as it is properly written."""
        forms: Counter[str] = Counter()
        for run, count in self._runs.get(term, {}).items():
            forms.update({word: count for word in run.split() if _stem(word.lower()) == term})
        word = self.word(term)
        if (
            (word_class(word) == "name" or forms)
            and len(word) > 5
            and word.isalpha()
            and all(form.isupper() for form in forms)
        ):
            return word.title()
        return min(
            forms,
            key=lambda form: (form.lower() != word, -forms[form], form.isupper(), form),
            default=word.title() if word_class(word) == "name" else word,
        )

    def full_name(self, term: str) -> str:
        """With the words that it is usually written with, as in `Quay Street`."""
        if term in self.titles:
            return self.titles[term]
        runs = self._runs.get(term, Counter())
        longer = [
            run
            for run in runs
            if " " in run
            and not run.isupper()
            and word_class(run.split()[0].lower()) not in ("verb", "other")
            and 2 * runs[run] >= runs.total()
        ]
        return min(longer, key=lambda run: (-runs[run], len(run), run)) if longer else self.spelling(term)

    def _head(self, term: str) -> str:
        """The term that stands for the whole name of which this one is part."""
        if self.nameness(term) < NAME or not term.isascii() or term in self.titles:
            return term
        parts = [part for part in map(self.term, self.full_name(term).lower().split()) if self.nameness(part) == NAME]
        best = max(parts, key=lambda part: (len(self.chats(part)), -zipf(self.word(part)), part), default=term)
        return (
            best
            if {*self.chats(term)} <= {*self.chats(best)} or len(self.chats(best)) == len(self.chats(term))
            else term
        )

    def distinct_forms(self, term: str) -> list[str]:
        """The ways in which it is written, but for those that are everyday words too."""
        return [word for word in self._words.get(term, ()) if zipf(word) < _RARE]

    def _names(self) -> list[str]:
        """The terms written with a capital, or in no dictionary, that more than one chat holds."""
        return [
            term
            for term, words in self._words.items()
            if len(words) + len(self._by_word[words[0]]) > 2
            and (term in self._runs or zipf(words[0]) < _RARE)
            and len(self.chats(term)) > 1
            and self.nameness(term)
        ]

    def _join_aliases(self) -> None:
        """A clipped form or a one-letter slip of a recurring name is that name."""
        names = sorted(term for term in self.names() if term.isascii() and zipf(self.word(term)) < _RARE)
        by_opening = defaultdict(list)
        for name in names:
            by_opening[name[:3]].append(name)
        for term in sorted(self._words):
            if (
                term[:3] in by_opening
                and len(term) >= _SHORTEST_ALIAS
                and (name := self._name_for(term, by_opening[term[:3]]))
            ):
                self.aliases[term] = name
        for term, name in self.aliases.items():
            if name not in self.aliases:
                self._words[name] += self._words.pop(term)
        self.aliases = {term: name for term, name in self.aliases.items() if name not in self.aliases}
        for remembered in (self.chats, self.word, self.nameness, self.names):
            remembered.cache_clear()

    def _name_for(self, term: str, names: list[str]) -> str | None:
        word = self._words[term][0]
        if zipf(word) > 4.2:
            return None
        unlisted = zipf(word) == UNLISTED and word_class(word) == "unknown"
        for name in names:
            if name == term or not (name.startswith(term) or term.startswith(name)) or len(name) < _SHORTEST_ALIAS:
                continue
            lesser = (len(self.chats(term)), len(term)) < (len(self.chats(name)), len(name))
            together = len(term) < len(name) and 2 * len({*self.chats(term)} & {*self.chats(name)}) >= len(
                self.chats(term)
            )
            if (
                lesser
                and not (term[len(name) :] or name[len(term) :])[0].isdigit()
                and abs(len(name) - len(term)) <= 3
                and (unlisted or together)
            ):
                return name
        if unlisted and term.isalpha() and term not in self._runs and len(self.chats(term)) == 1:
            slip = process.extractOne(term, names, scorer=OSA.distance, score_cutoff=1)
            return slip[0] if slip else None
        return None


def _stem(word: str) -> str:
    """A little blunter than Snowball, so that a noun in -y meets its adjective in -ic."""
    term = stem(word)
    return term.removesuffix("i") if len(term) > 5 else term


def _chinese_nameness(word: str, count: int, rare: float) -> float:
    kind = word_class(word)
    if len(word) < 2 or zipf(word) > (4.9 if kind == "name" else _RARE):
        return 0.0
    if kind == "name":
        return NAME if zipf(word) < _RARE or count > 1 else RARE_WORD
    return {"unknown": rare, "noun": rare - 0.25}.get(kind, 0.0) if count > 1 else 0.0
