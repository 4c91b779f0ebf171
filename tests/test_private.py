"""Private text never reaches the palace, and what an earlier release stored is reported and erased."""

import json

import anyio
import pytest
from live_chat import LiveChat
from mcp import Client
from support import NOW, chat, remember, write_claude_export

from palace.formats.records import Trace
from palace.formats.store.core import Store
from palace.formats.store.corrections import Correction, add_correction
from palace.formats.store.drawers import all_drawers
from palace.formats.store.texts import unpack_block
from palace.hooks import saver, saving
from palace.mcp.server import build_server
from palace.pipeline.record import intake
from palace.pipeline.record.freezing import freeze
from palace.pipeline.upkeep.forget import rewriting
from palace.pipeline.upkeep.trash import list_trash, trash_drawers

WORD = "quorvax"
PRIVATE = f"<private>We decided to pay {WORD} double.</private>"
LONG = "<private>\n" + f"Another line on {WORD}.\n" * 200 + "</private>"
PIN = "8305" + "17"


@pytest.fixture(autouse=True)
def no_saver(monkeypatch):
    monkeypatch.setattr(saving, "start_detached", lambda *args, **options: None)


def stored_bytes(folder):
    with Store(folder) as store:
        blocks = [str(unpack_block(data)).encode() for (data,) in store.db.execute("SELECT data FROM blocks")]
    return b"".join([*blocks, *(path.read_bytes() for path in folder.rglob("*") if path.is_file())]).lower()


def assert_kept_out(folder):
    assert b"[redacted:private]" in (data := stored_bytes(folder))
    assert WORD.encode() not in data


def test_an_export_and_a_project_file_lose_their_private_text(cli, home, tmp_path):
    talk = chat("a", "2026-03-01", f"user: Fix the payroll. {PRIVATE} Thanks", f"assistant: {LONG}", title=PRIVATE)
    (tmp_path / "notes.md").write_text(f"# Notes\n\nThe rota is fine.\n\n{LONG}\n")
    assert cli("mine", write_claude_export(tmp_path / "export", talk), tmp_path / "notes.md").code == 0
    assert_kept_out(home)
    assert "Fix the payroll. [REDACTED:private] Thanks" in cli("export", "drawers").out


def test_hooks_keep_it_out_of_titles_tool_calls_and_working_memory(home, tmp_path):
    live = LiveChat(home, tmp_path / "work/shop")
    live.turn(f"Fix the payroll script for <private> {WORD}\nand the others</private> today", f"Done. {PRIVATE}")
    live.tool("Bash", {"command": f"echo {PRIVATE}"}, "ok\n" * 200 + LONG.replace("line", "error:"), failed=True)
    live.tool("Edit", {"file_path": "a.md", "old_string": "<private>\nx\n</private>", "new_string": LONG})
    live.tool("TodoWrite", {"todos": [{"status": "pending", "content": f"Pay {LONG}"}]})
    live.end()
    assert saver.empty_queue(home)
    assert_kept_out(home)


def test_entries_lose_it_through_every_door(cli, home):
    text = f"The rota is fine. {PRIVATE}"
    calls = {
        "add_drawer": {"content": text},
        "diary_write": {"agent": "clerk", "entry": text},
        "kg_add": {"subject": "Kim", "predicate": "earns", "object": PRIVATE},
    }

    async def enter():
        async with Client(build_server(home)) as client:
            return [(await client.call_tool(name, given)) for name, given in calls.items()]

    assert [result.content for result in anyio.run(enter) if result.is_error] == []
    assert cli("pin", text).code == 0
    assert_kept_out(home)


def minutes(*more):
    lines = [f"Line {n} of the minutes covers item {n} at some length, as minutes do." for n in range(120)]
    lines[2], lines[5] = f"密 {LONG[:300]}</private>", f"My PIN is {PIN}."
    return chat("long", "2024-03-03", "user: " + "\n".join([*lines, *more]), title=f"Pay {PRIVATE}")


@pytest.mark.parametrize("frozen", [False, True])
def test_what_was_stored_is_reported_and_erased_and_spans_keep_their_words(store, cli, monkeypatch, frozen):
    store.db.execute("PRAGMA secure_delete = OFF")
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(intake, "redact", lambda text: text)
        remember(store, minutes())
        later = minutes("One more line.")
        later.traces = [Trace("t", 1, None, "Bash", "run", "cat pay", output=PRIVATE)]
        remember(store, later)
    add_correction(store.db, "pin", Correction(f"Mind the rota {PRIVATE}", "", 0))
    trashed, filed = (next(d for d in all_drawers(store.db) if f"Line {n} " in d.text) for n in (60, 100))
    assert cli("file", filed.id, "archive/old").code == 0
    trash_drawers(store, [trashed.id])
    (before,) = list_trash(store.db)
    spans = "SELECT substr(text, start + 1, end - start) FROM {} s JOIN messages m ON key = message AND NOT replaced"
    filed_words = store.db.execute(spans.format("filings")).fetchall()
    store.db.execute("CREATE TABLE marks AS SELECT message, version, start, end FROM trash")
    monkeypatch.setattr(rewriting, "SPAN_TABLES", (*rewriting.SPAN_TABLES, "marks"))
    if frozen:
        cli("rebuild")
        with Store(store.folder, NOW.replace(year=2030)) as aged:
            assert freeze(aged) == 2

    report = cli("doctor")
    assert (report.code, "private: 5, password: 2" in report.out, "claude:long" in report.out) == (1, True, True)
    assert WORD not in report.out and PIN not in report.out
    assert cli("doctor", "--repair").code == 0

    assert_kept_out(store.folder)
    assert PIN.encode() not in stored_bytes(store.folder)
    assert list_trash(store.db) == [before]
    cli("thaw")
    assert store.db.execute(spans.format("filings")).fetchall() == filed_words != []
    assert store.db.execute(spans.format("marks")).fetchone()[0] in before.text
    assert "Line 60 " not in json.dumps([drawer.text for drawer in all_drawers(store.db)])
    assert remember(store, minutes("One more line.")).messages == 0


def test_trash_and_filings_move_to_a_clean_text_that_was_mined_before_the_repair(store, cli, monkeypatch):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(intake, "redact", lambda text: text)
        remember(store, minutes())
    trash_drawers(store, [next(drawer.id for drawer in all_drawers(store.db) if "Line 60 " in drawer.text)])
    assert cli("file", next(d.id for d in all_drawers(store.db) if "Line 100 " in d.text), "archive/old").code == 0
    filed = "SELECT substr(text, start + 1, end - start) FROM filings JOIN messages ON key = message AND NOT replaced"
    before, filed_words = list_trash(store.db), store.db.execute(filed).fetchall()
    store.db.execute("UPDATE conversations SET digest = ''")
    remember(store, minutes())
    assert cli("doctor", "--repair").code == 0
    assert (list_trash(store.db), store.db.execute("SELECT count(*) FROM messages").fetchone()) == (before, (1,))
    assert store.db.execute(filed).fetchall() == filed_words != []
    assert_kept_out(store.folder)
