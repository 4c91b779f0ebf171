"""Changing another program's settings files: planned first, backed up, and written in one step."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple, Protocol

from palace.formats.errors import PalaceError
from palace.formats.files import read_edited, write_atomically


class ConfigPart(Protocol):
    """Something that palace keeps in one file. A missing file has empty text. Bad text raises ValueError."""

    @property
    def path(self) -> Path: ...

    def add(self, text: str, palace: Path) -> str: ...

    def remove(self, text: str) -> str: ...

    def commands(self, text: str) -> dict[str, list[str]]:
        """What the client would run, by a name for it. The list is empty where that is missing."""


class FileChange(NamedTuple):
    path: Path
    before: str | None
    after: str | None
    """None where there is no file."""
    original: Path | None = None
    """The backup that holds `after`, if there is one."""

    @property
    def action(self) -> str:
        if self.before == self.after:
            return "keep"
        return "create" if self.before is None else "remove" if self.after is None else "update"


def plan_install(parts: Sequence[ConfigPart], palace: Path) -> list[FileChange]:
    """Every file is read before any is written, so a bad one stops the whole."""
    changes = []
    for path, own in _by_file(parts):
        before = read_edited(path)
        changes.append(FileChange(path, before, _added(own, before or "", palace)))
    return changes


def plan_uninstall(parts: Sequence[ConfigPart]) -> list[FileChange]:
    """A file that held nothing else is removed. The order is reversed, so that nothing names a file that is gone."""
    changes = []
    for path, own in reversed(_by_file(parts)):
        before = read_edited(path)
        if before is None or (after := _removed(own, before)) == before:
            continue
        if original := _original(path, own, after):
            changes.append(FileChange(path, before, read_edited(original), original))
        elif after.strip() in ("", "{}", "[]") and not path.is_symlink():
            changes.append(FileChange(path, before, None))
        else:
            changes.append(FileChange(path, before, after))
    return changes


def apply_change(change: FileChange) -> Path | None:
    """Returns where the file as it was is kept."""
    path, after = change.path, change.after
    if change.action == "keep":
        return None
    if after is None:
        path.unlink()
    elif change.original:
        write_atomically(path, change.original.read_bytes())
    elif change.before is None:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, after)
    else:
        data = path.read_bytes()
        # An earlier backup is never overwritten, and the same content is not kept twice.
        backup = next(name for name in _backup_names(path) if not name.exists() or name.read_bytes() == data)
        write_atomically(backup, data)
        write_atomically(path, after.replace("\n", "\r\n") if b"\r\n" in data else after)
        return backup
    return None


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn a part's failure to make sense of a file into an error that names the file."""
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise PalaceError(f"{path} cannot be read ({error}). Mend it and try again; nothing was changed") from error
    except (AttributeError, LookupError, TypeError) as error:
        raise PalaceError(f"{path}: its hooks or servers are not laid out as expected; nothing was changed") from error


def _by_file(parts: Sequence[ConfigPart]) -> list[tuple[Path, list[ConfigPart]]]:
    return [(path, [p for p in parts if p.path == path]) for path in dict.fromkeys(part.path for part in parts)]


def _added(parts: list[ConfigPart], text: str, palace: Path) -> str:
    for part in parts:
        with naming(part.path):
            text = part.add(text, palace)
    return text


def _removed(parts: list[ConfigPart], text: str) -> str:
    for part in reversed(parts):
        with naming(part.path):
            text = part.remove(text)
    return text


def _original(path: Path, parts: list[ConfigPart], after: str) -> Path | None:
    """The backup from before palace was installed, if nothing else has changed since.

    Only it can tell whether an empty table or an empty file was there already.
    """
    for backup in reversed(list(takewhile(Path.exists, _backup_names(path)))):
        with suppress(PalaceError):
            text = read_edited(backup) or ""
            if _removed(parts, text) == text and _removed(parts, _added(parts, text, path.parent)) == after:
                return backup
    return None


def _backup_names(path: Path) -> Iterator[Path]:
    return (path.with_name(f"{path.name}.palace-backup{f'-{n}' if n > 1 else ''}") for n in count(1))
