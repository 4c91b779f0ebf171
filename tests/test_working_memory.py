"""Working memory, as a chat's transcript fills it."""

import pytest
from live_chat import LiveChat, quoted

from palace.formats.tokens import count_tokens
from palace.pipeline.events.live.working import editing
from palace.wakeup.live.start import warm_wake_ups
from palace.wakeup.live.working import details, glance


@pytest.fixture
def live(home, store, tmp_path, monkeypatch):
    monkeypatch.setattr("palace.hooks.saving.start_detached", lambda *args, **options: None)
    warm_wake_ups(store)
    return LiveChat(home, tmp_path / "harbour")


def memory_of(live):
    with editing(live.palace, live.id, str(live.transcript), wait=1) as memory:
        return memory


def test_it_comes_back_after_compaction(live):
    live.start()
    live.turn("Add retries to the tide fetcher. The feed allows 30 calls a minute.", "I recommend exponential backoff.")
    live.user("ok do it")
    todos = [{"content": "Write backoff", "status": "completed"}, {"content": "Test it", "status": "in_progress"}]
    live.tool("TodoWrite", {"todos": todos})
    live.tool("Edit", {"file_path": str(live.project / "tides.py")})
    live.assistant("I added the backoff.")
    lines = quoted(live.compact())
    assert lines[0].startswith("FOCUS: Add retries to the tide fetcher")
    assert lines[1:4] == [
        "DEC: agreed to: I recommend exponential backoff.",
        "PROGRESS: 1 of 2 done, now: Test it",
        "NUM: The feed allows 30 calls a minute",
    ]
    assert "FILES: tides.py" in lines and lines[-2:] == ["user: ok do it", "assistant: I added the backoff."]


@pytest.mark.parametrize(
    ("said", "decided"),
    [
        ("let's go with duckdb for the reports", True),
        ("Actually, use pnpm instead of yarn.", True),
        ("no, don't touch the public API", True),
        ("消息队列就用 NATS，不用再比了。", True),
        ("We picked Valkey because Memcached could lose data.", True),
        ("快取改用 Valkey", True),
        ("btw we're on pnpm now, so update the CI script", True),
        ("sqlite it is.", True),
        ("nah skip the cache, a dict is enough", True),
        ("那就Postgres吧", True),
        ("不用Kafka了，上NATS", True),
        ("let's refactor the parser a bit", False),
        ("it returns null instead of an empty list", False),
        ("don't commit yet", False),
        ("这个函数不再返回值了", False),
        ("do we use tabs here, or spaces?", False),
        ("Should we use duckdb for the reports?", False),
        ("If it is slow, let's switch to duckdb.", False),
        ("let's look at the failing test", False),
        ("the callback never fires on mobile", False),
        ("we could use duckdb instead", False),
        ("we decided nothing yet, not sure about duckdb", False),
        ("如果太慢就用 NATS", False),
        ("```\n# we decided to use tabs\n```", False),
        ("> We decided to raise our prices.", False),
    ],
)
def test_only_what_the_user_settles_is_a_decision(live, said, decided):
    live.user(said)
    assert memory_of(live).decisions == ([said] if decided else [])


@pytest.mark.parametrize(
    ("reply", "taken"),
    [
        *(
            (yes, True)
            for yes in ("sounds good", "yeah that works, and update the docs too", "👍", "好，就这么办", "嗯 可以")
        ),
        *((no, False) for no in ("ok but not yet", "ok now fix the docs", "ok thanks", "sure, let me think", "不行")),
    ],
)
def test_a_suggestion_counts_once_it_is_taken_up(live, reply, taken):
    live.assistant("I suggest splitting the table by month.")
    live.user(reply)
    assert bool(memory_of(live).decisions) == taken


@pytest.mark.parametrize(
    ("offer", "reply", "decisions"),
    [
        ("RQ is simpler. Shall I set it up?", "ok do it", ["agreed to: RQ is simpler. Shall I set it up?"]),
        ("A ring buffer avoids the copy.", "ok do it", ["agreed to: A ring buffer avoids the copy."]),
        ("A ring buffer avoids the copy.", "makes sense", []),
        ("The tests pass. Want me to commit this?", "yes", []),
        ("测试通过了。要不要提交？", "好", []),
        ("1. **Redis** sessions\n2. Signed cookies\nWhich?", "let's go with 1", ["chose: Redis sessions"]),
        ("1. 用 Redis\n2. 用签名 cookie", "第二个吧", ["chose: 用签名 cookie"]),
        ("1. Redis\n2. Signed cookies", "the second test fails", []),
        ("Ready.", "we settled on Postgres, so can you write the schema?", ["we settled on Postgres"]),
    ],
)
def test_a_decision_says_what_was_decided(live, offer, reply, decisions):
    live.assistant(offer)
    live.user(reply)
    assert memory_of(live).decisions == decisions


@pytest.mark.parametrize(("between", "stands"), [("run the tests", False), ("Rename the helper to tidy_rows.", True)])
def test_a_decision_may_be_taken_back_after_a_look_at_the_result(live, between, stands):
    for prompt in ("Let's use pendulum for dates.", between, "that's slower, revert it"):
        live.user(prompt)
    assert bool(memory_of(live).decisions) == stands


@pytest.mark.parametrize(
    ("reply", "stands"),
    [("hmm, actually revert that", False), ("算了，先这样", False), ("whatever happens we won't revert that", True)],
)
def test_the_next_turn_may_take_a_decision_back(live, reply, stands):
    live.user("Let's use tabs everywhere.")
    live.user("Let's use pendulum for dates.")
    live.user(reply)
    assert memory_of(live).decisions == ["Let's use tabs everywhere.", "Let's use pendulum for dates."][: 1 + stands]


@pytest.mark.parametrize(
    "sentence",
    [
        "Let's keep shard_{0} on pg-{0}.internal with max_conn={0}00 for the EU fleet.",
        "我们决定第{0}个仓库的库存每天凌晨同步。",
    ],
)
def test_it_keeps_to_its_budgets(live, sentence, exact_tokens):
    for n in range(40):
        live.user(sentence.format(n) + f" Now explain why the batch of {n} runs slowly on the staging cluster tonight.")
        live.assistant({"type": "tool_use", "name": "Write", "input": {"file_path": f"/srv/app/part_{n}/index.ts"}})
        live.assistant(f"I fixed part {n}, and the query for region {'xyz'[n % 3]} now takes {n} ms instead of ages.")
    memory = memory_of(live)
    memory.details = sentence * 60
    assert count_tokens("\n".join(glance(memory))) <= 90 and count_tokens("\n".join(details(memory))) <= 500
    assert len(memory.turns) == 5 and "39" in glance(memory)[1]


def test_it_survives_half_lines_odd_records_and_a_rewritten_transcript(live):
    live.user("Let's use tabs everywhere.")
    whole = live.transcript.read_bytes()
    live.transcript.write_bytes(b'[]\n{"type":"user","message":7}\n{"type":"assistant"}\n' + whole[:-20])
    assert memory_of(live).decisions == []
    with live.transcript.open("ab") as out:
        out.write(whole[-20:])
    assert memory_of(live).decisions == ["Let's use tabs everywhere."]
    live.transcript.write_bytes(whole.replace(b"tabs", b"spaces") + whole)
    assert memory_of(live).decisions == ["Let's use spaces everywhere.", "Let's use tabs everywhere."]


def test_secrets_and_what_the_user_did_not_say_stay_out(live):
    live.user("Let's use ghp_" + "a1B2c3D4e5F6" * 3 + " for the bot.")
    live.user("<system-reminder>Let's use alpha here.</system-reminder>")
    live.user("<palace-memory>\nLet's use beta here.\n</palace-memory>")
    live.user("Let's use gamma here.", isSidechain=True)
    live.user("Let's use delta here.", isMeta=True)
    (decision,) = memory_of(live).decisions
    assert "[REDACTED:" in decision
    assert not any(b"ghp_" in path.read_bytes() for path in live.palace.rglob("*") if path.is_file())


def test_chats_side_by_side_never_mix(live):
    other = LiveChat(live.palace, live.project)
    live.turn("Let's use tabs everywhere.")
    other.turn("Let's use spaces everywhere.")
    assert "spaces" not in live.compact() and "tabs" not in other.compact()
