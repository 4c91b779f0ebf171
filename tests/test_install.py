"""`palace install claude-code`, against a home and a project of the test's own."""

import json
import shlex
from pathlib import Path

import pytest

from palace.hooks.faults import log_fault
from palace.install.claude_code import EVENTS
from palace.install.health import hook_checks

THEIRS = {
    "model": "模型",
    "permissions": {"allow": ["Bash(ls)"]},
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "mempalace-hook stop"}]}], "Notification": []},
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    folder = tmp_path / "my project"
    (folder / ".git").mkdir(parents=True)
    (folder / "src").mkdir()
    monkeypatch.chdir(folder / "src")
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    return folder


@pytest.fixture
def settings():
    path = Path.home() / ".claude/settings.json"
    path.parent.mkdir()
    path.write_text(json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n", encoding="utf-8")
    return path


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_merges_backs_up_runs_twice_and_comes_out_again(cli, settings, tmp_path):
    palace, original = tmp_path / "Jo's palace $HOME", settings.read_bytes()
    servers = Path.home() / ".claude.json"
    servers.write_text('{"mcpServers": {"other": {"command": "x"}}, "history": "\\ud83d"}')
    assert cli("--palace", palace, "install", "claude-code").code == 0
    merged = json.loads(settings.read_bytes())
    assert merged["permissions"] == THEIRS["permissions"] and merged["hooks"]["Stop"][0] == THEIRS["hooks"]["Stop"][0]
    for event in EVENTS:
        command = shlex.split(merged["hooks"][event][-1]["hooks"][0]["command"])
        assert Path(command[0]).is_absolute() and command[-2:] == ["--palace", str(palace)]
    assert json.loads(servers.read_bytes())["mcpServers"]["palace"]["args"][-3:] == ["--palace", str(palace), "mcp"]
    assert "$ARGUMENTS" in (settings.parent / "commands/palace.md").read_text()
    installed = files(Path.home())
    again = cli("--palace", palace, "install", "claude-code", "--json").json()
    assert {change["action"] for change in again} == {"keep"} and files(Path.home()) == installed
    assert cli("uninstall", "claude-code").code == 0
    assert settings.read_bytes() == original == settings.with_name("settings.json.palace-backup").read_bytes()
    assert json.loads(servers.read_bytes()) == {"mcpServers": {"other": {"command": "x"}}, "history": "\ud83d"}
    assert not (settings.parent / "commands/palace.md").exists() and (palace / "palace.db").exists()


def test_a_dry_run_shows_the_change_and_makes_none(cli, settings, tmp_path):
    before = files(tmp_path)
    out = cli("install", "claude-code", "--dry-run").out
    assert f"Would update {settings}" in out and "SessionStart" in out and files(tmp_path) == before


def test_project_scope_writes_at_the_repository_root_and_leaves_nothing_behind(cli, project):
    cli("install", "claude-code", "--scope", "project")
    made = {path.relative_to(project).as_posix() for path in files(project)}
    assert made == {".claude/settings.json", ".claude/commands/palace.md", ".mcp.json"} and not files(Path.home())
    cli("uninstall", "claude-code", "--scope", "project")
    assert not files(project)


def test_another_palace_takes_the_place_of_the_first(cli, settings, tmp_path):
    cli("install", "claude-code")
    cli("--palace", tmp_path / "second", "install", "claude-code")
    (group,) = json.loads(settings.read_bytes())["hooks"]["SessionStart"]
    assert group["hooks"][0]["command"].endswith("second")


@pytest.mark.parametrize("text", ['{"mcpServers": {', "[]", '{"mcpServers": []}'])
def test_one_bad_file_stops_it_all(cli, settings, text):
    (Path.home() / ".claude.json").write_text(text)
    before = files(Path.home())
    result = cli("install", "claude-code")
    assert result.code == 1 and ".claude.json" in result.err and files(Path.home()) == before


def test_the_users_own_command_is_left_alone(cli, settings):
    own = settings.parent / "commands/palace.md"
    own.parent.mkdir()
    own.write_text("mine")
    assert "left alone" in cli("install", "claude-code").err
    cli("uninstall", "claude-code")
    assert own.read_text() == "mine"


def test_the_checks_name_what_is_wrong(cli, settings, home, project):
    assert "not installed" in hook_checks(home, project)[0].detail
    cli("install", "claude-code")
    assert [check.state for check in hook_checks(home, project)] == ["ok", "ok"]
    assert "another palace" in hook_checks(project, project)[0].detail
    table = json.loads(settings.read_bytes())
    del table["hooks"]["PreCompact"]
    table["hooks"]["SessionEnd"][0]["hooks"][0]["command"] = "/moved/palace-hook"
    settings.write_text(json.dumps(table))
    log_fault(home, "Stop", "disk full")
    hooks, faults = hook_checks(home, project)
    assert hooks.state == "fault" and "no PreCompact hook" in hooks.detail and "/moved/palace-hook" in hooks.detail
    assert faults.state == "warning" and "disk full" in faults.detail
    cli("install", "claude-code")
    assert hook_checks(home, project)[0].state == "ok"
