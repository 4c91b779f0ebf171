import random
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palace.formats import aaak
from palace.formats.aaak import Statement
from palace.formats.tokens import count_tokens

QUICK = settings(max_examples=100, derandomize=True, deadline=None, database=None)
AWKWARD = st.text(st.sampled_from("aZ9 :|★\n\r→>.：｜中/\x00\u2028") | st.characters(), max_size=60)


def test_statements_of_one_tag_share_a_line():
    statements = [Statement("DEC", "queue NATS>Kafka", 3), Statement("PREF", "no ORM"), Statement("DEC", "Fly→Hetzner")]
    assert aaak.write(statements) == "DEC: queue NATS>Kafka ★★★ | Fly→Hetzner\nPREF: no ORM"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PR#42|auth.bypass.found|★★★★", [("", "PR#42", 4), ("", "auth.bypass.found", 4)]),
        ("SESSION:2026-04-04|built.graph ★★", [("SESSION", "2026-04-04", 0), ("SESSION", "built.graph", 2)]),
        (
            "Ana de Souza: moved at 6:30 | has a dog",
            [("Ana de Souza", "moved at 6:30", 0), ("Ana de Souza", "has a dog", 0)],
        ),
        ("小林：周五不发版｜用整数", [("小林", "周五不发版", 0), ("小林", "用整数", 0)]),
        ("HTTP://example.org is down", [("", "HTTP://example.org is down", 0)]),
        ("DEC: | ★★★★★★ |", []),
    ],
)
def test_parses_what_is_written_by_hand(text, expected):
    assert aaak.parse(text) == expected


def test_dotted_words_are_spelt_out_but_hosts_and_files_are_not():
    text = "auth.bypass.found at api.example.com in app.config.json v1.2.3"
    assert aaak.spelt_out(text) == "auth bypass found at api.example.com in app.config.json v1.2.3"


def test_prose_and_tables_are_not_shorthand():
    assert aaak.is_aaak("DEC: use NATS") and aaak.is_aaak("PR#4|merged")
    assert not aaak.is_aaak("Note: we use NATS") and not aaak.is_aaak("| a | b |")


@QUICK
@given(AWKWARD, st.lists(st.tuples(AWKWARD, st.integers(0, 4)), max_size=4))
def test_what_is_written_parses_back(name, parts):
    statements = [Statement(aaak.as_tag(name), aaak.clean(text), stars) for text, stars in parts if aaak.clean(text)]
    assert aaak.parse(aaak.write(statements)) == statements


@QUICK
@given(AWKWARD)
def test_any_text_parses_into_clean_statements(text):
    for statement in aaak.parse(text):
        assert statement.text == aaak.clean(statement.text) != ""
        assert 0 <= statement.stars <= aaak.MOST_STARS


def test_parsing_is_linear():
    def cost(text):
        start = time.process_time()
        aaak.parse(text), aaak.spelt_out(text), aaak.is_aaak(text)
        return time.process_time() - start

    plain = cost("".join(random.Random(1).choices("abc |\n", k=100_000)))
    for unit in ("a.", "ab.", "A", "a ", "★", " ", ":"):
        assert cost(unit * 50_000 + "/") < 20 * plain + 0.05, unit


def test_the_spec_is_short_and_its_example_is_valid(exact_tokens):
    assert count_tokens(aaak.SPEC) < 260
    assert [s.tag for s in aaak.parse(aaak.SPEC.rpartition("\n\n")[2])] == ["ME", "DEC", "DEC", "PREF", "PREF", "NEXT"]
