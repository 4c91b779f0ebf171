"""Sentences, stances and dates."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palace.formats.sentences import sentences
from palace.pipeline.extract.dates import find_dates
from palace.pipeline.extract.folding import fold

WEDNESDAY = datetime(2026, 3, 11, 9, tzinfo=UTC).timestamp()
BOAST = "I run four clinics in Oslo. I never work before noon, and I have moved everything to paper."


def resolve_dates(text, said):
    for when in reversed(find_dates(text, said)):
        text = text[: when.start] + when.written() + text[when.end :] if when.relative else text
    return text


@pytest.mark.parametrize(
    ("text", "stances"),
    [
        ("Dr. Ode is my vet. how do i pay her", ["asserted", "question"]),
        ("so tired. what if we sold up. I'd live on a boat.", ["asserted", "hypothetical", "hypothetical"]),
        (f'is this real? "{BOAST}" seems off', ["question", "quoted", "asserted"]),
        (f"my aunt sent me this:\n\n{BOAST} {BOAST}", ["asserted", "quoted"]),
        ('I loved "The Long Walk" as a child.', ["asserted"]),
        ("got a flyer, it says, I am a pilot. I fly daily. is he real", ["asserted", "quoted", "quoted", "question"]),
        ("> I am the king\nhe is not", ["quoted", "asserted"]),
        ("it fails\n```py\nx = 1\n```\nPORT=80\nand I use zsh", ["asserted", "code", "code", "asserted"]),
        ("我在台南開花店 這個要怎麼辦", ["asserted", "question"]),
        ("假設我們搬去東京。房租很貴。", ["hypothetical", "asserted"]),
        ("朋友傳的「我是一家診所的院長，我決定明年搬去東京，再也不看診了。」", ["asserted", "quoted"]),
    ],
)
def test_stances(text, stances):
    assert [sentence.stance for sentence in sentences(text)] == stances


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
