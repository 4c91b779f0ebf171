"""Files and folders, the same whether they lie on disk or in a zip."""

import os
import stat
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import IO
from unicodedata import normalize

from palace.formats.records import Failure
from palace.formats.text import valid


@dataclass(eq=False, slots=True)
class File:
    name: str
    location: str
    folder: "Folder"
    size: int
    modified: float
    fingerprint: str
    open: Callable[[], IO[bytes]]
    linked: bool = False

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name)[1].lower()


@dataclass(slots=True)
class FolderContents:
    files: dict[str, File] = field(default_factory=dict)
    folders: dict[str, "Folder"] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)


class Folder:
    """A folder in a zip has no `path`, and its listing is filled by whoever opens the zip."""

    def __init__(self, name: str, location: str, parent: "Folder | None" = None, path: Path | None = None) -> None:
        self.name = name
        self.location = location
        self.path = path
        self.linked = False
        self._parent = parent

    @cached_property
    def parent(self) -> "Folder | None":
        if self._parent is None and self.path is not None and self.path.parent != self.path:
            return disk_folder(self.path.parent)
        return self._parent

    @property
    def files(self) -> dict[str, File]:
        return self.listing.files

    @property
    def folders(self) -> dict[str, "Folder"]:
        return self.listing.folders

    @cached_property
    def listing(self) -> FolderContents:
        listing = FolderContents()
        if self.path is not None:
            try:
                with os.scandir(self.path) as entries:
                    for entry in sorted(entries, key=lambda entry: entry.name):
                        self._add(listing, entry)
            except OSError as error:
                listing.failures.append(Failure(self.location, error.strerror or str(error)))
        return listing

    def _add(self, listing: FolderContents, entry: os.DirEntry[str]) -> None:
        if is_litter(entry.name):
            return
        try:
            status = entry.stat()
        except OSError as error:
            if not entry.is_symlink() and not isinstance(error, FileNotFoundError):
                listing.failures.append(Failure(valid(entry.path), error.strerror or str(error)))
            return
        if stat.S_ISDIR(status.st_mode):
            folder = disk_folder(Path(entry.path), self)
            folder.linked = entry.is_symlink()
            listing.folders[folder.name] = folder
        elif stat.S_ISREG(status.st_mode):
            file = disk_file(entry.path, status, self)
            file.linked = entry.is_symlink()
            listing.files[file.name] = file


def is_litter(name: str) -> bool:
    """What operating systems leave in folders and zips."""
    return name.startswith("._") or name in ("__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini")


def plain_name(name: str) -> str:
    return name if name.isascii() else normalize("NFC", valid(name))


def disk_folder(path: Path, parent: Folder | None = None) -> Folder:
    return Folder(plain_name(path.name), valid(str(path)), parent, path)


def disk_file(path: str, status: os.stat_result, folder: Folder) -> File:
    fingerprint = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    name = plain_name(os.path.basename(path))
    return File(name, valid(path), folder, status.st_size, status.st_mtime, fingerprint, partial(_open, path))


def _open(path: str) -> IO[bytes]:
    return open(path, "rb")
