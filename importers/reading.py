"""Reading whatever lies at a path."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from palace.formats.records import Checkpoint, Failure, Item, Mode


def read_path(
    path: Path, *, mode: Mode | None = None, seen: Mapping[str, Checkpoint] | None = None, ignore: Path | None = None
) -> Iterator[Item]:
    """`seen` holds the last run's checkpoints by location; the folder `ignore` is passed over."""
    yield Failure(str(path), "no importer is built yet")
