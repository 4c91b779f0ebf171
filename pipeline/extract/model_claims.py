"""Applying the model's kept claims to a conversation. Nothing here reaches the network."""

import sqlite3

from palace.formats.chat import Chat
from palace.formats.model_claims import ModelClaim
from palace.formats.store.answers import answers_for, content_key
from palace.formats.times import iso_day, to_datetime

TASK = "claims"


def dated(time: float | None, text: str) -> str:
    """A drawer as the model is given it."""
    return f"Date: {iso_day(time)}\n\n{text}"


def claims_key(time: float | None, text: str) -> str:
    """By the day in UTC, so that answers that were paid for outlast a change of time zone."""
    moment = to_datetime(time)
    return content_key(TASK, f"Date: {moment.date() if moment else 'undated'}\n\n{text}")


def model_claims(db: sqlite3.Connection, chat: Chat) -> list[ModelClaim]:
    """The claims for a chat that has been cut into drawers. One that quotes no person's words is dropped."""
    answers = answers_for(db, chat.n)
    found = []
    for position, cut in enumerate(chat.drawers if answers else ()):
        for claim in answers.get(claims_key(chat.turns[cut.spans[0].turn].time, cut.text), ()):
            for span in cut.spans:
                turn = chat.turns[span.turn]
                start = turn.text.find(claim["quote"], span.start, span.end)
                if start >= 0 and turn.role in ("user", "person") and turn.kind in ("speech", "instructions"):
                    found.append(ModelClaim(position, span.turn, start, **claim))
                    break
    return found
