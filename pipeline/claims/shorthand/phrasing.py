"""A language's patterns for cutting, weighing and shortening clauses, compiled from its tables."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from palace.formats.cues import load_cues
from palace.formats.words import content_words, simplified, stem, zipf

_QUOTED = r'"[^"]{1,120}"|“[^“”]{1,120}”|`[^`]{1,120}`|「[^「」]{1,60}」|《[^《》]{1,60}》'


class Rewriter:
    """Rules of a pattern and its replacement, applied in one pass. Where two match, the earlier wins."""

    def __init__(self, rules: Sequence[Sequence[str]], at: str = "") -> None:
        """Every rule starts with `at`. Having it in common is what makes the pass quick."""
        self._replacements = [replacement for _, replacement in rules]
        self._pattern = re.compile(at + f"(?:{'|'.join([*(f'(?:{pattern})()' for pattern, _ in rules), _QUOTED])})")

    def everywhere(self, text: str) -> str:
        """Words in quotation marks are left alone."""
        padded = f" {text} "
        parts, position = [], 0
        for found in self._pattern.finditer(simplified(padded)):
            if found.lastindex:
                parts += [padded[position : found.start()], self._replacements[found.lastindex - 1]]
                position = found.end()
        return "".join([*parts, padded[position:]]).strip() if parts else text

    def at_start(self, text: str) -> str:
        found = self._pattern.match(simplified(text))
        return self._replacements[found.lastindex - 1] + text[found.end() :] if found and found.lastindex else text


class Word(NamedTuple):
    term: str
    """Its stem; empty if it says nothing by itself."""
    information: float
    """From 0.2 for an everyday word to 1.5 for a rare one."""
    signs: tuple[str, ...]


class Phrasing:
    """The keys of clauses.toml and shorthand.toml, which the English tables explain."""

    def __init__(self, code: str) -> None:
        cues, rules = load_cues("clauses")[code], load_cues("shorthand")[code]
        self.code = code
        self._parts: dict[str, str] = cues["parts"]
        self.lead = self._compile(f"(?:{'|'.join([cues['about'], *cues['lead']])}) *")
        self.aside = self._compile(cues["aside"])
        self.front = self._compile(cues["front"])
        self.governor = self._compile(cues["governor"])
        self.subject = self._compile(cues["subject"])
        self.personal = self._compile(cues["personal"])
        self.pointer = self._compile(cues["pointer"])
        self.relative = self._compile(cues["relative"])
        self.ordinary = self._compile(rules["ordinary"])
        self.others = self._compile(rules["others"])
        self.alternative = self._compile(cues["alternative"])
        self.contrast = self._compile(cues["contrast"])
        self.pronoun = self._compile(cues["pronoun"])
        self.ends = self._named(cues["ends"], cues["ends_at"])
        self.kinds = self._named({kind: "|".join(patterns) for kind, patterns in cues["kinds"].items()})
        self.signs = {name: self._compile(pattern) for name, pattern in cues["signs"].items()}
        self.possession = self._compile(cues["phrases"]["possession"])
        self.reworking = self._compile(cues["phrases"]["reworking"])
        self.reworking_above = self._compile(cues["phrases"]["reworking_above"])
        self.asked = self._compile(cues["phrases"]["asked"])
        self.undated = self._compile(rules["undated"])
        self.self = Rewriter(rules["self"])
        self.tidy, self.shorten, self.own = (Rewriter(rules[key], rules["at"]) for key in ("tidy", "shorten", "own"))
        self.written: dict[str, Any] = rules["written"]
        self._vague = frozenset(map(stem, cues["words"]["vague"].split()))
        self.word = lru_cache(maxsize=1 << 16)(self._word)

    def _word(self, word: str) -> Word:
        """What a word from `split_words` tells."""
        signs = tuple(name for name, sign in self.signs.items() if sign.search(word))
        content = content_words(word) if word.isascii() else [word] * (word in content_words(word) or len(word) > 2)
        if not content or stem(content[0]) in self._vague:
            return Word("", 0, signs)
        return Word(stem(content[0]), min(1.5, max(0.2, (6 - zipf(content[0])) / 2)), signs)

    def _compile(self, pattern: str) -> re.Pattern[str]:
        for name, part in self._parts.items():
            pattern = pattern.replace(f"{{{name}}}", part)
        return re.compile(pattern)

    def _named(self, patterns: dict[str, str], before: str = "") -> re.Pattern[str]:
        """A match's `lastgroup` is the name of the first pattern that fits."""
        choices = "|".join(f"(?:{pattern})(?P<{name}>)" for name, pattern in patterns.items())
        return self._compile(f"{before}(?:{choices})")


def phrasing_of(text: str) -> Phrasing:
    """For the language that `text` is written in."""
    if text.isascii():
        return _phrasing(_scripts()[-1][1])
    return _phrasing(next(code for script, code in _scripts() if script.search(text)))


@cache
def _scripts() -> list[tuple[re.Pattern[str], str]]:
    """The language with no script of its own comes last."""
    scripts = sorted(((cues["script"], code) for code, cues in load_cues("clauses").items()), reverse=True)
    return [(re.compile(script), code) for script, code in scripts]


@cache
def _phrasing(code: str) -> Phrasing:
    return Phrasing(code)
