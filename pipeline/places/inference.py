"""A wing and a room for every topic, from the history alone. The result does not depend on the order of mining."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from palace.formats.chat import MISC
from palace.formats.places import GENERAL, Place
from palace.pipeline.places.history import CLEAR, Topic, conversation_count
from palace.pipeline.places.mentions import Mentions
from palace.pipeline.places.names import PERSON
from palace.pipeline.places.projects import LISTED_PERSON, Projects
from palace.pipeline.places.workspaces import channel_words, correspondent, is_owner, is_small_talk
from palace.pipeline.split.lexicon import WORK_AREAS, in_script, label, lexicon, slug

_FAINT = 0.75
"""The score that is enough for a room once the wing is known."""

_FAIR = 1.01
"""The score that is better than `misc`: just above that of one word said in passing."""

_RARE_USES, _ALIKE = 20, 0.3
"""A word in at most this many topics ties them together; and the affinity that files a topic beside others."""

_RECURRING = 3
"""Conversations on one subject that make a room, or on one person that make a wing."""

_CROWDED, _NESTED = 25, 6
"""A room with this many topics grows nested rooms, for the subjects of at least that many conversations."""


def infer_places(topics: list[Topic], owners: Collection[str], language: str) -> dict[Topic, Place]:
    """A topic that has no room of its own has an empty one; if it has no wing either, its wing is `misc`."""
    mentions = Mentions(topics)
    projects = Projects(mentions, owners, language)
    people = _people(mentions, owners, language)
    channels = {topic: _channel_room(topic, projects.wings, language) for topic in topics if topic.group}
    channel_rooms = {(projects.members.get(topic), room) for topic, room in channels.items() if room}
    places = {}
    for topic in topics:
        if wing := projects.members.get(topic):
            leading = topic.subjects + topic.terms[:2] if topic.score < 2 * CLEAR else []
            about = next((word for word in leading if (wing, word) in channel_rooms), "")
            places[topic] = Place(wing, channels.get(topic) or about or _room_at_work(topic, language))
        else:
            places[topic] = _place_in_life(topic, people.get(topic, ""), language)
    taken = {*projects.wings, *people.values(), *mentions.speakers}
    places |= _beside_the_like({t: place for t, place in places.items() if t not in projects.members}, mentions)
    _grow_rooms(places, taken, language)
    return places


def fallback_room(wing: str, language: str) -> str:
    return MISC if wing == MISC else label(GENERAL, language)


def _channel_room(topic: Topic, projects: Collection[str], language: str) -> str:
    """A channel with a purpose is a room, under the usual name if there is one, so that it makes tunnels."""
    name = f"-{'-'.join(channel_words(topic))}-"
    for project in projects if len(name) > 2 else ():
        name = name.replace(f"-{project}-", "-")
    name = name.strip("-")
    rooms = lexicon().rooms.get(lexicon().forms.get(name, ""), ())
    if rooms and rooms[0][0].startswith(WORK_AREAS) and not is_small_talk(topic):
        return _room_name(rooms[0][0], language)
    return in_script(name, language)


def _room_at_work(topic: Topic, language: str) -> str:
    if topic.work_score >= max(_FAINT, topic.score / 2):
        return _room_name(topic.work_room, language)
    return _room_name(topic.room, language) if topic.is_clear else ""


def _place_in_life(topic: Topic, person: str, language: str) -> Place:
    clear = bool(topic.room) and topic.score >= _FAIR
    room = _room_name(topic.room, language) if clear else ""
    if person:
        return Place(person, room)
    if clear:
        return Place(label(topic.room.partition("/")[0], language), room)
    return Place(label("notes", language) if topic.kind == "note" else MISC)


def _room_name(key: str, language: str) -> str:
    return label(key.partition("/")[2], language)


def _people(mentions: Mentions, owners: Collection[str], language: str) -> dict[Topic, str]:
    """The topics that are about one person in the user's life, or are direct messages with one."""
    found = {topic: name for topic in mentions.topics if (name := correspondent(topic, owners))}
    about = dict(sorted(mentions.cued[LISTED_PERSON].items()))
    for name, introduced in sorted(mentions.cued[PERSON].items()):
        named = list(dict.fromkeys([*mentions.of(name), *mentions.by_term.get(name, ())]))
        chiefly = [t for t in named if name in t.subjects + t.terms[:3] and not t.room.startswith("health/")]
        one_person = len(named) / 2 <= len(chiefly) <= 8 * len(introduced)
        if one_person and conversation_count(chiefly) >= _RECURRING and not is_owner(name, owners):
            about.setdefault(name, chiefly)
    for name, topics in about.items():
        for topic in (topic for topic in topics if not topic.is_work):
            found.setdefault(topic, in_script(name, language))
    return found


def _beside_the_like(places: dict[Topic, Place], mentions: Mentions) -> dict[Topic, Place]:
    """Places for the topics in `misc` whose rare words all but belong to one room."""
    found = {}
    for topic in (topic for topic, place in places.items() if place.wing == MISC):
        shared = [mentions.by_term[term] for term in topic.terms if mentions.frequency[term] > 1]
        votes: dict[Place, float] = defaultdict(float)
        for users in (users for users in shared if len(users) <= _RARE_USES):
            rooms = [place for other in users if (place := places.get(other)) and place.room]
            for place in rooms:
                votes[place] += 1 / len(rooms) * (1 if len(users) > 2 else 0.5)
        best = min(votes, key=lambda place: (-votes[place], place), default=None)
        if best and votes[best] >= _ALIKE * (2 + len(shared)):
            found[topic] = best
    return found


def _grow_rooms(places: dict[Topic, Place], taken: Collection[str], language: str) -> None:
    """Make rooms of recurring subjects: where the lexicon has no name for them, and inside crowded rooms."""
    together: dict[Place, list[Topic]] = defaultdict(list)
    for topic, place in places.items():
        together[place].append(topic)
    for (wing, room), topics in together.items():
        if not room:
            new_wing = label("interests", language) if wing == MISC else wing
            steady = [topic for topic in topics if not topic.wanders]
            for topic, subject in _recurring(steady, taken, _RECURRING):
                places[topic] = Place(new_wing, in_script(subject, language))
        elif len(topics) >= _CROWDED and "/" not in room:
            least = max(_NESTED, len(topics) // 25)
            for topic, subject in _recurring(topics, taken, least, room):
                places[topic] = Place(wing, f"{room}/{in_script(subject, language)}")


def _recurring(topics: list[Topic], taken: Collection[str], least: int, room: str = "") -> Iterable[tuple[Topic, str]]:
    """Each topic with the subject that it shares with most others. Inside a room, only a name will do."""
    about: dict[str, list[Topic]] = defaultdict(list)
    for topic in topics:
        for subject in topic.subjects:
            if subject not in taken and subject != room and (not room or subject in topic.names):
                about[subject].append(topic)
    done: set[Topic] = set()
    for subject in sorted(about, key=lambda subject: (-len(about[subject]), subject)):
        left = [topic for topic in about[subject] if topic not in done]
        if conversation_count(left) >= least and (not room or len(left) < 0.7 * len(topics)):
            done.update(left)
            yield from ((topic, slug(subject)) for topic in left)
