"""Claims that are a whole clause: decisions, plans, amounts and circumstances, and by way of `rules`, preferences."""

from collections.abc import Iterator
from typing import NamedTuple

from palace.pipeline.claims.language import CURRENCIES
from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.clauses import Clause, Parsed
from palace.pipeline.facts.evidence.history import LIKELY_NAME
from palace.pipeline.facts.evidence.lexicon import english_tag, is_noun, word_class
from palace.pipeline.facts.evidence.standalone import LONGEST, is_order, reason_for, soundness, state
from palace.pipeline.facts.evidence.weighing import Evidence, Finding
from palace.pipeline.facts.evidence.wording import cost, trim
from palace.pipeline.facts.finders.rules import find_rules, force

_WORTH_KEEPING = 0.12
_STANDS_ALONE = 0.3


class _Type(NamedTuple):
    tag: str
    predicate: str
    alone: float
    """Its weight if it is said once."""
    echoed: float
    """How much more it gains by being repeated."""


def find_assertions(evidence: Evidence) -> Iterator[Finding]:
    forces = {}
    for sentence in evidence.sentences:
        if sentence.remark.standing == "adopted":
            yield from _adopted(sentence, evidence)
            continue
        for clause in sentence.clauses:
            if (
                not clause.sure
                or "://" in clause.mask
                or "=" in clause.mask
                or (clause.days_ahead and "adoption" not in clause.kinds)
                or not clause.terms
            ):
                continue  # a day ahead makes it a deadline
            if sound := force(clause):
                forces[clause] = sound
            if sound < 0.65 and (kind := _classify(clause, evidence)):
                yield from _assertion(clause, kind, evidence)
    yield from find_rules(forces, evidence)


def _classify(clause: Clause, evidence: Evidence) -> _Type | None:
    kinds, sentence = clause.kinds, clause.sentence
    personal = bool(kinds & {"self", "kin"}) or sentence.person(clause.start, clause.end) is not None
    if {*clause.terms} == {PERSON + evidence.cast.subject}:
        return None  # a greeting or an introduction
    theirs = sentence.language.spaced and not kinds & {"self"} and "decision" not in clause.opening
    if "decision" in kinds and len(clause.terms) > 1 and not theirs:
        return _Type("DEC", "decided", 0.2, 0.7)
    if (
        "adoption" in kinds
        and not kinds & {"past", "third"}
        and any(evidence.kind(term) == "name" for term in clause.terms)
    ):
        return _Type("DEC", "decided", 0.25, 0.8)
    if (
        "measure" in kinds
        and clause.verb != "VBD"
        and not _lacks_subject(clause)
        and not clause.dates
        and any(sentence.language.matches("amount", clause.mask))
    ):
        return _Type("FACT", "amount", 0.2, 0.9)
    if "moved" in kinds and any(sign in clause.mask for sign in CURRENCIES):
        return _Type("FACT", "amount", 0.2, 0.9)
    if _lacks_subject(clause):
        return None
    if "standing" in kinds and not ("request" in kinds and is_order(clause)):
        return _Type(
            "FACT",
            "states",
            0.3 if "ailment" in kinds and personal else 0.2 if personal else 0.05,
            0.8 if personal else 0.55,
        )
    if "plan" in kinds and "self" in kinds and (evidence.brevity or max(map(evidence.importance, clause.terms)) > 0.1):
        return _Type("NEXT", "plans", 0.13, 0.2)
    if is_order(clause) or ("request" in kinds and "self" in kinds and not sentence.remark.speaker):
        return None
    if sentence.remark.standing == "instructed":
        return _Type("FACT", "states", 0.4, 0.6)
    return _plain(clause, personal, evidence)


def _lacks_subject(clause: Clause) -> bool:
    """As "3% of sales" does, and the last clause of "Ann, who runs sales, has agreed"."""
    start, _ = trim(clause.sentence, clause.start, clause.end, speaker=False)
    first, _, rest = clause.sentence.mask[start : clause.end].partition(" ")
    if first.endswith("%") and not clause.verb and english_tag(rest.partition(" ")[0]) == "IN":
        return True
    return english_tag(first) in ("VBZ", "WP") and clause.sentence.remark.standing != "instructed"


def _plain(clause: Clause, personal: bool, evidence: Evidence) -> _Type | None:
    """A clause with no cue is a fact only if it is about somebody or gives a value, and others bear it out."""
    values = {evidence.kind(term) for term in clause.terms if not 0 < evidence.history.nameness(term) < LIKELY_NAME}
    if clause.mask[0].isdigit() and not clause.verb:
        return None  # a figure, but not of what
    for kind in sorted(values & {"weekday", "figure"}):
        if _has_such_values(clause, kind, evidence):
            return _Type("FACT", "states", 0.2, 0.9)
    if "weekday" in values or (clause.sentence.language.spaced and not clause.verb and "subject" not in clause.kinds):
        return None
    if PERSON + evidence.cast.subject in clause.terms:
        return None
    if "kin" in clause.kinds:
        return _Type("FACT", "states", 0.05, 0.8)
    named = "name" in values
    return _Type(
        "FACT", "states", personal * max(0.2 * evidence.brevity, 0.13 * named), 0.35 if personal or named else 0.15
    )


def _has_such_values(clause: Clause, kind: str, evidence: Evidence) -> bool:
    """What the clause is about is given a weekday, or a recurring figure, in another chat too."""
    values = [term for term in clause.terms if evidence.kind(term) == kind and len(evidence.chats(term)) > 1]
    subjects = [term for term in clause.terms if not evidence.kind(term) and evidence.importance(term) > 0.08]
    return bool(values) and any(
        term in other.terms
        and any(evidence.kind(one) == kind and (kind == "weekday" or one in values) for one in other.terms)
        for term in subjects
        for message in evidence.holding[term][-10:]
        if message.chat != clause.sentence.chat
        for sentence in message.sentences
        for other in sentence.clauses
    )


def _assertion(clause: Clause, kind: _Type, evidence: Evidence) -> Iterator[Finding]:
    sentence, terms = clause.sentence, clause.terms
    share = soundness(clause) * (1.0 if evidence.by_owner(sentence) else 0.7)
    share *= _lasting(clause) if kind.tag == "FACT" else 1.0
    if len(terms) == 1:
        share *= 0.7 if clause.kinds & {"self", "ailment", "measure"} else 0.15
    most = kind.alone + kind.echoed * (0.4 + 0.6 * max(map(evidence.importance, terms)))
    if most * share < _WORTH_KEEPING or share < _STANDS_ALONE:
        return
    finding = Finding(sentence, kind.tag, evidence.speaker(sentence), kind.predicate, "", "", terms)
    evidence.weigh(finding, kind.alone * share, kind.echoed * share)
    finding.object = finding.statement = state(clause, evidence) if finding.weight >= _WORTH_KEEPING else ""
    if finding.statement and cost(finding.statement) <= LONGEST:
        finding.reason = reason_for(clause, evidence) if kind.tag == "DEC" else ""
        finding.slot = _amount_slot(clause) if kind.predicate == "amount" else ""
        yield finding


def _lasting(clause: Clause) -> float:
    """From 0 to 1: a state counts for more than an episode or a complaint."""
    kinds = clause.kinds
    share = 0.4 if "trouble" in kinds else 1.0
    if kinds & {"standing", "measure"}:
        return share
    if not clause.sentence.language.spaced:
        return share * (0.6 if "done" in kinds else 0.85)
    tags = {english_tag(unit) for unit in clause.mask.split()}
    return share * (1.0 if clause.verb in ("VBZ", "VBP", "VB", "") and not tags & {"VBD", "VBN"} else 0.6)


def _amount_slot(clause: Clause) -> str:
    """The measure and the noun before it, as in "travel budget"; failing that, what the clause is about."""
    sentence = clause.sentence
    cue = next((cue for cue in clause.cues if cue.kind == "measure"), None)
    if cue is None:
        return " ".join(term for term in clause.terms if not term[0].isdigit())
    before = [w.term for w in sentence.words if cue.start - 1 <= w.end <= cue.start and word_class(w.term) != "verb"]
    before = [term for term in before if "fresh" not in sentence.language.kinds(term)]
    return " ".join([*before, sentence.folded[cue.start : cue.end]])


def _adopted(sentence: Parsed, evidence: Evidence) -> Iterator[Finding]:
    found = next(sentence.language.matches("proposal", sentence.folded), None)
    start = found.start("what") if found else 0
    clause = sentence.clause_at(start)
    text, terms = state(clause, evidence, start), sentence.terms(start, clause.end)
    vague = any(cue.kind == "vague" and cue.start >= start for cue in clause.cues)
    concrete = any(
        evidence.kind(term) == "name" or is_noun(evidence.history.word(term)) for term in terms if not term[0].isdigit()
    )
    named = text[:1].isupper() and len(terms) < 3 and not found
    if text and (concrete or named) and not vague and not clause.days_ahead and cost(text) <= LONGEST:
        label = _asked_about(sentence, evidence) if len(terms) < 3 and not found else ""
        statement = sentence.language.forms["said_by"].format(label, text) if label else text
        finding = Finding(sentence, "DEC", evidence.speaker(sentence), "decided", text, statement, terms)
        finding.reason = reason_for(clause, evidence)
        yield evidence.weigh(finding, 0.2, 0.6)


def _asked_about(answer: Parsed, evidence: Evidence) -> str:
    """What a bare option is an answer to: "queue", after "which queue should we use?"."""
    message = evidence.messages.get((answer.chat, answer.remark.turn - 1))
    for sentence in reversed(message.sentences if message else []):
        if found := next(sentence.language.matches("choice", sentence.folded), None):
            return sentence.remark.text[slice(*found.span("what"))]
    return ""
