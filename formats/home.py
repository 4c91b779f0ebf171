"""Where the palace and the shared downloads live."""

import os
from pathlib import Path

PROJECT_FOLDER = ".palace"
PROJECT_MARK = "here"
"""`init --here` writes the folder's own path into this file, so a `.palace` that came with a clone is not used."""


def find_palace(given: str | os.PathLike[str] | None = None, cwd: str | None = None) -> Path:
    """The folder given, else `$PALACE_HOME`, else the project's own palace, else the user's data folder."""
    chosen = given or os.environ.get("PALACE_HOME")
    if chosen:
        return Path(chosen).expanduser().resolve()
    start = Path(cwd or os.getcwd()).resolve()
    for folder in (start, *start.parents):
        if _made_here(folder / PROJECT_FOLDER):
            return folder / PROJECT_FOLDER
    import platformdirs  # deferred: hooks are usually given their folder

    return platformdirs.user_data_path("palace", appauthor=False)


def _made_here(folder: Path) -> bool:
    try:
        return (folder / PROJECT_MARK).read_bytes().strip() == os.fsencode(folder)
    except OSError:
        return False


def download_folder() -> Path:
    """The user's cache folder, shared by all of their palaces."""
    import platformdirs  # deferred: start-up time

    return platformdirs.user_cache_path("palace", appauthor=False)
