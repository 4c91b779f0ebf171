"""Where a chat changes subject.

A person's turn opens a topic when it, with the reply to it, has next to nothing in common with the topic so far.
Saying so ("unrelated, but") or coming back hours later makes that easier. Nothing after that reply moves it.
"""

from collections.abc import Sequence

from palace.formats.chat import Chat, Turn
from palace.formats.words import simplified, stem
from palace.pipeline.split.lexicon import cue_pattern, lexicon
from palace.pipeline.split.skimming import commonness, is_human, opening, skim

_THREAD = "/thread-"
"""In the id of a Slack thread, which keeps to its subject unless somebody says otherwise."""

_PAUSE = 2 * 3600
_CUE_CHARACTERS = 60
_REQUEST_CHARACTERS = 400
_COMMON = 5.0
"""The `zipf` from which a word is too common to tie two turns together."""

_ANNOUNCED, _AFTER_A_PAUSE, _ABRUPT = (1, 0.5), (2, 0.35), (2, 0.35)
"""The fewest telling words that the turn needs, and the largest share of them that may have been said before."""

_MOST_SHARED_BY_REPLY = 0.4
_NEXT_TO_NOTHING = 0.2
_ENOUGH_TO_MISS = 900
"""Bytes of earlier text, below which it means little that a word is not there."""

_RECENT_TURNS = 8
_RECENT_CHARACTERS = 6000


def topic_starts(chat: Chat) -> list[int]:
    """The positions of the turns that open a new topic."""
    if chat.kind != "chat":
        return []
    starts, first = [], 0
    thread = _THREAD in chat.id
    for index, turn in enumerate(chat.turns):
        if index - first >= 2 and is_human(turn):
            before = chat.turns[max(first, index - _RECENT_TURNS) : index]
            reply = [later for later in chat.turns[index + 1 : index + 2] if later.role == "assistant"]
            if _changes_subject(before, turn, reply, thread=thread):
                starts.append(index)
                first = index
    return starts


def _changes_subject(before: Sequence[Turn], turn: Turn, reply: list[Turn], *, thread: bool) -> bool:
    head = simplified(turn.text[:_REQUEST_CHARACTERS]).lower()
    announced = cue_pattern("changes_subject").search(head, 0, _CUE_CHARACTERS) is not None
    if thread and not announced:
        return False
    paused = turn.time is not None and before[-1].time is not None and turn.time - before[-1].time >= _PAUSE
    fewest, most_shared = _ANNOUNCED if announced else _AFTER_A_PAUSE if paused else _ABRUPT
    if not (announced or paused) and (cue_pattern("carries_on").match(head) or not cue_pattern("asks").search(head)):
        return False
    asked = _telling([turn])
    if len(asked) < fewest or _repeated(asked, before) > most_shared * len(asked):
        return False
    earlier = simplified(" ".join(past.text[:_RECENT_CHARACTERS] for past in before).lower())
    if (shared := _echoed(asked, earlier)) > most_shared or announced:
        return shared <= most_shared
    if (shared_by_reply := _echoed(_telling(reply), earlier)) > _MOST_SHARED_BY_REPLY:
        return False
    new = _rooms([turn, *reply])
    weighty = bool(reply) and len(asked) > fewest and len(earlier.encode()) >= _ENOUGH_TO_MISS
    unconnected = weighty and max(shared, shared_by_reply) <= _NEXT_TO_NOTHING
    if paused or unconnected:
        return not new or new.isdisjoint(_rooms(before))
    old = _rooms(before) if new else set()
    return bool(old) and {_area(key) for key in old}.isdisjoint(map(_area, new))


def _telling(turns: Sequence[Turn]) -> list[str]:
    return [
        word
        for found in (skim(opening(turn)) for turn in turns)
        for word in found.words
        if "_" not in word and not word[0].isdigit() and (word in found.entries or commonness(word) < _COMMON)
    ]


def _repeated(words: list[str], turns: Sequence[Turn]) -> int:
    """How many of `words` people used in these turns."""
    return len(set().union(*(skim(opening(turn)).words.intersection(words) for turn in turns if is_human(turn))))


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
