"""Typed claims: what is found in a sentence or two, and what is not."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import chat, remember

from palace.formats.records import Conversation, Message, Owner


def facts(store, *turns):
    """(subject, predicate, object) for one conversation, whose plain lines are the owner's."""
    remember(store, chat("one", "2026-08-03", *(turn if ": " in turn[:11] else f"user: {turn}" for turn in turns)))
    return set(store.db.execute("SELECT subject, predicate, object FROM facts"))


@pytest.mark.parametrize(
    ("said", "fact"),
    [
        ("im a ward pharmacist at St Olave's so how do i word this", ("user", "role", "ward pharmacist at St Olave's")),
        ("My name is Ada and I live in Galway.", ("Ada", "lives_in", "Galway")),
        ("As a freelance illustrator I mostly do maps.", ("user", "role", "freelance illustrator")),
        ("Can you draft a note to my manager, Siobhan?", ("Siobhan", "role", "manager")),
        ("I report to Hannah.", ("Hannah", "role", "manager")),
        ("my sister Kate does the books", ("Kate", "works_on", "does books")),
        ("Please keep answers under 100 words.", ("user", "prefers", "keep answers under 100 words")),
        ("I don't work Fridays.", ("user", "prefers", "don't work Fridays")),
        ("Our travel budget is $4,000.", ("user", "amount", "travel budget is $4,000")),
        ("My viva is on 3 December.", ("user", "deadline", "viva is on Dec 3")),
        ("The grant report is due tomorrow.", ("user", "deadline", "grant report is due Aug 4")),
        ("I need to renew the van insurance.", ("user", "plans", "need to renew van insurance")),
        ("Always print receipts.", ("user", "prefers", "Always print receipts")),
        ("btw we're on pnpm now, so update the CI script", ("user", "decided", "on pnpm now")),
        ("let's go back to npm instead of pnpm", ("user", "uses", "npm")),
        ("我是小林，在上海开了一家面馆。", ("小林", "works_at", "在上海开了一家面馆")),
        ("助理是小芸，她負責掛號跟美容。", ("小芸", "works_on", "負責掛號跟美容")),
        ("以後回答請用繁體中文", ("user", "prefers", "回答請用繁體中文")),
        ("我女儿对花生过敏 晚饭做什么好", ("user", "states", "女儿对花生过敏")),
    ],
)
def test_a_fact_is_found(store, said, fact):
    assert fact in facts(store, said)


@pytest.mark.parametrize(
    "said",
    [
        "what if I quit and became a baker. I'd never work Mondays.",
        'Is this real? "I am a surgeon at Mayo and I never sleep. I have moved everything from Excel to Airtable."',
        "If we switched from Stripe to Adyen we would save a lot.",
        "We are not switching from Stripe to Adyen.",
        "Should I always use tabs?",
        "```\n# I am a backend engineer at Acme\n```",
        "Nothing that I send, by post or by hand, may arrive on Fridays.",
        "I'm using the storage manager to tidy up our company Website.",
        "Fix the failing test and add a dark mode toggle.",
        "假如我辞职去大理开民宿，以后再也不加班。",
    ],
)
def test_what_the_speaker_does_not_assert_is_no_fact(store, said):
    found = facts(store, said)
    assert not [fact for fact in found if fact[1] in ("role", "works_at", "uses", "decided") or "Friday" in fact[2]]
    assert not [fact for fact in found if fact[1] == "prefers" and not fact[2].startswith("Nothing")]


def test_a_decision_keeps_its_reason(store):
    facts(store, "We decided to rent the kiln by the hour because the studio is too small.")
    (reason,) = store.db.execute("SELECT reason FROM facts WHERE predicate = 'decided'").fetchone()
    assert reason == "studio is too small"


@pytest.mark.parametrize(
    ("turns", "decided"),
    [
        (("Omar: we should move the queue to SQS", "Nia: ok do it"), ["move queue to SQS"]),
        (("Omar: we should move the queue to SQS", "Nia: not now"), []),
        (("Omar: we should charge a deposit", "Nia: No, never.", "Lena: Agreed."), []),
        (
            ("help", "assistant: Either:\n1. Use Logseq for notes\n2. Use Zotero for notes", "the second one"),
            ["Use Zotero for notes"],
        ),
        (("help", "assistant: I recommend a weekly backup.", "sounds good"), ["weekly backup"]),
        (("help", "assistant: I recommend a weekly backup.", "what about photos?"), []),
    ],
)
def test_a_proposal_is_a_decision_only_once_taken_up(store, turns, decided):
    assert [value for _, predicate, value in facts(store, *turns) if predicate == "decided"] == decided


def test_the_owner_is_one_person_in_every_source(store):
    remember(
        store,
        Owner("Ines Duarte"),
        chat("a", "2026-08-01", "user: I live in Porto."),
        chat("b", "2026-08-02", "ines: I'm the backend lead here.", "Omar Aziz: I've been here for three years."),
        chat("c", "2026-08-03", "user: omar owns payments"),
    )
    assert set(store.db.execute("SELECT subject, predicate FROM facts")) == {
        ("Ines Duarte", "lives_in"),
        ("Ines Duarte", "role"),
        ("Omar Aziz", "tenure"),
        ("Omar Aziz", "works_on"),
    }


def test_clipped_and_mistyped_names_are_one_entity(store):
    lines = ["The Marchpane build is slow.", "We ship Marchpane weekly.", "is marchpnae down"]
    remember(store, *(chat(f"c{n}", f"2026-08-0{n + 1}", f"user: {line}") for n, line in enumerate(lines)))
    assert dict(store.db.execute("SELECT alias, name FROM entities")) == {
        "marchpane": "Marchpane",
        "marchpnae": "Marchpane",
    }


def test_a_saved_memory_is_about_the_owner(store):
    note = Message("m", "document", "", "User is a midwife at Riverside. Prefers short answers.", None, 0, "memory")
    remember(store, Conversation("chatgpt", "memories", "Memories", [note], kind="note"))
    assert set(store.db.execute("SELECT predicate, object FROM facts")) == {
        ("role", "midwife at Riverside"),
        ("prefers", "prefer short answers"),
    }


PIECES = "I|i'm a|my|Ann|Bo's|wife|manager|is|never|no|from|to|switched|Zed|on|May 5|tomorrow|$12|called|and|but|if"
PIECES += "|,|.|?|(|)|:|…|\n|ok do it|we should|我|是|小林|負責|以後|不|換成|，|。|5月3日|叫|店|\\|*|İ"


@settings(max_examples=12, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(st.sampled_from(PIECES.split("|")), min_size=1, max_size=14), min_size=30, max_size=30))
def test_any_jumble_of_cues_gives_well_formed_facts(store, lines):
    speakers = ("user", "Ann", "小林")
    chats = [chat(f"c{n}", "2026-04-01", f"{speakers[n % 3]}: {' '.join(line)}") for n, line in enumerate(lines)]
    remember(store, *chats)
    for subject, value, statement in store.db.execute("SELECT subject, object, statement FROM facts"):
        assert subject and value and statement
        assert "\n" not in statement and "|" not in statement
