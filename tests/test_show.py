from dataclasses import replace
from datetime import UTC, datetime

import pytest
from support import chat, remember

from palace.formats.records import Trace
from palace.formats.store.closets import all_closets
from palace.formats.store.drawers import all_drawers

HIVES = "user: I keep 3 beehives of Buckfast bees beside the orchard in Kent."


@pytest.fixture
def closet(store):
    first = chat("a", "2026-03-01", HIVES, "assistant: Lovely.", title="Bees", wing="farm", origin="export.json")
    remember(store, first, chat("b", "2026-04-01", HIVES.replace("3", "5"), wing="farm"))
    (merged,) = all_closets(store.db)
    return merged


def test_a_closet_comes_with_its_merges_and_drawers(cli, closet):
    result = cli("show", closet.id[:7])
    assert result.code == 0
    for part in (closet.text, "Merged from 2 closets", "claude:b  (100% of keywords in common)", "  " + HIVES):
        assert part in result.out
    shown = cli("show", closet.id, "--json").json()
    assert shown["kind"] == "closet"
    assert [drawer["id"] for drawer in shown["drawers"]] == list(closet.drawer_ids)


def test_a_drawer_comes_with_its_source(cli, closet):
    out = cli("show", closet.drawer_ids[0]).out
    assert f"Title: Bees\nConversation: claude:a\nFile: export.json\nClosets: {closet.id}\n\n{HIVES}\n" in out


def test_a_long_message_leads_from_drawer_to_drawer(cli, store):
    remember(store, chat("a", "2026-03-01", "user: " + "many words here. " * 250))
    first, second, third = (drawer.id for drawer in all_drawers(store.db))
    shown = cli("show", second, "--json").json()
    assert (shown["previous_id"], shown["next_id"]) == (first, third)


def test_superseded_messages_appear_only_when_asked_for(cli, store):
    remember(store, chat("a", "2026-03-01", "user: first wording"))
    remember(store, replace(chat("a", "2026-03-01", "user: second wording"), updated=datetime(2026, 4, 1, tzinfo=UTC)))
    plain = cli("show", "claude:a").out
    assert "first wording" not in plain and "1 superseded message left out" in plain
    assert cli("show", "claude:a", "--all").out.endswith("[superseded] user: first wording\n\nuser: second wording\n")


def test_an_event_comes_with_its_drawers(cli, store):
    work = chat(
        "w", "2026-03-01", "user: fix the login redirect", "assistant: Fixed.", source="claude-code", project="/app"
    )
    work.traces = [Trace("t", 0.5, work.messages[0].time, "Edit", "edit", "/app/login.py", status="ok")]
    remember(store, work)
    (key,) = store.db.execute("SELECT id FROM events").fetchone()
    out = cli("show", key).out
    assert "login.py" in out and "  user: fix the login redirect" in out


def test_what_is_in_the_trash_is_named_but_not_shown(cli, closet):
    key = closet.drawer_ids[0]
    cli("trash", "add", key)
    assert f"palace trash restore {key}" in cli("show", key).err
    out = cli("show", "claude:a").out
    assert f"[in the trash: {key}]" in out and "user: I keep" not in out


@pytest.mark.parametrize("given", ["c0000000", "", "%", "\udcff"])
def test_an_unknown_id_is_an_error(cli, closet, given):
    result = cli("show", given)
    assert (result.code, result.out) == (1, "") and "Nothing has the id" in result.err


def test_control_characters_do_not_reach_the_terminal(cli, store):
    remember(store, chat("a", "2026-03-01", "user: red \x1b[31m text"))
    assert "\x1b" not in cli("show", "claude:a").out
