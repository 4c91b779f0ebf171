"""Team chat: which channels belong together, and what a channel's name says."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache

from palace.formats.words import simplified
from palace.pipeline.places.history import Topic
from palace.pipeline.split.lexicon import listed_words, slug

_DIRECT = "DM "


def is_team_chat(topic: Topic) -> bool:
    return topic.source == "slack"


def workspaces(topics: list[Topic], owners: Collection[str]) -> list[list[Topic]]:
    """An export does not name its workspace, so channels belong together when they share somebody but the owner."""
    channels: dict[str, list[Topic]] = defaultdict(list)
    for topic in filter(is_team_chat, topics):
        channels[topic.group].append(topic)
    found: list[tuple[set[str], list[Topic]]] = []
    for members in channels.values():
        people = {name for topic in members for name in topic.speakers if not is_owner(name, owners)}
        joined = [space for space in found if not space[0] or not people.isdisjoint(space[0])] if people else found[:1]
        found = [space for space in found if not any(space is other for other in joined)]
        found.append((people.union(*(s[0] for s in joined)), [t for s in joined for t in s[1]] + members))
    return [members for _, members in found]


def is_owner(name: str, owners: Collection[str]) -> bool:
    """Whether a slug is one of the owner's, or their first name."""
    return any(name in (owner, owner.partition("-")[0]) or owner == name.partition("-")[0] for owner in owners)


def correspondent(topic: Topic, owners: Collection[str]) -> str:
    """The one other person in a direct message, if that is what this is."""
    if not is_team_chat(topic) or not topic.group.startswith(_DIRECT):
        return ""
    members = [slug(name) for name in topic.group.removeprefix(_DIRECT).split(", ")]
    others = [name for name in members if not is_owner(name, owners)]
    return others[0] if len(members) == 2 and len(others) == 1 else ""


def channel_words(topic: Topic) -> tuple[str, ...]:
    """The words of the channel's name that say what it is for: none for `#general`, or for a direct message."""
    return _words_of(topic.group) if is_team_chat(topic) else ()


@lru_cache(maxsize=4096)
def _words_of(channel: str) -> tuple[str, ...]:
    if channel.startswith((_DIRECT, "mpdm-")) or _is_id(channel):
        return ()
    return tuple(word for word in slug(simplified(channel)).split("-") if word not in listed_words("broad_channels"))


def is_small_talk(topic: Topic) -> bool:
    words = channel_words(topic)
    return not listed_words("social_channels").isdisjoint((*words, "-".join(words)))


def _is_id(name: str) -> bool:
    return name.isascii() and name.isupper() and name.isalnum() and not name.isalpha()
