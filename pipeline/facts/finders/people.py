"""Roles, ties, duties and tenures: the owner's, and other people's."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from math import exp

from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.clauses import Parsed
from palace.pipeline.facts.evidence.history import LIKELY_NAME
from palace.pipeline.facts.evidence.lexicon import english_tag, is_city, is_proper, word_class
from palace.pipeline.facts.evidence.weighing import Evidence, Finding
from palace.pipeline.facts.evidence.wording import cost, phrase_end, trim, word
from palace.pipeline.facts.finders.identity import as_identity

_PREDICATES = {"work": "works_at", "home": "lives_in", "tenure": "tenure"} | dict.fromkeys(
    ("trade", "duty", "own_duty"), "works_on"
)
"""By frame. The others give a role or a relation."""

_MOST_WORDS = {"work": 13, "trade": 13, "role": 13, "duty": 6, "own_duty": 6}
_WEIGHTS = {"role": 0.5, "relation": 0.5, "works_on": 0.35, "works_at": 0.2}
_PORTRAIT_TOKENS = 13


def find_people(evidence: Evidence) -> Iterator[Finding]:
    for sentence in evidence.sentences:
        taken: set[tuple[str, int]] = set()
        for frame in _frames(sentence):
            for found in sentence.language.matches(frame, sentence.mask):
                named = found.groupdict().get("who")
                subject = sentence.person(*found.span("who")) if named else evidence.speaker(sentence)
                if not subject or (subject, found.start("what")) in taken or not _is_meant(sentence, found, frame):
                    continue
                if finding := _finding(sentence, found, frame, subject, evidence):
                    taken.add((subject, found.start("what")))
                    yield finding


def portray(findings: list[Finding], evidence: Evidence) -> None:
    """Leave each person one statement for the wake-up file, which weighs as much as they come up."""
    _drop_handed_over(findings)
    by_person = defaultdict(list)
    for finding in findings:
        if finding.tag == "TEAM" and finding.weight:
            by_person[finding.subject].append(finding)
    holders: dict[str, list[Finding]] = defaultdict(list)
    for found in by_person.values():
        for finding in found:
            if finding.predicate == "role" and (post := _post(finding)):
                holders[post].append(finding)
    for claims in holders.values():
        _discount_predecessors(claims)
    for found in by_person.values():
        _portray(found, evidence)


def _drop_handed_over(findings: list[Finding]) -> None:
    """A duty that somebody else has taken over no longer describes a person."""
    takers = {f.slot: f for f in findings if f.predicate == "works_on" and f.ousts and f.slot}
    for finding in findings:
        if finding.tag == "TEAM" and finding.predicate in ("works_on", "associated_with"):
            for taker in (takers[term] for term in finding.terms if term in takers):
                if taker.subject != finding.subject and taker.sentence.chat >= finding.sentence.chat:
                    finding.weight = 0.0


def _frames(sentence: Parsed) -> Iterator[str]:
    """Only those that could match."""
    kinds, unspaced = sentence.kinds, not sentence.language.spaced
    if "role" in kinds:
        yield "role"
    if "self" in kinds or unspaced:
        yield from ("work", "home") if "N" in sentence.mask or "workplace" in kinds or unspaced else ()
        yield from ("trade", "own_duty")
    if sentence.person(0, len(sentence.mask)):
        yield from ("introduction", "tie", "duty")
    if "tenure" in kinds:
        yield "tenure"


def _is_meant(sentence: Parsed, found: re.Match[str], frame: str) -> bool:
    """An apposition holds even inside a question; anything else must be plainly asserted."""
    start, end = found.span("what")
    clause = sentence.clause_at(start)
    if frame == "introduction" and not found.groupdict().get("verb"):
        return not any(cue.kind == "not_ours" and 0 <= start - cue.end <= 1 for cue in sentence.cues)
    if frame == "trade" and sentence.terms(clause.start, found.start())[1:]:
        return False  # as in "half of what I make"
    against = ("negation",) if frame == "home" and "change" in clause.kinds else ("negation", "past", "passing")
    if any(cue.kind in against and 0 <= start + 1 - cue.start < 30 for cue in clause.cues):
        return False
    doubts = (cue for cue in sentence.cues if cue.kind in ("hedge", "hearsay", "condition", "asking"))
    asked = sentence.remark.standing == "question" and len(sentence.clauses) == 1
    return clause.sure or not (asked or any(-60 < cue.start - start < min(end - start, 12) for cue in doubts))


def _finding(sentence: Parsed, found: re.Match[str], frame: str, subject: str, evidence: Evidence) -> Finding | None:
    start, end = _slot(sentence, found, frame)
    what, mask = word(sentence, start, end, evidence.history), sentence.mask[start:end]
    terms = [term for term in sentence.terms(start, end) if term != PERSON + subject]
    predicate = _PREDICATES.get(frame, "relation" if "K" in mask and "R" not in mask else "role")
    if found.groupdict().get("moved") and not _is_a_place(sentence.folded[start:end], found):
        return None
    if found.groupdict().get("name") and not is_proper(sentence.folded[slice(*found.span("name"))]):
        return None  # as in "our company Website"
    if frame == "tie":
        what = sentence.language.ties[found["what"]]
        terms.append(evidence.history.term(what))
        predicate = "relation" if "kin" in sentence.language.kinds(what) else "role"
    if not what or (predicate.startswith("works") and not _is_definite(sentence, start, end, frame, evidence)):
        return None
    finding = Finding(sentence, "TEAM", subject, predicate, what, "", terms)
    _word(finding, found, frame, end, evidence)
    _place_in_time(finding, start, evidence)
    if subject == evidence.cast.subject:
        return as_identity(finding, frame, start, end, evidence)
    finding.terms = [PERSON + subject, *terms]
    loose = any(cue.kind == "loose_duty" and cue.start == start for cue in sentence.cues)
    if loose and any(cue.kind in ("general", "passing", "self") and start <= cue.start < end for cue in sentence.cues):
        return None  # as in "on day two" or "has told me"
    weight = 0.1 if loose else _WEIGHTS.get(predicate, 0.0)
    return evidence.weigh(finding, weight, 1.0 * bool(weight))


def _is_a_place(name: str, found: re.Match[str]) -> bool:
    """People move to products too, and "we" seldom to anything else."""
    return is_city(name) or (word_class(name.partition(" ")[0]) == "name" and not found.groupdict().get("together"))


def _slot(sentence: Parsed, found: re.Match[str], frame: str) -> tuple[int, int]:
    """As far as the phrase goes: mostly to the end of its clause."""
    start, end = found.span("what")
    clause = sentence.clause_at(start)
    named = frame == "work" and not sentence.mask[clause.end : end].strip(" ,&NWK")  # as in "my firm, Oak & Ash"
    if not named and (sentence.language.spaced or frame != "duty"):
        end = min(end, clause.end)
    if frame == "duty" and "anew" in clause.kinds and (giver := sentence.mask.find(" N", start, end)) > 0:
        end = giver if sentence.person(giver, giver + 2) else end  # "took over payroll from Ann"
    if frame == "introduction":
        start = next((cue.end for cue in clause.cues if cue.kind == "fresh" and cue.start == start), start)
    if frame in ("duty", "own_duty"):
        end = _before_verb_or_adverb(sentence, start, end)
    return trim(sentence, start, phrase_end(sentence, start, end, _MOST_WORDS.get(frame, 7)))


def _before_verb_or_adverb(sentence: Parsed, start: int, end: int) -> int:
    """A duty ends before "called" in "Ann who runs sales called", and before "admirably"."""
    for (_, right, before), (_, _, unit) in pairwise([unit for unit in sentence.units if start < unit[0] < end]):
        tag = english_tag(unit)
        if english_tag(before).startswith("NN") and (tag in ("VBD", "VBN") or (tag == "RB" and unit.endswith("ly"))):
            return right
    return end


def _is_definite(sentence: Parsed, start: int, end: int, frame: str, evidence: Evidence) -> bool:
    """Not "runs it", and for a place of work not "runs a script"."""
    terms, mask = sentence.terms(start, end), sentence.mask[start:end]
    terms = [term for term in terms if word_class(evidence.history.word(term)) != "other" or not term.isascii()]
    if not terms or any(cue.kind in ("vague", "indefinite") and start <= cue.start < end for cue in sentence.cues):
        return False
    return (
        frame != "work"
        or not sentence.language.spaced
        or "W" in mask
        or " at N" in mask
        or any(evidence.history.nameness(t) >= LIKELY_NAME for t in terms)
    )


def _word(finding: Finding, found: re.Match[str], frame: str, end: int, evidence: Evidence) -> None:
    sentence, name = finding.sentence, evidence.cast.short(finding.subject)
    language, by_other = sentence.language, finding.subject != evidence.cast.subject
    if frame in ("home", "tenure"):
        finding.statement = word(sentence, *trim(sentence, found.start(), end), evidence.history)
        if by_other and not found.groupdict().get("who"):
            finding.statement = language.forms["said_by"].format(name, finding.statement)
        return
    if by_other and frame in ("own_duty", "work", "trade"):
        finding.object = language.rewrite("third_person", finding.object)
    verbal = finding.predicate.startswith("works") and english_tag(finding.object.split()[0].lower()) == "VBZ"
    finding.statement = language.forms["label" if verbal else "bracket"].format(name, finding.object)


def _place_in_time(finding: Finding, start: int, evidence: Evidence) -> None:
    """A person has one home and one tenure. A role, workplace or duty ousts another only if it is said to be new."""
    sentence = finding.sentence
    finding.slot = finding.predicate
    if finding.predicate == "works_on":
        things = [term for term in finding.terms if not term.startswith(PERSON)]
        duty = [term for term in things if word_class(evidence.history.word(term)) != "verb"]
        finding.slot = "".join((duty or things)[-1:])
    if finding.predicate not in ("lives_in", "tenure"):
        clause = sentence.clause_at(start)
        fresh = finding.predicate == "role" and any(c.kind == "fresh" and 0 <= start - c.end <= 1 for c in clause.cues)
        finding.ousts = finding.predicate != "relation" and (fresh or "anew" in clause.kinds)


def _post(finding: Finding) -> str | None:
    """The role's head word, if it is a post that one person holds at a time."""
    sentence = finding.sentence
    posts = [sentence.terms(cue.start, cue.end) for cue in sentence.cues if cue.kind == "post"]
    return next(
        (terms[-1] for terms in posts if terms and terms[-1] in finding.terms and len(_title(finding)) < 4), None
    )


def _title(finding: Finding) -> set[str]:
    return {term for term in finding.terms if not term.startswith(PERSON) and " " not in term}


def _discount_predecessors(claims: list[Finding]) -> None:
    """Whoever was last called by a title before somebody else first was may have handed it on."""
    spans: dict[str, list[int]] = defaultdict(list)
    for claim in claims:
        spans[claim.subject].append(0 if claim.sentence.kinds & {"past", "retrospect"} else claim.sentence.chat)
    for claim in claims:
        rivals = (other for other in claims if other.subject != claim.subject and other.weight > 0.3)
        alike = (other for other in rivals if _title(other) <= _title(claim) or _title(claim) <= _title(other))
        if any(min(filter(None, spans[other.subject]), default=0) > max(spans[claim.subject]) for other in alike):
            claim.predecessor = True


def _portray(found: list[Finding], evidence: Evidence) -> None:
    """The best-attested description, with a second if that adds to it."""
    latest = max(finding.sentence.chat for finding in found) + 1

    def worth(finding: Finding) -> float:
        guessed = 0.4 if finding.predicate == "associated_with" else 1.0
        return (
            guessed
            * finding.weight
            * (0.7 + 0.3 * (finding.sentence.chat + 1) / latest)
            / (1 + cost(finding.object) / 30)
        )

    found.sort(key=worth, reverse=True)
    best = found[0]
    person = next((t for t in best.terms if t == PERSON + best.subject), best.terms[0])
    other = next((finding for finding in found[1:] if _adds_to(finding, best)), None)
    if other:
        forms = best.sentence.language.forms
        first, second = sorted((best, other), key=lambda finding: finding.predicate not in ("role", "relation"))
        both = second.object if first.object in second.object else first.object + forms["comma"] + second.object
        best.statement = forms["bracket"].format(evidence.name(person), both)
        best.terms = list(dict.fromkeys(best.terms + other.terms))
    chats = evidence.chats(person)
    weight = min(1.0, 0.25 + best.weight) * (1 - exp(-len(chats) / 3)) * (not any(f.predecessor for f in found))
    for finding in found:
        finding.weight = 0.0
    best.weight, best.terms = weight, [person, *(term for term in best.terms if term != person)]
    best.chats, best.confirmed = len(chats), evidence.history.times[chats[-1]]


def _adds_to(finding: Finding, best: Finding) -> bool:
    if finding.predicate == best.predicate or cost(best.object) + cost(finding.object) > _PORTRAIT_TOKENS:
        return False
    if finding.predicate == "works_on" and finding.sentence.chat < best.sentence.chat and finding.chats < 2:
        return False  # it may have gone with an earlier role
    new = {term[:3] for term in finding.terms} - {term[:3] for term in best.terms}
    return bool(new) and (
        (best.predicate == "relation" and (finding.weight > 0.33 or finding.predicate == "works_on"))
        or (finding.weight >= 0.35 and finding.predicate != "associated_with")
    )
