"""`file`, `rename` and `merge`, and that they last."""

import pytest
from support import chat, remember

from palace.formats.store.drawers import all_drawers
from palace.pipeline.mine import rebuild

CURRY = ("user: I prefer a mild curry recipe with lentils", "assistant: Simmer the lentils with garlic.")
BREAD = ("user: Why is my sourdough bread flat?", "assistant: The dough needs more time.")
TRIP = ("user: Unrelated: plan an itinerary for a trip to Peru", "assistant: Start your trip in Lima.")


@pytest.fixture(autouse=True)
def chats(store):
    remember(store, chat("curry", "2026-03-01", *CURRY), chat("mixed", "2026-03-02", *BREAD, *TRIP))


def places(store):
    """The same before and after a rebuild."""
    before = [f"{drawer.wing}/{drawer.room}" for drawer in all_drawers(store.db)]
    rebuild(store)
    assert [f"{drawer.wing}/{drawer.room}" for drawer in all_drawers(store.db)] == before
    return before


def test_filing_a_conversation_takes_its_closets_and_what_it_gains_later(store, cli):
    assert (
        cli("file", "claude:curry", "Home/Suppers/quick").out
        == "Moved 1 drawer of 1 conversation to Home/Suppers/quick.\n"
    )
    assert store.db.execute("SELECT wing, room FROM closets WHERE text LIKE '%curry%'").fetchall() == [
        ("Home", "Suppers/quick")
    ]
    remember(store, chat("curry", "2026-03-01", *CURRY, *TRIP))
    assert places(store) == ["Home/Suppers/quick", "Home/Suppers/quick", "food/baking", "travel/trips"]


def test_a_filed_drawer_is_found_again_when_its_chat_is_cut_anew(store, cli):
    old = list(all_drawers(store.db))[-1]
    assert cli("file", old.id[:8], "FOOD/peru", "--json").json() == {
        "place": "food/peru",
        "conversations": 1,
        "drawers": 1,
    }
    remember(store, chat("mixed", "2026-03-02", *BREAD, *TRIP, "user: and after Lima?", "assistant: Cusco."))
    assert list(all_drawers(store.db))[-1].id != old.id
    assert places(store) == ["food/cooking", "food/baking", "food/peru"]


def test_filing_into_a_wing_keeps_the_rooms_and_the_latest_filing_wins(store, cli):
    cli("file", "claude:curry", "old/shelf")
    cli("file", "claude:mixed", "claude:curry", "summer")
    assert places(store) == ["summer/shelf", "summer/baking", "summer/trips"]


def test_later_mining_follows_renames(store, cli):
    cli("rename", "food/cooking", "suppers")
    cli("rename", "food", "Kitchen")
    remember(store, chat("soup", "2026-03-03", "user: a soup recipe with garlic"))
    assert places(store) == ["Kitchen/suppers", "Kitchen/baking", "travel/trips", "Kitchen/suppers"]


def test_merging_rooms_and_wings(store, cli):
    cli("merge", "food/baking", "cooking")
    cli("merge", "travel", "food/cooking")
    remember(store, chat("cake", "2026-03-03", "user: a cake with pastry"))
    assert places(store) == ["food/cooking", "food/cooking", "food/cooking/trips", "food/cooking"]


def test_a_rename_moves_what_was_filed_before_it_but_not_after(store, cli):
    cli("file", "claude:curry", "travel/snacks")
    cli("rename", "travel", "away")
    cli("file", "claude:mixed", "travel/again")
    assert places(store) == ["away/snacks", "travel/again", "travel/again"]


def test_a_rename_can_be_taken_back(store, cli):
    before = places(store)
    for old, new in (("food", "Food"), ("Food", "meals"), ("meals", "food")):
        assert cli("rename", old, new).code == 0
    assert places(store) == before


def test_new_evidence_does_not_undo_a_rename(store, cli):
    remember(store, chat("a", "2026-03-03", "user: My app Kestrel needs oauth login"))
    cli("rename", "coding/auth", "sign-in")
    remember(store, chat("b", "2026-03-04", "user: The Postgres schema of Kestrel"))
    assert places(store)[-2:] == ["coding/sign-in", "kestrel/database"]


def test_names_keep_their_language_after_a_rename(store, cli):
    cli("rename", "food", "meals")
    remember(store, *(chat(f"z{n}", "2026-03-03", f"user: 红烧肉的菜谱{n}") for n in range(5)))
    assert places(store)[-1] == "meals/cooking"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("file", "claude:curry", "nothing", "a/b"), "No conversation or drawer has the id 'nothing'"),
        (("file", "claude:curry", " / "), "names no place"),
        (("rename", "fodo", "x"), "Did you mean food?"),
        (("rename", "food", "Travel"), "use `palace merge`"),
        (("rename", "food/baking", "cooking"), "exists already"),
        (("rename", "food", "x" * 300), "200 characters"),
        (("merge", "food", "nowhere"), "There is no wing named 'nowhere'"),
        (("merge", "food", "food/baking"), "into itself"),
    ],
)
def test_a_mistake_changes_nothing(store, cli, args, message):
    result = cli(*args)
    assert result.code == 1 and message in result.err
    assert places(store) == ["food/cooking", "food/baking", "travel/trips"]


def test_a_name_is_only_text(store, cli):
    name = "100%_'; DROP TABLE drawers; --"
    cli("rename", "food", name)
    assert places(store)[0] == f"{name}/cooking"
    assert "curry" in cli("list", name).out
