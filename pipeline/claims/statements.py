"""The statements that closets are made of. What people said comes first; advice takes the room that is left."""

from collections.abc import Iterator, Mapping
from itertools import dropwhile
from typing import NamedTuple

from palace.formats import aaak
from palace.formats.chat import Chat
from palace.formats.store.core import Store
from palace.formats.tokens import count_tokens, fit_tokens
from palace.formats.words import keywords, terms
from palace.pipeline.claims.sentences import Sentence
from palace.pipeline.claims.shorthand import speech
from palace.pipeline.claims.shorthand.advice import find_advice
from palace.pipeline.claims.shorthand.notes import ROOM, from_document, from_note
from palace.pipeline.claims.shorthand.salience import HALL_OF_KIND
from palace.pipeline.claims.shorthand.writing import with_dates, write_statement
from palace.pipeline.stage import Saved

_LEAST_ADVICE = 12
P = {"human": 0.168, "reply": 0.02, "least": 100, "small": 1.0, "brief": 100, "reply2": 0.005, "advice": 0.4}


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
    human, replies = _sizes(chat)
    allowance = max(P["human"] * human + P["reply"] * replies, min(P["small"] * human, P["brief"]))
    said = list(_of_speech(chat, {n: found for n, found in spoken.items() if n not in written}, allowance))
    said = _with_model_claims(chat, said)
    left = max(P["human"] * human + P["reply2"] * replies, P["least"]) - sum(
        count_tokens(claim.text) + 1 for claim in said
    )
    claims += [*said, *_of_assistant(chat, left, " ".join(claim.text for claim in said))]
    return sorted(claims, key=lambda claim: claim.drawer)


def _sizes(chat: Chat) -> tuple[float, float]:
    """The tokens that a chat's closets should take: a share of what people wrote, and far less of the rest."""
    human = replies = 0.0
    for cut in chat.drawers:
        density = cut.tokens / max(1, sum(end - start for _, start, end in cut.spans))
        for turn, start, end in cut.spans:
            if chat.turns[turn].role in ("user", "person") and chat.turns[turn].kind == "speech":
                human += density * min(end - start, max(0, 1200 - start))
            elif chat.turns[turn].role == "assistant":
                replies += density * (end - start)
    return human, replies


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
        while run:
            size = len(run)
            while (text := fit_tokens(whole := _written(run[:size], chat), ROOM)) != whole and size > 1:
                size -= 1
            best = max(run[:size], key=lambda candidate: candidate.salience)
            hall = HALL_OF_KIND.get(best.clause.kind, "facts")
            yield from _claim(chat, run[0].turn, run[0].offset, hall, text, best.salience**0.5)
            run = list(dropwhile(lambda candidate: candidate.leans, run[size:]))


def _written(run: list[speech.Candidate], chat: Chat) -> str:
    first = run[0]
    text = write_statement([candidate.clause for candidate in run], first.phrasing, first.about)
    dated = any("time" in candidate.reading.signs for candidate in run)
    return with_dates(text, first.phrasing, chat.turns[first.turn].time) if dated else text


def _with_model_claims(chat: Chat, said: list[Claim]) -> list[Claim]:
    """What the optional model claimed, in place of the rules' statements of the same words."""
    for made in chat.model_claims:
        quoted = terms(made.quote)
        said = [c for c in said if c.drawer != made.drawer or len(terms(c.text) & quoted) < 0.7 * len(terms(c.text))]
    for made in chat.model_claims:
        hall = "advice" if chat.turns[made.turn].role == "assistant" else made.hall
        said += _claim(chat, made.turn, made.start, hall, fit_tokens(aaak.clean(made.text), ROOM), 0.8)
    return said


def _of_assistant(chat: Chat, left: float, said: str) -> Iterator[Claim]:
    """A long list runs on into a second statement. Nothing is named that the chat's statements already name."""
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
