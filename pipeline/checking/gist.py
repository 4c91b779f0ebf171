"""What a statement says, reduced to what two statements can be compared by."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from palace.formats.cues import load_cues
from palace.formats.text import has_cjk
from palace.formats.words import simplified, terms
from palace.pipeline.claims.dates import When, find_dates


@dataclass(frozen=True, slots=True)
class Gist:
    text: str
    """In lower case, simplified, and with numbers in digits."""
    people: frozenset[str]
    topic: frozenset[str]
    """The stems of its words, without people, numbers and dates."""
    numbers: frozenset[float]
    dates: tuple[When, ...]

    def says(self, cue: str) -> bool:
        return _cue(cue).search(self.text) is not None

    def months(self) -> tuple[float, int] | None:
        """The length of time that it names, as a count and the months in its unit."""
        for cues in load_cues("checking").values():
            if found := re.search(cues["duration"], self.text):
                return float(found["count"]), cues["months"][found["unit"]]
        return None


class Reader:
    def __init__(self, people: Mapping[str, str], owner: str) -> None:
        """`people` maps each case-folded alias to its person's key."""
        self._people = {simplified(alias): key for alias, key in people.items() if alias}
        self._owner = owner
        self._names = _any_of(list(self._people))

    def read(self, text: str, said: float | None) -> Gist:
        dates = find_dates(text, said)
        undated = text
        for when in reversed(dates):
            undated = f"{undated[: when.start]} {undated[when.end :]}"
        plain, undated = _in_digits(simplified(text.casefold())), _in_digits(simplified(undated.casefold()))
        people = {self._people[name] for name in self._names.findall(plain)}
        if not people and _cue("self").search(plain):
            people = {self._owner}
        topic = frozenset(term for term in terms(self._names.sub(" ", undated)) if not term[0].isdigit())
        return Gist(plain, frozenset(people), topic, _numbers(undated), tuple(dates))


def predicates(kind: str) -> set[str]:
    return {name for cues in load_cues("checking").values() for name in cues[f"{kind}_predicates"]}


def without_cue(gist: Gist, cue: str) -> frozenset[str]:
    """Its topic without the words of a cue."""
    return gist.topic - terms(" ".join(found[0] for found in _cue(cue).finditer(gist.text)))


@cache
def _cue(name: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{cues[name]})" for cues in load_cues("checking").values()))


def _any_of(words: list[str]) -> re.Pattern[str]:
    ordered = sorted(words, key=len, reverse=True)
    choices = [re.escape(w) if has_cjk(w) else rf"(?<![a-z]){re.escape(w)}(?![a-z])" for w in ordered]
    return re.compile("|".join(choices) or "(?!)")


@cache
def _table(name: str) -> tuple[dict[str, int], re.Pattern[str]]:
    table = {word: value for cues in load_cues("checking").values() for word, value in cues[name].items()}
    return table, _any_of(list(table))


def _in_digits(text: str) -> str:
    """A number of several words, such as 二十五, is left as it is."""
    values, words = _table("numbers")
    return re.sub(f"(?:{words.pattern})+", lambda found: str(values.get(found[0], found[0])), text)


def _numbers(text: str) -> frozenset[float]:
    scales, words = _table("scales")
    found = re.findall(rf"(?<![a-z\d.])(\d+(?:,\d{{3}})*(?:\.\d+)?) ?({words.pattern})?", text)
    return frozenset(float(digits.replace(",", "")) * scales.get(scale, 1) for digits, scale in found)
