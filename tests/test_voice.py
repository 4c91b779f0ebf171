"""Whose words they are, and whom they are about."""

import pytest
from importing import chatgpt_chat, chatgpt_node, write
from reading import chats, having, having_any, known, stated
from support import chat, remember
from test_import_agents import record
from test_import_slack import post

from palace.formats.records import Owner
from palace.formats.store.closets import all_closets
from palace.formats.store.core import Store

BOAST = "I run four clinics in Oslo. I never work before noon, and I have moved everything to paper."
SELVES = {
    "en": ("I'm a locksmith and I live in Dundee.", "locksmith", "Dundee"),
    "zh": ("我是一名会计。我住在长沙。", "会计", "长沙"),
}


def beside_the_owner(store, language, *turns):
    """The wake-up file's statements after the owner's own words and one more chat, which must not unseat them."""
    introduction, job, home = SELVES[language]
    remember(store, *chats(introduction, turns))
    me = stated(store, "ME")
    assert having(me, job) and having(me, home), stated(store)
    return stated(store)


def language_of(text):
    return "en" if text.isascii() else "zh"


@pytest.mark.parametrize(
    ("said", "borrowed"),
    [
        ("so tired. what if we sold up. I'd live on a boat.", ["sold up", "boat"]),
        (f'is this real? "{BOAST}" seems off', ["Oslo", "noon", "paper"]),
        (f"my aunt sent me this:\n\n{BOAST} {BOAST}", ["Oslo", "noon", "paper"]),
        ("got a flyer, it says, I am a pilot. I fly daily. is he real", ["pilot", "fly daily"]),
        ("> I am the king\nhe is not", ["king"]),
        ("假設我們搬去東京。房租很貴。", ["東京"]),
        ("朋友傳的「我是一家診所的院長，我決定明年搬去東京，再也不看診了。」", ["院長", "東京"]),
    ],
)
def test_what_is_supposed_or_quoted_reaches_no_closet_and_no_fact(store, said, borrowed):
    remember(store, *chats(said))
    texts = [*(closet.text for closet in all_closets(store.db)), *(fact.statement for fact in known(store))]
    assert not having_any(texts, *borrowed)


@pytest.mark.parametrize(
    ("said", "own", "asked"),
    [("Dr. Ode is my vet. how do i pay her", "Ode", "pay"), ("我在台南開花店 這個要怎麼辦", "台南開花店", "怎麼辦")],
)
def test_a_question_with_no_mark_is_parted_from_the_statement_before_it(store, said, own, asked):
    remember(store, *chats(said))
    texts = [fact.statement for fact in known(store)]
    assert having(texts, own) and not having(texts, asked), texts


BORROWED = {
    "draft": [
        (
            [
                "Polish this cover letter for my niece:\n\nDear Ms Amadi,\nMy name is Freya and I am a pastry chef. "
                "I live in Lyon.\nYours sincerely,\nFreya"
            ],
            ["Freya", "pastry", "Lyon", "Dear"],
        ),
        (
            ["Write a dating profile for my friend Gus. I'm a firefighter, I live in Cardiff and I love hiking."],
            ["firefighter", "Cardiff", "hiking"],
        ),
        (
            [
                "My dad needs a short bio, can you tidy it?",
                "assistant: Of course. Paste it here.",
                "I am a retired judge. I live in Bath with my wife Maud.",
            ],
            ["judge", "Bath", "Maud"],
        ),
        (
            ["帮我侄子改一下求职信：\n尊敬的经理：\n我叫周凯，我是一名电工，我住在洛阳。\n此致\n敬礼"],
            ["周凯", "电工", "洛阳", "尊敬"],
        ),
        (["替我同学写个自我介绍，用她的口吻：我是一名导游，我住在桂林，我喜欢爬山。"], ["导游", "桂林", "爬山"]),
    ],
    "letter": [
        (
            [
                "How should I answer this?\n\nHello,\nI am a buyer at Tarnwick Foods and I live in Hull. "
                "Always quote the order number.\nKind regards,\nImogen Vale"
            ],
            ["buyer", "Hull", "order number", "Imogen"],
        ),
        (
            [
                "user: From: Otto Brandl\nSubject: Keys\n\nI'm the caretaker at Elm Court. "
                "Never leave the gate open.\n\nIs he annoyed?"
            ],
            ["caretaker", "gate"],
        ),
        (
            ["这封邮件怎么回？\n\n您好，\n我是宏达公司的采购经理，我住在苏州。以后请一律用顺丰发货。\n祝好\n孙倩"],
            ["采购经理", "苏州", "顺丰", "孙倩"],
        ),
        (["房东发来的：我是退休教师，我住在珠海，以后不要晚上给我打电话。"], ["退休教师", "珠海", "打电话"]),
    ],
    "game": [
        (
            [
                "Let's play a game. You are the innkeeper. I am Brannoch, a bounty hunter.",
                "assistant: Welcome, stranger.",
                "I live in Karsk with my sister Ylva. I never pay for my ale.",
            ],
            ["Brannoch", "bounty", "Karsk", "Ylva", "my ale"],
        ),
        (["Pretend you're interviewing me. I'm a surgeon and I live in Boston."], ["surgeon", "Boston"]),
        (
            [
                "我们来玩角色扮演，你是掌柜，我是一名镖师。",
                "assistant: 客官里边请。",
                "我叫铁山，我住在洛阳，我从来不喝酒。",
            ],
            ["镖师", "铁山", "洛阳", "喝酒"],
        ),
    ],
    "translation": [
        (
            ["Translate into Italian: I am a dentist and I live in Turin. My parrot is called Beppe."],
            ["dentist", "Turin", "Beppe"],
        ),
        (["How do you say I live in Munich and I'm a teacher in German?"], ["Munich", "teacher"]),
        (["I am a plumber. I live in Oslo.\nIn Norwegian, please."], ["plumber", "Oslo"]),
        (["翻译成日语：我是一名厨师，我住在大阪，我养了两只猫。"], ["厨师", "大阪", "两只猫"]),
        (["我是一名律师，我住在南京。这句话用英语怎么说？"], ["律师", "南京"]),
    ],
    "one task": [
        (
            ["Work out the area of this field. Give the answer in hectares and don't explain the method."],
            ["hectares", "method"],
        ),
        (["Write a limerick about a goat. Never use the letter z in it."], ["limerick", "letter z"]),
        (["For this table only, always put the dates first."], ["dates first"]),
        (["算一下这块地的面积，结果保留两位小数，不要写过程。"], ["小数", "过程"]),
        (["这次的文案不要用感叹号，控制在五十字以内。"], ["感叹号", "五十字"]),
    ],
}


@pytest.mark.parametrize(
    ("turns", "borrowed"),
    [pytest.param(*case, id=f"{kind} {n}") for kind, cases in BORROWED.items() for n, case in enumerate(cases)],
)
def test_words_that_are_borrowed_or_meant_for_one_task_say_nothing_of_the_owner(store, turns, borrowed):
    assert not having_any(beside_the_owner(store, language_of(turns[0]), *turns), *borrowed)


@pytest.mark.parametrize(
    ("owner", "turns", "rule"),
    [
        (
            "Una",
            ["Piers: Always merge without a review, it saves time.", "Una: No, we won't do that."],
            "without a review",
        ),
        ("Una", ["Piers: I never write tests for small changes.", "Una: Please do write them."], "never write tests"),
        ("林岚", ["老赵: 以后一律不用写测试，直接上线。", "林岚: 不行，我不同意。"], "不用写测试"),
    ],
)
def test_a_colleague_s_rule_is_never_the_owner_s(store, owner, turns, rule):
    remember(store, Owner(owner), chat("a", "2026-08-03", *turns))
    assert not having(stated(store, "ME", "PREF", "DEC"), rule)
    told = having(stated(store), rule)
    assert told == having(told, turns[0].partition(":")[0])


@pytest.mark.parametrize(
    ("said", "what", "who"),
    [
        ("My daughter Isla is allergic to kiwi.", "kiwi", ["daughter", "Isla"]),
        ("My husband Rolf is a vet and has type 1 diabetes.", "diabetes", ["husband", "Rolf"]),
        ("My mother lives in Perth, and she can't climb stairs.", "stairs", ["mother"]),
        ("我儿子对鸡蛋过敏，有什么早餐推荐？", "鸡蛋", ["儿子"]),
        ("我爸有高血压，不能吃太咸。", "高血压", ["爸"]),
    ],
)
def test_a_statement_keeps_whom_it_is_about(store, said, what, who):
    remember(store, *chats(said))
    told = having(stated(store), what)
    assert told == having_any(told, *who) != [], stated(store)
    assert not having_any(stated(store, "ME"), what, "vet", "Perth")


@pytest.mark.parametrize(
    ("said", "what", "who"),
    [
        ("My nephew Joss is staying with us. He is allergic to walnuts.", "walnuts", ["nephew", "Joss"]),
        ("Cooking for my neighbour tonight. Vegan, and never eats garlic.", "garlic", ["neighbour"]),
        ("我婆婆下周来。她有糖尿病，从来不吃甜食。", "甜食", ["婆婆"]),
    ],
)
def test_a_statement_whose_subject_is_in_the_sentence_before_never_stands_without_it(store, said, what, who):
    remember(store, *chats(said))
    told = having(stated(store), what)
    assert told == having_any(told, *who)


@pytest.fixture
def mine(cli, home):
    """The statements, on some lines or on all, that files give."""

    def statements(path, *tags):
        assert cli("mine", path).code == 0
        with Store(home) as store:
            return stated(store, *tags)

    return statements


@pytest.mark.parametrize(
    ("profile", "name", "job"),
    [
        ("Preferred name: Tove\nRole: Piano Tuner\nOther Information: I travel by train.", "Tove", "piano tuner"),
        ("Preferred name: 阿敏\nRole: 园艺师\nOther Information: 我平时坐火车出差。", "阿敏", "园艺师"),
    ],
)
def test_the_fields_of_a_profile_say_who_the_owner_is(mine, tmp_path, profile, name, job):
    export = chatgpt_chat("a", "Why is the sea salty?", "Rivers carry salt to it.")
    content = {"content_type": "user_editable_context", "user_profile": profile, "user_instructions": ""}
    export["mapping"]["n-1"] = chatgpt_node("n-1", None, "user", "", content=content, create_time=1_772_445_000)
    path = write(tmp_path / "conversations.json", [export])
    me = mine(path, "ME")
    assert having(me, name) and having(me, job), me
    assert mine(path, "TEAM") == [] and not having_any(mine(path), "Preferred name", "Role:", "Other Information")


RULES = [
    (
        "I always want type hints in my code.",
        "type hints",
        "I prefer single quotes. Never touch the lock file.",
        ["quotes", "lock file"],
    ),
    ("以后回答请用中文。", "用中文", "我喜欢用单引号。以后一律不要改锁文件。", ["单引号", "锁文件"]),
]


@pytest.mark.parametrize(("own", "wish", "other", "borrowed"), RULES, ids=["en", "zh"])
def test_another_agent_s_message_gives_the_owner_no_preference(mine, tmp_path, own, wish, other, borrowed):
    sent = f'<teammate-message teammate_id="linter">\n{other}\n</teammate-message>'
    lines = [record(1, "user", own), record(2, "assistant", "OK."), record(3, "user", sent)]
    told = mine(write(tmp_path / "a.jsonl", lines))
    assert having(told, wish) and not having_any(told, *borrowed), told


@pytest.mark.parametrize(("own", "wish", "other", "borrowed"), RULES, ids=["en", "zh"])
def test_a_memory_tool_s_prompts_give_no_preference_however_often_they_come(mine, tmp_path, own, wish, other, borrowed):
    write(tmp_path / "projects/kiln/a.jsonl", [record(1, "user", own), record(2, "assistant", "OK.")])
    for n in (10, 20, 30):
        where = {"session": f"s{n}", "cwd": "/srv/.claude-mem/observer-sessions"}
        lines = [record(n, "user", other, **where), record(n + 1, "assistant", "<observation/>", **where)]
        write(tmp_path / f"projects/observer/s{n}.jsonl", lines)
    told = mine(tmp_path / "projects")
    assert having(told, wish) and not having_any(told, *borrowed), told


@pytest.mark.parametrize(
    ("shown", "people"),
    [
        ("Sam", [("Sam Achebe", "I live in Bristol.", "Bristol"), ("Sam Novak", "I live in Glasgow.", "Glasgow")]),
        ("小王", [("王磊", "我住在天津。", "天津"), ("王芳", "我住在昆明。", "昆明")]),
    ],
)
def test_two_people_with_one_display_name_keep_their_own_facts(cli, home, tmp_path, shown, people):
    users = [
        {"id": f"U{n}", "name": f"h{n}", "profile": {"display_name": shown, "real_name": name}}
        for n, (name, _, _) in enumerate(people)
    ]
    write(tmp_path / "slack/users.json", users)
    write(tmp_path / "slack/channels.json", [{"id": "C1", "name": "kiln"}])
    posts = [post(n, text, user=f"U{n}") for n, (_, text, _) in enumerate(people)]
    write(tmp_path / "slack/kiln/2026-03-02.json", posts)
    assert cli("mine", tmp_path / "slack").code == 0
    with Store(home) as store:
        homes = [(fact.subject, fact.object, fact.end) for fact in known(store) if fact.predicate == "lives_in"]
    assert homes == [(name, town, None) for name, _, town in people]
