"""The MCP server, through the SDK's own client."""

import json
import os
import re
import subprocess
import sys
from functools import partial

import anyio
import pytest
from live_chat import LiveChat
from mcp import Client, StdioServerParameters
from support import ROOT, chat, remember

from palace.formats.store.core import Store
from palace.formats.tokens import count_tokens
from palace.hooks import saver
from palace.mcp.server import build_server
from palace.wakeup.live.start import warm_wake_ups

TOOLS = {
    *("status", "list_wings", "list_rooms", "get_taxonomy", "get_aaak_spec", "search", "check_duplicate"),
    *("add_drawer", "delete_drawer", "kg_query", "kg_add", "kg_invalidate", "kg_timeline", "kg_stats", "traverse"),
    *("find_tunnels", "graph_stats", "diary_write", "diary_read", "list_agents", "wake_up", "recall", "get_drawer"),
    "working_memory",
    "remember",
    *("refine_dossier", "refine_apply"),
}
NOTE = "The greenhouse valve opens at 05:40, and its spare gasket is in the blue crate."


class Failed(str):
    """The text of a result that is an error."""


def text_of(result):
    (block,) = result.content
    assert result.structured_content is None
    return Failed(block.text) if result.is_error else block.text


@pytest.fixture
def server(home):
    return build_server(home)


def call_tool(server, name, **arguments):
    async def once():
        async with Client(server) as client:
            return text_of(await client.call_tool(name, arguments))

    return anyio.run(once)


@pytest.fixture
def call(server):
    return partial(call_tool, server)


def listed_tools(server):
    async def once():
        async with Client(server) as client:
            return (await client.list_tools()).tools

    return anyio.run(once)


def drawer_id(text):
    return re.search(r"\bd[0-9a-f]{14}\b", text)[0]


def test_over_stdio_it_holds_no_lock_and_sees_a_concurrent_mine(home):
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "palace", "--palace", str(home), "mcp"], env=env
    )

    async def play():
        async with Client(command) as client:
            assert {tool.name for tool in (await client.list_tools()).tools} == TOOLS
            key = drawer_id(text_of(await client.call_tool("add_drawer", {"content": NOTE, "wing": "garden"})))
            assert "Nothing" in text_of(await client.call_tool("search", {"query": "heliotrope"}))
            with Store(home, wait=0) as store:
                with store.writer(timeout=0):
                    remember(store, chat("c", "2026-03-01", "user: The heliotrope needs shade.", "assistant: Noted."))
                assert store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0
            assert "needs shade" in text_of(await client.call_tool("search", {"query": "heliotrope"}))
            assert NOTE in text_of(await client.call_tool("get_drawer", {"id": key}))

    anyio.run(play)


def test_the_list_is_small(server, exact_tokens):
    wire = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in listed_tools(server)]
    assert count_tokens(json.dumps({"tools": wire})) <= 2500


def test_tools_say_what_they_change(server):
    hints = {tool.name: tool.annotations for tool in listed_tools(server)}
    writers = {name for name, hint in hints.items() if not hint.read_only_hint}
    assert writers == {
        "add_drawer",
        "delete_drawer",
        "kg_add",
        "kg_invalidate",
        "diary_write",
        "working_memory",
        "remember",
        "refine_apply",
    }
    assert {name for name in writers if hints[name].destructive_hint is not False} == {
        "refine_apply",
        "delete_drawer",
        "kg_invalidate",
        "remember",
    }


def test_an_empty_palace_answers(server, call):
    for tool in listed_tools(server):
        if not tool.input_schema.get("required") and tool.name not in ("working_memory", "recall", "refine_dossier"):
            answer = call(tool.name)
            assert answer and not isinstance(answer, Failed), tool.name


def test_notes_are_filed_found_and_browsed(call):
    key = drawer_id(call("add_drawer", content=NOTE, wing="garden", room="water"))
    assert call("add_drawer", content=NOTE, wing="Garden", room="Water") == f"Already kept as {key}"
    call("add_drawer", content="水表在楼梯下面，每月三号抄表。", wing="house", room="water")
    assert key in call("search", query="spare gasket", wing="garden", until=None)
    assert "楼梯" in call("search", query="水表")
    assert key not in call("search", query="spare gasket", wing="house")
    assert NOTE in call("recall", wing="garden", room="water")
    assert "garden: 1 drawers" in call("list_wings")
    assert call("list_rooms", wing="house").startswith("house/water: 1")
    assert "garden 1: water 1" in call("get_taxonomy")
    assert "garden, house" in call("find_tunnels", wing_a="garden")
    assert "hop 0: water" in call("traverse", room="water")
    assert "tunnels 1" in call("graph_stats")
    assert "conversations 2" in call("status")
    assert call("check_duplicate", content=NOTE.upper()).startswith(f"Duplicate: [{key}]")
    assert call("check_duplicate", content=NOTE.replace("05:40", "06:15")).startswith("Similar")
    assert call("check_duplicate", content="The valve of the trumpet sticks in cold weather.") == "No duplicate."


def test_a_place_may_be_given_as_results_write_it(call):
    key = drawer_id(call("add_drawer", content=NOTE, wing="garden/water/valves"))
    call("add_drawer", content="The meter is under the stairs.", wing="house", room="water")
    for place in ({"wing": "Garden/water"}, {"room": "garden/water"}, {"room": "valves"}):
        assert key in call("search", query="gasket", **place) and key in call("recall", **place)
    assert "garden/water, house/water" in call("recall", room="water")
    assert "hop 0: water" in call("traverse", room="garden/water")


def test_numbers_and_lists_are_taken_as_text(call):
    assert "Ada | age | 41" in call("kg_add", subject="Ada", predicate="age", object=41, valid_from=2024)
    assert call("working_memory", chat=7, decisions=["CSV only", "no retries"]) == "DEC: CSV only | no retries"


def test_only_a_whole_text_is_called_a_duplicate(call):
    long = "".join(f"第{n}号温室的阀门每天早上打开，备用垫圈放在蓝色箱子里。" for n in range(150))
    assert len(call("add_drawer", content=long)) < 120
    assert call("check_duplicate", content=long + "钥匙在门卫那里。").startswith("Same opening")
    assert call("check_duplicate", content="温室") == "No duplicate."


def test_facts_are_found_by_what_they_mention(call, store):
    remember(
        store,
        chat("a", "2026-01-05", "user: My name is Ines. We decided to use RabbitMQ for the job queue."),
        chat("b", "2026-03-01", "user: We switched the job queue from RabbitMQ to NATS."),
    )
    for entity in ("me", "queue", "rabbitmq"):
        assert "NATS" in call("kg_query", entity=entity), entity
    assert "from other times" in call("kg_query", entity="NATS", as_of="2025")
    assert call("kg_query", entity="?") == "No fact is known. Try search."
    assert "Ines" in call("wake_up", budget=-1)


def test_a_deleted_drawer_waits_in_the_trash(call, cli):
    key = drawer_id(call("add_drawer", content=NOTE))
    assert "trash" in call("delete_drawer", id=key)
    assert key not in call("search", query="gasket")
    assert "palace trash restore" in call("get_drawer", id=key)
    assert isinstance(call("add_drawer", content=NOTE), Failed)
    assert cli("trash", "restore", key).code == 0
    assert key in call("search", query="gasket")


def test_facts_are_ended_and_never_erased(call):
    fact = {"subject": "Noor", "predicate": "works_on", "object": "Lantern"}
    call("kg_add", **fact, valid_from="2025-06-01")
    assert "Noor | works_on | Lantern (from 2025-06-01)" in call("kg_query", entity="noor")
    assert "until 2026-03-01" in call("kg_invalidate", **fact, ended="2026-03-01")
    assert "Lantern" not in call("kg_query", entity="Noor")
    assert "Lantern" in call("kg_query", entity="Noor", as_of="2026-01-20")
    assert "Lantern" in call("kg_timeline")
    assert "ended 1" in call("kg_stats")
    assert isinstance(call("kg_invalidate", **fact), Failed)


def test_diaries_last_and_wake_their_agent(call):
    call("diary_write", agent="reviewer", entry="PR#7|token.reuse.found|★★★", focus="auth")
    assert "PR#7|token.reuse.found|★★★" in call("diary_read", agent="Reviewer")
    assert call("list_agents") == "reviewer: wing reviewer, 1 entries, focus: auth"
    assert "token.reuse" in call("wake_up", agent="reviewer")


def test_a_write_during_a_long_mine_is_kept_at_once(call, home, monkeypatch):
    asked = []
    monkeypatch.setattr(saver, "request_refresh", asked.append)
    monkeypatch.setattr(saver, "catch_up", partial(saver.catch_up, wait=0.05))
    with Store(home, create=True) as other, other.writer():
        assert "no longer busy" in call("diary_write", agent="scout", entry="FOUND: the ford is passable")
        assert "passable" in call("diary_read", agent="scout")
    assert asked == [home] and saver.empty_queue(home)
    assert "passable" in call("search", query="ford")


def test_working_memory_is_edited_and_chats_never_mix(call):
    call("working_memory", chat="one", focus="ship the importer", decisions="CSV only | no retries")
    call("working_memory", chat="two", focus="tune the cache", details="key sk-ant-api03-" + "a1B2c3D4" * 6)
    assert call("working_memory", chat="one") == "FOCUS: ship the importer\nDEC: CSV only | no retries"
    assert call("working_memory", chat="one", decisions="-") == "FOCUS: ship the importer"
    assert "[REDACTED:" in call("working_memory", chat="two", full=True)
    assert isinstance(call("working_memory"), Failed)


def test_an_edit_reaches_its_own_chat_after_compaction(home, store, tmp_path, monkeypatch):
    warm_wake_ups(store)
    monkeypatch.setattr("palace.hooks.saving.start_detached", lambda *args, **options: None)
    one, two = (LiveChat(home, tmp_path / "harbour") for _ in range(2))
    server = build_server(home, str(one.project))
    one.turn("Let's use tabs everywhere.")
    assert "tabs" in call_tool(server, "working_memory", focus="the tide tables")
    two.turn("Let's use spaces everywhere.")
    assert isinstance(call_tool(server, "working_memory"), Failed)
    told = re.search(r"working_memory: (\w+)", two.compact())[1]
    call_tool(server, "working_memory", chat=told, progress="half the charts drawn")
    first, second = one.compact(), two.compact()
    assert "tide tables" in first and "charts" not in first and "charts" in second and "tide" not in second


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("search", {"query": "x", "wnig": "a"}, "no argument wnig"),
        ("search", {"query": "x", "since": "soon"}, "not a date"),
        ("search", {"query": "x", "wing": "attic"}, "no wing named 'attic'"),
        ("search", {"query": "x", "limit": "two"}, "limit must be a whole number"),
        ("search", {"query": {"text": "x"}}, "query must be text"),
        ("search", {}, "search needs query"),
        ("recall", {}, "Give a wing"),
        ("recall", {"wing": "attic " * 50_000}, "The wings are"),
        ("add_drawer", {"content": NOTE, "wing": "attic " * 50}, "up to 60 characters"),
        ("recall", {"wing": "attic"}, "no wing named 'attic'"),
        ("get_drawer", {"id": "'; DROP TABLE drawers"}, "Nothing has the id"),
        ("delete_drawer", {"id": ""}, "No drawer"),
        ("add_drawer", {"content": " "}, "no text"),
        ("diary_read", {"agent": "nobody"}, "no agent named"),
    ],
)
def test_bad_arguments_are_explained(call, name, arguments, cause):
    answer = call(name, **arguments)
    assert isinstance(answer, Failed) and cause in answer and len(answer) < 700


def test_results_keep_to_a_budget(call, store):
    with store.transaction() as db:
        rows = [(f"person {n}", f"project {n}") for n in range(400)]
        db.executemany("INSERT INTO fact_entries VALUES (NULL, 'add', ?, 'works_on', ?, NULL, NULL, 0, '', '')", rows)
    answer = call("kg_timeline")
    assert count_tokens(answer) <= 1500 and re.search(r"\(\d+ more; give an entity\)$", answer)


def test_a_damaged_palace_is_named_and_a_replaced_one_is_opened(call, home):
    home.mkdir()
    (home / "palace.db").write_bytes(b"not a database" * 100)
    assert "palace doctor" in call("status")
    (home / "palace.db").unlink()
    call("add_drawer", content=NOTE)
    home.rename(home.with_name("old"))
    assert "empty" in call("status")


def test_only_the_sdk_is_loaded_to_start_and_nothing_heavy_to_list_the_tools(home):
    code = (
        "import anyio, sys, pathlib; from palace.mcp.server import build_server\n"
        "server = build_server(pathlib.Path('unused')); print(*sys.modules)\n"
        "anyio.run(server.list_tools); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)
    started, listed = (line.split() for line in done.stdout.splitlines())
    assert not [name for name in started if name.startswith(("palace.pipeline", "palace.wakeup"))]
    assert not {"numpy", "polars", "lancedb", "tiktoken", "palace.pipeline.mine"} & set(listed)
