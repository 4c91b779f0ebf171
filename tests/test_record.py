"""Overlapping exports merge into one record, and drawers hold it verbatim."""

import copy
import random
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import NOW, chat, remember

from palace.formats.chat import Chat, Turn
from palace.formats.store.core import Store
from palace.formats.store.drawers import all_drawers
from palace.formats.tokens import count_tokens
from palace.pipeline.split.drawers import DRAWER_TOKENS, cut_drawers

TURNS = ("user: which ferry leaves first", "assistant: The 06:10 to Visby.", "user: book it", "assistant: Booked.")


def texts(store):
    return [drawer.text for drawer in all_drawers(store.db)]


def edited():
    conversation = chat("a", "2026-03-01", *TURNS, updated=NOW)
    conversation.messages[2].text = "book two seats"
    return conversation


def test_a_newer_export_adds_only_what_is_new_and_an_older_one_nothing(store):
    assert remember(store, chat("a", "2026-03-01", *TURNS[:2])).messages == 2
    assert remember(store, chat("a", "2026-03-01", *TURNS)).messages == 2
    older = remember(store, chat("a", "2026-03-01", *TURNS[:1]))
    assert (older.added, older.unchanged) == (0, 1)
    assert texts(store) == ["\n".join(TURNS)]


def test_an_edit_keeps_the_earlier_text_in_the_record(store):
    remember(store, chat("a", "2026-03-01", *TURNS), edited())
    assert "book two seats" in texts(store)[0] and "book it" not in texts(store)[0]
    assert store.db.execute("SELECT text FROM messages WHERE replaced").fetchall() == [("book it",)]


def test_a_message_cut_short_does_not_replace_the_whole_one(store):
    cut = chat("a", "2026-03-01", *TURNS)
    cut.messages[1].text = "The 06"
    remember(store, chat("a", "2026-03-01", *TURNS), cut)
    assert texts(store) == ["\n".join(TURNS)]


@pytest.mark.parametrize("seed", range(6))
def test_drawers_do_not_depend_on_the_order_of_mining(tmp_path, seed):
    regenerated = edited()
    regenerated.updated += timedelta(days=1)
    regenerated.messages[3].superseded = True
    original = chat("m", "2026-04-01", *TURNS[:2], source="claude-code", shared_ids=True)
    fork = chat("m", "2026-04-01", *TURNS, source="claude-code", shared_ids=True)
    fork.id = "fork"
    copies = [chat("a", "2026-03-01", *TURNS[:n]) for n in (1, 4)] + [edited(), regenerated, original, fork]
    results = []
    for name, order in (("sorted", copies), ("shuffled", random.Random(seed).sample(copies, len(copies)))):
        with Store(tmp_path / name, NOW, create=True) as store:
            for conversation in copy.deepcopy(order):
                remember(store, conversation)
            results.append([(d.id, d.text, d.conversation_id) for d in all_drawers(store.db)])
    assert results[0] == results[1]
    assert sum(text.count("Visby") for _, text, _ in results[0]) == 2


PIECES = st.sampled_from(["word ", "渡轮票", "。", "\n", "\n\n", " " * 90, "x" * 700, "🙂" * 40, "end. ", "1234567"])


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(PIECES, min_size=1, max_size=120).map("".join), min_size=1, max_size=4))
def test_drawers_join_back_to_their_messages_and_stay_small(messages):
    turns = [Turn(n, f"k{n}", "v", "user", "user", "speech", "", None, n, text) for n, text in enumerate(messages)]
    drawers = cut_drawers(Chat(1, "a", "claude", "chat", "", "", "", turns), (), {})
    joined = "".join(drawer.text for drawer in drawers)
    assert all(message in joined for message in messages)
    assert max(count_tokens(drawer.text) for drawer in drawers) <= DRAWER_TOKENS + 25
