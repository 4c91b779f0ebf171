"""Keeping what may be out of date out of the wake-up file, even where no change could be stated."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.history import LIKELY_NAME
from palace.pipeline.facts.evidence.weighing import Evidence, Finding

_DOUBTFUL = {"FACT": 0.09, "TOPIC": 0.09, "DEC": 0.09, "PROJ": 0.55}
_PROBABLE = 0.75
"""At this chance of being out of date, a value keeps half its claim on the file: in a plain fact, and in any other."""


def discount(findings: list[Finding], outdated: Mapping[str, float], evidence: Evidence) -> None:
    """Lower each finding's weight by the chance that a value in it no longer holds."""
    for finding in findings:
        if finding.weight:
            chance = max((outdated.get(term, 0.0) for term in finding.terms), default=0.0)
            if (
                chance < 1
                and finding.tag in ("NEXT", "PREF", "TEAM")
                and finding.sentence.chat > 0.6 * len(evidence.history.times)
            ):
                chance = 0.0  # it is lately asserted
            finding.weight /= (
                1
                + (
                    chance
                    / (
                        0.45
                        if finding.predicate == "mentions"
                        and "standing" in finding.sentence.kinds
                        and len(finding.terms) > 1
                        else _DOUBTFUL.get(finding.tag, _PROBABLE)
                    )
                )
                ** 6
            )
            if finding.predicate in ("states", "mentions"):
                finding.weight *= 0.6 + 0.4 * min(1.0, 1.5 * (finding.sentence.chat + 1) / len(evidence.history.times))
            finding.weight *= 0.05 if _is_overtaken(finding, evidence) else 1.0


def without_outdated(findings: Iterable[Finding], outdated: Mapping[str, float], evidence: Evidence) -> list[Finding]:
    """Who somebody is outlasts where they were: each such finding again, less the name that may have changed."""
    shorter = []
    for finding in findings:
        stale = [
            term
            for term in finding.terms
            if outdated.get(term, 0.0) > 0.5
            and evidence.history.nameness(term) >= LIKELY_NAME
            and not term.startswith(PERSON)
        ]
        if finding.tag not in ("ME", "TEAM", "PROJ") or len(stale) != 1 or finding.subject == evidence.name(stale[0]):
            continue
        language, name = finding.sentence.language, evidence.name(stale[0])
        statement, what = (language.without(name, text) for text in (finding.statement, finding.object))
        if what and name.casefold() not in statement.casefold():
            terms = [term for term in finding.terms if term != stale[0]]
            shorter.append(replace(finding, statement=statement, object=what, terms=terms, weight=0.9 * finding.weight))
    return shorter


def _is_overtaken(finding: Finding, evidence: Evidence) -> bool:
    """It gives a weekday or a figure, and the same thing is last spoken of with another."""
    subjects = [term for term in finding.terms if evidence.kind(term) not in ("weekday", "figure", "person")]
    for kind in ("weekday", "figure"):
        values = {term for term in finding.terms if evidence.kind(term) == kind}
        for subject in sorted(subjects, key=lambda term: -evidence.importance(term))[:2] if values else ():
            later = [message for message in evidence.holding[subject][-10:] if message.chat > finding.sentence.chat]
            said = [{t for t in m.terms if evidence.kind(t) == kind and len(evidence.chats(t)) > 1} for m in later]
            if (last := next(filter(None, reversed(said)), None)) and values.isdisjoint(last):
                return True
    return False
