"""The statements that closets are made of. What people said comes first; advice takes the room that is left."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from palace.formats import aaak
from palace.formats.chat import Chat
from palace.formats.store.core import Store
from palace.formats.tokens import count_tokens
from palace.formats.words import terms
from palace.pipeline.claims.sentences import Sentence
from palace.pipeline.claims.shorthand import choice, speech
from palace.pipeline.claims.shorthand.advice import find_advice
from palace.pipeline.claims.shorthand.notes import from_document, from_note
from palace.pipeline.claims.shorthand.salience import HALL_OF_KIND, telling_words
from palace.pipeline.claims.shorthand.writing import ROOM, pieces
from palace.pipeline.stage import Saved

_SHARE_OF_SPEECH = 0.168
_SHARE_OF_REPLIES = 0.023
"""A long reply shows that the chat mattered, so it makes more room for what the user said in it."""

_ANY_CHAT = 100
"""The tokens that even a short chat may take."""

_ADVICE = 140
"""The tokens that advice may take in a chat that tells nothing of its user. Each token that does takes two away."""

_LEAST_ADVICE = 12
_QUOTED = 0.7


class Claim(NamedTuple):
    drawer: int
    """A position in `Chat.drawers`."""
    time: float | None
    role: str
    speaker: str
    hall: str
    tag: str
    """The line it stands on: the name of the person who said it, or else a word for its hall."""
    text: str
    stars: int
    weight: float
    keywords: str


def find_claims(chat: Chat, spoken: Mapping[int, list[Sentence]]) -> list[Claim]:
    """In the order said. `spoken` holds the sentences of people's turns, by position."""
    if chat.kind == "document":
        return list(_of_document(chat))
    written = {n for n, turn in enumerate(chat.turns) if chat.kind != "chat" or turn.kind in ("memory", "instructions")}
    claims = [claim for n in sorted(written) for claim in _of_note(chat, n)]
    own, replies = _sizes(chat)
    allowance = max(_ANY_CHAT, _SHARE_OF_SPEECH * own + _SHARE_OF_REPLIES * replies)
    said = list(_of_speech(chat, {n: found for n, found in spoken.items() if n not in written}, allowance))
    said = _with_model_claims(chat, said)
    if replies:
        heard = " | ".join(claim.text for claim in said)
        left = max(_ADVICE, _SHARE_OF_REPLIES * replies) - 2 * count_tokens(heard)
        said += _of_assistant(chat, left)
    return sorted(claims + said, key=lambda claim: claim.drawer)


def _sizes(chat: Chat) -> tuple[float, float]:
    """The tokens that people typed, and those of the assistant's replies."""
    own = replies = 0.0
    for cut in chat.drawers:
        density = cut.tokens / max(1, sum([end - start for _, start, end in cut.spans]))
        for index, start, end in cut.spans:
            turn = chat.turns[index]
            if turn.role == "assistant":
                replies += density * (end - start)
            elif turn.role in ("user", "person") and turn.kind == "speech":
                own += density * min(end - start, max(0, speech.LONG_MESSAGE - start))
    return own, replies


def _claim(
    chat: Chat, index: int, offset: int, hall: str, text: str, weight: float, tag: str = "", stars: int = 0
) -> Iterator[Claim]:
    """Nothing if the words are in the trash."""
    turn, drawer = chat.turns[index], chat.drawer_at(index, offset)
    if drawer is not None and text:
        tag = tag or (aaak.as_tag(turn.speaker) if turn.role == "person" else aaak.HALL_TAGS[hall])
        words = " ".join(telling_words(text))
        yield Claim(drawer, turn.time, turn.role, turn.speaker, hall, tag, text, stars, round(weight, 3), words)


def _of_speech(chat: Chat, spoken: Mapping[int, list[Sentence]], allowance: float) -> Iterator[Claim]:
    found = speech.candidates(chat, spoken)
    for run in choice.runs(choice.choose(found, chat, allowance)):
        best = max(run, key=lambda candidate: candidate.salience)
        hall = HALL_OF_KIND.get(best.clause.kind) or HALL_OF_KIND.get(run[0].clause.kind, "facts")
        for first, text in choice.written(run, chat.turns[best.turn].time):
            yield from _claim(chat, first.turn, first.offset, hall, text, best.salience**0.5)


def _with_model_claims(chat: Chat, said: list[Claim]) -> list[Claim]:
    """What the optional model claimed, in place of the rules' statements of the same words."""
    for made in chat.model_claims:
        quoted = terms(made.quote)
        said = [
            c for c in said if c.drawer != made.drawer or len(terms(c.text) & quoted) < _QUOTED * len(terms(c.text))
        ]
    for made in chat.model_claims:
        hall = "advice" if chat.turns[made.turn].role == "assistant" else made.hall
        said += (claim for text in pieces(made.text) for claim in _claim(chat, made.turn, made.start, hall, text, 0.8))
    return said


def _of_assistant(chat: Chat, left: float) -> Iterator[Claim]:
    """A long list runs on into a second statement. Nothing is named twice."""
    said = ""
    for advice in find_advice(chat) if left > _LEAST_ADVICE else ():
        things = [thing for thing in advice.things if thing not in said]
        while things and left > _LEAST_ADVICE:
            fitting = len(things)
            while fitting and (size := count_tokens(text := advice.written(things[:fitting]))) > ROOM:
                fitting = min(fitting - 1, fitting * ROOM // size + 1)
            if not fitting:
                break
            left, said, things = left - size - 1, said + text, things[fitting:]
            yield from _claim(chat, advice.turn, advice.offset, "advice", text, 0.3 * advice.worth)
            if len(things) < 2:
                break


def _of_note(chat: Chat, index: int) -> Iterator[Claim]:
    turn = chat.turns[index]
    for noted in from_note(turn):
        hall = "preferences" if turn.kind == "instructions" else noted.hall
        yield from _claim(chat, index, noted.offset, hall, noted.text, 0.6 + 0.1 * noted.stars, noted.tag, noted.stars)


def _of_document(chat: Chat) -> Iterator[Claim]:
    for turn in chat.turns[:1]:
        for noted in from_document(turn, chat.title):
            yield from _claim(chat, 0, noted.offset, noted.hall, noted.text, 0.2, "DOC")


def save_claims(store: Store, saved: Saved, claims: list[Claim]) -> None:
    store.db.execute("DELETE FROM claims WHERE conversation = ?", (saved.n,))
    store.db.executemany(
        f"INSERT INTO claims (conversation, {', '.join(Claim._fields)}) VALUES (?{', ?' * len(Claim._fields)})",
        [(saved.n, saved.drawers[claim.drawer], *claim[1:]) for claim in claims],
    )
