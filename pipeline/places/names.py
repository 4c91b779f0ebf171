"""Names in what people write: those written with a capital, and those that a cue calls a project, firm or person."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from palace.formats.cues import load_cues
from palace.formats.text import CJK, has_cjk
from palace.formats.words import UNLISTED, segment, simplified, zipf
from palace.pipeline.split.lexicon import empty_words, lexicon, listed_words, slug

ORGANISATION, PROJECT, PROJECT_USE, PERSON = KINDS = ("organisations", "projects", "project_uses", "people")
RARE = 3.4
"""The `zipf` under which a word can be a name without a capital."""

_CAPITALISED = r"[A-Z][A-Za-z0-9À-ɏ]{1,24}(?:(?: &|'s)? [A-Z][a-zÀ-ɏ]{1,24}){0,3}"
_LATIN = r"[a-z][a-z0-9À-ɏ-]{2,24}"
_SLOTS = {
    "{name}": rf"[\"“'「《*]?((?-i:{_CAPITALISED})|{_LATIN}|(?-i:[{CJK}]{{2,8}}))",
    "{proper}": rf"((?-i:{_CAPITALISED}))",
    "{latin}": rf"(?<![a-z0-9-])({_LATIN})",
    "{person}": rf"((?-i:[A-Z][a-zÀ-ɏ]{{2,20}}|[{CJK}]{{2,3}}))",
}
_LONGEST_CHINESE = 6
_EVERYDAY = 4.7


class _Cue(NamedTuple):
    kind: str
    needs: frozenset[str]
    pattern: str
    """Compiled when first needed: most are slow to compile, and a run needs few."""


def capitalised(text: str) -> Iterator[str]:
    """The slugs of the names in `text`. A capital that only opens a sentence counts if the word is unknown."""
    empty = empty_words()
    for found in re.finditer(_CAPITALISED, text):
        start, words = found.start(), found[0].lower().split()
        if words[-1] in empty and len(words) == 1:
            continue
        if start and text[start - 1].isalnum() and text[start - 1].isascii():
            continue
        opens = not text[max(start - 3, 0) : start].strip(" ").strip('.!?:\n"*-') or text[start - 1] == "\n"
        if words[0] in empty or (opens and zipf(words[0]) > UNLISTED):
            del words[0]
        if words and empty.isdisjoint(words) and (name := slug(" ".join(words).strip("& "))):
            yield name


def cued_names(text: str, words: frozenset[str]) -> Iterator[tuple[str, str]]:
    """The kind and slug of each name that a cue introduces. `words` are those of the text."""
    if not (wide := has_cjk(text)) and words.isdisjoint(_needed()):
        return
    text = simplified(text).replace("’", "'")
    for cue in _cues():
        if not cue.needs.isdisjoint(words) or (wide and any(need in text for need in cue.needs)):
            for found in _compiled(cue.pattern).finditer(text):
                christened = any(word in found[0].lower() for word in listed_words("naming"))
                if name := _checked(found[found.lastindex or 0], christened):
                    yield cue.kind, name


def _checked(name: str, christened: bool) -> str:
    """The name's slug, or nothing if it is an ordinary word after all."""
    if has_cjk(name):
        return _chinese(name, christened)
    words = name.lower().split()
    if words[0] == "the":
        del words[0]
    while words and words[-1] in empty_words():
        words.pop()
    if not words or words[0] in listed_words("placeholder_names"):
        return ""
    if len(words) == 1 and not christened and words[0] in lexicon().forms:
        return ""
    limit = RARE if name.islower() and not christened else _EVERYDAY
    ordinary = len(words) == 1 and max(map(zipf, words[0].split("-"))) > limit
    return "" if ordinary else slug(" ".join(words))


def _chinese(run: str, christened: bool) -> str:
    """Chinese has no spaces, so the name ends at the first word that cannot be part of one."""
    parts: list[str] = []
    for word in segment(run):
        if word in empty_words() or word in listed_words("name_ends"):
            break
        parts.append(word)
    name = "".join(parts)
    unusual = any(len(part) > 1 and zipf(part) < RARE for part in parts) and name not in lexicon().forms
    return name if 2 <= len(name) <= _LONGEST_CHINESE and (christened or unusual) else ""


@cache
def _cues() -> list[_Cue]:
    found = []
    for cues, kind in product(load_cues("places").values(), KINDS):
        for cue in cues.get(kind, ()):
            pattern = re.sub(r"\{[a-z]+\}", lambda slot: _SLOTS[slot[0]], cue["pattern"])
            found.append(_Cue(kind, frozenset(cue["needs"].split()), pattern))
    return found


@cache
def _needed() -> frozenset[str]:
    return frozenset().union(*(cue.needs for cue in _cues()))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)
