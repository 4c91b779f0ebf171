"""Findings that a later one puts an end to, though no value is said to give way to another."""

from collections import defaultdict

from palace.pipeline.facts.evidence.history import LIKELY_NAME
from palace.pipeline.facts.evidence.weighing import Evidence, Finding

_LATEST = 20


def link_denials(findings: list[Finding]) -> None:
    """Give a statement and its later denial ("not any more") one slot, so that the second ends the first."""
    affirmed: dict[str, list[Finding]] = defaultdict(list)
    plain = (f for f in findings if f.predicate in ("states", "prefers", "decided") and f.terms)
    for finding in sorted(plain, key=lambda finding: (finding.sentence.chat, finding.sentence.remark.turn)):
        kinds = finding.sentence.kinds
        if "negation" not in kinds:
            for term in finding.terms:
                affirmed[term].append(finding)
        elif "ceasing" in kinds:
            cues = (cue for cue in finding.sentence.cues if cue.kind == "ceasing")
            denied = {*finding.terms} - {term for cue in cues for term in finding.sentence.terms(cue.start, cue.end)}
            for older in (older for term in finding.terms for older in affirmed[term][-_LATEST:]):
                if older.subject == finding.subject and _is_denied({*older.terms}, denied):
                    older.slot = finding.slot = " ".join([finding.subject, *sorted(finding.terms)])
                    older.ousts = False


def _is_denied(older: set[str], denial: set[str]) -> bool:
    return older <= denial or (len(denial) > 1 and denial <= older)


def link_figures(findings: list[Finding]) -> None:
    """Give one slot to "the travel budget" and a later "the budget is now", and to two versions of one thing."""
    slots: dict[str, set[str]] = defaultdict(set)
    for finding in findings:
        sentence = finding.sentence
        if finding.predicate == "amount" and finding.slot:
            known = slots[measure := finding.slot.split()[-1]]
            if finding.slot == measure and len(known) == 1 and sentence.kinds & {"moved", "fresh"}:
                finding.slot = min(known)
            known.add(finding.slot)
        elif finding.predicate in ("states", "decided") and "negation" not in sentence.kinds:
            for found in sentence.language.matches("version", sentence.folded):
                if found["what"] in finding.statement and sentence.remark.text[found.start("name")].isupper():
                    finding.slot, finding.ousts = f"version {found['name']}", bool(sentence.kinds & {"change", "anew"})


def leave_employers(findings: list[Finding], evidence: Evidence) -> None:
    """A new job retires the name of the last employer, and so the post that was held there."""
    employer = ""
    for finding in findings:
        if finding.tag == "ME" and finding.predicate in ("role", "works_at"):
            sentence = finding.sentence
            spans = (found.span("name") for found in sentence.language.matches("employer", sentence.mask))
            named = (term for span in spans for term in sentence.terms(*span) if term in finding.terms)
            if name := next((term for term in named if evidence.history.nameness(term) >= LIKELY_NAME), ""):
                if finding.ousts and employer and employer not in finding.terms:
                    finding.retires = employer
                employer = name
