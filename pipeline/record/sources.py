"""`mine`: from paths to a palace that is up to date."""

import os
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from palace.formats.errors import PalaceError
from palace.formats.records import Checkpoint, Failure, Item, Mode, Skipped
from palace.formats.store.core import Store
from palace.formats.text import one_line, valid
from palace.formats.tokens import is_exact
from palace.importers.common.dispatch.ledger import to_read_again
from palace.importers.common.dispatch.read_path import read_path
from palace.pipeline.mine import derive
from palace.pipeline.record.intake import Intake
from palace.pipeline.record.report import MineReport
from palace.pipeline.runner.stage import Progress, no_progress


class Source(NamedTuple):
    path: Path
    mode: Mode | None
    wing: str
    named: bool = False
    """Given in this call, rather than remembered."""
    local: bool = False
    """A coding assistant's own folder, which is remembered even while it holds no conversation."""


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
    """Mine `paths` and the assistants' `local` folders, or else every source mined before.

    Unless `remember` is false, they become such sources.
    """
    with nullcontext() if dry_run else store.writer():
        intake = Intake(store, dry_run=dry_run, progress=progress)
        for source in _sources(store, paths, list(local), one_line(wing or ""), mode):
            _read(store, intake, source, remember=remember and not dry_run)
        report = intake.report
        if not dry_run:
            before = _tokens(store) if report.added else (0, 0)
            report.failed += derive(store, progress, vectors=vectors)
            after = _tokens(store) if report.added else (0, 0)
            report.tokens_in, report.tokens_out = max(0, after[0] - before[0]), max(0, after[1] - before[1])
    report.estimated = bool(report.added) and not is_exact()
    return report


def has_sources(store: Store) -> bool:
    """Whether `mine` with no path has anything to read."""
    return store.db.execute("SELECT 1 FROM sources LIMIT 1").fetchone() is not None


def _sources(
    store: Store, paths: Iterable[str | os.PathLike[str]] | None, local: list[Path], wing: str, mode: Mode | None
) -> list[Source]:
    rows = store.db.execute("SELECT path, mode, wing FROM sources ORDER BY path")
    known = {Path(path): Source(Path(path), old_mode or None, old_wing) for path, old_mode, old_wing in rows}
    if paths is None and not local:
        if not known:
            raise PalaceError("Nothing has been mined yet, so name an export: palace mine <folder, zip or file>")
        return [old._replace(mode=mode or old.mode, wing=wing or old.wing) for old in known.values()]
    chosen = {path.resolve(): True for path in local}
    chosen |= {Path(path).expanduser().resolve(): False for path in paths or ()}
    sources = []
    for path, is_local in chosen.items():
        old = known.get(path, Source(path, None, ""))
        new_mode = "convos" if is_local else mode or old.mode
        sources.append(Source(path, new_mode, wing or old.wing, named=not is_local, local=is_local))
    return sources


def _read(store: Store, intake: Intake, source: Source, *, remember: bool) -> None:
    db, report, path = store.db, intake.report, valid(str(source.path))
    row = (path, source.mode or "", source.wing)
    stored = db.execute("SELECT path, mode, wing FROM sources WHERE path = ?", (path,)).fetchone()
    if not source.path.exists():
        if not source.named:  # people delete an export once it is mined
            report.skipped["source no longer there"] = report.skipped.get("source no longer there", 0) + 1
        else:
            report.failed.append(Failure(path, "no such file or folder; expected an export folder, zip or file"))
        return
    query = "SELECT location, fingerprint, cursor, conversations FROM checkpoints WHERE source = ?"
    seen = {saved[0]: Checkpoint(*saved) for saved in db.execute(query, (path,))}
    if row != (stored or (path, "", "")):
        seen = {location: to_read_again(checkpoint) for location, checkpoint in seen.items()}
    found = report.added + report.unchanged
    items = read_path(source.path, mode=source.mode, seen=seen, ignore=store.folder)
    intake.take(items if source.named else _allowing_empty(items), path, source.wing)
    if remember and row != stored and (source.local or report.added + report.unchanged > found):
        with store.transaction(changes=False):
            db.execute("INSERT OR REPLACE INTO sources VALUES (?, ?, ?)", row)


def _allowing_empty(items: Iterable[Item]) -> Iterator[Item]:
    """Assistants delete their old transcripts, and that must not fail every nightly run."""
    for item in items:
        if isinstance(item, Failure) and item.cause.startswith("nothing to mine"):
            yield Skipped("source with nothing in it")
            return
        yield item


def _tokens(store: Store) -> tuple[int, int]:
    query = "SELECT (SELECT total(tokens) FROM drawers), (SELECT total(tokens) FROM closets)"
    drawers, closets = store.db.execute(query).fetchone()
    return int(drawers), int(closets)
