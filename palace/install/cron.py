"""The nightly job as one line of the user's crontab. The user has one such line, and each project may have its own."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from palace.formats.errors import PalaceError
from palace.formats.ids import digest
from palace.install.changes import FileChange
from palace.install.nightly import HOUR, MINUTE, Job

CRONTAB = Path("crontab")
"""What a change calls it. It is read and written only through the program of that name."""

_SCHEDULE = r"\s*(@\w+|(?:\S+\s+){4}\S+)\s+(.*)"
_MOST_BYTES = 990
"""Debian's cron refuses a longer command."""


def has_cron() -> bool:
    return shutil.which("crontab") is not None


def read_crontab() -> str:
    """A crontab that could not be read must never be taken for an empty one, since it would be overwritten."""
    done = _crontab("-l")
    error = os.fsdecode(done.stderr).strip()
    if done.returncode and not (done.returncode == 1 and re.search(r"(?i)^\Z|no crontab|no such file", error)):
        raise PalaceError(f"`crontab -l` failed: {error or done.returncode}. Nothing was changed")
    return "" if done.returncode else os.fsdecode(done.stdout)


def write_crontab(change: FileChange) -> None:
    if change.action != "keep" and (done := _crontab("-", os.fsencode(change.after or ""))).returncode:
        raise PalaceError(f"`crontab` refused the change: {os.fsdecode(done.stderr).strip()}")


def plan_job(crontab: str, project: Path | None, job: Job | None) -> FileChange:
    """With no job, the line is taken out. A line that is there already keeps its place and its time."""
    lines = re.findall(r".*\n|.+", crontab)
    ours = [at for at, line in enumerate(lines) if _job_in(line, project)]
    kept = [line for at, line in enumerate(lines) if at not in ours]
    if job:
        command = job.script().replace("%", r"\%") + _mark(project)
        if "\n" in command or len(os.fsencode(command)) > _MOST_BYTES:
            raise PalaceError("cron cannot take these paths: they are too long, or hold a line break")
        found = _job_in(lines[ours[0]], project) if ours else None
        kept = [line.removesuffix("\n") + "\n" for line in kept]
        kept.insert(ours[0] if ours else len(kept), f"{found[1] if found else f'{MINUTE} {HOUR} * * *'} {command}\n")
    return FileChange(CRONTAB, crontab, "".join(kept))


def installed_job(crontab: str, project: Path | None) -> Job | None:
    """The reverse of `plan_job`, as far as the user's edits allow."""
    if not (found := next(filter(None, (_job_in(line, project) for line in crontab.split("\n"))), None)):
        return None
    words = shlex.shlex(found[2].replace(r"\%", "%"), posix=True, punctuation_chars=";")
    words.whitespace_split = True
    try:
        commands = [command.split("\0") for command in "\0".join(words).split("\0;\0")]
    except ValueError:
        return Job([], {})
    env = {word.partition("=")[0]: word.partition("=")[2] for c in commands if c[0] == "export" for word in c[1:]}
    return Job([command for command in commands if command[0] != "export"], env)


def _job_in(line: str, project: Path | None) -> re.Match[str] | None:
    """A line that the user has commented out is theirs."""
    line = line.strip()
    return re.match(_SCHEDULE, line) if line.endswith(_mark(project)) and not line.startswith("#") else None


def _mark(project: Path | None) -> str:
    return " # palace install cron" + (f", project {digest(str(project), size=4)}" if project else "")


def _crontab(argument: str, data: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(["crontab", argument], input=data, capture_output=True, env=os.environ | {"LC_ALL": "C"})
