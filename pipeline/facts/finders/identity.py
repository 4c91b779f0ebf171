"""Who the owner is, for the first line of the wake-up file."""

import re

from palace.pipeline.facts.evidence.history import LIKELY_NAME
from palace.pipeline.facts.evidence.weighing import Evidence, Finding
from palace.pipeline.facts.evidence.wording import word

_ASIDE = re.compile(r" ?[(（]([^,，()（）]{3,50})")
_WEIGHTS = {"role": 0.6, "introduction": 0.6, "work": 0.55, "trade": 0.22, "home": 0.3, "tenure": 0.0}
"""By frame, for a claim made once."""

_NAMED = 0.35


def as_identity(finding: Finding, frame: str, start: int, end: int, evidence: Evidence) -> Finding:
    """A claim about the owner, whose slot spans `start` to `end`. It takes in an aside, or the firm's name."""
    sentence, weight = finding.sentence, _WEIGHTS.get(frame, 0.1)
    finding.tag = "ME"
    if frame in ("home", "tenure"):
        return evidence.weigh(finding, weight, 0.6 * bool(weight))
    finding.statement = finding.object
    mask, forms = sentence.mask[start:end], sentence.language.forms
    aside = _ASIDE.match(sentence.mask, end)
    if aside and not sentence.clause_at(aside.start(1)).kinds & {"vague", "self", "third"}:
        finding.statement = forms["bracket"].format(finding.object, word(sentence, *aside.span(1), evidence.history))
        finding.terms += sentence.terms(*aside.span(1))
    elif (weight > 0.3 or frame == "trade") and (firm := _firm(finding, evidence)):
        finding.statement = forms["bracket"].format(finding.object, evidence.name(firm))
        finding.terms.append(firm)
    named = "N" in mask.rpartition("R")[2] or "W" in mask or frame == "work" or finding.statement != finding.object
    return evidence.weigh(finding, weight + _NAMED * (named and weight > 0.5), 0.6)


def _firm(finding: Finding, evidence: Evidence) -> str | None:
    """A name that the same message gives as the owner's firm or product, and the finding lacks."""
    for sentence in evidence.message(finding.sentence).sentences:
        for found in sentence.language.matches("firm", sentence.mask):
            names = [
                term for term in sentence.terms(*found.span("name")) if evidence.history.nameness(term) >= LIKELY_NAME
            ]
            if names and not {*names} & {*finding.terms}:
                return evidence.head(names[0])
    return None
