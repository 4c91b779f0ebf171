"""Where a chat changes subject.

A person's turn opens a topic when it, with the reply to it, has next to nothing in common with the topic so far.
Saying so ("unrelated, but") or coming back hours later makes that easier. Later turns never move a boundary.
"""

from collections.abc import Iterator, Sequence

from palace.formats.chat import Chat, Turn
from palace.formats.words import simplified, stem, zipf
from palace.pipeline.places.lexicon import cue_pattern, lexicon
from palace.pipeline.places.reading import is_human, opening, skim

_PAUSE = 4 * 3600
_CUE_CHARACTERS = 60
_REQUEST_CHARACTERS = 400
_COMMON = 5.0
"""The `zipf` from which a word is too common to tie two turns together."""

_RECENT_TURNS = 8
_RECENT_CHARACTERS = 6000


def topic_starts(chat: Chat) -> list[int]:
    """The positions of the turns that open a new topic."""
    if chat.kind != "chat":
        return []
    starts, first = [], 0
    for index, turn in enumerate(chat.turns):
        if index - first >= 2 and is_human(turn):
            before = chat.turns[max(first, index - _RECENT_TURNS) : index]
            reply = [later for later in chat.turns[index + 1 : index + 2] if later.role == "assistant"]
            if _changes_subject(before, turn, reply):
                starts.append(index)
                first = index
    return starts


def _changes_subject(before: Sequence[Turn], turn: Turn, reply: list[Turn]) -> bool:
    head = simplified(turn.text[:_CUE_CHARACTERS])
    announced = cue_pattern("changes_subject").search(head) is not None
    paused = turn.time is not None and before[-1].time is not None and turn.time - before[-1].time >= _PAUSE
    if not (announced or paused or _is_fresh_request(turn)):
        return False
    asked = list(_telling([turn]))
    if len(asked) < (1 if announced else 2 if paused else 3):
        return False
    earlier = simplified(" ".join(past.text[:_RECENT_CHARACTERS] for past in before).lower())
    if _echoed(asked, earlier) > (0.5 if announced else 0.25 if paused else 0.15):
        return False
    if announced:
        return True
    if reply and _echoed(list(_telling(reply)), earlier) > (0.3 if paused else 0.2):
        return False
    old, new = _rooms(before), _rooms([turn, *reply])
    if paused:
        return old.isdisjoint(new)
    # Unannounced and at once: only a plain move from one area of life to another counts.
    return bool(old and new) and {_area(key) for key in old}.isdisjoint(map(_area, new))


def _is_fresh_request(turn: Turn) -> bool:
    text = simplified(turn.text[:_REQUEST_CHARACTERS])
    return not cue_pattern("carries_on").match(text) and cue_pattern("asks").search(text) is not None


def _telling(turns: Sequence[Turn]) -> Iterator[str]:
    for turn in turns:
        found = skim(opening(turn))
        for word in found.words:
            if "_" not in word and not word[0].isdigit() and (word in found.entries or zipf(word) < _COMMON):
                yield word


def _echoed(words: list[str], text: str) -> float:
    """The share of `words` that `text` holds in some form."""
    return sum(stem(word).removesuffix("i") in text for word in words) / max(len(words), 1)


def _rooms(turns: Sequence[Turn]) -> set[str]:
    """The rooms that these turns clearly point to."""
    scores: dict[str, float] = {}
    for entry in sorted(frozenset().union(*(skim(opening(turn)).entries for turn in turns))):
        for key, weight in lexicon().rooms[entry]:
            scores[key] = scores.get(key, 0) + weight
    best = max(scores.values(), default=0)
    return {key for key, score in scores.items() if score >= max(1.15, best / 2)}


def _area(key: str) -> str:
    area = key.partition("/")[0]
    return "work" if area == "coding" else area
