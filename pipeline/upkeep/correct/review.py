"""A review of the wake-up file: what to ask, and what each answer enters in the record."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Literal, NamedTuple

from palace.formats.store.anchors import MessageSpan
from palace.formats.store.core import Store
from palace.formats.store.corrections import remove_correction
from palace.formats.store.facts import DROPPED, ENTERED, KEPT, MINED, NAME, STANDING, Held, load_facts
from palace.pipeline.facts.graph import Graph
from palace.pipeline.facts.timeline import RIVAL
from palace.pipeline.upkeep.correct.correcting import correcting, read_if_unread
from palace.pipeline.upkeep.correct.disowning import add_disowned
from palace.pipeline.upkeep.correct.statements import add_statement, checked, remove_statement
from palace.wakeup.compose import compose, unsaid
from palace.wakeup.explain import Provenance, names_given, sources_of, spans_behind
from palace.wakeup.owner import SAID_IN_CHATS, OwnerNames
from palace.wakeup.ranking import statement_of
from palace.wakeup.statement import IDENTITY_TAG, PIN_TAG, WakeUpStatement

Part = Literal["file", "candidates", "doubts"]
_MOST_CANDIDATES = _MOST_DOUBTS = 10
_MOST_RIVALS = 5
_WORTH_ASKING = 0.25
"""A fact that is lighter than this, or a name that is less plain, is too unlikely to ask about."""


class Card(NamedTuple):
    """A statement with its evidence. It names passages, so a `mine` in the meantime cannot change what it means."""

    statement: WakeUpStatement
    sources: list[Provenance]
    spans: list[MessageSpan]


class ReviewQuestion(NamedTuple):
    part: Part
    cards: list[Card]
    """One statement, or several rivals."""


class Review:
    def __init__(self, store: Store, wing: str | None, *, everything: bool = False) -> None:
        """Unless `everything` is set, what the user has already entered or kept is passed over."""
        self._store, self._wing, self._everything = store, wing, everything
        self._asked: set[str] = set()
        self._answered: set[int] = set()
        """The rows of `statements` that this review has added."""
        read_if_unread(store)

    def questions(self, part: Part) -> Iterator[ReviewQuestion]:
        """Each is chosen after the last was answered, so whatever moves up into the file is asked about too."""
        questions = iter(lambda: self._next(part), None)
        return islice(questions, {"candidates": _MOST_CANDIDATES, "doubts": _MOST_DOUBTS}.get(part))

    def keep(self, card: Card, rivals: Sequence[Card] = ()) -> None:
        """It now counts as the user's own word. Its `rivals` are dropped; to end them too, it is entered afresh."""
        with correcting(self._store):
            for rival in rivals:
                self._drop(rival)
            if card.statement.origin != ENTERED:
                self._add(ENTERED if rivals else KEPT, card._replace(spans=[]) if rivals else card)

    def drop(self, cards: Sequence[Card]) -> None:
        with correcting(self._store):
            for card in cards:
                self._drop(card)

    def reword(self, cards: Sequence[Card], text: str) -> None:
        """The user's words take the place of these statements, on the same line."""
        words, first = checked(text), cards[0].statement
        if same := next((card for card in cards if card.statement.text == words), None):
            self.keep(same, [card for card in cards if card is not same])
            return
        wing = next((fact.wing for fact in first.facts if fact.tag != IDENTITY_TAG), "")
        with correcting(self._store) as db:
            if first.tag == PIN_TAG:
                query = "UPDATE OR REPLACE corrections SET text = ? WHERE action = 'pin' AND text = ?"
                db.execute(query, (words, first.text))
            else:
                for card in cards:
                    self._drop(card)
                self._answered.add(add_statement(self._store, ENTERED, _tag(first), words, wing))
        self._asked.add(words.casefold())

    def disown(self, card: Card, item: str) -> None:
        """`item` is the id of its drawer or its chat. If it rests on more than that, it is dropped too."""
        with correcting(self._store):
            add_disowned(self._store, item)
            if len(card.sources) > 1 or not card.spans:
                self._drop(card)

    def _add(self, action: str, card: Card) -> None:
        statement = card.statement
        wing, text = next(((fact.made_for, fact.statement) for fact in statement.facts), ("", statement.text))
        self._answered.add(add_statement(self._store, action, _tag(statement), text, wing, card.spans))

    def _drop(self, card: Card) -> None:
        """What the user entered themselves is taken back, or ended. The rest of the same sentence stays."""
        statement, fact = card.statement, next(iter(card.statement.facts), None)
        if statement.tag == PIN_TAG:
            remove_correction(self._store.db, "pin", statement.text)
        elif fact and fact.n is None:
            Graph(self._store).invalidate(fact.subject, fact.predicate, fact.object)
        elif fact and fact.entry and fact.origin == ENTERED:
            made = [f for f in load_facts(self._store.db) if f.entry == fact.entry and f.holds(self._store.now())]
            remove_statement(self._store.db, fact.entry)
            for other in (other for other in made if other.statement != fact.statement):
                add_statement(self._store, ENTERED, other.tag, other.statement, other.made_for)
        if statement.origin != ENTERED or card.spans:
            self._add(DROPPED, card)

    def _next(self, part: Part) -> ReviewQuestion | None:
        with self._store.snapshot() as db:
            facts = [fact for fact in load_facts(db) if fact.holds(self._store.now()) and not fact.muted]
            owner = OwnerNames(self._store, facts)
            disputes = [group for group in self._disputes(facts, owner) if any(map(self._is_open, group))]
            if part == "doubts":
                groups = chain(disputes, ([statement] for statement in self._doubted(facts, owner)))
            else:
                among = {statement.text: group for group in disputes for statement in group}
                groups = chain(among.get(s.text, [s]) for s in self._offered(part, facts, owner) if self._is_open(s))
            if (group := next((group for group in groups if any(map(self._is_open, group))), None)) is None:
                return None
            self._asked.update(statement.text.casefold() for statement in group)
            return ReviewQuestion(part, [Card(s, sources_of(db, s), spans_behind(db, s)) for s in group])

    def _is_open(self, statement: WakeUpStatement) -> bool:
        if statement.text.casefold() in self._asked or any(fact.entry in self._answered for fact in statement.facts):
            return False
        return self._everything or statement.origin != ENTERED

    def _offered(self, part: Part, facts: list[Held], owner: OwnerNames) -> list[WakeUpStatement]:
        file = compose(self._store, self._wing, self._store.settings.wake_up.budget)
        if part == "file":
            return file.statements
        unsure = (f for f in facts if f.origin == MINED and f.weight >= _WORTH_ASKING and not f.doubt)
        lighter = [statement_of(fact, owner) for fact in sorted(unsure, key=lambda f: -f.weight) if self._is_here(fact)]
        return [*file.unfitted, *unsaid(file, lighter)]

    def _disputes(self, facts: list[Held], owner: OwnerNames) -> Iterator[list[WakeUpStatement]]:
        """Names for the owner, and values for a thing that has only one."""
        if owner.statement is None or owner.statement.why == SAID_IN_CHATS:
            used = [owner.statement.text] if owner.statement else []
            others = [name for name in names_given(self._store.db, _WORTH_ASKING) if owner.may_be_called(name)]
            if others:
                names = [*used, *others][:_MOST_RIVALS]
                yield [WakeUpStatement(IDENTITY_TAG, name, SAID_IN_CHATS, is_name=True) for name in names]
        likely = sorted((f for f in facts if f.weight >= _WORTH_ASKING), key=lambda f: (bool(f.doubt), -f.weight))
        for slot in dict.fromkeys(_slot(fact) for fact in likely if fact.doubt == RIVAL and self._is_here(fact)):
            rivals = {fact.statement: fact for fact in likely[::-1] if _slot(fact) == slot}
            yield [statement_of(fact, owner) for fact in likely if fact in rivals.values()][:_MOST_RIVALS]

    def _doubted(self, facts: list[Held], owner: OwnerNames) -> Iterator[WakeUpStatement]:
        """What would be stated, were it not suspected of being out of date."""
        doubted = (f for f in facts if f.doubt and f.origin == MINED and f.weight >= STANDING and self._is_here(f))
        return (statement_of(fact, owner) for fact in sorted(doubted, key=lambda fact: -fact.weight))

    def _is_here(self, fact: Held) -> bool:
        return not self._wing or fact.wing in ("", self._wing) or fact.tag == IDENTITY_TAG


def _tag(statement: WakeUpStatement) -> str:
    return NAME if statement.is_name else statement.tag


def _slot(fact: Held) -> tuple[str, ...]:
    """What it gives the one value for: somebody's home, employer or role, or the holder of a post."""
    if fact.single:
        return fact.predicate, fact.subject
    return fact.predicate, fact.object.casefold().removeprefix("new ")
