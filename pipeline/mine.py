"""The stages, in order. Each has a folder here, and may import only the stages before it.

    record ─► split ─► extract ─► places ─► facts ─► closets ─► events ─► index

Work is marked as done only after it is saved, so a run that is killed is finished by the next. Stages are imported
where they are named, because a run with nothing to do must start fast.
"""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

from palace.formats.records import Failure, Mode
from palace.formats.store.core import RECORDED, Store
from palace.formats.tokens import is_exact, retry_vocabulary
from palace.pipeline.index.beside import embedder
from palace.pipeline.record.erasing import finish_erasing
from palace.pipeline.record.report import MineReport, counting_tokens
from palace.pipeline.runner.backlog import notice_changes, notice_new_zone, settle, unanalysed, unsettled
from palace.pipeline.runner.batches import analyse
from palace.pipeline.runner.stage import ConversationStages, PalaceStage, Progress, no_progress
from palace.pipeline.runner.workers import Workers

RULES_VERSION = 2
"""Raise this when a release derives differently: the next run then rebuilds."""


def conversation_stages() -> ConversationStages:
    """What is done to one conversation at a time, on every core."""
    from palace.pipeline.extract.model_claims import model_claims
    from palace.pipeline.extract.stage import CLAIMS
    from palace.pipeline.index.keywords import KEYWORDS
    from palace.pipeline.places.stage import TOPICS
    from palace.pipeline.split.drawers import cut_drawers
    from palace.pipeline.split.topics import topic_starts

    return ConversationStages(topic_starts, cut_drawers, model_claims, analysers=(CLAIMS, TOPICS, KEYWORDS))


def palace_stages() -> tuple[PalaceStage, ...]:
    """What is then done across the palace, while vectors are made on another core."""
    from palace.pipeline.closets.stage import settle_closets
    from palace.pipeline.events.stage import settle_events
    from palace.pipeline.facts.stage import settle_facts
    from palace.pipeline.places.stage import settle_places

    return settle_places, settle_facts, settle_closets, settle_events


def _run_stages(store: Store, workers: Workers, progress: Progress, vectors: bool) -> list[Failure]:
    assert not store.db.in_transaction, "workers read the record through connections of their own"
    with store.writer():
        finish_erasing(store)
        if store.meta("rules") not in ("", str(RULES_VERSION)):
            start_rebuild(store)
        notice_changes(store, RULES_VERSION)
        if vectors or store.meta("rebuilding") or not store.meta("zone"):  # too slow for a hook or a tool's call
            notice_new_zone(store)
        batches = unanalysed(store)
        with embedder(store, batches, wanted=vectors) as embedding:
            faults = analyse(store, batches, workers, progress, embedding.head_start) if batches else {}
            run = unsettled(store, progress)
            embedding.start_on_drawers(run)
            if run.conversations or store.meta("rebuilding"):
                settle(run, palace_stages(), list(faults))
            embedding.finish(run)
    return list(faults.values())


def mine(
    store: Store,
    paths: Iterable[str | os.PathLike[str]] | None = None,
    *,
    local: Iterable[Path] = (),
    wing: str | None = None,
    mode: Mode | None = None,
    dry_run: bool = False,
    remember: bool = True,
    vectors: bool = True,
    progress: Progress = no_progress,
) -> MineReport:
    """Record `paths` and the assistants' `local` folders, or else every source mined before, and `derive`.

    Unless `remember` is false, they become such sources.
    """
    from palace.pipeline.record.intake import Intake
    from palace.pipeline.record.sources import choose_sources, record_sources

    with nullcontext() if dry_run else store.writer(), Workers(store, conversation_stages) as workers:
        sources = choose_sources(store, paths, list(local), wing, mode)
        intake = Intake(store, dry_run=dry_run, progress=progress, on_saved=workers.work_ahead)
        report = record_sources(store, sources, intake, remember=remember and not dry_run)
        if not dry_run:
            with counting_tokens(store, report):
                report.failed += _run_stages(store, workers, progress, vectors)
    report.estimated = bool(report.added) and not is_exact()
    return report


def derive(store: Store, progress: Progress = no_progress, *, vectors: bool = True) -> list[Failure]:
    """Bring everything derived up to date with the record. Without `vectors`, those are left for a later run."""
    with Workers(store, conversation_stages) as workers:
        return _run_stages(store, workers, progress, vectors)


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
    from palace.pipeline.index.keywords import clear_keywords
    from palace.pipeline.index.vectors import clear_vectors

    with store.transaction():
        store.redo(RECORDED)
        store.set_meta("rebuilding", "1")
        clear_keywords(store)
        clear_vectors(store)
