"""`doctor` names each kind of damage, and its remedy works."""

import re
import shlex
import socket
import sqlite3
from contextlib import closing

import pytest
from support import chat, write_claude_export

from palace import Palace
from palace.formats.store.versions import check_sqlite

PAGE = 8192


@pytest.fixture
def mined(cli, home, tmp_path):
    """The drawers of a closed palace whose messages fill several pages, and which holds one entered fact."""
    talks = [
        chat(f"c{n}", "2026-03-01", f"assistant: marker{n}x " + "On the ledger. " * 60, title="Books")
        for n in range(40)
    ]
    cli("mine", write_claude_export(tmp_path / "export", *talks))
    with Palace(home) as palace:
        palace.graph.add_triple("Kim", "works_on", "Ledger")
    return drawers(home)


def drawers(home):
    with Palace(home) as palace:
        return [(drawer.id, drawer.text, drawer.title) for drawer in palace.drawers()]


def faults(cli):
    result = cli("doctor", "--json")
    found = {check["name"]: check for check in result.json()["checks"] if check["state"] == "fault"}
    assert result.code == bool(found)
    return found


def follow(cli, check):
    return cli(*shlex.split(re.search("`palace (.*?)`", check["remedy"])[1]), "--json")


def sql(home, statement):
    with closing(sqlite3.connect(home / "palace.db", isolation_level=None)) as db:
        return db.execute(statement).fetchone()


def overwrite(home, offset, data):
    with (home / "palace.db").open("rb+") as file:
        file.seek(offset)
        file.write(data)


def ruin_root(home, name):
    (page,) = sql(home, f"SELECT rootpage FROM sqlite_master WHERE name = '{name}'")
    overwrite(home, (page - 1) * PAGE, b"\xff" * PAGE)


def find_message(home):
    return (home / "palace.db").read_bytes().index(b"marker20x " + b"On the ledger. " * 59)


HARMLESS = {
    "header": lambda home: overwrite(home, 0, b"?" * 100),
    "first page": lambda home: overwrite(home, 0, bytes(PAGE)),
    "first page after shrinking": lambda home: (sql(home, "VACUUM"), overwrite(home, 0, bytes(PAGE))),
    "drawers": lambda home: ruin_root(home, "drawers"),
    "derived text": lambda home: sql(home, "UPDATE drawers SET room = CAST(x'fe' AS TEXT)"),
    "an index": lambda home: ruin_root(home, "messages_by_conversation"),
    "a dropped table": lambda home: sql(home, "DROP TABLE closet_drawers"),
    "keyword data": lambda home: sql(home, "UPDATE drawer_words_data SET block = x'00ff' WHERE id > 10"),
    "keyword rows": lambda home: sql(home, "INSERT INTO drawer_words (drawer_words) VALUES ('delete-all')"),
}
LOSING = {
    "a page of messages": lambda home: overwrite(home, find_message(home) // PAGE * PAGE, b"\xff" * PAGE),
    "a few letters": lambda home: overwrite(home, find_message(home), b"??"),
    "the root of messages": lambda home: ruin_root(home, "messages"),
    "conversations": lambda home: ruin_root(home, "conversations"),
}


def test_a_sound_palace_passes_with_no_download(mined, cli, monkeypatch, tmp_path):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("doctor used the network"))
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "none"))
    monkeypatch.setenv("PALACE_MODEL", "somebody/some-model")
    result = cli("doctor", "--json")
    states = {check["name"]: check["state"] for check in result.json()["checks"]}
    assert result.code == 0
    assert {"store": "ok", "format": "ok", "keywords": "ok", "vocabulary": "warning"}.items() <= states.items()


@pytest.mark.parametrize("damage", HARMLESS)
def test_damage_outside_the_record_loses_nothing(mined, cli, home, damage):
    HARMLESS[damage](home)
    (check,) = faults(cli).values()
    result = follow(cli, check)
    assert (result.code, result.json()["repair"]["incomplete"], drawers(home)) == (0, [], mined)
    with Palace(home) as palace:
        assert palace.graph.query_entity("Kim")
        assert "marker7x" in palace.search("marker7x")[0].text


@pytest.mark.parametrize("damage", LOSING)
def test_damage_to_the_record_costs_only_itself_and_mining_fills_it_in(mined, cli, home, damage):
    LOSING[damage](home)
    damaged = (home / "palace.db").read_bytes()
    repair = follow(cli, faults(cli)["store"]).json()["repair"]
    assert repair["incomplete"]
    assert repair["messages"] >= 30
    assert (home / repair["set_aside"] / "palace.db").read_bytes() == damaged
    assert (cli("mine").code, drawers(home), faults(cli)) == (0, mined, {})


def test_messages_outlive_the_whole_opening_of_the_file(mined, cli, home):
    overwrite(home, 0, bytes(12 * PAGE))
    assert follow(cli, faults(cli)["store"]).json()["repair"]["messages"] == 40
    assert sorted(text for _, text, _ in drawers(home)) == sorted(text for _, text, _ in mined)


@pytest.mark.parametrize("left", [0.5, 0.01])
def test_a_file_that_was_cut_short_is_mined_back(mined, cli, home, tmp_path, left):
    data = (home / "palace.db").read_bytes()
    (home / "palace.db").write_bytes(data[: int(len(data) * left)])
    assert "palace doctor" in cli("status").err
    assert follow(cli, faults(cli)["store"]).code == 0
    assert (cli("mine", tmp_path / "export").code, drawers(home)) == (0, mined)


def test_a_newer_format_is_named_and_never_repaired(mined, cli, home):
    sql(home, "PRAGMA user_version = 99")
    before = (home / "palace.db").read_bytes()
    assert "Upgrade" in faults(cli)["format"]["remedy"]
    assert (cli("doctor", "--repair").code, (home / "palace.db").read_bytes()) == (1, before)


def test_a_missing_palace_is_named_and_not_made(cli, home):
    assert "palace mine" in faults(cli)["store"]["remedy"]
    assert (cli("doctor", "--repair").code, home.exists()) == (1, False)


@pytest.mark.parametrize(
    ("name", "text"), [("settings", "budget = 5"), ("settings", "[oops"), ("template", 'wake_up.template = "gone.j2"')]
)
def test_bad_settings_are_named(store, cli, name, text):
    (store.folder / "palace.toml").write_text(text)
    assert str(store.folder) in faults(cli)[name]["detail"]


def test_an_old_sqlite_is_named_by_doctor_and_by_every_command(mined, cli, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    check_sqlite.cache_clear()
    assert "3.35" in faults(cli)["sqlite"]["remedy"]
    assert (cli("mine").code, "3.35" in cli("mine").err) == (1, True)
