"""Keyword search, its filters and the command."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from coding import FREE_PORT, Coding, port_in_use
from hypothesis import given, settings
from hypothesis import strategies as st
from support import NOW, chat, remember

from palace import PalaceError
from palace.formats.store.core import Store
from palace.formats.store.parts import Part
from palace.formats.terms import TOKENIZER, index_text, match_any
from palace.pipeline.index import keywords
from palace.pipeline.mine import rebuild
from palace.wakeup.search.passages import cut_passages
from palace.wakeup.search.searcher import Searcher

CHATS = {
    "simplified": ["user: 我们把缓存换成了Valkey，猫也很高兴"],
    "traditional": ["user: 這個軟體的資料夾權限不對"],
    "camel": ["user: parseInvoiceTotal throws on empty rows"],
    "snake": ["user: set retry_after_ms higher in src/net/backoff.py"],
    "scattered": ["user: the net result of the backoff talk, after a retry: src stays py, in ms. backoff, retry!"],
    "hash": ["user: reverted 9f3ab27c41d0e88 this morning"],
    "name": ["user: lunch with Will went fine"],
    "verb": ["user: it will rain, I will stay in and we will cook. Will you join?"],
    "signs": ["user: porting the C++ solver"],
    "letter": ["user: vitamin C and plan C"],
    "accent": ["user: bought a crème brûlée torch"],
    "both": ["user: what about otters?", "assistant: Otters hold hands. Herons do not."],
    "heron": ["user: I saw a heron", "assistant: How nice."],
}


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PALACE_MODEL", "none")
        with Store(tmp_path_factory.mktemp("varied"), NOW, create=True) as store:
            remember(store, *(chat(key, "2026-05-01", *turns) for key, turns in CHATS.items()))
            yield Searcher(store)


def keys(hits):
    return [hit.conversation_id.partition(":")[2] for hit in hits]


@pytest.mark.parametrize(
    ("query", "key", "marked"),
    [
        ("缓存", "simplified", "缓存"),
        ("緩存 valkey", "simplified", "缓存"),
        ("猫", "simplified", "猫"),
        ("权限是什么问题？", "traditional", "權限"),
        ("invoice total", "camel", "parseInvoiceTotal"),
        ("parseInvoiceTotal", "camel", "parseInvoiceTotal"),
        ("retry_after_ms", "snake", "retry_after_ms"),
        ("src/net/backoff.py", "snake", "src/net/backoff.py"),
        ('"the backoff talk"', "scattered", "the backoff talk"),
        ("9f3ab27", "hash", "9f3ab27c41d0e88"),
        ("Will", "name", "Will"),
        ("what did Will say?", "name", "Will"),
        ("c++", "signs", "C++"),
        ("creme brulee", "accent", "crème brûlée"),
        ("what did I buy", "accent", "bought"),
        ("herons", "heron", "heron"),
    ],
)
def test_the_first_hit_and_its_highlight(varied, query, key, marked):
    hits = varied.search(query)
    assert keys(hits)[0] == key
    assert marked in [hits[0].passage[start:end] for start, end in hits[0].highlights]


@pytest.mark.parametrize(
    "query", ["", "  ", '"', "*", "()", "\0", "\ud800", "zzzyzx", "said:", "NEAR(x y)", "—" * 9999]
)
def test_a_query_that_matches_nothing(varied, query):
    assert varied.search(query) == []


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*"\"'*^:(){}-+%_\\ 猫の²İ٣", "OR", "NOT", "heron", "last ", "99 ", "月"]) | st.text()))
def test_any_text_is_a_query(varied, pieces):
    text = "".join(pieces)
    for hit in varied.search(text):
        assert all(0 <= start < end <= len(hit.passage) for start, end in hit.highlights)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = '{TOKENIZER}')")
        db.execute("INSERT INTO words VALUES (?)", (index_text(f"{text} otter"),))
        db.execute("SELECT 1 FROM words(?)", (match_any(text.split()),)).fetchall()
        assert db.execute("SELECT 1 FROM words(?)", (match_any(["otter", text]),)).fetchall()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["word ", "x" * 90, ". ", "\n", "很长的句子", "。", '\n"', '"\n']), max_size=300))
def test_passages_are_short_and_lose_nothing(pieces):
    text = "".join(pieces)
    passages = cut_passages(1, [Part("user", True, text)])
    assert "".join("".join(passage.text for passage in passages).split()) == "".join(text.split())
    assert all(len(passage.text) <= 340 for passage in passages)


@pytest.fixture
def kilns(store):
    remember(
        store,
        chat("a", "2026-01-10", "user: the kiln cracked", wing="studio", room="gear/kiln"),
        chat("b", "2026-03-10", "Ana Reyes: kiln is booked", "Bo: thanks", wing="studio", room="rota", title="#rota"),
        chat("c", "2026-06-10", "user: I always prefer a slow kiln firing", wing="home", room="gear"),
    )
    return Searcher(store)


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({}, "abc"),
        ({"wing": "Studio"}, "ab"),
        ({"room": "gear"}, "ac"),
        ({"wing": "studio", "room": "gear"}, "a"),
        ({"wing": "' OR 1 --"}, ""),
        ({"hall": "preferences"}, "c"),
        ({"source": "slack"}, "b"),
        ({"speaker": "ana"}, "b"),
        ({"speaker": "an"}, ""),
        ({"since": "2026-03"}, "bc"),
        ({"until": "2026-03-10"}, "ab"),
        ({"as_of": "2026-02"}, "a"),
    ],
)
def test_filters(kilns, filters, found):
    assert sorted(keys(kilns.search("kiln", **filters))) == list(found)


def test_a_speaker_must_have_said_it(varied, kilns):
    assert kilns.search("kiln", speaker="Bo") == []
    assert keys(varied.search("heron", speaker="user")) == ["heron"]
    assert [hit.passage for hit in varied.search("heron", speaker="assistant")] == ["Otters hold hands. Herons do not."]


def test_bad_arguments_are_named(kilns, cli):
    with pytest.raises(PalaceError, match="preferences"):
        kilns.search("kiln", hall="attic")
    with pytest.raises(PalaceError, match="not a date"):
        kilns.search("kiln", since="soon")
    assert cli("search", "kiln", "--hall", "attic").code == 2


def test_a_filter_applies_before_the_limit(store):
    crowd = (chat(f"n{n}", "2026-02-01", f"user: kiln kiln kiln {n}", wing="work") for n in range(300))
    remember(store, *crowd, chat("one", "2026-01-01", "user: a long day, and then the kiln", wing="home"))
    assert keys(Searcher(store).search("kiln", wing="home")) == ["one"]
    assert len(Searcher(store).search("kiln", 290)) == 290


def test_the_command_shows_where_a_hit_is_from(kilns, cli):
    (hit,) = cli("search", "booked", "--json").json()
    assert cli("search", "kiln", "booked", "-n", 1).out.splitlines()[:3] == [
        "1. 2026-03-10 · #rota · Ana Reyes, Bo",
        f"   studio/rota · slack · {hit['drawer_id']}",
        "   > Ana Reyes: «kiln» is «booked»",
    ]
    assert cli("search", "zzzyzx") == (0, "", "Nothing found.\n")
    assert cli("search", "", "--json").json() == []


def test_text_cannot_drive_the_terminal(store, cli):
    remember(store, chat("a", "2026-01-10", "user: kiln \x1b[2J wiped", title="\x1b]0;x\x07"))
    out = cli("search", "kiln").out
    assert "wiped" in out and "\x1b" not in out


def test_fast_loads_nothing_heavy(kilns, monkeypatch):
    monkeypatch.delenv("PALACE_MODEL")
    code = (
        "import sys, palace; hits = palace.Palace().search('which kiln 窑炉?', fast=True);"
        "heavy = {'numpy', 'lancedb', 'onnxruntime', 'polars', 'rjieba', 'huggingface_hub'};"
        "print(len(hits), heavy & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "3 set()\n"


def test_an_error_that_only_a_tool_printed_is_found(store):
    work = Coding("s").user("start the dev server").run("npm start", port_in_use(), status="error")
    remember(store, work.run(FREE_PORT).run("npm start").reply("It runs.").chat, chat("x", "2026-01-01", "user: hi"))
    (hit,) = Searcher(store).search("EADDRINUSE")
    assert hit.conversation_id == work.id and "start the dev server" in hit.event


def test_stale_entries_are_never_returned_and_are_cleared_when_many(store, monkeypatch):
    turns = ["user: glaze notes"]
    for n in range(5):
        monkeypatch.setattr(keywords, "_TOLERATED_STALE", 2)
        turns.append(f"user: glaze test {n}")
        remember(store, chat("grows", "2026-01-01", *turns))
        assert [hit.text.count("glaze") for hit in Searcher(store).search("glaze")] == [n + 2]
    assert store.db.execute("SELECT count(*) FROM drawer_words('glaze')").fetchone()[0] <= 3


def test_a_rebuild_gives_the_same_hits(kilns, store):
    before = kilns.search("kiln")
    rebuild(store)
    assert kilns.search("kiln") == before
