"""What a prompt is about: the known names in it, whether it refers back, and its other words."""

import re
import sqlite3
from typing import NamedTuple

from palace.formats.live.phrases import Phrases, spaced, word_set
from palace.formats.store.facts import STANDING
from palace.formats.store.sql import LISTED, listed
from palace.formats.terms import simplified

_READ_CHARACTERS = 600
"""From each end of a long prompt. The middle is pasted text."""

_NAME_WORDS = 3
_NAME_CHARACTERS = 6
_MOST_NAMES = 3
_NO_TOPIC = ("misc", "general", "diary")


class Name(NamedTuple):
    text: str
    kind: str
    """person, project or thing for an entity; wing or room for a place."""
    spellings: list[str]


class Subjects(NamedTuple):
    names: list[Name]
    rooms: list[tuple[str, str]]
    """The wing and path of each room that it names."""
    refers_back: bool
    """Or asks outright about a known name."""
    asks_choice: bool
    words: set[str]


def subjects_of(db: sqlite3.Connection, prompt: str) -> Subjects:
    prose = " ".join(prompt.split("```")[::2])
    if len(prose) > 2 * _READ_CHARACTERS:
        prose = f"{prose[:_READ_CHARACTERS]} {prose[-_READ_CHARACTERS:]}"
    plain = prose if prose.isascii() else simplified(prose)
    phrases, words = Phrases("prompts"), spaced(plain)
    rest = phrases.without("common", phrases.without("asks", phrases.without("refers_back", words)))
    candidates = {
        candidate.casefold()
        for candidate in _candidates(prose) | _candidates(plain)
        if phrases.without("common", spaced(candidate)).strip() or _is_capitalised(candidate, prose)
    }
    content = {word for word in word_set(rest) if len(word) > 1}
    refers_back = phrases.holds("refers_back", words)
    if refers_back:  # one character is too little to go on otherwise
        candidates |= {character for character in rest if character >= "\u3040"}
    names, rooms = _entities(db, candidates), []
    for wing, room in _places(db):
        for kind, name in (("wing", wing), ("room", room.rpartition("/")[2])):
            spellings = [name.casefold(), name.casefold().replace("-", " ")]
            if spellings[0] not in _NO_TOPIC and not candidates.isdisjoint(spellings):
                names.setdefault(spellings[0], Name(name, kind, spellings))
                rooms += [(wing, room)] if kind == "room" else []
    refers_back |= phrases.holds("asks", words) and any(name.kind != "room" for name in names.values())
    ranked = sorted(names.values(), key=lambda name: (name.kind != "person", -len(name.text), name.text))
    return Subjects(ranked[:_MOST_NAMES], rooms, refers_back, phrases.holds("asks_choice", words), content)


def _candidates(text: str) -> set[str]:
    """Every run of a few words, or of a few Chinese characters. A word inside a path or an identifier is none."""
    words = [word.rstrip("./-") for word in re.findall(r"[0-9A-Za-z\xc0-\xff][0-9A-Za-z\xc0-\xff_+#./-]*", text)]
    found = {" ".join(words[at : at + size]) for at in range(len(words)) for size in range(1, _NAME_WORDS + 1)}
    for run in () if text.isascii() else re.findall(r"[^\W\x00-\xff]+", text):
        found |= {run[at : at + size] for at in range(len(run)) for size in range(2, _NAME_CHARACTERS + 1)}
    return {candidate for candidate in found if len(candidate) > 1}


def _is_capitalised(word: str, text: str) -> bool:
    """Whether a common word, such as Will, is written as a name in the middle of a sentence."""
    return word[0].isupper() and any(part[-1:].isalpha() for part in text.split(f" {word}")[:-1])


def _entities(db: sqlite3.Connection, candidates: set[str]) -> dict[str, Name]:
    """The mined ones, what the user has chosen to use, and the subjects of facts that were entered."""
    wanted = (listed(candidates),)
    rows = db.execute(f"SELECT name, kind, alias FROM entities WHERE kind != 'owner' AND alias IN {LISTED}", wanted)
    names = {name.casefold(): Name(name, kind, [name, alias]) for name, kind, alias in rows}
    others = (
        "SELECT object FROM facts WHERE valid_to IS NULL AND tag = 'DEC'"
        f" AND weight >= {STANDING} AND predicate = 'uses' AND lower(object) IN {LISTED}"
        f" UNION SELECT subject FROM fact_entries WHERE lower(subject) IN {LISTED}"
    )
    for (name,) in db.execute(others, wanted * 2):
        names.setdefault(name.casefold(), Name(name, "thing", [name]))
    return names


def _places(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """This steps through the index from one place to the next, where DISTINCT would read every drawer."""
    return db.execute(
        "WITH RECURSIVE wings (name) AS (SELECT min(wing) FROM drawers UNION ALL"
        " SELECT (SELECT min(wing) FROM drawers WHERE wing > name) FROM wings WHERE name IS NOT NULL),"
        " rooms (home, name) AS (SELECT name, (SELECT min(room) FROM drawers WHERE wing = name) FROM wings UNION ALL"
        " SELECT home, (SELECT min(room) FROM drawers WHERE wing = home AND room > name) FROM rooms"
        " WHERE name IS NOT NULL) SELECT home, name FROM rooms WHERE name IS NOT NULL"
    ).fetchall()
