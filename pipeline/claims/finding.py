"""Every typed claim of a set of conversations, weighed for the wake-up file."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import exp

from palace.pipeline.claims.assertions import find_assertions
from palace.pipeline.claims.cast import PERSON
from palace.pipeline.claims.changes import POSSIBLE, find_changes
from palace.pipeline.claims.deadlines import find_deadlines
from palace.pipeline.claims.evidence import Evidence, Finding
from palace.pipeline.claims.people import find_people
from palace.pipeline.claims.phrases import find_phrases
from palace.pipeline.claims.projects import find_projects

_TAGS = {"prefers": "PREF", "decided": "DEC", "deadline": "NEXT"}
_PLAIN = {"states": 0.12, "mentions": 0.25}
"""The least weight at which each is kept."""


def find_all(evidence: Evidence) -> list[Finding]:
    changes, possible = find_changes(evidence)
    finders = (find_people, find_projects, find_assertions, find_phrases, find_deadlines)
    findings = [finding for find in finders for finding in find(evidence) if not finding.sentence.remark.triple]
    findings += _modelled(evidence)
    doubts = {change.old: (POSSIBLE / change.chance) ** 2 * 0.3 for change in possible}
    successors = {change.new for change in possible} | {
        change.terms[0] for change in changes if change.predicate == "replaces"
    }
    for finding in findings:
        if finding.tag != "ME" and finding.weight:
            finding.weight *= min(
                (doubts.get(term, 1.0) * _liveliness(term, finding, evidence) for term in finding.terms), default=1.0
            )
            finding.weight *= (
                0.1 if _is_overtaken(finding, evidence) else 1.0 if successors.isdisjoint(finding.terms) else 1.4
            )
    findings = _without_repeats(findings, changes)
    portrayed = {
        finding.subject
        for finding in findings
        if finding.tag == "TEAM" and finding.weight and finding.predicate != "associated_with"
    }
    for change in changes:
        if change.predicate == "replaces" and change.subject in portrayed:
            change.weight = 0.0  # who does the job now says more than who used to
    return findings + changes


def _modelled(evidence: Evidence) -> Iterator[Finding]:
    """The optional model's claims, as they are."""
    for sentence in evidence.sentences:
        if sentence.remark.triple:
            subject, predicate, value = sentence.remark.triple
            subject = evidence.speaker(sentence) if subject == "I" else evidence.cast.find(subject) or subject
            tag = _TAGS.get(predicate, "FACT")
            finding = Finding(
                sentence, tag, subject, predicate, value, sentence.remark.text, sentence.terms(0, len(sentence.folded))
            )
            finding.slot = predicate if predicate == "lives_in" else ""
            finding.due = next((when.seconds for when in sentence.dates if tag == "NEXT"), None)
            yield evidence.weigh(finding, 0.3, 0.9)


def _without_repeats(findings: list[Finding], changes: list[Finding]) -> list[Finding]:
    """A plain statement is kept only if nothing better says it: a typed claim, or two others on the same subject."""
    typed: dict[int, set[str]] = defaultdict(set)
    for finding in (*findings, *changes):
        if finding.predicate not in _PLAIN and finding.predicate != "associated_with":
            typed[id(finding.sentence)].update(finding.terms, [finding.retires])
    kept, subjects = [], Counter[str]()
    for finding in sorted(findings, key=lambda finding: -finding.weight):
        if finding.predicate in _PLAIN:
            told = sum(term in typed[id(finding.sentence)] for term in finding.terms) / len(finding.terms)
            if told > 0.5 or finding.weight < _PLAIN[finding.predicate] or subjects[finding.terms[0]] >= 3:
                continue
            subjects[finding.terms[0]] += 1
        kept.append(finding)
    return kept


def _liveliness(term: str, finding: Finding, evidence: Evidence) -> float:
    """From 0 to 1. A name that used to come up, and has stopped, may well be out of date though nobody said so."""
    chats = evidence.chats(term)
    if len(chats) < 2 or not (term.startswith(PERSON) or term[0].isdigit() or evidence.history.nameness(term)):
        return 1.0
    length = len(evidence.history.times)
    missed = (length - 1 - chats[-1]) * (len(chats) - 0.5) / (chats[-1] + 1)
    if term.startswith(PERSON) or finding.tag in ("PREF", "PROJ"):
        return min(1.0, exp(2.0 - missed) + 0.5 * (length < 25))
    return min(1.0, exp(0.7 - missed)) * (0.5 + 0.5 * min(1.0, 1.5 * (finding.sentence.chat + 1) / length))


def _is_overtaken(finding: Finding, evidence: Evidence) -> bool:
    """It gives a weekday or a figure, and the same thing is last spoken of with another."""
    for kind in (evidence.is_weekday, lambda term: term[0].isdigit()):
        values = {term for term in finding.terms if kind(term)}
        subjects = [term for term in finding.terms if term not in values and not term.startswith(PERSON)][:2]
        later = [
            (message.chat, said)
            for term in (subjects if values else ())
            for message in evidence.holding[term][-10:]
            for sentence in message.sentences
            if message.chat > finding.sentence.chat and term in (terms := sentence.terms(0, len(sentence.folded)))
            if (said := set(filter(kind, terms)))
        ]
        if later and values.isdisjoint(max(later, key=lambda pair: pair[0])[1]):
            return True
    return False
