"""Every typed claim of a set of conversations, weighed for the wake-up file."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from palace.pipeline.facts.currency import discount, without_outdated
from palace.pipeline.facts.endings import leave_employers, link_denials, link_figures
from palace.pipeline.facts.evidence.clauses import Parsed
from palace.pipeline.facts.evidence.weighing import Evidence, Finding
from palace.pipeline.facts.finders.assertions import find_assertions
from palace.pipeline.facts.finders.changes import find_changes
from palace.pipeline.facts.finders.deadlines import find_deadlines
from palace.pipeline.facts.finders.glosses import find_glosses
from palace.pipeline.facts.finders.people import find_people, portray
from palace.pipeline.facts.finders.phrases import find_phrases
from palace.pipeline.facts.finders.projects import find_projects
from palace.pipeline.facts.judging.forest import Judge, fitted
from palace.pipeline.facts.judging.terms import Terms
from palace.pipeline.facts.judging.verdicts import reweigh

_FINDERS = (find_people, find_projects, find_assertions, find_phrases, find_deadlines, find_glosses)
_TAGS = {"prefers": "PREF", "decided": "DEC", "deadline": "NEXT"}
_PLAIN = {"states": 0.12, "mentions": 0.18, "associated_with": 0.1}
"""The least weight at which a claim of no definite type is kept."""

_PASSING = {"states": 0.22, "prefers": 0.22, "deadline": 0.2}
"""The least weight in a long history, where a remark in passing finds some echo by chance."""

_ON_ONE_SUBJECT = 3


def find_all(evidence: Evidence, judge: Judge = fitted) -> list[Finding]:
    terms = Terms(evidence, judge)
    changes, outdated = find_changes(evidence, terms, judge)
    findings = [finding for find in _FINDERS for finding in find(evidence) if not finding.sentence.remark.triple]
    findings = _without_passing(findings, evidence)
    leave_employers(findings, evidence)
    findings += [*_modelled(evidence), *without_outdated(findings, outdated, evidence)]
    link_figures(findings)
    link_denials(findings)
    portray(findings, evidence)
    discount(findings, outdated, evidence)
    described = {finding.terms[0] for finding in findings if finding.predicate == "role" and finding.weight > 0.2}
    for change in changes:
        if change.retires and change.terms and change.terms[0] in described:
            change.weight = 0.0  # who does the job now says more than who used to
    return reweigh(_without_repeats(findings, changes, evidence) + changes, terms, outdated, evidence, judge)


def _modelled(evidence: Evidence) -> Iterator[Finding]:
    """The optional model's claims, as they are."""
    for sentence in evidence.sentences:
        if sentence.remark.triple:
            subject, predicate, value = sentence.remark.triple
            subject = evidence.speaker(sentence) if subject == "I" else evidence.cast.find(subject) or subject
            tag, terms = _TAGS.get(predicate, "FACT"), sentence.terms(0, len(sentence.folded))
            finding = Finding(sentence, tag, subject, predicate, value, sentence.remark.text, terms)
            finding.slot = predicate if predicate == "lives_in" else ""
            finding.due = next((when.seconds for when in sentence.dates if tag == "NEXT"), None)
            yield evidence.weigh(finding, 0.3, 0.9)


def _without_passing(findings: list[Finding], evidence: Evidence) -> list[Finding]:
    """A weak claim stays if it is a day that was moved, or is said of all of a kind and is often borne out."""
    days = Counter(finding.slot for finding in findings if finding.predicate in ("deadline", "ended"))
    return [
        finding
        for finding in findings
        if finding.weight >= _PASSING.get(finding.predicate, 0.0) * (1 - evidence.brevity)
        or (finding.slot and days[finding.slot] > 1)
        or (finding.chats > 3 and "universal" in finding.sentence.kinds)
    ]


def _without_repeats(findings: list[Finding], changes: list[Finding], evidence: Evidence) -> list[Finding]:
    """A plain statement is kept only if nothing better says it: a typed claim, or others on the same subject."""
    typed: dict[Parsed, set[str]] = defaultdict(set)
    for finding in (*findings, *changes):
        if finding.predicate not in _PLAIN:
            typed[finding.sentence].update(finding.terms, [finding.retires])
    changed = {
        finding.sentence for finding in (*findings, *changes) if finding.retires or finding.predicate == "lives_in"
    }
    retired = {(change.sentence, change.retires) for change in changes}
    kept, subjects = [], Counter[str]()
    for finding in findings:
        if finding.predicate == "relation":  # a relative who has a name is not a topic as well
            subjects.update(dict.fromkeys(finding.terms[1:2], _ON_ONE_SUBJECT))
        if finding.predicate == "amount" and finding.weight > _PLAIN["mentions"]:  # nor is a figure that is explained
            subjects.update({term: _ON_ONE_SUBJECT for term in finding.terms if term[0].isdigit()})
    for finding in sorted(findings, key=lambda finding: -finding.weight):
        if finding.predicate == "decided" and finding.sentence in changed:
            continue
        if finding.predicate == "prefers" and any((finding.sentence, term) in retired for term in finding.terms):
            continue
        if finding.predicate in _PLAIN and finding.terms:
            told = (
                finding.predicate != "associated_with"
                and "ailment" not in finding.sentence.kinds
                and finding.statement != evidence.name(finding.terms[0])
                and 2 * len(typed[finding.sentence].intersection(finding.terms)) >= len(finding.terms)
            )
            if told or finding.weight < _PLAIN[finding.predicate] or subjects[finding.terms[0]] >= _ON_ONE_SUBJECT:
                continue
            subjects[finding.terms[0]] += 1
        kept.append(finding)
    return kept
