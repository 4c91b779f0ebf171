"""A question about the owner: the fact that answers it, and whose words count."""

import pytest
from support import chat, remember
from test_mcp import call_tool

from palace.mcp.server import build_server
from palace.pipeline.facts.graph import Graph
from palace.pipeline.facts.stage import update_facts
from palace.wakeup.search.searcher import Searcher


@pytest.fixture
def life(store):
    remember(
        store,
        chat("old", "2026-01-05", "user: I live in Leeds. Where can I swim?"),
        chat("new", "2026-03-01", "user: I now live in Stirling. Which bins go out?"),
        chat("job", "2026-03-02", "user: I work at Brindle Labs. My manager is Odile."),
        chat("kin", "2026-03-03", "user: My sister Wren has a birthday soon."),
        chat("gig", "2026-03-04", "user: where do bands play live these days"),
    )
    return Searcher(store)


def answers(searcher, question, **options):
    return [answer.statement for answer in searcher.ask(question, **options).answers]


@pytest.mark.parametrize(
    ("question", "statement", "source"),
    [
        ("where do I live", "lives in Stirling", "new"),
        ("我住在哪里", "lives in Stirling", "new"),
        ("where do I work now", "works at Brindle Labs", "job"),
        ("who is my employer?", "works at Brindle Labs", "job"),
        ("who is my boss", "Odile (manager)", "job"),
        ("what is my sister's name", "Wren (sister)", "kin"),
    ],
)
def test_the_fact_and_its_drawer_come_first(life, question, statement, source):
    first = life.search(question)[0]
    assert [(answer.statement, answer.drawer_id) for answer in first.answers] == [(statement, first.drawer_id)]
    assert first.conversation_id == f"claude:{source}" and first.close


@pytest.mark.parametrize(
    "question", ["where did I live before", "where is my sister", "where does my sister live", "who is my dentist"]
)
def test_a_fact_on_something_else_is_not_shown(life, question):
    assert answers(life, question) == []


def test_filters_hold_for_facts(life):
    assert answers(life, "where do I live", as_of="2026-02-01") == ["lives in Leeds"]
    assert answers(life, "where do I live", source="slack") == []


def test_it_is_shown_with_its_source_and_what_it_replaced(life, cli, home):
    line = f"Fact: lives in Stirling (2026-03-01, {life.search('bins')[0].drawer_id}; replaced: lives in Leeds)"
    assert cli("search", "where do I live").out.splitlines()[0] == line
    assert call_tool(build_server(home), "search", query="where do I live").splitlines()[0] == line
    assert cli("search", "where do I live", "--json").json()[0]["answers"][0]["replaces"] == ["lives in Leeds"]


def test_an_entered_fact_answers_at_once(life, store):
    assert answers(life, "where do I live") == ["lives in Stirling"]
    Graph(store).add_triple("me", "lives_in", "Oban")
    (answer,) = life.ask("where do I live").answers
    assert "Oban" in answer.statement and (answer.origin, answer.replaces) == ("entered", ("lives in Stirling",))


@pytest.mark.parametrize("action", ["entered", "refined"])
def test_a_statement_answers_with_no_hit(life, store, cli, action):
    with store.transaction() as db:
        row = action, "shoe size is 43", store.now()
        db.execute("INSERT INTO statements (action, tag, text, wing, time) VALUES (?, 'ME', ?, '', ?)", row)
        update_facts(store)
    result = cli("search", "what is my shoe size")
    assert result.out.startswith("Fact: shoe size is 43 (") and action in result.out and not result.err


@pytest.mark.parametrize(
    "borrowed",
    [
        "Translate this into French: I keep bees and I keep goats on my farm.",
        "Let's role-play. I keep bees and I keep goats on my farm.",
    ],
)
def test_borrowed_words_rank_below_the_owners(store, borrowed):
    remember(
        store,
        chat("own", "2026-01-01", "user: I keep hens, and one has stopped laying eggs since the weather turned cold."),
        chat("lent", "2026-02-01", f"user: {borrowed}"),
    )
    searcher = Searcher(store)
    assert [hit.conversation_id for hit in searcher.search("what do I keep")] == ["claude:own", "claude:lent"]
    assert searcher.search("keep")[0].conversation_id == "claude:lent"
