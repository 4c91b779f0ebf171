"""Changes, and what they do to facts and to the wake-up file."""

import json
from datetime import date, timedelta

import pytest
from support import NOW, ROOT, chat, remember

from palace.formats.records import Owner
from palace.formats.store.core import Store
from palace.formats.times import iso_day
from palace.pipeline.derive import rebuild
from palace.pipeline.facts import selection
from palace.wakeup.ranking import ranked_statements
from palace.wakeup.wake import wake_up

SMALL_TALK = [
    "otters",
    "comets",
    "origami",
    "lichen",
    "glaciers",
    "banjos",
    "mosaics",
    "geysers",
    "walruses",
    "kites",
    "fossils",
    "tides",
]
BOOKINGS = [
    "Our bookings are in Slotwise and I need an export.",
    "Slotwise crashed again and lost two bookings.",
    "How do I block out lunch in Slotwise?",
    "Slotwise is down again. I put next week's bookings in Calenda as a trial.",
    "How do I add a deposit in Calenda?",
    "The reminders in Calenda go out too early.",
    "Can I colour the bookings in Calenda?",
]


def history(*lines, between=0):
    """A chat for each line, three days apart, with small talk between them."""
    topics = iter(SMALL_TALK * 4)
    said = [text for line in lines for text in (line, *(f"Why {next(topics)}?" for _ in range(between)))]
    turns = [text if ": " in text[:11] else f"user: {text}" for text in said]
    return [chat(f"c{n}", str(date(2026, 5, 1) + timedelta(3 * n)), turn) for n, turn in enumerate(turns)]


def timeline(store):
    query = (
        "SELECT statement, valid_from, valid_to, (SELECT statement FROM facts WHERE n = f.replaced_by), weight"
        " FROM facts f ORDER BY valid_from, statement"
    )
    return [(text, iso_day(start), end and iso_day(end), *rest) for text, start, end, *rest in store.db.execute(query)]


def current(store):
    return [text for text, _, end, *_ in timeline(store) if end is None]


def test_a_stated_change_ends_the_old_value_and_gives_its_reason(store):
    remember(
        store, *history("We use Sagebook for invoices.", "We switched from Sagebook to Ledgerly because of the price.")
    )
    query = "SELECT object, valid_to IS NULL, reason FROM facts WHERE predicate = 'uses' ORDER BY valid_from"
    assert store.db.execute(query).fetchall() == [("Sagebook", 0, ""), ("Ledgerly", 1, "price")]
    assert wake_up(store) == "DEC: Sagebook→Ledgerly (price)\n"


def test_a_change_that_later_chats_belie_is_not_stated(store):
    later = ["Sagebook is slow with invoices.", "I send the reminders from Sagebook."]
    remember(store, *history("We use Sagebook for invoices.", "Ola: Switch from Sagebook to Ledgerly.", *later))
    assert "→" not in wake_up(store)


def test_going_back_undoes_a_change(store):
    remember(store, *history("We switched from Sagebook to Ledgerly.", "We are going back to Sagebook."))
    assert wake_up(store) == "DEC: Ledgerly→Sagebook\n"


def test_a_change_that_nobody_announces_shows_in_the_history(store):
    remember(store, *history(*BOOKINGS, between=3))
    text = wake_up(store)
    assert "Slotwise→Calenda" in text
    assert text.count("Slotwise") == 1


def test_two_things_in_use_side_by_side_are_no_change(store):
    remember(store, *history(*BOOKINGS, *["I take bookings in Slotwise every day."] * 3, between=2))
    assert "→" not in wake_up(store)


@pytest.mark.parametrize(
    ("first", "then", "holds"),
    [
        ("The audit is on September 20.", "The audit has moved to October 2.", "audit has moved to Oct 2"),
        ("My day rate is £350.", "I put my day rate up to £400.", "put my day rate up to £400"),
        ("I live in Galway.", "I live in Cork.", "live in Cork"),
        ("I'm a staff nurse.", "I'm now a ward manager.", "ward manager"),
        ("Nia: Omar owns payments.", "Omar: Nia now owns payments.", "Nia owns payments"),
        ("Tom is in charge of billing.", "Maya took over billing from Tom.", "Maya (took over billing)"),
        ("I live in Lisbon.", "I moved to Berlin.", "moved to Berlin"),
        ("I live in Lisbon.", "We just moved to New York.", "moved to New York"),
        ("John is my manager.", "Mark is my new manager.", "Mark (manager)"),
        ("I'm a designer at Initech.", "I started a new job at Globex.", "new job at Globex"),
        ("The travel budget is $900.", "The budget is now $700.", "budget is now $700"),
        ("We use Sagebook for invoices.", "We use Ledgerly for invoices now.", "invoices Sagebook→Ledgerly"),
        ("We use Sagebook for invoices.", "We're on Ledgerly now.", "Sagebook→Ledgerly"),
        ("I'm vegetarian.", "I'm not vegetarian anymore.", "not vegetarian anymore"),
        ("我住在北京。", "我搬到上海了。", "搬到上海"),
        ("张伟负责账单。", "账单现在由李娜负责。", "李娜(账单)"),
        ("项目预算是10万元。", "预算增加到15万元了。", "预算增加到15万元了"),
        ("評鑑是10月5日", "評鑑延到11月2日了", "評鑑延到11月2日了"),
    ],
)
def test_a_newer_value_ends_the_older_in_whatever_order_they_are_mined(store, first, then, holds):
    for conversation in reversed(history(first, then)):
        remember(store, conversation)
    older, newer = timeline(store)
    assert older[1:4] == ("2026-05-01", "2026-05-04", holds)
    assert newer[:3] == (holds, "2026-05-04", None)


@pytest.mark.parametrize(
    ("first", "then", "file"),
    [
        ("The audit is on September 20.", "The audit is cancelled.", "FACT: audit is cancelled"),
        ("We use Sagebook for invoices.", "We don't use Sagebook anymore.", "FACT: don't use Sagebook anymore"),
        ("We use Sagebook for invoices. We use Slotwise for bookings.", "We're on Calenda now.", "DEC: on Calenda now"),
    ],
)
def test_what_is_over_or_in_doubt_never_stands_alone(store, first, then, file):
    remember(store, *history(first, then))
    assert wake_up(store) == f"{file}\n"


@pytest.mark.parametrize(
    "then", ["We use Calenda for bookings now.", "We also use Ledgerly for invoices now.", "I switched to Emacs."]
)
def test_a_newcomer_with_another_job_ends_nothing(store, then):
    remember(store, *history("We use Sagebook for invoices.", then))
    assert "use Sagebook for invoices" in current(store)


@pytest.mark.parametrize("answer", ["go with 2", "2"])
def test_a_chosen_option_says_what_it_answers(store, answer):
    turns = "user: Which queue should we use?", "assistant: 1. Redis, simple\n2. SQS, managed", f"user: {answer}"
    remember(store, chat("a", "2026-08-01", *turns))
    assert wake_up(store) == "DEC: queue: SQS\n"


def test_two_roles_can_hold_at_once(store):
    remember(store, *history("I'm a staff nurse.", "I'm also a yoga teacher."))
    assert current(store) == ["staff nurse", "yoga teacher"]


def test_a_deadline_leaves_the_file_once_it_has_passed(store, home):
    remember(store, *history("The audit is on September 20."))
    assert wake_up(store) == "NEXT: audit is on Sep 20\n"
    with Store(home, NOW + timedelta(days=30)) as later:
        assert ranked_statements(later, None) == []


def test_a_rule_that_is_repeated_outranks_one_said_once_and_stands_once(store):
    rules = [
        "Never schedule surgery on Mondays.",
        "Always print receipts.",
        "As I said, we never schedule surgery on Mondays.",
    ]
    remember(store, *history(*rules))
    first, second = (statement.text for statement in ranked_statements(store, None))
    assert "surgery" in first and "receipts" in second


def test_a_wing_has_its_own_statements_and_the_owner(store):
    remember(
        store,
        chat("a", "2026-08-01", "user: I'm a florist. Never use lilies in bouquets.", wing="shop"),
        chat("b", "2026-08-02", "user: My mum has dementia and lives with us.", wing="family"),
    )
    assert wake_up(store, "family") == "ME: florist\nFACT: mum has dementia and lives with us\n"


def test_a_large_palace_keeps_its_changes_when_only_part_is_read_again(store, monkeypatch):
    remember(store, *history(*BOOKINGS, between=3))
    before = timeline(store)
    monkeypatch.setattr(selection, "_READ_AGAIN", 6)
    remember(store, chat("late", "2026-08-30", "user: I never take bookings in Calenda on Sundays."))
    assert {row[:4] for row in before} < {row[:4] for row in timeline(store)}
    assert "Slotwise→Calenda" in wake_up(store)


@pytest.mark.parametrize("name", ["data", "teacher-zh"])
def test_a_half_year_gives_a_current_file_that_a_rebuild_repeats(store, name):
    story = json.loads((ROOT / "benchmarks/stories" / f"{name}.json").read_text(encoding="utf-8"))
    chats = [
        chat(f"c{n}", item["date"][:10], *(f"{who}: {text}" for who, text in item["messages"]))
        for n, item in enumerate(story["conversations"])
    ]
    remember(store, Owner(story["owner"]), *chats[1::2])
    remember(store, *chats[::2])
    text, facts = wake_up(store), timeline(store)
    for change in story["stale"]:
        assert text.count(change["old"][0]) == text.count(f"{change['old'][0]}→")
    assert text.count("→") >= 2
    assert not [word for word in story["noise"] if word in text]
    rebuild(store)
    assert timeline(store) == facts
