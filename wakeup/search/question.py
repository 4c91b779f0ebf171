"""Reading a query: its terms, the time it names, and what kind of answer it wants."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from palace.formats.cues import load_cues
from palace.formats.terms import NAME_MARK, humps, namesakes, phrase, spelt, stems
from palace.formats.text import has_cjk, valid
from palace.formats.times import DAY
from palace.formats.words import simplified
from palace.wakeup.search.periods import Period, find_period

PRESENT_TENSE = 0.4
_BARE_WORDS = 0.15
"""How surely these ask about today, beside a query that says "now"."""

_LASTING = 80 * DAY
"""A period that is longer than this and still running, as "this year" is, leaves a question about the present."""

_LONGEST_QUERY = 2000
_MOST_TERMS = 64
_MOST_LITERALS = 4
_SHORTEST_PREFIX = 5
_PART_WEIGHT = 0.4
"""Of a part of a word: one Chinese character, or one hump of an identifier."""

_LITERAL = r'"([^"]+)"|“([^“”]+)”|「([^「」]+)」|`([^`]+)`|(?<!\w)(\w+(?:(?:[_./\\@]|::|-(?=\w+-|\d))\w+)+)'


class Term(NamedTuple):
    forms: tuple[str, ...]
    """As the index spells them. Any of them counts."""
    weight: float
    prefix: float
    """How much a longer term that starts with the first form counts."""


class Attribute(NamedTuple):
    """Something about the owner, such as their home, and how it is put. See query.toml."""

    phrases: tuple[str, ...]
    states: str
    hints: str
    of_others: bool

    def stated_by(self, text: str) -> bool:
        return bool(re.search(self.states, simplified(text), re.IGNORECASE))

    def hinted_by(self, text: str) -> bool:
        return bool(re.search(f"{self.states}|{self.hints}", simplified(text), re.IGNORECASE))


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    text: str
    gist: str
    """What the model is given: the text, less any Chinese framing, which word for word would only mislead."""
    terms: tuple[Term, ...]
    literals: tuple[str, ...]
    """What was quoted, and paths and identifiers."""
    period: Period | None
    only_period: bool
    """It names a time and no subject."""
    present: float
    """How surely it asks about how things stand now, from 0 to 1."""
    why: bool
    asks_decision: bool
    asks_assistant: bool
    speaker: str
    """If given, only this speaker's words are read."""
    asks_name: bool
    about_owner: bool
    attribute: Attribute | None
    answer: str
    """A pattern for the kind of answer it wants, such as a sum or a date; empty for any."""


def cue(name: str) -> str:
    """Every language's pattern of this name, as one. It is for text that has been through `folded`."""
    return "|".join(cues[name] for cues in load_cues("query").values())


def folded(text: str) -> str:
    return simplified(text.lower())


def read_question(query: str, now: float, speaker: str = "") -> Question:
    text = " ".join(unicodedata.normalize("NFKC", valid(query[:_LONGEST_QUERY])).replace("\0", " ").split())
    plain = folded(text)
    languages = tuple(code for code, cues in load_cues("query").items() if re.search(cues["script"], plain))

    def says(name: str) -> bool:
        return any(re.search(load_cues("query")[language][name], plain) for language in languages)

    period = find_period(plain, now, languages) if says("time") else None
    kinds = (kind for language in languages for kind in load_cues("query")[language]["kinds"])
    quoted = [next(filter(None, groups)) for groups in re.findall(_LITERAL, text, re.ASCII)]
    literals = dict.fromkeys(filter(phrase, quoted))
    framing = [load_cues("query")[language]["framing"] for language in languages]
    framing += [re.escape(period.words)] if period and period.words else []
    subject = re.sub("|".join(reversed(framing)) or "$", " ", simplified(text), flags=re.IGNORECASE)
    running = period and period.start <= now < period.end and period.end - period.start > _LASTING
    timeless = (period and not running) or literals or says("former") or says("why")
    present = 1.0 if says("current") else 0.0 if says("past") else PRESENT_TENSE if says("question") else _BARE_WORDS
    return Question(
        text=text,
        gist=subject if has_cjk(subject) else text,
        terms=_terms(simplified(text), subject),
        literals=tuple(literals)[:_MOST_LITERALS],
        period=period,
        only_period=bool(period) and not any(_words(re.sub(cue("vague"), " ", subject.lower()), _stop_words())),
        present=0.0 if timeless else present,
        why=says("why"),
        asks_decision=says("decision") and not says("why"),
        asks_assistant=says("assistant") or speaker.lower() == "assistant",
        speaker=speaker,
        asks_name=says("name"),
        about_owner=says("owner") and says("question") and not says("handed_over") and not says("assistant"),
        attribute=_attribute(plain),
        answer=next((kind["answer"] for kind in kinds if re.search(kind["asks"], plain)), ""),
    )


def _attribute(plain: str) -> Attribute | None:
    """Every language lists the same attributes in one order, so a question in one finds a statement in another."""
    for wordings in zip(*(cues["attributes"] for cues in load_cues("query").values()), strict=True):
        if any(re.search(wording["asks"], plain) for wording in wordings):
            states, hints = ("|".join(wording[key] for wording in wordings) for key in ("states", "hints"))
            phrases = tuple(text for wording in wordings for text in wording["phrases"])
            return Attribute(phrases, states, hints, wordings[0].get("of_others", False))
    return None


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(word for cues in load_cues("query").values() for word in cues["stop"].split())


@cache
def _other_forms() -> dict[str, list[str]]:
    groups = (group.split() for cues in load_cues("query").values() for group in re.split("[|\n]", cues["forms"]))
    return {word: group for group in groups for word in group}


def _terms(text: str, subject: str) -> tuple[Term, ...]:
    """`subject` is `text` less its framing. A query of nothing but common words is searched for as it stands."""
    weights = dict(_words(subject, _stop_words())) or dict(_words(text, frozenset()))
    names = namesakes(text if len(text.split()) > 1 else text.capitalize() if text.islower() else text)
    weights |= {(name + NAME_MARK).lower(): 1.0 for name in names}
    words = sorted(weights, key=lambda word: -weights[word])[:_MOST_TERMS]
    groups = {word: [word, *_other_forms().get(word, _other_forms().get(word.removesuffix("s"), ()))] for word in words}
    stem = stems(form for group in groups.values() for form in group)
    terms: dict[str, Term] = {}
    for word in (word for word in words if word in stem):
        forms = tuple(dict.fromkeys(stem[form] for form in groups[word] if form in stem))
        terms.setdefault(forms[0], Term(forms, weights[word], _prefix_weight(forms[0])))
    return tuple(terms.values())


def _prefix_weight(term: str) -> float:
    if has_cjk(term):
        return float(len(term) == 1)  # a character is found as the start of its pair
    return 0.5 if len(term) >= _SHORTEST_PREFIX else 0.0


def _words(text: str, stop: frozenset[str]) -> Iterator[tuple[str, float]]:
    """Each word with its weight, the parts of words first so that a whole word has the last say."""
    words = re.findall(r"[^\W_]+", spelt(text))
    for word in words:
        parts = [word[0]] if has_cjk(word) else humps(word)
        yield from ((part.lower(), _PART_WEIGHT) for part in parts if part.lower() not in stop)
    for word in words:
        if not has_cjk(word):
            if word.lower() not in stop:
                yield word.lower(), 1.0
        elif len(word) == 2 and (telling := sum(character not in stop for character in word)):
            yield word, 1.0 if telling == 2 else _PART_WEIGHT
