"""The few wordings whose meaning is exact: a name, a job, a home, a person, a change. `frames.toml` lists them."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from palace.formats.cues import any_of, load_cues
from palace.formats.text import CJK, language_of
from palace.formats.words import UNLISTED, stop_words, zipf
from palace.pipeline.extract.classifier import classifier
from palace.pipeline.extract.folding import fold

_WORD = re.compile(rf"[^\W\d{CJK}][^\W{CJK}]*(?:[-.+#][^\W{CJK}]+)*[+#]*")
_EVERYDAY = 4.9
"""A capital on a word this common, at the start of a sentence, does not make it a name."""

_ARTICLE = re.compile("(?i)^(?:the|our|my|all(?: the| our| my)?) ")
_LONGEST = 600


class Frame(NamedTuple):
    kind: str
    """A key of `frames`."""
    start: int
    end: int
    who: str
    """Empty for the speaker."""
    what: str
    old: str
    purpose: str
    firm: str
    reason: str
    replacing: int
    """As `Claim.replacing`."""


class _Language:
    def __init__(self, code: str) -> None:
        table, people = load_cues("frames")[code], load_cues("people")[code]
        parts = {"surname": f"[{people.get('surnames', '_')}]"}

        def filled(pattern: str) -> str:
            return re.sub(r"\{([a-z_]+)\}", lambda part: parts[part[1]], pattern)

        for name, part in table["parts"].items():
            parts[name] = filled(part)
        self.frames = [(kind, re.compile(filled(p))) for kind, patterns in table["frames"].items() for p in patterns]
        at_word = [pattern for _, pattern in self.frames if pattern.pattern.startswith(r"\b")]
        self.any_at_word = any_of(re.sub(r"\(\?P<\w+>", "(?:", pattern.pattern) for pattern in at_word)
        """Most sentences fit no frame, and one search rules out all that open at the edge of a word."""
        self.others = [(kind, pattern) for kind, pattern in self.frames if pattern not in at_word]
        self.cues = {key: re.compile(table[key]) for key in ("unsure", "anew", "beside", "reason", "housing")}
        kinds = (("R", "roles"), ("K", "kin"))
        self.letters = {word.replace("_", " "): letter for letter, key in kinds for word in people[key].split()}
        self.role_endings = tuple(people.get("role_endings", "").split())
        phrases = sorted((word for word in self.letters if " " in word or not word.isascii()), key=len, reverse=True)
        self.phrases = re.compile("|".join(map(re.escape, phrases)))


_language = cache(_Language)


def find_frames(sentence: str, *, about_code: bool = False) -> Iterator[Frame]:
    """Those that the sentence asserts, the first of each kind in each place."""
    sentence = sentence[:_LONGEST]
    language, folded = _language(language_of(sentence)), fold(sentence)
    masked, cues = _masked(sentence, folded, language), language.cues
    taken: list[Frame] = []
    for kind, pattern in language.frames if language.any_at_word.search(masked) else language.others:
        for found in pattern.finditer(masked):
            start, end = found.end() - len(found[0].lstrip(",.;: ")), found.end()
            rivals = (frame for frame in taken if frame.kind == kind or frame.old or frame.kind == "lives_in")
            if any(frame.start < end and start < frame.end for frame in rivals):
                continue
            if kind != "tie" and cues["unsure"].search(folded[:start]):
                continue
            value = {
                name: sentence[found.start(name) : found.end(name)] for name, it in found.groupdict().items() if it
            }
            reason = cues["reason"].match(folded, end)
            near = folded[max(0, start - 12) : end + 12]
            frame = Frame(
                kind if kind != "moved_to" else _kind_of_move(value["what"], folded, language, about_code),
                start,
                end,
                value.get("who", ""),
                value.get("what", ""),
                value.get("old", ""),
                _ARTICLE.sub("", value.get("purpose") or value.get("purpose2", "")),
                value.get("firm", ""),
                sentence[reason.start("reason") : reason.end("reason")] if reason else "",
                -1 if cues["beside"].search(near) else int(cues["anew"].search(near) is not None),
            )
            taken.append(frame)
            yield frame


def _kind_of_move(where: str, folded: str, language: _Language, about_code: bool) -> str:
    """People move to a town and to a web host in the same words."""
    features = [
        any(name in classifier().places for name in (fold(where), *fold(where).split())),
        language.cues["housing"].search(folded) is not None,
    ]
    return "lives_in" if sum(features) > about_code else "change"


def _masked(sentence: str, folded: str, language: _Language) -> str:
    """As long as the sentence, with the letters of names, roles and relatives replaced."""

    def mask(word: re.Match[str]) -> str:
        start, end = word.span()
        return _masked_word(word[0], sentence[start:end], start == 0, language)

    folded = language.phrases.sub(lambda phrase: language.letters[phrase[0]] * len(phrase[0]), folded)
    return _WORD.sub(mask, folded)


@lru_cache(maxsize=1 << 15)
def _masked_word(folded: str, spelt: str, opening: bool, language: _Language) -> str:
    if folded[0].isupper():
        return folded
    letter = language.letters.get(folded) or "R" * (folded.endswith(language.role_endings) and spelt[0].islower())
    letter = letter or "N" * is_name(spelt, opening=opening)
    return letter * len(folded) or folded


@lru_cache(maxsize=1 << 15)
def is_name(word: str, *, opening: bool = False) -> bool:
    """Whether a word in Latin letters is a name, by its capital, or by being no ordinary word."""
    folded, model = fold(word), classifier()
    if folded in stop_words() or folded in _calendar() or len(word) < 2:
        return False
    if word != word.lower():
        return not opening or zipf(folded) < _EVERYDAY or folded in model.people
    if folded.rpartition("-")[2] in model.places:
        return True
    if folded in model.people:
        return zipf(folded) < _EVERYDAY
    return zipf(folded) == UNLISTED and "-" not in word and not word.endswith(("ing", "ed", "ly"))


@cache
def _calendar() -> frozenset[str]:
    words = (
        word for table in load_cues("dates").values() for key in ("month", "weekday") for word in table.get(key, ())
    )
    return frozenset(form for word in words for form in (word, f"{word}s"))


def written(form: str, sample: str, **values: str) -> str:
    """One of the forms of `written`, in the language of `sample`."""
    return str(load_cues("frames")[language_of(sample)]["written"][form].format(**values)).strip()
