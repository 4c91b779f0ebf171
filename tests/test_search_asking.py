"""Asking plainly: misspelt words, questions with no answer, and the passage that answers."""

import random

import pytest
from support import chat, remember
from test_mcp import call_tool

from palace.mcp.server import build_server
from palace.wakeup.search.searcher import Searcher

WORDS = "landlord deposit returned washing machine broken"


@pytest.fixture
def flat(store):
    remember(
        store,
        chat("flat", "2026-03-01", f"user: {WORDS}", title="Inventory"),
        chat("show", "2026-03-02", "user: what size is the stage for the show"),
        chat("egg", "2026-03-03", "user: how long for a boiled egg", "assistant: Nine minutes."),
    )
    return Searcher(store)


@pytest.mark.parametrize(
    ("query", "corrected"),
    [
        ("Landlrod depost?", "landlord deposit?"),
        ("the washng machine", "the washing machine"),
        ("inventroy", "inventory"),
        ("alndlord 押金", "landlord 押金"),
        ("shoe", ""),
        ("deposits", ""),
        ("landl", ""),
        ('"landlrod depost"', ""),
        ("landlrod_id", ""),
        ("zzzyzx", ""),
    ],
)
def test_only_an_unknown_word_is_corrected(flat, query, corrected):
    assert flat.ask(query, fast=True).corrected == corrected


def test_any_swap_of_neighbours_finds_the_chat(flat):
    chance = random.Random(1)
    for word in WORDS.split() * 3:
        at = chance.randrange(len(word) - 1)
        typo = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
        assert [hit.title for hit in flat.search(typo)] == ["Inventory"], typo


def test_a_trashed_word_is_never_suggested(flat, cli):
    assert cli("trash", "add", flat.search("landlord")[0].drawer_id).code == 0
    assert flat.ask("landlrod").corrected == ""


def test_the_correction_is_shown(flat, cli, home):
    result = cli("search", "--fast", "landlrod depost")
    assert "«landlord deposit»" in result.out and result.err == "Searched for: landlord deposit\n"
    assert cli("search", "landlrod", "--json").json()[0]["title"] == "Inventory"
    assert call_tool(build_server(home), "search", query="landlrod").startswith("Searched for: landlord\n[d")


def test_it_says_when_nothing_is_close(flat, cli, home):
    question = "what is my shoe size"
    result = cli("search", question)
    assert (result.code, result.out) == (0, "") and result.err.startswith("Nothing close was found.")
    assert [hit["close"] for hit in cli("search", question, "--json").json()] == [False]
    assert call_tool(build_server(home), "search", query=question).startswith("Nothing close was found.")
    assert flat.search("what size is the stage")[0].close


def test_a_short_question_is_shown_with_its_reply(flat):
    assert flat.search("boiled egg")[0].passage == "how long for a boiled egg\nNine minutes."


@pytest.mark.parametrize("drawers_between", [0, 1])
@pytest.mark.parametrize(
    ("opening", "comparison", "decision", "question"),
    [
        (
            "I need a tool for my notes, and I can't pick a tool",
            "One tool keeps plain files, while the other tool syncs. " * 8,
            "Right, going with Quillpad.",
            "which tool did I pick",
        ),
        (
            "想找个记笔记的工具，工具太多了",
            "一个工具存纯文本，另一个工具能同步。" * 7,
            "那就用青笺吧",
            "我选了哪个工具",
        ),
    ],
)
def test_a_question_about_a_choice_shows_the_decision(store, opening, comparison, decision, question, drawers_between):
    reply = comparison * (1 + 4 * drawers_between)
    remember(
        store,
        chat("notes", "2026-03-01", f"user: {opening}", f"assistant: {reply}", f"user: {decision}"),
        chat("lunch", "2026-03-02", "user: going with soup. 那就用面条吧"),
    )
    assert Searcher(store).search(question)[0].passage == decision
