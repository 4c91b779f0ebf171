from datetime import timedelta

import pytest
from coding import FREE_PORT, SHOP, Coding, error_cue, events, outcomes, port_in_use
from support import NOW, chat, remember

from palace.formats.store.tables import DERIVED, RECORD
from palace.formats.store.usage import SPOOL, absorb_uses, faded, last_used, record_use
from palace.pipeline.mine import rebuild
from palace.pipeline.upkeep.consolidate.run import consolidate_deep, consolidate_light
from palace.wakeup.work.lessons import read_lessons
from palace.wakeup.work.stats import read_stats
from palace.wakeup.work.working_set import working_set


def dump(store, tables):
    return {table: store.db.execute(f"SELECT * FROM {table}").fetchall() for table in tables if table != "meta"}


def test_dangling_work_is_abandoned_in_time(store):
    remember(store, Coding("a").user("Add a cache").edit("cache.py").chat)
    store.clock = NOW + timedelta(days=12)
    assert consolidate_light(store).closed == 0
    assert "Add a cache" in working_set(store, "now", SHOP).text
    store.clock = NOW + timedelta(days=40)
    assert consolidate_light(store).closed == 1
    assert outcomes(store) == [("Add a cache", "abandoned")]


def test_dangling_work_is_done_when_a_later_chat_finishes_it(store):
    first = Coding("a", 3).user("Build billing").todo(send_invoice_emails="pending")
    other = Coding("b", 2).user("Send the launch tweet").edit("tweet.md").reply("Sent.")
    remember(store, first.chat, other.chat)
    assert events(store)[0].outcome == "open"
    remember(store, Coding("c").user("Finish sending the invoice emails").edit("mail.py").reply("They go out.").chat)
    assert [(event.outcome, event.closed_by) for event in events(store)[:2]] == [("done", events(store)[-1].id)] * 2


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (lambda c: c.user("Look at timeouts").edit("net.py", "wait = 60 → wait = 5"), "overturned"),
        (lambda c: c.user("Roll back the timeout change").edit("net.py"), "overturned"),
        (lambda c: c.user("Clean up").run("git restore net.py"), "overturned"),
        (lambda c: c.user("Clean up").run("git revert HEAD", '[main 89abcde] Revert "Wait longer"'), "overturned"),
        (lambda c: c.user("Tune it").edit("net.py", "wait = 60 → wait = 90"), "done"),
        (lambda c: c.user("Try a thing").edit("net.py").run("git restore net.py"), "done"),
    ],
)
def test_a_later_chat_overturns_work(store, later, expected):
    first = Coding("a", 3).user("Raise the timeout").edit("net.py", "wait = 5 → wait = 60")
    first.run("git commit -am 'Wait longer'", "[main 0123abc] Wait longer").reply("Raised.")
    remember(store, later(Coding("b")).reply("Right.").chat)
    remember(store, first.chat)
    assert events(store)[0].outcome == expected


def test_a_repeated_error_becomes_a_lesson(store, cli):
    remember(store, Coding("a", 3).port_conflict().chat)
    assert cli("lessons").out == ""
    remember(store, Coding("b", 2).port_conflict().chat)
    assert cli("lessons", "--project", SHOP).out == (
        f"## Lessons for {SHOP}\n\n"
        "- `Error: listen EADDRINUSE: address already in use :::3000` (met 2 times, last solved 2026-08-30)\n"
        f"  Fix: ran `{FREE_PORT}`\n"
    )
    assert "met 2 times" in error_cue(store)[0]
    assert read_stats(store).errors == {"met": 2, "solved": 2, "repeated": 1}


def test_a_lesson_is_retired_when_its_fix_stops_working_and_returns_with_a_new_one(store, cli):
    in_vain = Coding("c", 2).user("Start it").fail("npm run dev", port_in_use()).run(FREE_PORT)
    in_vain.fail("npm run dev", port_in_use())
    remember(store, Coding("a", 4).port_conflict().chat, Coding("b", 3).port_conflict().chat, in_vain.chat)
    assert read_lessons(store.db) == error_cue(store) == []
    assert len(cli("lessons", "--retired", "--json").json()) == 1
    remember(store, Coding("d").port_conflict("docker stop proxy").chat)
    assert "docker stop proxy" in error_cue(store)[0]


def test_a_fix_that_was_undone_is_not_offered(store):
    first = Coding("a", 3).user("Start it").fail("npm run dev", port_in_use()).edit(".env", "PORT=3000 → PORT=80")
    remember(store, first.run("npm run dev").reply("It is up.").chat)
    assert error_cue(store)
    remember(store, Coding("b").user("Use the usual port").edit(".env", "PORT=80 → PORT=3000").reply("Set.").chat)
    assert error_cue(store) == []


@pytest.mark.parametrize(
    ("fixes", "promoted"),
    [
        ((FREE_PORT, "lsof -ti:8080 | xargs kill"), True),
        ((FREE_PORT, "docker stop proxy"), False),
        (("./scripts/free-port.sh",) * 2, False),
        (("pm2 stop blog",) * 2, False),
        ((f"portctl free --token sk-{'a1B2' * 10}",) * 2, False),
    ],
)
def test_only_a_lesson_that_holds_anywhere_is_promoted(store, fixes, promoted):
    remember(
        store, Coding("a", 3).port_conflict(fixes[0]).chat, Coding("b", 2, "/srv/blog").port_conflict(fixes[1]).chat
    )
    assert bool(error_cue(store, project="/srv/new")) == promoted


def test_consolidation_writes_only_derived_data_and_can_be_run_twice(store):
    remember(store, Coding("a", 3).port_conflict().chat, Coding("b", 2).port_conflict().chat)
    record = dump(store, RECORD)
    consolidate_deep(store)
    derived = dump(store, DERIVED)
    consolidate_light(store)
    consolidate_deep(store)
    assert (dump(store, RECORD), dump(store, DERIVED)) == (record, derived)


def test_deep_if_dirty(store, cli):
    remember(store, Coding("a").port_conflict().chat)

    def depth():
        return cli("consolidate", "--deep-if-dirty", "--json").json()["depth"]

    assert (depth(), depth()) == ("deep", "none")
    remember(store, Coding("b").port_conflict().chat)
    assert (depth(), depth()) == ("deep", "none")
    assert cli("consolidate", "--light", "--deep").code == 2


def meet_again(store, key, then):
    """A chat that is shown the fix, and goes on as `then` says."""
    later = Coding(key, 0).user("Run the site").fail("npm run dev", port_in_use())
    lines = error_cue(store, chat=later.id)
    remember(store, then(later, lines).chat)
    return lines


@pytest.mark.parametrize(
    ("then", "verdict", "lift"),
    [
        (lambda c, lines: c.reply(f"As before: {lines[0][-17:]}"), "cited", 0.25),
        (lambda c, lines: c.run("lsof -ti:8080 | xargs kill"), "taken_up", 0.15),
        (lambda c, lines: c.reply("I will leave it."), "ignored", -0.1),
    ],
)
def test_salience_follows_what_the_chat_did_and_survives_a_rebuild(store, then, verdict, lift):
    remember(store, Coding("a", 30).port_conflict().chat)
    meet_again(store, "b", then)
    rebuild(store)
    stats = read_stats(store)
    assert (stats.uptake["shown"], stats.uptake[verdict], stats.injected["chats"]) == (1, 1, 1)
    assert store.db.execute("SELECT item, lift FROM salience").fetchall() == [(events(store)[0].id, lift)]


def test_a_fix_that_is_always_ignored_is_no_longer_pushed_but_is_still_found(store, cli):
    remember(store, Coding("a", 30).port_conflict().chat)
    shown = [bool(meet_again(store, f"b{n}", lambda c, lines: c.reply("No."))) for n in range(7)]
    assert shown[:3] == [True] * 3 and not shown[-1]
    assert FREE_PORT in cli("lessons").out


def test_a_lesson_that_was_not_needed_loses_nothing(store):
    remember(store, Coding("a", 30).port_conflict().chat, Coding("b", 29).port_conflict().chat)
    for number in range(6):
        later = Coding(f"c{number}", 0).user("Fix a typo").edit("README").reply("Fixed.")
        assert FREE_PORT in working_set(store, later.id, SHOP).text
        remember(store, later.chat)
    assert read_stats(store).uptake["not_needed"] == 6


def test_unused_memory_fades_and_use_brings_it_back_but_being_pushed_does_not(store):
    remember(store, chat("old", "2026-06-01", "user: what rhymes with orange?", "assistant: Nothing much."))
    remember(store, chat("new", "2026-08-31", "user: what rhymes with silver?", "assistant: Nothing much."))
    old, new = (key for (key,) in store.db.execute("SELECT id FROM drawers ORDER BY time"))
    record_use(store, [old], "shown", chat="claude-code:x", tokens=9)
    assert faded(store, [old, new]) == {old}
    assert read_stats(store).tiers == {"raw": 1, "closet": 0, "faded": 1, "frozen": 0}
    revision = store.meta("revision")
    record_use(store, [old])
    assert faded(store, [old]) == set()
    assert list(last_used(store).values()) == [NOW.timestamp()]
    assert (faded(store, [old]), store.meta("revision")) == (set(), revision)


def test_a_standing_fact_does_not_fade(store):
    remember(store, chat("old", "2025-01-01", "user: I live in Porto. I work at Tidewell.", "assistant: Noted."))
    ids = [key for (key,) in store.db.execute("SELECT id FROM drawers UNION SELECT id FROM closets")]
    store.db.execute("UPDATE closets SET weight = 0")
    assert len(ids) > 1 and faded(store, ids) == set()


def test_a_torn_or_twice_read_usage_file_costs_nothing(store, home):
    (home / SPOOL).write_bytes(b'\n[["d1"], "fou\xff\n{}\n7')
    record_use(store, ["d2"])
    (home / f"{SPOOL}.left").write_bytes((home / SPOOL).read_bytes())
    absorb_uses(store)
    assert store.db.execute("SELECT item FROM usage").fetchall() == [("d2",)]
    assert list(home.glob(f"{SPOOL}*")) == []


def test_a_lesson_leaves_out_a_step_that_another_fix_did_without(store):
    wordy = Coding("b").user("Start it").fail("npm run dev", port_in_use()).edit("README.md").run(FREE_PORT)
    remember(store, Coding("a", 3).port_conflict().chat, wordy.run("npm run dev").chat)
    assert [lesson.fix for lesson in read_lessons(store.db)] == [f"ran `{FREE_PORT}`"]


def test_red_and_green_in_one_chat_is_no_lesson(store):
    work = Coding("a")
    for task in ("Add tax to the total", "Add shipping to the total as well, by weight"):
        work.user(task).fail("pytest", "FAILED t.py::test_total - assert 1 == 2").edit("cart.py").run("pytest")
    remember(store, work.chat)
    assert read_stats(store).errors["solved"] == 2
    assert read_lessons(store.db) == []
