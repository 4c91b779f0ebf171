"""The nightly job, and how each platform's scheduler is told of it where there is no cron."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from palace.install.commands import palace_command, powershell_quoted

HOUR, MINUTE = 3, 15
REFINERS = ("claude", "codex", "gemini")
"""The clients that consolidation may run, to refine."""

_SYSTEM_FOLDERS = ("/usr/local/bin", "/usr/bin", "/bin")
_CARRIED = (
    *("PALACE_MODEL", "TIKTOKEN_CACHE_DIR", "TZ", "XDG_CACHE_HOME"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"),
)
"""A scheduler reads no shell profile. These say where things are and what day it is, and none of them is a secret."""


class Job(NamedTuple):
    steps: list[list[str]]
    env: dict[str, str]

    def script(self) -> str:
        """Each step runs even if one before it fails, so one bad export does not leave the wake-up file stale."""
        exported = " ".join(f"{name}={shlex.quote(value)}" for name, value in self.env.items())
        return "; ".join([f"export {exported}", *map(shlex.join, self.steps)])

    def output(self, palace: Path) -> Path | None:
        """Where it writes the wake-up file of this palace."""
        files = (dict(pairwise(step)).get("--output") for step in self.steps if str(palace) in step)
        return next((Path(file) for file in files if file), None)


def nightly_job(palace: Path, output: Path) -> Job:
    """The PATH holds only what is needed, since cron limits the length of a line. Some clients need Node."""
    program = palace_command(palace)
    found = {Path(path).parent for name in (*REFINERS, "node") if (path := shutil.which(name))}
    needed = [folder for folder in os.get_exec_path() if os.path.isabs(folder) and Path(folder) in found]
    env = {"PATH": ":".join(dict.fromkeys([*needed, *_SYSTEM_FOLDERS]))}
    steps = [
        ["mine", "--quiet", "--allow-empty"],
        ["consolidate", "--deep-if-dirty", "--quiet"],
        ["wake-up", "--output", str(output), "--allow-empty"],
    ]
    return Job([program + step for step in steps], env | {n: os.environ[n] for n in _CARRIED if os.environ.get(n)})


def without_cron(job: Job) -> tuple[str, str]:
    """What to tell this platform's own scheduler, and how."""
    return {"win32": _scheduled_task, "darwin": _launch_agent}.get(sys.platform, _systemd_timer)(job)


def _scheduled_task(job: Job) -> tuple[str, str]:
    """A task has the user's own PATH and variables."""
    actions = ",\n".join(
        f"  (New-ScheduledTaskAction -Execute {powershell_quoted(program)}"
        f" -Argument {powershell_quoted(subprocess.list2cmdline(args))})"
        for program, *args in job.steps
    )
    text = (
        f"$steps = @(\n{actions}\n)\n"
        f"$trigger = New-ScheduledTaskTrigger -Daily -At {HOUR:02}:{MINUTE:02}\n"
        "$settings = New-ScheduledTaskSettingsSet -StartWhenAvailable\n"
        "Register-ScheduledTask -TaskName palace -Action $steps -Trigger $trigger -Settings $settings -Force\n"
    )
    return text, "Run this in PowerShell. To undo it: Unregister-ScheduledTask -TaskName palace"


def _launch_agent(job: Job) -> tuple[str, str]:
    agent = {
        "Label": "palace.nightly",
        "ProgramArguments": ["/bin/sh", "-c", job.script()],
        "StartCalendarInterval": {"Hour": HOUR, "Minute": MINUTE},
    }
    path = "~/Library/LaunchAgents/palace.nightly.plist"
    return plistlib.dumps(agent).decode(), f"Save this as {path}, then run: launchctl load {path}"


def _systemd_timer(job: Job) -> tuple[str, str]:
    def quoted(word: str) -> str:
        return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'

    env = " ".join(quoted(f"{name}={value}") for name, value in job.env.items())
    steps = "".join(f"ExecStart=-{' '.join(quoted(w.replace('$', '$$')) for w in step)}\n" for step in job.steps)
    text = (
        f"# palace.service\n[Service]\nType=oneshot\nEnvironment={env}\n{steps}\n"
        f"# palace.timer\n[Timer]\nOnCalendar={HOUR:02}:{MINUTE:02}\nPersistent=true\n\n"
        "[Install]\nWantedBy=timers.target\n"
    )
    return text, "Save these two files in ~/.config/systemd/user, then run: systemctl --user enable --now palace.timer"
