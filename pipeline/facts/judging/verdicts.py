"""Weighing the finders' claims, and the other offers, by what the judges make of them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.weighing import Evidence, Finding
from palace.pipeline.facts.evidence.wording import cost
from palace.pipeline.facts.judging.forest import Judge
from palace.pipeline.facts.judging.offers import Offer, as_found, offers
from palace.pipeline.facts.judging.statements import statement_signs
from palace.pipeline.facts.judging.terms import Terms
from palace.pipeline.facts.judging.values import FiguresAndDays
from palace.wakeup.repetition import Content, novelty

_FEW_CHATS, _ENOUGH_CHATS = 14, 28
"""Between these, the judges take over from the finders."""

_BETTER_WORDING = 1.3
_CLEAR_ENOUGH, _CLEAR_FOR_COMPANY = 0.6, 0.72
"""More is asked of a name and the nouns that it is found with, since nobody said that."""

_LEAST_WEIGHT = 0.07
_LEAST_NOVELTY = 0.12
_MOST_ADDED = 50


class Verdict(NamedTuple):
    """The judges' chances for one statement."""

    key: float
    """It states one of the ten things that matter most."""
    stale: float
    """It gives a replaced value as current."""
    clear: float
    """A stranger would understand it, and not be misled."""
    worth: float
    """It is clear, current and lasting."""

    @property
    def weight(self) -> float:
        return float(self.key**0.6 * self.worth**0.4 * self.clear**1.5 * (1 - self.stale) ** 8)


def reweigh(
    found: list[Finding], terms: Terms, outdated: Mapping[str, float], evidence: Evidence, judge: Judge
) -> list[Finding]:
    """`found` less what is unclear, in the best wording, and with the best of what no finder found.

    The judges go by what recurs. So in a short history, the finders' own weights count instead.
    """
    trust = min(1.0, (len(evidence.history.times) - _FEW_CHATS) / (_ENOUGH_CHATS - _FEW_CHATS))
    if trust <= 0:
        return found
    cases = list(_cases(found, terms, evidence))
    values = FiguresAndDays(evidence)
    signs = {offer: statement_signs(offer, terms, outdated, evidence) | values.signs(offer.finding) for offer in cases}
    chances = [judge(question, signs) for question in Verdict._fields]
    unclear, best, added = set(), dict[Finding, Finding](), []
    for offer in cases:
        finding, verdict = offer.finding, Verdict(*(chance[offer] for chance in chances))
        judged = max(verdict.weight, _plainly_said(finding) * finding.weight * (1 - verdict.stale) ** 8)
        finding.weight = (1 - trust) * finding.weight + trust * judged
        finding.shares = [max(terms.matters.get(term, 0.0), 0.6 * (1 - trust)) for term in finding.terms]
        least = _CLEAR_FOR_COMPANY if finding.predicate == "associated_with" else _CLEAR_ENOUGH
        if verdict.clear < least * trust and finding.sentence.remark.standing != "instructed":
            unclear.add(finding)
        elif offer.instead_of:
            if _gain(finding) > _BETTER_WORDING * _gain(offer.instead_of):
                best[offer.instead_of] = max(best.get(offer.instead_of, finding), finding, key=_gain)
        elif offer.form != "found":
            added.append(finding)
    kept = [best.get(finding, finding) for finding in found if finding not in unclear or _is_timed(finding)]
    return _with_news(kept, added)


def _cases(found: list[Finding], terms: Terms, evidence: Evidence) -> Iterator[Offer]:
    """Each wording once, with its most telling term first. The optional model's claims are taken as they are."""
    judged = (f for f in found if f.terms and f.predicate != "ended" and not f.sentence.remark.triple)
    cases = [as_found(finding) for finding in judged]
    said = {finding.statement.casefold() for finding in found if finding.weight}
    retired = {finding.retires for finding in found}
    for offer in offers(terms, found, evidence):
        if offer.finding.statement.casefold() not in said and retired.isdisjoint(offer.finding.terms):
            said.add(offer.finding.statement.casefold())
            cases.append(offer)
    for offer in cases:
        _order_terms(offer.finding, terms, evidence)
        yield offer


def _order_terms(finding: Finding, terms: Terms, evidence: Evidence) -> None:
    """A change keeps its new value first, and a portrait its person. Somebody who is quoted is a term too."""
    speaker, said_by = evidence.speaker(finding.sentence), finding.sentence.language.forms["said_by"]
    if finding.statement.startswith(said_by.format(evidence.cast.short(speaker), "")):
        finding.terms = list(dict.fromkeys([*finding.terms, PERSON + speaker]))
    kept = int(bool(finding.retires) or finding.tag == "TEAM")
    finding.terms[kept:] = sorted(finding.terms[kept:], key=lambda term: -terms.matters.get(term, 0.0))


def _plainly_said(finding: Finding) -> float:
    """The share of its finder's weight that a claim keeps, even if it is said only once."""
    if finding.sentence.remark.standing == "instructed" or finding.predicate == "lives_in":
        return 0.8
    return 0.0 if finding.predicate in ("states", "mentions", "associated_with") else 0.3


def content(finding: Finding) -> Content:
    return Content.of(finding.terms, finding.shares, finding.due, finding.retires)


def _gain(finding: Finding) -> float:
    return float(finding.weight / (cost(finding.statement) + 3) ** 0.4)


def _is_timed(finding: Finding) -> bool:
    """Without it, an older value would stay current."""
    return bool(finding.retires or (finding.slot and finding.ousts)) or finding.predicate == "uses"


def _with_news(kept: list[Finding], added: list[Finding]) -> list[Finding]:
    """`kept`, and the weightiest of `added` that no better finding has as good as said."""
    news: list[Finding] = []
    for finding in sorted(added, key=lambda finding: (-_gain(finding), finding.statement)):
        if finding.weight >= _LEAST_WEIGHT and len(news) < _MOST_ADDED:
            better = (other for other in (*kept, *news) if _gain(other) >= _gain(finding))
            if all(novelty(content(finding), content(other)) > _LEAST_NOVELTY for other in better):
                news.append(finding)
    return kept + news
