"""`consolidate`: going over what was learnt, lightly after each chat and deeply from cron."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from palace.formats.errors import PalaceError
from palace.formats.ids import digest
from palace.formats.records import Failure
from palace.formats.store.core import Store
from palace.formats.store.usage import absorb_uses
from palace.formats.times import DAY
from palace.pipeline.events.hindsight import review
from palace.pipeline.index.vectors import update_vectors
from palace.pipeline.mine import derive
from palace.pipeline.record.freezing import freeze
from palace.pipeline.refine.llm.client import open_client
from palace.pipeline.runner.stage import Progress, Run, no_progress
from palace.pipeline.upkeep.consolidate.asking import ModelReport, ask_model, preview, wants_questions
from palace.wakeup.work.lessons import LessonCounts, count_lessons

if TYPE_CHECKING:
    from palace.pipeline.refine.refining import RefineReport

_MARK = "consolidated"
_MARK_TIME = "consolidated at"
_RECENT = 2 * DAY


@dataclass(slots=True, kw_only=True)
class ConsolidationReport:
    depth: Literal["light", "deep", "none"]
    closed: int = 0
    """Events whose outcome changed."""
    lessons: LessonCounts
    frozen: int = 0
    """Messages frozen."""
    model: ModelReport | None = None
    refined: "RefineReport | None" = None
    failed: list[Failure] = field(default_factory=list)


def consolidate_light(store: Store) -> ConsolidationReport:
    """Go over the chats of the last days, and every project with open work. It needs no model of any kind."""
    with store.writer():
        rows = store.db.execute(
            "SELECT n FROM conversations WHERE updated > ? UNION SELECT min(conversation) FROM events"
            " WHERE outcome = 'open' GROUP BY project",
            (store.now() - _RECENT,),
        )
        closed = review(store, [n for (n,) in rows])
    return ConsolidationReport(depth="light", closed=closed, lessons=count_lessons(store.db))


def consolidate_deep(store: Store, progress: Progress = no_progress, *, if_dirty: bool = False) -> ConsolidationReport:
    """Ask the optional model, go over everything, finish the vectors, and freeze what is due."""
    if if_dirty and not is_dirty(store):
        return ConsolidationReport(depth="none", lessons=count_lessons(store.db))
    derive(store, progress, vectors=False)
    model = None
    faults: list[Failure] = []
    try:
        model = ask_model(store, progress) if wants_questions(store.settings.llm) else None
    except PalaceError as error:  # a wrong set-up of the model must not hold up the rest
        faults.append(Failure("the optional model", str(error)))
    refined = _refine(store, faults) if would_refine(store) else None
    with store.writer():
        failed = derive(store, progress, vectors=False) + faults
        closed = review(store)
        update_vectors(Run(store, [], False, progress), finish=True)
        frozen = freeze(store, progress)
        unfinished = failed or (model and (model.waiting or model.failed))
        with store.transaction(changes=False):
            store.set_meta(_MARK, "" if unfinished else _state(store))
            store.set_meta(_MARK_TIME, str(store.now()))
    lessons = count_lessons(store.db)
    return ConsolidationReport(
        depth="deep", closed=closed, lessons=lessons, frozen=frozen, model=model, refined=refined, failed=failed
    )


def would_refine(store: Store) -> bool:
    if not store.settings.refine.with_:
        return False
    from palace.pipeline.refine.refining import is_worth_refining  # deferred: start-up time

    return is_worth_refining(store)


def _refine(store: Store, faults: list[Failure]) -> "RefineReport | None":
    from palace.pipeline.refine.refining import refine_with  # deferred: start-up time

    try:
        report = refine_with(store, open_client(store.settings.refine.with_, store.settings.llm))
    except PalaceError as error:
        faults.append(Failure("refine", str(error)))
        return None
    if not report.kept:
        faults.append(Failure("refine", "no line of the answer could be kept, so nothing was changed"))
    return report


def preview_model(store: Store) -> ModelReport | None:
    """What the next deep run would ask of the optional model, if one is set up."""
    return preview(store) if wants_questions(store.settings.llm) else None


def is_dirty(store: Store) -> bool:
    """Whether anything was mined, used or set since the last deep run, or `fade_days` have passed."""
    with store.writer():
        absorb_uses(store)
    aged = store.now() - float(store.meta(_MARK_TIME, "0")) >= store.settings.forgetting.fade_days * DAY
    return aged or store.meta(_MARK) != _state(store)


def _state(store: Store) -> str:
    counts = "SELECT (SELECT count(*) FROM usage), (SELECT count(*) FROM conversations WHERE state < 2)"
    return digest(store.meta("revision"), store.db.execute(counts).fetchone(), store.settings)
