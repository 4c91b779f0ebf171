"""What filing knows of each language: the words that point to rooms, the cues, and the names of places."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from string import ascii_lowercase
from typing import NamedTuple

from palace.formats.cues import load_cues
from palace.formats.text import has_cjk
from palace.formats.words import stop_words

ENGLISH, SIMPLIFIED, TRADITIONAL = "en", "zh", "zh-hant"
WORK_AREAS = ("coding/", "work/")
_HELPING_WEIGHT = 0.4


class Lexicon(NamedTuple):
    rooms: dict[str, tuple[tuple[str, float], ...]]
    """For each entry, the rooms that it points to, as `area/room`, and how strongly."""
    forms: dict[str, str]
    """The entry for each word, plurals included."""
    phrases: dict[tuple[str, str], str]
    """The entry for each pair of words."""
    words: frozenset[str]
    """The keys of `forms`."""


@cache
def lexicon() -> Lexicon:
    rooms: dict[str, list[tuple[str, float]]] = defaultdict(list)
    for areas in load_cues("rooms").values():
        for key, words in ((f"{area}/{room}", words) for area in areas for room, words in areas[area].items()):
            for part, weight in zip(words.split("|"), (1.0, _HELPING_WEIGHT), strict=False):
                for entry in part.split():
                    rooms[entry].append((key, weight))
    forms: dict[str, str] = {}
    phrases: dict[tuple[str, str], str] = {}
    for entry in rooms:
        if "_" in entry:
            first, second = entry.split("_")
            phrases.update({(first, form): entry for form in _with_plural(second)})
            continue
        forms.update({form: entry for form in _with_plural(entry) if form == entry or form not in rooms})
        for cut in range(1, 0 if entry.isascii() else len(entry)):  # the segmenter may cut it anywhere
            phrases[entry[:cut], entry[cut:]] = entry
    return Lexicon({entry: tuple(found) for entry, found in rooms.items()}, forms, phrases, frozenset(forms))


def _with_plural(word: str) -> tuple[str, ...]:
    if not word.isascii() or len(word) < 3:
        return (word,)
    if word[-1] == "y" and word[-2] not in "aeiou":
        return word, f"{word[:-1]}ies"
    return word, word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s"), f"{word}'s"


@cache
def listed_words(name: str) -> frozenset[str]:
    """One list of places.toml, in every language."""
    return frozenset(word for cues in load_cues("places").values() for word in cues.get(name, "").split())


@cache
def empty_words() -> frozenset[str]:
    """Words that never say what a chat is about."""
    return stop_words() | listed_words("filler") | frozenset(ascii_lowercase)


@cache
def cue_pattern(name: str) -> re.Pattern[str]:
    """One pattern of places.toml, in every language, for text that is simplified and in lower case."""
    return re.compile("|".join(cues[name] for cues in load_cues("places").values() if name in cues))


@cache
def label(path: str, language: str) -> str:
    """A wing's or room's built-in name, such as `infra/queue`, in the palace's language."""
    names = load_cues("places")[language.partition("-")[0]].get("names", {})
    return in_script("/".join(names.get(part, part) for part in path.split("/")), language)


def in_script(name: str, language: str) -> str:
    """A simplified name in the characters that the user writes."""
    return _to_traditional()(name) if language == TRADITIONAL and has_cjk(name) else name


@cache
def _to_traditional() -> Callable[[str], str]:
    from opencc import OpenCC  # deferred: start-up time

    convert: Callable[[str], str] = OpenCC("s2twp").convert
    return convert


def slug(name: str) -> str:
    """A name as wings and rooms are spelt: lower case, with hyphens."""
    plain = name.lower().replace("&", " and ").replace("'", "").replace("’", "")
    return "-".join(re.findall(r"[^\W_]+", plain))


def most_common(items: Iterable[str]) -> str:
    """The most frequent item; of several, the first in the alphabet. Empty if there is none."""
    counts: dict[str, int] = defaultdict(int)
    for item in items:
        counts[item] += 1
    return min(counts, key=lambda item: (-counts[item], item), default="")
