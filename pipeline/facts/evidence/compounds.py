"""Terms that no dictionary has, found by the company that their parts keep."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from palace.formats.words import UNLISTED, zipf
from palace.pipeline.claims.language import content, han_words, language_of, units
from palace.pipeline.facts.evidence.lexicon import word_class

_LONGEST = 5
_QUALIFIERS = ("noun", "adjective")
_NO_PART = frozenset({"general", "common", "role", "lead"})
_COHESION = 0.7
"""Of the chats that hold the rarest part of a name, this share must hold the whole."""


def find_compounds(texts: Sequence[tuple[int, str]]) -> dict[str, list[int]]:
    """Given chats and their folded Chinese texts: runs of words that recur as one, and the chats that hold each."""
    chats: dict[tuple[str, ...], dict[int, None]] = defaultdict(dict)
    for chat, text in texts:
        particles, words = language_of(text).forms["particles"], han_words(text)
        for first, (start, _, _) in enumerate(words):
            for last in range(first, min(first + _LONGEST, len(words))):
                run = tuple(word for _, _, word in words[first : last + 1])
                if (
                    run[-1] in particles
                    or words[last][1] - start > _LONGEST
                    or "".join(run) != text[start : words[last][1]]
                ):
                    break
                chats[run][chat] = None
    found = {run: held for run, held in chats.items() if len(held) > 1 and _holds_together(run, chats)}
    inner = {
        part for run, held in found.items() for part in (run[1:], run[:-1]) if len(held) >= len(found.get(part, ()))
    }
    names = {"".join(run): list(held) for run, held in found.items() if run not in inner}
    said = "\n".join(text for _, text in texts)
    pairs = {
        "".join(run): list(held) for run, held in chats.items() if len(held) > 1 and len(run) == 2 == len("".join(run))
    }
    longer = {whole: held for pair, held in pairs.items() if (whole := _in_full(pair, said)) != pair}
    longer = {
        whole: held
        for whole, held in longer.items()
        if not any(whole[1:] in name or whole[:-1] in name for name in names)
    }
    return longer | {_in_full(name, said): held for name, held in names.items()}


def _in_full(name: str, said: str) -> str:
    """With a character that is seldom part of a name, as a numeral is, if the name is never found without it."""
    if (times := said.count(name)) < (3 if zipf(name) > UNLISTED else 2):
        return name
    edges = language_of(name).forms["edges"]
    at = said.index(name)
    before, after = said[at - 1 : at], said[at + len(name) : at + len(name) + 1]
    if after and after in edges and said.count(name + after) == times:
        return name + after
    return before + name if before and before in edges and said.count(before + name) == times else name


def find_collocations(texts: Iterable[tuple[int, str]]) -> dict[str, list[int]]:
    """Likewise for spaced text: pairs of everyday words, ending in a noun, such as "site visit"."""
    chats: dict[str, dict[int, None]] = defaultdict(dict)
    for chat, text in texts:
        for (start, gap, first), (second_start, end, second) in pairwise(content(text, units(text))):
            if text[gap:second_start] == " " and word_class(second) == "noun" and word_class(first) in _QUALIFIERS:
                chats[text[start:end]][chat] = None
    return {
        pair: list(held)
        for pair, held in chats.items()
        if len(held) > 1
        and _NO_PART.isdisjoint(kind for word in pair.split() for kind in language_of(word).kinds(word))
    }


def find_titles(texts: Iterable[tuple[int, str]], titles: Iterable[str]) -> dict[str, list[int]]:
    """The chats that hold each of these folded names."""
    by_first = defaultdict(list)
    for title in titles:
        by_first[title.split()[0]].append(title)
    chats: dict[str, dict[int, None]] = defaultdict(dict)
    for chat, text in texts:
        for first in sorted(by_first.keys() & text.split()):
            for title in by_first[first]:
                chats[title].update({chat: None} if title in text else {})
    return {title: list(held) for title, held in chats.items() if held}


def _holds_together(run: tuple[str, ...], chats: dict[tuple[str, ...], dict[int, None]]) -> bool:
    """Two dictionary words side by side are a phrase, unless they never part; a name mostly has a loose character."""
    words = sum(len(word) > 1 for word in run)
    if run[0][0] in language_of(run[0]).forms["numerals"] or len(run) < 2 or len("".join(run)) < 3:
        return False
    parts = [len(chats[part]) for part in (run[1:], run[:-1]) if len("".join(part)) > 1]
    count = len(chats[run])
    return count > 2 and count == max(parts) if words > 1 else count >= _COHESION * max(parts, default=0)
