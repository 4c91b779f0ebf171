"""`backup` and `restore`."""

import sqlite3
import zipfile

import pytest
from support import NOW, chat, remember

from palace import Palace
from palace.formats.live.locks import lock_file, take
from palace.pipeline.facts.graph import Graph
from palace.pipeline.record.freezing import freeze
from palace.pipeline.record.intake import Intake


@pytest.fixture
def backup(store, cli, tmp_path):
    old = chat("a", "2024-03-01", "user: We decided to use Postgres for the ledger.")
    remember(store, old, chat("b", "2026-03-01", "user: 我们决定用微信支付。"))
    freeze(store)
    Graph(store).add_triple("Kim", "works_on", "Ledger")
    (store.folder / "identity.txt").write_text("I keep the books.")
    (store.folder / "palace.toml").write_text('[wake_up]\ntemplate = "mine.j2"\n')
    (store.folder / "mine.j2").write_text("My own template")
    assert cli("backup", tmp_path / "backups").code == 0
    return next((tmp_path / "backups").iterdir())


def contents(folder):
    with Palace(folder, NOW) as palace:
        found = [hit.drawer_id for hit in palace.search("postgres")]
        return palace.drawers(), palace.closets(), palace.graph.query_entity("Kim"), palace.wake_up(), found


def test_a_restore_gives_the_same_palace_elsewhere(backup, home, cli, tmp_path):
    assert cli("restore", backup, "--palace", tmp_path / "new").code == 0
    assert contents(tmp_path / "new") == contents(home)
    assert (tmp_path / "new/identity.txt").read_text() == "I keep the books."
    modes = [path.stat().st_mode & 0o777 for path in (backup, tmp_path / "new", tmp_path / "new/palace.db")]
    assert modes == [0o600, 0o700, 0o600]
    with sqlite3.connect(tmp_path / "new/palace.db") as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_backup_during_a_mine_holds_whole_batches_and_is_finished_on_restore(store, cli, tmp_path):
    with store.writer():
        Intake(store).take([chat("a", "2026-03-01", "user: recorded, and not yet in a drawer")])
        with store.transaction():
            Intake(store).take([chat("b", "2026-03-02", "user: in the middle of being written")])
            assert cli("backup", tmp_path / "b.zip", "--json").json()["conversations"] == 1
    cli("restore", tmp_path / "b.zip", "--palace", tmp_path / "new")
    assert [drawer.conversation_id for drawer in contents(tmp_path / "new")[0]] == ["claude:a"]


def test_a_palace_is_replaced_only_when_asked_and_is_kept(backup, store, home, cli):
    before = contents(home)
    remember(store, chat("c", "2026-04-01", "user: said after the backup"))
    assert (cli("restore", backup).code, len(contents(home)[0])) == (1, 3)
    with Palace(home) as open_elsewhere:
        kept = cli("restore", backup, "--yes", "--json").json()["set_aside"]
        assert open_elsewhere.drawers() == before[0]
    assert contents(home) == before
    assert len(contents(kept)[0]) == 3
    assert "set-aside" in cli("forget", "claude:a", "--yes").out
    assert not (home / "set-aside").exists()


def test_a_folder_with_a_cache_of_its_own_is_not_restored_into(backup, cli, tmp_path):
    (tmp_path / "work/cache").mkdir(parents=True)
    (tmp_path / "work/cache/mine.txt").write_text("not the palace's")
    assert cli("restore", backup, "--palace", tmp_path / "work").code == 1
    assert [path.name for path in (tmp_path / "work").rglob("*")] == ["cache", "mine.txt"]


def test_a_ruined_palace_is_restored(backup, store, home, cli):
    before = contents(home)
    store.close()
    (home / "palace.db").write_bytes(b"not a database" * 999)
    (home / "palace.toml").write_text("not = [settings")
    assert cli("restore", backup, "--yes").code == 0
    assert contents(home) == before


@pytest.mark.parametrize("fault", ["cut off", "flipped", "not a palace", "garbled database", "missing"])
def test_a_bad_backup_is_refused_and_changes_nothing(backup, home, cli, fault):
    before, data = contents(home), backup.read_bytes()
    backup.write_bytes(data[:2000] + (b"" if fault == "cut off" else bytes(100) + data[2100:]))
    if fault in ("not a palace", "garbled database"):
        with zipfile.ZipFile(backup, "w") as archive:
            archive.writestr("palace.db" if "garbled" in fault else "notes.txt", "hello" * 999)
    elif fault == "missing":
        backup.unlink()
    result = cli("restore", backup, "--yes")
    assert (result.code, str(backup) in result.err) == (1, True)
    assert (contents(home), (home / "set-aside").exists()) == (before, False)


def test_a_backup_replaces_nothing_but_a_backup_and_only_with_a_sound_one(backup, store, home, cli, tmp_path):
    (tmp_path / "thesis.zip").write_text("years of work")
    assert (cli("backup", tmp_path / "thesis.zip").code, cli("backup", home / "b.zip").code) == (1, 1)
    assert (tmp_path / "thesis.zip").read_text() == "years of work"
    assert cli("backup", backup).code == 0
    sound = backup.read_bytes()
    store.db.execute("UPDATE blocks SET data = substr(data, 1, 40)")
    assert "damaged" in cli("backup", backup).err
    assert (backup.read_bytes(), list(backup.parent.iterdir())) == (sound, [backup])


def test_what_a_killed_backup_left_is_cleared_and_a_running_one_is_not(backup, cli):
    killed, running = (backup.parent / f".palace-backup-{name}" for name in ("killed", "running"))
    killed.mkdir()
    (killed / "palace.db").write_text("a plain copy")
    with lock_file(running / "lock") as lock:
        assert take(lock) and cli("backup", backup).code == 0
    assert sorted(backup.parent.iterdir()) == [running, backup]


def test_a_palace_begun_anew_does_not_replace_a_backup_that_holds_something(backup, cli, tmp_path):
    sound, new = backup.read_bytes(), ("--palace", tmp_path / "new")
    cli("pin", "begun anew", *new)
    assert ("palace restore" in cli("backup", backup, *new).err, backup.read_bytes()) == (True, sound)
    assert [cli("backup", tmp_path / "own.zip", *new).code for _ in range(2)] == [0, 0]
