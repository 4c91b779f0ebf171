"""Going through a project's files, and noticing those that have been deleted."""

import logging
import os
from collections.abc import Collection, Iterator
from functools import partial
from typing import NamedTuple

from palace.formats.records import Item, Skipped
from palace.importers.common import names
from palace.importers.common.dispatch.kinds import Kind
from palace.importers.common.dispatch.layout import Layout
from palace.importers.common.dispatch.ledger import Ledger
from palace.importers.common.limits import FOLDER_DEPTH
from palace.importers.common.names import is_key_file
from palace.importers.common.tree import File, Folder, plain_name
from palace.importers.project import documents
from palace.importers.project.files import IgnoreFile, is_ignored, is_repository, reason_to_skip, rules_above, rules_in

_DELETED = "deleted"
"""The fingerprint of a file that is gone."""


class Nested(NamedTuple):
    """A folder that is not this project's, and so is for the caller to walk."""

    folder: Folder
    depth: int


class ProjectWalk:
    """A project keeps the key that it got when first seen, however its files change."""

    def __init__(self, ledger: Ledger, layout: Layout, root: Folder, taken: Collection[File | Folder] = ()) -> None:
        """`taken` is what has been read as an export."""
        self._ledger, self._layout, self._root = ledger, layout, root
        self._project = documents.open_project(root, ledger.note(root.location, Kind.PROJECT) or "")
        self._met = {part.location for part in taken}
        if taken:
            parts: list[File | Folder] = [*root.files.values(), *root.folders.values()]
            is_side = names.side_files(root).fullmatch
            self._met |= {part.location for part in parts if is_side(part.name)}

    def one_file(self, file: File, path: str) -> Iterator[Item]:
        yield from self._ledger.keep(self._root.location, "", Kind.PROJECT, self._project.key)
        yield from self._file(file, path)

    def everything(self, depth: int) -> Iterator[Item | Nested]:
        yield from self._ledger.keep(self._root.location, "", Kind.PROJECT, self._project.key)
        yield from self._folder(self._root, "", rules_above(self._root), depth)
        if self._root.files or self._root.folders:  # an empty folder may be a drive that is not mounted
            yield from self._deleted()

    def _folder(self, folder: Folder, path: str, rules: list[IgnoreFile], depth: int) -> Iterator[Item | Nested]:
        rules = [*rules, *rules_in(folder, below=len(path))]
        for failure in folder.listing.failures:
            yield from self._ledger.fail(failure)
        for name, file in folder.files.items():
            is_hidden = name[0] == "." and not is_key_file(file)
            if not is_hidden and self._is_wanted(file, rules, path + name):
                yield from self._file(file, path + name)
        for name, inner in folder.folders.items():
            is_hidden = name[0] == "." and name != ".github"
            if is_hidden or not self._is_wanted(inner, rules, f"{path}{name}/") or self._layout.is_passed_over(inner):
                continue
            if depth >= FOLDER_DEPTH or is_repository(inner):
                yield Nested(inner, depth + 1)
            elif self._layout.is_plain_export(inner):
                yield from self._leave_export(inner.location, "")
            else:
                yield from self._folder(inner, f"{path}{name}/", rules, depth + 1)

    def _is_wanted(self, part: File | Folder, rules: list[IgnoreFile], path: str) -> bool:
        return not part.linked and part.location not in self._met and not is_ignored(rules, path)

    def _leave_export(self, location: str, fingerprint: str) -> Iterator[Item]:
        """It may be test data, with other people's chats. Its path is told once."""
        yield Skipped("export inside a project")
        checkpoints = list(self._ledger.keep(location, fingerprint, Kind.EXPORT_ZIP))
        if checkpoints:
            notice = "%s is inside a project, so it was taken for test data. To have its chats, mine that path."
            logging.getLogger(__name__).warning(notice, location)
        yield from checkpoints

    def _file(self, file: File, path: str) -> Iterator[Item]:
        """Its checkpoint keeps the kind that a survey found, so that the next survey need not open it."""
        self._met.add(file.location)
        if file.suffix == ".zip" and self._ledger.kind(file) == Kind.EXPORT_ZIP:
            yield from self._leave_export(file.location, file.fingerprint)
            return
        kind = self._ledger.known_kind(file, Kind.PROJECT)
        if reason := reason_to_skip(file):
            yield Skipped(reason)
            if kind != Kind.PROJECT:
                yield from self._ledger.keep(file.location, file.fingerprint, kind)
        else:
            read = partial(documents.read_file, file, self._project, path)
            yield from self._ledger.unit(file.location, file.fingerprint, kind, read)

    def _deleted(self) -> Iterator[Item]:
        for location, kind, note in self._ledger.mined_under(self._root.location):
            if location not in self._met and documents.owns(self._project, note) and _is_gone(location):
                path = plain_name(location[len(self._root.location) :].replace(os.sep, "/").lstrip("/"))
                withdraw = partial(documents.withdraw_file, location, self._project, path)
                yield from self._ledger.unit(location, _DELETED, kind, withdraw, counted=False)


def _is_gone(location: str) -> bool:
    """A file that merely cannot be reached, or whose name was not valid Unicode, is not."""
    try:
        os.lstat(location)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError) and "\ufffd" not in location
    return False
