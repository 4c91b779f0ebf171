"""Specialist agents and their diaries."""

from datetime import timedelta

import pytest
from support import NOW, chat, remember

from palace.formats.errors import PalaceError
from palace.formats.store.drawers import all_drawers
from palace.formats.tokens import count_tokens
from palace.pipeline.mine import derive, rebuild
from palace.pipeline.upkeep.notes import set_agent, write_diary
from palace.pipeline.upkeep.trash import trash_drawers
from palace.wakeup.agents import agent_wake_up, list_agents, read_diary


def test_the_commands_set_up_write_and_read(cli):
    assert cli("agents", "add", "Reviewer", "--focus", "input checks", "--wing", "shop").code == 0
    assert cli("diary", "write", "reviewer", "FOUND: cart total ignores tax ★★★").out == "Written.\n"
    assert "already" in cli("diary", "write", "reviewer", "FOUND: cart total ignores tax ★★★").out
    cli("diary", "write", "REVIEWER", "DEC: 金额一律用整数")
    (agent,) = cli("agents", "--json").json()
    assert (agent["name"], agent["wing"], agent["focus"], agent["entries"]) == ("Reviewer", "shop", "input checks", 2)
    assert [entry["text"] for entry in cli("diary", "read", "reviewer", "-n", 1, "--json").json()] == [
        "DEC: 金额一律用整数"
    ]
    unknown = cli("diary", "read", "tester")
    assert unknown.code == 1 and "The agents are: Reviewer" in unknown.err


def test_a_diary_is_redacted_filed_in_its_wing_and_survives_a_rebuild(store):
    write_diary(store, "ops", "rotated ghp_" + "a1B2c3D4e5F6" * 3)
    write_diary(store, "design", "PREF: one accent colour")
    rebuild(store)
    (entry,) = read_diary(store.db, "ops", 10)
    assert entry.text.startswith("rotated [REDACTED:")
    assert {(d.wing, d.room) for d in all_drawers(store.db)} == {("ops", "diary"), ("design", "diary")}
    trash_drawers(store, [entry.id])
    derive(store)
    assert read_diary(store.db, "ops", 10) == []


def test_an_imported_diary_brings_its_agent(store):
    remember(store, chat("d", "2026-01-05", "assistant: FOUND: slow query", kind="diary", group="dba", wing="data"))
    assert [(agent.name, agent.wing, agent.entries) for agent in list_agents(store.db)] == [("dba", "data", 1)]


@pytest.mark.parametrize("budget", [12, 60, 170, 400])
def test_an_agent_wakes_with_its_latest_entries_within_the_budget(store, budget):
    (store.folder / "identity.txt").write_text("ME: Ada, potter")
    set_agent(store, "glazes", focus="glaze chemistry")
    for n in range(12):
        store.clock = NOW + timedelta(days=n)
        write_diary(store, "glazes", f"FOUND: batch{n} crazes above cone 6")
    text = agent_wake_up(store, "glazes", budget)
    assert count_tokens(text) <= budget
    if budget >= 170:
        assert text.startswith("AGENT: glazes (glaze chemistry)\nDIARY 2026-09-12: FOUND: batch11") and "Ada" in text


@pytest.mark.parametrize("name", ["", " ", "a/b", "x" * 61])
def test_a_bad_name_is_refused(store, name):
    with pytest.raises(PalaceError, match="needs a name"):
        write_diary(store, name, "entry")
