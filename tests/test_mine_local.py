"""`palace mine --local`, in a home that each test fills itself."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from importing import write
from support import SAMPLES

VARIABLES = (
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "DSH_HOME", "CURSOR_DATA_DIR", "OPENCODE_DB"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "APPDATA", "VSCODE_APPDATA", "VSCODE_PORTABLE"),
)
PLACES = {
    "claude-code": ".claude/projects",
    "codex": ".codex",
    "gemini": ".gemini",
    "dsh": ".dsh",
    "copilot": ".config/Code/User",
    "cursor": ".cursor",
}


@pytest.fixture(autouse=True)
def user(home, tmp_path, monkeypatch):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "home"))
    run_on(monkeypatch, "linux")
    assert Path.home() == tmp_path / "home"
    return Path.home()


def run_on(monkeypatch, platform):
    monkeypatch.setattr("palace.importers.common.dispatch.local_chats.sys", SimpleNamespace(platform=platform))


def sources(store):
    return {source for (source,) in store.db.execute("SELECT source FROM conversations")}


def test_it_says_what_it_found_and_mines_only_chats(cli, store, user):
    for sample, place in PLACES.items():
        shutil.copytree(SAMPLES / sample, user / place)
    write(user / ".cursor/projects/home-mei-code-sprout/terminals/1.txt", "The output of a command.")
    write(user / ".config/Code/User/workspaceStorage/other/an.extension/notes.md", "An extension's cache.")
    result = cli("mine", "--local")
    assert (result.code, sources(store)) == (0, set(PLACES))
    assert f"Found dsh: 1 file at {user / '.dsh/sessions'}" in result.out
    assert result.out.count("Found ") == len(PLACES)


def test_mine_with_no_path_reads_them_again_even_once_they_are_emptied(cli, user):
    shutil.copytree(SAMPLES / "cursor", user / ".cursor")
    cli("mine", "--local")
    line = {"role": "user", "message": {"content": "A new chat."}}
    write(user / ".cursor/projects/home-mei-new/agent-transcripts/a/a.jsonl", [line])
    assert cli("mine", "--json").json()["added"] == 1
    for project in (user / ".cursor/projects").iterdir():
        shutil.rmtree(project)
    result = cli("mine", "--json")
    assert (result.code, result.json()["skipped"]) == (0, {"source with nothing in it": 1})


@pytest.mark.parametrize(
    ("sample", "platform", "variable", "place"),
    [
        ("claude-code", "linux", "CLAUDE_CONFIG_DIR", "moved/projects"),
        ("codex", "linux", "CODEX_HOME", "moved"),
        ("gemini", "linux", "GEMINI_CLI_HOME", "moved/.gemini"),
        ("dsh", "win32", "DSH_HOME", "moved"),
        ("cursor", "darwin", "CURSOR_DATA_DIR", "moved"),
        ("copilot", "linux", "XDG_CONFIG_HOME", "moved/Code - Insiders/User"),
        ("copilot", "win32", "APPDATA", "moved/Code/User"),
        ("copilot", "win32", "", "AppData/Roaming/Code/User"),
        ("copilot", "darwin", "", "Library/Application Support/Code/User"),
    ],
)
def test_each_platform_and_home_variable(cli, store, user, monkeypatch, sample, platform, variable, place):
    run_on(monkeypatch, platform)
    if variable:
        monkeypatch.setenv(variable, str(user / "moved"))
    shutil.copytree(SAMPLES / sample, user / place)
    assert (cli("mine", "--local").code, sources(store)) == (0, {sample})


def test_a_dry_run_lists_databases_and_leaves_no_palace(cli, home, user, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(user / "data"))
    files = [
        write(user / name, b"")
        for name in (".config/Cursor/User/globalStorage/state.vscdb", "data/opencode/opencode.db")
    ]
    found = cli("mine", "--local", "--dry-run", "--json").json()["found"]
    assert [(place["client"], Path(place["path"])) for place in found] == [("Cursor", files[0]), ("OpenCode", files[1])]
    assert not home.exists()


def test_finding_nothing_is_an_error_unless_paths_are_given_too(cli, home, user):
    (user / ".claude/projects").mkdir(parents=True)
    result = cli("mine", "--local")
    assert (result.code, home.exists()) == (1, False)
    assert "Found no chats of Claude Code" in result.err
    assert cli("mine", "--local", SAMPLES / "grok").code == 0
