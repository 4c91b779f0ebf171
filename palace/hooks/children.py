"""Starting the processes that do what is too slow for a hook."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen

_WINDOWS_DETACHED = 0x208  # DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP


def python_command(module: str) -> list[str]:
    """`-P` keeps the files of the project at hand from being imported in place of ours."""
    return [sys.executable, "-P", "-m", module]


def start_detached(module: str, args: list[str], *, stdin: int | None = None, piped: bool = False) -> "Popen[bytes]":
    """The child shares no pipe or process group with the assistant, which neither waits for it nor kills it."""
    import subprocess  # deferred: start-up time

    return subprocess.Popen(
        python_command(module) + args,
        stdin=subprocess.DEVNULL if stdin is None else stdin,
        stdout=subprocess.PIPE if piped else subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_WINDOWS_DETACHED if os.name == "nt" else 0,
    )
