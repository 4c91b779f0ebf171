"""What is left to do. A conversation is recorded, then analysed by itself, then settled among the others."""

from collections.abc import Iterator, Sequence

from palace.formats.ids import digest
from palace.formats.store.core import ANALYSED, RECORDED, SETTLED, Store
from palace.formats.store.sql import LISTED, listed
from palace.formats.times import zone_offsets
from palace.pipeline.runner.children import core_count
from palace.pipeline.runner.stage import PalaceStage, Progress, Run

Batch = list[int]
"""The row numbers of conversations that are analysed together and saved in one transaction."""

_BATCH_MESSAGES = 600
_WORKERS_FROM_BATCHES = 4


def notice_changes(store: Store, rules_version: int) -> None:
    """Have everything settled again if the rules, or the settings that shape the result, are not as they were."""
    settings = store.settings
    owners = store.db.execute("SELECT name FROM owner_names ORDER BY name").fetchall()
    choices = digest(settings.owner, settings.people, settings.projects, settings.rules, owners)
    if (store.meta("rules"), store.meta("choices")) != (str(rules_version), choices):
        with store.transaction():
            store.redo(ANALYSED)
            store.set_meta("rules", str(rules_version))
            store.set_meta("choices", choices)


def notice_new_zone(store: Store) -> None:
    """Claims hold the days that they name, so in a new time zone every chat is read again."""
    if store.meta("zone") != (zone := digest(zone_offsets())):
        with store.transaction():
            store.redo(RECORDED)
            store.set_meta("zone", zone)


def unanalysed(store: Store) -> list[Batch]:
    return list(in_batches(store, _in_state(store, RECORDED)))


def in_batches(store: Store, conversations: list[int]) -> Iterator[Batch]:
    query = f"SELECT conversation, count(*) FROM messages WHERE conversation IN {LISTED} GROUP BY conversation"
    sizes = dict(store.db.execute(query, (listed(conversations),)))
    batch, size = [], 0
    for n in conversations:
        batch.append(n)
        size += sizes.get(n, 0) + 1
        if size >= _BATCH_MESSAGES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def is_large(batches: Sequence[Batch]) -> bool:
    """Whether worker processes would repay the time that they take to start."""
    return len(batches) >= _WORKERS_FROM_BATCHES and core_count() > 1


def unsettled(store: Store, progress: Progress) -> Run:
    settled = store.db.execute("SELECT 1 FROM conversations WHERE state = ? LIMIT 1", (SETTLED,)).fetchone()
    return Run(store, _in_state(store, ANALYSED), not settled, progress)


def settle(run: Run, stages: Sequence[PalaceStage], faulty: list[int]) -> None:
    """Run the stages, and mark the conversations as done. The `faulty` ones are left to be analysed again."""
    for done, stage in enumerate(stages):
        run.progress("Filing and compressing", done, len(stages))
        stage(run)
    run.progress("Filing and compressing", len(stages), len(stages))
    with run.store.transaction() as db:
        db.execute(f"UPDATE conversations SET state = ? WHERE n IN {LISTED}", (SETTLED, listed(run.conversations)))
        db.execute("DELETE FROM meta WHERE key = 'rebuilding'")
        run.store.redo(RECORDED, faulty)


def _in_state(store: Store, state: int) -> list[int]:
    query = "SELECT n FROM conversations WHERE state < 2 AND state = ? ORDER BY started, id"
    return [n for (n,) in store.db.execute(query, (state,))]
