"""A language's cues and frames, compiled, and the words of a text in it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from palace.formats.cues import load_cues
from palace.formats.text import CJK, has_cjk
from palace.formats.words import stop_words, zipf

CURRENCIES = ("$", "£", "€", "¥")

_JOINER = (
    r"(?:['&-]|(?<=\d)[.,:](?=\d)|(?<=\b[a-z]{2})/(?=[a-z]{1,2}\b)|\.(?=(?:js|ts|py|rs|md|txt|json|toml|ya?ml|com)\b))"
)
_UNIT = re.compile(rf"[{CJK}]|[^\W_{CJK}]+(?:{_JOINER}[^\W_{CJK}]+)*[+#]*")
_ASCII_UNIT = re.compile(rf"[a-z0-9]+(?:{_JOINER}[a-z0-9]+)*[+#]*")
_ASCII_WORD = re.compile("[a-z]+")
_EVERYDAY_NUMBER = re.compile(r"(?:19|20)\d\d|[15]0+|40[0-4]|\d+(?:st|nd|rd|th|s|am|pm|-\w+)")
_HAN_RUN = re.compile(f"[{CJK}]+")
_NOUN_KINDS = frozenset({"event", "measure", "standing", "ailment"})
"""The cues that still count with a verb stuck to them, as in "the exam's on Friday"."""

_REWRITES = ("first_person", "third_person")
_LONGEST_WORD = 30
_TELLING_CHARACTER = 4.6
"""A Chinese word of one character counts as content if its `zipf` is under this."""

Span = tuple[int, int, str]
"""A piece of folded text, and where it stands."""


class Cue(NamedTuple):
    kind: str
    start: int
    end: int


@dataclass(frozen=True)
class Language:
    spaced: bool
    """Its words have spaces between them."""
    phrases: dict[str, list[tuple[list[str], tuple[str, ...]]]]
    """By first word: each cue's other words, and its kinds."""
    words: dict[str, tuple[str, ...]]
    """The cues of one word, and their kinds."""
    codes: tuple[str, ...]
    forms: dict[str, str]
    rewrites: dict[str, list[tuple[str, str]]]
    ties: dict[str, str]

    def cues(self, folded: str, units: Sequence[Span]) -> list[Cue]:
        """Every cue phrase in a text, in order, but for those inside an idiom."""
        bare = [word.replace("'", "") for _, _, word in units]
        alone = None if self.spaced else {start for start, end, _ in han_words(folded) if end - start == 1}
        found = []
        for at, word in enumerate(bare):
            written = units[at][2]
            literal = self.phrases.get(written, ()) if written != word else ()
            if written.endswith("'s"):
                nouns = _NOUN_KINDS.intersection(self.words.get(written[:-2], ()))
                found += [Cue(kind, units[at][0], units[at][1] - 2) for kind in sorted(nouns)]
            for rest, kinds in (*self.phrases.get(word, ()), *literal):
                if rest and bare[at + 1 : at + 1 + len(rest)] != rest:
                    continue
                if rest and alone is not None and "assent" not in kinds and _is_parted(folded, units, at, len(rest)):
                    continue
                if rest or alone is None or word.isascii() or units[at][0] in alone:
                    found += [Cue(kind, units[at][0], units[at + len(rest)][1]) for kind in kinds]
        for idiom in [cue for cue in found if cue.kind == "idiom"]:
            found = [cue for cue in found if not (idiom.start <= cue.start and cue.end <= idiom.end)]
        return found

    def matches(self, frame: str, mask: str) -> Iterator[re.Match[str]]:
        """A slot that runs to the end of the sentence does not hide a later match."""
        for pattern in _frame(self.codes, frame):
            found = pattern.search(mask)
            while found:
                yield found
                runs_on = found.end() == len(mask) and "who" in pattern.groupindex and found["who"]
                found = pattern.search(mask, found.end("who") if runs_on else max(found.end(), found.start() + 1))

    def rewrite(self, how: str, text: str) -> str:
        """By the first of the language's rules of that name that fits."""
        for pattern, replacement in self.rewrites[how]:
            if re.match(pattern, text):
                return re.sub(pattern, replacement, text[0].lower() + text[1:], count=1)
        return text

    def without(self, name: str, text: str) -> str:
        """`text` less a name, and less the preposition or brackets that go with it."""
        return re.sub(self.forms["around_a_name"].replace("{name}", re.escape(name)), "", text, flags=re.I).strip()

    def kinds_among(self, folded: str) -> set[str]:
        """The kinds of the cues of one word in a text. Much faster than `cues`."""
        words = _ASCII_WORD.findall(folded) if self.spaced else [word for _, _, word in han_words(folded)]
        return set().union(*map(self.words.__getitem__, self.words.keys() & words))

    def kinds(self, word: str) -> tuple[str, ...]:
        """The kinds of cue that a word is by itself."""
        return self.words.get(word.replace("'", ""), ())


def _is_parted(folded: str, pieces: Sequence[Span], at: int, more: int) -> bool:
    """Characters on either side of a comma are not one word."""
    return "，" in folded[pieces[at][0] : pieces[at + more][1]]


def language_of(text: str) -> Language:
    return _language(has_cjk(text))


def units(folded: str) -> list[Span]:
    """Words, with each Chinese character as one."""
    return [(*found.span(), found[0]) for found in (_ASCII_UNIT if folded.isascii() else _UNIT).finditer(folded)]


def content(folded: str, pieces: Sequence[Span]) -> list[Span]:
    """The words that say what a text is about, given its `units`."""
    stop = stop_words()
    words = [
        (start, end, word.removesuffix("'s"))
        for start, end, word in pieces
        if 1 < end - start <= _LONGEST_WORD and word not in stop
        if not word[0].isdigit() or _is_figure(word) or folded[start - 1] in CURRENCIES
    ]
    return sorted([*words, *_han_content(folded)]) if has_cjk(folded) else words


def content_set(folded: str) -> set[str]:
    """The words of `content`, found faster."""
    if not folded.isascii() or "$" in folded:
        return {word for _, _, word in content(folded, units(folded))}
    words = set(_ASCII_UNIT.findall(folded)) - stop_words()
    return {
        word.removesuffix("'s")
        for word in words
        if 1 < len(word) <= _LONGEST_WORD and (not word[0].isdigit() or _is_figure(word))
    }


def _is_figure(word: str) -> bool:
    """A number that would seldom come up twice by chance."""
    return len(word) > 2 and not _EVERYDAY_NUMBER.fullmatch(word)


def _han_content(folded: str) -> Iterator[Span]:
    """A dictionary lacks most names, and cuts them into single characters: so each pair of those is a word too."""
    stop, particles = stop_words(), _language(True).forms["particles"]
    loose: list[Span] = []
    for start, end, word in [*han_words(folded), (-1, -1, "")]:
        if loose and (len(word) != 1 or word in particles or loose[-1][1] != start):
            run = folded[loose[0][0] : loose[-1][1]]
            if len(run) == 1 and zipf(run) < _TELLING_CHARACTER:
                yield loose[0]
            yield from ((at, at + 2, folded[at : at + 2]) for at, _, _ in loose[:-1])
            loose = []
        if len(word) == 1 and word not in particles:
            loose.append((start, end, word))
        elif len(word) > 1 and word not in stop:
            yield start, end, word


@lru_cache(maxsize=8)
def han_words(folded: str) -> list[Span]:
    """The Chinese words of a text, by the dictionary alone."""
    import rjieba  # deferred: start-up time

    words = []
    for run in _HAN_RUN.finditer(folded):
        start = run.start()
        for word in rjieba.cut(run[0], False):  # no guessing at unknown words: the guesses vary with the context
            words.append((start, start + len(word), word))
            start += len(word)
    return words


@cache
def _language(chinese: bool) -> Language:
    """Languages that share a kind of script are read as one."""
    codes = [code for code, table in load_cues("frames").items() if has_cjk(table["script"]) == chinese]
    kinds: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for code in codes:
        for kind, listed in load_cues("cues")[code].items():
            for phrase in dict.fromkeys(tuple(_UNIT.findall(phrase)) for phrase in listed.split(",")):
                kinds[phrase].append(kind)
    phrases = defaultdict(list)
    for phrase, names in kinds.items():
        if phrase:
            phrases[phrase[0]].append((list(phrase[1:]), tuple(names)))
    words = {"".join(phrase): tuple(names) for phrase, names in kinds.items() if chinese or len(phrase) == 1}
    tables = [load_cues("frames")[code] for code in codes]
    forms = {key: value for key, value in tables[0].items() if isinstance(value, str)}
    rewrites = {key: [(old, new) for table in tables for old, new in table[key]] for key in _REWRITES}
    ties = {verb: noun for table in tables for verb, noun in table["ties"].items()}
    return Language(not chinese, dict(phrases), words, tuple(codes), forms, rewrites, ties)


@cache
def _frame(codes: tuple[str, ...], frame: str) -> list[re.Pattern[str]]:
    tables = [load_cues("frames")[code] for code in codes]
    return [re.compile(_expand(pattern, table["parts"])) for table in tables for pattern in table["frames"][frame]]


def _expand(pattern: str, parts: dict[str, str]) -> str:
    return re.sub(r"\{([a-z_]+)\}", lambda part: _expand(parts[part[1]], parts), pattern)
