"""The nouns that keep turning up beside a term."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from palace.pipeline.facts.evidence.clauses import Parsed, Word
from palace.pipeline.facts.evidence.history import LIKELY_NAME
from palace.pipeline.facts.evidence.lexicon import is_noun, word_class
from palace.pipeline.facts.evidence.weighing import Evidence, Message

_LATEST_MESSAGES = 20
BESIDE, SAME_CLAUSE, SAME_SENTENCE, SAME_MESSAGE, _OWN_WORDS = 1.0, 0.75, 0.5, 0.35, 0.3
"""Degrees of nearness. The last is for what a person says, without naming themselves."""

_NOT_A_GLOSS = frozenset({"general", "common", "change", "ends_last", "ends_next", "lead", "tail", "request", "habit"})
_KINDS = {"role": 2.2, "kin": 2.2, "workplace": 1.5, "standing": 1.6, "measure": 1.4, "event": 1.3}
"""Nouns that say more about a name than others do."""


@dataclass(slots=True)
class Noun:
    """A noun in the company of one term."""

    sentence: Parsed
    word: Word
    kind: str
    nearness: dict[int, float] = field(default_factory=dict)
    """By chat, up to 1; more where a frame says what the term is for."""
    score: float = 0.0
    importance: float = 0.0

    @property
    def text(self) -> str:
        text = self.sentence.remark.text[self.word.start : self.word.end]
        named = self.sentence.mask[self.word.start] == "N" or (text.isupper() and len(text) < 5)
        return (text if named else text.lower()).removesuffix("'s")

    def overlaps(self, name: str) -> bool:
        """It is part of the name, or the name of it, and so says nothing about it."""
        return self.text.lower() in name.lower() or name.lower() in self.text.lower()


def label_for(old: str, new: str, evidence: Evidence) -> Noun | None:
    """What both values are values of: a noun that goes with each, or plainly with one."""
    of_old, of_new = ({noun.word.term: noun for noun in nouns_near(term, evidence)} for term in (old, new))
    scores = {}
    for term, noun in (of_old | of_new).items():
        pair = [side[term] for side in (of_old, of_new) if term in side]
        nearness = [near for one in pair for near in one.nearness.values()]
        if len({chat for one in pair for chat in one.nearness}) > 1 and max(nearness) >= SAME_CLAUSE:
            worth = sum(nearness) * min(1.0, 0.3 + evidence.rarity(term) / 2.5) * _KINDS.get(noun.kind, 1.0) ** 0.5
            scores[term] = worth * len(pair) * (1.3 if " " in term else 1.0)
    best = max(scores, key=lambda term: (scores[term], term), default=None)
    return (of_old | of_new)[best] if best and scores[best] >= 3.3 else None


def nouns_near(term: str, evidence: Evidence) -> list[Noun]:
    """Closest first: near it in many chats, and seldom found without it."""
    nouns: dict[str, Noun] = {}
    for message in evidence.holding[term][-_LATEST_MESSAGES:]:
        for near, noun in _in_message(term, message, evidence):
            known = nouns.setdefault(noun.word.term, noun)
            if near >= max(known.nearness.values(), default=0.0):
                known.sentence, known.word = noun.sentence, noun.word
            known.nearness[message.chat] = max(near, known.nearness.get(message.chat, 0.0))
    for key, noun in nouns.items():
        own = len(noun.nearness) / max(len(noun.nearness), len(evidence.chats(key)))
        telling = _KINDS.get(noun.kind) or min(1.0, evidence.rarity(key) / 2) * (1.2 if " " in key else 1.0)
        noun.importance = evidence.importance(key)
        noun.score = sum(noun.nearness.values()) * own**0.6 * telling
    return sorted(nouns.values(), key=lambda noun: (-noun.score, noun.word.term))


def _in_message(term: str, message: Message, evidence: Evidence) -> Iterator[tuple[float, Noun]]:
    words = [(at, s, word) for at, s in enumerate(message.sentences) for word in s.words]
    named = [(at, word) for at, _, word in words if evidence.kind(word.term) in ("person", "name") or word.term == term]
    purposes = {
        (at, found.span("what"))
        for at, sentence in enumerate(message.sentences)
        if any(word.term == term for place, word in named if place == at)
        for found in sentence.language.matches("purpose", sentence.mask)
        if term in sentence.terms(*found.span("name"))
    }
    for at, sentence, word in words:
        if word.term == term or (kind := _noun_kind(sentence, word, evidence, names=term[0].isdigit())) is None:
            continue
        nearness = [(_nearness(sentence, word, other, place - at), other.term) for place, other in named]
        near = max(
            (near for near, other in nearness if other == term), default=0.0 if kind in ("role", "kin") else _OWN_WORDS
        )
        if any(other > max(near, SAME_SENTENCE) for other, whose in nearness if evidence.head(whose) != term):
            near *= 0.5
        near += 0.7 * any(place == at and start < word.end and word.start < end for place, (start, end) in purposes)
        if near:
            yield near, Noun(sentence, word, kind)


def _nearness(sentence: Parsed, noun: Word, name: Word, sentences_apart: int) -> float:
    if sentences_apart:
        return SAME_MESSAGE + 0.1 * (abs(sentences_apart) == 1)
    gap = max(noun.start - name.end, name.start - noun.end) * (1 if sentence.language.spaced else 3)
    same = sentence.clause_at(noun.start) is sentence.clause_at(name.start)
    if sentence.folded.startswith("'s ", name.end) and noun.start == name.end + 3 and sentence.mask[noun.start] in "KR":
        return 0.0  # somebody else: "Ann's son"
    if gap <= 14 and same:
        return BESIDE - gap / 1000
    return (SAME_CLAUSE if same and gap <= 45 else SAME_SENTENCE if gap <= 70 else SAME_MESSAGE) - gap / 1000


def _noun_kind(sentence: Parsed, word: Word, evidence: Evidence, *, names: bool) -> str | None:
    """One of `_KINDS`, empty for any other noun, or None."""
    kinds = {cue.kind for cue in sentence.cues if word.start <= cue.start and cue.end == word.end}
    if kind := next((kind for kind in _KINDS if kind in kinds), None):
        mine = kind == "role" and any(
            c.kind == "speaker" and 0 < word.start - c.end < 14 and sentence.folded[c.start] == "i"
            for c in sentence.cues
        )
        verbal = kind == "event" and not is_noun(sentence.folded[word.start : word.end])
        return None if mine or verbal or "common" in kinds else kind
    if kinds & _NOT_A_GLOSS or evidence.kind(word.term) in ("person", "figure"):
        return None
    if evidence.history.nameness(word.term) > LIKELY_NAME:
        return "" if names and evidence.kind(word.term) else None
    text = sentence.folded[word.start : word.end]
    return "" if is_noun(text) and (word_class(text) != "unknown" or len(evidence.chats(word.term)) > 1) else None
