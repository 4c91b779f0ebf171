"""Which facts the wake-up file offers, and in what order: the user's own, then their model's, then the mined."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, zip_longest

from palace.formats.aaak import clean
from palace.formats.cues import load_cues
from palace.formats.repeats import content_of
from palace.formats.store.core import Store
from palace.formats.store.facts import (
    ENTERED,
    IMPORTED,
    KEPT,
    MINED,
    REFINED,
    STANDING,
    TOPIC,
    Held,
    load_facts,
    plainly_said,
    predicate_key,
)
from palace.formats.text import has_cjk
from palace.formats.times import iso_day
from palace.formats.tokens import estimate_tokens
from palace.wakeup.owner import OwnerNames
from palace.wakeup.statement import IDENTITY_TAG, WakeUpStatement

_TAG_RANKING = {
    "ME": (0.85, "who the owner is"),
    "TEAM": (0.88, "a person who matters"),
    "PROJ": (0.8, "what a project is"),
    "FACT": (0.9, "a circumstance"),
    "DEC": (0.95, "a decision or a change"),
    "PREF": (0.93, "a standing preference"),
    "NEXT": (0.7, "what lies ahead"),
    TOPIC: (1.0, "a subject that keeps coming up"),
}
"""For each line: the share of its worth that a statement keeps for each one already there, and what the line holds."""

_MOST_RANKED = 300
"""So many mined facts are ranked against each other. Any more follow by weight."""

_TOPICS, _LITTLE = 5, 7
"""How many subjects the usual file lists, if it has fewer than so many statements."""

_OVERHEAD = 7
"""Tokens added to each statement's cost, so that the shortest do not always win."""

_VERY_SURE = 0.9
"""The weight that a mined fact needs if a model has since read the history, and left it out."""


def ranked_statements(
    store: Store, wing: str | None, least: float = STANDING, plain: float = 0
) -> list[WakeUpStatement]:
    """What holds at `store.now()`, best first. A wing gets its facts and the owner's.

    A `least` weight under `STANDING` adds more topics, and lighter facts whose chance of being clear reaches `plain`.
    """
    now = store.now()
    facts = [fact for fact in load_facts(store.db) if fact.may_be_stated(now)]
    owner = OwnerNames(store, facts)
    facts = [fact for fact in facts if not owner.is_name(fact)]
    here = [f for f in facts if f.n is not None and (not wing or f.wing in (wing, "") or f.tag == IDENTITY_TAG)]
    named = " ".join([wing or "", *(fact.statement for fact in here)]).casefold()
    here += (fact for fact in facts if fact.n is None and (not wing or _is_named(fact, named, owner)))
    refined = [fact for fact in here if fact.origin == REFINED]
    refined.sort(key=lambda fact: (fact.made_for != (wing or ""), fact.entry))
    read_at = max((fact.entered_at for fact in refined if fact.made_for in ("", wing)), default=None)
    mined = [fact for fact in here if fact.origin == MINED and (fact.weight >= least or fact.tag == TOPIC)]
    if plain and least < STANDING:
        sound = plainly_said(store.db, plain)
        mined = [fact for fact in mined if fact.weight >= STANDING or fact.tag == TOPIC or fact.n in sound]
    mined = _mined(mined, read_at, all_topics=least < STANDING)
    imported = _newest(fact for fact in here if fact.action == IMPORTED)
    ranked = [
        *_newest(fact for fact in here if fact.action == ENTERED),
        *sorted((fact for fact in here if fact.action == KEPT), key=lambda fact: fact.entry or 0),
        *refined,
        *filter(None, chain.from_iterable(zip_longest(mined, imported))),
    ]
    statements = [*filter(None, [owner.statement]), *(owner.without_name(statement_of(f, owner)) for f in ranked)]
    return [statement for statement in statements if statement.text]


def statement_of(fact: Held, owner: OwnerNames) -> WakeUpStatement:
    tag, text = (fact.tag, fact.statement) if fact.n is not None else _worded(fact, owner)
    is_role = tag == IDENTITY_TAG and predicate_key(fact.predicate) in ("role", "title")
    return WakeUpStatement(tag, clean(text), _why(fact), fact.origin, (fact,), follows_name=is_role)


def _newest(facts: Iterable[Held]) -> list[Held]:
    return sorted(facts, key=lambda fact: (-fact.entered_at, -(fact.entry or 0)))


def _mined(facts: list[Held], read_at: float | None, all_topics: bool) -> list[Held]:
    """`read_at` is when a model last wrote the file."""
    unread = [fact for fact in facts if read_at is None or (fact.confirmed or 0) > read_at]
    passed_over = [fact for fact in facts if fact.weight >= _VERY_SURE and fact not in unread] if read_at else []
    topics = sorted((fact for fact in unread if fact.tag == TOPIC), key=lambda fact: -fact.weight)
    said = [fact for fact in unread if fact.tag != TOPIC]
    ranked = _by_gain([fact for fact in said if fact.weight >= STANDING])
    members = [fact for fact in ranked if fact.predicate == "talks_with"]
    ranked = [fact for fact in ranked if fact not in members]
    told = " ".join(fact.statement for fact in ranked).casefold()
    topics = [topic for topic in topics if topic.object.casefold() not in told]
    fillers = members + topics
    listed = len(members) + _TOPICS if len(ranked) < _LITTLE else 0
    ranked += fillers[:listed] + _by_gain(passed_over) + (fillers[listed:] if all_topics else [])
    return ranked + _by_gain([fact for fact in said if fact.weight < STANDING])


def _by_gain(facts: list[Held]) -> list[Held]:
    """By worth for each token. Each choice lowers the worth of the rest of its line, and of what it partly says."""
    facts = sorted(facts, key=lambda fact: (-fact.weight, fact.statement))
    worth = {f: f.weight**2 / (estimate_tokens(f.statement) + _OVERHEAD) ** 0.5 for f in facts[:_MOST_RANKED]}
    words = {fact: content_of(fact.statement).words for fact in worth}
    lines: Counter[str] = Counter()
    ranked = []
    while worth:
        shares = {tag: _TAG_RANKING.get(tag, _TAG_RANKING["FACT"])[0] ** count for tag, count in lines.items()}
        best = max(worth, key=lambda fact: worth[fact] * shares.get(fact.tag, 1))
        del worth[best]
        lines[best.tag] += 1
        ranked.append(best)
        for fact in worth:
            if shared := len(words[fact] & words[best]):
                worth[fact] *= max(0.0, 1 - shared / len(words[fact])) ** 1.5
    return ranked + facts[_MOST_RANKED:]


def _why(fact: Held) -> str:
    if fact.origin == ENTERED:
        return f"{fact.action} by you on {iso_day(fact.entered_at)}"
    when = f"comes up in {fact.chats} chats, last" if fact.chats > 1 else "said"
    kind = "written by your model" if fact.origin == REFINED else _TAG_RANKING.get(fact.tag, _TAG_RANKING["FACT"])[1]
    return f"{kind}; {when} on {iso_day(fact.confirmed)}"


def _is_named(triple: Held, named: str, owner: OwnerNames) -> bool:
    return owner.is_called(triple.subject) or triple.subject.casefold() in named or triple.object.casefold() in named


def _worded(triple: Held, owner: OwnerNames) -> tuple[str, str]:
    """Its line and its words. A triple about the owner reads as part of their line."""
    forms = {key: form for table in load_cues("graph").values() for key, form in table["wording"].items()}
    key = predicate_key(triple.predicate)
    plain = f"{key.replace('_', ' ')}{'' if has_cjk(key) else ' '}{{value}}"
    told = forms.get(key, plain).replace("{value}", triple.object)
    if owner.is_called(triple.subject):
        return IDENTITY_TAG, told
    return triple.tag, f"{triple.subject} ({told})" if key in forms else triple.statement
