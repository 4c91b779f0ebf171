"""What a name is, or has to do with, where nobody says so outright: the nouns that keep turning up beside it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.clauses import Parsed, Word
from palace.pipeline.facts.evidence.history import LIKELY_NAME
from palace.pipeline.facts.evidence.lexicon import is_noun, word_class
from palace.pipeline.facts.evidence.weighing import Evidence, Finding, Message

_LATEST_MESSAGES = 20
_BESIDE, _SAME_CLAUSE, _SAME_SENTENCE, _SAME_MESSAGE, _OWN_WORDS = 1.0, 0.75, 0.5, 0.35, 0.3
_NOT_A_GLOSS = frozenset({"general", "common", "change", "ends_last", "ends_next", "lead", "tail", "request", "habit"})
_KINDS = {"role": 2.2, "kin": 2.2, "workplace": 1.5, "standing": 1.6, "measure": 1.4, "event": 1.3}
"""Nouns that say more about a name than others do."""

_CLOSE = 0.55
_WORTH = {"weekday": 0.55, "kin": 0.95, "ailment": 0.6, "figure": 0.6, "phrase": 0.45}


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
        return text if named else text.lower().removesuffix("'s")


def find_glosses(evidence: Evidence) -> Iterator[Finding]:
    """For each person, and each name, figure, weekday, relative and ailment that recurs."""
    for term in filter(lambda term: _wants_gloss(term, evidence), evidence.holding):
        kind, nouns = evidence.kind(term), nouns_near(term, evidence)
        plain = evidence.name(term).istitle() or word_class(term) == "unknown" and not term.isascii()
        if (kind == "person" or (kind == "name" and plain)) and (role := next(filter(_is_role, nouns), None)):
            yield _role(term, role, evidence)
        nouns = [noun for noun in nouns if _is_close(noun, kind)]
        if finding := _association(term, kind or "phrase", _distinct(nouns, kind, evidence.name(term)), evidence):
            yield finding


def _wants_gloss(term: str, evidence: Evidence) -> bool:
    if len(evidence.chats(term)) < 2 or term == PERSON + evidence.cast.subject:
        return False
    if evidence.kind(term) == "name":
        return evidence.history.nameness(term) >= LIKELY_NAME and evidence.importance(term) >= 0.2
    return bool(evidence.kind(term)) or (" " in term and len(evidence.chats(term)) > 2)


def label_for(old: str, new: str, evidence: Evidence) -> Noun | None:
    """What both values are values of: a noun that goes with each, or plainly with one."""
    of_old, of_new = ({noun.word.term: noun for noun in nouns_near(term, evidence)} for term in (old, new))
    scores = {}
    for term, noun in (of_old | of_new).items():
        pair = [side[term] for side in (of_old, of_new) if term in side]
        nearness = [near for one in pair for near in one.nearness.values()]
        if len({chat for one in pair for chat in one.nearness}) > 1 and max(nearness) >= _SAME_CLAUSE:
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
        if any(other > max(near, _SAME_SENTENCE) for other, whose in nearness if evidence.head(whose) != term):
            near *= 0.5
        near += 0.7 * any(place == at and start < word.end and word.start < end for place, (start, end) in purposes)
        if near:
            yield near, Noun(sentence, word, kind)


def _nearness(sentence: Parsed, noun: Word, name: Word, sentences_apart: int) -> float:
    if sentences_apart:
        return _SAME_MESSAGE + 0.1 * (abs(sentences_apart) == 1)
    gap = max(noun.start - name.end, name.start - noun.end) * (1 if sentence.language.spaced else 3)
    same = sentence.clause_at(noun.start) is sentence.clause_at(name.start)
    if sentence.folded.startswith("'s ", name.end) and noun.start == name.end + 3 and sentence.mask[noun.start] in "KR":
        return 0.0  # somebody else: "Ann's son"
    if gap <= 14 and same:
        return _BESIDE - gap / 1000
    return (_SAME_CLAUSE if same and gap <= 45 else _SAME_SENTENCE if gap <= 70 else _SAME_MESSAGE) - gap / 1000


def _noun_kind(sentence: Parsed, word: Word, evidence: Evidence, *, names: bool) -> str | None:
    """One of `_KINDS`, empty for any other noun, or None."""
    kinds = {cue.kind for cue in sentence.cues if word.start <= cue.start and cue.end == word.end}
    if kind := next((kind for kind in _KINDS if kind in kinds), None):
        mine = kind == "role" and any(
            c.kind == "speaker" and 0 < word.start - c.end < 14 and sentence.folded[c.start] == "i"
            for c in sentence.cues
        )
        return None if mine or "common" in kinds else kind
    if kinds & _NOT_A_GLOSS or evidence.kind(word.term) in ("person", "figure"):
        return None
    if evidence.history.nameness(word.term) > LIKELY_NAME:
        return "" if names and evidence.kind(word.term) else None
    text = sentence.folded[word.start : word.end]
    return "" if is_noun(text) and (word_class(text) != "unknown" or len(evidence.chats(word.term)) > 1) else None


def _is_role(noun: Noun) -> bool:
    return noun.kind in ("role", "kin") and len(noun.nearness) > 1 and noun.score >= 1.1


def _is_close(noun: Noun, kind: str) -> bool:
    """Found with the term in two chats, or in one where a frame says that the term is for it."""
    nearness = sorted(noun.nearness.values(), reverse=True)
    if kind == "weekday":
        return len(nearness) > 1 and nearness[1] >= _SAME_SENTENCE - 0.1 and nearness[0] > _SAME_SENTENCE
    if kind == "figure":
        return noun.kind == "measure" or (noun.importance >= 0.3 and nearness[0] > _SAME_MESSAGE)
    plain = kind == "name" and (nearness[0] > _BESIDE or (nearness[0] > 0.65 and noun.importance >= 0.3))
    return noun.kind != "role" and (plain or (len(nearness) > 1 and noun.score > _CLOSE))


def _distinct(nouns: list[Noun], kind: str, name: str) -> list[Noun]:
    """The best that is no part of the name, and the next that is another word and nearly as close."""
    nouns = [noun for noun in nouns if noun.text.lower() not in name.lower()]
    if not nouns or kind in ("weekday", "figure"):
        return nouns[:1]
    first = nouns[0]
    others = (noun for noun in nouns[1:] if noun.text not in first.text and first.text not in noun.text)
    return [first, *[noun for noun in others if noun.score > 0.5 * first.score and len(noun.nearness) > 1][:1]]


def _role(term: str, noun: Noun, evidence: Evidence) -> Finding:
    name = evidence.name(term)
    statement = noun.sentence.language.forms["bracket"].format(name, noun.text)
    predicate = "role" if noun.kind == "role" else "relation"
    subject = term.removeprefix(PERSON) if term.startswith(PERSON) else name
    terms = [term, noun.word.term]
    return Finding(noun.sentence, "TEAM", subject, predicate, noun.text, statement, terms, min(0.48, 0.2 * noun.score))


def _association(term: str, kind: str, nouns: list[Noun], evidence: Evidence) -> Finding | None:
    """A person's line in the wake-up file, or a topic: `Name (noun, noun)`."""
    chats, name = evidence.chats(term), evidence.name(term)
    said = [s for m in evidence.holding[term] for s in m.sentences if any(word.term == term for word in s.words)]
    if not nouns and kind not in ("name", "phrase") or not (nouns or said):
        return None
    if (
        not nouns
        and len(chats) < 3
        and (len(name) < 4 and name.isascii() or evidence.history.nameness(term) < LIKELY_NAME)
    ):
        return None
    if kind in ("kin", "ailment") and not any(map(evidence.by_owner, said)):
        return None
    sentence = nouns[0].sentence if nouns else said[-1]
    forms, closeness = sentence.language.forms, min(1.0, 0.5 + 0.3 * nouns[0].score) if nouns else 0.55
    what, terms = forms["comma"].join(noun.text for noun in nouns), [term, *(noun.word.term for noun in nouns)]
    if kind == "person":
        statement = forms["associated"].format(name, what)
        return Finding(sentence, "TEAM", term[1:], "associated_with", what, statement, terms, 0.4 * closeness)
    statement = forms["bracket"].format(*((what, name) if kind == "weekday" else (name, what))) if nouns else name
    finding = Finding(sentence, "TOPIC", name, "associated_with", what, statement, terms)
    if not nouns:
        finding.subject, finding.predicate, finding.object = evidence.cast.subject, "mentions", name
    finding.weight = closeness * (_WORTH.get(kind) or 0.25 + 0.75 * evidence.importance(term))
    finding.chats, finding.confirmed = len(chats), evidence.history.times[chats[-1]]
    return finding
