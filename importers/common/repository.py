"""The repository that a working directory belongs to, and its wing. Hooks use this, so it imports little."""

import os
import re

_HOME = re.compile(r"(?:[A-Za-z]:)?(?:/(?:home|Users)/[^/]+|/root|/tmp|/private/tmp|~)?")
_WORKTREES = "/.claude/worktrees/"


def repository_root(cwd: str) -> str:
    """The nearest folder at or above `cwd` that has `.git`, short of the home folder; else `cwd` itself."""
    folder = cwd
    while os.path.isabs(folder) and wing_of(folder):
        if os.path.exists(os.path.join(folder, ".git")):
            return folder
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            break
    return cwd


def wing_of(root: str) -> str:
    """The repository's name, which its worktrees share. Empty for a home folder and the like."""
    path = (_main_checkout(root) or root).replace("\\", "/").partition(_WORKTREES)[0].rstrip("/")
    return "" if _HOME.fullmatch(path) or root == os.path.expanduser("~") else path.rpartition("/")[2]


def _main_checkout(root: str) -> str:
    link = os.path.join(root, ".git")
    try:
        if not os.path.isfile(link):
            return ""
        with open(link, encoding="utf-8", errors="replace") as stream:
            main, found, _ = stream.read(4096).removeprefix("gitdir: ").partition("/.git/worktrees/")
    except OSError:
        return ""
    return os.path.normpath(os.path.join(root, main)) if found else ""
