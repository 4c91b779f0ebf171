"""How much a clause is worth remembering: who it is about, what kind of thing it says, and how specific it is."""

import math
import re
from typing import NamedTuple

from palace.formats.words import split_words
from palace.pipeline.claims.shorthand.clauses import Clause
from palace.pipeline.claims.shorthand.phrasing import Phrasing, phrasing_of

_NAME = re.compile(r"[ \"“(](?!I\b)[A-Z][a-z&]|[ (][A-Z]{2,5}\b(?! [A-Z]{2})|[\u3400-\u9fff] ?[A-Za-z]{2}")

_EVERYDAY = 0.35

UNSAID = frozenset({"request", "chatter", "supposition"})
"""Kinds of clause that state nothing."""

HALL_OF_KIND = {"deed": "events", "finding": "discoveries", "taste": "preferences"}

_WEIGHTS: dict[str, float] = {
    "base": -3.1,
    # The kind of clause.
    "decision": 1.2, "deed": 0.65, "taste": 0.6, "finding": 0.4, "habit": 0.4, "mention": 0.3, "state": 0.15,
    "tail": -0.1, "plan": -0.2, "opinion": -0.3, "search": -0.4, "musing": -0.5, "pointer": -0.5, "order": -0.5,
    "other": -0.55, "address": -0.7, "hearsay": -0.8, "uptake": -1.1, "attachment": -2.5,
    # What it holds.
    "information": 1.15, "number": 1.2, "names": 0.8, "time": 0.6, "news": 0.6, "kin": 0.45, "own": 0.3,
    "rule": 0.3, "pronoun": -0.1, "hedge": -0.1, "you": -0.4,
    # Where it stands.
    "aside": 1.0, "answering": 1.0, "support": 0.8, "opening": 0.35, "echo": -0.8, "long": -1.7,
    "confided": 0.4, "detached": -0.3, "impersonal": -1.7,
}  # fmt: skip
"""What each feature adds to the logarithm of a clause's odds of being worth keeping."""


class Setting(NamedTuple):
    """What surrounds a clause."""

    heard: str
    """The turn before, by somebody else, folded."""
    to_assistant: bool
    personal: bool
    """The speaker talks of themselves somewhere in the message."""
    formal: bool
    """The message opens with a capital. One that does not was typed in haste, with its "I" and "we" left out."""
    opening: bool
    """It is the speaker's first turn."""
    long: bool
    """The message is too long to have been typed as chat."""
    answering: bool
    """The clause opens the reply to a question."""


class Reading(NamedTuple):
    terms: dict[str, float]
    """What each telling word adds, by its stem. Under a negation it is another word, and is marked with ¬."""
    signs: set[str]


def read(clause: Clause, phrasing: Phrasing) -> Reading:
    terms: dict[str, float] = {}
    signs: set[str] = set()
    for term, information, its_signs in map(phrasing.word, split_words(clause.folded)):
        if term:
            terms[term] = information
        if its_signs:
            signs.update(its_signs)
    return Reading({f"¬{term}": worth for term, worth in terms.items()} if "negation" in signs else terms, signs)


def telling_words(text: str) -> list[str]:
    """A statement's keywords, rarest first. Everyday words count only where there are no others."""
    phrasing = phrasing_of(text)
    worth = {
        word.removesuffix("'s"): phrasing.word(word).information for word in split_words(text) if word[0].isalpha()
    }
    ranked = sorted((word for word in worth if worth[word]), key=lambda word: -worth[word])
    return [word for word in ranked if worth[word] > _EVERYDAY] or ranked


def _features(clause: Clause, reading: Reading, setting: Setting, pointing: bool, support: float) -> dict[str, float]:
    kind = "tail" if clause.tail else "pointer" if pointing and clause.kind == "other" else clause.kind
    total = sum(reading.terms.values())
    third = setting.to_assistant and "own" not in reading.signs and clause.kind in ("other", "opinion", "address")
    return dict.fromkeys(reading.signs, 1.0) | {
        "base": 1,
        kind: 1,
        "information": math.log(0.3 + min(total, 7)),
        "names": min(2, len(_NAME.findall(clause.text))) ** 0.5,
        "echo": sum([worth for term, worth in reading.terms.items() if term in setting.heard]) / total,
        "support": support,
        "aside": clause.aside,
        "answering": setting.answering,
        "opening": setting.opening,
        "long": setting.long,
        "impersonal": third and not setting.personal and setting.formal,
        "detached": third and (setting.personal or not setting.formal),
        "confided": setting.to_assistant and not third,
    }


def salience(clause: Clause, reading: Reading, setting: Setting, pointing: bool, support: float) -> float:
    """From 0 to 1. A clause is `pointing` if its subject is a pronoun for something named earlier."""
    if not reading.terms:
        return 0
    features = _features(clause, reading, setting, pointing, support)
    odds = sum([_WEIGHTS.get(name, 0) * value for name, value in features.items() if value])
    return 1 / (1 + math.exp(-odds))
