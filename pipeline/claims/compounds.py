"""Chinese names that no dictionary has, found by the company that their characters keep."""

from collections import defaultdict
from collections.abc import Iterable

from palace.pipeline.claims.language import han_words, language_of

_LONGEST = 5
_COHESION = 0.7
"""Of the chats that hold the rarest part of a name, this share must hold the whole."""


def find_compounds(texts: Iterable[tuple[int, str]]) -> dict[str, list[int]]:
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
    return {"".join(run): list(held) for run, held in found.items() if run not in inner}


def _holds_together(run: tuple[str, ...], chats: dict[tuple[str, ...], dict[int, None]]) -> bool:
    """Two dictionary words side by side are a phrase; a name has a loose character."""
    if len(run) < 2 or len("".join(run)) < 3 or sum(len(word) > 1 for word in run) > 1:
        return False
    parts = [part for part in (run[1:], run[:-1]) if len("".join(part)) > 1]
    return all(len(chats[run]) >= _COHESION * len(chats[part]) for part in parts)
