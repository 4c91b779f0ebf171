"""Every topic of the palace, with what its conversation adds, as filing reads them."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from palace.pipeline.split.lexicon import WORK_AREAS

CLEAR = 1.25
"""The score from which a topic's words name its room."""

_PERSONAL_AREAS = ("health/", "family/", "pets/", "fitness/")


@dataclass(slots=True, eq=False)
class Topic:
    """The fields are those of `TopicRow`, then of the tables `topics` and `conversations`."""

    conversation: int
    topic: int
    message: str
    language: str
    room: str
    score: float
    work_room: str
    work_score: float
    collective: bool
    listed: str
    ruled: str
    inferred: str
    place: str
    source: str
    kind: str
    group: str
    project: str
    source_wing: str
    source_room: str
    chosen_wing: str
    terms: list[str]
    subjects: list[str]
    names: list[str]
    cues: list[str]
    speakers: list[str]

    @property
    def is_clear(self) -> bool:
        return bool(self.room) and self.score >= CLEAR

    @property
    def wanders(self) -> bool:
        """It touches on so many rooms of its area that no one word is its subject."""
        return self.room.endswith("/")

    @property
    def is_work(self) -> bool:
        return self.work_score >= max(CLEAR, 0.75 * self.score)

    @property
    def is_life(self) -> bool:
        """Clearly about something other than work."""
        return self.is_clear and not self.is_work and not self.room.startswith(WORK_AREAS)

    @property
    def is_personal(self) -> bool:
        """Clearly about the user's own body or household, whatever else it names."""
        return self.room.startswith(_PERSONAL_AREAS) and self.score >= max(2 * CLEAR, 2 * self.work_score)


def load_topics(db: sqlite3.Connection) -> list[Topic]:
    """In an order that does not depend on the order of mining."""
    rows = db.execute(
        "SELECT conversation, topic, message, language, room, score, work_room, work_score, collective, listed, ruled,"
        " inferred, place, source, kind, grp, project, source_wing, source_room, chosen_wing,"
        " terms, subjects, names, cues, speakers"
        " FROM conversations c JOIN topics ON conversation = c.n ORDER BY c.id, topic"
    )
    return [Topic(*row[:20], *map(str.split, row[20:])) for row in rows]


def conversation_count(topics: Iterable[Topic]) -> int:
    return len({topic.conversation for topic in topics})
