"""The subjects that a person keeps coming back to, from chat titles, project folders and the names that they use."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

from palace.formats.chat import MISC
from palace.formats.cues import load_cues
from palace.formats.text import CJK, has_cjk
from palace.formats.words import segment, simplified, stop_words, zipf
from palace.pipeline.extract.classifier import classifier
from palace.pipeline.extract.folding import fold
from palace.pipeline.facts.history import History

MOST_TOPICS = 12
_LEAST_CHATS = 3
_LEAST_SHARE = 0.01
_ROOM_CHATS, _ROOM_SHARE = 4, 0.08
_ACRONYM = 4
_LATEST_TITLES = 1000
_RECENT = 0.5
"""A subject must have come up in this last share of the chats."""

_OUTDATED = 0.25
_COMMON = 4.7
"""A lone word of a title must be rarer than this to name a subject."""

_WORD = re.compile(rf"[{CJK}]+|[^\W{CJK}]+(?:[-.+#'][^\W{CJK}]+)*[+#]*|[^\w\s]")


class Topic(NamedTuple):
    text: str
    chats: list[int]
    score: float


def find_topics(
    history: History, people: Collection[str], outdated: Mapping[str, float], over: Collection[str]
) -> list[Topic]:
    """Best first. `over` holds the folded values that are known to have ended."""
    chats: dict[str, set[int]] = defaultdict(set)
    titled: Counter[str] = Counter()
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    latest = range(max(0, history.size - _LATEST_TITLES), history.size)
    for place in latest:
        folder = PurePath(history.projects[place].replace("\\", "/")).name
        from_title = [*_phrases(history.titles[place]), *[folder] * bool(folder)]
        titled.update({fold(phrase) for phrase in from_title})
        for phrase in (*from_title, *filter(_is_subject, history.names[place])):
            chats[fold(phrase)].add(place)
            spellings[fold(phrase)][phrase] += 1
    found = list(_of_rooms(history, latest))
    for key, places in chats.items():
        words = key.split()
        places.update(history.chats.get(key, ()) if history.is_name(key) or titled[key] > 1 else ())
        if len(places) < max(_LEAST_CHATS, _LEAST_SHARE * len(latest)) or max(places) < _RECENT * (history.size - 1):
            continue
        gone = key in over or any(outdated.get(word, 0) >= _OUTDATED for word in words)
        somebody = key in people or words[0] in people or words[0] in classifier().people or key in classifier().places
        ordinary = len(words) == 1 and titled[key] < _LEAST_CHATS and not history.is_name(key)
        if not (gone or somebody or ordinary or key in _vague()):
            rarity = sum(5.5 - min(zipf(word), 5) for word in words) ** 0.3
            score = math.log(len(places) + titled[key]) * rarity * (1 if titled[key] else 0.8)
            found.append(Topic(_spelling(key, spellings[key], history), sorted(places), score))
    kept: list[Topic] = []
    for topic in sorted(found, key=lambda topic: (-topic.score, topic.text)):
        if not any(_overlap(topic, other) for other in kept) and len(kept) < MOST_TOPICS:
            kept.append(topic)
    return kept


def _of_rooms(history: History, latest: range) -> Iterator[Topic]:
    """A room that holds a good share of the chats is a subject, though no word of it need recur."""
    chats: dict[str, list[int]] = defaultdict(list)
    for place in latest:
        chats[history.rooms[place].rpartition("/")[2].replace("-", " ")].append(place)
    for room, places in chats.items():
        if room not in (MISC, "", *_vague()) and len(places) >= max(_ROOM_CHATS, _ROOM_SHARE * len(latest)):
            yield Topic(room, places, math.log(len(places)))


def _is_subject(name: str) -> bool:
    """Capitals throughout are an acronym only in a short or unknown word. Otherwise they shout, or name a constant."""
    return not any(word.isupper() and (len(word) > _ACRONYM or zipf(word.lower()) > _COMMON) for word in name.split())


def _phrases(title: str) -> Iterator[str]:
    """Its telling words, and each two that stand together."""
    words = []
    for run in _WORD.findall(title[:120]):
        position = 0
        for word in segment(simplified(run)) if has_cjk(run) else [run]:
            words.append(run[position : (position := position + len(word))])
    telling = [word if len(word) > 1 and word[0].isalpha() and not _is_idle(fold(word)) else "" for word in words]
    for word, following in zip(telling, [*telling[1:], ""], strict=True) if telling else ():
        if word and zipf(fold(word)) < _COMMON:
            yield word
        if word and following:
            yield word + ("" if has_cjk(word) and has_cjk(following) else " ") + following


def _is_idle(word: str) -> bool:
    return word in stop_words() or word in _vague()


@cache
def _vague() -> frozenset[str]:
    return frozenset(word for cues in load_cues("words").values() for word in cues["vague"].split())


def _spelling(key: str, seen: Counter[str], history: History) -> str:
    """A title's capitals are kept only for a name."""
    best = max(history.spellings.get(key, seen).items(), key=lambda pair: (pair[1], pair[0]))[0]
    if history.spellings.get(key, Counter()).total() > 1:
        return best
    return " ".join(
        word if history.is_name(fold(word)) or not word.istitle() else word.lower() for word in best.split()
    )


def _overlap(one: Topic, other: Topic) -> bool:
    a, b = fold(one.text), fold(other.text)
    return a in b or b in a or not set(a.split()).isdisjoint(b.split())
