"""Running a program that reads a prompt on stdin: the user's own command, or an assistant's command line."""

import os
import shlex
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from palace.formats.errors import PalaceError
from palace.formats.settings import Llm
from palace.formats.text import valid
from palace.pipeline.refine.llm.replies import Fault, NoReply, Reply, Usage, finished_reply, quoted


class Output(NamedTuple):
    code: int
    out: str
    err: str

    def last_words(self) -> str:
        """Programs log first and give their reason last."""
        return " ".join((self.err.strip() or self.out.strip()).splitlines()[-2:]) or "no reason given"


class Command:
    """Any program. The command is split into words as a shell would, but no shell runs it."""

    def __init__(self, command: str, settings: Llm) -> None:
        try:
            name, *arguments = shlex.split(command)
        except ValueError as error:
            raise PalaceError(f"The command must name a program and close its quotes: {command!r}") from error
        self._name = name
        self._command = [find_program(os.path.expanduser(name)), *arguments]
        self._timeout = settings.timeout

    @property
    def notice(self) -> str:
        return f"The text goes to the program {self._name}. Palace cannot limit what that sends on, runs or keeps."

    def ask(self, instructions: str, text: str, cap: int | None = None) -> Reply:
        output = run_program(self._command, f"{instructions}\n\n{text}\n", self._timeout)
        if output.code:
            message = f"{self._name} failed with exit code {output.code}: {quoted(output.last_words())}"
            raise NoReply(Fault.OTHER, message)
        return finished_reply(self._name, output.out, Usage())


def find_program(name: str) -> str:
    if path := shutil.which(name):
        return os.path.abspath(path)
    raise NoReply(Fault.NOT_INSTALLED, f"{name} is not installed, or is not on the PATH (which is shorter under cron)")


def run_program(
    command: Sequence[str],
    text: str,
    timeout: float,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> Output:
    """On a timeout or an interrupt, the program is stopped with its children."""
    name = Path(command[0]).name
    # The streams are nameless files, since a child that outlives the program would hold a pipe open.
    with TemporaryFile() as stdin, TemporaryFile() as out, TemporaryFile() as err:
        stdin.write(valid(text).encode())
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                command, stdin=stdin, stdout=out, stderr=err, cwd=folder, env=environment, start_new_session=True
            )
        except OSError as error:
            raise NoReply(Fault.NOT_INSTALLED, f"{name} could not be started: {error.strerror}") from error
        try:
            code = process.wait(timeout)
        except subprocess.TimeoutExpired as error:
            message = f"{name} gave no reply in {timeout:g} seconds, and was stopped. Raise llm.timeout in palace.toml"
            raise NoReply(Fault.TIMED_OUT, message) from error
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        out.seek(0)
        err.seek(0)
        return Output(code, out.read().decode(errors="replace"), err.read().decode(errors="replace"))
