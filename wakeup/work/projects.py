"""Which project a folder belongs to."""

import os
import sqlite3

from palace.formats.signatures import main_checkout


def project_at(db: sqlite3.Connection, folder: str) -> str:
    """The nearest folder at or above `folder` that has events; else its repository's root; else the folder itself.

    The search stops at a repository's root and short of the home folder, so one project never borrows another's past.
    """
    start = here = main_checkout(folder.rstrip("/\\") or folder)
    home = os.path.expanduser("~")
    while True:
        if db.execute("SELECT 1 FROM events WHERE project = ? LIMIT 1", (here,)).fetchone():
            return here
        if os.path.exists(os.path.join(here, ".git")):
            return here
        here = os.path.dirname(here)
        if here in (home, os.path.dirname(here)):
            return start
