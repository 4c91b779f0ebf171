"""How much each signal counts."""

_SPECIAL = {"answer": 1.7, "period": 3.5, "literal": 4, "event": 6, "reason": 1.5, "cause": 3}
_WORDS = {
    "words": 0.5,
    "said": 0.4,
    "chat_words": 0.7,
    "chat_said": 0.7,
    "period": 1.2,
    "literal": 2,
    "event": 3,
    "cause": 2,
    "trail": 1.5,
}

FIRST = _WORDS | {"words": 1, "said": 0.6, "static": 3, "closet": 0.5}
SKIMMED = _WORDS | {"static": 2, "near_voice": 1, "gist_voice": 1, "chat_near": 1, "closet": 0.5}
FULL = _SPECIAL | {
    "period": 3,
    "words": 0.4,
    "said": 1.1,
    "chat_said": 0.3,
    "passage": 0.8,
    "near_voice": 1.6,
    "match": 4,
    "match_voice": 2.6,
    "drawer_match": 3,
    "chat_match": 2.4,
    "chat_match_voice": 2.1,
    "sense_voice": 1,
    "kin": 6.5,
}
FAST = _SPECIAL | {"chat_words": 1.9, "passage": 2.4, "passage_voice": 2.6, "said": 0.8, "words": 1.7}
CURRENT = {"later": 0.8, "change": 0.3, "follows": 2, "follows_change": 2.5, "successor": 4.5, "fresh": 0.3}
ENOUGH = {"words": 0, "event": 0, "cause": 0, "successor": 0.1, "follows": 0.1, "sense": 0.15}
