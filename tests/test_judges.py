"""The fitted judges, and what they add to the finders."""

import json
import random
from math import exp

import pytest
from support import NOW, ROOT, chat, remember

from palace.formats.records import Owner
from palace.pipeline.facts.evidence.compounds import find_compounds
from palace.pipeline.facts.judging.forest import Forest
from palace.wakeup.repetition import Content, novelty
from palace.wakeup.search.question import read_question
from palace.wakeup.search.searcher import Searcher
from palace.wakeup.wake import wake_up


@pytest.mark.parametrize("seed", range(20))
def test_a_forest_answers_as_a_walk_down_each_tree_does(seed):
    dice = random.Random(seed)
    names, inner = ["a", "b", "c"], 2 ** dice.randint(1, 5) - 1
    trees = [
        [[dice.randrange(3) for _ in range(inner)], [dice.randrange(4) for _ in range(inner)], leaves]
        for leaves in ([dice.uniform(-1, 1) for _ in range(inner + 1)] for _ in range(dice.randint(1, 6)))
    ]
    cases = {n: {name: dice.randrange(5) for name in reversed(names)} for n in range(10)}

    def walk(signs, tests, bars, leaves):
        node = 0
        while node < inner:
            node = 2 * node + (2 if signs[names[tests[node]]] > bars[node] else 1)
        return leaves[node - inner]

    expected = {n: 1 / (1 + exp(-sum(walk(signs, *tree) for tree in trees))) for n, signs in cases.items()}
    forest = Forest.parse(json.dumps({"signs": names, "trees": trees}).encode())
    assert forest.chances(cases) == pytest.approx(expected, abs=1e-4)


def test_a_statement_adds_as_much_as_its_new_terms_matter():
    said = Content.of(["orion", "launch"], [0.9, 0.5], None, "")
    again = Content.of(["orion", "launch", "soon"], [0.9, 0.5, 0.02], None, "")
    more = Content.of(["orion", "billing"], [0.9, 0.8], None, "")
    assert novelty(again, said) < 0.1 < 0.3 < novelty(more, said) < 1
    assert novelty(Content.of(["tea"], [], None, ""), said) == 1


def told(store, name):
    story = json.loads((ROOT / "benchmarks/stories" / f"{name}.json").read_text(encoding="utf-8"))
    chats = [
        chat(f"c{n}", item["date"][:10], *(f"{who}: {text}" for who, text in item["messages"]))
        for n, item in enumerate(story["conversations"])
    ]
    remember(store, Owner(story["owner"]), *chats)


def test_what_recurs_is_stated_though_no_cue_marks_it(store):
    told(store, "climate")
    assert any("soil moisture" in part and "heatwave" in part for part in wake_up(store).split("|"))


def test_search_leans_towards_a_value_that_may_have_taken_over(store):
    remember(
        store,
        chat("a", "2026-05-01", "user: The glaze supplier is Kilnworks."),
        chat("b", "2026-06-01", "user: Ordered glaze from Terrafina, and a new apron."),
    )

    def first(**options):
        return Searcher(store).search("who is the glaze supplier now?", fast=True, **options)[0]

    assert "Kilnworks" in first().text
    store.db.execute("INSERT INTO suspected_changes SELECT max(n), 'Kilnworks', 'Terrafina', 0.4 FROM drawers")
    assert "Terrafina" in first().text and not first(as_of="2026-05-20").replaced


@pytest.mark.parametrize(("words", "present"), [("this year", True), ("今年", True), ("last year", False)])
def test_a_year_that_is_still_running_leaves_a_question_about_the_present(words, present):
    assert bool(read_question(f"what is the hiring plan {words}?", NOW.timestamp()).present) == present


def test_a_chinese_name_keeps_a_character_that_it_is_never_found_without():
    texts = ["现在吃依巴司他，一天一片", "依巴司他只剩两片", "医生又开了依巴司他"]
    assert [*find_compounds(list(enumerate(texts)))] == ["依巴司他"]


def test_a_palace_with_suspected_changes_passes_sqlites_own_check(store):
    told(store, "climate")
    assert store.db.execute("SELECT count(*) FROM suspected_changes").fetchone()[0]
    assert store.db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
