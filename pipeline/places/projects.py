"""Finding the user's projects in the whole history, and the topics that belong to each."""

from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import PureWindowsPath

from palace.formats.words import zipf
from palace.pipeline.places.history import Topic, conversation_count
from palace.pipeline.places.mentions import WELL_KNOWN, Mentions
from palace.pipeline.places.names import ORGANISATION, PERSON, PROJECT, PROJECT_USE, RARE
from palace.pipeline.places.spreading import Signatures, spread
from palace.pipeline.places.workspaces import channel_words, correspondent, is_owner, is_team_chat, workspaces
from palace.pipeline.split.lexicon import in_script, label, lexicon, listed_words, most_common, slug

LISTED_PROJECT, LISTED_PERSON = "listed_project", "listed_person"
_UNNAMED_GROUP = "g-p-"
"""ChatGPT exports a project's id but not its name."""

_USES_PER_CUE = 12
_SMALLEST = 3
"""Conversations, for a wing that nothing but the words of chats speaks for."""

_SMALLEST_SHARE = 0.005
"""Of the whole history, likewise: real work fills more than that, and a firm made up for a prompt does not."""


def _is_distinctive(name: str) -> bool:
    """Whether a chat that uses a folder's name is likely to mean that folder."""
    return bool(name) and zipf(name) < 4.3 and name not in lexicon().forms and name not in listed_words("plain_folders")


def _written_as_a_name(name: str, topics: list[Topic]) -> bool:
    """With a capital, or as the subject, in a fair share of the topics that use it."""
    return sum(name in topic.names or name in topic.subjects for topic in topics) >= len(topics) / 4


class Projects:
    """`members` holds the wing of every topic that belongs to a project, an employer or a team."""

    def __init__(self, mentions: Mentions, owners: Collection[str], language: str) -> None:
        self.members: dict[Topic, str] = {}
        self.wings: dict[str, str] = {}
        """The wing for each name, as a slug, that stands for a project."""
        self._mentions, self._owners, self._language = mentions, owners, language
        self._topics = [topic for topic in mentions.topics if topic.kind != "diary"]
        self._free = [t for t in self._topics if not (t.source_wing or t.chosen_wing or t.project or t.group)]
        self._least = max(_SMALLEST, _SMALLEST_SHARE * len(self._topics))
        self._guessed: set[str] = set()
        self._employers: set[str] = set()

        self._from_sources()
        self._from_cues()
        unnamed = self._from_workspaces()
        self._from_employers()
        spread(self.members, self._free, mentions, self._employers)
        if self._from_recurrence(unnamed):
            spread(self.members, self._free, mentions, self._employers)
        self._drop_small()
        self._take_in_work()

    def _from_sources(self) -> None:
        """Repositories, and the projects of ChatGPT and claude.ai."""
        groups: dict[str, list[Topic]] = defaultdict(list)
        for topic in self._topics:
            if topic.project and (wing := topic.source_wing or PureWindowsPath(topic.project).name):
                self.members[topic] = self.wings.setdefault(slug(wing), wing)
            elif topic.group and not is_team_chat(topic):
                groups[topic.group].append(topic)
        for group, topics in sorted(groups.items(), key=lambda item: item[0].startswith(_UNNAMED_GROUP)):
            name = self._name_for(topics) if group.startswith(_UNNAMED_GROUP) else slug(group)
            if name:
                self.members.update(dict.fromkeys(topics, self.wings.setdefault(name, name)))

    def _name_for(self, topics: list[Topic]) -> str:
        """What a group of chats calls itself, else a name or subject that recurs in it, else its usual room."""
        cues = [cue.partition(":") for topic in topics for cue in topic.cues]
        choices = (
            ([name for kind, _, name in cues if kind == PROJECT], 1),
            ([name for topic in topics for name in topic.names if name in self.wings], len(topics) / 2),
            ([name for topic in topics for name in topic.names if self._could_name(name)], max(2, len(topics) / 3)),
            ([name for kind, _, name in cues if kind == ORGANISATION], len(topics) / 10),
            ([subject for topic in topics for subject in topic.subjects], max(2, len(topics) / 3)),
        )
        for words, least in choices:
            if (word := most_common(words)) and words.count(word) >= least:
                return self.wings.get(word) or self._spelt(word)
        room = most_common(topic.room for topic in topics if topic.is_clear)
        return label(room.rpartition("/")[2], self._language) if room else ""

    def _from_cues(self) -> None:
        """Projects that palace.toml lists or a chat introduces, and every topic that names a project."""
        cued, named = self._mentions.cued, self._mentions.of
        for name in cued[LISTED_PROJECT]:
            self.wings.setdefault(name, self._spelt(name))
        for name in cued[PROJECT]:
            if name not in self._mentions.speakers and self._recurs(name, cued[PROJECT][name], 2):
                self.wings.setdefault(name, self._spelt(name))
        for name, uses in cued[PROJECT_USE].items():
            used = conversation_count(uses) >= 2 and self._could_name(name) and self._recurs(name, uses, _SMALLEST)
            if used and self._is_varied_work(named(name), 2):
                self.wings.setdefault(name, self._spelt(name))
        introduced = {*cued[LISTED_PROJECT], *cued[PROJECT]}
        self._claim([name for name in self.wings if name in introduced or _is_distinctive(name)])

    def _recurs(self, name: str, cues: list[Topic], least: int) -> bool:
        """A word that is introduced once and used everywhere is just a word, unless it is written as a rare name."""
        topics = self._mentions.of(name)
        count = conversation_count(topics)
        rare = not name.isascii() or min(map(zipf, name.split("-"))) < WELL_KNOWN
        as_a_name = not name.isascii() or _written_as_a_name(name, topics)
        return count >= least and (count <= _USES_PER_CUE * conversation_count(cues) or (rare and as_a_name))

    def _claim(self, names: list[str]) -> None:
        """A topic that names several projects goes to its channel's, else to the one that it dwells on."""
        claims: dict[Topic, list[str]] = defaultdict(list)
        for name in sorted(names):
            for topic in self._mentions.of(name):
                if not topic.is_personal or f"{LISTED_PROJECT}:{name}" in topic.listed or name in topic.subjects:
                    claims[topic].append(name)
        for topic in self._topics:
            if words := channel_words(topic):
                channel = f"-{'-'.join(words)}-"
                claims[topic] = [name for name in names if f"-{name}-" in channel] or claims[topic]
        for topic, found in claims.items():
            if found and topic.kind != "diary":
                ranks = {term: rank for rank, term in enumerate(topic.terms)}
                self.members.setdefault(topic, self.wings[min(found, key=lambda n: (ranks.get(n, len(ranks)), n))])

    def _from_workspaces(self) -> list[Topic]:
        """The rest of a team's chat goes to its firm. Returns the topics of teams for which there is no name."""
        unnamed = []
        for space in workspaces(self._topics, self._owners):
            wing = self._firm_of(space)
            if not wing and sum(topic.is_work for topic in space) < len(space) / 5:
                continue  # a group of friends
            rest = [t for t in space if t not in self.members and (t.is_work or not correspondent(t, self._owners))]
            self.members.update(dict.fromkeys(rest, wing or label("work", self._language)))
            self._employers.add(wing or label("work", self._language))
            unnamed += [] if wing else rest
        return unnamed

    def _firm_of(self, space: list[Topic]) -> str:
        inside = set(space)
        signatures = Signatures(dict.fromkeys(space, ""), self._mentions)
        scores = {}
        for name in self._mentions.cued[ORGANISATION]:
            named = self._mentions.of(name)
            alike = max(signatures.affinities(t).get("", 0) for t in self._mentions.cued[ORGANISATION][name])
            scores[name] = alike + len(inside.intersection(named)) / len(named)
        best = min(scores, key=lambda name: (-scores[name], name), default="")
        if best and (scores[best] >= 0.06 or (len(scores) == 1 and scores[best] > 0)):
            return self.wings.setdefault(best, self._spelt(best))
        held = [self.members[topic] for topic in space if topic in self.members]
        return held[0] if len(set(held)) == 1 and len(held) >= len(space) / 5 else ""

    def _from_employers(self) -> None:
        names = [name for name, cues in self._mentions.cued[ORGANISATION].items() if self._recurs(name, cues, 1)]
        for name in names:
            if name not in self.wings:
                self.wings[name] = self._spelt(name)
                self._guessed.add(self.wings[name])
            self._employers.add(self.wings[name])
        self._claim([name for name in names if zipf(name) < WELL_KNOWN])
        for name in names:
            for topic in self._mentions.cued[ORGANISATION][name]:
                if not topic.is_personal:
                    self.members.setdefault(topic, self.wings[name])

    def _from_recurrence(self, unnamed: list[Topic]) -> bool:
        """A name that nobody introduced is a project when work of many kinds keeps naming it. A tool keeps to one."""
        before = len(self.wings)
        nameless = label("work", self._language) if unnamed else None
        counts, capitalised = self._mentions.frequency, self._mentions.capitalised
        names = {name for name, topics in capitalised.items() if max(len(topics), counts[name]) > _SMALLEST}
        subjects = Counter(subject for topic in self._topics for subject in topic.subjects)
        names.update(name for name, count in subjects.items() if count >= _SMALLEST)
        frequent = (name for name in names if max(counts[name], len(capitalised.get(name, ()))) >= self._least)
        for name in sorted(filter(self._could_name, frequent), key=lambda name: (-counts[name], name)):
            topics = self._mentions.of(name)
            loose = [topic for topic in topics if self.members.get(topic, nameless) == nameless]
            unclaimed = name not in self.wings and 2 * len(loose) > len(topics)
            # What only one channel keeps naming is a part of that channel's subject.
            spreads = len({channel_words(topic) for topic in topics}) > 1 or not any(map(channel_words, topics))
            if unclaimed and spreads and _written_as_a_name(name, topics) and self._is_varied_work(loose, 3):
                self.wings[name] = self._spelt(name)
                self.members.update((t, self.wings[name]) for t in loose if not t.is_personal and t.kind != "diary")
        return len(self.wings) > before

    def _could_name(self, name: str) -> bool:
        """Not a person, a known product or an everyday word."""
        mentions = self._mentions
        people = (mentions.speakers, mentions.cued[PERSON], mentions.cued[LISTED_PERSON])
        if any(name in known for known in people) or is_owner(name, self._owners) or name in lexicon().forms:
            return False
        capitals = len(mentions.capitalised.get(name, ()))
        rarity = min(map(zipf, name.split("-")))
        return len(name.encode()) > 3 and "-" not in name and (rarity < RARE or (rarity < WELL_KNOWN and capitals >= 2))

    def _is_varied_work(self, topics: list[Topic], rooms: int) -> bool:
        work = [topic for topic in topics if topic.is_work]
        kinds = Counter(topic.work_room for topic in work if topic.work_room.partition("/")[2])
        varied = len(kinds) >= rooms and max(kinds.values()) <= 0.67 * len(work)
        ours = sum(topic.collective or is_team_chat(topic) or PROJECT_USE in " ".join(topic.cues) for topic in topics)
        return (
            varied
            and conversation_count(topics) >= max(rooms + 1, self._least)
            and len(work) >= 0.6 * len(topics)
            and ours >= len(topics) / 4
        )

    def _drop_small(self) -> None:
        held: dict[str, list[Topic]] = defaultdict(list)
        for topic, wing in self.members.items():
            held[wing].append(topic)
        small = {wing for wing in self._guessed if conversation_count(held[wing]) < self._least}
        self.members = {topic: wing for topic, wing in self.members.items() if wing not in small}
        self.wings = {name: wing for name, wing in self.wings.items() if wing not in small}
        self._employers -= small

    def _take_in_work(self) -> None:
        """When most of the user's work is for one firm or project, so is the rest, unless it is a search for a job."""
        work = [topic for topic in self._topics if topic.is_work and topic.kind == "chat" and not topic.project]
        placed = [self.members[topic] for topic in work if topic in self.members]
        main = most_common(wing for wing in placed if wing in self._employers) or (
            placed[0] if len(set(placed)) == 1 else ""
        )
        if main in self.wings.values() and len(placed) >= max(_SMALLEST, len(work) / 2):
            signatures = Signatures(self.members, self._mentions)
            for topic in (topic for topic in self._free if topic.is_work and topic.work_room != "work/career"):
                alike = topic.work_room.startswith("coding/") or signatures.affinities(topic)
                if topic.collective or (alike and main in self._employers):
                    self.members.setdefault(topic, main)

    def _spelt(self, name: str) -> str:
        return in_script(name, self._language)
