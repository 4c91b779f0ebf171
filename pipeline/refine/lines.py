"""A dossier as it was given out, and the copy that answers are checked against.

Copies lie in the cache, so no backup holds one, and `forget`, `purge`, `restore` and `doctor --repair` delete them.
"""

import json
from pathlib import Path
from typing import NamedTuple

from palace.formats.files import write_atomically
from palace.formats.ids import digest

_KEPT = 4
"""Of those that were printed, and as many of those that were sent."""

_ID_LENGTH = 6


class Anchor(NamedTuple):
    message: str
    version: str
    start: int
    end: int


class DossierLine(NamedTuple):
    text: str
    """As shown, without its number."""
    evidence: str = ""
    """What a statement that cites it may draw on: its words, its speaker, and its chat's title."""
    time: float | None = None
    owners: bool = False
    """Whether these are the owner's own words."""
    anchors: tuple[Anchor, ...] = ()


class Dossier(NamedTuple):
    lines: list[DossierLine]
    wing: str
    owner: str
    """The owner's name, if it is known."""
    newest: int
    """The number of the latest message in the record when it was made."""

    @property
    def id(self) -> str:
        return digest(self.wing, [line.text for line in self.lines])[:_ID_LENGTH]

    @property
    def text(self) -> str:
        return "\n".join(f"[{n}] {line.text}" for n, line in enumerate(self.lines, 1))


def keep_dossier(palace: Path, dossier: Dossier, *, printed: bool) -> None:
    """The caller holds the writer's lock, so that no `forget` comes between the making and the keeping."""
    kept = [(dossier, printed), *(pair for pair in _load(palace) if (pair[0].id, pair[1]) != (dossier.id, printed))]
    latest = [pair for way in (True, False) for pair in [pair for pair in kept if pair[1] == way][:_KEPT]]
    _path(palace).parent.mkdir(mode=0o700, exist_ok=True)
    write_atomically(_path(palace), json.dumps(latest, ensure_ascii=False))


def kept_dossier(palace: Path, key: str) -> Dossier | None:
    """The one with this id, or with no id the last that was printed."""
    return next((dossier for dossier, printed in _load(palace) if (dossier.id == key if key else printed)), None)


def drop_dossiers(palace: Path) -> None:
    _path(palace).unlink(missing_ok=True)


def _path(palace: Path) -> Path:
    return palace / "cache" / "dossiers.json"


def _load(palace: Path) -> list[tuple[Dossier, bool]]:
    try:
        return [
            (Dossier([DossierLine(*line)._replace(anchors=_anchors(line[-1])) for line in lines], *rest), printed)
            for (lines, *rest), printed in json.loads(_path(palace).read_bytes())
        ]
    except (FileNotFoundError, ValueError, TypeError):
        return []


def _anchors(saved: list[tuple[str, str, int, int]]) -> tuple[Anchor, ...]:
    return tuple(Anchor(*anchor) for anchor in saved)
