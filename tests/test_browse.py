"""`tree`, `tunnels`, `list` and `recall`."""

import pytest
from support import chat, remember

from palace.formats.tokens import count_tokens
from palace.wakeup import browse
from palace.wakeup.recall import recall

OLD = "I decided to use NATS for the job queue because it is one binary."
NEW = "hmm, the consumer lagged again this morning"


@pytest.fixture(autouse=True)
def chats(store):
    remember(
        store,
        chat("old", "2026-06-01", f"user: {OLD}", "assistant: Fine by me.", wing="orion", room="infra/queue"),
        chat("new", "2026-08-31", f"user: {NEW}", wing="orion", room="infra/queue"),
        chat("dns", "2026-07-01", "user: what is a CNAME?", title="Records", wing="orion", room="infra/dns"),
        chat("pay", "2026-07-02", "user: what is VAT?", wing="orion", room="billing"),
        chat("bill", "2026-07-02", "user: what is a credit note?", wing="nova", room="billing"),
        chat("logo", "2026-07-03", "user: what is kerning?", wing="nova", room="design"),
        chat("odd", "2026-07-04", "user: who goes there?"),
    )


def test_the_tree_nests_rooms_and_counts_them(cli):
    assert [line.split()[:2] for line in cli("tree").out.splitlines()[1:6]] == [
        ["orion", "4"],
        ["infra", "3"],
        ["queue", "2"],
        ["dns", "1"],
        ["billing", "1"],
    ]
    wings = cli("tree", "--json").json()
    assert [wing["name"] for wing in wings] == ["orion", "nova", "misc"]
    assert wings[0]["rooms"][1] == {
        "name": "infra/queue",
        "conversations": 2,
        "drawers": 2,
        "last_active": "2026-08-31T00:00:00+00:00",
    }


def test_tunnels_join_wings_that_share_a_room(store, cli):
    assert [(t["room"], t["wings"]) for t in cli("tunnels", "Nova", "--json").json()] == [
        ("billing", ["orion", "nova"])
    ]
    assert cli("tunnels", "misc").out == ""
    assert browse.graph_stats(store.db) == {"wings": 3, "rooms": 7, "tunnels": 1, "drawers": 7, "misc_drawers": 1}


def test_a_walk_crosses_tunnels(store):
    hops = {step.room: step.hops for step in browse.traverse(store.db, "design")}
    assert hops == {"design": 0, "billing": 1, "infra": 2, "infra/queue": 2, "infra/dns": 2}


@pytest.mark.parametrize(
    ("args", "keys"),
    [
        (["2026-07-02"], ["bill", "pay"]),
        (["2026-06"], ["old"]),
        (["orion/infra"], ["new", "dns", "old"]),
        (["ORION/queue", "--until", "2026-07"], ["old"]),
        (["--room", "billing"], ["bill", "pay"]),
        (["-n", "1"], ["new"]),
    ],
)
def test_listing_a_day_or_a_place(cli, args, keys):
    assert [found["id"] for found in cli("list", *args, "--json").json()] == [f"claude:{key}" for key in keys]


def test_a_wrong_name_or_date_is_explained(cli):
    assert "The rooms are: billing, design" in cli("recall", "nova/queue").err
    assert cli("list", "2026-13-01").code == 2
    assert cli("recall", "orion", "--budget", "0").code == 2


def test_recall_gives_recent_text_then_closets_and_summaries(store):
    found = recall(store, "orion/infra")
    assert [memory.kind for memory in found.memories] == ["drawer", "summary", "closet"]
    assert NEW in found.text and "NATS" in found.text and "CNAME" in found.text
    assert "Fine by me" not in found.text and "VAT" not in found.text
    assert not found.more


def test_raw_days_is_a_setting(home, cli):
    (home / "palace.toml").write_text("[forgetting]\nraw_days = 36500")
    assert f"user: {OLD}\nassistant: Fine by me." in cli("recall", "orion").out


def test_recall_keeps_to_any_budget_and_leaves_room_for_older_memory(store):
    remember(store, chat("long", "2026-08-31", "user: " + "lag 延迟 " * 900, wing="orion", room="infra/queue"))
    for budget in (1, 5, 30, 77, 150, 400):
        found = recall(store, "orion", budget)
        assert count_tokens(found.text) == found.tokens <= budget
        assert found.more
    assert "NATS" in recall(store, "orion/infra/queue", 400).text


def test_a_recall_counts_as_a_use(store, home):
    found = recall(store, "orion/infra/queue")
    assert found.memories[0].id in (home / "usage.log").read_text()


def test_recall_marks_a_closet_that_a_later_one_overrides(store):
    later = "user: I prefer Kafka for the payments queue."
    remember(store, chat("later", "2026-07-20", later, wing="orion", room="infra/queue"))
    store.db.execute(
        "INSERT OR REPLACE INTO closet_links (closet, target, kind) SELECT a.n, b.n, 'overrides'"
        " FROM closets a, closets b WHERE a.n != b.n AND a.text NOT LIKE '%lagged%'"
    )
    found = recall(store, "orion/queue")
    new, old = (memory for memory in found.memories if memory.kind == "closet")
    assert (new.overridden_by, old.overridden_by) == (None, new.id)
    assert f"since changed by {new.id}" in found.text


def test_a_room_needs_its_wing_only_if_several_have_it(store, cli):
    places = [("shed", "tools/saws"), ("shed", "paint"), ("loft", "paint")]
    remember(store, *(chat(f"{w}{r}", "2026-03-01", "user: The lid is loose.", wing=w, room=r) for w, r in places))
    assert cli("recall", "saws").out.startswith("shed/tools/saws")
    assert [c["places"] for c in cli("list", "saws", "--json").json()] == [["shed/tools/saws"]]
    assert "loft/paint, shed/paint" in cli("recall", "paint").err
    assert cli("list", "Today").code == 0
    assert cli("list", "shed", "--wing", "loft").code == cli("list", "2026", "--since", "2025").code == 2
