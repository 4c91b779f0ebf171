"""Repeated, overlapping, starved and mismatched runs lose nothing. Kills are in test_faults.py."""

import json
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import anyio
import pytest
from mcp import Client
from support import chat, write_claude_export

from palace import Palace
from palace.formats.errors import PalaceError
from palace.formats.store import versions
from palace.formats.store.core import Store
from palace.formats.store.sql import run_script
from palace.mcp.server import build_server
from palace.pipeline.mine import mine
from palace.pipeline.upkeep.notes import add_note

MINE = [sys.executable, "-m", "palace", "mine"]


def talks(first=0, last=30):
    return [
        chat(f"c{n}", "2026-03-01", f"user: We chose plan {n} for the ledger.", f"assistant: Plan {n} it is. " * 200)
        for n in range(first, last)
    ]


@pytest.fixture
def export(tmp_path):
    return write_claude_export(tmp_path / "export", *talks())


@pytest.fixture
def clean(tmp_path, export):
    """The drawers of a run that nothing disturbed."""
    with Palace(tmp_path / "clean") as palace:
        palace.mine(export)
    return drawers(tmp_path / "clean")


def drawers(folder):
    with Palace(folder) as palace:
        return [(drawer.id, drawer.text) for drawer in palace.drawers()]


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_mining_again_from_another_folder_or_a_zip_adds_nothing(cli, home, export, tmp_path):
    cli("mine", export)
    before = drawers(home)
    for again in (export, shutil.copytree(export, tmp_path / "copy"), shutil.make_archive(export, "zip", export)):
        report = cli("mine", again, "--json").json()
        assert (report["added"], report["unchanged"], drawers(home)) == (0, 30, before)


def test_a_smaller_or_cut_off_export_removes_nothing(cli, home, export, clean):
    cli("mine", export)
    whole = (export / "conversations.json").read_bytes()
    write_claude_export(export, *talks(0, 3))
    assert (cli("mine").code, drawers(home)) == (0, clean)
    (export / "conversations.json").write_bytes(whole[: len(whole) // 2])
    assert (cli("mine").code, drawers(home)) == (1, clean)


def test_two_mines_at_once_both_finish_with_no_duplicates(home, tmp_path, clean):
    exports = [write_claude_export(tmp_path / name, *talks(*part)) for name, part in (("a", (0, 20)), ("b", (10, 30)))]
    runs = [subprocess.Popen([*MINE, "--quiet", export]) for export in exports]
    assert [run.wait(120) for run in runs] == [0, 0]
    assert drawers(home) == clean


def starved_run(limit, *args):
    """No file may pass the limit, which the system enforces as it does a full disk: the write fails."""

    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    return subprocess.run([*MINE[:-1], *args], preexec_fn=limited, capture_output=True, text=True, timeout=120)


def test_a_palace_that_could_not_be_made_is_not_taken_for_an_emptied_one(cli, home, export, clean):
    assert "disk space" in starved_run(100_000, "mine", export).stderr
    assert (cli("mine", export).code, drawers(home)) == (0, clean)


@pytest.mark.parametrize("log", [False, True], ids=["closed", "with a log left by a kill"])
def test_a_full_disk_still_answers(cli, home, export, tmp_path, log):
    cli("mine", export)
    with Store(home) as store:
        store.db.execute("INSERT INTO corrections VALUES (NULL, 'pin', 'mind the heron', '', 0)")
        full = shutil.copytree(home, tmp_path / "full", ignore=shutil.ignore_patterns("*-shm")) if log else home
    shutil.rmtree(full / "cache", ignore_errors=True)
    assert "mind the heron" in starved_run(0, "--palace", full, "wake-up").stdout
    assert "«ledger»" in starved_run(0, "--palace", full, "search", "--fast", "ledger").stdout
    assert "disk space" in starved_run(0, "--palace", full, "pin", "more").stderr


@pytest.fixture
def emptied(cli, home, export, tmp_path):
    """The backup of a palace whose database was then cut to nothing."""
    cli("mine", export)
    cli("backup", tmp_path / "good.zip")
    (home / "palace.db").write_bytes(b"")
    return tmp_path / "good.zip"


def test_an_emptied_store_is_refused_reported_and_restored(cli, home, emptied, clean):
    before = files(home), emptied.read_bytes()
    for command in (["backup", emptied], ["mine"], ["wake-up"], ["status"], ["pin", "x"], ["doctor", "--repair"]):
        result = cli(*command)
        assert (result.code, "palace restore" in result.out + result.err) == (1, True), command
    assert (files(home), emptied.read_bytes()) == before
    assert (cli("restore", emptied).code, cli("doctor").code, drawers(home)) == (0, 0, clean)


def test_hooks_and_the_server_outlive_an_emptied_store(home, emptied, tmp_path):
    for name in ("SessionStart", "UserPromptSubmit", "Stop"):
        event = json.dumps({"hook_event_name": name, "session_id": "s", "cwd": str(tmp_path), "prompt": "the ledger"})
        hook = subprocess.run([sys.executable, "-m", "palace.hooks"], input=event, capture_output=True, text=True)
        assert (hook.returncode, hook.stdout, hook.stderr) == (0, "", "")

    async def calls():
        async with Client(build_server(home)) as client:
            return [await client.call_tool(*call) for call in (("status", {}), ("add_drawer", {"content": "x"})) * 2]

    assert all(result.is_error and "palace restore" in result.content[0].text for result in anyio.run(calls))
    assert (home / "palace.db").read_bytes() == b""


def test_a_store_emptied_while_open_acknowledges_nothing(store):
    (store.folder / "palace.db").write_bytes(b"")
    with pytest.raises(PalaceError, match="emptied"):
        add_note(store, "This would go to the log of a database that is gone.")


def test_a_busy_child_lets_go_of_the_lock_when_its_parent_is_killed(store):
    script = (
        "import pathlib, sys; from palace.formats.store.core import Store;"
        "from palace.pipeline.runner.children import Child; from operator import methodcaller;"
        "store = Store(pathlib.Path(sys.argv[1])); (held := store.writer()).__enter__();"
        "child = Child(store, writes=True); child.start(methodcaller('now')); child.result();"
        "child.start(methodcaller('set_meta', 'a', 'b')); print(flush=True);"
        "sys.stdin.read()"
    )
    command = [sys.executable, "-c", script, store.folder]
    with store.transaction(), subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()  # the child now waits for this test's transaction
        parent.kill()
        with store.writer(on_wait=lambda: None, timeout=20):
            assert store.meta("a") == ""


def test_workers_need_no_main_guard_in_the_calling_script(tmp_path, export):
    (tmp_path / "script.py").write_text(
        "import sys; from palace import Palace; from palace.pipeline.runner import backlog\n"
        "backlog._BATCH_MESSAGES, backlog._WORKERS_FROM_BATCHES, backlog.core_count = 1, 1, lambda: 2\n"
        "print('started', Palace(sys.argv[1]).mine(sys.argv[2]).failed)"
    )
    command = [sys.executable, tmp_path / "script.py", tmp_path / "scripted", export]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (done.stdout + done.stderr).count("started") == 1 and done.stdout == "started []\n"


@pytest.mark.parametrize("limit", [20_000, 50_000, 200_000])
def test_a_disk_that_fills_leaves_a_palace_that_the_next_run_completes(cli, home, export, clean, limit):
    Store(home, create=True).close()
    starved = starved_run(limit, "mine", export)
    assert (starved.returncode, "Traceback" in starved.stderr, "disk space" in starved.stderr) == (1, False, True)
    assert cli("status").code == 0
    assert (cli("mine", export).code, drawers(home)) == (0, clean)


@pytest.mark.parametrize("spare_pages", [0, 10, 22, 25])
def test_a_database_that_cannot_grow_keeps_what_it_has(store, home, export, clean, spare_pages):
    (pages,) = store.db.execute("PRAGMA page_count").fetchone()
    store.db.execute(f"PRAGMA max_page_count = {pages + spare_pages}")
    with pytest.raises(sqlite3.OperationalError, match="full"):
        mine(store, [export])
    store.db.execute("PRAGMA max_page_count = 1000000")
    assert (mine(store, [export]).failed, drawers(home)) == ([], clean)


@pytest.mark.parametrize("command", ["mine", "rebuild", "wake-up", "status", "thaw", "forget --wing misc --yes"])
def test_a_newer_format_is_refused_untouched(cli, home, export, command):
    Store(home, create=True).close()
    with closing(sqlite3.connect(home / "palace.db")) as db:
        db.execute(f"PRAGMA user_version = {versions.FORMAT_VERSION + 1}")
    before = files(home)
    result = cli(*command.split(), *[export] * (command == "mine"))
    assert (result.code, "Upgrade palace" in result.err, files(home)) == (1, True, before)


def migrate_with(monkeypatch, *scripts):
    steps = [lambda db, script=script: run_script(db, script) for script in scripts]
    monkeypatch.setattr(versions, "MIGRATIONS", (*versions.MIGRATIONS, *steps))
    monkeypatch.setattr(versions, "FORMAT_VERSION", versions.FORMAT_VERSION + len(scripts))


def test_migrations_run_once_in_order_and_keep_the_record(tmp_path, clean, monkeypatch):
    migrate_with(monkeypatch, "CREATE TABLE later (n);\nINSERT INTO later VALUES (1);\n", "UPDATE later SET n = n + 1;")
    assert drawers(tmp_path / "clean") == clean
    with Store(tmp_path / "clean") as store:
        assert store.db.execute("SELECT n, user_version FROM later, pragma_user_version").fetchall() == [
            (2, versions.FORMAT_VERSION)
        ]


def test_a_migration_that_fails_changes_nothing(tmp_path, clean, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(sqlite3.OperationalError):
        migrate_with(patch, "DELETE FROM drawers;\nINSERT INTO nowhere VALUES (1);\n")
        Store(tmp_path / "clean")
    assert drawers(tmp_path / "clean") == clean
