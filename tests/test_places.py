"""Filing with no set-up, and what `--wing` and palace.toml change."""

import random

import pytest
from support import NOW, chat, remember, write_claude_export

from palace.formats.cues import load_cues
from palace.formats.places import tidy_path
from palace.formats.records import Owner
from palace.formats.store.core import Store
from palace.pipeline.mine import derive, rebuild
from palace.pipeline.split.lexicon import lexicon


def asked(title, text, day=1, **fields):
    return chat(title, f"2026-03-{day:02}", f"user: {text}", "assistant: Noted.", title=title, **fields)


def posted(key, channel, *turns):
    return chat(f"{channel}/thread-{key}", "2026-03-05", *turns, title=f"#{channel}", group=channel)


def places(store):
    query = "SELECT c.id, wing || '/' || room FROM drawers JOIN conversations c ON c.n = conversation ORDER BY position"
    return {key.partition(":")[2]: place for key, place in store.db.execute(query)}


def side_project():
    return [
        asked("Offline tiles", "My side project Kestrel is a Flutter app. How do I cache gpx waypoints offline?", 1),
        asked("Sign in", "Kestrel needs oauth login before people upload gpx waypoints", 2),
        asked("Battery", "recording gpx waypoints in flutter drains the battery", 3),
        asked("Widgets", "what is the difference between flutter and kotlin", 4),
        asked("Dinner", "a quick chickpea curry recipe for tonight", 5),
    ]


def team():
    return [
        Owner("Ada Quill"),
        asked("Rota", "I run a pottery school called Kiln Yard. Make a staff rota for glazing evenings with Bo"),
        posted(1, "general", "Ada: the glazing evenings need two more invoices", "Bo: sending the invoice now"),
        posted(2, "summer-camp", "Bo: eleven children have signed up", "Ada: wonderful"),
        posted(3, "invoices", "Bo: March is paid", "Ada: good"),
        posted(4, "DM Ada, Bo", "Bo: my puppy chewed the leash again", "Ada: dogs!"),
    ]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("Can I take ibuprofen with this antibiotic?", "health/medication"),
        ("My mum has a fever and her doctor is away", "family/parents"),
        ("Plan an itinerary for a trip to Peru", "travel/trips"),
        ("Kafka or SQS for a job queue?", "coding/infra/queue"),
        ("帮我规划一下去成都旅游的行程", "旅行/行程"),
        ("這個資料庫的索引要怎麼設計", "程式設計/資料庫"),
        ("Who goes there?", "misc/misc"),
    ],
)
def test_a_chat_goes_to_its_area_of_life_in_its_own_language(store, text, place):
    remember(store, asked("", text))
    assert places(store) == {"": place}


@pytest.mark.parametrize(
    ("title", "text", "place"),
    [
        ("Weighing it up", "They want an answer by Friday, and my daughter has only just settled here", "misc/misc"),
        ("Overnight run", "cron the reindex, but not while I fetch my daughter", "misc/misc"),
        ("Job offer", "They want an answer by Friday, and my daughter has only just settled here", "work/career"),
        ("Secret Santa", "He likes hiking. Something under 20?", "social/gifts"),
        ("", "the mortgage and the sourdough", "misc/misc"),
        ("", "git rebase, pytest, docker, postgres schema, oauth, eslint, bash and kafka", "coding/general"),
    ],
)
def test_filing_goes_no_further_than_it_is_sure(store, title, text, place):
    remember(store, asked(title, text))
    assert places(store) == {title: place}


def test_a_tool_that_one_channel_keeps_naming_is_no_project(store):
    work = ("oauth login", "Stripe invoices", "Postgres schema", "Jenkins deploy", "pytest unit tests")
    remember(store, *(posted(n, "atlas", f"Bo: I put our {job} in Zorbase") for n, job in enumerate(work)))
    assert set(places(store).values()) == {"work/atlas"}


def test_a_recurring_word_that_no_chat_uses_as_a_name_is_no_project(store):
    others = [asked(f"Sum {n}", f"what is {n} and {n}") for n in range(200)]
    remember(store, *others, *(asked(f"old parchment {n}", "how was parchment made?") for n in range(4)))
    assert not any(place.startswith("parchment/") for place in places(store).values())


def test_a_project_draws_in_related_chats_but_not_those_that_only_share_its_tools(store):
    remember(store, *side_project())
    found = places(store)
    assert found["Sign in"] == "kestrel/auth"
    assert found["Battery"].startswith("kestrel/")
    assert (found["Widgets"], found["Dinner"]) == ("coding/mobile", "food/cooking")


def test_a_name_that_spans_many_kinds_of_work_is_a_project_and_a_tool_is_not(store):
    work = ("our oauth login", "our Stripe invoices", "our Postgres schema", "our Jenkins deploy")
    tool = [asked(f"t{n}", f"we keep our Postgres schema {n} in Zorbase") for n in range(4)]
    remember(store, *(asked(f"w{n}", f"What should change in Tallowby for {x}?") for n, x in enumerate(work)), *tool)
    assert {place.partition("/")[0] for place in places(store).values()} == {"tallowby"}


def test_a_chinese_project_keeps_its_name(store):
    remember(
        store, asked("甲", "我们在做一个记账小程序，叫青禾账，登录怎么做鉴权"), asked("乙", "青禾账的数据库要不要分表")
    )
    assert places(store)["乙"] == "青禾账/数据库"


def test_a_workspace_takes_the_name_of_the_firm_and_its_channels_are_rooms(store):
    remember(store, *team())
    assert places(store) == {
        "Rota": "kiln-yard/team",
        "general/thread-1": "kiln-yard/billing",
        "summer-camp/thread-2": "kiln-yard/summer-camp",
        "invoices/thread-3": "kiln-yard/billing",
        "DM Ada, Bo/thread-4": "bo/dogs",
    }


def test_a_firm_named_once_in_passing_gets_no_wing(store):
    remember(store, asked("Trip", "I work at Brightmoor and need an itinerary for a trip"))
    assert places(store) == {"Trip": "travel/trips"}


def test_repositories_and_the_services_own_projects_are_wings(store):
    remember(
        store,
        asked("a", "fix the flaky pytest run", source="claude-code", project="/src/heron"),
        asked("b", "Heron needs oauth, and heron has no login"),
        asked("c", "a sourdough recipe", group="Bread Book"),
        asked("d", "which mulch for the garden", source="chatgpt", group="g-p-123"),
    )
    assert places(store) == {"a": "heron/testing", "b": "heron/auth", "c": "bread-book/baking", "d": "garden/garden"}


def test_a_recurring_subject_grows_a_room_and_a_recurring_person_a_wing(store):
    hobby = [asked(f"Falconry {n}", f"falconry question {n}") for n in range(3)]
    sister = [asked(f"Odile {n}", f"my sister Odile wants gift idea {n}") for n in range(3)]
    remember(store, *hobby, *sister)
    assert set(places(store).values()) == {"interests/falconry", "odile/gifts"}


def test_new_evidence_refiles_older_chats_and_their_closets(store):
    first, *rest = side_project()
    first.messages[0].text += " I decided to use SQLite for it."
    remember(store, first)
    assert not places(store)["Offline tiles"].startswith("kestrel/")
    remember(store, *rest)
    assert places(store)["Offline tiles"].startswith("kestrel/")
    query = "SELECT c.wing FROM closets c JOIN closet_drawers ON closet = c.n WHERE drawer = 1"
    assert store.db.execute(query).fetchall() == [("kestrel",)]


def test_places_depend_on_neither_the_order_of_mining_nor_a_rebuild(store, tmp_path):
    remember(store, *side_project(), *team())
    items = side_project() + team()
    random.Random(1).shuffle(items)
    with Store(tmp_path / "other", NOW, create=True) as other:
        for item in items:
            remember(other, item)
        assert places(other) == places(store)
        rebuild(other)
        assert places(other) == places(store)


RULES = """
projects = ["Big Shed"]
people = ["Will"]
[[rules]]
words = ["C++", "curry"]
wing = "Kitchen"
[[rules]]
title = "dinner"
room = "weeknights/quick"
[[rules]]
source = "slack"
group = "#Summer-Camp"
wing = "camp"
room = "2026"
"""


def test_palace_toml_refiles_what_is_already_there(store, home):
    others = [asked("Roof", "the big shed roof has a leak, call a plumber?"), asked("Will", "a gift for Will")]
    remember(store, *side_project(), *team(), *others, asked("Currying", "what is currying in Haskell"))
    before = places(store)
    (home / "palace.toml").write_text(RULES)
    with Store(home, NOW) as reopened:
        derive(reopened)
    assert {key: place for key, place in places(store).items() if place != before[key]} == {
        "Dinner": "Kitchen/weeknights/quick",
        "summer-camp/thread-2": "camp/2026",
        "Roof": "big-shed/repairs",
        "Will": "will/gifts",
    }
    (home / "palace.toml").unlink()
    with Store(home, NOW) as reopened:
        derive(reopened)
    assert places(store) == before


def test_the_wing_option_outranks_rules_which_outrank_the_source(store, home, cli, tmp_path):
    (home / "palace.toml").write_text('[[rules]]\nwords = "curry"\nwing = "kitchen"')
    cli("mine", write_claude_export(tmp_path / "export", asked("Dinner", "a curry recipe")), "--wing", "Mine")
    with Store(home, NOW) as reopened:
        remember(reopened, asked("a", "curry", wing="own", room="shelf"), asked("b", "soup", wing="own", room="shelf"))
    assert places(store) == {"Dinner": "Mine/cooking", "a": "kitchen/shelf", "b": "own/shelf"}


def test_every_room_has_a_name_in_every_language():
    keys = {key for rooms in lexicon().rooms.values() for key, _ in rooms}
    english = {f"{area}/{room}" for area, rooms in load_cues("rooms")["en"].items() for room in rooms}
    assert keys == english
    assert {part for key in keys for part in key.split("/")} <= set(load_cues("places")["zh"]["names"])


def test_any_text_gets_a_place_with_a_tidy_name(store):
    pieces = [
        "my app called ",
        "I work at ",
        "The ",
        "Kiln",
        " & ",
        "叫",
        "我们的",
        "项目",
        "青禾",
        '"',
        "「",
        "```",
        "/",
    ]
    pieces += ["-", "\n", " ", "İ", "ß", "🚀", "and ", "my sister ", "'s ", "oauth ", "unrelated? ", "\x00", "٣"]
    chance = random.Random(7)

    def noise(most):
        return "".join(chance.choices(pieces, k=chance.randint(1, most)))

    chats = [
        chat(f"c{n}", "2026-03-01", *(f"{who}: {noise(12)}." for _ in range(4)), title=noise(3), group=group)
        for n in range(60)
        for who, group in [chance.choice([("user", ""), ("user", noise(2)), ("Ada", noise(2))])]
    ]
    remember(store, *chats)
    found = places(store)
    assert len(found) == len(chats)
    assert all(place == tidy_path(place) and "/" in place for place in found.values())


def test_a_recurring_subject_that_no_chat_uses_as_a_name_is_no_project(store):
    others = (chat(f"o{n}", "2026-01-01", f"user: hello {n}") for n in range(150))
    about = (chat(f"s{n}", "2026-02-01", f"user: what is a pendulum {n}", title="pendulum") for n in range(3))
    remember(store, *others, *about)
    assert {wing for (wing,) in store.db.execute("SELECT wing FROM drawers")} == {"misc", "interests"}
