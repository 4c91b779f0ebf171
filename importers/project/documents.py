"""A project's code and documents."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from palace.formats.ids import digest
from palace.formats.records import Conversation, Item, Message, Skipped
from palace.formats.times import to_datetime
from palace.importers.common.decoding import read_head, read_text
from palace.importers.common.limits import BadInput
from palace.importers.common.outcomes import ResumePoint, finished
from palace.importers.common.repository import wing_of
from palace.importers.common.tree import File, Folder
from palace.importers.project.files import reason_to_skip

SOURCE = "project"

_REMOTE = re.compile(r'\[remote "origin"\][^\[]{0,500}?\burl ?= ?(?:\w+://)?(?:[^@\s/]+@)?(\S+)')
_CONTAINERS = ("src", "lib", "source", "main", "java", "pkg", "packages", "internal")
"""Folders that say nothing of what they hold."""
_ROOM_DEPTH = 2
_SAMPLED_FILES = 8
_MOMENT = 0.001


class Project(NamedTuple):
    key: str
    root: str
    wing: str


def open_project(root: Folder, known_key: str) -> Project:
    if root.path is None:
        return Project(known_key or _key(root), "", root.name)
    return Project(known_key or _key(root), root.location, wing_of(root.location))


def _key(root: Folder) -> str:
    """What tells two projects of one name apart, and is the same for a copy: the remote, or else the first files."""
    with suppress(BadInput, OSError):
        config = root.folders[".git"].files.get("config") if ".git" in root.folders else None
        if config and (remote := _REMOTE.search(read_text(config) or "")):
            return digest(remote[1].removesuffix(".git").replace(":", "/"), size=6)
    sample: list[object] = [root.name]
    folders = [root]
    for folder in folders:
        for file in folder.files.values():
            if len(sample) <= _SAMPLED_FILES and not file.name.startswith(".") and not reason_to_skip(file):
                with suppress(BadInput, OSError):
                    sample.append((file.name, read_head(file)))
        if len(sample) <= _SAMPLED_FILES:
            folders += [inner for name, inner in folder.folders.items() if name[0] != "." and not inner.linked]
    return digest(*sample, size=6)


def read_file(file: File, project: Project, path: str, cursor: ResumePoint) -> Iterator[Item]:
    """`path` leads from the project's root to the file."""
    text = read_text(file)
    if text is None or "\0" in text:
        yield Skipped("binary file")
    elif text.lstrip().startswith("-----BEGIN") and "PRIVATE KEY" in text[:200]:
        yield Skipped("key file")
    elif file.suffix in ("", ".txt", ".bak") and text.lstrip().startswith(('{"', "[{")):
        yield Skipped("data file")
    elif text.strip():
        yield from finished(_document(file.location, project, path, text, _stamp(project, cursor, file.modified)))
    elif owns(project, cursor.text):
        yield from withdraw_file(file.location, project, path, cursor)


def withdraw_file(location: str, project: Project, path: str, cursor: ResumePoint) -> Iterator[Item]:
    """Supersede a file that was deleted or emptied. Its text stays in the record."""
    yield _document(location, project, path, "", _stamp(project, cursor, 0))


def owns(project: Project, note: str) -> bool:
    """Whether this project's file left that note, which holds the project's key and the file's last stamp."""
    return note.startswith(f"{project.key} ")


def _stamp(project: Project, cursor: ResumePoint, modified: float) -> float:
    """What lies at a path now is newer than what lay there before, even if it was put back with an old date."""
    last = float(cursor.text.partition(" ")[2]) if owns(project, cursor.text) else 0.0
    stamp = max(modified, last + _MOMENT)
    cursor.text = f"{project.key} {stamp}"
    return stamp


def _document(location: str, project: Project, path: str, text: str, stamp: float) -> Conversation:
    folders = [name.lstrip(".") for name in path.split("/")[:-1]]
    named = [name for name in folders if name.lower() not in (*_CONTAINERS, project.wing.lower())]
    return Conversation(
        SOURCE,
        f"{project.key}/{path}",
        path,
        [Message("text", "document", "", text, None, 0, superseded=not text)],
        to_datetime(stamp),
        "document",
        project=project.root,
        wing=project.wing,
        room="/".join(named[:_ROOM_DEPTH] or folders[:1]) or "general",
        origin=location,
    )
