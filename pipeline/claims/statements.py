"""The claims that closets are made of."""

from collections.abc import Mapping
from typing import NamedTuple

from palace.formats.chat import Chat
from palace.formats.store.core import Store
from palace.pipeline.claims.sentences import Sentence
from palace.pipeline.stage import Saved


class Claim(NamedTuple):
    drawer: int
    time: float | None
    role: str
    speaker: str
    hall: str
    text: str
    weight: float


def find_claims(chat: Chat, spoken: Mapping[int, list[Sentence]]) -> list[Claim]:
    return [
        Claim(drawer, chat.turns[index].time, chat.turns[index].role, chat.turns[index].speaker, "facts", s.text, 0.5)
        for index, found in spoken.items()
        for s in found
        if s.stance == "asserted" and (drawer := chat.drawer_at(index, s.start)) is not None
    ]


def save_claims(store: Store, saved: Saved, claims: list[Claim]) -> None:
    store.db.execute("DELETE FROM claims WHERE conversation = ?", (saved.n,))
    store.db.executemany(
        "INSERT INTO claims (conversation, drawer, time, role, speaker, hall, text, weight)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [(saved.n, saved.drawers[claim.drawer], *claim[1:]) for claim in claims],
    )
