import json
import sqlite3
import subprocess
import sys

from coding import FREE_PORT, SHOP, Coding, cue, error_cue, events, port_in_use
from live_chat import LiveChat, quoted, wait_for_saves
from support import ROOT, remember

from palace.formats.tokens import count_tokens
from palace.wakeup.work.cues import Call, recall_on_cue
from palace.wakeup.work.working_set import working_set


def test_a_port_conflict_is_solved_once(home, tmp_path):
    """Every event goes through a `palace-hook` process, and the hooks' own saver does the mining."""
    command = f"PYTHONPATH='{ROOT}' '{sys.executable}' -m palace.hooks"
    names = ("SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd")
    settings = tmp_path / "settings.json"
    settings.write_text(json.dumps({"hooks": {name: [{"hooks": [{"command": command}]}] for name in names}}))
    serve = {"command": "npm run dev"}
    first = LiveChat(home, tmp_path / "shop", settings)
    first.user("Start the dev server")
    assert first.tool("Bash", serve, port_in_use(3000, 42), failed=True) == ""
    first.tool("Bash", {"command": FREE_PORT})
    first.tool("Bash", serve, "listening")
    first.assistant("It is up. A stale server was holding the port.")
    first.end()
    wait_for_saves(home)

    later = LiveChat(home, tmp_path / "shop", settings)
    assert FREE_PORT not in later.start()
    later.user("Show me the site")
    assert later.tool("Bash", serve, "Exit code 1\nError: Cannot find module 'left-pad'", failed=True) == ""
    (line,) = quoted(later.tool("Bash", serve, port_in_use(8080, 97), failed=True))
    assert "EADDRINUSE" in line and FREE_PORT in line and "stale server" in line
    assert later.tool("Bash", serve, port_in_use(8081, 98), failed=True) == ""


def test_a_fix_is_dated_and_stays_in_its_project_and_out_of_its_own_chat(store):
    remember(store, Coding("a", 200).port_conflict().chat)
    assert (
        error_cue(store)
        == error_cue(store, project=f"{SHOP}/web/src")
        == error_cue(store, project=f"{SHOP}/.claude/worktrees/x")
    )
    assert error_cue(store) == [
        f'2026-02-13 "Error: listen EADDRINUSE: address already in use :::3000" was solved: ran `{FREE_PORT}`'
        f" [{events(store)[0].id}]"
    ]
    assert error_cue(store, project="/srv/shopping") == error_cue(store, chat="claude-code:a") == []


def test_a_repository_inside_a_project_does_not_borrow_its_past(store, tmp_path):
    (tmp_path / "inner/.git").mkdir(parents=True)
    remember(store, Coding("a", project=str(tmp_path)).port_conflict().chat)
    assert error_cue(store, project=str(tmp_path))
    assert error_cue(store, project=str(tmp_path / "inner")) == []


def test_an_unsolved_error_and_one_that_is_only_read_about_bring_nothing(store):
    unsolved = Coding("b").user("Deploy").fail("./deploy", "Error: quota of addresses exceeded")
    remember(store, Coding("a").port_conflict().chat, unsolved.chat)
    assert error_cue(store, "Error: quota of addresses exceeded") == []
    assert cue(store, command="cat old.log", output=port_in_use()) == []
    assert cue(store, command="npm run dev | tail", output=port_in_use())


def test_a_file_brings_its_recent_work_and_what_was_undone(store):
    undone = Coding("a", 90).user("Cache prices in memory").edit("price.py").reply("They are cached.")
    old = Coding("b", 30).user("Tidy the imports").edit("tax.py").reply("Tidied.")
    recent = Coding("c").user("Round prices half up").edit("price.py").reply("Prices now round half up.")
    remember(store, undone.user("Revert that, it serves stale prices").run("git stash").chat, old.chat, recent.chat)
    first, second = cue(store, path=f"{SHOP}/price.py")
    assert '"Round prices half up" was done' in first
    assert '"Cache prices in memory" was later undone' in second and "stale prices" in second
    assert cue(store, path=f"{SHOP}/tax.py") == cue(store, path="/etc/price.py") == []


def test_a_chat_hears_of_little_routine_work(store):
    remember(store, *(Coding(f"c{n}").user(f"Tidy part {n}").edit(f"{n}.py").reply("Tidied.").chat for n in range(6)))
    seen = set()
    for number in [0, 0, 1, 2, 3, 4, 5]:
        seen |= {offer.key for offer in recall_on_cue(store, "now", SHOP, Call(path=f"{number}.py"), seen)}
    assert len(seen) == 2


def test_a_cue_answers_while_another_process_writes(store, home):
    remember(store, Coding("a").port_conflict().chat)
    writer = sqlite3.connect(home / "palace.db", isolation_level=None)
    writer.execute("BEGIN IMMEDIATE")
    store.db.execute("PRAGMA busy_timeout = 0")
    assert error_cue(store)
    writer.close()


def test_cues_load_nothing_heavy():
    code = "import sys, palace.wakeup.work.working_set; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)
    assert "palace.wakeup.work.cues" in loaded.stdout
    assert {"dataclasses", "logging", "tiktoken", "tomllib", "hashlib"}.isdisjoint(loaded.stdout.split())


def busy_project(store):
    export = Coding("c", 2).user("Write the CSV export").edit("src/export.py").reply("Rows stream to the file.")
    export.user("Next time, add quoting rules to export.py").reply("Noted.")
    refunds = Coding("d").user("Build refunds").todo(refund_form="in_progress", 退款邮件通知="pending").edit("form.py")
    remember(store, Coding("a", 9).port_conflict().chat, Coding("b", 8).port_conflict().chat, export.chat, refunds.chat)


def test_the_working_set(store):
    busy_project(store)
    text = working_set(store, "claude-code:now", SHOP).text
    unfinished, notes, lessons, past = (part for part in text.split(":\n")[1:])
    assert "refund form" in unfinished and "退款邮件通知" in unfinished and "Build refunds" not in unfinished
    assert "add quoting rules" in notes and FREE_PORT in lessons and "Write the CSV export" in past
    assert working_set(store, "claude-code:now", "/srv/other").text == ""


def test_the_working_set_never_passes_its_budget(store):
    busy_project(store)
    sizes = [count_tokens(working_set(store, "now", SHOP, budget).text) for budget in range(0, 600, 7)]
    assert all(size <= budget for size, budget in zip(sizes, range(0, 600, 7), strict=True))
    assert len(set(sizes)) > 4


def test_a_note_goes_once_it_is_done_and_a_prefetch_that_is_touched_is_a_hit(store, cli):
    busy_project(store)
    chat = Coding("e", 0)
    working_set(store, chat.id, SHOP)
    remember(store, chat.user("Add the quoting rules").edit("src/export.py").reply("Fields are quoted.").chat)
    assert "Next time" not in working_set(store, "claude-code:later", SHOP).text
    assert cli("stats", "--json").json()["prefetch"] == {"shown": 2, "hits": 2}
