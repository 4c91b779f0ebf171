"""Facts: what is found in a sentence or two, and what is not."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from reading import chats, having, having_any, known, stated
from support import chat, remember

from palace.formats.records import Conversation, Message, Owner


def facts(store, *turns):
    """The facts of one conversation."""
    remember(store, *chats(turns))
    return known(store)


@pytest.mark.parametrize(
    ("said", "triple"),
    [
        ("im a ward pharmacist at St Olave's so how do i word this", ("user", "role", "ward pharmacist at St Olave's")),
        ("My name is Ada and I live in Galway.", ("Ada", "lives_in", "Galway")),
        ("As a freelance illustrator I mostly do maps.", ("user", "role", "freelance illustrator")),
        ("Can you draft a note to my manager, Siobhan?", ("Siobhan", "role", "manager")),
        ("I report to Hannah.", ("Hannah", "role", "manager")),
        ("my sister Kate does the books", ("Kate", "relation", "sister")),
        ("btw we're on pnpm now, so update the CI script", ("user", "uses", "pnpm")),
        ("let's go back to npm instead of pnpm", ("user", "uses", "npm")),
        ("助理是小芸，她負責掛號跟美容。", ("小芸", "role", "助理")),
    ],
)
def test_an_exact_wording_gives_a_triple(store, said, triple):
    assert triple in [(fact.subject, fact.predicate, fact.object) for fact in facts(store, said)]


@pytest.mark.parametrize(
    ("said", "tags", "parts"),
    [
        ("im a ward pharmacist at St Olave's so how do i word this", "ME", ["ward pharmacist at St Olave's"]),
        ("Can you draft a note to my manager, Siobhan?", "TEAM", ["Siobhan", "manager"]),
        ("Please keep answers under 100 words.", "PREF", ["answers under 100 words"]),
        ("I don't work Fridays.", "PREF FACT", ["don't work Fridays"]),
        ("Our travel budget is $4,000.", "FACT", ["travel budget", "$4,000"]),
        ("My viva is on 3 December.", "NEXT", ["viva", "3", "Dec"]),
        ("我是小林，在上海开了一家面馆。", "ME", ["小林"]),
        ("我是小林，在上海开了一家面馆。", "ME FACT", ["上海", "面馆"]),
        ("以後回答請用繁體中文", "PREF", ["繁體中文"]),
        ("我女儿对花生过敏 晚饭做什么好", "FACT", ["女儿对花生过敏"]),
    ],
)
def test_a_plain_lasting_statement_reaches_its_line_without_the_request_around_it(store, said, tags, parts):
    remember(store, *chats(said))
    assert having(stated(store, *tags.split()), *parts), stated(store)
    assert not having_any(stated(store), "word this", "draft a note", "晚饭")


@pytest.mark.parametrize(
    ("said", "parts"),
    [
        ("The grant report is due tomorrow.", ["grant report", "Aug 4"]),
        ("Always print receipts.", ["always print receipts"]),
        ("I need to renew the van insurance.", ["need to renew", "van insurance"]),
        ("助理是小芸，她負責掛號跟美容。", ["小芸", "負責掛號跟美容"]),
        ("my sister Kate does the books", ["Kate", "does the books"]),
    ],
)
def test_a_lesser_statement_is_a_fact_that_can_be_looked_up(store, said, parts):
    texts = [fact.statement for fact in facts(store, said)]
    assert having(texts, *parts), texts


@pytest.mark.parametrize(
    "said",
    [
        "what if I quit and became a baker. I'd never work Mondays.",
        'Is this real? "I am a surgeon at Mayo and I never sleep. I have moved everything from Excel to Airtable."',
        "If we switched from Stripe to Adyen we would save a lot.",
        "Should I always use tabs?",
        "```\n# I am a backend engineer at Acme\n```",
        "Fix the failing test and add a dark mode toggle.",
        "假如我辞职去大理开民宿，以后再也不加班。",
    ],
)
def test_what_the_speaker_does_not_assert_is_no_fact(store, said):
    assert [fact.statement for fact in facts(store, said)] == []


@pytest.mark.parametrize(
    ("said", "negation"),
    [
        ("We are not switching from Stripe to Adyen.", "not switching"),
        ("Nothing that I send, by post or by hand, may arrive on Fridays.", "nothing"),
    ],
)
def test_what_is_denied_is_never_affirmed(store, said, negation):
    found = facts(store, said)
    assert [
        fact.statement for fact in found if fact.predicate == "uses" or not having([fact.statement], negation)
    ] == []


def test_a_tool_with_a_job_s_name_is_nobody_s_role(store):
    found = facts(store, "I'm using the storage manager to tidy up our company Website.")
    assert not [fact.statement for fact in found if fact.predicate in ("role", "works_at")]
    assert stated(store, "ME", "TEAM") == []


def test_a_decision_keeps_its_reason(store):
    remember(store, *chats("We decided to rent the kiln by the hour because the studio is too small."))
    assert having(stated(store, "DEC"), "rent the kiln by the hour", "studio is too small"), stated(store)


@pytest.mark.parametrize(
    ("turns", "decided"),
    [
        (("Omar: we should move the queue to SQS", "Nia: ok do it"), ["queue to SQS"]),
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
    values = [fact.object for fact in facts(store, *turns) if fact.predicate == "decided"]
    assert len(values) == len(decided) and values == having(values, *decided)


def test_the_owner_is_one_person_in_every_source(store):
    remember(
        store,
        Owner("Ines Duarte"),
        chat("a", "2026-08-01", "user: I live in Porto."),
        chat("b", "2026-08-02", "ines: I'm the backend lead here.", "Omar Aziz: I've been here for three years."),
        chat("c", "2026-08-03", "user: omar owns payments"),
    )
    found = {(fact.subject, fact.predicate) for fact in known(store)}
    assert {("Ines Duarte", "lives_in"), ("Ines Duarte", "role")} <= found
    assert {subject for subject, _ in found} == {"Ines Duarte", "Omar Aziz"}
    assert not having_any(stated(store, "ME"), "three years", "payments")
    assert {("Omar Aziz", "tenure"), ("Omar Aziz", "works_on")} <= found


def test_a_mistyped_name_is_no_second_entity(store):
    lines = ["The Marchpane build is slow.", "We ship Marchpane weekly.", "is marchpnae down"]
    remember(store, *(chat(f"c{n}", f"2026-08-0{n + 1}", f"user: {line}") for n, line in enumerate(lines)))
    assert set(store.db.execute("SELECT name FROM entities")) == {("Marchpane",)}


def test_a_saved_memory_is_about_the_owner(store):
    note = Message("m", "document", "", "User is a midwife at Riverside. Prefers short answers.", None, 0, "memory")
    remember(store, Conversation("chatgpt", "memories", "Memories", [note], kind="note"))
    assert having(stated(store, "ME"), "midwife at Riverside"), stated(store)
    assert having(stated(store, "PREF"), "short answers"), stated(store)


PIECES = "I|i'm a|my|Ann|Bo's|wife|manager|is|never|no|from|to|switched|Zed|on|May 5|tomorrow|$12|called|and|but|if"
PIECES += "|,|.|?|(|)|:|…|\n|ok do it|we should|我|是|小林|負責|以後|不|換成|，|。|5月3日|叫|店|\\|*|İ"


@settings(max_examples=12, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.lists(st.sampled_from(PIECES.split("|")), min_size=1, max_size=14), min_size=30, max_size=30))
def test_any_jumble_of_cues_gives_well_formed_facts(store, lines):
    speakers = ("user", "Ann", "小林")
    said = [chat(f"c{n}", "2026-04-01", f"{speakers[n % 3]}: {' '.join(line)}") for n, line in enumerate(lines)]
    remember(store, *said)
    for subject, value, statement in store.db.execute("SELECT subject, object, statement FROM facts"):
        assert subject and value and statement
        assert "\n" not in statement and "|" not in statement
