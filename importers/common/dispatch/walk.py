"""Going through a folder or zip, and handing each part to its importer."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from palace.formats.ids import digest
from palace.formats.records import Failure, Item, Mode, Skipped
from palace.importers.common import client_folders, names, unreadable
from palace.importers.common.dispatch.kinds import Kind
from palace.importers.common.dispatch.layout import Layout
from palace.importers.common.dispatch.ledger import Ledger
from palace.importers.common.dispatch.project_walk import Nested, ProjectWalk
from palace.importers.common.limits import FOLDER_DEPTH, Allowance, BadInput
from palace.importers.common.outcomes import BESIDE_AN_EXPORT, UNRECOGNISED, ResumePoint, guarded
from palace.importers.common.repository import repository_root
from palace.importers.common.tree import File, Folder, disk_folder
from palace.importers.mempalace.files import DRAWERS, GRAPH, is_palace, palace_files, palace_fingerprint
from palace.importers.project.files import is_code

if TYPE_CHECKING:
    from palace.importers.slack.workspace import Workspace

_ZIP_DEPTH = 2


class Walk:
    """One walk covers a path on disk. Each zip gets a walk of its own, which keeps no checkpoints."""

    def __init__(
        self, ledger: Ledger, mode: Mode | None, ignore: Path | None, allowance: Allowance | None = None, zips: int = 0
    ) -> None:
        self._ledger, self._mode, self._allowance, self._zips = ledger, mode, allowance, zips
        self._layout = Layout(ledger, ignore)
        self._done: set[str] = set()
        self._workspaces: dict[Folder | None, Workspace] = {}

    def named_file(self, file: File) -> Iterator[Item]:
        """A file that the user named, with what belongs to it."""
        as_code = is_code(file) and not unreadable.named_export(file)
        if file.suffix != ".zip" and (self._mode == "projects" or (not self._mode and as_code)):
            root = Path(repository_root(file.folder.location))
            walk = ProjectWalk(self._ledger, self._layout, disk_folder(root))
            yield from walk.one_file(file, Path(file.location).relative_to(root).as_posix())
        elif file.name in (DRAWERS, GRAPH):
            yield from self._palace(file.folder)
        else:
            yield from self._file(file, named=True)
            session = file.folder.folders.get(file.name.removesuffix(".jsonl")) if file.suffix == ".jsonl" else None
            if session and "subagents" in session.folders:
                yield from self.folder(session.folders["subagents"])

    def folder(self, folder: Folder, depth: int = 0, *, in_export: bool = False) -> Iterator[Item]:
        if not self._is_new(os.path.realpath(folder.path) if folder.path else folder.location):
            return
        if depth > FOLDER_DEPTH:
            yield from self._ledger.fail(Failure(folder.location, f"folders nest over {FOLDER_DEPTH} deep"))
        elif self._mode != "projects" and is_palace(folder):
            yield from self._palace(folder)
        elif self._mode != "projects" and (parts := client_folders.chat_parts(folder)) is not None:
            yield from self._parts(folder, parts, depth)
        elif self._mode == "projects" or (not self._mode and self._layout.is_project(folder, in_export=in_export)):
            yield from guarded(self._project(folder, depth), folder.location)
        else:
            yield from self._contents(folder, depth, in_export or self._layout.is_export(folder))

    def _parts(self, folder: Folder, parts: list[client_folders.Part], depth: int) -> Iterator[Item]:
        for failure in folder.listing.failures:
            yield from self._ledger.fail(failure)
        for part in parts:
            if isinstance(part, File):
                yield from self._file(part, in_export=True)
            elif isinstance(part, Folder):
                yield from self.folder(part, depth + 1, in_export=True)
            else:
                yield part

    def _is_new(self, location: str) -> bool:
        is_new = location not in self._done
        self._done.add(location)
        return is_new

    def _contents(self, folder: Folder, depth: int, in_export: bool) -> Iterator[Item]:
        for failure in folder.listing.failures:
            yield from self._ledger.fail(failure)
        if days := self._layout.channel_days(folder):
            yield from self._channel(folder, days)
        for file in self._layout.files(folder):
            if not (days and names.SLACK_DAY.fullmatch(file.name)):
                yield from self._file(file, in_export=in_export)
        for inner in self._layout.folders(folder):
            yield from self.folder(inner, depth + 1, in_export=in_export)

    def _file(self, file: File, *, in_export: bool = False, named: bool = False) -> Iterator[Item]:
        if names.is_key_file(file):
            yield Skipped("key file")
        elif isinstance(kind := self._ledger.kind(file), Failure):
            yield from self._ledger.fail(kind)
        elif kind in (Kind.OTHER, Kind.EMPTY) or (kind == Kind.DOCUMENT and in_export):
            if kind != Kind.EMPTY:
                yield BESIDE_AN_EXPORT if in_export else UNRECOGNISED
            yield from self._ledger.keep(file.location, file.fingerprint, kind)
        elif kind == Kind.ZIP and not named and not self._mode and self._layout.is_download(file):
            yield from self._ledger.unit(file.location, file.fingerprint, kind, lambda _: self._zip(file, stray=True))
        else:
            fingerprint = palace_fingerprint(file)  # a database's newest rows lie in its write-ahead log
            yield from self._ledger.unit(file.location, fingerprint, kind, partial(self._read, file, kind))

    def _read(self, file: File, kind: Kind, cursor: ResumePoint) -> Iterable[Item]:
        from palace.importers.common.dispatch.readers import read_file  # deferred: start-up time

        return self._zip(file) if kind in (Kind.ZIP, Kind.EXPORT_ZIP) else read_file(file, kind, cursor)

    def _zip(self, file: File, *, stray: bool = False) -> Iterator[Item]:
        """Of a `stray` zip only the chats are read: its code and documents are someone else's."""
        from palace.importers.common.zips import opened_zip  # deferred: start-up time

        if self._zips >= _ZIP_DEPTH:
            raise BadInput("a zip inside a zip is read, but none deeper; unpack the outer one first")
        allowance = self._allowance or Allowance(file.size)
        with opened_zip(file, allowance) as root:
            walk = Walk(Ledger({}, keeps=False), "convos" if stray else self._mode, None, allowance, self._zips + 1)
            yield from walk.folder(root, in_export=stray)

    def _channel(self, folder: Folder, days: list[File]) -> Iterator[Item]:
        fingerprint = digest(*(file.name + file.fingerprint for file in (*names.slack_listings(folder.parent), *days)))
        yield from self._ledger.unit(
            folder.location, fingerprint, Kind.SLACK, lambda _: self._read_channel(folder, days)
        )

    def _read_channel(self, folder: Folder, days: list[File]) -> Iterator[Item]:
        from palace.importers.slack.channels import read_channel  # deferred: start-up time
        from palace.importers.slack.workspace import Workspace

        if folder.parent not in self._workspaces:
            self._workspaces[folder.parent] = Workspace(folder.parent)
        return read_channel(folder.name, days, self._workspaces[folder.parent], folder.location)

    def _palace(self, folder: Folder) -> Iterator[Item]:
        for file in palace_files(folder):
            if self._is_new(file.location):
                read = partial(self._read, file, Kind.MEMPALACE)
                yield from self._ledger.unit(file.location, palace_fingerprint(file), Kind.MEMPALACE, read)

    def _project(self, root: Folder, depth: int) -> Iterator[Item]:
        """An export at the top of a project is mined with it, since its owner put it there."""
        taken = [] if self._mode else self._layout.export_parts(root)
        for part in taken:
            yield from self._file(part) if isinstance(part, File) else self.folder(part, depth + 1, in_export=True)
        for item in ProjectWalk(self._ledger, self._layout, root, taken).everything(depth):
            yield from self.folder(*item) if isinstance(item, Nested) else [item]
