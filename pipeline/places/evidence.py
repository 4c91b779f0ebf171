"""What one topic says about where it belongs. This needs no other conversation, so it is worked out once and kept."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from palace.formats.chat import Chat, Turn
from palace.formats.text import CJK, has_cjk
from palace.formats.words import simplified, zipf
from palace.pipeline.places.names import capitalised, cued_names
from palace.pipeline.places.rooms import Wording, choose_rooms
from palace.pipeline.split.lexicon import ENGLISH, SIMPLIFIED, TRADITIONAL, cue_pattern, slug
from palace.pipeline.split.skimming import commonness, is_human, opening, own_words, skim

_TITLE, _FIRST_TURN, _HUMAN, _OTHER = 2.5, 1.7, 1.0, 0.4
"""What a word counts for, by where it stands."""

_TERMS, _SUBJECTS, _NAMES = 24, 3, 16
TELLING = 4.7
"""The `zipf` under which a word can tie two conversations together."""

_READ_TURNS, _READ_OTHERS = 120, 3


class TopicRow(NamedTuple):
    """A row of `topics`. Lists are joined by spaces."""

    topic: int
    message: str
    language: str
    room: str
    """With `score`, a `rooms.Choice`."""
    score: float
    work_room: str
    """The same among the rooms for work."""
    work_score: float
    collective: bool
    """Somebody speaks for a team."""
    terms: str
    """Its most telling words."""
    subjects: str
    """The few that could name a room."""
    names: str
    cues: str
    speakers: str


def topic_turns(chat: Chat) -> dict[int, list[Turn]]:
    """Each topic's turns, leaving out those wholly in the trash."""
    positions: dict[int, dict[int, None]] = defaultdict(dict)
    for cut in chat.drawers:
        positions[cut.topic].update((span.turn, None) for span in cut.spans)
    return {topic: [chat.turns[index] for index in found] for topic, found in positions.items()}


def own_title(chat: Chat) -> str:
    """The title, unless it only names the channel."""
    return "" if chat.kind == "chat" and chat.group and chat.title.lstrip("#") == chat.group else chat.title


def gather(topic: int, title: str, turns: Sequence[Turn]) -> TopicRow:
    turns = turns[:_READ_TURNS]
    humans = [turn for turn in turns if is_human(turn)]
    own = [own_words(turn) for turn in humans]
    authored = own or [opening(turns[0])]
    others = (text for turn in turns if (text := opening(turn)) not in authored)
    said, weights = _weigh(title, authored, list(islice(others, _READ_OTHERS)))
    best, work = choose_rooms(Wording(weights, skim(title).words, skim(authored[0]).words, frozenset(said)))
    text = "\n".join(own)
    names = Counter(capitalised(text))
    terms = _terms(said, weights)
    return TopicRow(
        topic=topic,
        message=turns[0].key,
        language=_language(title + (text or opening(turns[0]))),
        room=best.room,
        score=best.score,
        work_room=work.room,
        work_score=work.score,
        collective=cue_pattern("we").search(simplified(text[:600]).lower()) is not None,
        terms=" ".join(terms),
        subjects=" ".join(_subjects(terms, weights, names)),
        names=" ".join(name for name, _ in names.most_common(_NAMES)),
        cues=" ".join(sorted({f"{kind}:{name}" for part in own for kind, name in cued_names(part, skim(part).every)})),
        speakers=" ".join(sorted({slug(turn.speaker) for turn in turns if turn.role == "person"})),
    )


def _weigh(title: str, authored: list[str], others: list[str]) -> tuple[set[str], dict[str, float]]:
    """The words that people used; and the weight of those, and of every word that points to a room."""
    weights: dict[str, float] = dict.fromkeys(skim(title).words, _TITLE)
    for index, text in enumerate(authored):
        weight = _HUMAN if index else _FIRST_TURN
        for word in skim(text).words:
            weights[word] = weights.get(word, 0) + weight
    said = set(weights)
    for found in map(skim, others):
        for word in found.entries | (said & found.words):
            weights[word] = weights.get(word, 0) + _OTHER
    return said, weights


def _terms(said: set[str], weights: Mapping[str, float]) -> list[str]:
    ranked = []
    for word in said:
        if not word[0].isdigit() and "_" not in word and len(word) <= 30 and (common := commonness(word)) < TELLING:
            ranked.append(((common - 6) * weights[word] ** 0.5, word))
    return [word for _, word in sorted(ranked)[:_TERMS]]


def _subjects(terms: list[str], weights: Mapping[str, float], names: Mapping[str, int]) -> list[str]:
    """Words that stand in the title and the text, or that the speakers keep to; a name rather than a part of it."""
    heavy = (
        term for term in terms if weights.get(term, 0) > _TITLE + _OTHER and (term in names or _could_be_noun(term))
    )
    whole = {part: name for name in reversed(list(names)) for part in name.split("-")}
    return list(dict.fromkeys(whole.get(term, term) for term in heavy))[:_SUBJECTS]


def _could_be_noun(word: str) -> bool:
    if not word.isascii():
        return len(word) > 1 and zipf(word) < 4.5
    return (
        len(word) > 2
        and "'" not in word
        and zipf(word) < 4.3
        and not re.search(r"(?:ly|[^e]ed|ize|ify|ous|ful)$", word)
    )


def _language(text: str) -> str:
    if not has_cjk(text) or re.search("[\u3040-\u30ff\uac00-\ud7af]", text):
        return ENGLISH
    han = len(re.findall(f"[{CJK}]", text))
    if han * 8 < len(text):
        return ENGLISH
    changed = sum(old != new for old, new in zip(text, simplified(text), strict=True))
    return TRADITIONAL if changed * 20 > han else SIMPLIFIED
