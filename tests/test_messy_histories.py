"""People paste the wake-up file unread, so no fragment and nobody else's words may reach it."""

import json
import re
from datetime import timedelta

import pytest
from reading import chats, having_any, stated
from support import ROOT, chat, remember

from palace.formats.records import Owner
from palace.formats.store.core import Store

NOT_THEIRS = {
    "nurse": [
        *("transporter", "radiology", "twins", "veteran", "Ann Arbor", "knight", "moon", "9 dogs", "Sedona"),
        *("greyhound", "raw food", "migraines", "interpreter", "rhyme", "florida", "40 million", "maid of honor"),
        *("chemo", "31 years", "Arizona", "handle snow", "brother", "brownies"),
    ],
    "backend": [
        *("CTO of", "Austin", "Elixir", "wife", "microservice", "staff eng", "team of 30", "rabbit", "netball"),
        *(
            "Leipzig",
            "lisbon",
            "200k",
            "dental",
            "Windows",
            "40 servers",
            "SAML",
            "verbose",
            "output only",
            "hint only",
        ),
    ],
    "shop-zh": [
        *("民宿", "大理", "怀孕", "宇航员", "火星", "货车", "闺女", "62岁", "糖尿病", "胰岛素", "Nanjing", "bakery"),
        *("连锁酒店", "五百万", "客栈", "24岁", "机电", "无锡", "篮球", "棉过敏", "多加点表情", "只给公式"),
    ],
}
"""Words that each history has only in pastes, drafts for others, games, suppositions and orders for one task."""

FRAGMENTS = {
    "opens in the middle": r"^(?:and|but|or|so|because|which|that|than|of|to)\b|^(?:但是|所以|而且|然后|因为|的)",
    "has lost its subject": r"^(?:it|its|it's|he|she|they|this|these|those|is|are|was|has)\b|^[他她它]",
    "breaks off": r"\b(?:a|an|the|and|but|or|of|to|with|for|my|our|because|if|is)$|(?:因为|但是|如果|和|[,，:：…])$",
    "asks": r"[?？]|\b(?:how do i|can you|what else)\b|怎么|咋|吗$|什么好",
    "orders a piece of work": r"^(?:write|draft|fix|translate|summari[sz]e|email to)\b|^(?:帮我|写个|翻译)",
    "is machine text": r"https?://|\w/\w+/\w|[{}<>=]|\b\w*(?:Error|Exception)\b|\(re ",
    "leaves a bracket or a quotation open": r'\([^)]*$|^[^(]*\)|“[^”]*$|^[^“]*”|^[^"]*"[^"]*$',
}


def faults(statements):
    return [(text, fault) for text in statements for fault, sign in FRAGMENTS.items() if re.search(sign, text, re.I)]


@pytest.mark.parametrize(
    "text",
    [
        "which cost $640",
        "he is allergic to walnuts",
        "I moved the bookings to",
        "我女儿对花生过敏 晚饭做什么好",
        "write a toast for my sister",
        "config is in /srv/app/etc",
        "I use Anki (mostly",
    ],
)
def test_a_fragment_is_known_for_one(text):
    assert faults([text])


@pytest.fixture(scope="module", params=NOT_THEIRS)
def history(request, tmp_path_factory):
    """Its name, and all that its file said at any of four times, since a wrong statement may later expire."""
    story = json.loads((ROOT / f"benchmarks/messy/{request.param}.json").read_text(encoding="utf-8"))
    said = [
        chat(f"c{n}", item["date"][:10], *(f"{who}: {text}" for who, text in item["messages"]), title=item["title"])
        for n, item in enumerate(story["conversations"])
    ]
    folder, told = tmp_path_factory.mktemp("palace"), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PALACE_MODEL", "none")
        for start in range(0, len(said), 10):
            batch = said[start : start + 10]
            now = batch[-1].messages[0].time + timedelta(days=1)
            with Store(folder, now, create=True) as store:
                remember(store, *([Owner(story["owner"])] if story["owner"] else []), *batch)
                told += stated(store)
    assert set(told) - {story["owner"]}, "an empty file would pass everything"
    return request.param, list(dict.fromkeys(told))


def test_nobody_else_s_words_reach_the_file(history):
    name, told = history
    assert having_any(told, *NOT_THEIRS[name]) == []


def test_no_fragment_reaches_the_file(history):
    assert faults(history[1]) == []


CLUTTER = {
    "en": (
        "I'm a beekeeper and I live in Ludlow.",
        "Ludlow",
        [
            "TypeError: cannot read properties of undefined\n    at render (/srv/shop/cart.js:41)\nwhy",
            "my snippet is returning a value of 0 and the loop never ends",
            "Run it as the Windows administrator, then open the Route pilot settings",
            "make this punchier: Never before have so many gardeners trusted one hose. We always deliver on time.",
            "A train leaves Derby at 9. I am 40 km away and I walk at 5 km an hour. When do we meet?",
            "what does this lyric mean\nI was born in Memphis, I never had a home, my brother Cal is gone",
            'found this review, is it fake? "I\'m a chef in Naples and I have used this pan daily for nine years."',
            "see https://example.com/docs/setup, it is the one we always use for",
            (
                "which is cheaper, glass or plastic jars",
                "assistant: I always use glass. I live by that.",
                "ok and lids",
            ),
        ],
        [
            "cart.js",
            "snippet",
            "Windows",
            "pilot",
            "gardeners",
            "deliver",
            "40 km",
            "Memphis",
            "Cal ",
            "Naples",
            "glass",
        ],
    ),
    "zh": (
        "我是一名兽医。我住在宁波。",
        "宁波",
        [
            "报错了 KeyError: 'name' 咋回事",
            "这段代码一直返回0，循环也停不下来",
            "润色一下这句广告：我们从来不用添加剂，我们每天凌晨四点开工。",
            "应用题：我有12个苹果，我哥哥比我多5个，一共几个",
            "这句歌词啥意思\n我来自草原，我从来没有家，我的姐姐在远方",
            "网上看到的，靠谱吗：“我是营养师，我住在三亚，我十年来从不吃晚饭，身体特别好。”",
            ("玻璃瓶和塑料瓶哪个便宜", "assistant: 我一直用玻璃瓶。", "那盖子呢"),
        ],
        ["KeyError", "循环", "添加剂", "凌晨", "苹果", "哥哥", "草原", "姐姐", "营养师", "三亚", "玻璃瓶"],
    ),
}


@pytest.mark.parametrize(("introduction", "town", "clutter", "words"), CLUTTER.values(), ids=CLUTTER)
def test_everyday_clutter_adds_nothing_to_the_file(store, introduction, town, clutter, words):
    remember(store, *chats(introduction, *clutter))
    told = stated(store)
    assert having_any(told, *words) == [] and faults(told) == []
    assert having_any(stated(store, "ME"), town)
