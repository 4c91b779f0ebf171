"""What a statement says, reduced to what two statements can be compared by."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from palace.formats.cues import load_cues
from palace.formats.text import has_cjk
from palace.formats.words import content_words, simplified, terms
from palace.pipeline.extract.dates import When, find_dates

_REACH = 60
"""How many characters after a verb its object may start."""


@dataclass(frozen=True, slots=True)
class Gist:
    text: str
    """In lower case, simplified, and with numbers in digits."""
    bare: str
    """The same without people and dates."""
    people: frozenset[str]
    topic: frozenset[str]
    """The stems of its words, without people, numbers and dates."""
    numbers: frozenset[float]
    dates: tuple[When, ...]

    def says(self, cue: str) -> bool:
        return _cue(cue).search(self.text) is not None

    def without(self, *cues: str) -> frozenset[str]:
        """Its topic without the words of some cues."""
        found = (match[0] for cue in cues for match in _cue(cue).finditer(self.bare))
        return self.topic - terms(" ".join(found))

    def objects(self, *cues: str) -> list[frozenset[str]]:
        """For each verb of these cues, the first word of the topic that follows it: none, if the verb is passive."""
        topic = self.without(*cues, "filler")
        ends = [match.end() for cue in cues for match in _cue(cue).finditer(self.bare)]
        following = ((terms(word) & topic for word in content_words(self.bare[end : end + _REACH])) for end in ends)
        return [next(filter(None, words), frozenset()) for words in following]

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
        plain, undated = _plain(text), _plain(undated)
        people = {self._people[name] for name in self._names.findall(plain)}
        if not people and _cue("self").search(plain):
            people = {self._owner}
        bare = self._names.sub(" ", undated)
        topic = frozenset(term for term in terms(bare) if not term[0].isdigit())
        return Gist(plain, bare, frozenset(people), topic, _numbers(undated), tuple(dates))


def strangers(text: str) -> frozenset[str]:
    """Words that stand where the name of somebody who is given work would."""
    patterns = (pattern for cues in load_cues("checking").values() for pattern in cues["strangers"])
    return frozenset(found[1].casefold() for pattern in patterns if (found := re.search(pattern, simplified(text))))


def predicates(kind: str) -> set[str]:
    return {name for cues in load_cues("checking").values() for name in cues[f"{kind}_predicates"]}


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


def _plain(text: str) -> str:
    values, words = _table("numbers")

    def number(found: re.Match[str]) -> str:
        """Words in a row, as in 二十五: a smaller one before ten multiplies it, and one after is added."""
        if found["kept"]:
            return found[0]
        total = 0
        for value in (values[word] for word in words.findall(found[0])):
            total = total * 10 + value - 10 if 0 < total < 10 <= value else total + value
        return str(total)

    pattern = f"(?P<kept>{_cue('uncounted').pattern})|(?:{words.pattern}){{1,3}}"
    text = re.sub(pattern, number, simplified(text.casefold()))
    for cues in load_cues("checking").values():
        for pattern, wording in cues["reworded"].items():
            text = re.sub(pattern, wording, text)
    return text


def _numbers(text: str) -> frozenset[float]:
    scales, words = _table("scales")
    found = re.findall(rf"(?<![a-z\d.])(\d+(?:,\d{{3}})*(?:\.\d+)?) ?({words.pattern})?", text)
    return frozenset(float(digits.replace(",", "")) * scales.get(scale, 1) for digits, scale in found)
