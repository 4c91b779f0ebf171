"""The one extractor: each sentence is read once, for closets and facts alike."""

from palace.formats.chat import Chat
from palace.formats.store.core import Store
from palace.pipeline.claims.sentences import sentences
from palace.pipeline.claims.statements import Claim, find_claims, save_claims
from palace.pipeline.stage import Analyser, Saved


def extract(chat: Chat) -> list[Claim]:
    spoken = {
        index: sentences(turn.text)
        for index, turn in enumerate(chat.turns)
        if turn.role in ("user", "person") and turn.kind in ("speech", "instructions")
    }
    return find_claims(chat, spoken)


def save(store: Store, saved: Saved, claims: list[Claim]) -> None:
    save_claims(store, saved, claims)


CLAIMS = Analyser(extract, save)
