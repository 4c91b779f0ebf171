"""What nobody said, but the history shows: its subjects, the owner's languages, and whom the owner talks with."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from palace.formats.cues import load_cues
from palace.formats.store.facts import STANDING, TOPIC
from palace.pipeline.facts.history import History
from palace.pipeline.facts.people import Roster
from palace.pipeline.facts.topics import find_topics

_TOPIC_WEIGHT = 0.45
"""Less than that of a standing fact, which a hook would push."""

_LANGUAGE_WEIGHT = 0.6
_LANGUAGE_SHARE = 0.1
_LEAST_CHATS = 3
_MOST_COLLEAGUES = 3
_LATEST_SHARED = 200


class Habit(NamedTuple):
    tag: str
    predicate: str
    value: str
    text: str
    weight: float
    chats: list[int]


def find_habits(history: History, roster: Roster, over: Collection[str]) -> Iterator[Habit]:
    """`over` holds the folded values that have ended, or seem to have."""
    for place, topic in enumerate(find_topics(history, roster.by_alias, over)):
        yield Habit(TOPIC, "mentions", topic.text, topic.text, _TOPIC_WEIGHT - place / 100, topic.chats)
    yield from _languages(history)
    yield from _colleagues(history, roster)


def _languages(history: History) -> Iterator[Habit]:
    """English alone goes without saying."""
    least = max(_LEAST_CHATS, _LANGUAGE_SHARE * history.scripts.total())
    scripts = [script for script, count in sorted(history.scripts.items()) if count >= least]
    if set(scripts) - {"en"}:
        scripts.sort(key=lambda script: -history.scripts[script])
        names = " and ".join(load_cues("words")["en"]["scripts"][script] for script in scripts)
        yield Habit("ME", "writes_in", names, f"writes in {names}", _LANGUAGE_WEIGHT, [0, history.size - 1])


def _colleagues(history: History, roster: Roster) -> Iterator[Habit]:
    """Those who most often speak in the same threads, and still did in the last quarter of them."""
    members = {place: set(map(roster.name_of, labels)) for place, labels in enumerate(history.members)}
    shared = [place for place, names in members.items() if roster.owner in names][-_LATEST_SHARED:]
    chats: dict[str, list[int]] = defaultdict(list)
    for place in shared:
        for name in sorted(members[place] - {roster.owner}):
            chats[name].append(place)
    lately = Counter(
        {name: len(places) for name, places in chats.items() if places[-1] >= shared[len(shared) * 3 // 4]}
    )
    names = [roster.short(name) for name, count in lately.most_common(_MOST_COLLEAGUES) if count >= _LEAST_CHATS]
    if len(names) > 1:
        listed = ", ".join(names)
        yield Habit("TEAM", "talks_with", listed, f"is in a group chat with {listed}", STANDING, shared)
