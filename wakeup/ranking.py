"""Which facts the wake-up file offers, and in what order."""

from collections import Counter
from collections.abc import Iterator

from palace.formats.cues import load_cues
from palace.formats.repeats import content_of
from palace.formats.store.core import Store
from palace.formats.store.facts import ENTERED, MINED, REFINED, STANDING, TOPIC, Held, Names, load_facts, predicate_key
from palace.formats.text import has_cjk
from palace.formats.times import iso_day
from palace.formats.tokens import count_tokens
from palace.wakeup.statement import IDENTITY_TAG, Statement

TAG_ORDER = ("ME", "PIN", "TEAM", "PROJ", "FACT", "DEC", "PREF", "NEXT", TOPIC)

_LINES = {
    "ME": (0.85, "who the owner is"),
    "TEAM": (0.88, "a person who matters"),
    "PROJ": (0.8, "what a project is"),
    "FACT": (0.9, "a circumstance"),
    "DEC": (0.95, "a decision or a change"),
    "PREF": (0.93, "a standing preference"),
    "NEXT": (0.7, "what lies ahead"),
}
"""For each line: the share of its worth that a statement keeps for each one already there, and what the line holds."""

_MOST_RANKED = 300
_LEADING = 4
"""So many entered facts, the newest, come before the mined ones. The rest take turns with them."""

_TOPICS, _TOPICS_AFTER = 5, 9
"""How many subjects are listed, and after how many statements."""

_SAME_SUBJECT = 0.5
"""What a statement keeps of its worth if a better one has all of its words."""


def ranked_statements(store: Store, wing: str | None, least: float = STANDING) -> list[Statement]:
    """What holds at `store.now()` and weighs at least `least`, best first. A wing gets its facts and the owner's."""
    now, names = store.now(), Names(store.db)
    facts = [fact for fact in load_facts(store.db) if fact.may_be_stated(now)]
    own = [f for f in facts if f.n is not None and (not wing or f.wing in (wing, "") or f.tag == IDENTITY_TAG)]
    refined = _refined(own, wing)
    mined = _by_gain([fact for fact in own if fact.origin == MINED and fact.tag != TOPIC and fact.weight >= least])
    named = " ".join([wing or "", *(fact.statement for fact in own)]).casefold()
    entered = [
        _entered(fact, names)
        for fact in sorted(facts, key=lambda fact: -(fact.confirmed or 0))
        if fact.origin == ENTERED and (fact in own or not wing or _is_named(fact, named, names))
    ]
    rest = [_statement(fact) for fact in (*refined, *mined)]
    rest.insert(max(_TOPICS_AFTER, len(refined)), _topics(own, rest[:_TOPICS_AFTER]))
    ranks = [(float(place), statement) for place, statement in enumerate(rest) if statement.text]
    ranks += [(max(-1.0, 2.0 * (place - _LEADING) + 0.5), statement) for place, statement in enumerate(entered)]
    return [*_owner(names, refined), *(statement for _, statement in sorted(ranks, key=lambda ranked: ranked[0]))]


def _refined(facts: list[Held], wing: str | None) -> list[Held]:
    """In the order in which the model gave them."""
    return sorted((fact for fact in facts if fact.origin == REFINED), key=lambda fact: fact.entry or 0)


def _owner(names: Names, refined: list[Held]) -> Iterator[Statement]:
    said = " ".join(fact.statement for fact in refined if fact.tag == IDENTITY_TAG)
    if names.is_named and names.owner not in said:
        yield Statement(IDENTITY_TAG, names.owner, "the owner's name", is_name=True)


def _by_gain(facts: list[Held]) -> list[Held]:
    """By worth for each token. Each choice lowers the worth of the rest of its line, and of what shares its words."""
    facts = sorted(facts, key=lambda fact: (-fact.weight, fact.statement))[:_MOST_RANKED]
    worth = {fact: fact.weight**2 / (count_tokens(fact.statement) + 6) ** 0.5 for fact in facts}
    words = {fact: content_of(fact.statement).words for fact in facts}
    lines: Counter[str] = Counter()
    ranked = []
    while worth:
        best = max(worth, key=lambda fact: worth[fact] * _LINES.get(fact.tag, _LINES["FACT"])[0] ** lines[fact.tag])
        del worth[best]
        lines[best.tag] += 1
        ranked.append(best)
        for fact in worth:
            if shared := len(words[fact] & words[best]):
                worth[fact] *= _SAME_SUBJECT ** (2 * shared / min(len(words[fact]), len(words[best])))
    return ranked


def _statement(fact: Held) -> Statement:
    when = f"comes up in {fact.chats} chats, last" if fact.chats > 1 else "said"
    kind = "written by your model" if fact.origin == REFINED else _LINES.get(fact.tag, _LINES["FACT"])[1]
    return Statement(fact.tag, fact.statement, f"{kind}; {when} on {iso_day(fact.confirmed)}", (fact,))


def _topics(facts: list[Held], said: list[Statement]) -> Statement:
    """One list, without the subjects that the first statements name."""
    told = " ".join(statement.text for statement in said).casefold()
    topics = (
        fact for fact in facts if fact.tag == TOPIC and fact.origin == MINED and fact.object.casefold() not in told
    )
    best = sorted(topics, key=lambda fact: -fact.weight)[:_TOPICS]
    comma = "、" if all(has_cjk(fact.object) for fact in best) else ", "
    return Statement(TOPIC, comma.join(fact.object for fact in best), "subjects that keep coming up", tuple(best))


def _is_named(fact: Held, named: str, names: Names) -> bool:
    if fact.n is not None:
        return False
    return names.is_owner(fact.subject) or fact.subject.casefold() in named or fact.object.casefold() in named


def _entered(fact: Held, names: Names) -> Statement:
    """A triple about the owner reads as part of their line."""
    tag, text = fact.tag, fact.statement
    if fact.n is None:
        forms = {key: form for table in load_cues("graph").values() for key, form in table["wording"].items()}
        plain = f"{fact.predicate.replace('_', ' ')}{'' if has_cjk(fact.predicate) else ' '}{{value}}"
        form = forms.get(predicate_key(fact.predicate))
        told = (form or plain).replace("{value}", fact.object)
        if names.is_owner(fact.subject):
            tag, text = IDENTITY_TAG, told
        elif form:
            text = f"{fact.subject} ({told})"
    return Statement(tag, text, "entered by you", (fact,))
