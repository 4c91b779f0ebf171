"""Token budgets without tiktoken, which hooks have no time to load."""

import re
from collections.abc import Iterable

_TOKEN = r"[A-Z]?[a-z]{1,7}|[A-Z]{1,3}| ?[0-9]{1,3}|\S|\n"


def rough_tokens(text: str) -> int:
    """Close to the `o200k_base` count for prose, and somewhat above it for Chinese and code."""
    return sum(2 if token[0] == " " else 1 for token in re.findall(_TOKEN, text))


def clip(text: str, budget: int) -> str:
    """The opening of `text` within about `budget` tokens, marked with an ellipsis if it is cut."""
    used = end = 0
    for token in re.finditer(_TOKEN, text):
        used += 2 if token[0][0] == " " else 1
        if used > budget:
            by_word = text[: end + 1].rpartition(" ")[0]
            return (by_word if len(by_word) > end * 0.7 else text[:end]) + "…"
        if used < budget:
            end = token.end()
    return text


def first_within(texts: Iterable[str], budget: int) -> list[str]:
    """As many of the first texts as fit, with a separator each."""
    kept = []
    for text in texts:
        budget -= rough_tokens(text) + 1
        if budget < 0:
            break
        kept.append(text)
    return kept
