"""Changes, and what they do to facts and to the wake-up file."""

import json
from datetime import timedelta

import pytest
from reading import chats, having, having_any, holding, known, stated
from support import NOW, ROOT, chat, remember

from palace.formats.records import Owner
from palace.formats.store.core import Store
from palace.formats.times import iso_day
from palace.pipeline.mine import rebuild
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
    return chats(*said, first="2026-05-01")


def timeline(store):
    query = (
        "SELECT statement, valid_from, valid_to, (SELECT statement FROM facts WHERE n = f.replaced_by), weight"
        " FROM facts f ORDER BY valid_from, statement"
    )
    return [(text, iso_day(start), end and iso_day(end), *rest) for text, start, end, *rest in store.db.execute(query)]


def test_a_stated_change_ends_the_old_value_and_gives_its_reason(store):
    remember(
        store, *history("We use Sagebook for invoices.", "We switched from Sagebook to Ledgerly because of the price.")
    )
    old, new = (fact for fact in known(store) if fact.predicate == "uses")
    assert (old.object, iso_day(old.end), new.object, new.end) == ("Sagebook", "2026-05-04", "Ledgerly", None)
    assert "price" in new.reason
    assert stated(store) == having(stated(store, "DEC"), "Sagebook", "Ledgerly", "price") != []


def test_a_change_that_later_chats_belie_is_not_stated(store):
    later = ["Sagebook is slow with invoices.", "I send the reminders from Sagebook."]
    remember(store, *history("We use Sagebook for invoices.", "Ola: Switch from Sagebook to Ledgerly.", *later))
    assert not having(stated(store), "Ledgerly")


def test_going_back_undoes_a_change(store):
    remember(store, *history("We switched from Sagebook to Ledgerly.", "We are going back to Sagebook."))
    assert stated(store) == having_any(stated(store), "back to Sagebook", "→Sagebook") != []


def test_a_change_that_nobody_announces_keeps_the_old_value_out_and_gets_no_arrow(store):
    remember(store, *history(*BOOKINGS, between=3))
    text = wake_up(store)
    assert "Calenda" in text and "Slotwise" not in text and "→" not in text


def test_two_things_in_use_side_by_side_are_no_change(store):
    remember(store, *history(*BOOKINGS, *["I take bookings in Slotwise every day."] * 3, between=2))
    assert "Slotwise" in wake_up(store) and "→" not in wake_up(store)


@pytest.mark.parametrize(
    ("first", "then", "old", "new"),
    [
        ("The audit is on September 20.", "The audit has moved to October 2.", "September 20", "October 2"),
        ("My day rate is £350.", "I put my day rate up to £400.", "£350", "£400"),
        ("I live in Galway.", "I live in Cork.", "Galway", "Cork"),
        ("I'm a staff nurse.", "I'm now a ward manager.", "staff nurse", "ward manager"),
        ("I live in Lisbon.", "I moved to Berlin.", "Lisbon", "Berlin"),
        ("I live in Lisbon.", "We just moved to New York.", "Lisbon", "New York"),
        ("John is my manager.", "Mark is my new manager.", "John", "Mark"),
        ("I'm a designer at Initech.", "I started a new job at Globex.", "Initech", "Globex"),
        ("The travel budget is $900.", "The budget is now $700.", "$900", "$700"),
        ("We use Sagebook for invoices.", "We use Ledgerly for invoices now.", "Sagebook", "Ledgerly"),
        ("I'm vegetarian.", "I'm not vegetarian anymore.", "I'm vegetarian", "not vegetarian"),
        ("我住在北京。", "我搬到上海了。", "北京", "上海"),
        ("项目预算是10万元。", "预算增加到15万元了。", "10万", "15万"),
        ("評鑑是10月5日", "評鑑延到11月2日了", "10月5日", "11月2日"),
        ("Nia: Omar owns payments.", "Omar: Nia now owns payments.", "Omar owns", "Nia now owns"),
        ("Tom is in charge of billing.", "Maya took over billing from Tom.", "Tom is in charge", "Maya"),
        ("张伟负责账单。", "账单现在由李娜负责。", "张伟", "李娜"),
    ],
)
def test_a_newer_value_ends_the_older_in_whatever_order_they_are_mined(store, first, then, old, new):
    for conversation in reversed(history(first, then)):
        remember(store, conversation)
    assert having(holding(store), new) and not having(holding(store), old), holding(store)
    spans = [(iso_day(f.start), f.end and iso_day(f.end)) for f in known(store) if having([f.statement], old)]
    assert spans == [("2026-05-01", "2026-05-04")]


@pytest.mark.parametrize(
    ("first", "then", "over"),
    [
        ("The audit is on September 20.", "The audit is cancelled.", "September 20"),
        ("We use Sagebook for invoices.", "We don't use Sagebook anymore.", "We use Sagebook"),
        ("I live in Utrecht.", "I don't live in Utrecht, that was a mistake.", "lives in Utrecht"),
        ("I work at Brightwell.", "user: Correction: I have never worked at Brightwell.", "works at Brightwell"),
        ("I'm allergic to shellfish.", "It turns out I'm not allergic to shellfish.", "I'm allergic"),
        ("我住在成都。", "之前说错了，我不住在成都。", "住在成都"),
        ("我对芒果过敏。", "查过了，我对芒果不过敏。", "芒果过敏"),
    ],
)
def test_what_is_cancelled_or_taken_back_is_over(store, first, then, over):
    earlier, later = history(first, then)
    remember(store, earlier)
    (was,) = having(holding(store), over)
    remember(store, later)
    assert was not in [*holding(store), *stated(store)]


@pytest.mark.parametrize(
    ("first", "then", "new"),
    [
        ("We use Sagebook for invoices.", "We're on Ledgerly now.", "Ledgerly"),
        ("We use Sagebook for invoices. We use Slotwise for bookings.", "We're on Calenda now.", "Calenda"),
    ],
)
def test_what_may_have_been_replaced_never_stands_alone(store, first, then, new):
    remember(store, *history(first, then))
    assert having(stated(store), new) and not having(stated(store), "→")


@pytest.mark.parametrize(
    ("lines", "new", "old"),
    [
        (
            [
                "I'm a surveyor at Hallam Mutual and I live in Derby.",
                "I left Hallam Mutual. I now work at Northgate Homes.",
                "We moved to Exeter last week, so where can I find a dentist?",
            ],
            ["Northgate Homes", "Exeter"],
            ["surveyor at Hallam", "works at Hallam", "Derby"],
        ),
        (
            [
                "我在恒远物流工作，住在武汉。",
                "我从恒远物流辞职了，现在在青禾科技上班。",
                "我们上周搬到厦门了，哪里看牙比较好？",
            ],
            ["青禾科技", "厦门"],
            ["在恒远物流工作", "武汉"],
        ),
    ],
    ids=["en", "zh"],
)
def test_a_new_job_and_a_move_end_the_old_ones(store, lines, new, old):
    remember(store, *chats(*lines))
    assert not having_any(stated(store), *old)
    assert all(having(stated(store), value) for value in new), stated(store)


@pytest.mark.parametrize(
    "then",
    [
        "My sister moved to Madrid.",
        "I'm thinking of moving to Madrid.",
        "I'm in Madrid this week.",
        "我姐姐搬到上海了。",
    ],
)
def test_a_trip_a_plan_or_another_s_move_leaves_the_home(store, then):
    remember(store, *chats("I live in Lisbon.", then))
    assert having(stated(store, "ME"), "Lisbon") and not having_any(stated(store, "ME"), "Madrid", "上海")


@pytest.mark.parametrize(
    "then", ["We use Calenda for bookings now.", "We also use Ledgerly for invoices now.", "I switched to Emacs."]
)
def test_a_newcomer_with_another_job_ends_nothing(store, then):
    remember(store, *history("We use Sagebook for invoices.", then))
    assert having(holding(store), "use Sagebook for invoices")


@pytest.mark.parametrize("answer", ["go with 2", "2"])
def test_a_chosen_option_is_the_decision(store, answer):
    turns = "user: Which queue should we use?", "assistant: 1. Redis, simple\n2. SQS, managed", f"user: {answer}"
    remember(store, chat("a", "2026-08-01", *turns))
    assert holding(store) == having(holding(store), "SQS") != [] and not having(holding(store), "Redis")
    assert stated(store) == having(stated(store), "queue", "SQS")


def test_two_roles_can_hold_at_once(store):
    remember(store, *history("I'm a staff nurse.", "I'm also a yoga teacher."))
    assert sorted(stated(store, "ME")) == ["staff nurse", "yoga teacher"]


def test_a_deadline_leaves_the_file_once_it_has_passed(store, home):
    remember(store, *history("The audit is on September 20."))
    assert having(stated(store, "NEXT"), "audit", "September 20")
    with Store(home, NOW + timedelta(days=30)) as later:
        assert ranked_statements(later, None) == []


def test_a_rule_that_is_repeated_outranks_one_said_once_and_stands_once(store):
    rules = [
        "Never schedule surgery on Mondays.",
        "Always print receipts.",
        "As I said, we never schedule surgery on Mondays.",
    ]
    remember(store, *history(*rules))
    first, second = (statement.text for statement in ranked_statements(store, None, least=0))
    assert having([first], "never", "surgery") and "receipts" in second
    assert first in stated(store, "PREF")


def test_a_wing_has_its_own_statements_and_the_owner(store):
    remember(
        store,
        chat("a", "2026-08-01", "user: I'm a florist. Never use lilies in bouquets.", wing="shop"),
        chat("b", "2026-08-02", "user: My mum has dementia and lives with us.", wing="family"),
    )
    text = wake_up(store, "family")
    assert "ME: florist\n" in text and "mum has dementia" in text and "lilies" not in text


def test_a_later_chat_leaves_the_earlier_facts_as_they_were(store):
    remember(store, *history(*BOOKINGS, between=3))
    before = [(fact.statement, fact.start, fact.end) for fact in known(store)]
    remember(store, chat("late", "2026-08-30", "user: I never take bookings in Calenda on Sundays."))
    assert set(before) < {(fact.statement, fact.start, fact.end) for fact in known(store)}
    assert having(stated(store), "never", "Sundays") and "Slotwise" not in wake_up(store)


@pytest.mark.parametrize("name", ["data", "teacher-zh"])
def test_a_half_year_gives_a_current_file_that_a_rebuild_repeats(store, name):
    story = json.loads((ROOT / "benchmarks/stories" / f"{name}.json").read_text(encoding="utf-8"))
    said = [
        chat(f"c{n}", item["date"][:10], *(f"{who}: {text}" for who, text in item["messages"]))
        for n, item in enumerate(story["conversations"])
    ]
    remember(store, Owner(story["owner"]), *said[1::2])
    remember(store, *said[::2])
    text, facts = wake_up(store), timeline(store)
    for change in story["stale"]:
        old = having_any(stated(store), *change["old"])
        assert old == having_any(old, *change["new"])
    assert any(having_any([fact.statement for fact in known(store)], *change["new"]) for change in story["stale"])
    assert not [word for word in story["noise"] if word in text]
    rebuild(store)
    assert timeline(store) == facts


@pytest.mark.parametrize(
    ("before", "later", "old"),
    [
        ("I live in Paisley.", "We got the keys to our new house and the garden is enormous.", "Paisley"),
        ("I work at Brightwell.", "I handed in my notice and I feel ten years younger.", "Brightwell"),
    ],
)
def test_talk_of_a_new_home_or_job_keeps_the_old_one_out(store, before, later, old):
    first, second = history(before, later)
    remember(store, first)
    assert having(stated(store), old)
    remember(store, second)
    assert not having(stated(store), old)


def test_an_old_detail_is_no_longer_stated_while_an_old_allergy_is(store):
    lines = "We do about 95 repairs a week.", "I'm allergic to penicillin."
    remember(store, *history(*lines, between=17))
    assert having(stated(store), "penicillin") and not having(stated(store), "95 repairs")


def test_those_who_still_share_the_owner_s_threads_are_named(store):
    def thread(*others):
        return ("Ines: morning all", *(f"{name}: morning" for name in others))

    threads = [thread("Omar", "Lena", "Tom")] * 4 + [thread("Omar", "Lena")] * 4
    remember(store, Owner("Ines"), *chats(*threads, first="2026-05-01"))
    assert having(stated(store, "TEAM"), "Omar", "Lena") and not having(stated(store), "Tom")
