"""The words of a change: the two names, and what they are names of."""

import re
from collections import defaultdict

from palace.formats.words import zipf
from palace.pipeline.claims.cast import PERSON
from palace.pipeline.claims.clauses import Parsed, Word
from palace.pipeline.claims.evidence import Evidence
from palace.pipeline.claims.history import NAME
from palace.pipeline.claims.lexicon import english_tag, word_class

_NOT_A_LABEL = {"general", "change", "ends_last", "ends_next", "kin", "lead", "tail", "request", "habit", "common"}


def stated_change(sentence: Parsed, found: re.Match[str], evidence: Evidence) -> tuple[str, str] | None:
    """The terms of a frame's old and new values: names, or failing that uncommon nouns that recur."""
    pair = []
    for slot in ("old", "new"):
        start, end = found.span(slot)
        clause = sentence.clause_at(start if slot == "new" else end - 1)
        inside = sentence.terms(max(start, clause.start), min(end, clause.end))[:4]
        names = [term for term in inside if term.startswith(PERSON) or evidence.history.nameness(term)]
        nouns = [term for term in inside[:2] if evidence.rarity(term) > 1.5 and len(evidence.chats(term)) > 1]
        nouns = [term for term in nouns if word_class(evidence.history.word(term)) == "noun"]
        if not names and not nouns:
            return None
        pair.append(max(names[:2] or nouns, key=lambda term: (len(evidence.chats(term)) > 1, evidence.rarity(term))))
    old, new = pair
    if bool(evidence.history.nameness(old)) != bool(evidence.history.nameness(new)) and not old.startswith(PERSON):
        return None  # as in "replaced the wipers with some from a shop"
    return (old, new) if old != new and old.startswith(PERSON) == new.startswith(PERSON) else None


def name_of(term: str, evidence: Evidence) -> str:
    """In full, and in the script in which it was written."""
    if term.startswith(PERSON):
        return evidence.cast.short(term.removeprefix(PERSON))
    if evidence.history.nameness(term) == NAME and term.isascii():
        return evidence.history.full_name(term)
    said = (
        s.remark.text[w.start : w.end]
        for m in evidence.holding[term]
        for s in m.sentences
        for w in s.words
        if w.term == term
    )
    return next(said, term) if not term.isascii() else evidence.history.word(term)


def label_for(old: str, new: str, evidence: Evidence) -> tuple[str, list[str]]:
    """The noun that stands nearest to both values in the most conversations, with its terms; or nothing."""
    nearness: list[dict[str, dict[int, float]]] = [defaultdict(dict), defaultdict(dict)]
    places: dict[str, tuple[float, Parsed, Word]] = {}
    for side, value in enumerate((old, new)):
        for message in evidence.holding[value][-12:]:
            for sentence in message.sentences:
                for near, word in _nouns_near(value, sentence, evidence):
                    chats = nearness[side][word.term]
                    chats[message.chat] = max(near, chats.get(message.chat, 0.0))
                    if near >= places.get(word.term, (0.0,))[0]:
                        places[word.term] = near, sentence, word
    scores = {}
    for term in places:
        of_old, of_new = nearness[0].get(term, {}), nearness[1].get(term, {})
        total = sum({**of_old, **of_new}.values()) + min(sum(of_old.values()), sum(of_new.values()))
        scores[term] = (
            (len({*of_old, *of_new}) > 1) * total * min(2.0, 0.5 + evidence.rarity(term)) * (1.0 if of_new else 0.7)
        )
    best = max(scores, key=lambda term: (scores[term], term), default=None)
    if best is None or scores[best] < 3.2:
        return "", []
    _, sentence, word = places[best]
    start, end = word.start, word.end
    for other in sentence.words:  # a compound, as in "blood pressure"
        if scores.get(other.term, 0) >= 0.5 * scores[best] and sentence.language.spaced:
            if other.end + 1 == word.start and sentence.folded[other.end] == " ":
                start = other.start
            elif word.end + 1 == other.start and sentence.folded[word.end] == " " and start == word.start:
                end = other.end
    text = sentence.remark.text[start:end]
    return text.lower() if text[1:].islower() else text, sentence.terms(start, end)


def _nouns_near(value: str, sentence: Parsed, evidence: Evidence) -> list[tuple[float, Word]]:
    mentions = [word for word in sentence.words if word.term == value]
    if value.startswith(PERSON) and not mentions:
        return []
    cued = {cue.start for cue in sentence.cues if cue.kind in _NOT_A_LABEL}
    purposes = [
        found.span("what")
        for found in (sentence.language.matches("purpose", sentence.mask) if mentions else ())
        if value in sentence.terms(*found.span("name"))
    ]
    found = []
    for word in sentence.words:
        text = sentence.folded[word.start : word.end]
        if (
            word.start in cued
            or word.term.startswith(PERSON)
            or "N" in sentence.mask[word.start : word.end]
            or word.term == value
        ):
            continue
        kind = word_class(text)
        if not (
            kind == "noun"
            or (kind in ("verb", "other") and not text.isascii() and zipf(text) < 5)
            or (english_tag(text) == "VBG" and zipf(text) < 4.3)
        ):
            continue
        clause = sentence.clause_at(word.start)
        gaps = [abs(word.start - m.start) for m in mentions if clause.start <= m.start < clause.end]
        near = (
            (1.0 if min(gaps) <= (22 if sentence.language.spaced else 8) else 0.5)
            if gaps
            else 0.25
            if mentions
            else 0.1
        )
        near += 1.2 * any(start < word.end and word.start < end for start, end in purposes)
        role = 2.0 if value.startswith(PERSON) and sentence.mask[word.start] == "R" else 1.0
        found.append((near * role * (1.0 if kind == "noun" else 0.7), word))
    return found
