"""Repeated, overlapping, starved and mismatched runs lose nothing. Kills are in test_faults.py."""

import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from support import chat, write_claude_export

from palace import Palace
from palace.formats.store import versions
from palace.formats.store.core import Store
from palace.formats.store.sql import run_script
from palace.pipeline.mining import mine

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


@pytest.mark.parametrize("limit", [20_000, 650_000, 1_000_000])
def test_a_disk_that_fills_leaves_a_palace_that_the_next_run_completes(cli, home, export, clean, limit):
    """No file may pass the limit, which the system enforces as it does a full disk: the write fails."""

    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    starved = subprocess.run([*MINE, export], preexec_fn=limited, capture_output=True, text=True, timeout=120)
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
