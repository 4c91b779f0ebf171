"""A language's patterns for cutting, weighing and shortening clauses, compiled from its tables."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from palace.formats.cues import load_cues
from palace.formats.words import simplified, stem

_QUOTED = r'"[^"]{1,120}"|“[^“”]{1,120}”|`[^`]{1,120}`|「[^「」]{1,60}」|《[^《》]{1,60}》'


class Rewriter:
    """Rules of a pattern and its replacement, applied in one pass. Where two match, the earlier wins."""

    def __init__(self, rules: Sequence[Sequence[str]]) -> None:
        self._replacements = [replacement for _, replacement in rules]
        self._pattern = re.compile("|".join([*(f"(?:{pattern})()" for pattern, _ in rules), _QUOTED]))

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


class Phrasing:
    """The keys of clauses.toml and shorthand.toml, which the English tables explain."""

    def __init__(self, code: str) -> None:
        cues, rules = load_cues("clauses")[code], load_cues("shorthand")[code]
        self.code = code
        self._parts: dict[str, str] = cues["parts"]
        self.lead = self._compile(f"(?:{'|'.join(cues['lead'])}) *")
        self.aside = self._compile(cues["aside"])
        self.about = self._compile(cues["about"] + " *")
        self.front = self._compile(cues["front"])
        self.governor = self._compile(cues["governor"])
        self.subject = self._compile(cues["subject"])
        self.pointer = self._compile(cues["pointer"])
        self.pronoun = self._compile(cues["pronoun"])
        self.ends = self._named(cues["ends"])
        self.kinds = self._named({kind: "|".join(patterns) for kind, patterns in cues["kinds"].items()})
        self.signs = {name: self._compile(pattern) for name, pattern in cues["signs"].items()}
        self.possession = self._compile(cues["phrases"]["possession"])
        self.asked = self._compile(cues["phrases"]["asked"])
        self.vague = frozenset(map(stem, cues["words"]["vague"].split()))
        self.tidy, self.self, self.shorten, self.own = (
            Rewriter(rules[key]) for key in ("tidy", "self", "shorten", "own")
        )
        self.written: dict[str, Any] = rules["written"]

    def _compile(self, pattern: str) -> re.Pattern[str]:
        for name, part in self._parts.items():
            pattern = pattern.replace(f"{{{name}}}", part)
        return re.compile(pattern)

    def _named(self, patterns: dict[str, str]) -> re.Pattern[str]:
        """A match's `lastgroup` is the name of the first pattern that fits."""
        return self._compile("|".join(f"(?:{pattern})(?P<{name}>)" for name, pattern in patterns.items()))


def phrasing_of(text: str) -> Phrasing:
    """For the language that `text` is written in."""
    return _phrasing(next(code for script, code in _scripts(text.isascii()) if script.search(text)))


@cache
def _scripts(ascii_only: bool) -> list[tuple[re.Pattern[str], str]]:
    """The language with no script of its own comes last."""
    scripts = sorted(((cues["script"], code) for code, cues in load_cues("clauses").items()), reverse=True)
    return [(re.compile(script), code) for script, code in scripts if not (ascii_only and script)]


@cache
def _phrasing(code: str) -> Phrasing:
    return Phrasing(code)
