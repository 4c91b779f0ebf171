"""`remember` and `disown`: each shows in the next wake-up file, can be undone, and is kept as a pin is."""

import json

import anyio
import pytest
from mcp import Client
from support import chat, remember

from palace.mcp.server import build_server
from palace.pipeline.upkeep.correct.review import Review


@pytest.fixture
def mined(store):
    remember(
        store,
        chat("home", "2024-03-02", "user: I live in Leeds."),
        chat("work", "2026-04-06", "user: Priya is my manager.", wing="office"),
        chat("play", "2026-05-04", "user: My name is Rosa Vale.", "user: I work at Starfleet.", title="A game"),
    )


def drawer_of(cli, key):
    drawers = map(json.loads, cli("export", "drawers").out.splitlines())
    return next(drawer["id"] for drawer in drawers if drawer["conversation_id"] == f"claude:{key}")


@pytest.mark.parametrize(
    ("said", "line", "ended"),
    [
        ("I live in Stirling", "ME: lives in Stirling", "ME: lives in Leeds"),
        ("i live in stirling", "ME: lives in Stirling", "ME: lives in Leeds"),
        ("我住在杭州", "ME: 住在杭州", "ME: lives in Leeds"),
        ("My manager is Tomas.", "TEAM: Tomas (manager)", "TEAM: Priya (manager)"),
        ("My name is Ana Ruiz", "ME: Ana Ruiz", "ME: Rosa Vale"),
        ("PREF: I no longer work at Starfleet", "PREF: I no longer work at Starfleet", "ME: works at Starfleet"),
    ],
)
def test_a_statement_takes_its_line_and_ends_what_it_contradicts_until_taken_back(cli, mined, said, line, ended):
    before = cli("wake-up").out
    assert cli("remember", said).out == f"Remembered: {line}\nEnded: {ended}\n"
    after = cli("wake-up").out
    tag, _, text = line.partition(": ")
    assert any(row.startswith(tag) and text in row for row in after.splitlines())
    assert ended.partition(": ")[2] not in after.replace(text, "")
    cli("rebuild")
    assert cli("wake-up").out == after
    (entry,) = cli("remember", "--json").json()
    assert cli("remember", "--remove", entry["id"]).code == 0
    assert cli("wake-up").out == before


def test_each_part_of_a_statement_ends_by_itself(cli):
    cli("remember", "I'm a nurse and I live in Leeds. I keep bees.")
    assert cli("remember", "I", "live", "in", "Stirling", "--json").json()["ended"] == ["ME: lives in Leeds"]
    assert [word in cli("wake-up").out for word in ("nurse", "bees", "Stirling", "Leeds")] == [True, True, True, False]


def test_a_repeat_stands_once_and_an_ended_entry_can_be_made_again(cli):
    for town in ("Leeds", "leeds", "Stirling", "Leeds"):
        cli("remember", f"I live in {town}")
    assert [entry["current"] for entry in cli("remember", "--json").json()] == [False, False, True]
    assert cli("remember").out.count("no longer holds") == 2
    cli("remember", "--remove", "i live in leeds")
    assert cli("wake-up").out == "ME: lives in Stirling\n"


def test_the_later_of_a_statement_and_a_triple_stands(cli):
    cli("facts", "add", "me", "lives_in", "Oslo")
    assert "Ended: ME: lives in Oslo" in cli("remember", "I live in Stirling").out
    cli("facts", "add", "me", "lives_in", "Lima")
    assert cli("wake-up").out == "ME: lives in Lima\n"


def test_bad_input_enters_nothing(cli, mined):
    refused = [[" "], ["--remove"], ["..."], ["word " * 200], ["--remove", "7"], ["tea", "--wing", "nowhere"]]
    assert [cli("remember", *args).code for args in refused] == [2, 2, 1, 1, 1, 1]
    assert cli("remember", "--json").json() == []


def test_text_stays_text_without_its_secrets(cli):
    cli("remember", "I sign as \x1b[31m{{ 6 * 7 }} | O'Neil\nand my password is hunter2-Zq7Lm2")
    file = cli("wake-up").out
    assert "{{ 6 * 7 }} / O'Neil" in file and "\x1b" not in file and "hunter2" not in file + cli("remember").out


def test_it_says_when_an_entry_is_kept_out_of_the_file(cli):
    cli("mute", "bees")
    assert "not in the wake-up file" in cli("remember", "I keep bees").err
    assert "not in the wake-up file" not in cli("remember", "I keep hens").err


def test_an_assistant_can_remember_list_take_back_and_trash(cli, mined, home):
    async def call(name, **arguments):
        async with Client(build_server(home)) as client:
            return (await client.call_tool(name, arguments)).content[0].text

    async def play(drawer):
        assert "Ended: ME: lives in Leeds" in await call("remember", text="I live in Stirling")
        assert "Stirling" in await call("wake_up")
        number = (await call("remember")).split()[0]
        assert "Stirling" in await call("remember", text=number, remove=True)
        await call("delete_drawer", id=drawer)
        assert "Leeds" in (file := await call("wake_up")) and "Vale" not in file

    anyio.run(play, drawer_of(cli, "play"))


@pytest.mark.parametrize("whole", [True, False])
def test_what_is_disowned_gives_no_facts_stays_searchable_and_comes_back(cli, mined, whole):
    before, item = cli("wake-up").out, "claude:play" if whole else drawer_of(cli, "play")
    assert "Vale" in before and "Starfleet" in before
    assert cli("disown", item, item[:-1]).out == f"Disowned: {item} A game\n"
    for _ in range(2):
        file = cli("wake-up", "--explain").out + cli("facts").out
        assert "Leeds" in file and "Vale" not in file and "Starfleet" not in file
        assert "Starfleet" in cli("search", "--fast", "Starfleet").out
        cli("rebuild")
    assert [found["id"] for found in cli("disown", "--json").json()] == [item]
    assert cli("disown", "--undo", item[:-1]).code == 0
    assert cli("wake-up").out == before


def test_a_disowned_chat_stays_so_as_it_grows_and_one_bad_id_disowns_nothing(store, cli, mined):
    assert [cli("disown", *args).code for args in (["claude:play", "nope"], ["--undo", "claude:play"])] == [1, 1]
    assert "Vale" in cli("wake-up").out
    cli("disown", "claude:play")
    said = ["user: My name is Rosa Vale.", "user: I work at Starfleet.", "user: Spock is my brother."]
    remember(store, chat("play", "2026-05-04", *said))
    assert "Spock" in cli("search", "--fast", "Spock").out and "Spock" not in cli("wake-up").out


def test_a_name_leaves_and_returns_with_its_drawer(cli, mined):
    before, drawer = cli("wake-up").out, drawer_of(cli, "play")
    cli("trash", "add", drawer)
    assert "Vale" not in cli("wake-up", "--explain").out
    cli("trash", "restore", drawer)
    assert cli("wake-up").out == before


@pytest.mark.parametrize("command", [("trash", "add"), ("disown",)])
def test_a_topic_leaves_with_its_chats(store, cli, command):
    remember(store, *(chat(f"k{n}", f"2026-0{n}-01", "user: Why?", title="Kubernetes help") for n in range(1, 5)))
    assert "Kubernetes" in cli("wake-up").out
    cli(*command, *(drawer_of(cli, f"k{n}") for n in range(1, 5)))
    assert cli("wake-up").out == ""


@pytest.fixture
def corrected(store, cli, mined):
    """One of each kind of entry. Leeds is kept, and Priya dropped."""
    cli("remember", "I keep bees")
    cli("remember", "Standup is sacred", "--wing", "office")
    cli("disown", "claude:play")
    review = Review(store, None)
    for question in review.questions("file"):
        (card,) = question.cards
        review.keep(card) if "Leeds" in card.statement.text else review.drop([card])
    return state(cli)


def state(cli, *palace):
    return cli("wake-up", *palace).out, cli("remember", *palace).out, cli("disown", *palace).out


def test_entries_outlast_a_backup_a_repair_and_a_rebuild_and_are_exported(cli, corrected, home, tmp_path):
    assert [word in corrected[0] for word in ("bees", "Leeds", "Priya", "Vale")] == [True, True, False, False]
    cli("backup", tmp_path / "b.zip")
    cli("restore", tmp_path / "b.zip", "--palace", tmp_path / "new")
    assert state(cli, "--palace", tmp_path / "new") == corrected
    with (tmp_path / "new/palace.db").open("r+b") as file:
        file.write(bytes(100))
    assert cli("wake-up", "--palace", tmp_path / "new").code == 1
    cli("doctor", "--repair", "--palace", tmp_path / "new")
    assert state(cli, "--palace", tmp_path / "new") == corrected
    cli("export", "--markdown", tmp_path / "notes")
    assert "bees" in cli("export", "facts").out and "bees" in (tmp_path / "notes/Palace.md").read_text()


def test_a_purge_leaves_what_was_entered_or_kept(cli, corrected):
    assert cli("purge", "--before", "2027", "--yes").code == 0
    assert cli("wake-up").out == corrected[0]
    assert "Priya" not in cli("remember").out and cli("disown", "--json").json() == []


@pytest.mark.parametrize(
    ("args", "gone"),
    [(["--text", "bees"], "bees"), (["--wing", "office"], "Standup"), (["--text", "Leeds"], "Leeds")],
)
def test_forgetting_takes_the_entries_that_it_names_off_the_disk(cli, corrected, home, args, gone):
    assert cli("forget", *args, "--yes").code == 0
    assert not any(gone.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert all(word in cli("wake-up").out for word in {"bees", "Standup", "Leeds"} - {gone})


def test_forgetting_a_chat_takes_the_answers_that_quote_it(cli, corrected, home):
    assert cli("forget", "claude:home", "claude:work", "--yes").code == 0
    assert [entry["text"] for entry in cli("remember", "--json").json()] == ["I keep bees", "Standup is sacred"]


def test_an_entry_and_a_pin_follow_their_wing_to_a_new_name(cli, corrected):
    cli("pin", "no calls", "--wing", "office")
    cli("rename", "office", "bureau")
    assert all(word in cli("wake-up", "--wing", "bureau").out for word in ("Standup", "no calls"))
