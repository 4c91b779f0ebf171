"""What is said to be in use, and for what. "We are on B now" names no A: that is whatever held the place before."""

from collections.abc import Iterator
from typing import NamedTuple

from palace.pipeline.facts.evidence.clauses import Clause, Parsed
from palace.pipeline.facts.evidence.weighing import Evidence

_LATEST = 30
"""Only so many earlier uses are compared with a new one."""


class Use(NamedTuple):
    term: str
    purpose: frozenset[str]
    """The other terms of its clause."""
    clause: Clause
    anew: bool
    """It is said to be a change."""


class Handover(NamedTuple):
    old: Use
    new: Use
    certain: bool
    """If not, the old one is only in doubt."""


def find_handovers(evidence: Evidence, explained: set[str]) -> Iterator[Handover]:
    """`explained` holds the newcomers that are known to have replaced something."""
    held: dict[str, Use] = {}
    for use in (use for sentence in evidence.sentences for use in _uses(sentence, evidence)):
        purpose = use.purpose | held.get(use.term, use).purpose
        if use.term not in held and use.term not in explained:
            earlier = [old for old in [*held.values()][-_LATEST:] if _falls_silent(old, use, evidence)]
            for handover in _handovers(earlier, use, len(held) == 1, evidence):
                yield handover
                if handover.certain:
                    purpose |= held.pop(handover.old.term).purpose
        held[use.term] = use._replace(purpose=purpose)


def _handovers(earlier: list[Use], use: Use, sole: bool, evidence: Evidence) -> list[Handover]:
    """From what served the same purpose; failing that, in a short history, from anything that might have."""
    if rivals := [old for old in earlier if old.purpose & use.purpose]:
        return [Handover(old, use, use.anew and len(rivals) == 1) for old in rivals]
    if not (use.anew and evidence.brevity):
        return []
    rivals = [old for old in earlier if not (old.purpose and use.purpose)]
    alike = (old for old in rivals if ("plural" in old.clause.kinds) == ("plural" in use.clause.kinds))
    return [Handover(old, use, sole) for old in alike]


def _falls_silent(old: Use, new: Use, evidence: Evidence) -> bool:
    return old.clause.sentence.chat < new.clause.sentence.chat >= evidence.chats(old.term)[-1]


def _uses(sentence: Parsed, evidence: Evidence) -> Iterator[Use]:
    for found in sentence.language.matches("use", sentence.mask) if "using" in sentence.kinds else ():
        start, end = found.span("name")
        clause, terms = sentence.clause_at(start), sentence.terms(start, end)
        names = [term for term in terms if evidence.kind(term) == "name"] or terms
        if not names or evidence.kind(names[0]) in ("person", "weekday") or not _is_named(sentence, start, end):
            continue
        anew = bool(clause.kinds & {"anew", "adoption", "change"})
        past = bool(clause.kinds & {"past", "passing"}) and "change" not in clause.kinds
        if clause.sure and not past and not clause.kinds & {"negation", "plan", "third", "adding"}:
            cued = (cue for cue in clause.cues if cue.kind in ("using", "change", "general", "anew", "adoption"))
            idle = {term for cue in cued for term in sentence.terms(cue.start, cue.end)}
            purpose = frozenset(clause.terms) - {*terms} - idle
            yield Use(names[0], purpose, clause, anew)


def _is_named(sentence: Parsed, start: int, end: int) -> bool:
    common = "common" in sentence.language.kinds(sentence.folded[start:end])
    return not common and ("N" in sentence.mask[start:end] or sentence.remark.text[start].isupper())
