"""A zip as a folder, read in place."""

import calendar
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO

from palace.importers.common import limits
from palace.importers.common.limits import Allowance, BadInput
from palace.importers.common.tree import File, Folder, is_litter, plain_name

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


@contextmanager
def opened_zip(file: File, allowance: Allowance) -> Iterator[Folder]:
    with ExitStack() as stack:
        stream = stack.enter_context(file.open())
        if file.folder.path is None:  # each seek in a packed stream would unpack it again from its start
            copy = stack.enter_context(SpooledTemporaryFile(32 * limits.MB))
            shutil.copyfileobj(stream, copy)
            stream = copy
        archive = stack.enter_context(_archive(stream))
        root = Folder(file.name.removesuffix(".zip"), file.location)
        for name, info in sorted(((_name(info), info) for info in archive.infolist()), key=lambda pair: pair[0]):
            parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
            if parts and not name.endswith(("/", "\\")) and not any(map(is_litter, parts)):
                _add(root, parts, info, archive, allowance)
        yield root


def member_names(file: File) -> list[str]:
    with file.open() as stream, _archive(stream) as archive:
        return archive.namelist()


def _archive(stream: IO[bytes]) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(stream)
    except zipfile.BadZipFile as error:
        raise BadInput("the zip is damaged or cut off; download it again") from error
    if len(archive.infolist()) > limits.ZIP_ENTRIES:
        raise BadInput(f"the zip holds over {limits.ZIP_ENTRIES:,} files, which is the limit")
    return archive


def _name(info: zipfile.ZipInfo) -> str:
    if not info.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # Slack writes UTF-8 names without the flag
            return plain_name(info.filename.encode("cp437").decode())
    return plain_name(info.filename)


def _add(root: Folder, parts: list[str], info: zipfile.ZipInfo, archive: zipfile.ZipFile, allowance: Allowance) -> None:
    if len(parts) > limits.FOLDER_DEPTH:
        raise BadInput(f"its folders nest over {limits.FOLDER_DEPTH} deep, which is the limit")
    folder = root
    for part in parts[:-1]:
        if part not in folder.folders:
            folder.folders[part] = Folder(part, f"{folder.location}/{part}", folder)
        folder = folder.folders[part]
    year, month, *rest = info.date_time
    modified = calendar.timegm((year, min(max(month, 1), 12), *rest))
    opener = partial(_open, archive, info, [allowance])
    name = parts[-1]
    folder.files[name] = File(name, f"{folder.location}/{name}", folder, info.file_size, modified, "", opener)


def _open(archive: zipfile.ZipFile, info: zipfile.ZipInfo, unpaid: list[Allowance]) -> IO[bytes]:
    """A member counts against the allowance once, however often it is opened."""
    if info.flag_bits & _ENCRYPTED:
        raise BadInput("it is encrypted; unpack the zip first")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack with no bound on memory
        raise BadInput("it is packed by a method other than deflate; unpack the zip first")
    if unpaid:
        unpaid[0].spend(info.file_size)
        unpaid.clear()
    return archive.open(info)
