"""Whether the hooks are installed and working, for `palace doctor`."""

import shlex
import shutil
import time
from pathlib import Path

from palace.formats.errors import PalaceError
from palace.formats.health import Check
from palace.formats.times import DAY
from palace.hooks.faults import fault_log, recent_faults
from palace.importers.repository import repository_root
from palace.install.changes import read_table
from palace.install.claude_code import EVENTS, SERVER, Files, Scope, our_hooks, scope_files

_RECENT_DAYS = 7


def hook_checks(palace: Path, cwd: Path) -> list[Check]:
    """The hooks in the user's settings and in the project's, then the faults of the last week."""
    project = Path(repository_root(str(cwd)))
    scopes: tuple[Scope, ...] = ("user",) if project == Path.home() else ("user", "project")
    found = [check for scope in scopes if (check := _scope_check(palace, scope, scope_files(scope, project)))]
    absent = Check("hooks", "ok", "not installed; to use them: palace install claude-code")
    return [*(found or [absent]), _fault_check(palace)]


def _scope_check(palace: Path, scope: Scope, files: Files) -> Check | None:
    remedy = f"palace install claude-code --scope {scope}"
    try:
        settings = read_table(files.settings)
        commands = {event: [hook["command"] for hook in our_hooks(settings, event)] for event in EVENTS}
        if not any(commands.values()):
            return None
        server = read_table(files.servers).get("mcpServers", {}).get(SERVER, {})
        programs = [shlex.split(command) for command in {c for listed in commands.values() for c in listed}]
        programs += [[server["command"], *server.get("args", [])]] if server else []
    except (PalaceError, OSError) as error:
        return Check("hooks", "fault", str(error), f"Mend the file, then: {remedy}")
    except (AttributeError, KeyError, TypeError, ValueError):
        return Check("hooks", "fault", f"{files.settings} is not laid out as Claude Code expects", "Mend the file")
    problems = [f"no {event} hook" for event, listed in commands.items() if not listed]
    problems += [f"{program[0]} cannot be run" for program in programs if not shutil.which(program[0])]
    problems += [] if server else [f"no MCP server in {files.servers}"]
    problems += ["disableAllHooks is set"] if settings.get("disableAllHooks") else []
    if problems:
        return Check("hooks", "fault", f"{files.settings}: {'; '.join(dict.fromkeys(problems))}", remedy)
    if others := {p[p.index("--palace") + 1] for p in programs if "--palace" in p[:-1]} - {str(palace)}:
        return Check(
            "hooks", "warning", f"{files.settings} uses another palace, {min(others)}", f"To use this: {remedy}"
        )
    return Check("hooks", "ok", f"installed in {files.settings}")


def _fault_check(palace: Path) -> Check:
    faults = recent_faults(palace, time.time() - _RECENT_DAYS * DAY)
    if not faults:
        return Check("hook faults", "ok", f"none in the last {_RECENT_DAYS} days")
    detail = f"{len(faults)} in the last {_RECENT_DAYS} days; the latest: {faults[-1]}"
    return Check(
        "hook faults", "warning", detail, f"Mend the causes named in {fault_log(palace)}, then delete that file"
    )
