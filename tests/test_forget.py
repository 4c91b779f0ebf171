"""`forget` and `purge`: what goes, that no trace stays, and that mining does not bring it back."""

import io
import sqlite3
from datetime import UTC, datetime

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import NOW, chat, remember, write_claude_export

from palace import Palace
from palace.formats.errors import PalaceError
from palace.formats.records import Conversation, Message, Owner, Trace, Triple
from palace.formats.store.core import Store
from palace.formats.store.drawers import all_drawers
from palace.formats.store.tables import DERIVED, KEYWORD_INDEX, RECORD
from palace.formats.store.texts import unpack_block
from palace.formats.store.usage import record_use
from palace.pipeline.facts.graph import Graph
from palace.pipeline.mine import derive
from palace.pipeline.record.freezing import freeze
from palace.pipeline.record.phrases import BLOT, Phrase, blot_hashed, fold, squeezed
from palace.pipeline.record.tombstones import clear_tombstones
from palace.pipeline.upkeep.forget.forget import forget, preview
from palace.pipeline.upkeep.forget.selection import Request
from palace.pipeline.upkeep.trash import trash_drawers
from palace.wakeup.wake import wake_up

NAME = "Quorvax"


@pytest.fixture
def store(store):
    """Some builds of SQLite wipe what is deleted, and forgetting must not depend on that."""
    store.db.execute("PRAGMA secure_delete = OFF")
    return store


def secret_chat(day="2026-03-01", **fields):
    turns = (f"user: I work at {NAME} and we decided to use {NAME.upper()} billing", f"assistant: {NAME.lower()} it is")
    return chat("secret", day, *turns, title=f"{NAME} plans", **fields)


def other_chat(day="2026-03-02"):
    return chat("other", day, "user: I prefer rye bread for breakfast", "assistant: Noted", title="Bread")


def long_chat(*extra):
    lines = [f"Line {n} of the minutes covers item {n} at some length, as minutes do." for n in range(120)]
    lines[60] = f"The buyer is {NAME}, and nobody may know."
    return chat("long", "2026-03-03", "user: " + "\n".join([*lines, *extra]), title="Minutes")


def traces_of(folder, word=NAME):
    """The files, and frozen blocks, whose bytes hold the word in any case."""
    with Store(folder) as store:
        blocks = [str(unpack_block(data)).encode() for (data,) in store.db.execute("SELECT data FROM blocks")]
    files = {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()} | dict(enumerate(blocks))
    return [name for name, data in files.items() if word.lower().encode() in data.lower()]


def texts(store):
    return [drawer.text for drawer in all_drawers(store.db)]


def drawer_with(store, word=NAME):
    return next(drawer for drawer in all_drawers(store.db) if word in drawer.text)


def test_every_table_is_either_record_or_derived(store):
    """A new table goes into formats/store/tables.py, or `forget` and `doctor --repair` would pass it by."""
    rows = store.db.execute("SELECT name FROM pragma_table_list WHERE type != 'shadow' AND name NOT LIKE 'sqlite%'")
    assert sorted(name for (name,) in rows) == sorted([*RECORD, *DERIVED, *KEYWORD_INDEX])


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("what", ["drawer", "conversation", "source", "wing", "text"])
def test_no_trace_stays_and_mining_brings_nothing_back(store, what, frozen):
    def exports():
        return secret_chat("2024-01-05", source="chatgpt", wing="deals"), other_chat("2024-01-06")

    remember(store, *exports())
    wake_up(store)
    record_use(store, [drawer_with(store).id])
    if frozen:
        with Store(store.folder, NOW.replace(year=2030)) as later:
            assert freeze(later) == 4
    requests = {
        "drawer": Request(ids=(drawer_with(store).id,)),
        "conversation": Request(ids=("chatgpt:secret",)),
        "source": Request(source="ChatGPT"),
        "wing": Request(wing=drawer_with(store).wing),
        "text": Request(text=NAME.swapcase()),
    }
    with Palace(store.folder) as open_elsewhere:
        assert open_elsewhere.search(NAME)
        assert not preview(store, requests[what]).is_empty
        assert traces_of(store.folder)
        forget(store, requests[what])
        assert traces_of(store.folder) == []
        assert all(NAME.lower() not in hit.text.lower() for hit in open_elsewhere.search(NAME))
        assert "rye" in open_elsewhere.search("rye bread")[0].text
    left = texts(store)
    newer = exports()[0]
    newer.updated = NOW
    assert remember(store, *exports(), newer).added == 0
    assert (texts(store), traces_of(store.folder)) == (left, [])


def test_a_text_goes_from_every_part_of_the_record(store):
    def everywhere():
        talk = chat(f"notes/{NAME}.md", "2026-03-01", f"{NAME} Jones: hello", "Kim: hi", group=NAME, origin=f"/{NAME}")
        talk.traces = [Trace("t", 1, None, "Bash", "run", f"ssh {NAME}", output=f"{NAME}: refused", status="error")]
        return talk, Owner(f"{NAME} Jones"), Triple("Kim", "works_at", NAME)

    remember(store, *everywhere())
    Graph(store).add_triple("Kim", "likes", "tea")
    store.db.execute("INSERT INTO corrections VALUES (1, 'pin', ?, '', 0)", (f"Call {NAME}",))
    store.db.execute("INSERT INTO model_answers VALUES (1, 'a', 'in other words: Zyxwv')")
    (store.folder / "identity.txt").write_text(f"I run {NAME}.")
    (store.folder / "palace.toml").write_text(f'projects = ["{NAME}", "Tea"]  # {NAME}\n')
    forget(store, Request(text=NAME))
    remember(store, *everywhere())
    assert traces_of(store.folder) == traces_of(store.folder, "Zyxwv") == []
    assert texts(store) == [f"{BLOT} Jones: hello\nKim: hi"]
    assert store.settings.projects == (BLOT, "Tea")
    assert store.db.execute("SELECT object FROM fact_entries").fetchall() == [("tea",)]


def test_a_forgotten_text_stays_out_of_new_and_edited_messages(store):
    remember(store, chat("a", "2026-03-01", "user: 我住在梧桐巷十四号 near Élan Court"))
    forget(store, Request(text="梧桐巷"))
    forget(store, Request(text="élan court"))
    remember(store, chat("b", "2026-04-01", "user: 梧桐巷很安静, ÉLAN\nCOURT is not"))
    assert texts(store) == [f"user: 我住在{BLOT}十四号 near {BLOT}", f"user: {BLOT}很安静, {BLOT} is not"]


def test_whole_words_can_be_asked_for(store):
    remember(store, chat("a", "2026-03-01", "user: Ann is planning it"))
    assert preview(store, Request(text="ann")).inside_words == 1
    forget(store, Request(text="ann", whole_word=True))
    remember(store, chat("b", "2026-03-02", "user: the channel is Ann's"))
    assert texts(store) == [f"user: {BLOT} is planning it", f"user: the channel is {BLOT}'s"]


def test_one_drawer_of_a_long_message_goes_and_stays_out_of_its_later_texts(store):
    remember(store, long_chat())
    whole, passage = "".join(texts(store)), drawer_with(store)
    forget(store, Request(ids=(passage.id,)))
    assert remember(store, long_chat()).added == 0
    assert "".join(texts(store)) == whole.replace(passage.text, BLOT)
    edited = long_chat("One more line.")
    edited.updated = NOW
    remember(store, edited)
    assert texts(store)[-1].endswith("One more line.")
    assert traces_of(store.folder) == []


def test_the_trash_is_reached_and_keeps_its_places(store):
    remember(store, long_chat())
    passage = drawer_with(store)
    trash_drawers(store, [passage.id])
    forget(store, Request(text="Line 3 of"))
    assert NAME not in "".join(texts(store))
    forget(store, Request(ids=(passage.id[:8],)))
    assert traces_of(store.folder) == []
    assert "Line 119" in texts(store)[-1]


def test_a_drawer_takes_its_tool_calls_and_the_title_made_from_it(store):
    def session():
        filler = "assistant: " + "Working on it. " * 90
        talk = chat("s", "2026-03-01", f"user: deploy {NAME} now", filler, "user: thanks", title=f"deploy {NAME}…")
        talk.traces = [Trace("t", 1.5, None, "Bash", "run", f"ship {NAME}"), Trace("u", 2.5, None, "Bash", "run", "ls")]
        return talk

    remember(store, session())
    forget(store, Request(ids=(drawer_with(store).id,)))
    remember(store, session())
    assert (texts(store), traces_of(store.folder)) == (["user: thanks"], [])
    assert store.db.execute("SELECT target FROM traces").fetchall() == [("ls",)]


def test_a_fork_does_not_bring_back_the_history_that_it_shares(store):
    first = Message("m1", "user", "user", f"about {NAME}", NOW, 0)
    remember(store, Conversation("claude-code", "a", "", [first], shared_ids=True))
    forget(store, Request(ids=("claude-code:a",)))
    later = Message("m2", "user", "user", "something else", NOW, 1)
    remember(store, Conversation("claude-code", "b", "", [first, later], shared_ids=True))
    assert texts(store) == ["user: something else"]


def test_the_next_run_finishes_a_forget_that_was_cut_short(store, monkeypatch, cli):
    remember(store, secret_chat(), other_chat())
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("palace.pipeline.upkeep.forget.forget.erase", lambda _: exit())
        forget(store, Request(ids=("claude:secret",)))
    assert traces_of(store.folder)
    assert "a forget was cut short" in cli("doctor").out
    assert (cli("wake-up").code, "palace doctor --repair" in cli("wake-up").err) == (1, True)
    derive(store)
    assert (len(texts(store)), traces_of(store.folder)) == (1, [])


@pytest.mark.parametrize("gap", [" ", "  ", "\t", "\r\n    ", " \xa0", "\u3000"])
def test_a_text_is_matched_across_any_white_space_then_and_later(store, gap):
    def talk(key):
        return chat(key, "2026-03-01", f"user: to{gap}14{gap}Elm{gap}Road,{gap}or 榆树{gap}路 then")

    remember(store, talk("before"))
    for text in ("14 elm\n\n road ", "榆树路"):
        forget(store, Request(text=text))
    remember(store, talk("after"))
    assert texts(store) == [f"user: to{gap}{BLOT},{gap}or {BLOT} then"] * 2


def test_a_tombstone_of_format_1_keeps_the_white_space_that_was_typed():
    assert blot_hashed("at 14  Elm\tRoad.", [Phrase("14  elm\troad").hashed()]) == f"at {BLOT}."


def test_a_reader_that_never_lets_go_is_reported(store):
    remember(store, secret_chat(), other_chat())
    store.db.execute("PRAGMA busy_timeout = 50")
    reader = sqlite3.connect(store.folder / "palace.db", isolation_level=None)
    reader.execute("BEGIN")
    reader.execute("SELECT count(*) FROM messages").fetchone()
    with pytest.raises(PalaceError, match="keeps reading"):
        forget(store, Request(text=NAME))
    reader.close()
    derive(store)
    assert traces_of(store.folder) == []


def test_the_command_shows_first_and_needs_a_yes(cli, home, tmp_path, monkeypatch):
    export = write_claude_export(tmp_path / "export", secret_chat(), other_chat())
    cli("mine", export)
    asked = cli("forget", "claude:secret")
    assert (asked.code, f"{NAME} plans" in asked.out, "--yes" in asked.err) == (1, True, True)
    assert cli("forget", "--text", NAME, "--dry-run", "--yes", "--json").json()["matches"] == 4
    assert traces_of(home)
    (home / "context.txt").write_text(f"ME: works at {NAME}")
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{NAME}\n"))
    done = cli("forget", "--text", "-", "--yes")
    assert (done.code, NAME in done.out, traces_of(home)) == (0, False, ["context.txt"])
    assert "context.txt holds the text too" in done.err
    assert cli("forget", "--text", NAME, "--yes").code == 1
    assert cli("forget", "--source", export, "--yes", "--json").json()["sources"] == [str(export)]
    assert cli("mine", export, "--json").json()["skipped"] == {"forgotten": 2}
    assert cli("forget", "--clear-tombstones", "--yes").code == 0
    assert cli("mine", export, "--json").json()["added"] == 2


def test_the_name_of_a_forgotten_file_does_not_come_back(cli, home, tmp_path):
    write_claude_export(tmp_path / "exports" / NAME, secret_chat())
    write_claude_export(tmp_path / "exports/other", other_chat())
    cli("mine", tmp_path / "exports")
    cli("forget", "claude:secret", "--yes")
    assert (cli("mine", "--json").json()["unchanged"], traces_of(home)) == (1, [])


@pytest.mark.parametrize(
    ("args", "code"),
    [((), 2), (("x", "--wing", "y"), 2), (("--wing", "y", "--word"), 2), (("d0000",), 1), (("--text", " a "), 1)],
)
def test_a_doubtful_request_removes_nothing(store, cli, args, code):
    remember(store, other_chat())
    assert cli("forget", *args, "--yes").code == code
    assert len(texts(store)) == 1


def test_purge_takes_only_conversations_that_ended_before_the_date(store, cli):
    undated = Conversation("text", "u", "", [Message("m", "user", "user", "no date", None, 0)])
    remember(store, secret_chat("2023-05-01"), other_chat("2024-01-01"), undated)
    assert cli("purge", "--before", "2024").out.startswith("Would erase 1 conversation")
    assert len(texts(store)) == 3
    assert cli("purge", "--before", "2024", "--yes").code == 0
    assert (len(texts(store)), traces_of(store.folder)) == (2, [])
    resumed = secret_chat("2023-05-01")
    resumed.messages.append(Message("new", "user", "user", "back again", datetime(2026, 1, 1, tzinfo=UTC), 5))
    remember(store, resumed)
    assert sorted(texts(store))[1:] == ["user: back again", "user: no date"]


def document(text, year):
    body = [Message("text", "document", "", text, None, 0)]
    return Conversation("project", f"p/{NAME}.md", f"{NAME}.md", body, NOW.replace(year=year), "document")


def test_a_file_whose_path_spells_a_forgotten_text_is_still_kept_up_to_date(store):
    remember(store, document("first draft", 2020))
    forget(store, Request(text=NAME))
    remember(store, document("second draft", 2021))
    assert (texts(store), traces_of(store.folder)) == (["second draft"], [])
    clear_tombstones(store)
    remember(store, document("third draft", 2022))
    assert texts(store) == ["third draft"]


def test_a_purged_file_is_mined_again_only_once_it_changes(store):
    remember(store, document("first draft", 2020))
    forget(store, Request(before=NOW.timestamp()))
    assert remember(store, document("first draft", 2020)).skipped == {"forgotten": 1}
    remember(store, document("second draft", 2026))
    assert texts(store) == ["second draft"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("aAbİΣς 语\n\t", max_size=30), st.text("aAbİΣς 语", min_size=2, max_size=4), st.booleans())
def test_a_hashed_phrase_finds_what_the_phrase_does(text, wanted, whole_word):
    assume(wanted.strip())
    phrase = Phrase(squeezed(fold(wanted)), whole_word)
    assert len(fold(text)) == len(text)
    assert blot_hashed(text, [phrase.hashed()]) == phrase.blot(text)
    assert whole_word or not phrase.spans(phrase.blot(text))
