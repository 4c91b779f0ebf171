"""Search knows time: periods in a question, the current answer, and what replaced an old one."""

import pytest
from support import NOW, chat, remember

from palace.formats.times import iso_day
from palace.pipeline.facts.graph import Graph
from palace.wakeup.search.question import read_question
from palace.wakeup.search.searcher import Searcher


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [  # NOW is Tuesday 1 September 2026
        ("last March", "2026-03-01", "2026-03-31"),
        ("last September", "2025-09-01", "2025-09-30"),
        ("in November", "2025-11-01", "2025-11-30"),
        ("March of last year", "2025-03-01", "2025-03-31"),
        ("on 4 May, 2024", "2024-05-04", "2024-05-04"),
        ("on June 3rd", "2026-06-03", "2026-06-03"),
        ("2026-02", "2026-02-01", "2026-02-28"),
        ("two weeks ago", "2026-08-15", "2026-08-21"),
        ("10 days ago", "2026-08-22", "2026-08-22"),
        ("last week", "2026-08-24", "2026-08-30"),
        ("last month", "2026-08-01", "2026-08-31"),
        ("in the past 3 days", "2026-08-29", "2026-09-01"),
        ("last Tuesday", "2026-08-25", "2026-08-25"),
        ("last weekend", "2026-08-29", "2026-08-30"),
        ("last winter", "2025-12-01", "2026-02-28"),
        ("yesterday", "2026-08-31", "2026-08-31"),
        ("in 2025", "2025-01-01", "2025-12-31"),
        ("去年三月", "2025-03-01", "2025-03-31"),
        ("兩週前", "2026-08-15", "2026-08-21"),
        ("上个月", "2026-08-01", "2026-08-31"),
        ("上周五", "2026-08-28", "2026-08-28"),
        ("5月20号", "2026-05-20", "2026-05-20"),
        ("前天", "2026-08-30", "2026-08-30"),
    ],
)
def test_periods(words, first, last):
    period = read_question(f"the kiln {words}", NOW.timestamp()).period
    assert (iso_day(period.start), iso_day(period.end - 1)) == (first, last)


@pytest.mark.parametrize("words", ["may I march", "February 31", "0000-00", "port 2025", "提前一下"])
def test_what_is_no_period(words):
    assert read_question(words, NOW.timestamp()).period is None


@pytest.mark.parametrize(("when", "day"), [("last March", "03-12"), ("two weeks ago", "08-18"), ("in June", "06-20")])
def test_a_period_shapes_the_ranking(store, when, day):
    days = ("03-12", "06-20", "08-18", "08-30")
    remember(store, *(chat(key, f"2026-{key}", f"user: fired the kiln, batch {n}") for n, key in enumerate(days)))
    hits = Searcher(store).search(f"how did the kiln do {when}")
    assert len(hits) == 4 and hits[0].conversation_id == f"claude:{day}"


@pytest.mark.parametrize("question", ["what did we talk about yesterday?", "昨天聊了什么"])
def test_a_time_alone_finds_what_was_said_then(store, question):
    then, other = (
        chat("then", "2026-08-31", "user: glaze"),
        chat("other", "2026-05-01", "user: we talk about yesterday"),
    )
    remember(store, then, other)
    assert Searcher(store).search(question)[0].conversation_id == "claude:then"


@pytest.fixture
def switched(store):
    remember(
        store,
        chat("old", "2026-02-01", "user: We use Beanstalk as our job queue. The queue feeds the thumbnail workers."),
        chat("again", "2026-03-01", "user: Our queue, Beanstalk, needs a bigger disk."),
        chat("new", "2026-06-01", "user: We switched from Beanstalk to Pulsar because it kept losing jobs."),
        chat("other", "2026-07-01", "user: How do I descale a kettle?"),
    )
    return Searcher(store)


def test_the_current_answer_is_first_and_the_old_one_is_marked(switched, cli):
    first, *older = switched.search("which queue do we use?")
    assert (first.conversation_id, first.replaced) == ("claude:new", ())
    marks = {(c.old, c.new, c.date.month, c.drawer_id) for hit in older for c in hit.replaced}
    assert marks == {("Beanstalk", "Pulsar", 6, first.drawer_id)}
    assert "replaced: Beanstalk → Pulsar (2026-06-01" in cli("search", "thumbnail").out


def test_as_of_answers_as_things_stood(switched):
    hits = switched.search("which queue do we use?", as_of="2026-04-01")
    assert hits and all("Beanstalk" in hit.text and not hit.replaced for hit in hits)
    assert not any("Pulsar" in closet.text for hit in hits for closet in hit.closets)


def test_a_question_about_the_past_keeps_the_old_answer(switched):
    assert switched.search("which queue did we use originally?")[0].conversation_id != "claude:new"


@pytest.mark.parametrize("question", ["why did we switch?", "why did we drop Beanstalk?", "why Pulsar"])
def test_why_finds_the_reason(switched, question):
    assert "losing jobs" in switched.search(question)[0].passage


def test_a_hit_brings_its_closets_and_those_one_hop_away(switched):
    closets = switched.search("Pulsar")[0].closets
    assert [closet.link for closet in closets if "Pulsar" in closet.text] == ["own"]
    assert any(closet.link != "own" and "Beanstalk" in closet.text for closet in closets)


def test_an_entered_fact_marks_what_it_replaced(store):
    remember(store, chat("a", "2026-02-01", "user: I live in Ghent."))
    searcher, graph = Searcher(store), Graph(store)
    assert searcher.search("Ghent")[0].replaced == ()
    (fact,) = (fact for fact in graph.timeline() if fact.predicate == "lives_in")
    graph.add_triple(fact.subject, "lives_in", "Leeds", valid_from="2026-05-01")
    assert [(c.old, c.new, c.drawer_id) for c in searcher.search("Ghent")[0].replaced] == [("Ghent", "Leeds", None)]
