"""The conversations being weighed together, and how far they bear out one another."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from math import log2
from typing import NamedTuple

from palace.formats.cues import load_cues
from palace.pipeline.claims.language import CURRENCIES, language_of
from palace.pipeline.facts.evidence.cast import PERSON, Cast
from palace.pipeline.facts.evidence.clauses import Parsed
from palace.pipeline.facts.evidence.history import NAME, History
from palace.pipeline.facts.evidence.lexicon import word_class

_LATEST_MESSAGES = 40
"""Of those that hold a term, only so many are compared."""

_PERSON_RARITY = 1.0
_KINDS = {"noun": 0.8, "name": 0.8, "unknown": 0.7, "adjective": 0.5, "verb": 0.5}
_NO_SUBJECT = frozenset({"common", "general", "lead", "tail", "filler", "subject", "vague", "third", "trouble"})
_TELLING_ALONE = 2.0
"""A term of this rarity ties two messages together with no second term."""


@dataclass(slots=True, eq=False)
class Finding:
    """A typed claim, on its way to being a fact. The fields are those of the `facts` table."""

    sentence: Parsed
    tag: str
    subject: str
    predicate: str
    object: str
    statement: str
    terms: list[str]
    weight: float = 0.0
    chats: int = 1
    confirmed: float | None = None
    reason: str = ""
    slot: str = ""
    ousts: bool = True
    retires: str = ""
    due: float | None = None
    shares: list[float] = field(default_factory=list)
    chance: float = 1.0
    """That a change took place."""
    predecessor: bool = False
    """Somebody else has since been given the same title."""


class Echo(NamedTuple):
    """How the other conversations repeat a set of terms."""

    by_term: dict[str, float]
    """How much each term adds to `value`."""
    chats: int
    """Those that do so, and the one in which it was said."""
    last: float | None

    @property
    def value(self) -> float:
        return sum(self.by_term.values())

    @property
    def strength(self) -> float:
        """From 0 to 1."""
        return self.value / (self.value + 5)


class Message(NamedTuple):
    chat: int
    sentences: list[Parsed]
    terms: set[str]


class Evidence:
    def __init__(self, history: History, cast: Cast, sentences: Sequence[Parsed]) -> None:
        self.history, self.cast, self.sentences = history, cast, sentences
        self.importance, self.kind = cache(self._importance), cache(self._kind)
        self.head = history.head
        self.recurring = 2 + max(0, int(log2(len(history.times) / 100 + 1e-9)))
        """So many chats are more than chance."""
        self.brevity = max(0.0, min(1.0, (20 - len(history.times)) / 12))
        """1 in a history so short that what is said once must count for more; 0 in a long one."""
        self.suspected: list[tuple[str, str, float, int]] = []
        """Each change that is found to be possible, as its old and new values, chance and drawer."""
        self.messages: dict[tuple[int, int], Message] = {}
        self.holding: dict[str, list[Message]] = defaultdict(list)
        """The messages that hold each term, oldest first. One holds its speaker's, unless that is the owner."""
        for sentence in sentences:
            key = sentence.chat, sentence.remark.turn
            if (message := self.messages.get(key)) is None:
                message = self.messages[key] = Message(sentence.chat, [], set())
            message.sentences.append(sentence)
            message.terms.update(word.term for word in sentence.words)
            if not self.by_owner(sentence):
                message.terms.add(PERSON + self.speaker(sentence))
        for message in self.messages.values():
            for term in sorted(message.terms):
                self.holding[term].append(message)

    def speaker(self, sentence: Parsed) -> str:
        return self.cast.speaker(sentence.remark.speaker)

    def by_owner(self, sentence: Parsed) -> bool:
        return self.speaker(sentence) == self.cast.subject

    def message(self, sentence: Parsed) -> Message:
        return self.messages[sentence.chat, sentence.remark.turn]

    def chats(self, term: str) -> list[int]:
        if term.startswith(PERSON):
            return list(dict.fromkeys(message.chat for message in self.holding.get(term, ())))
        return self.history.chats(term)

    def rarity(self, term: str) -> float:
        return _PERSON_RARITY if term.startswith(PERSON) else self.history.rarity(term)

    def _kind(self, term: str) -> str:
        """`person`, `figure`, `weekday`, `name`, `kin` or `ailment`; else empty, as for the lesser part of a name."""
        if term.startswith(PERSON):
            return "person"
        if term[0].isdigit():
            return "figure"
        if any(term in table["weekday"] for table in load_cues("dates").values()):
            return "weekday"
        if self.history.nameness(term):
            return "name" if self.head(term) == term else ""
        word = self.history.word(term)
        return next((kind for kind in language_of(word).kinds(word) if kind in ("kin", "ailment")), "")

    def name(self, term: str) -> str:
        """As it is best written: in full, in its speaker's script, a figure with its currency."""
        if term.startswith(PERSON):
            return self.cast.short(term.removeprefix(PERSON))
        if self.history.nameness(term) == NAME and term.isascii():
            return self.history.full_name(term)
        forms = [
            sentence.remark.text[word.start - (sentence.folded[word.start - 1 : word.start] in CURRENCIES) : word.end]
            for message in self.holding[term][-10:]
            for sentence in message.sentences
            for word in sentence.words
            if word.term == term
        ]
        if self.kind(term) in ("figure", "weekday") or not term.isascii():
            return max(forms, key=len, default=term)
        if forms and all(map(str.isupper, forms)) and len(forms[0]) < 5:
            return forms[0]
        return min(forms, key=len, default=term).lower().removesuffix("'s")

    def _importance(self, term: str) -> float:
        """From 0 to 1: how likely it is that a term this rare, and this often mentioned, matters to the owner."""
        chats = len(self.chats(term))
        if chats < 2 or term.startswith(PERSON):
            return 0.0
        word = self.history.word(term)
        if not _NO_SUBJECT.isdisjoint(language_of(word).kinds(word)):
            return 0.0
        kind = max(
            self.history.nameness(term),
            0.8 * (" " in word),
            1.0 * word[0].isdigit(),
            _KINDS.get(word_class(word), 0.0 if word.isascii() else 0.4),
        )
        return float(min(1.0, self.rarity(term) / 2.6) ** 1.5 * (1 - 0.6 ** (chats - 1)) * kind)

    def echo(self, terms: Sequence[str], sentence: Parsed) -> Echo:
        """Each other conversation counts once, by its message that shares the most."""
        shared: dict[int, list[str]] = defaultdict(list)
        messages = {}
        for term in terms:
            for message in self.holding.get(term, ())[-_LATEST_MESSAGES:]:
                if message.chat != sentence.chat:
                    shared[id(message)].append(term)
                    messages[id(message)] = message
        best: dict[int, tuple[float, list[str]]] = {}
        for key, common in shared.items():
            if len(common) > 1:
                likeness = min(1.0, sum(map(self.rarity, common)) / 3.5) ** 2
            else:
                likeness = 0.3 * (self.rarity(common[0]) >= _TELLING_ALONE)
            if likeness > best.get(messages[key].chat, (0.0,))[0]:
                best[messages[key].chat] = likeness, common
        counts: dict[str, float] = defaultdict(float)
        for likeness, common in best.values():
            for term in common:
                counts[term] += likeness
        agreeing = [sentence.chat, *(chat for chat, (likeness, _) in best.items() if likeness >= 0.3)]
        last = max(agreeing)
        time = sentence.remark.time if last == sentence.chat else self.history.times[last]
        return Echo({term: self.rarity(term) * log2(1 + count) for term, count in counts.items()}, len(agreeing), time)

    def weigh(self, finding: Finding, alone: float, echoed: float) -> Finding:
        """Give it the weight `alone`, and up to `echoed` more as other conversations bear it out."""
        echo = self.echo(finding.terms, finding.sentence)
        repeated = sum(echo.by_term.get(term, 0) > 0.3 for term in finding.terms)
        together = echo.strength * ((repeated + 1) / (len(finding.terms) + 1)) ** 0.5
        finding.weight = alone + echoed * (0.6 * together + 0.6 * max(map(self.importance, finding.terms), default=0.0))
        finding.chats, finding.confirmed = echo.chats, echo.last
        finding.terms = sorted(
            finding.terms,
            key=lambda term: (-echo.by_term.get(term, 0) - 4 * self.importance(term), -self.rarity(term), term),
        )
        return finding
