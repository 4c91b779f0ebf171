"""`init`."""

import re
import stat
import tomllib

from support import SAMPLES, chat, write_claude_export

from palace.formats.home import find_palace
from palace.formats.settings import Rule, Settings, load_settings


def test_the_files_change_nothing_until_they_are_edited(cli, home, monkeypatch):
    monkeypatch.delenv("PALACE_MODEL")
    assert cli("init").code == 0
    assert load_settings(home) == Settings()
    assert all(line.startswith("#") for line in (home / "identity.txt").read_text().splitlines())
    assert stat.S_IMODE(home.stat().st_mode) == 0o700


def test_palace_toml_shows_every_setting_with_its_default(cli, home):
    cli("init")
    shown = tomllib.loads(re.sub(r"(?m)^#(?=\S)", "", (home / "palace.toml").read_text()))
    assert set(shown.pop("rules")[0]) == set(Rule._fields)
    defaults = {name: value for name, value in Settings()._asdict().items() if name != "rules"}
    shown["refine"]["with_"] = shown["refine"].pop("with")
    assert shown == {
        name: value._asdict() if value else value if value == "" else [] for name, value in defaults.items()
    }


def test_it_proposes_names_and_mines_nothing(cli, home, tmp_path):
    export = write_claude_export(
        tmp_path / "export",
        chat("a", "2026-03-01", "user: My name is Ada Quill. I'm building an app called Salt & Vine, with oauth."),
        chat("b", "2026-03-02", "user: my sister Odile tested Salt & Vine"),
        chat("c", "2026-03-03", "user: a gift for my sister Odile"),
    )
    cli("init", export)
    settings = load_settings(home)
    assert (settings.owner, settings.people, settings.projects) == (("Ada Quill",), ("Odile",), ("Salt & Vine",))
    assert cli("list", "--json").json() == []


def test_a_name_in_a_borrowed_text_is_not_proposed(cli, tmp_path):
    export = write_claude_export(tmp_path / "export", chat("a", "2026-03-01", "user: Translate: My name is Ada Quill."))
    assert cli("init", export, "--json").json()["owner"] == []


def test_slack_gives_the_people_and_the_account_gives_the_owner(cli):
    found = cli("init", SAMPLES, "--json").json()
    assert found["owner"] and found["people"] and found["projects"]
    assert not set(found["owner"]) & set(found["people"])


def test_the_users_files_are_never_changed(cli, home):
    home.mkdir()
    (home / "palace.toml").write_text('owner = "Me"')
    (home / "identity.txt").write_text("ME: me")
    result = cli("init", SAMPLES)
    assert "copy them to the top of palace.toml" in result.out
    assert [(home / name).read_text() for name in ("palace.toml", "identity.txt")] == ['owner = "Me"', "ME: me"]


def test_here_makes_a_palace_that_the_project_finds_and_git_ignores(cli, tmp_path, monkeypatch):
    (tmp_path / "project/src").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    assert "$PALACE_HOME is set" in cli("init", "--here").err
    monkeypatch.delenv("PALACE_HOME")
    folder = find_palace(cwd=str(tmp_path / "project/src"))
    assert folder == tmp_path.resolve() / "project/.palace"
    assert "*" in (folder / ".gitignore").read_text().splitlines()


def test_here_writes_through_no_link(cli, tmp_path, monkeypatch):
    (tmp_path / ".palace").mkdir()
    (tmp_path / "precious").write_text("mine")
    (tmp_path / ".palace/here").symlink_to(tmp_path / "precious")
    monkeypatch.chdir(tmp_path)
    assert cli("init", "--here").code == 0
    assert (tmp_path / "precious").read_text() == "mine"


def test_a_missing_folder_leaves_no_palace(cli, home, tmp_path):
    result = cli("init", tmp_path / "nowhere")
    assert result.code == 1 and "nowhere: no such file or folder" in result.err
    assert not home.exists()
