"""Taking what importers yield into the record: redacted first, and in short transactions."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import assert_never

from palace.formats.errors import PalaceError
from palace.formats.files import write_atomically
from palace.formats.records import (
    Checkpoint,
    Conversation,
    Failure,
    Identity,
    Item,
    Owner,
    Skipped,
    Triple,
    Unchanged,
)
from palace.formats.settings import IDENTITY_FILE
from palace.formats.store.core import Store
from palace.formats.store.recording import apply_merge, content_digest, conversation_id, is_known, plan_merge
from palace.formats.store.sql import is_store_fault
from palace.formats.text import one_line, valid
from palace.formats.times import parse_moment
from palace.formats.tokens import count_tokens
from palace.pipeline.record.branched_chats import Branches
from palace.pipeline.record.channels import Channels
from palace.pipeline.record.following import follow_revisions, without_forgotten_passages
from palace.pipeline.record.phrases import BLOT
from palace.pipeline.record.recoded import Recoded
from palace.pipeline.record.redact import redact
from palace.pipeline.record.report import MineReport
from palace.pipeline.record.tombstones import Tombstones, stone
from palace.pipeline.runner.stage import Progress, no_progress

_BATCH_CHARACTERS = 2_000_000
_BATCH_ITEMS = 1000
_MARK = "[REDACTED:"


def clean(text: str) -> str:
    """Text as it may be stored: valid Unicode, with no secrets."""
    return redact(valid(text)) if text else text


class Intake:
    """Records items and counts them in `report`.

    The caller holds the writer's lock, unless this is a dry run or the conversations cannot exist yet.
    """

    def __init__(
        self,
        store: Store,
        *,
        dry_run: bool = False,
        progress: Progress = no_progress,
        on_saved: Callable[[], None] | None = None,
    ) -> None:
        self.report = MineReport()
        self._store = store
        self._dry_run = dry_run
        self._progress = progress
        self._on_saved = None if dry_run else on_saved
        self._tombstones = Tombstones(store)
        self._channels = Channels(store.db)
        self._branches = Branches(store.db)
        self._recoded = Recoded(store.db)
        self._added: set[str] = set()
        self._planned: set[str] = set()
        self._failed_since_checkpoint = False

    def take(self, items: Iterable[Item], source: str = "", wing: str = "") -> None:
        """`source` is the path that checkpoints are kept under, and `wing` overrides the filing."""
        batch: list[Item] = []
        size = 0
        for item in items:
            batch.append(item)
            if isinstance(item, Conversation):
                size += sum(len(message.text) for message in item.messages)
            if size >= _BATCH_CHARACTERS or len(batch) >= _BATCH_ITEMS:
                self._write(batch, source, wing)
                batch, size = [], 0
        self._write(batch, source, wing)

    def _write(self, batch: list[Item], source: str, wing: str) -> None:
        with _savepoints_in_memory(self._store), self._store.snapshot() if self._dry_run else self._store.transaction():
            for item in batch:
                self._take_item(item, source, wing)
        self._progress("Reading conversations", self.report.added + self.report.unchanged, None)
        if self._on_saved:
            self._on_saved()

    def _take_item(self, item: Item, source: str, wing: str) -> None:
        match item:
            case Conversation():
                self._try_conversation(item, wing)
            case Unchanged():
                self.report.unchanged += item.conversations
            case Skipped():
                self._skip(item.reason, item.count)
            case Failure():
                self._fail(item.location, item.cause)
            case Checkpoint():
                if not self._failed_since_checkpoint and not self._dry_run and self._tombstones.allows(item):
                    row = (source, valid(item.location), item.fingerprint, item.cursor, item.conversations)
                    self._store.db.execute("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?)", row)
                self._failed_since_checkpoint = False
            case Owner() | Identity() | Triple():
                if not self._dry_run and self._tombstones.allows(item):
                    self._take_entry(item, source)
            case _:
                assert_never(item)

    def _skip(self, reason: str, count: int = 1) -> None:
        self.report.skipped[reason] = self.report.skipped.get(reason, 0) + count

    def _fail(self, location: str, cause: str) -> None:
        self.report.failed.append(Failure(valid(location), clean(cause)))
        self._failed_since_checkpoint = True

    def _try_conversation(self, conversation: Conversation, wing: str) -> None:
        db = self._store.db
        db.execute("SAVEPOINT conversation")
        try:
            self._take_conversation(conversation, wing)
        except Exception as error:  # one odd conversation must not cost its batch
            if is_store_fault(error):
                raise
            db.execute("ROLLBACK TO conversation")
            self._fail(conversation.origin, f"conversation {conversation.id} could not be recorded: {error!r}")
        db.execute("RELEASE conversation")

    def _take_conversation(self, conversation: Conversation, wing: str) -> None:
        db, report = self._store.db, self.report
        conversation.id = valid(conversation.id)
        conversation = self._branches.without_repeats(self._channels.joined(conversation))
        content = content_digest(conversation, wing)
        key = conversation_id(conversation)
        if key + content in self._planned or is_known(db, conversation, content):
            report.unchanged += bool(conversation.messages or conversation.traces)
            return
        kept = self._tombstones.without_forgotten(_cleaned(conversation))
        if kept is None:
            self._skip("forgotten")
            return
        merge = plan_merge(db, without_forgotten_passages(db, kept), wing, content)
        if not (kept.messages or kept.traces or merge.changes):
            return
        if self._dry_run:
            self._planned.add(key + content)
            report.tokens_in += sum(map(count_tokens, merge.new_texts))
        else:
            misread = self._recoded.earlier_reading(kept) if merge.new_texts else None
            apply_merge(db, merge)
            follow_revisions(db, merge)
            self._branches.settle(kept, is_new=merge.n is None)
            if misread:
                self._recoded.replace(kept, *misread)
        report.messages += sum(map(bool, merge.new_texts))
        report.redacted += sum(text.count(_MARK) - text.count(BLOT) for text in merge.new_texts)
        if not merge.changes:
            report.unchanged += 1
        elif key not in self._added:
            self._added.add(key)
            report.added += 1

    def _take_entry(self, item: Owner | Identity | Triple, source: str) -> None:
        db = self._store.db
        if isinstance(item, Owner):
            db.execute("INSERT OR IGNORE INTO owner_names VALUES (?)", (one_line(clean(item.name)),))
        elif isinstance(item, Identity):
            if not (path := self._store.folder / IDENTITY_FILE).exists():
                write_atomically(path, clean(item.text))
        else:
            try:
                start, end = (
                    parse_moment(date, utc=True) if date else None for date in (item.valid_from, item.valid_to)
                )
            except PalaceError as error:
                self._fail(source, f"the fact {item.subject} {item.predicate} {item.object}: {error}")
                return
            fact = clean(item.subject), clean(item.predicate), clean(item.object)
            db.execute(
                "INSERT INTO fact_entries (action, subject, predicate, object, valid_from, valid_to, time, service,"
                " origin) SELECT 'add', ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8 WHERE NOT EXISTS (SELECT 1 FROM fact_entries"
                " WHERE (subject, predicate, object, valid_from, valid_to) IS (?1, ?2, ?3, ?4, ?5))",
                (*fact, start, end, self._store.now(), item.source, stone(valid(item.origin))),
            )


@contextmanager
def _savepoints_in_memory(store: Store) -> Iterator[None]:
    """Else each one spills to a temporary file. Not for good, as VACUUM would then copy the palace into memory."""
    if store.db.in_transaction:  # where SQLite refuses the change
        yield
        return
    store.db.execute("PRAGMA temp_store = MEMORY")
    try:
        yield
    finally:
        store.db.execute("PRAGMA temp_store = DEFAULT")


def _cleaned(c: Conversation) -> Conversation:
    for message in c.messages:
        message.text, message.name, message.speaker = clean(message.text), clean(message.name), valid(message.speaker)
    for trace in c.traces:
        trace.target, trace.detail, trace.output = clean(trace.target), clean(trace.detail), clean(trace.output)
        trace.tool, trace.agent = valid(trace.tool), valid(trace.agent)
    return replace(
        c,
        title=one_line(clean(c.title)),
        group=clean(c.group),
        project=valid(c.project),
        wing=clean(c.wing),
        room=clean(c.room),
        origin=valid(c.origin),
    )
