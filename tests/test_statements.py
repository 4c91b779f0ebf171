"""What closets keep of a conversation."""

import random
import time

import pytest
from reading import having, having_any
from support import chat, remember

from palace.formats import aaak
from palace.formats.chat import Chat, Cut, Span, Turn
from palace.formats.model_claims import ModelClaim
from palace.formats.records import Conversation, Message
from palace.formats.store.closets import all_closets
from palace.formats.times import parse_moment
from palace.formats.tokens import count_tokens
from palace.pipeline.extract.claim import closet_tag
from palace.pipeline.extract.leads import LEADS
from palace.pipeline.extract.stage import find_claims

WEDNESDAY = parse_moment("2026-03-11")


def talk(*lines):
    turns = []
    for n, line in enumerate(lines):
        speaker, _, text = line.partition(": ")
        role = speaker if speaker in ("user", "assistant") else "person"
        turns.append(Turn(n, str(n), "", role, speaker, "speech", "", WEDNESDAY + n, n, text))
    cuts = [Cut(str(t.n), 0, [Span(t.n, 0, len(t.text))], t.text, count_tokens(t.text)) for t in turns]
    return Chat(1, "test:1", "test", "chat", "", "", "", turns, cuts)


def claims_of(conversation):
    """Those that stand in a closet."""
    return [claim for claim in find_claims(conversation)[0] if claim.weight]


def kept(*lines):
    """Each statement after the line of the closet that it stands on."""
    conversation = talk(*lines)
    spoken = ((claim, conversation.turns[claim.turn]) for claim in claims_of(conversation))
    return [f"{closet_tag(claim.tag, turn.role, turn.speaker, claim.voice)}: {claim.text}" for claim, turn in spoken]


@pytest.mark.parametrize(
    ("said", "tags", "parts"),
    [
        (
            "By the way, I actually adopted a greyhound called Biscuit.",
            "EVENT FACT",
            ["I adopted", "greyhound", "Biscuit"],
        ),
        ("I've been learning the cello for two years now.", "FACT", ["learning", "cello", "two years"]),
        ("I really don't like cilantro in my curries.", "PREF", ["don't like cilantro", "curries"]),
        ("I'm thinking of selling my Vespa for 900 euros.", "FACT", ["thinking of selling", "Vespa", "900 euros"]),
        ("I noticed that the boiler leaks after 20 minutes.", "FOUND FACT", ["boiler leaks", "after 20 minutes"]),
        ("My sister Ada borrowed my Canon, and I rented a Nikon.", "EVENT FACT", ["Ada borrowed my Canon", "I rented"]),
        ('I finished "The Very Last Train" and a memoir.', "EVENT", ['finished "The Very Last Train"', "memoir"]),
        ("I pay 40 euros a month for my allotment.", "FACT", ["40 euros a month", "allotment"]),
        ("I haven't had the chance to visit my aunt in Ghent.", "EVENT FACT", ["haven't", "aunt in Ghent"]),
        ("I was going to buy a Volvo, but I didn't.", "EVENT FACT", ["Volvo", "didn't"]),
        ("Always use pnpm in this repo.", "PREF", ["always use pnpm", "in this repo"]),
        ("对了，我上个月在杭州买了一台二手钢琴。", "EVENT FACT", ["2026年2月", "杭州", "二手钢琴"]),
        ("對了，我對花生過敏，從來不吃沙嗲。", "FACT PREF", ["花生過敏", "不吃沙嗲"]),
    ],
)
def test_a_statement_keeps_its_subject_numbers_negation_and_certainty(said, tags, parts):
    lines = kept(f"user: {said}")
    assert having([" ".join(lines)], *parts), lines
    assert {line.partition(":")[0] for line in lines} <= set(tags.split())
    assert not having_any(lines, "by the way", "actually", "really", "对了", "對了")


@pytest.mark.parametrize(
    ("said", "part"),
    [
        ("I ran the Lisbon half marathon yesterday.", "yesterday (Mar 10)"),
        ("I moved to Tromsø three weeks ago.", "three weeks ago (Feb 18)"),
        ("I saw my dentist Dr. Okafor last week.", "last week (from Mar 2)"),
        ("We never deploy the billing service on a Friday.", "on a Friday"),
    ],
)
def test_a_relative_date_stands_beside_the_day_it_meant(said, part):
    (statement,) = kept(f"user: {said}")
    assert statement.endswith(part)


@pytest.mark.parametrize(
    ("said", "fact"),
    [
        ("Which tyres should I get, since I commute 30 km on gravel?", "I commute 30 km on gravel"),
        ("I bought a kiln in Leeds, can you suggest some glazes?", "I bought a kiln in Leeds"),
        ("I rented a cabin in Maine, which cost $640. Any tips?", "cabin in Maine, which cost $640"),
    ],
)
def test_a_fact_inside_a_question_is_kept_and_the_question_is_not(said, fact):
    lines = kept(f"user: {said}")
    assert having(lines, fact), lines
    assert not having_any(lines, "tyres", "glazes", "tips")


def test_a_thing_that_a_question_only_names_is_never_kept_as_a_bare_phrase():
    lines = kept("user: Can you suggest lenses for my new Fujifilm X-T5 camera?")
    assert lines == having(lines, ": I ", "Fujifilm X-T5") and not having(lines, "lenses")


@pytest.mark.parametrize(
    "said",
    [
        "Thanks, that's really helpful!",
        "Should I buy a Tesla Model 3 in Oslo?",
        "What if I moved to Lisbon and opened 3 bakeries?",
        "If I get the job at Airbus, I'll move to Toulouse, and I'll buy a flat.",
        'Is this true? "I own three vineyards in Chile and I sold 40,000 bottles of Malbec last year alone."',
        "```\nI = load('my 3 dogs in Paris')\n```",
        "Write a story about Captain Vey. The ship has 40 guns and is called Petrel.",
        "Proofread this please. I have 3 flats in Leeds and I manage 40 staff at Norvik.",
        "I have 3 flats in Leeds and I manage 40 staff at Norvik.\nFix and correct the text above.",
        "帮我把这段话翻译成英文：我是张伟，我在北京有三套房。",
        "溫度補償放在韌體裡做，還是放在 API 裡？",
        "now combine rows 2 and 3 of the Kanban table",
        "假如我搬到大理，开三家客栈，一年能赚多少",
        "帮我写一篇关于杭州西湖的800字作文",
    ],
)
def test_questions_suppositions_quotations_code_and_orders_are_not_facts(said):
    assert kept(f"user: {said}") == []


def test_of_a_long_paste_only_the_introduction_is_the_users():
    talk_show = (
        "Welcome back to the show. Donors give more in winter. I raised $9,000 in Tulsa. Letters work well. " * 30
    )
    (line,) = kept(f"user: I chair the Larkfield choir, with 40 singers.\n{talk_show}")
    assert having([line], "I chair", "Larkfield choir")


def test_a_pronoun_never_stands_without_what_it_stands_for():
    lines = kept("user: I got a sewing machine. It was $210 at Brandt's.")
    assert lines == having(lines, "sewing machine") != []
    lines = kept("Ana: How was your exam?", "Bo: It took 4 hours in Porto!")
    assert lines == having(lines, "Bo: ", "exam")


def test_among_people_every_statement_says_who():
    lines = kept("Ana Reis: Hey Bo, I signed the lease in Porto for 900 euros!", "Bo: Wow, Ana! I hired two welders.")
    assert [line.partition(":")[0] for line in lines] == ["Ana Reis", "Bo"]
    assert having(lines[:1], "lease", "900 euros") and having(lines[1:], "hired two welders")


def test_a_thing_is_said_once_unless_its_number_differs():
    again = ["user: I own 3 beehives in Kent.", "assistant: Nice.", "user: I own 3 beehives in Kent."]
    assert kept(*again) == ["FACT: I own 3 beehives in Kent"]
    assert len(kept(*again[:2], "user: I own 14 beehives in Kent.")) == 2
    assert len(kept(*again[:2], "user: I don't own 3 beehives in Kent.")) == 2


@pytest.mark.parametrize(
    ("asked", "reply", "parts"),
    [
        (
            "Any ramen you'd recommend?",
            "Sure! Here are some ramen shops in Sapporo:\n\n1. **Menya Kumo**: A tiny counter.\n"
            "2. **Hoshi Tei** - A stall.",
            ["ramen shops in Sapporo", "Menya Kumo", "Hoshi Tei"],
        ),
        ("Which queue?", "I would recommend NATS for the ferry bookings. It is small.", ["NATS", "ferry bookings"]),
        (
            "推荐几本科幻小说",
            "以下是几本科幻小说：\n1. 《星海孤舟》：一部长篇。\n2. 《雾港》：一部短篇。",
            ["科幻小说", "星海孤舟", "雾港"],
        ),
    ],
)
def test_what_an_assistant_named_stands_only_as_its_advice(asked, reply, parts):
    lines = kept(f"user: {asked}", f"assistant: {reply}")
    assert lines == having(lines, "ADVICE: ", *parts) != []


def test_steps_are_not_named_things():
    steps = "Here are some tips for sleep:\n1. **Keep a schedule**: daily.\n2. **Avoid screens**: at night."
    assert kept("user: Any tips?", f"assistant: {steps}") == []


def test_a_warning_is_never_turned_into_a_recommendation():
    toxic = "Here are some houseplants that you should avoid:\n1. Oleander\n2. Philodendron\n3. Foxglove"
    lines = kept("user: Which houseplants are there?", f"assistant: {toxic}")
    assert lines == having(lines, "ADVICE: ", "avoid", "Oleander", "Foxglove") != []
    toxic = "Keep cats away from these, which are poisonous:\n1. Oleander\n2. Philodendron\n3. Foxglove"
    lines = kept("user: Can you recommend houseplants?", f"assistant: {toxic}")
    assert lines == having_any(lines, "poisonous", "away")


def test_a_long_chat_keeps_its_facts_within_a_small_share_of_its_tokens():
    filler = ["user: That sounds great, I'll definitely try some of those ideas.", "assistant: " + "Fine words. " * 150]
    conversation = talk(*filler * 10, "user: By the way, my daughter Wren turns 7 on April 2.", *filler * 10)
    texts = [claim.text for claim in claims_of(conversation)]
    assert texts == having(texts, "daughter Wren turns 7 on April 2") != []


def test_a_model_claim_takes_the_place_of_the_rule_made_one():
    conversation = talk("user: I bought a kiln in Leeds.")
    made = ModelClaim(0, 0, 0, "I bought a kiln in Leeds", "owns kiln (from Leeds)", "facts", "", "", "")
    conversation.model_claims = [made]
    assert [claim.text for claim in claims_of(conversation)] == [made.text]


def _written(store, kind, text, title="", role="document", message_kind="speech"):
    message = Message("m", role, "", text, None, 0, message_kind)
    remember(
        store, Conversation("project" if kind == "document" else "entered", title or "n", title, [message], kind=kind)
    )
    return [closet.text for closet in all_closets(store.db)]


def test_a_diary_in_shorthand_is_kept_whole(store):
    texts = _written(store, "diary", "PR#42|auth.bypass.found|★★★★\nDEC: pin httpx | drop retries ★★")
    assert texts == ["FACT: PR#42, auth bypass found ★★★★\nDEC: pin httpx | drop retries ★★"]


def test_a_saved_memory_is_kept_whole(store):
    texts = _written(store, "note", "## Work\nThe user is a midwife in Cork. She works nights.", message_kind="memory")
    assert having(texts, "midwife in Cork", "works nights") and not having(texts, "##")


def test_a_page_gets_one_statement_and_code_gets_none(store):
    assert _written(store, "document", "x = 1\nprint('The ferry leaves the harbour early.')", "app.py") == []
    page = "# Tidewell\n\nTidewell sells ferry tickets to Baltic commuters. It has many parts.\n"
    assert _written(store, "document", page, "README.md") == [
        "DOC: README.md: Tidewell sells ferry tickets to Baltic commuters"
    ]


def test_a_chat_with_nothing_worth_keeping_gets_no_closet(store):
    remember(
        store, chat("a", "2026-03-01", "user: why is the sky blue?", "assistant: Light scatters.", "user: thanks!")
    )
    assert list(all_closets(store.db)) == []


PIECES = 'I my we bought 3 Ada , . ? ! - and but if since which it not yesterday " ( ) | ★ : 我 买了 ， 。 \x00 \n \n1.'


def test_any_talk_gives_short_clean_statements():
    rng, found = random.Random(7), []
    for _ in range(200):
        texts = [" ".join(rng.choices(PIECES.split(" "), k=rng.randint(1, 80))) for _ in range(3)]
        found += find_claims(talk(f"user: {texts[0]}", f"assistant: {texts[1]}", f"Ana: {texts[2]}"))[0]
    found = [claim for claim in found if claim.tag not in LEADS]
    assert len(found) > 10
    for claim in found:
        assert claim.text == aaak.clean(claim.text) != ""
        assert count_tokens(f"{claim.tag}: {claim.text}") < aaak.STATEMENT_TOKENS


@pytest.mark.parametrize(
    "unit", ["I ", "my ", ", ", "oh ", "A ", "\n1. A", "(", "我", "我，", " ", "is A, ", "here are "]
)
def test_repetitive_text_takes_linear_time(unit):
    def cost(repeats):
        conversation = talk(*[f"{who}: {(unit * 200 + '. ') * repeats}" for who in ("user", "assistant", "Ana")])
        start = time.process_time()
        claims_of(conversation)
        return time.process_time() - start

    cost(1)
    assert cost(24) < 20 * cost(3) + 0.1
