"""Signs that a figure or a day in a statement has been overtaken by another."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from palace.pipeline.facts.evidence.clauses import Parsed
from palace.pipeline.facts.evidence.weighing import Evidence, Finding
from palace.pipeline.facts.judging.forest import Signs

_FIGURE = re.compile(r"(?<![a-z\d])\d(?:[\d,.]*\d)?")
_LATEST = 12


class Values:
    """Where each value of one kind is said."""

    def __init__(self, kind: str, values_in: Callable[[Parsed], set[str]], evidence: Evidence) -> None:
        self._kind, self._values_in, self._evidence = kind, cache(values_in), evidence
        self._chats: dict[str, set[int]] = defaultdict(set)
        for sentence in evidence.sentences:
            for value in self._values_in(sentence):
                self._chats[value].add(sentence.chat)

    def signs(self, finding: Finding, held: set[str]) -> Signs:
        """`held` are the values that the statement gives."""
        length = len(self._evidence.history.times)
        last = min((max(self._chats[value]) for value in held), default=length)
        return {
            f"{self._kind} last said": (last + 0.5) / length,
            f"{self._kind} chats": min(6, max((len(self._chats[value]) for value in held), default=0)),
            **{f"{self._kind} rivals {n}": self._rivals(finding.terms[n : n + 1], held, last) for n in range(2)},
        }

    def _rivals(self, terms: Sequence[str], held: set[str], last: int) -> int:
        """The later chats that say these terms with a value of their own, which recurs."""
        later = (
            message for term in terms for message in self._evidence.holding[term][-_LATEST:] if message.chat >= last
        )
        return len(
            {
                message.chat
                for message in later
                for sentence in message.sentences
                for value in self._values_in(sentence) - held
                if min(self._chats[value]) >= min(self._chats[min(held)]) and max(self._chats[value]) > last
            }
        )


class FiguresAndDays:
    def __init__(self, evidence: Evidence) -> None:
        self._figures, self._days = Values("figure", _figures, evidence), Values("day", _days, evidence)

    def signs(self, finding: Finding) -> Signs:
        sentence, said = finding.sentence, finding.statement.rpartition("→")[2]
        figures = _figures(sentence) & {figure.replace(",", "") for figure in _FIGURE.findall(said)}
        days = {
            f"{when.day} {when.precision}"
            for when in sentence.dates
            if when.written() in said or sentence.remark.text[when.start : when.end] in said
        }
        return self._figures.signs(finding, figures) | self._days.signs(finding, days)


def _figures(sentence: Parsed) -> set[str]:
    return {figure.replace(",", "") for figure in _FIGURE.findall(sentence.mask)}


def _days(sentence: Parsed) -> set[str]:
    return {f"{when.day} {when.precision}" for when in sentence.dates}
