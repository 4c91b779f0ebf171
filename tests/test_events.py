import json
import random
from dataclasses import replace

import pytest
from coding import SHOP, Coding, events, outcomes, port_in_use
from support import remember

from palace.pipeline.mine import rebuild
from palace.wakeup.work.finding import find_events


def test_an_event_has_its_intent_outcome_anchors_and_drawers(store):
    chat = Coding("a").user("Hi! Can you add rate limiting to the API?").read("api.py").edit("api.py")
    remember(store, chat.reply("Done. Requests are now capped per key.").chat)
    (event,) = events(store)
    assert (event.intent, event.kind, event.outcome) == ("add rate limiting to the API", "change", "done")
    assert (event.result, event.files, event.actions) == ("Requests are now capped per key", ("api.py",), 2)
    assert event.drawer_ids == tuple(key for (key,) in store.db.execute("SELECT id FROM drawers"))


def test_a_go_ahead_and_a_complaint_continue_the_work_and_talk_is_no_event(store):
    chat = Coding("a").user("Why is login slow?").reply("An index is missing. Shall I add it?").user("ok, do it")
    chat.edit("db.sql").reply("Added.").user("still not fast").edit("db.sql").reply("Added a second index.")
    remember(store, chat.user("What is a B-tree?").reply("A balanced tree.").chat)
    assert outcomes(store) == [("Why is login slow?", "done")]


def test_a_small_touch_up_is_grouped_under_the_work_before_it(store):
    chat = Coding("a").user("Add a footer").edit("footer.css").reply("Added.")
    chat.user("make it grey").edit("footer.css").reply("It is grey.").user("Bump the version").edit("VERSION")
    remember(store, chat.reply("Bumped.").chat)
    footer, grey, version = events(store)
    assert (grey.parent_id, version.parent_id) == (footer.id, None)


def test_todo_items_and_delegated_work_are_parts(store):
    chat = Coding("a").user("Build checkout").todo(cart="in_progress", payment="pending", receipts="pending")
    chat.call("delegate", "Survey the cart code", output="The cart lives in cart.py.", agent="x")
    chat.edit("cart.py", agent="x").todo(cart="completed", payment="in_progress", receipts="pending").edit("pay.py")
    remember(store, chat.chat)
    whole, cart, survey, payment, receipts = events(store)
    assert [event.outcome for event in events(store)] == ["open", "done", "done", "open", "open"]
    assert (cart.parent_id, survey.parent_id, survey.kind) == (whole.id, cart.id, "delegated")
    assert (whole.files, payment.files, receipts.kind) == (("cart.py", "pay.py"), ("pay.py",), "plan")


def test_task_tools_that_change_one_item_at_a_time(store):
    chat = Coding("a").user("Build checkout")
    for tool, detail in [("Create", "pending: cart"), ("Create", "pending: payment"), ("Update", "in_progress: 1")]:
        chat.call("todo", detail=detail, tool=f"Task{tool}")
    remember(store, chat.edit("cart.py").call("todo", detail="completed: 1", tool="TaskUpdate").chat)
    assert outcomes(store)[1:] == [("cart", "done"), ("payment", "open")]


def test_sprawling_work_is_split_and_keeps_every_call(store):
    chat = Coding("a").user("Port the whole app")
    for area in ("models", "views", "forms"):
        chat.reply(f"Now I'll port the {area}:")
        for number in range(20):
            chat.edit(f"{area}/{number}.py")
    remember(store, chat.reply("Everything is ported.").chat)
    assert [event.intent for event in events(store)][1:] == ["port the models", "port the views", "port the forms"]
    assert sum(event.actions for event in events(store)) == 60


@pytest.mark.parametrize(
    ("closing", "following", "expected"),
    [
        ("The cache is in.", "Write the changelog", "done"),
        ("I couldn't get the cache to warm up.", "Write the changelog", "open"),
        ("I couldn't get the cache to warm up.", "never mind, write the changelog", "abandoned"),
        ("", "Write the changelog", "abandoned"),
        ("The cache is in.", "No, revert that", "overturned"),
        ("The cache is in.", "Add an undo button", "done"),
        ("缓存还没完成。", "写一下更新日志", "open"),
        ("缓存還沒完成。", "算了，先不做了", "abandoned"),
        ("缓存加好了。", "撤销刚才的修改", "overturned"),
    ],
)
def test_outcomes(store, closing, following, expected):
    chat = Coding("a").user("Add a cache").edit("cache.py")
    remember(store, (chat.reply(closing) if closing else chat).user(following).read("notes.md").reply("Right.").chat)
    assert events(store)[0].outcome == expected


def test_work_whose_edits_were_all_refused_is_not_done(store):
    remember(store, Coding("a").user("Write the guide").edit("guide.md", status="error").reply("I wrote it.").chat)
    assert outcomes(store) == [("Write the guide", "open")]


def fixes(store):
    return [wall.fix for event in events(store) for wall in event.errors]


def test_the_fix_is_what_changed_after_the_error_was_last_seen(store):
    chat = Coding("a").user("Start it").fail("npm run dev", port_in_use()).run("rm -rf .next")
    chat.fail("npm run dev", port_in_use()).run("cat .env").reply("It fails because the docs site holds that port.")
    remember(store, chat.edit(".env", "PORT=3000 → PORT=3100").run("npm run dev").reply("It is up.").chat)
    assert fixes(store) == ['edited .env (PORT=3000 → PORT=3100) — "It fails because the docs site holds that port"']


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        (lambda chat: chat.run("PORT=3001 npm run dev"), "ran `PORT=3001 npm run dev`"),
        (lambda chat: chat.run("npm run dev -- --port 3001"), "ran `npm run dev -- --port 3001`"),
        (lambda chat: chat.run("pkill node").reply("Fixed."), "ran `pkill node`"),
        (
            lambda chat: chat.user("I closed the other tab, try again").run("npm run dev"),
            '"I closed the other tab, try again"',
        ),
        (lambda chat: chat.run("npm run dev"), ""),
        (lambda chat: chat.edit("a.js").run("npm run lint"), ""),
        (lambda chat: chat.edit("a.js").run("npm run dev | tail", port_in_use()), ""),
    ],
)
def test_what_counts_as_a_fix(store, then, expected):
    remember(store, then(Coding("a").user("Start it").fail("npm run dev", port_in_use())).chat)
    assert fixes(store) == [expected]


def test_an_error_of_a_command_in_the_background_has_its_fix(store):
    started = "Command running in background with ID: 7"
    chat = Coding("a").user("Start it").run("npm run dev", started)
    chat.call("other", output=f"<stderr>{port_in_use()}</stderr>", tool="BashOutput").run("pkill node")
    remember(store, chat.run("npm run dev", started).call("other", output="listening", tool="BashOutput").chat)
    assert fixes(store) == ["ran `pkill node`"]


def test_an_error_that_the_user_pasted_has_its_fix(store):
    chat = Coding("a").user(f"It will not start:\n```\n{port_in_use()}\n```").edit(".env").reply("Fixed.")
    remember(store, chat.chat)
    assert fixes(store) == ["edited .env"]


def test_a_chat_that_grows_keeps_its_ids_and_a_rebuild_changes_nothing(store):
    chat = Coding("a").user("Add a cache").edit("cache.py")
    remember(store, chat.chat, Coding("b", 2).port_conflict().chat)
    before = events(store)[-1]
    remember(store, chat.reply("The cache is in.").chat)
    after = events(store)
    assert (before.outcome, after[-1].outcome, after[-1].id) == ("open", "done", before.id)
    rebuild(store)
    assert events(store) == after


def test_search_finds_an_event_by_what_only_its_tool_calls_say(store, cli):
    remember(store, Coding("a").port_conflict().chat, Coding("b").user("修复登录超时").edit("login.py").chat)
    assert len(find_events(store.db, "登录超时")) == 1
    assert find_events(store.db, 'sourdough "starter') == []
    assert events(store)[0].id in cli("search", "EADDRINUSE", "--fast").out


def test_log_show_trace_and_export(store, cli):
    build = Coding("b", 40).user("Build checkout").todo(cart="in_progress").edit("cart.py").todo(cart="completed")
    remember(store, Coding("a").port_conflict().chat, build.reply("It is built.").chat)
    port = events(store)[-1].id

    def logged(*options):
        return [event["intent"] for event in cli("log", "--json", *options).json()]

    assert logged() == ["Start the dev server", "Build checkout"]
    assert logged("--tree") == ["Start the dev server", "Build checkout", "cart"]
    assert logged("--since", "2026-08") == logged("--kind", "fix") == ["Start the dev server"]
    assert "└ cart" in cli("log", "--tree").out
    assert "xargs kill" in cli("show", port).out
    assert "failed: Error: listen EADDRINUSE" in cli("trace", port[:6]).out
    assert [call["status"] for call in cli("trace", port, "--json").json()["actions"]] == ["error", "ok", "ok"]
    assert {json.loads(line)["project"] for line in cli("export", "events").out.splitlines()} == {SHOP}
    assert (cli("trace", "e0000").code, cli("log", "--kind", "magic").code) == (1, 2)


def random_chat(key, chance):
    chat = Coding(key, chance.uniform(0, 50))
    said = [
        "ok",
        "",
        "Add a cache",
        "revert that",
        "never mind",
        "still failing",
        "下次记得加上缓存的测试",
        "Fixed.",
        "```",
    ]
    statuses = ["pending", "in_progress", "completed", "cancelled", ""]
    for _ in range(chance.choice([1, 3, 20, 120])):
        fields = {
            "status": chance.choice(["ok", "ok", "error", "unknown"]),
            "agent": chance.choice(["", "", "", "x", "y"]),
        }
        match chance.randrange(7):
            case 0:
                chat.user(chance.choice(said))
            case 1:
                chat.reply(chance.choice(said))
            case 2:
                chat.edit(chance.choice(["a.py", "../b"]), chance.choice(["", "1 → 2", "2 → 1", "→"]), **fields)
            case 3:
                chat.todo(**{item: chance.choice(statuses) for item in chance.sample("abc", chance.randrange(4))})
            case 4:
                chat.call("delegate", chance.choice(said), **fields)
            case _:
                command = chance.choice(["", "make", "A=1 make", "git restore a.py", "'", "cd x &&"])
                chat.run(command, chance.choice(["", port_in_use()]), **fields)
    return chat.chat


def test_in_any_chat_each_call_lies_in_one_event_whatever_the_order_of_mining(store):
    chance = random.Random(6)
    chats = [random_chat(f"c{number}", chance) for number in range(60)]
    remember(store, *chats[30:])
    remember(store, *chats[:30])
    found = [replace(event, wing="", room="") for event in events(store)]
    held = sorted(key for (key,) in store.db.execute("SELECT value FROM events, json_each(calls)"))
    assert held == sorted(key for (key,) in store.db.execute("SELECT key FROM traces"))
    assert {event.outcome for event in found} == {"done", "open", "abandoned", "overturned"}
    rebuild(store)
    assert [replace(event, wing="", room="") for event in events(store)] == found


def test_real_transcripts(store, shared, cli):
    assert cli("mine", shared / "data/exports/claude-code", shared / "data/exports/codex").code == 0
    found = events(store)
    (calls,) = store.db.execute("SELECT count(*) FROM traces").fetchone()
    assert sum(event.actions for event in found) == calls
    assert all(event.parent_id for event in found if event.kind == "delegated")
    assert any(wall.fix for event in found for wall in event.errors)


def test_a_local_command_or_an_answer_does_not_end_the_work_in_hand(store):
    chat = Coding("a").user("/model").user("It still fails to build the cart").edit("cart.py").user("/compact")
    remember(store, chat.user("continue").edit("tax.py").user("· Which rate? → Flat").edit("rate.py").chat)
    assert [(event.intent, event.actions) for event in events(store)] == [("It still fails to build the cart", 3)]


def test_a_long_complaint_about_something_else_is_new_work(store):
    other = "The invoice footer still does not work when printed on narrow paper, so please look at the page margins"
    chat = Coding("a").user("Rename the cart class").edit("cart.py").reply("Renamed.")
    remember(store, chat.user(other).edit("print.css").reply("Widened.").chat)
    assert len(events(store)) == 2


def test_consulting_the_memory_is_no_work(store):
    chat = Coding("a").user("What did we pick?").call("other", "select:search", tool="ToolSearch")
    chat.run("palace search 'the database' 2>&1 | head").reply("Postgres.")
    chat.user("/palace file d1 shop/db").run("palace file d1 shop/db").user("/palace find Postgres").read("notes.md")
    remember(store, chat.user("Add an index").run("palace search index && make index").reply("Added.").chat)
    assert outcomes(store) == [("Add an index", "done")]


def test_an_answer_carries_on_the_work_and_a_bot_leaves_no_note(store):
    chat = Coding("a").user("Add a queue").read("api.py").user("Use Beanstalk, as ops runs it")
    chat.chat.messages[-1].name = "answer"
    chat.edit("api.py").reply("Added.").user("Next time, rebuild the whole index before the tests.")
    chat.chat.messages[-1].role = "bot"
    remember(store, chat.chat)
    assert [(event.intent, event.actions) for event in events(store)] == [("Add a queue", 2)]
    assert store.db.execute("SELECT count(*) FROM next_notes").fetchone() == (0,)


def test_an_error_pasted_beside_a_prompt_is_met_in_its_work(store):
    chat = Coding("a").user("Why will it not start?").run("kill 77").reply("Fixed: a stale server held the port.").chat
    chat.messages.append(replace(chat.messages[0], id="p", text=port_in_use(), kind="attachment", order=1.1))
    remember(store, chat)
    (event,) = events(store)
    assert event.intent.startswith("Why will it not start") and "EADDRINUSE" in event.errors[0].error
