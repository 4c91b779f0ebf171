"""`palace mine` as cron runs it: its options, its report and its exit status."""

import os
import subprocess
import sys

import pytest
from support import NOW, chat, write_claude_export

from palace import Palace
from palace.formats.store.drawers import all_drawers
from palace.pipeline import mine
from palace.pipeline.record.intake import Intake
from palace.pipeline.runner import backlog
from palace.pipeline.runner.stage import Analyser
from palace.pipeline.runner.workers import Workers

FIRST = chat("a", "2026-03-01", "user: I run a pottery studio in Porto.", "assistant: How can I help?")
SECOND = chat("b", "2026-03-02", "user: I bought a 60 litre kiln yesterday.", "assistant: Fire it empty first.")


@pytest.fixture
def export(tmp_path):
    return write_claude_export(tmp_path / "export", FIRST)


def test_with_no_path_it_mines_what_it_has_seen_with_the_same_wing(cli, export):
    assert cli("mine").code == 1
    assert "Added 1 conversation (2 messages)" in cli("mine", export, "--wing", "studio").out
    write_claude_export(export, FIRST, SECOND)
    report = cli("mine", "--json").json()
    assert (report["added"], report["unchanged"], report["failed"]) == (1, 1, [])
    assert report["tokens_in"] > 0
    assert cli("status", "--json").json()["wings"] == {"studio": 2}


def test_a_document_mined_again_with_a_wing_still_supersedes_its_old_text(cli, tmp_path):
    note = tmp_path / "glaze.md"
    note.write_text("The celadon glaze fires at cone 9.")
    cli("mine", note)
    note.write_text("The celadon glaze fires at cone 10.")
    cli("mine", note, "--wing", "studio")
    drawer = cli("export", "drawers").json()
    assert "cone 10" in drawer["text"] and drawer["wing"] == "studio"


def test_a_folder_with_a_cache_of_its_own_is_not_taken_over(cli, export, home):
    (home / "cache").mkdir(parents=True)
    assert "take over" in cli("mine", export).err
    assert [path.name for path in home.iterdir()] == ["cache"]


def test_a_dry_run_counts_and_writes_nothing(cli, export, home):
    assert "Would add 1 conversation" in cli("mine", export, "--dry-run").out
    assert not home.exists()
    cli("mine", export)
    before = (home / "palace.db").read_bytes()
    write_claude_export(export, FIRST, SECOND)
    assert cli("mine", "--dry-run", "--json").json()["added"] == 1
    assert (home / "palace.db").read_bytes() == before


def test_a_night_with_nothing_new_is_silent_and_changes_no_byte(cli, export, home):
    cli("mine", export)
    before = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    assert cli("mine", "--quiet") == (0, "", "")
    assert {path: path.read_bytes() for path in home.rglob("*") if path.is_file()} == before


def test_a_missing_path_is_named_and_costs_only_itself(cli, export, tmp_path, home):
    assert cli("mine", tmp_path / "typo").code == 1 and not home.exists()
    result = cli("mine", tmp_path / "typo", export)
    assert result.code == 1 and "typo: no such file" in result.err and "Added 1" in result.out


def test_an_export_that_was_deleted_after_mining_does_not_fail_the_night(cli, export):
    cli("mine", export)
    export.rename(export.with_name("gone"))
    assert cli("mine", "--json").json()["skipped"] == {"source no longer there": 1}
    assert cli("mine", export).code == 1


def test_a_conversation_that_cannot_be_recorded_costs_only_itself(store):
    odd = chat("odd", "2026-03-01", "user: hello")
    odd.messages[0].order = float("nan")
    intake = Intake(store)
    intake.take([FIRST, odd, SECOND])
    assert intake.report.added == 2 and "odd" in intake.report.failed[0].cause


@pytest.mark.parametrize("broken", ["analyse", "save"])
def test_a_fault_in_an_analyser_keeps_the_drawers_and_is_tried_again(cli, export, store, monkeypatch, broken):
    steps = {"analyse": lambda chat: 1, "save": lambda *_: None} | {broken: lambda *_: 1 / 0}
    with monkeypatch.context() as patch:
        stages = mine.conversation_stages()
        stages = stages._replace(analysers=(*stages.analysers, Analyser(**steps)))
        patch.setattr(mine, "conversation_stages", lambda: stages)
        result = cli("mine", export)
    assert result.code == 1 and "conversations.json" in result.err and "ZeroDivisionError" in result.err
    assert len(list(all_drawers(store.db))) == 1
    assert cli("mine").code == 0 and cli("status", "--json").json()["unfinished"] == 0


def test_workers_give_what_one_process_gives(tmp_path, monkeypatch):
    chats = [chat(f"c{n}", f"2026-03-{n + 1:02}", f"user: I fired {n + 2} bowls in my Rohde kiln.") for n in range(9)]
    export = write_claude_export(tmp_path / "export", *chats)
    results = []
    for batch in (1000, 2):
        monkeypatch.setattr(backlog, "_BATCH_MESSAGES", batch)
        with Palace(tmp_path / str(batch), now=NOW) as palace:
            assert palace.mine(export).failed == []
            results.append((palace.drawers(), palace.closets(), palace.wake_up()))
    assert results[0] == results[1] and results[0][1]


def test_a_chat_that_changes_after_a_worker_has_read_it_is_read_again(tmp_path, monkeypatch):
    said = [f"user: I fired {n + 2} bowls in my Rohde kiln." for n in range(6)]
    early = write_claude_export(tmp_path / "early", *(chat(f"c{n}", "2026-03-01", said[n]) for n in range(6)))
    later = write_claude_export(tmp_path / "later", chat("c0", "2026-03-01", said[0], "user: I live in Porto."))
    work_ahead, read = Workers.work_ahead, []

    def work_ahead_and_wait(workers):
        work_ahead(workers)
        read.extend(analysis.conversation for future in workers._ahead for analysis in future.result())

    monkeypatch.setattr(Workers, "work_ahead", work_ahead_and_wait)
    monkeypatch.setattr(backlog, "core_count", lambda: 2)
    results = []
    for batch in (1000, 2):
        monkeypatch.setattr(backlog, "_BATCH_MESSAGES", batch)
        with Palace(tmp_path / str(batch), now=NOW) as palace:
            assert palace.mine([early, later]).failed == []
            results.append((palace.drawers(), palace.closets()))
    assert len(set(read)) == 6 and results[0] == results[1] and "Porto" in str(results[1][0])


def test_it_runs_in_the_bare_environment_of_cron(tmp_path):
    export = write_claude_export(tmp_path / "导出", chat("a", "2026-03-01", "user: 我是小林，在上海开了一家面馆。"))
    kept = ("HOME", "PALACE_MODEL", "TIKTOKEN_CACHE_DIR", "XDG_CACHE_HOME", "PYTHONPATH")
    env = {name: os.environ[name] for name in kept if name in os.environ} | {"PATH": "/usr/bin:/bin", "LC_ALL": "C"}
    for args in (["mine", export, "--quiet"], ["wake-up"]):
        done = subprocess.run(
            [sys.executable, "-m", "palace", *args], env=env, cwd="/", capture_output=True, check=True
        )
    assert "小林" in done.stdout.decode()


@pytest.mark.parametrize(
    ("text", "cause"),
    [("owner = [", "palace.toml"), ("[wake_up]\nbudgit = 1", "wake_up.budgit"), ("[wake_up]\nbudget = 'x'", "number")],
)
def test_a_bad_setting_is_named(cli, export, home, text, cause):
    cli("mine", export)
    (home / "palace.toml").write_text(text)
    result = cli("status")
    assert result.code == 1 and cause in result.err
