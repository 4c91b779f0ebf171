"""The one extractor: each sentence is read once, for closets and facts alike."""

from typing import NamedTuple

import orjson

from palace.formats.chat import Chat
from palace.formats.store.core import Store
from palace.formats.text import one_line
from palace.pipeline.claims.reading import Reading, read
from palace.pipeline.claims.sentences import sentences
from palace.pipeline.claims.statements import Claim, find_claims, save_claims
from palace.pipeline.stage import Analyser, Saved


class Extract(NamedTuple):
    claims: list[Claim]
    reading: Reading


def extract(chat: Chat) -> Extract:
    spoken = {
        index: sentences(turn.text)
        for index, turn in enumerate(chat.turns)
        if turn.role in ("user", "person") and turn.kind in ("speech", "instructions")
    }
    return Extract(find_claims(chat, spoken), read(chat, spoken))


def save(store: Store, saved: Saved, extracted: Extract) -> None:
    save_claims(store, saved, extracted.claims)
    remarks, words, capitals = extracted.reading
    if not remarks:
        store.db.execute("DELETE FROM readings WHERE conversation = ?", (saved.n,))
        store.db.execute("DELETE FROM remarks WHERE conversation = ?", (saved.n,))
        return
    speakers = sorted({one_line(remark.speaker) for remark in remarks} - {""})
    row = (saved.n, remarks[0].time, len(remarks), "\n".join(speakers), "\n".join(capitals), " ".join(words))
    store.db.execute("INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?, ?, ?)", row)
    rows = orjson.dumps([(saved.drawers[remark.drawer], *remark[1:]) for remark in remarks]).decode()
    store.db.execute("INSERT OR REPLACE INTO remarks VALUES (?, ?)", (saved.n, rows))


CLAIMS = Analyser(extract, save)
