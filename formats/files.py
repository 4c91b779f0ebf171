"""Reading files that people edit, and writing files that must never be seen half written."""

import json
import os
import stat
from pathlib import Path

from palace.formats.errors import PalaceError


def read_edited(path: Path) -> str | None:
    """The text of a file in any form of Unicode, or None if it does not exist.

    Every hook reads the settings, and loading a detector of older encodings would take longer than the hook does.
    """
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    try:
        return data.decode(json.detect_encoding(data)).replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise PalaceError(f"{path}: byte {error.start} is not valid text; save the file as UTF-8") from error


def write_atomically(path: Path, content: str | bytes, *, durable: bool = True) -> None:
    """Replace `path` in one step, keeping its mode and following a link. A new file is private to the user."""
    data = content.encode() if isinstance(content, str) else content
    if path.exists() and not path.is_file():
        path.write_bytes(data)  # a pipe or device cannot be replaced
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(
            os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), 0o600), "wb"
        ) as out:
            out.write(data)
            if durable:
                out.flush()
                os.fsync(out.fileno())
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
