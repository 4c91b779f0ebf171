"""Which chats are about the owner's own life and work.

Such chats share a private vocabulary of people, projects and places, and say many lasting things. So each chat lends
its standing to its words, and takes it back from what the other chats lent them.
"""

from collections import Counter
from collections.abc import Mapping, Set

_ROUNDS = 3
_UNSEEN_CHATS = 0.6
"""Added to the chats that use a word, so that one coincidence counts for less. With more, everyday words outweigh a
name that only a few chats share."""

_UNSEEN_WORDS = 10
_CENTRAL_CHATS = 20
"""So many chats, the best, count as wholly central."""


def centrality(words: Mapping[int, Set[str]], lasting: Mapping[int, float]) -> dict[int, float]:
    """From 0 to 1 for each chat, given its uncommon words, and how dense it is in things that last."""
    spread = Counter(word for its in words.values() for word in its)
    shared = {chat: sorted(word for word in its if spread[word] > 1) for chat, its in words.items()}
    standing, central = dict(lasting), dict.fromkeys(words, 0.0)
    ordinary = sum(lasting.values()) / max(1, len(lasting))
    for _ in range(_ROUNDS):
        if not (usual := sum(standing.values()) / max(1, len(standing))):
            break
        lent = dict.fromkeys(spread, 0.0)
        for chat, its in shared.items():
            for word in its:
                lent[word] += standing[chat] - usual
        for chat, its in shared.items():
            own = standing[chat] - usual
            taken = (max(0.0, lent[word] - own) / (spread[word] - 1 + _UNSEEN_CHATS) for word in its)
            central[chat] = sum(part**2 for part in taken) / (len(words[chat]) + _UNSEEN_WORDS)
        enough = min(filter(None, sorted(central.values())[-_CENTRAL_CHATS:]), default=1)
        central = {chat: min(1.0, value / enough) for chat, value in central.items()}
        standing = {chat: value * (lasting[chat] + ordinary) ** 0.5 for chat, value in central.items()}
    return central
