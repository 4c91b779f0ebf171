"""Reading whatever lies at a path."""

import os
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

from palace.formats.records import Checkpoint, Failure, Item, Mode
from palace.importers.common.dispatch.ledger import Ledger, is_finding
from palace.importers.common.dispatch.walk import Walk
from palace.importers.common.outcomes import guarded
from palace.importers.common.tree import disk_file, disk_folder

_EXPECTED = {
    None: "a ChatGPT, claude.ai or Slack export, transcripts, a project folder or a MemPalace palace",
    "convos": "a ChatGPT, claude.ai or Slack export, or transcripts",
    "projects": "a folder of code or documents",
}


def read_path(
    path: Path, *, mode: Mode | None = None, seen: Mapping[str, Checkpoint] | None = None, ignore: Path | None = None
) -> Iterator[Item]:
    """`seen` holds the last run's checkpoints by location; the folder `ignore` is passed over."""
    path, found = Path(os.path.abspath(path)), False
    for item in guarded(_read(path, Walk(Ledger(seen or {}), mode, ignore)), str(path)):
        found = found or is_finding(item)
        yield item
    if not found:
        yield Failure(str(path), f"nothing to mine; expected {_EXPECTED[mode]}")
        yield Checkpoint(str(path), "")  # never saved: it ends the failure


def _read(path: Path, walk: Walk) -> Iterator[Item]:
    status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        yield from walk.folder(disk_folder(path))
    elif stat.S_ISREG(status.st_mode):
        yield from walk.named_file(disk_file(str(path), status, disk_folder(path.parent)))
