"""Which repository a folder lies in. Hooks use this, so it stays light."""

import os


def repository_root(folder: str) -> str:
    """The nearest folder at or above `folder` that holds `.git`, short of the home folder; else `folder` itself."""
    start = here = folder.rstrip("/\\") or folder
    while here not in (os.path.expanduser("~"), os.path.dirname(here)):
        if os.path.exists(os.path.join(here, ".git")):
            return here
        here = os.path.dirname(here)
    return start
