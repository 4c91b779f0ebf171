"""Making a clause stand alone, and judging how well it does."""

from palace.pipeline.facts.evidence.clauses import Clause, Parsed
from palace.pipeline.facts.evidence.lexicon import english_tag
from palace.pipeline.facts.evidence.weighing import Evidence
from palace.pipeline.facts.evidence.wording import trim, word

LONGEST = 26
"""The tokens of a statement."""

_SHORT = 8
_FLAWS = {"vague": 0.4, "third": 0.25, "addressee": 0.6, "past": 0.4, "passing": 0.35}
"""What is left of a clause's weight if it leans on its context, or is about one moment."""


def state(clause: Clause, evidence: Evidence, start: int | None = None) -> str:
    """The clause as a statement. The owner is its implied subject; anybody else who says "I" is named."""
    sentence = clause.sentence
    start, end = trim(sentence, clause.start if start is None else start, clause.end)
    text = word(sentence, start, _telling_end(sentence, start, end, evidence), evidence.history)
    plural = {cue.start for cue in clause.cues if cue.kind == "plural"}
    singular = any(cue.kind == "self" and cue.start not in plural for cue in clause.cues)
    if text and singular and not evidence.by_owner(sentence):
        return sentence.language.forms["said_by"].format(evidence.cast.short(evidence.speaker(sentence)), text)
    return text


def soundness(clause: Clause) -> float:
    """From 0 to 1: how well the clause would be understood alone, and stay true."""
    start, end = trim(clause.sentence, clause.start, clause.end)
    share, seen = 1.0, set()
    for kind, left, right in clause.cues:
        if kind in _FLAWS and kind not in seen and start <= left and right <= end:
            seen.add(kind)
            share *= max(_FLAWS[kind], 0.75 * _has_antecedent(clause, kind, left))
    leans = any(cue.kind == "relative" and cue.end == end for cue in clause.cues)
    return share * (_FLAWS["vague"] if leans else 1.0)


def is_order(clause: Clause) -> bool:
    """It opens with a bare verb, or with a word of request."""
    sentence = clause.sentence
    start, _ = trim(sentence, clause.start, clause.end, speaker=False)
    first = next((unit for left, _, unit in sentence.units if left >= start), "")
    asks = any(
        (kind == "request" and left == start) or (kind == "please" and left < start) for kind, left, _ in clause.cues
    )
    return asks or english_tag(first) == "VB"


def reason_for(clause: Clause, evidence: Evidence) -> str:
    sentence = clause.sentence
    cues = [cue for cue in sentence.cues if cue.kind == "reason" and cue.start >= clause.start]
    if not cues:
        return ""
    start = max(cue.end for cue in cues if cue.start == cues[0].start)
    return word(sentence, *trim(sentence, start, sentence.clause_at(start + 1).end), evidence.history)


def _has_antecedent(clause: Clause, kind: str, position: int) -> bool:
    """What a pronoun stands for may well be in the clause."""
    sentence = clause.sentence
    if kind == "third":
        return "K" in sentence.mask[clause.start : position] or sentence.person(clause.start, position) is not None
    return kind == "vague" and len(clause.terms) > 2 and bool(sentence.terms(clause.start, position))


def _telling_end(sentence: Parsed, start: int, end: int, evidence: Evidence) -> int:
    """A long clause may lose a trailing phrase that holds nothing of importance, unless anything in it sets a limit."""
    units = [unit for unit in sentence.units if start <= unit[0] < end]
    cues = [cue for cue in sentence.cues if start <= cue.start < end]
    if len(units) <= _SHORT or not sentence.language.spaced or any(cue.kind in ("limit", "ban") for cue in cues):
        return end
    telling = [w.end for w in sentence.words if start <= w.start < end and evidence.importance(w.term) >= 0.2]
    keep = max([units[4][1], *telling, *(cue.end for cue in cues if cue.kind in ("habit", "standing"))])
    for at, (left, _, unit) in enumerate(units):
        after_noun = english_tag(units[at - 1][2])[:2] in ("NN", "")
        if left > keep and after_noun and english_tag(unit) in ("IN", "CC", "WDT", "WP", "WRB"):
            return units[at - 1][1]
    return end
