"""Bringing everything derived up to date with the record.

A conversation's `state` is raised only after the work is saved, so a run that is killed is finished by the next.
"""

from collections.abc import Iterator
from contextlib import ExitStack

from palace.formats.ids import digest
from palace.formats.records import Failure
from palace.formats.store.core import ANALYSED, RECORDED, SETTLED, Store
from palace.formats.store.sql import LISTED, listed
from palace.formats.times import zone_offsets
from palace.formats.tokens import is_exact, retry_vocabulary
from palace.pipeline.index.beside import Embedder, embedder
from palace.pipeline.record.erasing import finish_erasing
from palace.pipeline.runner.children import core_count
from palace.pipeline.runner.stage import Progress, Run, no_progress

RULES_VERSION = 2
"""Raise this when a release derives differently: the next run then rebuilds."""

_BATCH_MESSAGES = 600
_WORKERS_FROM_BATCHES = 4


def derive(store: Store, progress: Progress = no_progress, *, vectors: bool = True) -> list[Failure]:
    """Finish whatever is unfinished. Without `vectors`, the model and LanceDB are left for a later run."""
    assert not store.db.in_transaction, "workers read the record through connections of their own"
    with store.writer(), ExitStack() as stack:
        finish_erasing(store)
        _notice_new_rules(store)
        if vectors or store.meta("rebuilding") or not store.meta("zone"):  # too slow for a hook or a tool's call
            _notice_new_zone(store)
        batches = list(_batches(store, _in_state(store, RECORDED)))
        large = len(batches) >= _WORKERS_FROM_BATCHES and core_count() > 1
        embedding = stack.enter_context(embedder(store, large=large)) if vectors and batches else Embedder(None)
        if not large:
            embedding.preload()
        faults = _analyse(store, batches, large, progress, embedding) if batches else {}
        unsettled = _in_state(store, ANALYSED)
        settled = store.db.execute("SELECT 1 FROM conversations WHERE state = ? LIMIT 1", (SETTLED,)).fetchone()
        run = Run(store, unsettled, not settled, progress)
        embedding.start_on_drawers(run)
        if unsettled or store.meta("rebuilding"):
            _settle(run, list(faults))
        if vectors:
            embedding.finish(run)
    return list(faults.values())


def compress(store: Store, progress: Progress = no_progress) -> list[Failure]:
    """Make claims, closets and facts again."""
    with store.writer():
        with store.transaction():
            store.redo(RECORDED)
        return derive(store, progress)


def rebuild(store: Store, progress: Progress = no_progress, *, vectors: bool = True) -> list[Failure]:
    """Make everything derived again, from the record alone."""
    retry_vocabulary()
    with store.writer():
        start_rebuild(store)
        return derive(store, progress, vectors=vectors)


def start_rebuild(store: Store) -> None:
    """Drop the indexes and mark all else as out of date. It stays readable until `derive` replaces it."""
    from palace.pipeline.index.keywords import clear_keywords  # deferred: a run with nothing to do loads no stage
    from palace.pipeline.index.vectors import clear_vectors

    with store.transaction():
        store.redo(RECORDED)
        store.set_meta("rebuilding", "1")
        clear_keywords(store)
        clear_vectors(store)


def _notice_new_rules(store: Store) -> None:
    settings = store.settings
    owners = store.db.execute("SELECT name FROM owner_names ORDER BY name").fetchall()
    choices = digest(settings.owner, settings.people, settings.projects, settings.rules, owners)
    if (store.meta("rules"), store.meta("choices")) == (str(RULES_VERSION), choices):
        return
    with store.transaction():
        if store.meta("rules") not in ("", str(RULES_VERSION)):
            start_rebuild(store)
        store.redo(ANALYSED)
        store.set_meta("rules", str(RULES_VERSION))
        store.set_meta("choices", choices)


def _notice_new_zone(store: Store) -> None:
    """Claims hold the days that they name, so every chat is read again."""
    if store.meta("zone") != (zone := digest(zone_offsets())):
        with store.transaction():
            store.redo(RECORDED)
            store.set_meta("zone", zone)


def _in_state(store: Store, state: int) -> list[int]:
    query = "SELECT n FROM conversations WHERE state < 2 AND state = ? ORDER BY started, id"
    return [n for (n,) in store.db.execute(query, (state,))]


def _analyse(
    store: Store, batches: list[list[int]], large: bool, progress: Progress, embedding: Embedder
) -> dict[int, Failure]:
    from palace.pipeline.runner.analysis import analyse_batch, save_batch  # deferred: as above
    from palace.pipeline.runner.workers import analyse_in_workers

    results = analyse_in_workers(store, batches) if large else (analyse_batch(store, batch) for batch in batches)
    faults, done, total = {}, 0, sum(map(len, batches))
    # Embedding outlasts settling, so it gets a head start where no drawer can be deleted under it.
    head_start = large and not store.db.execute("SELECT 1 FROM drawers LIMIT 1").fetchone()
    for position, analyses in enumerate(results):
        if head_start and position == len(batches) * 2 // 3:
            embedding.start_on_drawers(Run(store, batches[0], False, progress))
        for n, fault in save_batch(store, analyses).items():
            origin, key = store.db.execute("SELECT origin, id FROM conversations WHERE n = ?", (n,)).fetchone()
            faults[n] = Failure(origin or key, f"conversation {key}: {fault}")
        done += len(analyses)
        progress("Making drawers", done, total)
    if store.meta("rebuilding") or not is_exact():
        store.set_meta("estimated", "" if is_exact() else "1")
    return faults


def _batches(store: Store, conversations: list[int]) -> Iterator[list[int]]:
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


def _settle(run: Run, faulty: list[int]) -> None:
    from palace.pipeline.closets.stage import settle_closets  # deferred: as above
    from palace.pipeline.events.stage import settle_events
    from palace.pipeline.facts.stage import settle_facts
    from palace.pipeline.places.stage import settle_places

    steps = (settle_places, settle_facts, settle_closets, settle_events)
    for done, step in enumerate(steps):
        run.progress("Filing and compressing", done, len(steps))
        step(run)
    run.progress("Filing and compressing", len(steps), len(steps))
    with run.store.transaction() as db:
        db.execute(f"UPDATE conversations SET state = ? WHERE n IN {LISTED}", (SETTLED, listed(run.conversations)))
        db.execute("DELETE FROM meta WHERE key = 'rebuilding'")
        run.store.redo(RECORDED, faulty)
