"""Days are the user's days, while instants stay in UTC."""

import json
import random
import time
from datetime import UTC, date, datetime, timedelta

import anyio
import pytest
from mcp import Client
from support import chat, remember, write_claude_export

from palace import Palace
from palace.formats.store.core import Store
from palace.formats.times import day_start, days_later, iso_day, parse_moment, use_zone
from palace.hooks.main import answer
from palace.mcp.server import build_server
from palace.pipeline.mine import conversation_stages, derive
from palace.pipeline.runner.analysis import analyse_batch
from palace.pipeline.runner.children import Child
from palace.wakeup.search.periods import find_period
from palace.wakeup.wake import cached_wake_up, wake_up

WEST, EAST = "America/Los_Angeles", "Asia/Shanghai"
ZONES = [WEST, EAST, "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Pacific/Kiritimati", "UTC"]
EVENING = "2026-06-10T02:00"
"""In UTC. It is 19:00 on 9 June in Los Angeles."""


def interview():
    return chat("c1", EVENING, "user: My visa interview is tomorrow.", "assistant: Good luck.", title="Visa")


def set_zone(home, name):
    home.mkdir(exist_ok=True)
    (home / "palace.toml").write_text(f'timezone = "{name}"\n')


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.fixture(params=["setting", "machine"])
def move_to(request, home, monkeypatch):
    """Both ways of being in a zone."""
    if request.param == "setting":
        return lambda name: set_zone(home, name)
    if not hasattr(time, "tzset"):
        pytest.skip("the machine's zone cannot be changed here")
    return lambda name: monkeypatch.setenv("TZ", name)


@pytest.fixture
def export(tmp_path):
    return write_claude_export(tmp_path / "export", interview())


def test_days_shown_and_typed_are_local_and_json_is_not(cli, move_to, export, tmp_path):
    move_to(WEST)
    cli("mine", export)
    (listed,) = cli("list", "2026-06-09", "--json").json()
    assert listed["date"] == "2026-06-10T02:00:00+00:00"
    assert cli("list", "2026-06-10", "--json").json() == []
    assert cli("search", "visa", "--until", "2026-06-09", "--json").json()
    for command in (["list"], ["status"], ["search", "visa"], ["show", listed["id"]]):
        shown = cli(*command).out
        assert "2026-06-09" in shown and "2026-06-10" not in shown, command
    cli("map", "--output", tmp_path / "map.html")
    assert "2026-06-09 to 2026-06-09" in (tmp_path / "map.html").read_text()
    cli("export", "--markdown", tmp_path / "vault")
    assert [path.name[:10] for path in (tmp_path / "vault/conversations").rglob("*.md")] == ["2026-06-09"]


def test_a_new_zone_has_relative_dates_read_again(cli, move_to, export, home):
    for zone, day in ((WEST, "Jun 10"), (EAST, "Jun 11"), (WEST, "Jun 10")):
        move_to(zone)
        assert cli("mine", export).code == 0
        with Palace(home) as palace:
            assert f"tomorrow ({day})" in palace.closets()[0].text


def test_a_quick_save_leaves_a_new_zone_to_the_next_mine(cli, export, home):
    set_zone(home, WEST)
    cli("mine", export)
    set_zone(home, EAST)
    with Store(home) as store:
        derive(store, vectors=False)
    assert "(Jun 10)" in cli("export", "closets").out
    cli("mine")
    assert "(Jun 11)" in cli("export", "closets").out


def test_a_plan_lasts_to_the_end_of_its_local_day(home):
    set_zone(home, WEST)
    with Store(home, create=True) as store:
        remember(store, chat("c1", "2026-10-30T02:00", "user: We have to ship the Orion beta by Sunday."))
        ((due, end),) = store.db.execute("SELECT due, valid_to FROM facts WHERE due")
    assert (due, end) == (utc("2026-11-01T07:00").timestamp(), utc("2026-11-02T08:00").timestamp())  # 25 hours


def test_the_cached_wake_up_file_lasts_until_local_midnight(home, monkeypatch):
    set_zone(home, WEST)
    with Store(home, create=True) as store:
        remember(store, interview())
        monkeypatch.setattr(store, "now", utc("2026-06-10T23:00").timestamp)
        text = wake_up(store)
        monkeypatch.setattr(store, "now", utc("2026-06-11T06:59").timestamp)
        assert cached_wake_up(store, None, 170) == text
        monkeypatch.setattr(store, "now", utc("2026-06-11T07:01").timestamp)
        assert cached_wake_up(store, None, 170) is None


def test_workers_read_by_the_same_zone(home, move_to):
    move_to(WEST)
    with Store(home, create=True) as store:
        remember(store, interview())
        with Child(store) as worker:
            worker.start(analyse_batch, [1], conversation_stages())
            there = worker.result()
        assert "tomorrow (Jun 10)" in repr(there)
        assert there[0].drawers == analyse_batch(store, [1], conversation_stages())[0].drawers


def test_yesterday_is_the_day_before_a_short_day(cli, home, tmp_path, monkeypatch):
    set_zone(home, WEST)
    chats = [chat(f"c{day}", f"2026-03-0{day}T20:00", f"user: Notes of day {day}.") for day in (7, 8)]
    cli("mine", write_claude_export(tmp_path / "export", *chats))
    monkeypatch.setattr(Store, "now", lambda _: utc("2026-03-09T07:30").timestamp())  # half past midnight
    assert [found["date"][:10] for found in cli("list", "yesterday", "--json").json()] == ["2026-03-08"]


def test_a_question_s_period_is_local():
    use_zone(WEST)
    period = find_period("what did i say yesterday", utc(EVENING).timestamp(), ("en",))
    assert (period.start, period.end) == (utc("2026-06-08T07:00").timestamp(), utc("2026-06-09T07:00").timestamp())


def test_the_python_api_takes_and_gives_utc(cli, home, export):
    set_zone(home, WEST)
    with Palace(home) as palace:
        palace.mine(export)
        assert palace.search("visa", until="2026-06-09") == []
        assert palace.search("visa", since="2026-06-10")[0].date == utc(EVENING)
        assert palace.graph.add_triple("Kai", "works_on", "Orion", "2026-03-01").valid_from == utc("2026-03-01")
    assert "since 2026-03-01" in cli("facts", "query", "Kai").out
    assert "since 1965-03-01" in cli("facts", "add", "Kai", "lives_in", "Reno", "--from", "1965-03-01").out


def test_two_palaces_in_one_thread_keep_their_own_zones(tmp_path, export):
    set_zone(tmp_path / "west", WEST)
    set_zone(tmp_path / "east", EAST)
    with Palace(tmp_path / "west") as west, Palace(tmp_path / "east") as east:
        west.mine(export)
        east.mine(export)
        assert "(Jun 10)" in west.closets()[0].text and "(Jun 11)" in east.closets()[0].text


def test_every_mcp_call_shows_local_days(cli, home, export):
    set_zone(home, WEST)
    cli("mine", export)
    use_zone("")

    async def twice():
        async with Client(build_server(home)) as client:
            return [(await client.call_tool("search", {"query": "visa"})).content[0].text for _ in range(2)]

    assert all("2026-06-09" in text for text in anyio.run(twice))


def test_a_hook_tells_the_local_day(cli, home, export, tmp_path, monkeypatch):
    set_zone(home, WEST)
    cli("mine", export)
    monkeypatch.setattr(Store, "now", lambda _: utc(EVENING).timestamp())
    (home / "identity.txt").write_text("ME: Ines\n")
    cli("wake-up")
    use_zone("")
    event = {"hook_event_name": "SessionStart", "session_id": "s", "source": "startup", "cwd": str(tmp_path)}
    assert "read on 2026-06-09" in answer(json.dumps(event).encode(), str(home))


def test_a_date_in_a_text_file_is_local_and_no_zone_doubles_the_file(cli, home, tmp_path):
    text = "Date: 2026-06-09\n\nUser: My visa interview is tomorrow.\n\nAssistant: Good luck.\n"
    for zone in (WEST, EAST):
        set_zone(home, zone)
        (path := tmp_path / f"{zone[:2]}.txt").write_text(text)
        cli("mine", path)
        assert len(cli("list", "--json").json()) == len(cli("list", "2026-06-09", "--json").json()) == 1


def test_an_unknown_zone_is_named(cli, home):
    set_zone(home, "Pacific Time")
    result = cli("status")
    assert result.code == 1 and "palace.toml" in result.err and "'Pacific Time'" in result.err


@pytest.mark.parametrize("zone", ZONES)
def test_days_follow_one_another_with_no_gap(zone, move_to, home):
    move_to(zone)
    Store(home, create=True).close()
    chance = random.Random(5)
    days = [date(2026, 1, 1) + timedelta(n) for n in range(365)]
    for day in days + [date.fromordinal(chance.randrange(400, 3_600_000)) for _ in range(50)]:
        first, last = parse_moment(day), parse_moment(day, end=True)
        assert iso_day(first) == iso_day(last) == day.isoformat()
        assert days_later(first, 1) == day_start(day + timedelta(1)) == pytest.approx(last, abs=0.01)
