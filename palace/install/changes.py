"""Changing another program's settings files: planned first, backed up, and written in one step."""

import json
import re
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from palace.formats.errors import PalaceError
from palace.formats.files import read_edited, write_atomically

Table = dict[str, Any]


class Change(NamedTuple):
    path: Path
    before: str | None
    after: str | None
    """None where there is no file."""

    @property
    def action(self) -> str:
        if self.before == self.after:
            return "keep"
        return "create" if self.before is None else "remove" if self.after is None else "update"


def read_table(path: Path) -> Table:
    """A JSON settings file. One that is missing or blank is empty."""
    try:
        table = json.loads((read_edited(path) or "").strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise PalaceError(f"{path} is not valid JSON ({error}). Mend it and try again; nothing was changed") from error
    if not isinstance(table, dict):
        raise PalaceError(f"{path} should hold a JSON object. Mend it and try again; nothing was changed")
    return table


def plan_edit(path: Path, edit: Callable[[Table], None]) -> Change:
    """The file after `edit`, with its own indentation. A file that the edit leaves empty is removed."""
    before, table = read_edited(path), read_table(path)
    original = json.dumps(table)
    try:
        edit(table)
    except (AttributeError, TypeError) as error:
        raise PalaceError(f"{path}: its hooks or servers are not laid out as expected; nothing was changed") from error
    if json.dumps(table) == original:
        return Change(path, before, before)
    indent = re.search(r'\n([ \t]+)"', before or "")
    text = json.dumps(table, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    return Change(path, before, text.encode(errors="backslashreplace").decode() if table or path.is_symlink() else None)


def apply_change(change: Change) -> Path | None:
    """Returns where the file as it was is kept. A file is removed only when all that it held was ours."""
    if change.action == "keep":
        return None
    if change.after is None:
        change.path.unlink()
        return None
    backup = None if change.before is None else _back_up(change.path)
    change.path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(change.path, change.after)
    return backup


def _back_up(path: Path) -> Path:
    """An earlier backup is never overwritten, and the same content is not kept twice."""
    data = path.read_bytes()
    names = (path.with_name(f"{path.name}.palace-backup{f'-{n}' if n > 1 else ''}") for n in count(1))
    backup = next(name for name in names if not name.exists() or name.read_bytes() == data)
    write_atomically(backup, data)
    return backup
