"""The statements that closets are made of. What people said comes first; advice takes the room that is left."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from palace.formats import aaak
from palace.formats.chat import Chat
from palace.formats.store.core import Store
from palace.formats.tokens import count_tokens
from palace.formats.words import keywords
from palace.pipeline.claims import speech
from palace.pipeline.claims.advice import find_advice
from palace.pipeline.claims.notes import ROOM, from_document, from_note
from palace.pipeline.claims.salience import HALL_OF_KIND
from palace.pipeline.claims.sentences import Sentence
from palace.pipeline.claims.shorthand import write_statement
from palace.pipeline.stage import Saved

P = {"human": 0.17, "reply": 0.014, "least": 40, "advice": 0.4}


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
    allowance = _allowance(chat)
    said = list(_of_speech(chat, {n: found for n, found in spoken.items() if n not in written}, allowance))
    left = allowance - sum(count_tokens(claim.text) + 1 for claim in said)
    claims += [*said, *_of_assistant(chat, left, " ".join(claim.text for claim in said))]
    return sorted(claims, key=lambda claim: claim.drawer)


def _allowance(chat: Chat) -> float:
    """The tokens that a chat's closets should take: a share of what people wrote, and far less of the rest."""
    human = replies = 0.0
    for cut in chat.drawers:
        density = cut.tokens / max(1, sum(end - start for _, start, end in cut.spans))
        for turn, start, end in cut.spans:
            if chat.turns[turn].role in ("user", "person") and chat.turns[turn].kind == "speech":
                human += density * min(end - start, max(0, 1200 - start))
            elif chat.turns[turn].role == "assistant":
                replies += density * (end - start)
    return max(P["least"], P["human"] * human + P["reply"] * replies)


def _claim(
    chat: Chat, index: int, offset: int, hall: str, text: str, weight: float, tag: str = "", stars: int = 0
) -> Iterator[Claim]:
    """Nothing if the words are in the trash."""
    turn, drawer = chat.turns[index], chat.drawer_at(index, offset)
    if drawer is not None and text:
        tag = tag or (aaak.as_tag(turn.speaker) if turn.role == "person" else aaak.HALL_TAGS[hall])
        words = " ".join(keywords(text))
        yield Claim(drawer, turn.time, turn.role, turn.speaker, hall, tag, text, stars, round(weight, 3), words)


def _of_speech(chat: Chat, spoken: Mapping[int, list[Sentence]], allowance: float) -> Iterator[Claim]:
    found = speech.candidates(chat, spoken)
    speech.choose(found, chat, allowance)
    for run in speech.runs(found):
        first, best = run[0], max(run, key=lambda candidate: candidate.salience)
        while run:
            text = write_statement([candidate.clause for candidate in run], first.phrasing, chat.turns[first.turn].time)
            if len(text) < ROOM // 2 or count_tokens(text) <= ROOM:
                hall = HALL_OF_KIND.get(best.clause.kind, "facts")
                yield from _claim(chat, first.turn, first.offset, hall, text, best.salience**0.5)
                break
            run = run[:-1]


def _of_assistant(chat: Chat, left: float, said: str) -> Iterator[Claim]:
    """A list is cut short only by the length of a statement, and names nothing that the chat's closets already do."""
    for advice in find_advice(chat) if left > 8 else ():
        if advice.worth < P["advice"] or left <= 8:
            return
        things = [thing for thing in advice.things if thing not in said]
        while things and (size := count_tokens(text := advice.written(things))) > ROOM:
            things = things[: min(len(things) - 1, len(things) * ROOM // size + 1)]
        if things:
            left -= size + 1
            said += text
            yield from _claim(chat, advice.turn, advice.offset, "advice", text, 0.3 * advice.worth)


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
