"""Closets in the palace: merging, links, and staying true as conversations change."""

import random

from support import NOW, chat, remember

from palace.formats import aaak
from palace.formats.store.closets import all_closets, links_of, merges_of
from palace.formats.store.core import ANALYSED, Store
from palace.formats.store.lookup import find_id
from palace.pipeline.closets.stage import settle_closets
from palace.pipeline.mine import derive, rebuild
from palace.pipeline.runner.stage import Run, no_progress
from palace.pipeline.upkeep.trash import restore_drawers, trash_drawers

HIVES = "user: I keep 3 beehives of Buckfast bees beside the orchard in Kent."


def said(key, day, *turns):
    return chat(key, day, *turns, wing="farm", room="bees")


def texts(store):
    return [closet.text for closet in all_closets(store.db)]


def number(store, closet):
    return find_id(store.db, "closets", closet.id)


def test_a_topic_has_one_closet_in_each_hall_that_it_fills(store):
    reply = "assistant: Here are some smoker brands:\n1. Dadant\n2. Thorne Empire"
    turns = [HIVES, reply, "user: I bought a Maisemore extractor last Saturday.", "user: I prefer Langstroth frames."]
    remember(store, said("a", "2026-03-01", *turns, "user: I noticed that varroa peaks in August."))
    closets = list(all_closets(store.db))
    assert sorted(c.hall for c in closets) == ["advice", "discoveries", "events", "facts", "preferences"]
    assert all(c.drawer_ids and c.keywords and (c.wing, c.room) == ("farm", "bees") for c in closets)


def test_a_statement_made_twice_stands_once_and_the_merge_can_be_inspected(store):
    remember(store, said("a", "2026-03-01", HIVES))
    remember(store, said("b", "2026-04-02", HIVES))
    (closet,) = all_closets(store.db)
    assert closet.text == "FACT: I keep 3 beehives of Buckfast bees beside the orchard in Kent"
    assert len(closet.drawer_ids) == 2 and closet.date.month == 4
    merges = merges_of(store.db, number(store, closet))
    assert [(m.conversation_id, m.reason, m.overlap) for m in merges] == [
        ("claude:a", "", 1),
        ("claude:b", "keywords", 1),
    ]


def test_another_number_polarity_or_subject_is_appended_with_its_date(store):
    changes = [HIVES.replace("3", "5"), HIVES.replace("I keep", "I don't keep"), HIVES.replace("I keep", "We keep")]
    remember(store, *(said(f"c{n}", f"2026-0{n + 1}-01", turn) for n, turn in enumerate([HIVES, *changes])))
    (text,) = texts(store)
    openings = [statement.text.partition(" beehives")[0] for statement in aaak.parse(text)]
    assert openings == ["I keep 3", "I keep 5", "I don't keep 3", "We keep 3"]
    assert text.endswith("(said Apr 1)")


def test_a_value_that_comes_back_stands_last(store):
    turns = [HIVES, HIVES.replace("3", "5"), HIVES]
    remember(store, *(said(f"c{n}", f"2026-0{n + 1}-01", turn) for n, turn in enumerate(turns)))
    (text,) = texts(store)
    assert text.index("keep 5") < text.index("keep 3") and text.endswith("(said Mar 1)")


def test_closets_that_open_alike_merge_on_fewer_keywords(store):
    more = HIVES + " My neighbour Oriel sells mead, propolis, candles and lavender at Faversham market."
    remember(store, said("a", "2026-03-01", HIVES), said("b", "2026-03-05", more))
    (closet,) = all_closets(store.db)
    assert merges_of(store.db, number(store, closet))[1].reason == "opening"
    assert {"buckfast", "faversham"} <= set(closet.keywords)


def test_closets_of_different_wings_or_subjects_stay_apart(store):
    other = said("c", "2026-03-03", "user: I keep 2 kayaks in a boathouse in Kent.")
    remember(store, said("a", "2026-03-01", HIVES), chat("b", "2026-03-02", HIVES, wing="town"), other)
    assert len(texts(store)) == 3


def test_a_long_topic_is_spread_over_closets_of_a_readable_size(store):
    sales = [f"Ana: I sold {n + 100} jars to Stall{n}. " + "That sounds good to me. " * 12 for n in range(90)]
    remember(store, said("a", "2026-03-01", *sales))
    closets = list(all_closets(store.db))
    assert sum(closet.text.count("Stall") for closet in closets) == 90
    assert max(closet.text.count("Stall") for closet in closets) < 20


def test_ids_last_while_the_text_does(store):
    remember(store, said("a", "2026-03-01", HIVES))
    before = store.db.execute("SELECT n, id FROM closets").fetchall()
    remember(
        store, said("a", "2026-03-01", HIVES, "assistant: Lovely."), said("b", "2026-03-02", "user: I own 9 goats.")
    )
    rebuild(store)
    assert store.db.execute("SELECT n, id FROM closets ORDER BY time").fetchall()[:1] == before


def test_trashing_one_side_of_a_merge_takes_its_words_away(store):
    remember(store, said("a", "2026-03-01", HIVES), said("b", "2026-04-01", HIVES.replace("3", "5")))
    (merged,) = all_closets(store.db)
    trash_drawers(store, merged.drawer_ids[:1])
    derive(store)
    assert texts(store) == ["FACT: I keep 5 beehives of Buckfast bees beside the orchard in Kent"]
    restore_drawers(store, merged.drawer_ids[:1])
    derive(store)
    assert list(all_closets(store.db)) == [merged]


def test_refiling_one_side_of_a_merge_parts_them(store):
    remember(store, said("a", "2026-03-01", HIVES), said("b", "2026-04-01", HIVES))
    store.db.execute("UPDATE conversations SET source_wing = 'town' WHERE id = 'claude:b'")
    store.redo(ANALYSED, [n for (n,) in store.db.execute("SELECT n FROM conversations WHERE id = 'claude:b'")])
    derive(store)
    assert [(c.wing, len(c.drawer_ids)) for c in all_closets(store.db)] == [("farm", 1), ("town", 1)]


def test_a_deleted_conversation_leaves_no_closet(store):
    remember(store, said("a", "2026-03-01", HIVES))
    store.db.execute("DELETE FROM conversations")
    settle_closets(Run(store, [], False, no_progress))
    assert texts(store) == []


def test_a_closet_continues_a_recent_one_and_references_an_old_one(store):
    remember(
        store,
        said("a", "2026-01-01", "user: I ordered Buckfast queens from Oriel, with 4 cedar supers and wax foundation."),
        said("b", "2026-01-09", "user: My Buckfast queens from Oriel survived frost, mice, woodpeckers and 2 gales."),
        said("c", "2026-06-01", "user: I sold 6 jars of honey from Oriel's Buckfast queens at Faversham market."),
    )
    kinds = [[link.kind for link in links_of(store.db, number(store, c))] for c in all_closets(store.db)]
    assert kinds == [[], ["continues"], ["references", "references"]]


def test_advice_triggers_what_was_done_about_it(store):
    reply = "assistant: Here are some extractor brands:\n1. Maisemore\n2. Lyson Optima"
    remember(
        store, said("a", "2026-03-01", "user: Which extractor?", reply, "user: I ordered the Lyson extractor for £310.")
    )
    advice = next(closet for closet in all_closets(store.db) if closet.hall == "advice")
    assert [link.kind for link in links_of(store.db, number(store, advice))] == ["triggers"]


def test_a_change_overrides_the_closet_of_what_it_replaced(store):
    remember(store, said("b", "2026-05-01", "user: We switched from Heroku to Hetzner for hosting."))
    remember(store, said("a", "2026-01-01", "user: We use Heroku for hosting our 3 services."))
    old = next(all_closets(store.db))
    (link,) = [link for link in links_of(store.db, number(store, old)) if link.kind == "overridden by"]
    assert "Hetzner" in link.text
    assert "from Heroku to Hetzner" in texts(store)[1]


def test_any_order_of_mining_ends_in_the_same_closets_after_a_rebuild(store, tmp_path):
    rng = random.Random(4)
    things = ["beehives", "goats", "kayaks", "quinces", "looms", "kilns", "geese", "ferrets"]
    chats = [
        said(f"c{n}", f"2026-03-{n + 1:02}", "user: I keep {} {}, {} and {}.".format(n % 3 + 2, *rng.sample(things, 3)))
        for n in range(24)
    ]
    remember(store, *chats)
    links = "SELECT a.id, b.id, kind FROM closet_links JOIN closets a ON a.n = closet JOIN closets b ON b.n = target"
    with Store(tmp_path / "other", NOW, create=True) as other:
        rng.shuffle(chats)
        for start in range(0, 24, 6):
            remember(other, *chats[start : start + 6])
        assert sum(len(closet.drawer_ids) for closet in all_closets(other.db)) == 24
        rebuild(other)
        assert list(all_closets(other.db)) == list(all_closets(store.db))
        assert set(other.db.execute(links)) == set(store.db.execute(links))
    assert (
        1
        < store.db.execute("SELECT max(n) FROM (SELECT count(*) n FROM closet_links GROUP BY closet)").fetchone()[0]
        <= 5
    )
