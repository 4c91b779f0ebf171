"""Keeping what may be out of date out of the wake-up file, even where no change could be stated."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from palace.pipeline.facts.evidence.history import LIKELY_NAME
from palace.pipeline.facts.evidence.weighing import Evidence, Finding

_TOLERANCE = {
    "FACT": 0.06,
    "TOPIC": 0.09,
    "DEC": 0.09,
    "PROJ": 0.55,
    "ME": 0.75,
    "TEAM": 0.75,
    "PREF": 0.35,
    "NEXT": 0.6,
}
"""By line: at this chance that a value in it is out of date, a finding keeps half its weight; above, little."""

_LATELY = 0.6
"""The share of the history after which a role is taken at its word, and before which a plain statement fades."""


def discount(findings: Iterable[Finding], outdated: Mapping[str, float], evidence: Evidence) -> None:
    """Lower each finding's weight by the chance that it no longer holds."""
    for finding in filter(lambda finding: finding.weight, findings):
        terms = [
            term
            for term in finding.terms
            if finding.tag != "NEXT" or evidence.kind(term) != "person" or outdated.get(term, 0) > 0.95
        ]
        chance = max((outdated.get(term, 0.0) for term in terms), default=0.0)
        position = (finding.sentence.chat + 1) / len(evidence.history.times)
        if chance > 0.95 or position <= _LATELY or finding.tag != "TEAM":
            finding.weight /= (
                1
                + (chance / _TOLERANCE["FACT" if finding.predicate == "lives_in" and chance > 0.3 else finding.tag])
                ** 6
            )
        if finding.predicate in ("states", "mentions"):
            finding.weight *= 0.4 + 0.6 * min(1.0, position / _LATELY)
        if _is_overtaken(finding, evidence) or (position < 0.9 and _is_dated(finding)):
            finding.weight = 0.0


def without_outdated(
    findings: Iterable[Finding], outdated: Mapping[str, float], evidence: Evidence
) -> Iterator[Finding]:
    """Who somebody is outlasts where they were: each such finding again, less the name that may have changed."""
    for finding in findings:
        if finding.predicate not in ("role", "works_at", "works_on", "is"):
            continue
        stale = [t for t in finding.terms if outdated.get(t, 0) > 0.5 and evidence.history.nameness(t) >= LIKELY_NAME]
        if len(stale) != 1 or finding.subject == (name := evidence.name(stale[0])):
            continue
        statement, what = (
            finding.sentence.language.without(name, text) for text in (finding.statement, finding.object)
        )
        terms = [term for term in finding.terms if term != stale[0]]
        if name.casefold() not in statement.casefold() and (finding.predicate == "role" or len(terms) > 1):
            yield replace(finding, statement=statement, object=what, terms=terms, weight=0.7 * finding.weight)


def _is_dated(finding: Finding) -> bool:
    """A decision or circumstance that names a day or a month belongs to that time."""
    sentence = finding.sentence
    written = (
        text for when in sentence.dates for text in (when.written(), sentence.remark.text[when.start : when.end])
    )
    return finding.predicate in ("decided", "states") and any(text in finding.statement for text in written)


def _is_overtaken(finding: Finding, evidence: Evidence) -> bool:
    """It gives a weekday or a figure, and the same thing is last spoken of with another."""
    subjects = [term for term in finding.terms if evidence.kind(term) not in ("weekday", "figure", "person")]
    for kind in ("weekday", "figure"):
        values = {term for term in finding.terms if evidence.kind(term) == kind}
        for subject in sorted(subjects, key=lambda term: -evidence.importance(term))[:2] if values else ():
            for message in reversed(evidence.holding[subject][-10:]):
                changed = any(sentence.kinds & {"moved", "change"} for sentence in message.sentences)
                said = {
                    t for t in message.terms if evidence.kind(t) == kind and (changed or len(evidence.chats(t)) > 1)
                }
                if said and message.chat > finding.sentence.chat:
                    last = [w.term for sentence in message.sentences for w in sentence.words if w.term in said][-1:]
                    if values.isdisjoint(last if changed else said):
                        return True
                    break
    return False
