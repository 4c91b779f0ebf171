"""Exact token counts for a page or so of text, in a quarter of the time that tiktoken takes to load.

tiktoken decodes and indexes all 200,000 tokens before it counts one. This reads the same file, and merges by the same
rule, but looks each pair up as the file spells it. A test holds the two to the same counts.
"""

from binascii import b2a_base64
from collections.abc import Callable
from functools import cache
from itertools import pairwise

from palace.formats.tokens import count_tokens, has_vocabulary, is_loaded, vocabulary_path

_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD, _ENDING = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_PIECE = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_ENDING}|{_LEAD}{_UPPER}+{_LOWER}*{_ENDING}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
"""How `o200k_base` cuts a text before it merges bytes. No token spans two pieces."""

_LONGEST_TEXT, _LONGEST_PIECE = 10_000, 150
"""In characters. Beyond either, loading tiktoken is the quicker way."""


def short_counter() -> Callable[[str], int]:
    """A function that gives what `count_tokens` would, for a process that has little else to count."""
    if is_loaded() or not has_vocabulary():
        return count_tokens
    import regex  # deferred: start-up time

    words = iter(vocabulary_path().read_bytes().split())
    ranks, pieces_of = dict(zip(words, words, strict=True)), regex.compile(_PIECE).findall

    @cache
    def rank(token: bytes) -> float:
        return float(ranks.get(b2a_base64(token, newline=False), b"inf"))

    @cache
    def merged(piece: str) -> int:
        whole = piece.encode("utf-8", "replace")
        parts = [whole] if rank(whole) < len(ranks) else [bytes([byte]) for byte in whole]
        while (pairs := [rank(left + right) for left, right in pairwise(parts)]) and min(pairs) < len(ranks):
            at = pairs.index(min(pairs))
            parts[at : at + 2] = [parts[at] + parts[at + 1]]
        return len(parts)

    def count(text: str) -> int:
        if len(text) > _LONGEST_TEXT or max(map(len, pieces := pieces_of(text)), default=0) > _LONGEST_PIECE:
            return count_tokens(text)
        return sum(map(merged, pieces))

    return count
