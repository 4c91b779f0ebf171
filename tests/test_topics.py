"""Topic boundaries and one-line summaries."""

import random
from datetime import timedelta

import pytest
from support import chat, remember

from palace.formats.store.drawers import all_drawers
from palace.wakeup.browse import list_conversations

INDEX = (
    "user: My Postgres query on the orders table is slow. Which index should I add?",
    "assistant: Add a composite index on customer and date, then run analyze so the planner uses it.",
)
GARDEN = (
    "user: How often should I water tomato seedlings on a balcony?",
    "assistant: Water the seedlings when the top of the soil is dry, and add compost as the plant grows.",
)


def topics(store):
    return [topic for (topic,) in store.db.execute("SELECT topic FROM drawers ORDER BY conversation, position")]


def summary(store, *turns, **fields):
    remember(store, chat("c", "2026-03-01", *turns, **fields))
    return list_conversations(store.db)[0].summary


def test_each_subject_of_a_chat_has_its_own_drawer_and_place(store):
    remember(store, chat("c", "2026-03-01", *INDEX, *GARDEN, title="Slow query"))
    first, second = all_drawers(store.db)
    assert (first.wing, first.room, second.wing, second.room) == ("coding", "database", "home", "garden")
    assert second.text.startswith(GARDEN[0])


@pytest.mark.parametrize(
    "reply",
    [
        "ok do it",
        "Would a partial index on the orders table be smaller?",
        "My neighbour waters her tomato seedlings less often than I run this",
        "No, what about the garden centre's seedlings report?",
    ],
)
def test_a_follow_up_stays_in_its_topic(store, reply):
    remember(store, chat("c", "2026-03-01", *INDEX, f"user: {reply}", "assistant: Yes."))
    assert set(topics(store)) == {0}


@pytest.mark.parametrize(
    "turn", ["Unrelated, but who painted Guernica?", "换个话题，孩子发烧要去医院吗", "換個話題，孩子發燒要去醫院嗎"]
)
def test_saying_so_opens_a_topic(store, turn):
    remember(store, chat("c", "2026-03-01", *INDEX, f"user: {turn}"))
    assert topics(store) == [0, 1]


@pytest.mark.parametrize(("key", "expected"), [("C1/unthreaded-2026-03-01", [0, 1]), ("C1/thread-1.0", [0])])
def test_a_pause_ends_a_channels_topic_but_not_a_threads(store, key, expected):
    day = chat(key, "2026-03-01", "Ada: the invoice run failed", "Bo: rerunning", "Ada: the courier lost a parcel")
    day.messages[2].time += timedelta(hours=5)
    remember(store, day)
    assert topics(store) == expected


def test_a_growing_chat_keeps_its_earlier_boundaries(store):
    shuffled = random.Random(3)
    turns = [turn for _ in range(8) for turn in shuffled.choice([INDEX, GARDEN])]
    before = []
    for length in range(2, len(turns) + 1, 2):
        remember(store, chat("c", "2026-03-01", *turns[:length]))
        now = [key for (key,) in store.db.execute("SELECT message FROM topics ORDER BY topic")]
        assert now[: len(before)] == before
        before = now
    assert len(before) > 2


def test_a_summary_adds_the_question_to_the_title(store):
    said = "user: Hi! Can you help me with a clause in my lease on subletting the garage?"
    assert summary(store, said, title="Lease") == "Lease: A clause in my lease on subletting the garage?"


def test_a_summary_does_not_repeat_the_title_or_keep_a_placeholder(store):
    assert summary(store, "user: how to prune roses", title="How to prune roses") == "How to prune roses"
    assert summary(store, "user: how to prune roses", title="New chat") == "How to prune roses"


def test_a_summary_passes_over_greetings_and_pasted_text(store):
    pasted = '"' + "I am the emperor of a large marmalade concern and " * 3 + '"'
    turns = ("user: hello", "assistant: Hi.", f"user: {pasted}\nIs this recruiter genuine?")
    assert summary(store, *turns) == "Is this recruiter genuine?"


@pytest.mark.parametrize("text", ["word " * 5000, "\x1b[31m\n\nred\n", "?", '"' * 3000, "好" * 3000])
def test_a_summary_is_always_one_short_line(store, text):
    line = summary(store, f"user: {text}")
    assert 0 < len(line) <= 140 and line.isprintable()
