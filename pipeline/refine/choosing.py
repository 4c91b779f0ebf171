"""Which sentences go into the dossier: those that promise most per token, without saying one thing many times."""

import heapq
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from palace.formats.store.sql import in_place
from palace.formats.times import DAY, local_time
from palace.formats.words import UNLISTED, stem, zipf
from palace.pipeline.extract.claim import OWN
from palace.pipeline.extract.leads import LEADS, RULE, VITAL
from palace.pipeline.facts.finding import DISOWNED, lapsed_instructions
from palace.pipeline.refine.centrality import centrality

WRITTEN_DOWN = ("profile", "memory")
"""The voices of standing instructions, and of what a service saved about the user."""

_MOST_READ = 60_000
_MOST_RANKED = 5000
"""So many leads are read and ranked, so that a dossier takes a bounded time in any palace."""

_NOTE_PROMISE = {"profile": 1.2, "memory": 0.7, "note": 0.2}
_USUAL_WORDS = 12
"""About how many words of running text one lead's keywords stand for."""

_UNCOMMON = 5.0
_OFTEN = 12
_ANYWHERE = 0.3
"""What is left of a word's recurrence if none of its chats is central."""

_RECURRING, _ECHOING, _ECHOED_RULE, _CENTRAL = 0.45, 0.3, 0.7, 12.0
"""How far a promise grows by a recurring word, a pair that is said again, such a pair in a rule, and a central chat."""

_FULL_CHAT, _UNSEEN_LEADS = 1.5, 4
"""The promise that a chat is credited with at most, and the empty leads that keep a short one from seeming dense."""

_LATEST_DAYS, _LATEST = 30, 0.4
_COLLEAGUE, _OVERHEARD = 0.75, 0.4
"""What is left of the worth of another's words: in a chat where the owner speaks, and in one where they do not."""

_VITAL = 0.5
"""A matter of health counts as this central in any chat, since it may be said only once."""

_CITED = 0.3
_REPEATED, _SAME_CHAT = 0.55, 0.06
"""How fast a lead loses its worth as its words are used by others, and as its chat fills the dossier."""

_UNHEARD = 0.06
"""What a lead gains by being the first to name something that recurs."""

_TELLING = (0.4, 0.75, 0.9, 1)
"""What is left of a lead's worth, by how many uncommon words it has."""

_LINE_BYTES, _PER_SIZE = 60, 0.4
"""What a line costs beside its words, and the power of its size that its worth is divided by."""

_SUBJECT_CHATS = 3


class Lead(NamedTuple):
    message: int
    start: int
    end: int
    conversation: int
    time: float | None
    speaker: str
    """Empty for the owner."""
    voice: str
    tag: str
    promise: float
    words: tuple[str, ...]
    """The rarest first."""


class Subject(NamedTuple):
    word: str
    chats: int
    example: Lead


def load_leads(db: sqlite3.Connection, wing: str | None, owners: Collection[str]) -> list[Lead]:
    """The latest first. A wing gets its own, and the standing instructions. `owners` are the owner's labels."""
    place, values = in_place(wing, None, "d")
    rows = db.execute(
        "SELECT k.message, k.start, k.end, k.conversation, k.time,"
        " CASE k.role WHEN 'person' THEN k.speaker ELSE '' END,"
        " k.voice, k.tag, k.core, k.keywords FROM claims k JOIN conversations c ON c.n = k.conversation"
        " JOIN drawers d ON d.n = k.drawer WHERE (k.tag IN (?, ?, ?) OR k.voice IN (?, ?) OR (k.voice = 'note' AND"
        f" c.kind = 'note')) AND ({place} OR k.voice = 'profile') AND NOT EXISTS ({DISOWNED})"
        " ORDER BY k.core + (k.text != '') DESC, k.time DESC, c.id, k.start LIMIT ?",
        (*LEADS, *WRITTEN_DOWN, *values, _MOST_READ),
    )
    lapsed, found = lapsed_instructions(db), {}
    for message, start, end, chat, time, speaker, voice, tag, core, keywords in rows:
        if chat not in lapsed:
            who, promise = "" if speaker in owners else speaker, _NOTE_PROMISE.get(voice, core)
            words = tuple(word for word in keywords.split() if zipf(word) < _UNCOMMON)
            found[message, start] = Lead(message, start, end, chat, time, who, voice, tag, promise, words)
    return sorted(found.values(), key=lambda lead: (-(lead.time or 0), lead.start))


class Ranking:
    def __init__(self, leads: list[Lead]) -> None:
        self._leads = leads
        self._latest = max((lead.time or 0 for lead in leads), default=0)
        self._attended = {lead.conversation for lead in leads if not lead.speaker}
        self._central = _centrality(leads)
        self._naming: dict[str, list[Lead]] = defaultdict(list)
        for lead in leads:
            for word in lead.words if lead.voice == OWN else ():
                self._naming[word].append(lead)
        self._recurrence = {word: self._recurrence_of(word, named) for word, named in self._naming.items()}

    def _recurrence_of(self, word: str, named: list[Lead]) -> float:
        """From 0: by how far it comes up on more days than in anybody's chats, and in chats that matter."""
        occasions = {_occasion(lead): self._central[lead.conversation] for lead in named}
        usual = len(self._leads) * _USUAL_WORDS * 10 ** (zipf(word) - 9)
        central = sum(occasions.values()) / len(occasions)
        beyond = max(0.0, len(occasions) - 1 - 2 * usual * (1 - central))
        return math.log1p(min(beyond, _OFTEN)) * (_ANYWHERE + (1 - _ANYWHERE) * central)

    def subjects(self) -> list[Subject]:
        """What the owner keeps coming back to, the most often first."""
        counted = []
        for word, named in self._naming.items():
            own = [lead for lead in named if not lead.speaker]
            chats = len({lead.conversation for lead in own})
            if chats >= _SUBJECT_CHATS and self._recurrence[word]:
                counted.append(Subject(word, chats, max(own, key=lambda lead: lead.promise)))
        return sorted(counted, key=lambda one: (-math.log(one.chats) * _rarity(one.word), one.word))

    def best(self, cited: Collection[int]) -> Iterator[Lead]:
        """Best first. Each choice lowers the worth of what is like it. The last answer cited the `cited` messages."""
        worth = {lead: self._worth(lead, lead.message in cited) for lead in self._leads}
        ranked = sorted(worth, key=lambda lead: -worth[lead])[:_MOST_RANKED]
        for lead, echo in zip(ranked, _echoes(ranked), strict=True):
            worth[lead] *= 1 + echo * (_ECHOED_RULE if lead.tag == RULE else _ECHOING)
        used: Counter[str] = Counter()
        chats: Counter[int] = Counter()

        def gain(lead: Lead) -> float:
            repeated = sum(min(used[word], _OFTEN // 2) for word in lead.words) / (len(lead.words) + 1)
            size = (lead.end - lead.start) * (1 if "".join(lead.words).isascii() else 3) + _LINE_BYTES
            crowding = (1 + _REPEATED * repeated) * (1 + _SAME_CHAT * chats[lead.conversation])
            unheard = [self._recurrence.get(word, 0) * _rarity(word) for word in lead.words if not used[word]]
            bonus = _UNHEARD * max(unheard, default=0) * self._setting(lead)
            return float((worth[lead] + bonus) / crowding / size**_PER_SIZE)

        waiting = [(-gain(lead), at) for at, lead in enumerate(ranked)]
        heapq.heapify(waiting)
        while waiting:
            _, at = heapq.heappop(waiting)
            if waiting and (now := (-gain(ranked[at]), at)) > waiting[0]:
                heapq.heappush(waiting, now)
                continue
            used.update(ranked[at].words)
            chats[ranked[at].conversation] += 1
            yield ranked[at]

    def _worth(self, lead: Lead, is_cited: bool) -> float:
        recurring = sum(sorted(self._recurrence.get(word, 0) for word in lead.words)[-2:])
        worth = lead.promise * (1 + _RECURRING * recurring) * _TELLING[min(len(lead.words), len(_TELLING) - 1)]
        if is_cited or lead.voice in WRITTEN_DOWN:
            return (worth + _CITED) * (1 + _CENTRAL)
        return worth * self._setting(lead)

    def _setting(self, lead: Lead) -> float:
        """What its time, its speaker and its chat make of a lead's worth."""
        fresh = math.exp(-(self._latest - (lead.time or 0)) / (_LATEST_DAYS * DAY))
        speaker = 1 if not lead.speaker else _COLLEAGUE if lead.conversation in self._attended else _OVERHEARD
        central = max(self._central[lead.conversation], _VITAL * (lead.tag == VITAL and not lead.speaker))
        return (1 + _LATEST * fresh) * speaker * (1 + _CENTRAL * central)


def _centrality(leads: list[Lead]) -> dict[int, float]:
    """A chat in which the owner has no part is never central."""
    by_chat = defaultdict(list)
    for lead in leads:
        by_chat[lead.conversation].append(lead)
    words, lasting = {}, {}
    for chat, its in by_chat.items():
        is_attended = any(not lead.speaker for lead in its)
        spoken = [lead for lead in its if lead.voice == OWN and is_attended]
        words[chat] = {word for lead in spoken for word in (*lead.words, lead.speaker.casefold()) if word}
        lasting[chat] = min(_FULL_CHAT, sum(lead.promise for lead in spoken)) / (len(its) + _UNSEEN_LEADS)
    return centrality(words, lasting)


def _rarity(word: str) -> float:
    return (_UNCOMMON - zipf(word)) / (_UNCOMMON - UNLISTED)


def _occasion(lead: Lead) -> tuple[int, int]:
    return lead.conversation, local_time(lead.time or 0).toordinal()


def _echoes(leads: list[Lead]) -> list[float]:
    """For each, from 0: on how many other occasions two of its words were said together."""
    pairs = [_pairs(lead) for lead in leads]
    occasions = defaultdict(set)
    for lead, its_pairs in zip(leads, pairs, strict=True):
        for pair in its_pairs:
            occasions[pair].add(_occasion(lead))
    return [math.log(min(6, max((len(occasions[pair]) for pair in its), default=1))) for its in pairs]


def _pairs(lead: Lead) -> list[tuple[str, str]]:
    stems = sorted(set(map(stem, lead.words[:6])))
    return [(one, other) for at, one in enumerate(stems) for other in stems[at + 1 :]]
