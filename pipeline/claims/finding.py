"""Every typed claim of a set of conversations, weighed for the wake-up file."""

from math import exp

from palace.pipeline.claims.assertions import find_assertions
from palace.pipeline.claims.cast import PERSON
from palace.pipeline.claims.changes import find_changes
from palace.pipeline.claims.deadlines import find_deadlines
from palace.pipeline.claims.evidence import Evidence, Finding
from palace.pipeline.claims.people import find_people
from palace.pipeline.claims.projects import find_projects


def find_all(evidence: Evidence) -> list[Finding]:
    changes, doubtful = find_changes(evidence)
    findings = [*find_people(evidence), *find_projects(evidence), *find_assertions(evidence), *find_deadlines(evidence)]
    successors = {*doubtful.values(), *(change.terms[0] for change in changes if change.predicate == "replaces")}
    for finding in findings:
        if finding.tag != "ME" and not doubtful.keys().isdisjoint(finding.terms):
            finding.weight = 0.0
        elif not successors.isdisjoint(finding.terms):
            finding.weight *= 1.5
        finding.weight *= min((_liveliness(term, finding, evidence) for term in finding.terms), default=1.0)
    portrayed = {finding.subject for finding in findings if finding.tag == "TEAM" and finding.weight}
    for change in changes:
        if change.predicate == "replaces" and change.subject in portrayed:
            change.weight = 0.0  # who does the job now says more than who used to
    return findings + changes


def _liveliness(term: str, finding: Finding, evidence: Evidence) -> float:
    """From 0 to 1. A name that used to come up, and has stopped, may well be out of date though nobody said so."""
    chats = evidence.chats(term)
    if len(chats) < 2 or finding.tag == "ME" or not (term.startswith(PERSON) or evidence.history.nameness(term)):
        return 1.0
    silent = len(evidence.history.times) - 1 - chats[-1]
    missed = silent * (len(chats) - 0.5) / (chats[-1] + 1)
    allowed = 2.0 if term.startswith(PERSON) or finding.tag == "PREF" else 0.7
    return min(1.0, exp(allowed - missed))
