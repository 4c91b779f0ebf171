"""Sentences and dates."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palace.formats.sentences import sentences
from palace.pipeline.extract.dates import find_dates
from palace.pipeline.extract.folding import fold

WEDNESDAY = datetime(2026, 3, 11, 9, tzinfo=UTC).timestamp()


def resolve_dates(text, said):
    for when in reversed(find_dates(text, said)):
        text = text[: when.start] + when.written() + text[when.end :] if when.relative else text
    return text


@pytest.mark.parametrize(
    ("text", "split"),
    [
        ("Dr. Ode is my vet. how do i pay her", [("Dr. Ode is my vet.", "prose"), ("how do i pay her", "prose")]),
        ('I loved "The Long Walk" as a child.', [('I loved "The Long Walk" as a child.', "prose")]),
        ("> I am the king\nhe is not", [("> I am the king", "quoted"), ("he is not", "prose")]),
        (
            "it fails\n```py\nx = 1\n```\nPORT=80\nand I use zsh",
            [("it fails", "prose"), ("```py\nx = 1\n```", "code"), ("PORT=80", "code"), ("and I use zsh", "prose")],
        ),
        ("假設我們搬去東京。房租很貴。", [("假設我們搬去東京。", "prose"), ("房租很貴。", "prose")]),
    ],
)
def test_a_message_is_split_into_prose_quotations_and_code(text, split):
    assert [(sentence.text, sentence.form) for sentence in sentences(text)] == split


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*'.?"“”「」 \n，。>İ:', "```", "what if i ", "我們", "嗎", "tldr", "word " * 9, "- "]))
)
def test_sentences_are_spans_of_the_message_in_order(pieces):
    text, position = "".join(pieces), 0
    assert len(fold(text)) == len(text)
    for sentence in sentences(text):
        assert sentence.text and sentence.start >= position
        position = sentence.start + len(sentence.text)
        assert text[sentence.start : position] == sentence.text


@pytest.mark.parametrize(
    ("text", "resolved"),
    [
        ("due tomorrow", "due Mar 12"),
        ("we met last Friday", "we met Mar 6"),
        ("I flew home on Monday", "I flew home on Mar 9"),
        ("the exam is on Monday", "the exam is on Mar 16"),
        ("joined three months ago", "joined Dec 2025"),
        ("it ships next week", "it ships week of Mar 16"),
        ("closed on Mondays since June 3", "closed on Mondays since June 3"),
        ("over the last year", "over the last year"),
        ("下週五交稿", "3月20日交稿"),
        ("去年十月搬的家", "2025年10月搬的家"),
    ],
)
def test_relative_dates_resolve_against_the_message(text, resolved):
    assert resolve_dates(text, WEDNESDAY) == resolved


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("opens Saturday 14th November", ["2026-11-14"]),
        ("I started on Nov 14", ["2025-11-14"]),
        ("十二月五號考試，改到12/8了", ["2026-12-05", "2026-12-08"]),
        ("you may 100% ignore February 31", []),
    ],
)
def test_a_day_with_no_year_follows_the_tense(text, days):
    assert [when.day.isoformat() for when in find_dates(text, WEDNESDAY)] == days


def test_an_undated_message_keeps_its_words():
    assert resolve_dates("due tomorrow", None) == "due tomorrow"
