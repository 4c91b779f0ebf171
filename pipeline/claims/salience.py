"""How much a clause is worth remembering: who it is about, what kind of thing it says, and how specific it is."""

import math
import re
from typing import NamedTuple

from palace.formats.words import content_words, frequencies, stem, UNLISTED
from palace.pipeline.claims.clauses import Clause
from palace.pipeline.claims.phrasing import Phrasing

_NAME = re.compile(r"(?<=[ \"“(])(?!I\b)[A-Z][\w&]*|(?<=[\u3400-\u9fff])[A-Za-z]{2,}")

UNSAID = frozenset({"request", "chatter", "supposition"})
"""Kinds of clause that state nothing."""

HALL_OF_KIND = {"deed": "events", "finding": "discoveries", "taste": "preferences"}

_WEIGHTS: dict[str, float] = {
    "base": -2.9,
    "information": 1.0,
    "names": 0.5,
    "number": 0.9,
    "time": 0.8,
    "own": 0.3,
    "kin": 0.45,
    "news": 0.65,
    "rule": 0.3,
    "you": -0.4,
    "hedge": -0.1,
    "echo": -0.8,
    "aside": 1.0,
    "answering": 1.0,
    "opening": 0.35,
    "long": -1.5,
    "impersonal": -1.2,
    "decision": 1.2,
    "deed": 0.65,
    "taste": 0.6,
    "finding": 0.4,
    "habit": 0.4,
    "mention": 0.3,
    "state": 0.15,
    "plan": -0.2,
    "musing": -0.5,
    "opinion": -0.3,
    "search": -0.4,
    "hearsay": -0.8,
    "uptake": -1.1,
    "address": -0.7,
    "other": -0.55,
    "pointer": -0.5,
    "tail": -0.1,
    "order": -0.5,
    "attachment": -1.5,
    "to_assistant": -0.3,
}


class Setting(NamedTuple):
    """What surrounds a clause."""

    heard: str
    """The turn before, by somebody else, folded."""
    to_assistant: bool
    answering: bool
    """It opens the reply to a question."""
    opening: bool
    """It is in the speaker's first turn."""
    long: bool
    """Its message is too long to have been typed as chat."""


def information(clause: Clause, phrasing: Phrasing) -> dict[str, float]:
    """What each telling word of the clause adds, by its stem: from 0.2 for an everyday word to 1.5 for a rare one."""
    zipfs = frequencies(phrasing.code)
    return {
        term: min(1.5, max(0.2, (6 - zipfs.get(word, UNLISTED)) / 2))
        for word in content_words(clause.folded)
        if (term := stem(word)) not in phrasing.vague
    }


def features(clause: Clause, terms: dict[str, float], setting: Setting, phrasing: Phrasing) -> dict[str, float]:
    found = {name: 1.0 for name, sign in phrasing.signs.items() if sign.search(clause.folded)}
    pointing = phrasing.pointer.match(clause.folded) is not None
    kind = "pointer" if pointing and clause.kind == "other" else "tail" if clause.tail else clause.kind
    echoed = sum(worth for term, worth in terms.items() if term in setting.heard)
    total = sum(terms.values())
    found |= {
        "base": 1,
        kind: 1,
        "information": math.log(0.3 + total),
        "names": min(2, len(_NAME.findall(clause.text))) ** 0.5,
        "echo": echoed / total,
        "aside": clause.aside,
        "answering": setting.answering,
        "opening": setting.opening,
        "long": setting.long,
        "impersonal": setting.to_assistant
        and kind in ("other", "pointer", "order", "opinion", "address")
        and "own" not in found,
        "to_assistant": setting.to_assistant,
    }
    return found


def salience(clause: Clause, terms: dict[str, float], setting: Setting, phrasing: Phrasing) -> float:
    """From 0 to 1."""
    odds = sum(_WEIGHTS.get(name, 0) * value for name, value in features(clause, terms, setting, phrasing).items())
    return 1 / (1 + math.exp(-odds))
