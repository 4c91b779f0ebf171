"""Claims that are a whole clause: rules and tastes, decisions, plans, amounts and circumstances."""

from collections.abc import Iterator

from palace.pipeline.claims.cast import PERSON
from palace.pipeline.claims.clauses import Clause, Parsed
from palace.pipeline.claims.dates import When
from palace.pipeline.claims.evidence import Evidence, Finding
from palace.pipeline.claims.history import NAME
from palace.pipeline.claims.lexicon import english_tag, word_class
from palace.pipeline.claims.rules import Rules, is_order
from palace.pipeline.claims.wording import cost, shorten, trim, word

_SHORT = 8
_LONGEST = 26
"""Tokens."""

_WORTH_KEEPING = 0.12
_STANDS_ALONE = 0.3
_FLAWS = {"vague": 0.4, "third": 0.45, "addressee": 0.6, "past": 0.4, "passing": 0.35}
"""What is left of a clause's weight if it leans on its context, or is about one moment."""


def find_assertions(evidence: Evidence) -> Iterator[Finding]:
    clauses = [
        clause
        for sentence in evidence.sentences
        if sentence.remark.standing != "adopted"
        for clause in sentence.clauses
        if clause.sure
        and "://" not in clause.mask
        and not any(_is_ahead(when, sentence) for when in clause.dates)  # that makes it a deadline
    ]
    rules = Rules(clauses, evidence)
    yield from filter(None, (_assertion(clause, rules, evidence) for clause in clauses))
    for sentence in evidence.sentences:
        if sentence.remark.standing == "adopted":
            yield from _adopted(sentence, evidence)


def _is_ahead(when: When, sentence: Parsed) -> bool:
    return when.seconds > (sentence.remark.time or 0) and when.precision != "year"


def state(clause: Clause, evidence: Evidence) -> str:
    """The clause as a statement. The owner is its implied subject; anybody else who says "I" is named."""
    sentence = clause.sentence
    mine = evidence.by_owner(sentence)
    start, end = trim(sentence, clause.start, clause.end)
    text = word(sentence, start, _telling_end(sentence, start, end, evidence), evidence.history)
    singular = any(cue.kind == "self" and sentence.folded[cue.start : cue.end] not in _PLURAL for cue in clause.cues)
    if text and singular and not mine:
        return sentence.language.forms["said_by"].format(evidence.cast.short(evidence.speaker(sentence)), text)
    return text


_PLURAL = ("we", "we've", "weve", "our", "ours", "us", "我们", "咱们", "咱")


def _telling_end(sentence: Parsed, start: int, end: int, evidence: Evidence) -> int:
    """A long clause may lose a trailing phrase that holds nothing of importance, if that phrase limits nothing."""
    units = [unit for unit in sentence.units if start <= unit[0] < end]
    limits = [
        cue.end
        for cue in sentence.cues
        if cue.kind in ("limit", "ban", "habit", "standing") and start <= cue.start < end
    ]
    if (
        len(units) <= _SHORT
        or not sentence.language.spaced
        or any(c.kind in ("limit", "ban") for c in sentence.cues if start <= c.start < end)
    ):
        return end
    telling = [w.end for w in sentence.words if start <= w.start < end and evidence.importance(w.term) >= 0.2]
    keep = max([*telling, *limits, units[4][1]])
    cuts = (
        at
        for at, unit in enumerate(units)
        if unit[0] > keep and english_tag(unit[2]) in ("IN", "CC", "WDT", "WP", "WRB")
    )
    return next((units[at - 1][1] for at in cuts if english_tag(units[at - 1][2])[:2] in ("NN", "")), end)


def soundness(clause: Clause) -> float:
    """From 0 to 1: how well the clause would stand alone, and stay true."""
    start, end = trim(clause.sentence, clause.start, clause.end)
    inside = [cue for cue in clause.cues if start <= cue.start and cue.end <= end]
    kinds, share = {cue.kind for cue in inside}, 1.0
    if "vague" in kinds and len(clause.terms) > 2 and all(cue.start > start for cue in inside if cue.kind == "vague"):
        kinds, share = kinds - {"vague"}, 0.7  # what it refers to may well be in the clause
    for kind in kinds & _FLAWS.keys():
        share *= _FLAWS[kind] if not (kind == "third" and _names_somebody(clause)) else 0.9
    return round(share, 6)


def reason_for(clause: Clause, evidence: Evidence) -> str:
    sentence = clause.sentence
    for cue in sentence.cues:
        if cue.kind == "reason" and cue.start >= clause.start:
            return word(sentence, *trim(sentence, cue.end, sentence.clause_at(cue.end + 1).end), evidence.history)
    return ""


def _names_somebody(clause: Clause) -> bool:
    pronoun = min(cue.start for cue in clause.cues if cue.kind == "third")
    return "K" in clause.sentence.mask[clause.start : pronoun] or any(
        term.startswith(PERSON) for term in clause.sentence.terms(clause.start, pronoun)
    )


def _assertion(clause: Clause, rules: Rules, evidence: Evidence) -> Finding | None:
    sentence, terms = clause.sentence, clause.terms
    if not terms:
        return None
    tag, predicate, alone, echoed = _classify(clause, rules, evidence)
    share = soundness(clause) * (1.0 if evidence.by_owner(sentence) else 0.7)
    share *= _lasting(clause) if tag == "FACT" else 0.5 if "trouble" in clause.kinds else 1.0
    if len(terms) == 1:
        share *= 0.9 if tag == "PREF" else 0.6 if "self" in clause.kinds else 0.15
    if (
        alone + echoed * (0.4 + 0.6 * max(map(evidence.importance, terms)))
    ) * share < _WORTH_KEEPING or share < _STANDS_ALONE:
        return None
    subject = evidence.speaker(sentence)
    finding = evidence.weigh(Finding(sentence, tag, subject, predicate, "", "", terms), alone * share, echoed * share)
    if finding.weight < _WORTH_KEEPING:
        return None
    finding.object = finding.statement = state(clause, evidence)
    if not finding.statement or cost(finding.statement) > _LONGEST:
        return None
    if tag == "PREF" and finding.weight > 0.3:
        _extend(finding, clause, evidence)
    if predicate in ("decided", "prefers"):
        finding.reason = reason_for(clause, evidence)
    if predicate == "amount":
        finding.slot = _amount_slot(clause, finding)
    return finding


def _lasting(clause: Clause) -> float:
    """From 0 to 1: a state counts for more than an episode, a complaint or a fragment with no verb."""
    sentence, kinds = clause.sentence, clause.kinds
    share = 0.4 if "trouble" in kinds else 1.0
    if kinds & {"standing", "measure"}:
        return share
    if not sentence.language.spaced:
        return share * (0.6 if "done" in kinds else 0.85)
    verb = clause.verb
    return share * (1.0 if verb in ("VBZ", "VBP", "VB") or "subject" in kinds and not verb else 0.6)


def _classify(clause: Clause, rules: Rules, evidence: Evidence) -> tuple[str, str, float, float]:
    """Its tag and predicate, its weight if said once, and how much more it gains by being repeated."""
    kinds, sentence = clause.kinds, clause.sentence
    if force := rules.force.get(clause):
        restated = min(1.0, rules.restated(clause)) ** 0.5
        concrete = "style" in kinds or any(word_class(evidence.history.word(term)) != "verb" for term in clause.terms)
        sure = max(force**2, restated * force**0.5) * (1.0 if concrete else 0.3)
        return "PREF", "prefers", 0.42 * force**2 * sure + 0.45 * restated * sure, 0.8 * sure
    if "decision" in kinds and len(clause.terms) > 1:
        return "DEC", "decided", 0.2, 0.7
    if (
        "measure" in kinds
        and clause.verb != "VBD"
        and any(sentence.language.matches("amount", clause.mask))
        and not clause.dates
    ):
        return "FACT", "amount", 0.2, 0.9
    personal = bool(kinds & {"self", "kin"}) or any(term.startswith(PERSON) for term in clause.terms)
    if "standing" in kinds:
        return "FACT", "states", 0.2 if personal else 0.05, 0.9
    if "plan" in kinds and ("self" in kinds or "plan" in sentence.kinds and is_order(clause)):
        return "NEXT", "plans", 0.13, 0.2
    if is_order(clause) or ("request" in kinds and sentence.remark.speaker == "" and "self" in kinds):
        return "FACT", "states", 0.0, 0.0
    if sentence.remark.standing == "instructed":
        return "FACT", "states", 0.4, 0.6
    named = any(evidence.history.nameness(term) == NAME for term in clause.terms)
    return "FACT", "states", 0.13 * (personal and named), 0.9 if "kin" in kinds else 0.65 if personal or named else 0.5


def _extend(finding: Finding, clause: Clause, evidence: Evidence) -> None:
    """Add a nearby clause of the message, if other conversations say the two things together as well."""
    clauses = [other for sentence in evidence.message(clause.sentence).sentences for other in sentence.clauses]
    at = clauses.index(clause)
    best, best_gain = None, 0.4
    for other in clauses[max(0, at - 2) : at + 5] if finding.chats > 1 else ():
        added = [term for term in other.terms if term not in finding.terms]
        if (
            not added
            or not other.sure
            or other.dates
            or soundness(other) < 0.8
            or any(evidence.history.nameness(t) == NAME for t in added)
        ):
            continue
        together = {
            term
            for message in evidence.holding[finding.terms[0]][-20:]
            if message.chat != clause.sentence.chat
            for term in added
            if term in message.terms
        }
        explains = bool(other.kinds & {"standing", "reason"})
        text = state(other, evidence) if together or explains else ""
        gain = (sum(evidence.rarity(term) for term in sorted(together)) + 2.5 * explains) / (cost(text) + 2)
        if text and gain > best_gain and cost(text) + cost(finding.statement) <= 15:
            best, best_gain = (other, text, added), gain
    if best:
        other, text, added = best
        finding.statement = clause.sentence.language.forms["bracket"].format(finding.statement, text)
        finding.terms += added
        finding.weight *= 1 + 2 * best_gain


def _amount_slot(clause: Clause, finding: Finding) -> str:
    """The measure and the noun before it, as in "travel budget"."""
    sentence = clause.sentence
    cue = next(cue for cue in clause.cues if cue.kind == "measure")
    before = [w.term for w in sentence.words if cue.start - 1 <= w.end <= cue.start and word_class(w.term) != "verb"]
    return " ".join([*before, *sentence.terms(cue.start, cue.end)]) or finding.terms[0]


def _adopted(sentence: Parsed, evidence: Evidence) -> Iterator[Finding]:
    found = next(sentence.language.matches("proposal", sentence.folded), None)
    start = found.start("what") if found else 0
    clause = sentence.clause_at(start)
    start, end = trim(sentence, start, clause.end)
    text, terms = word(sentence, start, shorten(sentence, start, end, 14), evidence.history), sentence.terms(start, end)
    if all(term[0].isdigit() for term in terms) or cost(text) > _LONGEST or any(c.kind == "vague" and start <= c.start < end for c in clause.cues):
        return
    if sentence.remark.speaker and found and " i " in f" {found[0][: start - found.start()]}":
        text = sentence.language.forms["said_by"].format(evidence.cast.short(evidence.speaker(sentence)), text)
    finding = Finding(sentence, "DEC", evidence.speaker(sentence), "decided", text, text, terms)
    finding.reason = reason_for(clause, evidence)
    yield evidence.weigh(finding, 0.2, 0.6)
