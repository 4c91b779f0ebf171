"""Entered facts: their time, and how they stand over mined ones."""

import pytest
from support import NOW, chat, remember

from palace import Palace, PalaceError
from palace.formats.settings import load_settings
from palace.pipeline.facts.graph import Graph


def objects(facts):
    return [fact.object for fact in facts]


@pytest.fixture
def graph(store):
    return Graph(store)


@pytest.fixture
def mined(store):
    """A mined fact, single-valued, said on 1 May."""
    (store.folder / "palace.toml").write_text('owner = ["Kai"]\n')
    store.settings = load_settings(store.folder)
    remember(store, chat("a", "2026-05-01", "user: I live in Oslo."))


def test_a_fact_holds_from_its_start_until_it_is_ended_and_survives_a_rebuild(home):
    with Palace(home, now=NOW) as palace:
        palace.graph.add_triple("Kai", "works_on", "Orion", valid_from="2025-06-01")
        assert objects(palace.graph.invalidate("kai", "works on", "ORION", ended="2026-03-01")) == ["Orion"]
        palace.rebuild()
        held = {day: objects(palace.graph.query_entity("Kai", as_of=day)) for day in ("2025-05", "2026-01-20", None)}
        assert held == {"2025-05": [], "2026-01-20": ["Orion"], None: []}
        assert [fact.current for fact in palace.graph.timeline("Orion")] == [False]


def test_a_newer_value_ends_the_older_whatever_the_order_of_entry(graph):
    graph.add_triple("Kai", "lives_in", "Lima", "2026-04-01")
    graph.add_triple("Kai", "lives_in", "Oslo", "2025-01-01")
    assert [(fact.object, fact.replaced_by) for fact in graph.timeline("Kai")] == [("Oslo", "Lima"), ("Lima", None)]


def test_values_of_other_predicates_stand_side_by_side_and_a_repeat_stands_once(graph):
    for project in ("Orion", "Nova", "orion"):
        graph.add_triple("Kai", "works_on", project)
    assert objects(graph.query_entity("Kai")) == ["Orion", "Nova"]


def test_an_ended_fact_can_begin_again(graph):
    graph.add_triple("Kai", "works_on", "Orion", "2025-01-01", "2025-06-01")
    graph.add_triple("Kai", "works_on", "Orion", "2026-01-01")
    assert [fact.current for fact in graph.timeline()] == [False, True]


@pytest.mark.parametrize("start", [None, "2026-01-01", "2026-07-01"])
def test_an_entered_value_outranks_a_mined_one_even_if_that_is_newer(graph, mined, start):
    graph.add_triple("Kai", "lives_in", "Lima", start)
    assert objects(graph.query_entity("Kai")) == ["Lima"]


def test_an_entered_period_in_the_past_leaves_the_mined_present(graph, mined):
    graph.add_triple("Kai", "lives_in", "Lima", "2026-01-01", "2026-06-01")
    assert objects(graph.query_entity("Kai", "2026-05-15")) == ["Lima"]
    assert objects(graph.query_entity("Kai")) == ["Oslo"]


def test_a_mined_fact_can_be_ended_and_still_cites_its_drawer(graph, mined):
    (ended,) = graph.invalidate("Kai", "lives_in", "Oslo", "2026-06-01")
    assert ended.drawer_id and not ended.current
    assert graph.invalidate("Kai", "lives_in", "Oslo") == []


@pytest.mark.parametrize("args", [("", "p", "o"), ("s", "p", "o", "soon"), ("s", "p", "o", "2026-02", "2026-01")])
def test_a_bad_fact_is_refused(graph, args):
    with pytest.raises(PalaceError):
        graph.add_triple(*args)
    assert graph.timeline() == []


def test_the_commands_add_query_and_end(cli):
    assert cli("facts", "add", "O'Neil", "works_on", "Orion", "--from", "2025-06-01").code == 0
    assert "O'Neil works on Orion" in cli("wake-up").out
    assert cli("facts", "invalidate", "O'Neil", "works_on", "Orion", "--ended", "2026-03-01").code == 0
    assert "Orion" not in cli("wake-up").out
    assert cli("facts", "query", "o'neil", "--as-of", "2026-01-20", "--json").json()[0]["object"] == "Orion"
    assert "2025-06-01 to 2026-03-01" in cli("facts", "timeline").out
    assert cli("facts", "invalidate", "O'Neil", "works_on", "Nova").code == 1
    assert cli("facts", "query", "--as-of", "someday").code == 2


def test_a_name_finds_the_mined_facts_whose_value_mentions_it(store, graph, mined):
    store.db.execute("UPDATE facts SET object = 'a flat in Oslo'")
    assert objects(graph.query_entity("oslo")) == ["a flat in Oslo"]
    assert graph.query_entity("Os") == graph.query_entity(" ") == []


@pytest.mark.parametrize("typed", ["flat", "a flat in Oslo (near work)"])
def test_a_value_typed_in_part_or_with_its_notes_leads_to_the_command(store, cli, mined, typed):
    store.db.execute("UPDATE facts SET object = 'a flat in Oslo'")
    refused = cli("facts", "invalidate", "Kai", "lives_in", typed)
    assert "`palace facts invalidate Kai lives_in 'a flat in Oslo'`" in refused.err


def test_confirming_a_mined_fact_without_a_date_keeps_the_day_on_which_it_began(graph, mined):
    graph.add_triple("Kai", "lives_in", "Oslo")
    assert [(fact.origin, fact.period()) for fact in graph.query_entity("Kai")] == [("entered", "since 2026-05-01")]


@pytest.mark.parametrize("subject", ["me", "I", "kai", "我"])
def test_each_way_of_naming_the_owner_enters_a_fact_on_their_line(cli, graph, mined, subject):
    cli("facts", "add", subject, "lives_in", "Lima")
    cli("facts", "add", subject, "role", "ferry pilot")
    cli("facts", "add", subject, "Allergic-To", "shellfish")
    assert cli("wake-up").out == "ME: Kai, ferry pilot | allergic to shellfish | lives in Lima\n"
    assert {fact.subject.casefold() for fact in graph.query_entity()} == {"kai"}
    assert objects(graph.invalidate("myself", "role", "ferry pilot", "2030")) == ["ferry pilot"]


def test_the_owner_is_known_from_the_settings_before_any_mine_and_can_be_named_by_a_fact(cli, home):
    cli("facts", "add", "Ana Ruiz", "works_at", "Tidewell")
    (home / "palace.toml").write_text('owner = ["Ana Ruiz"]\n')
    assert cli("wake-up").out == "ME: Ana Ruiz | works at Tidewell\n"
    cli("facts", "add", "me", "name", "Anita")
    assert cli("wake-up").out == "ME: Anita | works at Tidewell\n"
