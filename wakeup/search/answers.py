"""The current facts that answer a question."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from palace.formats.store.facts import ENTERED, MINED, STANDING, TOPIC, Held
from palace.formats.text import one_line
from palace.formats.times import iso_day, to_datetime
from palace.formats.words import simplified
from palace.wakeup.search.passages import coverage
from palace.wakeup.search.question import PRESENT_TENSE, Question, cue, folded, read_question

_MOST_ANSWERS = 3
_WHOLE = 0.99
_TIES = ("role", "relation")
_FRAMED = (*_TIES, "works_on", "uses")
"""A later value ends a mined fact of these kinds. Any other may have been overtaken without a trace."""

_LATEST_UNSURE, _EARLIER = 0.25, 0.1
"""The lead of a fact that is not shown, beside the 1 of one that is."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """A fact that holds now and answers the question."""

    statement: str
    since: datetime | None
    origin: str
    """`mined`, `refined` or `entered`."""
    drawer_id: str | None
    replaces: tuple[str, ...]

    def line(self) -> str:
        source = (iso_day(self.since), "" if self.origin == MINED else self.origin, self.drawer_id)
        replaced = f"; replaced: {', '.join(self.replaces)}" if self.replaces else ""
        return one_line(f"{self.statement} ({', '.join(filter(None, source))}{replaced})")


class Bearing(NamedTuple):
    """What the facts have to say on a question."""

    answers: tuple[Answer, ...]
    leads: dict[int, float]
    """How far each drawer in which such a fact was said should rise."""
    statements: dict[int, str]
    """The fact that was said in each of those drawers."""


def consult_facts(
    question: Question, facts: Sequence[Held], now: float, allowed: set[int] | None, is_owner: Callable[[str], bool]
) -> Bearing:
    if question.present < PRESENT_TENSE:
        return Bearing((), {}, {})
    current = [f for f in facts if f.holds(now) and f.tag != TOPIC and not f.muted]
    current = [fact for fact in current if allowed is None or fact.drawer in allowed]
    if question.about_owner:
        current = [fact for fact in current if is_owner(fact.subject) or _is_owners_tie(fact)]
    current.sort(key=lambda fact: (fact.origin == ENTERED, fact.confirmed or fact.start or 0), reverse=True)
    if attribute := question.attribute:
        found = [fact for fact in current if attribute.hinted_by(_labelled(fact))]
        found = [fact for fact in found if attribute.of_others or is_owner(fact.subject)]
        stated = [fact for fact in found if attribute.stated_by(_labelled(fact))]
        shown = list(filter(_is_sure, stated[:1]))
    else:
        found = shown = _holding_every_word(question, list(filter(_is_sure, current)), now)[:_MOST_ANSWERS]
    ranked = [fact for fact in reversed(found) if fact.drawer]
    ranked.sort(key=shown.__contains__)
    leads = {f.drawer or 0: 1 if f in shown else _LATEST_UNSURE if f is found[0] else _EARLIER for f in ranked}
    answers = tuple(_answer(fact, facts, is_owner) for fact in shown)
    return Bearing(answers, leads, {fact.drawer or 0: fact.statement for fact in ranked})


def _is_sure(fact: Held) -> bool:
    return fact.weight >= STANDING and not fact.doubt


def _is_owners_tie(fact: Held) -> bool:
    """A colleague's relative is written "Kim (Lee's son)"."""
    return fact.predicate in _TIES and not re.search(cue("anothers"), fact.statement)


def _labelled(fact: Held) -> str:
    return f"{fact.tag} {fact.predicate}: {fact.statement}"


def _holding_every_word(question: Question, facts: list[Held], now: float) -> list[Held]:
    """One word is too little to go by, unless it asks who somebody is: "Kim (sister)" does not say where she is."""
    asks_who = bool(re.search(cue("who"), folded(question.text)))
    asked = read_question(re.sub(cue("naming"), " ", simplified(question.text)), now) if asks_who else question
    whole = [float(term.weight == 1) for term in asked.terms]
    facts = [fact for fact in facts if fact.origin != MINED or fact.predicate in _FRAMED]
    facts = [fact for fact in facts if re.search(question.answer, folded(fact.statement))]
    if not facts or sum(whole) < (1 if asks_who else 2):
        return []
    shares = coverage(asked, whole, [fact.statement for fact in facts])
    return [fact for fact, share in zip(facts, shares, strict=True) if share > _WHOLE]


def _answer(fact: Held, facts: Sequence[Held], is_owner: Callable[[str], bool]) -> Answer:
    def is_replaced(old: Held) -> bool:
        by_entry = old.corrected and old.replaced_by == fact.object and old.predicate == fact.predicate
        return old is not fact and (by_entry or (fact.n is not None and old.successor == fact.n))

    olds = [old.statement for old in reversed(facts) if is_replaced(old) and old.object != fact.object]
    is_triple = fact.n is None and is_owner(fact.subject)
    return Answer(
        statement=fact.statement.removeprefix(f"{fact.subject} ") if is_triple else fact.statement,
        since=to_datetime(fact.confirmed if fact.start is None else fact.start),
        origin=fact.origin,
        drawer_id=fact.drawer_id,
        replaces=tuple(dict.fromkeys(olds or filter(None, [fact.retires])))[:_MOST_ANSWERS],
    )
