"""`init`: a new palace with a commented palace.toml and identity.txt. The user's own files are never changed."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from palace.formats.errors import PalaceError
from palace.formats.files import write_atomically
from palace.formats.home import PROJECT_FOLDER, PROJECT_MARK
from palace.formats.settings import IDENTITY_FILE, SETTINGS_FILE
from palace.formats.store.core import Store
from palace.formats.text import one_line
from palace.pipeline.upkeep.proposals import Proposal

_TEMPLATES = Path(__file__).parent / "templates"


@dataclass(frozen=True, slots=True, kw_only=True)
class Setup:
    written: list[str]
    kept: list[str]


def project_palace(project: Path) -> Path:
    """Where `--here` puts the palace."""
    folder = project.resolve() / PROJECT_FOLDER
    if folder.is_symlink():
        raise PalaceError(f"{folder} is a link; remove it to keep a palace in this project")
    return folder


def set_up(folder: Path, proposal: Proposal, *, here: bool = False) -> Setup:
    """Make the palace and whichever of its files are missing. With `here`, it is a project's own."""
    Store(folder, create=True).close()
    settings = _template(SETTINGS_FILE)
    for name, line in setting_lines(proposal).items():
        settings = settings.replace(f"#{name} = []", line)
    files = {SETTINGS_FILE: settings, IDENTITY_FILE: _template(IDENTITY_FILE)}
    if here:
        files[".gitignore"] = "# A palace holds private chats. Keep all of it out of the repository.\n*\n"
        (folder / PROJECT_MARK).unlink(missing_ok=True)  # it may be a link that came with a clone
        write_atomically(folder / PROJECT_MARK, os.fsencode(folder) + b"\n")
    missing = [name for name in files if not os.path.lexists(folder / name)]
    for name in missing:
        write_atomically(folder / name, files[name])
    return Setup(written=missing, kept=[name for name in files if name not in missing])


def setting_lines(proposal: Proposal) -> dict[str, str]:
    """The lines of palace.toml for what was found, by setting."""
    found = {"owner": proposal.owner, "people": proposal.people, "projects": proposal.projects}
    return {
        name: f"{name} = {json.dumps([one_line(value) for value in values], ensure_ascii=False)}"
        for name, values in found.items()
        if values
    }


def _template(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")
