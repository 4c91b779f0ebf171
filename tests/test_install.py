"""`palace install`, against a home and a project of the test's own."""

import json
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import settings as budget
from hypothesis import strategies as st
from support import ROOT

from palace.hooks.clients import EVENTS
from palace.hooks.faults import log_fault
from palace.install import commands, json_text
from palace.install.clients import CLIENTS
from palace.install.health import hook_checks
from palace.install.plugin import plugin_files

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
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))  # It leads to no real crontab.
    for name in (
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "GEMINI_CLI_HOME",
        "DSH_HOME",
        "XDG_CONFIG_HOME",
        "APPDATA",
        "LOCALAPPDATA",
    ):
        monkeypatch.delenv(name, raising=False)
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
    for event in EVENTS["claude-code"]:
        hook = merged["hooks"][event][-1]["hooks"][0]
        assert Path(hook["command"]).is_absolute() and hook["args"][-2:] == ["--palace", str(palace)]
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
    assert group["hooks"][0]["args"][-1].endswith("second")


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


WRITTEN = {
    "claude-code": {".claude/settings.json": '{"hooks": {}, "env": {"A": "b"}}', ".claude.json": '{"mcpServers": {}}'},
    "codex": {
        ".codex/config.toml": '# mine\nmodel = "x"  # note\n\n[mcp_servers.a]\ncommand = "a"\n\n# next\n[tui]\nb = 1\n',
        ".codex/hooks.json": '{\n\t"hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}\n}\n',
    },
    "gemini": {".gemini/settings.json": '// mine\n{\n  "url": "http://a/*b*/", /* c */\n  "n": 1e+21 // note\n}\n'},
    "cursor": {
        ".cursor/hooks.json": '{"version": 1, "hooks": {"sessionEnd": [{"command": "./a.sh"}]}}',
        ".cursor/mcp.json": "",
    },
    "claude-desktop": {".config/Claude/claude_desktop_config.json": '\ufeff{\r\n  "theme": "dark"\r\n}\r\n'},
    "dsh": {".dsh/cordis.patch.yml": "# mine\n-   id: a   # note\n    config: {port: !!js process.env.PORT}\n"},
}
each_client = pytest.mark.parametrize("client", CLIENTS)


def write_home(texts):
    for name, text in texts.items():
        (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / name).write_bytes(text.encode())


def settings_in_home():
    return {path: data for path, data in files(Path.home()).items() if ".palace-backup" not in path.name}


@each_client
@pytest.mark.parametrize("has_settings", [True, False])
def test_each_client_is_installed_once_checked_and_undone_exactly(cli, client, has_settings, tmp_path, project):
    palace = tmp_path / "Jo's 宫殿"
    write_home(WRITTEN[client] if has_settings else {})
    original = settings_in_home()
    assert cli("--palace", palace, "install", client).code == 0
    installed = files(Path.home())
    for path, data in original.items():
        rest = iter(installed[path])
        assert all(byte in rest for byte in data.removeprefix("\ufeff".encode())), "text is only ever added"
    assert cli("--palace", palace, "install", client).code == 0 and files(Path.home()) == installed
    check = hook_checks(palace, project)[0]
    assert check.detail.startswith("installed in") and check.state == ("warning" if client == "codex" else "ok")
    assert "another palace" in hook_checks(tmp_path, project)[0].detail
    cli("install", client)
    assert not any("宫殿".encode() in data for data in settings_in_home().values())
    assert cli("uninstall", client).code == 0 and settings_in_home() == original
    assert "Nothing is installed" in cli("uninstall", client).out


@pytest.mark.parametrize(
    ("client", "name", "later"),
    [
        ("codex", ".codex/config.toml", "\n# later\n[projects.a]\ntrust_level = 'trusted'\n"),
        ("codex", ".codex/config.toml", "# later\n"),
        ("gemini", ".gemini/settings.json", "// later\n"),
        ("dsh", ".dsh/cordis.patch.yml", "# later\n-   id: b\n"),
        ("dsh", ".dsh/cordis.patch.yml", "-\n  id: b\n"),
    ],
)
def test_what_the_user_adds_later_outlives_uninstall(cli, client, name, later):
    write_home(WRITTEN[client])
    cli("install", client)
    path = Path.home() / name
    path.write_text(path.read_text() + later)
    cli("uninstall", client)
    assert path.read_text().replace("\n\n", "\n") == (WRITTEN[client][name] + later).replace("\n\n", "\n")


@pytest.mark.parametrize(
    ("client", "text"),
    [
        *(("codex", t) for t in ("a = 1", "[mcp_servers]\n", 'mcp_servers = {a = {command = "a"}}\n')),
        *(("codex", t) for t in ('mcp_servers.a.command = "a"\n[tui]\n', "# only\n\n\n")),
        *(("dsh", t) for t in ("# none yet\n[]\n", "[{id: a}] # flow\n", "---\n  - id: a", "# only\n", "")),
    ],
)
def test_other_layouts_of_toml_and_yaml(cli, client, text, home, project):
    name = next(iter(WRITTEN[client]))
    write_home({name: text})
    assert cli("install", client).code == 0
    assert hook_checks(home, project)[0].detail.startswith("installed in")
    assert cli("uninstall", client).code == 0 and (Path.home() / name).read_text() == text


@each_client
def test_a_file_that_cannot_be_read_is_named_and_nothing_changes(cli, client, home, project):
    name = next(iter(WRITTEN[client]))
    write_home({name: "{ palace: ["})
    result = cli("install", client)
    assert result.code == 1 and name in result.err and len(files(Path.home())) == 1
    assert hook_checks(home, project)[0].state == "fault"


def test_codex_waits_for_the_server_and_the_doctor_knows_whether_it_trusts_the_hooks(cli, home, project):
    config = Path.home() / ".codex/config.toml"
    write_home(
        {".codex/config.toml": '[mcp_servers.palace]\ncommand = "palace"\nargs = ["mcp"]\ntool_timeout_sec = 9\n'}
    )
    assert "no hooks" in hook_checks(home, project)[0].detail
    assert "trust" in cli("install", "codex").err
    server = tomllib.loads(config.read_text())["mcp_servers"]["palace"]
    assert server["required"] is True and server["tool_timeout_sec"] == 9 and str(home) in server["args"]
    assert "not trusted" in hook_checks(home, project)[0].detail
    with config.open("a") as out:
        out.write(f'[hooks.state."{config.with_name("hooks.json")}:stop:0:0"]\ntrusted_hash = "sha256:0"\n')
    assert hook_checks(home, project)[0].state == "ok"


def test_hooks_of_the_first_release_are_taken_over(cli, settings):
    hook = {"type": "command", "command": "'/old one/palace-hook' --palace /old", "timeout": 30}
    settings.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}))
    cli("install", "claude-code")
    ((hook,),) = [group["hooks"] for group in json.loads(settings.read_bytes())["hooks"]["Stop"]]
    assert hook["timeout"] == 30 and "old" not in hook["command"] and "--palace" in hook["args"]
    cli("uninstall", "claude-code")
    assert not settings.exists()


@pytest.mark.parametrize(
    ("platform", "folder"),
    [
        ("darwin", "Library/Application Support/Claude"),
        ("win32", "AppData/Roaming/Claude"),
        ("win32", "AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude"),
    ],
)
def test_claude_desktop_is_found_on_each_platform(monkeypatch, platform, folder):
    (Path.home() / folder).mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        (part,) = CLIENTS["claude-desktop"].parts(None)
    assert part.path.parent == Path.home() / folder


def test_a_client_without_project_settings_refuses_that_scope(cli):
    assert cli("install", "claude-desktop", "--scope", "project").code == 2 and not files(Path.home())


def test_a_hook_command_on_windows_needs_no_posix_shell(monkeypatch):
    monkeypatch.setattr(commands, "is_windows", lambda: True)
    assert commands.joined([r"C:\bin\palace-hook.exe", "--palace", r"C:\p"]) == "C:/bin/palace-hook.exe --palace C:/p"
    line = commands.joined([r"C:\Jo O'Hara\palace-hook.exe", "--palace", r"C:\$p"])
    assert line == "& 'C:/Jo O''Hara/palace-hook.exe' --palace 'C:/$p'"
    assert commands.split(line) == ["C:/Jo O'Hara/palace-hook.exe", "--palace", "C:/$p"]


def test_the_plugin_is_what_install_would_write():
    stale = [name for name, text in plugin_files().items() if (ROOT / name).read_text(encoding="utf-8") != text]
    assert not stale, "run: python -m palace.install.plugin"


def test_the_doctor_knows_the_plugin(cli, home, project):
    write_home({".claude/settings.json": '{"enabledPlugins": {"palace@palace": true}}'})
    assert hook_checks(home, project)[0].detail.startswith("enabled in")
    assert "plugin" in cli("install", "claude-code").err
    assert [check.state for check in hook_checks(home, project)[:2]] == ["ok", "warning"]


VALUES = st.recursive(
    st.sampled_from([None, 2, 1e21, "a", "//,]", "宫"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=6,
)
TABLES = st.dictionaries(st.sampled_from("abc"), VALUES, max_size=3)


@budget(max_examples=200, derandomize=True, deadline=None)
@given(TABLES, TABLES, st.sampled_from([None, 2, "\t"]), st.sampled_from(["\n", " // note\n", "\n/* note */ "]))
def test_json_can_be_rewritten_to_anything(old, new, indent, line_end):
    text = json.dumps(old, indent=indent).replace("\n", line_end)
    assert json_text.load(json_text.rewrite(text, new)) == new
    assert json_text.rewrite(json_text.rewrite(text, old | {"ours": new}), old) == text
