"""How much each signal counts."""

_SPECIAL = {"answer": 1.7, "period": 3.5, "literal": 4, "event": 6, "reason": 1.5}
_WORDS = {"words": 0.5, "said": 0.4, "chat_words": 0.7, "chat_said": 0.7, "period": 1.2, "literal": 2, "event": 3}

FIRST = _WORDS | {"words": 1, "said": 0.6, "static": 3, "closet": 0.5}
SKIMMED = _WORDS | {"static": 2, "near_voice": 1, "gist_voice": 1, "chat_near": 1, "closet": 0.5}
FULL = _SPECIAL | {
    "chat_match": 2.8,
    "chat_match_voice": 2.5,
    "chat_sense": 2.0,
    "drawer_match": 3.6,
    "match": 4.2,
    "match_voice": 2.3,
    "near_voice": 1.1,
    "said": 1.8,
}
FAST = _SPECIAL | {"chat_words": 1.9, "passage": 2.4, "passage_voice": 2.6, "said": 0.8, "words": 1.7}
CURRENT = {"later": 1, "change": 0.5, "successor": 1, "replaced": 1}
