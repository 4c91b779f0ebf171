"""Which sources a run reads, and reading them into the record from where it last stopped."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from palace.formats.errors import PalaceError
from palace.formats.records import Checkpoint, Failure, Item, Mode, Skipped
from palace.formats.store.core import Store
from palace.formats.text import one_line, valid
from palace.importers.common.dispatch.ledger import to_read_again
from palace.importers.common.dispatch.read_path import read_path
from palace.pipeline.record.intake import Intake
from palace.pipeline.record.report import MineReport


class SourcePath(NamedTuple):
    path: Path
    mode: Mode | None
    wing: str
    named: bool = False
    """Given in this call, rather than remembered."""
    local: bool = False
    """A coding assistant's own folder, which is remembered even while it holds no conversation."""


def has_sources(store: Store) -> bool:
    """Whether `mine` with no path has anything to read."""
    return store.db.execute("SELECT 1 FROM sources LIMIT 1").fetchone() is not None


def choose_sources(
    store: Store, paths: Iterable[str | os.PathLike[str]] | None, local: list[Path], wing: str | None, mode: Mode | None
) -> list[SourcePath]:
    """`paths` and the assistants' `local` folders, or else every source mined before."""
    wing = one_line(wing or "")
    rows = store.db.execute("SELECT path, mode, wing FROM sources ORDER BY path")
    known = {Path(path): SourcePath(Path(path), old_mode or None, old_wing) for path, old_mode, old_wing in rows}
    if paths is None and not local:
        if not known:
            raise PalaceError("Nothing has been mined yet, so name an export: palace mine <folder, zip or file>")
        return [old._replace(mode=mode or old.mode, wing=wing or old.wing) for old in known.values()]
    chosen = {path.resolve(): True for path in local}
    chosen |= {Path(path).expanduser().resolve(): False for path in paths or ()}
    sources = []
    for path, is_local in chosen.items():
        old = known.get(path, SourcePath(path, None, ""))
        new_mode = "convos" if is_local else mode or old.mode
        sources.append(SourcePath(path, new_mode, wing or old.wing, named=not is_local, local=is_local))
    return sources


def record_sources(store: Store, sources: Iterable[SourcePath], intake: Intake, *, remember: bool) -> MineReport:
    for source in sources:
        _read(store, intake, source, remember=remember)
    return intake.report


def _read(store: Store, intake: Intake, source: SourcePath, *, remember: bool) -> None:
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
