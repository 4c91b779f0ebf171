"""A palace in one zip file, and back. It holds the database and the user's own files; vectors are made again."""

import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from palace.formats.errors import PalaceError
from palace.formats.files import write_atomically
from palace.formats.live.locks import lock_file, take
from palace.formats.settings import IDENTITY_FILE, SETTINGS_FILE, load_settings
from palace.formats.store.core import DATABASE, Store
from palace.formats.store.usage import absorb_uses
from palace.formats.store.versions import is_emptied
from palace.formats.times import iso_day
from palace.pipeline.index.vectors import clear_vectors
from palace.pipeline.mine import derive
from palace.pipeline.record.erasing import DERIVED_FOLDERS
from palace.pipeline.runner.stage import Progress, no_progress
from palace.pipeline.upkeep.repair.integrity import count_record, find_damage
from palace.pipeline.upkeep.repair.replacing import flush, install, set_aside, workshop
from palace.wakeup.live.start import warm_wake_ups

_MARK = b"palace backup"
"""The zip's comment."""

_SCRATCH, _SCRATCH_LOCK = ".palace-backup-", "lock"
_TEMPLATE = "template"
_OWN_FILES = (IDENTITY_FILE, SETTINGS_FILE)
_LARGEST_OWN_FILE = 10_000_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Backup:
    path: Path
    conversations: int
    messages: int
    bytes: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Restored:
    palace: Path
    conversations: int
    messages: int
    set_aside: Path | None
    """Where the palace that it replaced is kept."""


def back_up(store: Store, target: Path) -> Backup:
    """Copy one moment of the palace, without waiting for a writer. An earlier backup gives way only to a sound one."""
    path = _backup_path(store, target)
    if not store.is_read_only:
        absorb_uses(store)
    with _scratch_in(path.parent) as scratch:
        copy, draft = scratch / DATABASE, scratch / "draft.zip"
        store.db.execute("VACUUM INTO ?", (str(copy),))
        conversations, messages = _checked(copy.parent, f"{store.folder / DATABASE}", "Run `palace doctor`.")
        if not conversations and path.exists() and _unpack(path, scratch / "earlier")[0]:
            raise PalaceError(
                f"The palace in {store.folder} has no conversations and {path} has some, so it was left alone. "
                f"Bring them back with `palace restore {path} --yes`, or delete it if you do not want them."
            )
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=3, strict_timestamps=False) as archive:
            archive.comment = _MARK
            archive.write(copy, DATABASE)
            for name, file in _own_files(store.folder, store.settings.wake_up.template).items():
                if file.is_file():
                    archive.write(file, name)
        draft.chmod(0o600)
        flush(draft)
        draft.replace(path)
    return Backup(path=path, conversations=conversations, messages=messages, bytes=path.stat().st_size)


@contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    """It is locked while in use. One that is not was left by a killed backup, and holds a plain copy of a palace."""
    for left in folder.glob(f"{_SCRATCH}*"):
        with suppress(OSError):
            if left.is_dir() and not left.is_symlink() and _is_abandoned(left):
                shutil.rmtree(left)
    with TemporaryDirectory(prefix=_SCRATCH, dir=folder) as name, lock_file(Path(name, _SCRATCH_LOCK)) as lock:
        take(lock)
        yield Path(name)


def _is_abandoned(scratch: Path) -> bool:
    with lock_file(scratch / _SCRATCH_LOCK) as lock:
        return take(lock)


def _backup_path(store: Store, target: Path) -> Path:
    path = target.expanduser().resolve()
    if path.is_dir() or not (path.suffix or path.exists()):
        path /= f"palace-{iso_day(store.now())}.zip"
    if path.is_relative_to(store.folder):
        raise PalaceError(f"{path} is inside the palace, and would be lost with it. Choose another folder.")
    if path.exists() and not _is_backup(path):
        raise PalaceError(f"{path} is there already and is not a backup of a palace, so it was left alone")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _is_backup(path: Path) -> bool:
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return False
    with zipfile.ZipFile(path) as archive:
        return archive.comment == _MARK


def _own_files(folder: Path, template: str) -> dict[str, Path]:
    """By their names in the zip. A template counts if it lies in the palace's folder."""
    files = {name: folder / name for name in _OWN_FILES}
    path = (folder / Path(template).expanduser()).resolve()
    if folder in path.parents and not path.name.startswith(DATABASE):
        files[_TEMPLATE] = path
    return files


def _checked(folder: Path, name: str, remedy: str) -> tuple[int, int]:
    """The number of conversations and messages of a database that is sound and of a format that we read."""
    with Store(folder) as store:
        if damage := find_damage(store.db):
            raise PalaceError(f"{name} is damaged ({damage}), so nothing was changed. {remedy}")
        store.db.execute("PRAGMA journal_mode = WAL")
        return count_record(store.db)


def restore(backup: Path, folder: Path, *, replace: bool = False, progress: Progress = no_progress) -> Restored:
    """Make `folder` the palace in a backup. Nothing changes until the backup has proved sound."""
    if not backup.is_file():
        raise PalaceError(f"{backup}: no such file; expected a zip made by `palace backup`")
    taken = [name for name in DERIVED_FOLDERS if (folder / name).exists()]
    if taken and not (replace or (folder / DATABASE).exists()):
        raise PalaceError(f"A restore would empty {folder / taken[0]}. Choose another folder, or add --yes.")
    with workshop(folder) as scratch:
        if (folder / DATABASE).exists() and not (replace or is_emptied(folder / DATABASE)):
            raise PalaceError(f"There is a palace in {folder} already. Add --yes to replace it; a copy is kept.")
        try:
            conversations, messages = _unpack(backup, scratch)
        except PalaceError as error:
            raise PalaceError(str(error).replace(str(scratch / DATABASE), str(backup))) from error
        files = _own_files(folder, load_settings(scratch).wake_up.template)
        kept = set_aside(folder, *(str(path.relative_to(folder)) for path in files.values()))
        install(scratch / DATABASE, folder)
        for name, path in files.items():
            if (scratch / name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, (scratch / name).read_bytes())
            elif name in _OWN_FILES:
                path.unlink(missing_ok=True)
    with Store(folder) as store:
        derive(store, progress)
        warm_wake_ups(store)
    return Restored(palace=folder, conversations=conversations, messages=messages, set_aside=kept)


def _unpack(backup: Path, scratch: Path) -> tuple[int, int]:
    """Only the names that a backup has are read, so no member can land elsewhere."""
    scratch.mkdir(exist_ok=True)
    try:
        with zipfile.ZipFile(backup) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
            if not sizes.get(DATABASE):
                raise PalaceError(f"{backup} holds no {DATABASE}; expected a zip made by `palace backup`")
            if 2 * sizes[DATABASE] > shutil.disk_usage(scratch).free:
                raise PalaceError(f"Restoring {backup} needs {2 * sizes[DATABASE] / 1e6:,.0f} MB of free disk space")
            own = [name for name in (*_OWN_FILES, _TEMPLATE) if 0 <= sizes.get(name, -1) <= _LARGEST_OWN_FILE]
            archive.extractall(scratch, [DATABASE, *own])
        counts = _checked(scratch, str(backup), "Try an earlier backup.")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, sqlite3.DatabaseError) as error:
        raise PalaceError(f"{backup} is damaged, or is not a backup ({error}). Nothing was changed.") from error
    with Store(scratch) as store, store.transaction():
        clear_vectors(store)
    return counts
