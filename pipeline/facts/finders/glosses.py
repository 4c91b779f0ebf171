"""What a name is, or has to do with, where nobody says so outright."""

from collections.abc import Iterator

from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.history import LIKELY_NAME
from palace.pipeline.facts.evidence.lexicon import english_tag, is_personal
from palace.pipeline.facts.evidence.weighing import Evidence, Finding
from palace.pipeline.facts.finders.company import BESIDE, SAME_MESSAGE, SAME_SENTENCE, Noun, nouns_near

_CLOSE = 0.55
_TELLING = 1.6
_WORTH = {"weekday": 0.55, "kin": 0.95, "ailment": 0.6, "figure": 0.6, "phrase": 0.45}


def find_glosses(evidence: Evidence) -> Iterator[Finding]:
    """For each person, and each name, figure, weekday, relative and ailment that recurs."""
    for term in filter(lambda term: _wants_gloss(term, evidence), evidence.holding):
        kind, nouns = evidence.kind(term), nouns_near(term, evidence)
        personal = kind == "person" or (kind == "name" and is_personal(evidence.name(term)))
        if personal and (role := _best_role(term, nouns, evidence)):
            yield _role(term, role, evidence)
        nouns = [noun for noun in nouns if _is_close(noun, kind) and len(noun.nearness) >= evidence.recurring - 1]
        if finding := _association(term, kind or "phrase", _distinct(nouns, kind, evidence.name(term)), evidence):
            yield finding


def _wants_gloss(term: str, evidence: Evidence) -> bool:
    if len(evidence.chats(term)) < evidence.recurring or term == PERSON + evidence.cast.subject:
        return False
    if evidence.kind(term) == "name":
        return (
            evidence.history.nameness(term) >= LIKELY_NAME
            and evidence.importance(term) >= 0.2
            and evidence.rarity(term) >= _TELLING
        )
    if evidence.kind(term) in ("person", "weekday", "kin", "ailment"):
        return True
    return (evidence.kind(term) == "figure" or (" " in term and len(evidence.chats(term)) > 2)) and evidence.rarity(
        term
    ) >= _TELLING


def _best_role(term: str, nouns: list[Noun], evidence: Evidence) -> Noun | None:
    """A name not known to be a person's must keep its role in a good share of its chats, and be no mere relative's."""
    known = term.startswith(PERSON)
    if not known and _is_a_place(term, evidence):
        return None
    least = max(evidence.recurring, 0.0 if known else 0.4 * len(evidence.chats(term)))
    for noun in nouns:
        fits = noun.kind == "role" or (
            noun.kind == "kin" and (known or "dependant" in noun.sentence.language.kinds(noun.text))
        )
        several = not known and noun.kind == "role" and english_tag(noun.text) == "NNS"
        if fits and not several and len(noun.nearness) >= least and noun.score >= 1.1:
            return noun
    return None


def _is_a_place(term: str, evidence: Evidence) -> bool:
    """Somebody is at it, or in it."""
    sentences = (sentence for message in evidence.holding[term][-10:] for sentence in message.sentences)
    return any(
        cue.kind == "locative" and term in s.terms(cue.end + 1, cue.end + 2 + len(evidence.history.word(term)))[:1]
        for s in sentences
        for cue in s.cues
    )


def _is_close(noun: Noun, kind: str) -> bool:
    """Found with the term in two chats, or in one where a frame says that the term is for it."""
    nearness = sorted(noun.nearness.values(), reverse=True)
    if kind == "weekday":
        return len(nearness) > 1 and nearness[1] >= SAME_SENTENCE - 0.1 and nearness[0] > SAME_SENTENCE
    if kind == "figure":
        return noun.kind == "measure" or (noun.importance >= 0.3 and nearness[0] > SAME_MESSAGE)
    plain = kind == "name" and (
        (nearness[0] > BESIDE and noun.importance > 0) or (nearness[0] > 0.65 and noun.importance >= 0.3)
    )
    return noun.kind != "role" and (plain or (len(nearness) > 1 and noun.score > _CLOSE))


def _distinct(nouns: list[Noun], kind: str, name: str) -> list[Noun]:
    """The best that is no part of the name, and the next that is another word and nearly as close."""
    nouns = [noun for noun in nouns if not noun.overlaps(name)]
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
    slight = (len(chats) < 3 and (len(name) < 4 or not name.isascii())) or (len(name) < 4 and name.istitle())
    early = kind == "name" and 5 * chats[0] < len(evidence.history.times)  # so it may well have been replaced
    if not nouns and (kind not in ("name", "phrase") or slight or early or not said):
        return None
    if kind in ("kin", "ailment") and not any(map(evidence.by_owner, said)):
        return None
    sentence = nouns[0].sentence if nouns else said[-1]
    forms, closeness = sentence.language.forms, min(1.0, 0.5 + 0.3 * nouns[0].score) if nouns else 0.55
    what, terms = forms["comma"].join(noun.text for noun in nouns), [term, *(noun.word.term for noun in nouns)]
    if kind == "person":
        statement = forms["associated"].format(name, what)
        return Finding(sentence, "TEAM", term[1:], "associated_with", what, statement, terms, 0.4 * closeness)
    pair = (what, name) if kind in ("weekday", "figure") else (name, what)
    statement = forms["label" if kind == "figure" else "bracket"].format(*pair) if nouns else name
    finding = Finding(sentence, "TOPIC", name, "associated_with", what, statement, terms)
    if not nouns:
        finding.subject, finding.predicate, finding.object = evidence.cast.subject, "mentions", name
    finding.weight = closeness * (_WORTH.get(kind) or 0.25 + 0.75 * evidence.importance(term))
    finding.chats, finding.confirmed = len(chats), evidence.history.times[chats[-1]]
    return finding
