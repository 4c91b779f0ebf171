"""Finding a language's cue phrases in a sentence. Plain substrings, since compiling patterns costs a hook its time."""

import re
from collections.abc import Iterable

from palace.formats.cues import load_cues
from palace.formats.terms import simplified

_WORD = r"[a-z]+(?:'[a-z]+)?|[0-9]+|%|[^\W\x00-\x7f]+"


def spaced(text: str) -> str:
    """Lower-case words with one space around each. A run of Chinese counts as one word."""
    return " ".join(["", *re.findall(_WORD, text.casefold().replace("’", "'")), ""])


class Phrases:
    """The lists of one topic's files, in every language. Methods take text that has been through `spaced`."""

    def __init__(self, topic: str) -> None:
        self._lists: dict[str, list[str]] = {}
        for tables in load_cues(topic).values():
            for name, phrases in tables.items():
                self._lists.setdefault(name, []).extend(f" {p} " if p.isascii() else p for p in phrases)

    def holds(self, name: str, words: str) -> bool:
        return any(phrase in words for phrase in self._lists[name])

    def opens(self, name: str, words: str) -> bool:
        return any(words.startswith(phrase, phrase[0] != " ") for phrase in self._lists[name])

    def ends(self, name: str, words: str) -> bool:
        return any(words.removesuffix(" " * (phrase[0] != " ")).endswith(phrase) for phrase in self._lists[name])

    def without(self, name: str, words: str) -> str:
        for phrase in sorted((phrase for phrase in self._lists[name] if phrase in words), key=len, reverse=True):
            words = words.replace(phrase, " ")
        return " ".join(["", *words.split(), ""])

    def before(self, name: str, words: str) -> str:
        """What stands before the first of the phrases."""
        for phrase in self._lists[name]:
            words = words.replace(phrase, " \n")
        return words.partition("\n")[0]

    def after(self, name: str, words: str) -> str:
        """What follows the phrases that `words` opens with."""
        while found := [p for p in self._lists[name] if words.startswith(p, p[0] != " ")]:
            words = " " + words.lstrip().removeprefix(max(found, key=len).lstrip()).lstrip()
        return words


def word_set(words: str) -> set[str]:
    """The words, with pairs of characters standing in for those of Chinese."""
    found = set()
    for word in words.split():
        found |= {word} if word[0] < "\u3040" else {word[at : at + 2] for at in range(len(word) - 1)}
    return found


def mentions(text: str, names: Iterable[str]) -> bool:
    words = spaced(simplified(text)).replace("'s ", " ")
    sought = filter(str.strip, map(spaced, map(simplified, names)))
    return any((name if name.isascii() else name.strip()) in words for name in sought)
