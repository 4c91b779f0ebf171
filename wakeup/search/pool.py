"""The drawers that compete for a query, and the evidence gathered about each."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from palace.formats.store.parts import Part, parts_by_drawer, titles_by_drawer
from palace.formats.words import content_words
from palace.wakeup.search.lexical import Matches, Row
from palace.wakeup.search.passages import Excerpt, coverage, cut_passages
from palace.wakeup.search.question import Question, cue, folded

Weights = Mapping[str, float]

_CROWDING = 0.9
_MOST_CROWDED = 8
_VOICE_BONUS, _ANSWER_BONUS = 0.2, 0.35
"""What a passage gains, in being chosen to be shown, by the wanted voice and by the wanted kind of answer."""

_ASIDE, _ASIDE_SHARE = 50, 0.6
"""A passage of fewer bytes with no word of the question owes its fit to the chat's title, and keeps this share."""

_SHORT_QUESTION = 120
DELIBERATION = 2
"""The drawers that may lie between the talk of a choice and the choice."""


@dataclass(slots=True)
class Candidate:
    n: int
    row: Row
    signals: dict[str, float]
    """Evidence by name, each on a scale of about 0 to 1. One that is missing counts as 0."""
    score: float = 0.0
    title: str = ""
    parts: Sequence[Part] = ()
    passages: list[int] = field(default_factory=list)
    """Positions in `Pool.passages`."""


class Pool:
    """Candidates, best first, and their passages."""

    def __init__(self, question: Question, candidates: Iterable[Candidate]) -> None:
        self.question = question
        self.candidates = list(candidates)
        self.passages: list[Excerpt] = []
        self.fits: list[float] = []
        """How well each passage answers, by the evidence so far."""
        self._covers: list[float] = []

    def rank(self, weights: Weights) -> None:
        """Order the candidates by the weighted sum of their signals. Of equals, the later comes first."""
        for candidate in self.candidates:
            candidate.score = sum(weight * candidate.signals.get(name, 0) for name, weight in weights.items())
        self.sort()

    def sort(self) -> None:
        self.candidates.sort(key=lambda c: (-c.score, -(c.row.time or 0), c.row.position, c.n))

    def narrow(self, count: int) -> None:
        """Keep the best `count`, without letting a few long conversations take every place."""
        taken: Counter[int] = Counter()
        merit = {}
        for candidate in self.candidates:
            merit[candidate.n] = candidate.score * _CROWDING ** min(taken[candidate.row.conversation], _MOST_CROWDED)
            taken[candidate.row.conversation] += 1
        kept = set(sorted(merit, key=lambda n: -merit[n])[:count])
        self.candidates = [candidate for candidate in self.candidates if candidate.n in kept]

    def read(self, db: sqlite3.Connection, matches: Matches) -> None:
        """Load the candidates' text, and note how much of the question each passage holds."""
        numbers = [candidate.n for candidate in self.candidates]
        parts = parts_by_drawer(db, numbers)
        speaker = self.question.speaker.lower()
        titles = titles_by_drawer(db, numbers)
        for candidate in self.candidates:
            candidate.title = titles[candidate.n]
            candidate.parts = [
                p for p in parts[candidate.n] if not speaker or f" {speaker} " in f" {p.speaker.lower()} "
            ]
            first = len(self.passages)
            self.passages += cut_passages(candidate.n, candidate.parts)
            candidate.passages = list(range(first, len(self.passages)))
        self._covers = coverage(self.question, matches.rarities, [passage.text for passage in self.passages])
        self.fits = self._covers
        self.note("passage", self.fits)
        for candidate in self.candidates:
            candidate.signals |= {"covered": matches.share(candidate.n), "known": matches.share()}
            if speaker and not candidate.signals["passage"]:
                candidate.signals["words"] = 0  # it was somebody else who used them

    def note(self, name: str, values: Sequence[float]) -> None:
        """Give each candidate its best passage's value, and the best among the voice that the question asks about."""
        for candidate in self.candidates:
            candidate.signals[name] = max((values[n] for n in candidate.passages), default=0)
            voiced = (values[n] for n in candidate.passages if self.is_wanted_voice(n))
            candidate.signals[f"{name}_voice"] = max(voiced, default=0)

    def is_wanted_voice(self, passage: int) -> bool:
        """People's own words are wanted, unless the question is about what the assistant said."""
        return self.passages[passage].said or self.question.asks_assistant

    def note_pattern(self, name: str, pattern: str) -> None:
        """Give each candidate the fit of its best passage that has the pattern, beside the best fit of all."""
        best = max(self.fits, default=0) or 1
        for candidate in self.candidates:
            passages = sorted(filter(self.is_wanted_voice, candidate.passages), key=lambda n: -self.fits[n])
            found = next((n for n in passages if re.search(pattern, folded(self.passages[n].text))), None)
            candidate.signals[name] = 0 if found is None else max(self.fits[found], 0) / best

    def note_decisions(self) -> None:
        """A choice is seldom put in the question's words, so it borrows the fit of the talk that leads up to it."""
        best = max(self.fits, default=0) or 1
        fits = {c.row[:2]: max((self.fits[n] for n in c.passages), default=0) for c in self.candidates}
        for candidate in (candidate for candidate in self.candidates if any(map(self._decides, candidate.passages))):
            chat, position = candidate.row[:2]
            leading = (fits.get((chat, position - back), 0) for back in range(DELIBERATION + 1))
            candidate.signals["decision"] = max(leading) / best

    def _decides(self, n: int) -> bool:
        return self.passages[n].said and bool(re.search(cue("decided"), folded(self.passages[n].text)))

    def best_passage(self, candidate: Candidate, fact: str = "") -> str:
        """The passage that answers, which is not always the one most like the question. It may be that of a `fact`."""
        question, stated = self.question, set(content_words(fact)) if fact else set()
        wanted = cue("reason") if question.why else question.answer

        def merit(n: int) -> tuple[int, bool, float, int]:
            answers = bool(wanted and re.search(wanted, folded(self.passages[n].text)))
            fit = self.fits[n] * (1 + _VOICE_BONUS * self.is_wanted_voice(n) + _ANSWER_BONUS * answers)
            if not answers and not self._covers[n] and len(self.passages[n].text.encode()) < _ASIDE:
                fit *= _ASIDE_SHARE
            decides = question.asks_decision and self._decides(n)
            said, text = self.passages[n].said, self.passages[n].text
            states = len(stated.intersection(content_words(text))) if stated and said else 0
            hints = bool(said and question.attribute and question.attribute.hinted_by(text))
            return states, decides or hints, fit, n if decides else -n

        best = max(candidate.passages, key=merit, default=None)
        if best is None:
            return ""
        passage = self.passages[best]
        if best + 1 in candidate.passages and _only_asks(passage) and not self.passages[best + 1].said:
            return f"{passage.text}\n{self.passages[best + 1].text}"
        return passage.text


def _only_asks(passage: Excerpt) -> bool:
    """A short question says nothing without its reply."""
    short = len(passage.text.encode()) <= _SHORT_QUESTION
    return passage.said and short and bool(re.search(cue("question"), folded(passage.text)))
