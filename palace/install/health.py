"""Whether palace is installed in each client and in cron, and is working there, for `palace doctor`."""

import shutil
import time
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path

from palace.formats.errors import PalaceError
from palace.formats.files import read_edited
from palace.formats.health import Check
from palace.formats.times import DAY
from palace.hooks.clients import CLAUDE_CODE
from palace.hooks.faults import fault_log, recent_faults
from palace.importers.common.repository import repository_root
from palace.install import cron, json_text
from palace.install.changes import ConfigPart, naming
from palace.install.clients import CLIENTS
from palace.install.nightly import REFINERS
from palace.install.plugin import enabled_in

_RECENT_DAYS = 7


def hook_checks(palace: Path, cwd: Path) -> list[Check]:
    """What is in the user's settings and in the project's, then the faults of the last week."""
    root = Path(repository_root(str(cwd)))
    projects = [None] if root == Path.home() else [None, root]
    found = {
        (name, project): check
        for name, client in CLIENTS.items()
        for project in (projects if client.has_project_scope else [None])
        if (check := _client_check(palace, name, project))
    }
    checks = [*found.values(), *_plugin_checks(root, any(name == CLAUDE_CODE for name, _ in found))]
    absent = Check("hooks", "ok", f"not installed; to use them: palace install {'|'.join(CLIENTS)}")
    return [*(checks or [absent]), *_cron_checks(palace, projects), _fault_check(palace)]


def _client_check(palace: Path, name: str, project: Path | None) -> Check | None:
    """The check for Claude Code is called `hooks`, which scripts may rely on."""
    label, remedy = "hooks" if name == CLAUDE_CODE else name, _install(name, project)
    parts = CLIENTS[name].parts(project)
    commands: dict[str, list[str]] = {}
    places: dict[str, None] = {}
    try:
        for part in parts:
            with naming(part.path):
                # A file that does not mention palace is none of our business, even if it is broken.
                mentioned = part.path.is_file() and b"palace" in part.path.read_bytes().replace(b"\0", b"")
                own = part.commands((read_edited(part.path) or "") if mentioned else "")
            commands |= own
            places |= {str(part.path): None} if any(own.values()) else {}
        if not places:
            return None
        switches = [switch for part in parts for switch in _switched_off(part)]
        untrusted = name == "codex" and not _codex_trusts(parts[0].path)
    except (PalaceError, OSError) as error:
        return Check(label, "fault", str(error), f"Mend the file, then: {remedy}")
    where = " and ".join(places)
    if [what for what in commands if commands[what]] == ["MCP server"] and len(commands) > 1:
        missing = Check(label, "warning", f"{where} has the MCP server but no hooks", remedy)
        return _command_check(palace, label, where, [commands["MCP server"]], remedy) or missing
    if lacking := [f"no {what}" for what, command in commands.items() if not command]:
        return Check(label, "fault", f"{where}: {'; '.join(lacking + _unrunnable(commands.values()))}", remedy)
    if switches:
        return Check(label, "fault", f"{where}: {'; '.join(dict.fromkeys(switches))}", "Take that setting out")
    if check := _command_check(palace, label, where, commands.values(), remedy):
        return check
    if untrusted:
        return Check(label, "warning", f"installed in {where}, but the hooks are not trusted yet", CLIENTS[name].advice)
    return Check(label, "ok", f"installed in {where}")


def _command_check(palace: Path, label: str, where: str, commands: Iterable[list[str]], remedy: str) -> Check | None:
    commands = list(commands)
    if problems := _unrunnable(commands):
        return Check(label, "fault", f"{where}: {'; '.join(problems)}", remedy)
    if others := {Path(c[c.index("--palace") + 1]) for c in commands if "--palace" in c[:-1]} - {palace}:
        return Check(label, "warning", f"{where} uses another palace, {min(others)}", f"To use this: {remedy}")
    return None


def _unrunnable(commands: Iterable[list[str]]) -> list[str]:
    return sorted({f"{command[0]} cannot be run" for command in commands if command and not shutil.which(command[0])})


def _switched_off(part: ConfigPart) -> Iterator[str]:
    """The settings by which Claude Code, Gemini CLI and Codex run no hooks at all."""
    with naming(part.path):
        if part.path.name == "settings.json":
            settings = json_text.load(read_edited(part.path) or "")
            if settings.get("disableAllHooks"):
                yield "disableAllHooks is set"
            if settings.get("hooksConfig", {}).get("enabled") is False:
                yield "hooksConfig.enabled is false"
        elif part.path.name == "config.toml":
            features = tomllib.loads(read_edited(part.path) or "").get("features", {})
            if features.get("hooks") is False:
                yield "features.hooks is false"


def _codex_trusts(hooks: Path) -> bool:
    """Codex notes each hook that the user has trusted in the user's config.toml, under the path of its file."""
    config = CLIENTS["codex"].parts(None)[-1].path
    with naming(config):
        noted = tomllib.loads(read_edited(config) or "").get("hooks", {}).get("state", {})
        return any(key.startswith((str(hooks), str(hooks.resolve()))) for key in noted)


def _plugin_checks(project: Path, also_installed: bool) -> Iterator[Check]:
    if not (settings := enabled_in(project)):
        return
    if also_installed:
        detail = f"enabled in {settings} as well; its hooks give way, but its tools are listed twice"
        yield Check("plugin", "warning", detail, "Disable the plugin, or: palace uninstall claude-code")
    elif problems := _unrunnable([["palace"], ["palace-hook"]]):
        yield Check("plugin", "fault", "; ".join(problems), "Put palace on the PATH that Claude Code starts with")
    else:
        yield Check("plugin", "ok", f"enabled in {settings}")


def _cron_checks(palace: Path, projects: Iterable[Path | None]) -> Iterator[Check]:
    try:
        crontab = cron.read_crontab() if cron.has_cron() else ""
    except (PalaceError, OSError):
        return  # A user who may not use cron has no job in it.
    for project in projects:
        if not (job := cron.installed_job(crontab, project)):
            continue
        remedy = _install("cron", project)
        lost = [name for name in REFINERS if shutil.which(name) and not shutil.which(name, path=job.env.get("PATH"))]
        if not job.steps:
            yield Check("cron", "fault", "the nightly job's line cannot be read", remedy)
        elif check := _command_check(palace, "cron", "the nightly job", job.steps, remedy):
            yield check
        elif lost:
            yield Check("cron", "warning", f"the nightly job's PATH does not lead to {', '.join(lost)}", remedy)
        else:
            yield Check("cron", "ok", "the nightly job is in your crontab")


def _install(name: str, project: Path | None) -> str:
    return f"palace install {name} --scope {'project' if project else 'user'}"


def _fault_check(palace: Path) -> Check:
    faults = recent_faults(palace, time.time() - _RECENT_DAYS * DAY)
    if not faults:
        return Check("hook faults", "ok", f"none in the last {_RECENT_DAYS} days")
    detail = f"{len(faults)} in the last {_RECENT_DAYS} days; the latest: {faults[-1]}"
    return Check(
        "hook faults", "warning", detail, f"Mend the causes named in {fault_log(palace)}, then delete that file"
    )
