"""Every way of saying something about a term that matters, with no cue needed. The judges keep few of them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.clauses import Clause
from palace.pipeline.facts.evidence.standalone import LONGEST, state
from palace.pipeline.facts.evidence.weighing import Evidence, Finding
from palace.pipeline.facts.evidence.wording import cost, trim, word
from palace.pipeline.facts.finders.company import nouns_near
from palace.pipeline.facts.finders.phrases import noun_phrases
from palace.pipeline.facts.finders.rules import force
from palace.pipeline.facts.judging.terms import Terms

FORMS = ("found", "clause", "two clauses", "phrase", "gloss", "label")

_PROMISING = 0.08
_MOST_TERMS, _MOST_CLAUSES, _MOST_NOUNS = 70, 12, 3
_TWO_CLAUSES = 18


@dataclass(slots=True, eq=False)
class Offer:
    finding: Finding
    form: str
    clauses: Sequence[Clause]
    instead_of: Finding | None = None
    """The finding of which this is another wording. Only the best wording is kept."""


def as_found(finding: Finding) -> Offer:
    """A finder's own claim, with the clause that it is mostly from."""
    clause = max(finding.sentence.clauses, key=lambda clause: len({*clause.terms} & {*finding.terms}))
    return Offer(finding, "found", [clause])


def offers(terms: Terms, found: list[Finding], evidence: Evidence) -> Iterator[Offer]:
    matters = terms.matters
    best = sorted((term for term in matters if matters[term] >= _PROMISING), key=lambda term: (-matters[term], term))
    best = best[:_MOST_TERMS]
    deadlines = {finding.due: finding for finding in found if finding.predicate == "deadline"}
    for clause in dict.fromkeys(one.clause for term in best for one in terms.mentions[term][-_MOST_CLAUSES:]):
        if "://" not in clause.mask and "=" not in clause.mask and not clause.sentence.remark.triple:
            yield from _clauses(clause, deadlines, evidence)
            yield from _phrases(clause, matters, evidence)
    for term in best:
        yield from _glosses(term, evidence)
    for change in (finding for finding in found if finding.retires and "→" in finding.statement):
        yield from _labels(change, evidence)


def _clauses(clause: Clause, deadlines: Mapping[float | None, Finding], evidence: Evidence) -> Iterator[Offer]:
    sentence = clause.sentence
    at = sentence.clauses.index(clause)
    runs = [[clause]]
    if evidence.by_owner(sentence) or "self" not in sentence.kinds:
        runs += [run for run in (sentence.clauses[max(0, at - 1) : at + 1], sentence.clauses[at : at + 2]) if run[1:]]
    for run in (run for run in runs if all(one.sure and one.terms for one in run)):
        span = trim(sentence, run[0].start, run[-1].end)
        text = word(sentence, *span, evidence.history) if run[1:] else state(clause, evidence)
        days = [when for one in run for when in one.days_ahead]
        if not text or cost(text) > (_TWO_CLAUSES if run[1:] else LONGEST) or days[1:]:
            continue
        tag, predicate = ("PREF", "prefers") if max(map(force, run)) >= 0.65 else ("FACT", "states")
        finding = Finding(sentence, tag, evidence.speaker(sentence), predicate, text, text, _terms_in(text, run))
        if deadline := deadlines.get(days[0].seconds) if days else None:
            finding.tag, finding.predicate, finding.due, finding.slot = "NEXT", "deadline", deadline.due, deadline.slot
        if (finding.due and finding.terms) or (not days and _says_enough(finding, run, evidence)):
            yield Offer(finding, "two clauses" if run[1:] else "clause", run, deadline)


def _says_enough(finding: Finding, run: Sequence[Clause], evidence: Evidence) -> bool:
    """One term will do only in a ban, or for an ailment."""
    lone = "ban" in run[0].kinds or any(evidence.kind(term) == "ailment" for term in finding.terms)
    return len(finding.terms) > (0 if lone else 1)


def _terms_in(text: str, run: Sequence[Clause]) -> list[str]:
    """Those of the clauses that their statement has kept."""
    sentence, kept = run[0].sentence, text.casefold()
    words = (one for one in sentence.words if run[0].start <= one.start and one.end <= run[-1].end)
    return list(dict.fromkeys(w.term for w in words if sentence.remark.text[w.start : w.end].casefold() in kept))


def _phrases(clause: Clause, matters: Mapping[str, float], evidence: Evidence) -> Iterator[Offer]:
    sentence = clause.sentence
    for start, end in noun_phrases(clause):
        held = sentence.terms(start, end)
        if held and max(matters.get(term, 0.0) for term in held) >= _PROMISING and " " in sentence.folded[start:end]:
            text = word(sentence, start, end, evidence.history)
            finding = Finding(sentence, "TOPIC", evidence.speaker(sentence), "mentions", text, text, held)
            yield Offer(finding, "phrase", [clause])


def _glosses(term: str, evidence: Evidence) -> Iterator[Offer]:
    if evidence.kind(term) not in ("person", "name", "kin", "ailment"):
        return
    name = evidence.name(term)
    for noun in [noun for noun in nouns_near(term, evidence) if not noun.overlaps(name)][:_MOST_NOUNS]:
        tag, form = ("TEAM", "associated") if term.startswith(PERSON) else ("TOPIC", "bracket")
        text = noun.sentence.language.forms[form].format(name, noun.text)
        subject = term.removeprefix(PERSON) if term.startswith(PERSON) else name
        finding = Finding(noun.sentence, tag, subject, "associated_with", noun.text, text, [term, noun.word.term])
        yield Offer(finding, "gloss", [noun.sentence.clause_at(noun.word.start)])


def _labels(change: Finding, evidence: Evidence) -> Iterator[Offer]:
    """A change under each noun that might say what changed."""
    new, old = change.terms[0], change.retires
    names = evidence.name(old), evidence.name(new)
    scores: Counter[str] = Counter()
    nouns = {}
    for noun in (*nouns_near(old, evidence), *nouns_near(new, evidence)):
        if not any(map(noun.overlaps, names)):
            nouns[noun.word.term] = noun
            scores[noun.word.term] += round(100 * noun.score)
    for term, _ in scores.most_common(_MOST_NOUNS + 1):
        text = change.sentence.language.forms["label"].format(nouns[term].text, "→".join(names))
        finding = replace(change, statement=text, terms=[new, term])
        yield Offer(finding, "label", as_found(change).clauses, change)
