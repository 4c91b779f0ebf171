"""What the database knows about the vector index, so that a run can tell without LanceDB whether there is work."""

import json
import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from palace.formats.errors import PalaceError
from palace.formats.ids import digest
from palace.formats.store.core import Store

FOLDER = "vectors"
_KEY = "vectors"


class VectorIndexError(PalaceError):
    """The index is missing or damaged. The next `mine` makes it again."""


class VectorState(NamedTuple):
    model: str
    """The fingerprint of the model that made the vectors."""
    drawer: int
    """Every drawer up to this number has its vector."""
    closets: str
    """The `closets_mark` when closets were last embedded."""
    waiting: int
    """Closets that were left without a vector."""
    files: str
    """The `files_mark` after the last write; empty while one is under way, or if it was cut short."""


def read_state(store: Store) -> VectorState | None:
    try:
        return VectorState(*json.loads(store.meta(_KEY)))
    except (ValueError, TypeError):
        return None


def write_state(store: Store, state: VectorState | None) -> None:
    with store.transaction(changes=False):
        store.set_meta(_KEY, json.dumps(state))


def files_mark(folder: Path) -> str:
    """Changes when a file of the index comes or goes, or changes in size or at its start."""
    marks = []
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError), path.open("rb") as file:
                marks.append((path.relative_to(folder).as_posix(), os.fstat(file.fileno()).st_size, file.read(64)))
    return digest(*sorted(marks))


def mark_damaged(folder: Path, state: VectorState) -> None:
    """Have the next writer make the index again, even if `files_mark` does not show the damage."""
    with suppress(OSError):
        (folder / f"damaged-{state.files}").touch()


def closets_mark(db: sqlite3.Connection) -> str:
    return digest(*db.execute("SELECT count(*), max(n), total(tokens), total(time) FROM closets").fetchone())
