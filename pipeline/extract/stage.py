"""A conversation's claims: each sentence is read once, for everything that comes after."""

from collections.abc import Iterator
from typing import NamedTuple, cast

from palace.formats.chat import Chat
from palace.formats.repeats import content_of, repeats
from palace.formats.store.core import Store
from palace.pipeline.extract.advice import advice_claims
from palace.pipeline.extract.assent import assent_claims
from palace.pipeline.extract.claim import ADVICE, LEAST_LASTING, OWN, Claim
from palace.pipeline.extract.classifier import classifier
from palace.pipeline.extract.closet_budget import choose, telling_words
from palace.pipeline.extract.leads import LEADS, find_leads, holds_dossier
from palace.pipeline.extract.notes import document_claims, note_claims
from palace.pipeline.extract.spans import words_of
from palace.pipeline.extract.speech import Scored, is_personal
from palace.pipeline.extract.vocabulary import Vocabulary, vocabulary_of
from palace.pipeline.extract.voice import speeches
from palace.pipeline.extract.wording import pieces
from palace.pipeline.runner.stage import Analyser, Saved

_MODEL_WEIGHT = 0.8
_MODEL_TAGS = {"events": "EVENT", "discoveries": "FOUND", "preferences": "PREF"}
_COLUMNS = ("conversation", "drawer", "message", "time", "role", "speaker", "keywords", *Claim._fields[1:])


class Extraction(NamedTuple):
    rows: list[tuple[object, ...]]
    """The values of `_COLUMNS` from `drawer` on, which is still a position in `Chat.drawers`."""
    time: float | None
    vocabulary: Vocabulary | None


def find_claims(chat: Chat) -> tuple[list[Claim], Vocabulary | None]:
    """In the order said. Nothing comes from words that are in the trash."""
    if holds_dossier(chat):
        return [], None
    if chat.kind == "document":
        return [claim for claim in document_claims(chat) if _stands(chat, *claim[:3])], None
    noted = (n for n, turn in enumerate(chat.turns) if chat.kind != "chat" or turn.kind in ("memory", "instructions"))
    claims = [claim for n in noted for claim in note_claims(chat, n)]
    spoken = speeches(chat) if chat.kind == "chat" else []
    vocabulary = None
    if any(speech.passages for speech in spoken):
        words = words_of(chat, spoken, classifier().lexicon)
        scored = Scored(chat, spoken, words)
        said, room = choose(chat, [claim for claim in scored.stretches() if _stands(chat, *claim[:3])])
        claims += _with_model_claims(chat, list(filter(_is_kept, said)))
        claims += [*scored.framed(), *assent_claims(chat, spoken), *advice_claims(chat, room)]
        claims += find_leads(chat, spoken, [*said, *(claim for claim in claims if claim.predicate)])
        vocabulary = vocabulary_of(chat, words, [_stands(chat, n, p.start, p.end) for n, p in words.passages])
    return sorted(
        (claim for claim in claims if (claim.text or claim.tag in LEADS) and _stands(chat, *claim[:3])),
        key=lambda c: c[:2],
    ), vocabulary


def _is_kept(claim: Claim) -> bool:
    """Quoted or made-up words in the first person are kept too, so that search can rank them below the owner's."""
    return bool(claim.weight) or claim.lasting >= LEAST_LASTING or (claim.voice != OWN and is_personal(claim.text))


def _stands(chat: Chat, turn: int, start: int, end: int) -> bool:
    return chat.drawer_at(turn, start) is not None and chat.drawer_at(turn, max(start, end - 1)) is not None


def _with_model_claims(chat: Chat, said: list[Claim]) -> Iterator[Claim]:
    """What the optional model claimed stands in closets in place of the speaker's words."""
    quotes = [(made.turn, content_of(made.quote)) for made in chat.model_claims]
    for claim in said:
        replaced = any(turn == claim.turn and repeats(content_of(claim.text), quote) for turn, quote in quotes)
        yield claim._replace(weight=0) if replaced else claim
    for made in chat.model_claims:
        tag = ADVICE if chat.turns[made.turn].role == "assistant" else _MODEL_TAGS.get(made.hall, "FACT")
        for text in pieces(made.text):
            claim = Claim(made.turn, made.start, made.start + len(made.quote), tag, text, _MODEL_WEIGHT, _MODEL_WEIGHT)
            subject = "" if made.subject == "I" else made.subject
            triple = claim._replace(
                lasting=_MODEL_WEIGHT, subject=subject, predicate=made.predicate, object=made.object
            )
            yield triple if made.predicate else claim


def extract(chat: Chat) -> Extraction:
    claims, vocabulary = find_claims(chat)
    rows: list[tuple[object, ...]] = []
    for claim in claims:
        turn = chat.turns[claim.turn]
        keywords = " ".join(telling_words(claim.text or turn.text[claim.start : claim.end]))
        values = (round(value, 3) if isinstance(value, float) else value for value in claim[1:])
        rows.append(
            (chat.drawer_at(claim.turn, claim.start), turn.n, turn.time, turn.role, turn.speaker, keywords, *values)
        )
    return Extraction(rows, next((turn.time for turn in chat.turns if turn.time is not None), None), vocabulary)


def save(store: Store, saved: Saved, extracted: Extraction) -> None:
    db = store.db
    db.execute("DELETE FROM claims WHERE conversation = ?", (saved.n,))
    db.executemany(
        f"INSERT INTO claims ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))})",
        [(saved.n, saved.drawers[cast(int, drawer)], *rest) for drawer, *rest in extracted.rows],
    )
    db.execute("DELETE FROM vocabularies WHERE conversation = ?", (saved.n,))
    if found := extracted.vocabulary:
        lists = "\n".join(found.speakers), "\n".join(found.names), " ".join(found.terms), " ".join(found.dropped)
        db.execute(
            "INSERT INTO vocabularies VALUES (?, ?, ?, ?, ?, ?, ?)", (saved.n, extracted.time, found.script, *lists)
        )


CLAIMS = Analyser(extract, save)
