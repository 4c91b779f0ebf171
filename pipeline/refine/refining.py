"""`refine`: giving out a dossier, and putting what holds of the answer into the record."""

import sqlite3
from dataclasses import dataclass, field

from palace.formats.errors import PalaceError
from palace.formats.store.core import Store
from palace.formats.store.sql import LIVE
from palace.pipeline.facts.stage import update_facts
from palace.pipeline.mine import derive
from palace.pipeline.refine.answer import Answer, read_answer
from palace.pipeline.refine.checking import Checked, Dropped, check
from palace.pipeline.refine.dossier import has_news, make_dossier
from palace.pipeline.refine.lines import Anchor, Dossier, keep_dossier, kept_dossier
from palace.pipeline.refine.llm.replies import Fault, ModelClient, NoReply
from palace.pipeline.refine.prompt import Prompt, write_prompt
from palace.wakeup.live.start import warm_wake_ups
from palace.wakeup.wake import known_wing

_READ_THROUGH = "refined through"
"""The latest message that the last dossier of the whole palace could draw on."""


@dataclass(slots=True, kw_only=True)
class RefineReport:
    kept: list[str] = field(default_factory=list)
    """Best first. With none, nothing was changed."""
    dropped: list[Dropped] = field(default_factory=list)
    wing: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    """As the model's side counts them, if palace asked it."""


def print_prompt(store: Store, wing: str | None, wait: float = -1) -> Prompt:
    """For somebody else to take to a model. `apply_answer` checks against this dossier."""
    return write_prompt(_give_out(store, wing, wait, printed=True), store.now())


def refine_with(store: Store, client: ModelClient, wing: str | None = None) -> RefineReport:
    """One request. No lock is held while the model writes."""
    dossier = _give_out(store, wing, -1, printed=False)
    try:
        reply = client.ask(*write_prompt(dossier, store.now()))
    except NoReply as error:
        if error.fault is Fault.PROMPT_CUT:
            message = f"{error}, or lower refine.dossier_tokens in palace.toml"
            raise NoReply(error.fault, message, error.usage) from error
        raise
    report = _apply(store, read_answer(f"{reply.text}\n")._replace(dossier=dossier.id), -1)
    report.tokens_in, report.tokens_out = reply.usage[:2]
    return report


def apply_answer(store: Store, pasted: str, wait: float = -1) -> RefineReport:
    """What is kept replaces the refined statements of the dossier's wing, or of the whole palace."""
    return _apply(store, read_answer(pasted), wait)


def is_worth_refining(store: Store) -> bool:
    """Whether anything that matters was said since the last answer was taken."""
    return has_news(store.db, int(store.meta(_READ_THROUGH, "0")))


def clear_refined(store: Store, wing: str | None) -> int:
    """Those of one wing, or all. Returns how many went."""
    with store.transaction() as db:
        query = "DELETE FROM statements WHERE action = 'refined' AND ?1 IN ('', wing)"
        cleared = db.execute(query, (known_wing(store, wing) or "",)).rowcount
        if cleared:
            update_facts(store)
    warm_wake_ups(store)
    return cleared


def _give_out(store: Store, wing: str | None, wait: float, *, printed: bool) -> Dossier:
    with store.writer(timeout=wait):
        derive(store, vectors=False)
        dossier = make_dossier(store, known_wing(store, wing))
        if not dossier.lines:
            raise PalaceError(
                "There is nothing to refine: no chats are mined here, or refine.dossier_tokens is too low."
            )
        keep_dossier(store.folder, dossier, printed=printed)
    return dossier


def _apply(store: Store, answer: Answer, wait: float) -> RefineReport:
    if not answer.drafts:
        raise PalaceError("The answer has no line of the form `TAG: statement [12]`, so nothing was changed.")
    with store.writer(timeout=wait):
        derive(store, vectors=False)
        if (dossier := kept_dossier(store.folder, answer.dossier)) is None:
            raise PalaceError(
                "The dossier that this answers is gone, so nothing was changed. A forget or a move to the trash "
                "deletes it. Get a new one with `palace refine --print`, and ask again."
            )
        kept, dropped = check(answer.drafts, dossier, lambda anchor: _stands(store.db, anchor))
        if kept:
            _save(store, dossier, kept)
            warm_wake_ups(store)
    return RefineReport(kept=[f"{one.tag}: {one.text}" for one in kept], dropped=dropped, wing=dossier.wing)


def _stands(db: sqlite3.Connection, anchor: Anchor) -> bool:
    query = f"SELECT 1 FROM messages WHERE key = ? AND version = ? AND {LIVE}"
    return db.execute(query, anchor[:2]).fetchone() is not None


def _save(store: Store, dossier: Dossier, kept: list[Checked]) -> None:
    with store.transaction() as db:
        db.execute("DELETE FROM statements WHERE action = 'refined' AND wing = ?", (dossier.wing,))
        for tag, text, anchors in kept:
            query = "INSERT INTO statements (action, tag, text, wing, time) VALUES ('refined', ?, ?, ?, ?)"
            n = db.execute(query, (tag, text, dossier.wing, store.now())).lastrowid
            query = "INSERT INTO anchors (statement, message, version, start, end) VALUES (?, ?, ?, ?, ?)"
            db.executemany(query, [(n, *anchor) for anchor in anchors])
        if not dossier.wing:
            store.set_meta(_READ_THROUGH, str(dossier.newest))
        update_facts(store)
