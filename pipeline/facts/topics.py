"""The subjects that a person keeps coming back to, from chat titles, project folders and the names that they use."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

from palace.formats.chat import MISC
from palace.formats.cues import load_cues
from palace.formats.text import CJK, has_cjk
from palace.formats.times import DAY
from palace.formats.words import UNLISTED, segment, simplified, stop_words, zipf
from palace.pipeline.extract.classifier import classifier
from palace.pipeline.extract.folding import fold
from palace.pipeline.facts.history import History

MOST_TOPICS = 12
_LEAST_CHATS = 3
_LEAST_SHARE = 0.01
_UNTITLED_CHATS = 4
"""A name that is in no title needs more chats."""

_ROOM_CHATS, _ROOM_SHARE = 5, 0.07
_LATEST_TITLES = 1000
_RECENT = 0.5
"""A subject must have come up in this last share of the chats."""

_COMMON, _COMMON_IN_CHINESE, _COMMON_NAME = 4.6, 4.0, 3.9
"""A lone word must be rarer than this to name a subject: in a title, in a Chinese one, and as a name in no title."""

_WORD = re.compile(rf"[{CJK}]+|[^\W{CJK}]+(?:[-.+#'][^\W{CJK}]+)*[+#]*|[^\w\s]")


class RecurringTopic(NamedTuple):
    text: str
    chats: list[int]
    score: float


def find_topics(history: History, people: Collection[str], over: Collection[str]) -> list[RecurringTopic]:
    """Best first. `over` holds the folded values that have ended, or seem to have."""
    latest = range(max(0, history.size - _LATEST_TITLES), history.size)
    found = [
        topic
        for topic in (*_of_rooms(history, latest), *_of_words(history, latest, people))
        if topic.chats[-1] >= _RECENT * (history.size - 1)
        and len({history.times[chat] // DAY or chat for chat in topic.chats}) >= _LEAST_CHATS
        and not any(word in over for word in (fold(topic.text), *fold(topic.text).split()))
    ]
    kept: list[RecurringTopic] = []
    for topic in sorted(found, key=lambda topic: (-topic.score, topic.text)):
        if not any(_overlap(topic, other) for other in kept) and len(kept) < MOST_TOPICS:
            kept.append(topic)
    return kept


def _of_words(history: History, latest: range, people: Collection[str]) -> Iterator[RecurringTopic]:
    """A phrase that heads several chats, or a distinctive name that is used in several."""
    chats: dict[str, set[int]] = defaultdict(set)
    titled: Counter[str] = Counter()
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for place in latest:
        headings = _headings(history, place)
        titled.update({fold(phrase) for phrase in headings})
        for phrase in (*headings, *history.names[place]):
            chats[fold(phrase)].add(place)
            spellings[fold(phrase)][phrase] += 1
    for key, places in chats.items():
        words, named = key.split(), len(places) > titled[key] or history.is_name(key)
        if titled[key] > 1 or (titled[key] and zipf(key) < _COMMON_NAME and history.is_name(key)):
            places.update(history.chats.get(key, ()))
        if len(places) < max(_LEAST_CHATS, _LEAST_SHARE * len(latest)) or key in _vague():
            continue
        if key in people or words[0] in people or words[0] in classifier().people or key in classifier().places:
            continue
        text = _spelling(key, spellings[key], history)
        distinct = named and len(places) >= _UNTITLED_CHATS - titled[key] and _is_distinctive(text, history)
        if distinct or titled[key] >= (2 if named or len(words) > 1 else _LEAST_CHATS):
            rarity = sum(5.5 - min(zipf(word), 5) for word in words) ** 0.3
            score = math.log(len(places) + titled[key]) * rarity * (1 if titled[key] else 0.8)
            yield RecurringTopic(_whole_name(text, [history.titles[place] for place in places]), sorted(places), score)


def _headings(history: History, place: int) -> list[str]:
    """A channel's name mostly tells who is in it. Only a coined one is a subject."""
    folder, title = PurePath(history.projects[place].replace("\\", "/")).name, history.titles[place]
    channel = title.removeprefix("#")
    coined = [channel] if channel.isascii() and channel.isalpha() and zipf(channel) == UNLISTED else []
    return [*(coined if history.in_channel[place] else _phrases(title)), *[folder] * bool(folder)]


def _is_distinctive(name: str, history: History) -> bool:
    """Capitals throughout shout, abbreviate or name a constant, and one capital on an ordinary word names little."""
    words = name.split()
    if any(word.isupper() or not word.replace("-", "").isalpha() for word in words):
        return False
    if len(words) > 1 or name[1:] != name[1:].lower():
        return True
    return zipf(fold(name)) < _COMMON_NAME and history.spellings.get(fold(name), Counter()).total() >= _LEAST_CHATS


def _whole_name(text: str, titles: list[str]) -> str:
    """The segmenter cuts up Chinese names that it does not know, so characters that always stand beside it join it."""
    holding = [title for title in titles if text in title]
    while has_cjk(text) and len(holding) > 1:
        title, at = holding[0], holding[0].index(text)
        longer = (title[max(0, at - 1) : at + len(text)], title[at : at + len(text) + 1])
        wider = [each for each in longer if each != text and all(each in title for title in holding)]
        if not (wider := [each for each in wider if re.fullmatch(f"[{CJK}]{{,6}}", each) and "的" not in each]):
            break
        text = wider[0]
    return text


def _of_rooms(history: History, latest: range) -> Iterator[RecurringTopic]:
    """A room that holds a good share of the chats is a subject, though no word of it need recur."""
    chats: dict[str, list[int]] = defaultdict(list)
    for place in (place for place in latest if not history.in_channel[place]):
        chats[history.rooms[place].rpartition("/")[2].replace("-", " ")].append(place)
    for room, places in chats.items():
        if fold(room) not in (MISC, "", *_vague()) and len(places) >= max(_ROOM_CHATS, _ROOM_SHARE * len(latest)):
            yield RecurringTopic(room, places, math.log(len(places)))


def _phrases(title: str) -> Iterator[str]:
    """Its telling words, and each two that stand together."""
    words = []
    for run in _WORD.findall(title[:120]):
        position = 0
        for word in segment(simplified(run)) if has_cjk(run) else [run]:
            words.append(run[position : (position := position + len(word))])
    telling = [word if len(word) > 1 and word[0].isalpha() and not _is_idle(fold(word)) else "" for word in words]
    for word, following in zip(telling, [*telling[1:], ""], strict=True) if telling else ():
        if word and zipf(fold(word)) < (_COMMON_IN_CHINESE if has_cjk(word) else _COMMON):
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


def _overlap(one: RecurringTopic, other: RecurringTopic) -> bool:
    a, b = fold(one.text), fold(other.text)
    return a in b or b in a or not set(a.split()).isdisjoint(b.split())
