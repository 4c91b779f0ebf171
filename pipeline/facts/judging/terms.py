"""Signs of whether a term matters to the owner, and of whether it is out of date. None names a word."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from math import log
from statistics import fmean
from typing import NamedTuple

from palace.formats.words import zipf
from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.clauses import Clause, Parsed, Word
from palace.pipeline.facts.evidence.lexicon import word_class
from palace.pipeline.facts.evidence.weighing import Evidence
from palace.pipeline.facts.judging.forest import Judge, Signs

_LATEST = 24
"""Only so many of a term's mentions are looked at."""

_MOST_TERMS = 450
_BESIDE = (
    *("self", "negation", "past", "retrospect", "passing", "request", "trouble", "habit", "reminding", "duty", "ban"),
    *("style", "standing", "measure", "event", "change", "anew", "role", "kin", "ends_next", "ends_last", "hedge"),
)
_IS = ("role", "kin", "style", "standing", "ailment", "measure", "event", "workplace", "general", "common", "trouble")
_BEFORE = ("speaker", "ends_next", "starts_next", "ban", "fresh")
_LAST = ("negation", "past", "retrospect", "ends_next", "ends_last", "change")


class Mention(NamedTuple):
    clause: Clause
    word: Word


class Terms:
    """The terms that recur, the most remarkable first, and their mentions."""

    def __init__(self, evidence: Evidence, judge: Judge) -> None:
        self._evidence = evidence
        self.mentions: dict[str, list[Mention]] = defaultdict(list)
        speakers: dict[str, Parsed] = {}
        for sentence in evidence.sentences:
            for word in sentence.words:
                self.mentions[word.term].append(Mention(sentence.clause_at(word.start), word))
            if not evidence.by_owner(sentence):
                speakers.setdefault(PERSON + evidence.speaker(sentence), sentence)
        for term, sentence in speakers.items():  # somebody whom nobody names
            self.mentions.setdefault(term, [Mention(sentence.clauses[0], Word(0, 0, term))])
        self.mentions.pop(PERSON + evidence.cast.subject, None)
        remarkable = {
            term: evidence.rarity(term) * log(chats)
            for term in self.mentions
            if (chats := len(evidence.chats(term))) > 1
        }
        self.recurring = sorted(remarkable, key=lambda term: (-remarkable[term], term))[:_MOST_TERMS]
        self._places = {term: place for place, term in enumerate(self.recurring)}
        self.company, self.tie, self.signs = cache(self._company), cache(self._tie), cache(self._signs)
        self._by_chat: dict[int, set[str]] = defaultdict(set)
        for message in evidence.messages.values():
            self._by_chat[message.chat] |= message.terms
        cases = {term: self.signs(term) for term in self.recurring}
        self.matters = judge("matters", cases)
        """The chance that each is part of what the owner would most want known."""
        self.aged = judge("aged", cases)
        """The chance that each no longer holds, judged by its own mentions alone."""

    def _tie(self, chat: int) -> float:
        """How far a chat is about what other chats are about too. A one-off question is not."""
        terms = sorted(self._by_chat[chat])
        return sum(map(self._evidence.importance, terms)) / (len(terms) + 10)

    def _company(self, term: str) -> dict[str, float]:
        """For each other recurring term, the chats in which they meet; less where they are in different sentences."""
        nearness: dict[tuple[str, int], float] = {}
        for clause, _ in self.mentions[term][-_LATEST:]:
            sentence = clause.sentence
            circles = self._evidence.message(sentence).terms, (word.term for word in sentence.words), clause.terms
            for near, others in zip((0.4, 0.7, 1.0), circles, strict=True):
                for other in others:
                    if other in self._places and other != term and other not in term and term not in other:
                        nearness[other, sentence.chat] = max(near, nearness.get((other, sentence.chat), 0.0))
        company: dict[str, float] = defaultdict(float)
        for (other, _), near in sorted(nearness.items()):
            company[other] += near
        return dict(company)

    def _signs(self, term: str) -> Signs:
        return self._of_word(term) | self._of_timing(term) | self._of_company(term) | self._of_wording(term)

    def _of_word(self, term: str) -> Signs:
        evidence = self._evidence
        word = term if term.startswith(PERSON) else evidence.history.word(term)
        kind, part = evidence.kind(term), "" if term.startswith(PERSON) else word_class(word)
        first = self.mentions[term][0]
        cued = first.clause.sentence.language.kinds(word)
        return {
            "spaced": first.clause.sentence.language.spaced,
            "rarity": evidence.rarity(term),
            "zipf": 0.0 if kind == "person" else zipf(word),
            "nameness": kind == "person" or evidence.history.nameness(term),
            "importance": evidence.importance(term),
            "place": log(1 + self._places.get(term, _MOST_TERMS)),
            "phrase": " " in word,
            "length": log(len(word.encode())),
            **{f"is {one}": kind == one for one in ("person", "name", "figure", "weekday")},
            **{f"is {one}": part == one for one in ("noun", "verb", "adjective", "unknown")},
            **{f"is {one}": one in cued for one in _IS},
        }

    def _of_timing(self, term: str) -> Signs:
        evidence = self._evidence
        chats, length = evidence.chats(term), len(evidence.history.times)
        places = [(chat + 0.5) / length for chat in chats]
        said = [clause for clause, _ in self.mentions[term][-_LATEST:]]
        current = sorted({clause.sentence.chat for clause in said if not clause.looks_back})
        own = {clause.sentence.chat for clause in said if evidence.by_owner(clause.sentence)}
        held = evidence.holding[term][-_LATEST:]
        spoke = {message.chat for message in held if PERSON + evidence.speaker(message.sentences[0]) == term}
        return {
            "chats": log(min(len(chats), _LATEST)),
            "mentions": log(len(said)),
            "owner's chats": log(1 + len(own)),
            "chats with an AI": log(1 + len({c.sentence.chat for c in said if not c.sentence.remark.speaker})),
            "chats with people": log(1 + len({c.sentence.chat for c in said if c.sentence.remark.speaker})),
            "history": log(length),
            "speaks": log(1 + len(spoke)),
            "last spoke": (max(spoke) + 0.5) / length if spoke else 0.0,
            "first": places[0],
            "second": places[:2][-1],
            "last": places[-1],
            "last but one": places[-2:][0],
            "middle": fmean(places),
            "late chats": log(1 + min(8, sum(place > 0.7 for place in places))),
            "early chats": log(1 + min(8, sum(place < 0.35 for place in places))),
            "last current": (current[-1] + 0.5) / length if current else 0.0,
            "late and current": log(1 + sum(chat > 0.6 * length for chat in current)),
        }

    def _of_company(self, term: str) -> Signs:
        evidence, company = self._evidence, self.company(term)
        count = min(_LATEST, len(evidence.chats(term)))
        bonds = sorted(((met - 1) * evidence.rarity(other) for other, met in company.items() if met > 1), reverse=True)
        shares = (2 * met / (count + len(evidence.chats(other))) for other, met in company.items() if met > 1)
        ties = [self.tie(clause.sentence.chat) for clause, _ in self.mentions[term][-_LATEST:]]
        return {
            "best bond": log(1 + sum(bonds[:1])),
            "bonds": log(1 + sum(bonds[:4])),
            "inseparable": max(shares, default=0.0),
            "tie": 10 * fmean(ties),
            "least tie": 10 * min(ties),
        }

    def _of_wording(self, term: str) -> Signs:
        said = self.mentions[term][-_LATEST:]
        beside = Counter(kind for clause, _ in said for kind in clause.kinds)
        before = Counter(kind for one in said for kind in _kinds_before(one))
        last = said[-2:]
        return {
            **{f"beside {kind}": beside[kind] / (len(said) + 1) for kind in _BESIDE},
            **{f"after {kind}": before[kind] / (len(said) + 1) for kind in _BEFORE},
            **{f"last beside {kind}": _share(kind in clause.kinds for clause, _ in last) for kind in _LAST},
            "last looks back": _share(clause.looks_back for clause, _ in last),
            "sure": _share(clause.sure for clause, _ in said),
            "dated": _share(bool(clause.days_ahead) for clause, _ in said),
            "opens": _share(word.start == clause.start for clause, word in said),
            "closes": _share(word.end == clause.end for clause, word in said),
        }


def _kinds_before(mention: Mention) -> set[str]:
    return {cue.kind for cue in mention.clause.cues if 0 <= mention.word.start - cue.end <= 5}


def _share(truths: Iterable[bool]) -> float:
    return fmean(list(truths))
