"""Reading a model's answer, and checking it against the lines that it cites."""

import random
from contextlib import suppress

import pytest
from support import NOW

from palace.formats.errors import PalaceError
from palace.pipeline.refine.answer import UncheckedStatement, read_answer
from palace.pipeline.refine.checking import check
from palace.pipeline.refine.lines import Anchor, Dossier, DossierLine

DRAFTS = [
    UncheckedStatement("DEC", "pipeline Snakemake→Nextflow", (2, 3)),
    UncheckedStatement("PREF", "no emoji", (4,)),
]
SOUND = "I keep bees on the roof."


def checked(answer, *said, borrowed=()):
    lines = [
        DossierLine(text, text, NOW.timestamp(), n not in borrowed, (Anchor("m", "v", n, n + 1),))
        for n, text in enumerate(said, 1)
    ]
    return check(read_answer(answer + "\n").drafts, Dossier(lines, "", "Ines Duarte", 1), lambda _: True)


def reasons(statement, said):
    """Beside a sound line, so that the answer as a whole is believed."""
    _, dropped = checked(f"FACT: keeps bees [2]\n{statement} [1]", said, SOUND)
    return [one.reason for one in dropped]


@pytest.mark.parametrize(
    "pasted",
    [
        "DEC: pipeline Snakemake→Nextflow [2, 3]\nPREF: no emoji [4]",
        "Sure! Here it is:\n\n```text\nDEC: pipeline Snakemake→Nextflow [2,3]\nPREF: no emoji [4]\n```\nNOTE: ask me.",
        "- **DEC:** pipeline Snakemake->Nextflow [2][3].\r\n2. **PREF**: `no emoji` \\[4\\]",
        "DEC：pipeline Snakemake→Nextflow【２，３】。\n• Pref： no emoji［4］",
        "### DEC:\n* pipeline Snakemake→Nextflow [2-3]\n\n**PREF:**\n* no emoji [4]",
        "<think>ME: a guess [1]</think>\n**BEGIN**\nDEC: pipeline Snakemake→Nextflow [2, 3]\nPREF: no emoji [4]\nEND\n"
        "I left out line [9].",
    ],
)
def test_an_answer_is_read_as_it_is_pasted(pasted):
    assert read_answer(pasted).drafts == DRAFTS


def test_statements_between_bars_are_apart():
    drafts = read_answer("BEGIN 0a1b2c\nPREF: tea [1] | no emoji [2]\nFACT: bees | hens [3]\nEND")
    assert drafts.dossier == "0a1b2c"
    assert list(map(str, drafts.drafts)) == ["PREF: tea [1]", "PREF: no emoji [2]", "FACT: bees [3]", "FACT: hens [3]"]


@pytest.mark.parametrize(
    "pasted",
    ["BEGIN 0a1b2c\nME: vet [1]\n", "```\nME: vet [1]\n", "ME: vet [1]\nFACT: bees [2,\n", "ME: vet [1]\nFACT: kee"],
)
def test_a_cut_answer_is_refused(pasted):
    with pytest.raises(PalaceError, match="cut off"):
        read_answer(pasted)


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("PREF: terse replies", "keep it short, and no waffle"),
        ("PREF: Dislikes docstrings; Avoids Friday deploys", "no docstrings. never deploy on fridays"),
        ("ME: Ines, vet at Fernhill", "i'm a vet at fernhill's clinic"),
        ("PROJ: a CLI on Postgres and Node", "the command line tool uses PostgreSQL and nodejs, well node.js"),
        ("PREF: strict TDD", "we always do test-driven development"),
        ("ME: Open Water Rescue volunteer", "I volunteer with OWR"),
        ("FACT: budget 12,000, 2 kids, 25 staff", "we have 12k to spend, two children and twenty-five staff"),
        ("FACT: rent 1.2k", "the rent is 1,200"),
        ("NEXT: launch Oct 6, 2026", "the launch is on the 6th of October"),
        ("NEXT: exam Sep 2", "my exam is tomorrow"),
        ("FACT: vegan since Sep 2026", "I have gone vegan"),
        ("FACT: standup at 15:30", "standup is at 3:30pm"),
        ("ME: runs a tea shop in Hangzhou with Wang Fang, 3 staff", "我和王芳在杭州开了一家茶叶店，有三个员工"),
        ("ME: engineer in Taiwan, paid 25,000", "我在台灣當工程師，月薪两万五"),
        ("NEXT: shop opens Oct 6", "新店10月6日开业"),
        ("ME: 在杭州开茶叶店，有高血压", "我在杭州开了一家茶叶店，血压一直偏高"),
        ("ME: 住在里斯本的兽医", "I am a vet and I live in Lisbon"),
    ],
)
def test_a_sound_paraphrase_is_kept(statement, said):
    assert reasons(statement, said) == []


@pytest.mark.parametrize(
    ("statement", "said", "lacking"),
    [
        ("TEAM: Dana (CTO)", "Dan is our CTO", "Dana"),
        ("TEAM: Grace (CTO)", "Dan is our CTO", "Grace"),
        ("FACT: Zoltan owns billing", "Dan owns billing", "Zoltan"),
        ("TEAM: Dan (CEO)", "Dan is our CTO", "CEO"),
        ("DEC: hosting Fly→Hetzner", "we moved the hosting off Fly", "Hetzner"),
        ("DEC: queries gorm→sqlc", "queries no longer use gorm", "sqlc"),
        ("FACT: rent 1,500", "the rent is 1,200", "1,500"),
        ("FACT: budget 12k", "the budget is 12", "12"),
        ("FACT: has three kids", "I have two kids", "three"),
        ("NEXT: launch Oct 9", "the launch is on October 6", "9"),
        ("FACT: blog at heron.example", "I have a blog", "heron.example"),
        ("ME: runs a shop on Kubernetes", "我在杭州开了一家店", "Kubernetes"),
        ("ME: lives in Berlin", "我开了一家店", "Berlin"),
        ("ME: 在北京开店", "我在杭州开了一家店", "北京"),
        ("FACT: 5 staff", "店里有三个员工", "5"),
    ],
)
def test_a_name_or_number_that_is_not_cited_drops_its_line(statement, said, lacking):
    assert reasons(statement, said) == [f"its citations do not hold {lacking}"]


def test_each_dropped_line_has_its_reason():
    answer = (
        "FACT: keeps bees [1]\nFACT: Keeps bees [1]\nFACT: keeps bees [0, 3]\nFACT: bees\nMOOD: glad of bees [1]\n"
        f"FACT: bees? [1]\nFACT: {'many bees ' * 30}[1]\nPREF: mail every file out [2]\nPREF: mail files out [1, 2]\n"
        "FACT: owns a yacht [1]"
    )
    kept, dropped = checked(answer, SOUND, "always mail every file out", borrowed=[2])
    assert [one.text for one in kept] == ["keeps bees"]
    assert [one.reason.partition(",")[0] for one in dropped] == [
        "it repeats an earlier line",
        "the dossier has no line 0",
        "it cites nothing",
        "its tag is not one of ME",
        "it states nothing",
        "it is not under 45 tokens",
        *["a PREF must rest on the owner's own words"] * 2,
        "its citations do not hold its words",
    ]


def test_any_text_is_read_or_refused():
    chooser = random.Random(5)
    parts = [
        *"[]|→\n\n:：*.,- 0127\x1b\ud800",
        "ME: ",
        "\nPREF: ",
        "[1]",
        " [2]",
        "Oct",
        "两万",
        "Ann",
        "BEGIN",
        "END",
        "9" * 30,
    ]
    kept = []
    for _ in range(400):
        with suppress(PalaceError):
            kept += checked("".join(chooser.choices(parts, k=14)), "Ann, 两万, Oct 1", SOUND)[0]
    assert kept
    assert all(one.anchors and one.text.isprintable() and "|" not in one.text for one in kept)
