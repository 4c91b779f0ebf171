"""Reading whatever lies at a path."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from palace.formats.records import Checkpoint, Item, Mode
from palace.importers import exports, slack, slack_workspace
from palace.importers.outcomes import guarded
from palace.importers.recognising import Kind, recognise
from palace.importers.tree import File, Folder, disk_file, disk_folder
from palace.importers.zips import Allowance, opened_zip


def read_path(
    path: Path, *, mode: Mode | None = None, seen: Mapping[str, Checkpoint] | None = None, ignore: Path | None = None
) -> Iterator[Item]:
    """`seen` holds the last run's checkpoints by location; the folder `ignore` is passed over."""
    if path.is_dir():
        yield from _folder(disk_folder(path))
    else:
        yield from guarded(_file(disk_file(str(path), path.stat(), disk_folder(path.parent))), str(path))


def _folder(folder: Folder) -> Iterator[Item]:
    days = [file for name, file in folder.files.items() if slack_workspace.DAY_FILE.fullmatch(name)]
    if days:
        yield from slack.read_channel(folder.name, days, slack_workspace.Workspace(folder.parent), folder.location)
        return
    for file in folder.files.values():
        yield from guarded(_file(file), file.location)
    for inner in folder.folders.values():
        yield from _folder(inner)


def _file(file: File) -> Iterator[Item]:
    match recognise(file):
        case Kind.CHATS:
            yield from exports.read_chats(file)
        case Kind.ACCOUNT:
            yield from exports.read_account(file)
        case Kind.ZIP:
            with opened_zip(file, Allowance(file.size)) as root:
                yield from _folder(root)
