"""Signs of whether a statement tells something that matters, and of whether it would be understood alone."""

import re
from collections.abc import Mapping
from itertools import combinations
from math import log

from palace.formats.times import DAY
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.language import units
from palace.pipeline.facts.evidence.lexicon import english_tag, word_class
from palace.pipeline.facts.evidence.standalone import is_order, soundness
from palace.pipeline.facts.evidence.weighing import Evidence
from palace.pipeline.facts.evidence.wording import cost
from palace.pipeline.facts.finders.rules import force
from palace.pipeline.facts.judging.forest import Signs
from palace.pipeline.facts.judging.offers import FORMS, Offer
from palace.pipeline.facts.judging.terms import Terms

_PREDICATES = (
    *("role", "relation", "works_on", "works_at", "is", "decided", "uses", "replaces", "prefers", "amount"),
    *("deadline", "plans", "states", "mentions", "associated_with"),
)
_HOLDS = (
    *("self", "addressee", "third", "vague", "negation", "past", "retrospect", "passing", "request", "trouble"),
    *("habit", "duty", "must", "universal", "ban", "style", "standing", "ailment", "measure", "event", "plan"),
    *("change", "anew", "role", "kin", "workplace", "using", "ends_next", "ends_last", "limit", "general", "hedge"),
)
_NEARBY = ("reminding", "habit", "change", "decision", "trouble", "past", "please")
_OPENS = ("NN", "VBZ", "VBG", "VBD", "VBN", "VB", "IN", "TO", "PRP", "CD", "JJ", "RB", "MD", "W")
_KINDS = ("person", "name", "figure", "weekday")


def statement_signs(offer: Offer, terms: Terms, outdated: Mapping[str, float], evidence: Evidence) -> Signs:
    """`offer` has its most telling term first."""
    finding = offer.finding
    return {
        **{f"form {form}": offer.form == form for form in FORMS},
        **{f"predicate {one}": finding.predicate == one for one in _PREDICATES},
        "about the owner": finding.tag == "ME",
        "weight": finding.weight,
        "chance": finding.chance,
        "old value aged": terms.aged.get(finding.retires, 1.0),
        "values alike": not finding.retires or evidence.kind(finding.retires) == evidence.kind(finding.terms[0]),
        **_of_terms(offer, terms, outdated, evidence),
        **_of_setting(offer, terms, evidence),
        **_of_wording(offer),
    }


def _of_terms(offer: Offer, terms: Terms, outdated: Mapping[str, float], evidence: Evidence) -> Signs:
    held, sentence = offer.finding.terms, offer.finding.sentence
    matters = [*sorted((terms.matters.get(term, 0.0) for term in held), reverse=True), 0.0, 0.0]
    recurring = [term for term in held if term in terms.matters][:5]
    bonds = [
        (met, met * (terms.matters[one] * terms.matters[other]) ** 0.5, met / len(evidence.chats(other)))
        for one, other in combinations(recurring, 2)
        if (met := terms.company(one).get(other, 0.0))
    ]
    company = terms.company(held[0]) if recurring else {}
    pulls = {other: max(0.0, met - 0.7) * terms.matters[other] for other, met in company.items()}
    pull = [pulls.get(term, 0.0) for term in held]
    before = terms.company(offer.finding.retires) if offer.finding.retires else {}
    echo = evidence.echo(held, sentence)
    return {
        "matters most": matters[0],
        "matters next": matters[1],
        "matters third": matters[2],
        "matters per token": 5 * sum(matters) / (2 + cost(offer.finding.statement)),
        "outdated": max((outdated.get(term, 0.0) for term in held), default=0.0),
        "aged": max((terms.aged.get(term, 0.0) for term in held), default=0.0),
        "last said": min(((evidence.chats(term) or [0])[-1] + 0.5 for term in recurring[:2]), default=0)
        / len(evidence.history.times),
        "terms": log(1 + len(held)),
        "terms said once": log(1 + sum(term not in terms.matters for term in held)),
        **{f"bond {n}": log(1 + max((bond[n] for bond in bonds), default=0.0)) for n in range(3)},
        "best company": max(pull, default=0.0) / (max(pulls.values(), default=0.0) + 0.05),
        "all company": sum(pull) / (sum(pulls.values()) + 0.1),
        "shared with the old value": log(1 + max((before.get(term, 0.0) for term in held[1:]), default=0.0)),
        "echo": echo.strength,
        "echoing chats": log(echo.chats),
        "first term's chats": log(1 + min(24, len(evidence.chats(held[0])))) if held else 0.0,
        **{f"first term is {kind}": bool(held) and evidence.kind(held[0]) == kind for kind in _KINDS},
        **{f"{kind}s": min(3, sum(evidence.kind(term) == kind for term in held)) for kind in _KINDS},
        "nouns": min(4, sum(word_class(evidence.history.word(term)) == "noun" for term in held)),
    }


def _of_setting(offer: Offer, terms: Terms, evidence: Evidence) -> Signs:
    finding, clause = offer.finding, offer.clauses[0]
    sentence = finding.sentence
    chats = evidence.chats(finding.terms[0]) if finding.terms else []
    message = evidence.message(sentence)
    nearby = {kind for other in message.sentences for kind in other.kinds}
    return {
        "spaced": sentence.language.spaced,
        "history": log(len(evidence.history.times)),
        "place": (sentence.chat + 0.5) / len(evidence.history.times),
        "later chats": log(1 + min(24, sum(chat > sentence.chat for chat in chats))),
        "earlier chats": log(1 + min(24, sum(chat < sentence.chat for chat in chats))),
        "tie": 10 * terms.tie(sentence.chat),
        "by the owner": evidence.by_owner(sentence),
        "to an AI": not sentence.remark.speaker,
        "opens the chat": sentence.remark.turn == 0,
        "opens the message": message.sentences[0] is sentence,
        "opens the sentence": clause is sentence.clauses[0],
        "closes the sentence": offer.clauses[-1] is sentence.clauses[-1],
        "clauses": log(len(sentence.clauses)),
        "question": sentence.remark.standing == "question",
        "sure": clause.sure,
        "looks back": clause.looks_back,
        "dated": any(one.dates for one in offer.clauses),
        "days to go": log(1 + max(0.0, (finding.due or 0.0) - (evidence.history.times[-1] or 0.0)) / DAY),
        "soundness": min(map(soundness, offer.clauses)),
        "force": max(map(force, offer.clauses)),
        "order": is_order(clause),
        **{f"near {kind}": kind in nearby for kind in _NEARBY},
    }


def _of_wording(offer: Offer) -> Signs:
    text, language = offer.finding.statement, offer.finding.sentence.language
    folded = fold(text)
    pieces = units(folded)
    kinds = {cue.kind for cue in language.cues(folded, pieces)}
    tags = [english_tag(unit) for _, _, unit in pieces] or [""]
    opening = next((tag for tag in _OPENS if tags[0].startswith(tag)), "")
    return {
        "tokens": log(1 + cost(text)),
        "commas": min(2, len(re.findall("[,，、]", text))),
        "attributed": bool(re.search("[:：]", text)),
        "bracket": "(" in text,
        "digits": any(map(str.isdigit, text)),
        "capital": text[:1].isupper(),
        "present verb": any(tag in ("VBZ", "VBP") for tag in tags[1:]),
        "past verb": any(tag in ("VBD", "VBN") for tag in tags),
        "any verb": any(tag.startswith(("VB", "MD")) for tag in tags),
        "dangles": tags[-1].startswith(("IN", "TO", "CC", "DT", "PRP", "W", "MD", "VB")),
        **{f"opens with {tag}": opening == tag for tag in _OPENS},
        **{f"holds {kind}": kind in kinds for kind in _HOLDS},
    }
