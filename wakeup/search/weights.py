"""How much each signal counts in each round of ranking.

`FULL`, `FAST` and `CURRENT` are on the scale of log odds. Their main weights were fitted by listwise logistic
regression on LongMemEval, LoCoMo and stories, then adjusted and rounded; the rest were set by judgement.

In a signal's name, `chat` means the whole conversation and `drawer` the whole drawer, rather than its best passage.
`voice` means only people's own words, unless the question is about what the assistant said.
"""

_NOMINATING = {"chat_words": 0.7, "chat_said": 0.7, "period": 1.2, "literal": 2, "closet": 0.5, "event": 3, "cause": 2}
_NOMINATING |= {"fact": 10, "phrased": 1.5}

FIRST = _NOMINATING | {"timely": 4, "words": 1, "said": 0.6, "static": 3}
"""Chooses the drawers whose text is read."""

SKIMMED = _NOMINATING | {
    "words": 0.5,
    "said": 0.4,
    "static": 2,
    "near_voice": 1,  # each piece of the question beside its nearest, by static vectors
    "chat_near": 1,
    "gist_voice": 1,  # the cosine of static vectors
    "trail": 1.5,  # found by following a name
}
"""Chooses the passages that the model reads."""

_FINAL = {
    "answer": 1.7,  # a good passage holds the kind of answer asked for
    "period": 3.2,  # nearness to the time asked for
    "timely": 8,  # of that time, when the question names nothing else
    "literal": 4,  # holds the quoted words, path or identifier
    "event": 6,  # its coding event matches
    "reason": 1.5,  # for "why": a good passage gives a reason
    "decision": 6,  # for "which did I pick": a choice is made, in or just after a good passage
    "cause": 3,  # for "why": the change was made here
    "fact": 20,  # a current fact on what is asked was said here
    "attribute": 5,  # for "where do I live" and the like: the owner says such a thing here
    "borrowed": 5,  # for a question about the owner, -1 where the "I" is that of a quoted text or a fiction
}

FAST = _FINAL | {
    "words": 1.7,  # BM25
    "said": 0.8,  # BM25 on people's own words
    "chat_words": 1.9,
    "passage": 2.4,  # the share of the question's terms in one passage
    "passage_voice": 2.6,
}

FULL = _FINAL | {
    "words": 0.4,
    "said": 1.1,
    "chat_said": 0.3,
    "passage": 0.8,
    "near_voice": 1.6,
    "match": 4,  # each piece of the question beside its nearest, by the full model
    "match_voice": 2.6,
    "drawer_match": 3,
    "chat_match": 2.4,
    "chat_match_voice": 2.1,
    "sense_voice": 1,  # the cosine of the full model's vectors
    "kin": 6.5,  # likeness to the best passages of other conversations
    "closet": 0.3,  # the cosine of its closet, if that is among the nearest
}

CURRENT = {
    "recent": 0.6,  # its place in time among the candidates
    "later": 2.6,  # the chance of the leaders that it comes after
    "present_answer": 3.3,  # `answer` again: the current value is seldom put as the question puts it
    "change": 1.1,  # a good passage speaks of a change
    "follows": 1.8,  # a late mention of a name from the leaders
    "successor": 7.5,  # gives what replaced a leader's value
    "likely_successor": 7.3,  # gives what may have, by the root of that chance
    "value": 11,  # the chance that it names the answer, by `VALUE`; only the drawer that comes first by it keeps this
    "inherited": 0.9,  # how far it then lies behind that leader
    "heir": 1,  # what it takes to pass a first hit that was replaced
}
"""Added for a question about the present."""

VALUE = {
    "lead": -0.5,  # the chance of the leaders that name it in their best passage
    "in_leaders": 0.6,  # or anywhere
    "fit": 1.3,  # of the best passage that names it
    "second_fit": 1.6,
    "mean_fit": 2.2,
    "recurs": 1.0,
    "once": 0.3,
    "everywhere": -0.7,
    "first": 0.3,  # how late it first comes up
    "comes_midway": 3.4,  # the same, for one that recurs
    "name": 0.9,
    "rare": 1.1,
    "latin": 0.8,  # in Latin letters, for a Chinese question
    "speaker_for_who": 1.2,
    "speaker": -2.2,
    "arriving": 0.3,
    "asked": 1.3,
    "fitting": 2.9,
    "after_rival": 0.5,  # it comes after a leading value, which then falls silent
    "beside_rival": 1.4,  # and they meet in a drawer
    "suspected_new": 3.9,
    "suspected_old": -1.6,
}
"""The log odds that a name, sum or date is the present answer. Fitted on stories."""

CHOSEN = frozenset(
    {"timely", "literal", "event", "cause", "decision", "heir", "value", "fact", "attribute", "borrowed"}
)
"""Set by judgement, since the fitting data seldom or never holds these signals, or holds them for one drawer alone."""

CLOSE_FULL = {
    "constant": -8.26,
    "chinese": 0.12,
    "known": 1.39,  # the share of the question's terms that the palace holds
    "covered": 1.36,  # and that the drawer does
    "chat_match_voice": 3.02,
    "drawer_match": 1.17,
    "sense": 8.45,
    "sense_voice": 6.03,
    "gist_voice": 1.98,
    "static": 3.06,
}
CLOSE_FAST = {"constant": -1.95, "chinese": 0.7, "known": 2.45, "covered": 2.17, "passage_voice": 3.73}
"""The first hits are close to the question if these sum to more than nothing."""

ENOUGH = {
    "words": 0,
    "decision": 0.5,
    "event": 0,
    "cause": 0,
    "fact": 0,
    "attribute": 0,
    "timely": 0,
    "successor": 0.05,
    "follows": 0.05,
    "sense": 0.15,
}
"""A hit has more than this of at least one signal."""
