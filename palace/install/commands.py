"""The commands that clients run, and how they are written for a client that takes one string."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

from palace.hooks.children import python_command
from palace.hooks.clients import CLAUDE_CODE

_PLAIN = r"[A-Za-z0-9_./:-]+"


def palace_command(palace: Path) -> list[str]:
    return [*_program("palace", "palace"), "--palace", str(palace)]


def hook_command(palace: Path, client: str) -> list[str]:
    named = [] if client == CLAUDE_CODE else ["--client", client]
    return [*_program("palace-hook", "palace.hooks"), *named, "--palace", str(palace)]


def is_windows() -> bool:
    return sys.platform == "win32"


def joined(command: list[str]) -> str:
    """One program and its arguments, with nothing else for a shell to do.

    On Windows, plain words with forward slashes suit every shell. Others are quoted for PowerShell, which clients use.
    """
    if not is_windows():
        return shlex.join(command)
    words = [word.replace("\\", "/") for word in command]
    if all(re.fullmatch(_PLAIN, word) for word in words):
        return " ".join(words)
    return " ".join(["&", *(word if re.fullmatch(_PLAIN, word) else powershell_quoted(word) for word in words)])


def split(line: str) -> list[str]:
    """The reverse of `joined`."""
    if not line.startswith("& "):
        return shlex.split(line)
    words = re.findall(r"'((?:[^']|'')*)'|(\S+)", line[2:])
    return [plain or re.sub(r"(['‘’])\1", r"\1", quoted) for quoted, plain in words]


def powershell_quoted(word: str) -> str:
    """PowerShell takes curly quotes for quotes too."""
    return "'" + re.sub("['‘’]", r"\g<0>\g<0>", word) + "'"


def _program(script: str, module: str) -> list[str]:
    """An absolute command, since an assistant's PATH is not the shell's."""
    folders = [os.path.dirname(sys.executable), sysconfig.get_path("scripts")]
    found = shutil.which(script, path=os.pathsep.join(folders))
    return [os.path.abspath(found)] if found else python_command(module)
