"""Moving from MemPalace."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from importing import Read, write
from support import SAMPLES

from palace.formats.records import Identity, Triple


@pytest.fixture
def old_home(tmp_path):
    home = tmp_path / "old"
    shutil.copytree(SAMPLES / "mempalace/palace", home / ".config/mempalace/palace")
    write(home / ".mempalace/identity.txt", "I am Mei.")
    graph = shutil.copy(SAMPLES / "mempalace/knowledge_graph.sqlite3", home / ".mempalace")
    with closing(sqlite3.connect(graph)) as db:
        db.execute("PRAGMA journal_mode = WAL")
    return home


def add_drawers(home, *drawers):
    with closing(sqlite3.connect(home / ".config/mempalace/palace/chroma.sqlite3")) as db, db:
        db.executescript(
            "DELETE FROM embeddings; DELETE FROM embedding_metadata;"
            "INSERT INTO collections VALUES ('c2', 'mempalace_closets');"
            "INSERT INTO segments VALUES ('s2', 'METADATA', 'c2')"
        )
        for n, (text, fields) in enumerate(drawers):
            db.execute("INSERT INTO embeddings VALUES (?, ?, ?)", (n, fields.pop("segment", "s1"), f"d{n}"))
            for key, value in {"chroma:document": text, "wing": "w", "room": "r", **fields}.items():
                values = (value, None) if isinstance(value, str) else (None, value)
                db.execute("INSERT INTO embedding_metadata VALUES (?, ?, ?, ?)", (n, key, *values))


@pytest.mark.parametrize("part", ["", ".mempalace", ".config/mempalace", ".config/mempalace/palace/chroma.sqlite3"])
def test_any_part_leads_to_the_whole_and_nothing_is_written(old_home, part):
    def files():
        return {path: path.read_bytes() for path in old_home.rglob("*") if path.is_file()}

    before, read = files(), Read(old_home / part)
    assert [(chat.kind, chat.group, chat.room) for chat in read.chats] == [
        ("note", "", "pilot"),
        ("diary", "reviewer", "diary"),
    ]
    assert read.of(Triple) == [Triple("Priya", "works_on", "Sprout", "2026-01-13")]
    assert read.of(Identity) == [Identity("I am Mei.\n")]
    assert files() == before


def test_chunks_join_and_the_day_of_mining_is_no_date(old_home):
    stamp = "2026-03-02T10:00:00"
    mined = {"source_file": "/a/chat.json", "ingest_mode": "convos", "filed_at": stamp, "authored_at": stamp}
    add_drawers(
        old_home,
        *((f"{n},", {"parent_drawer_id": "p", "chunk_index": n, "filed_at": stamp}) for n in reversed(range(11))),
        ("> Which clay?\nStoneware.", mined),
        ("A sentinel", {"room": "_registry"}),
        ("A closet", {"segment": "s2"}),
    )
    assert [(m.role, m.text, m.time is None) for m in Read(old_home).messages] == [
        ("document", "0,1,2,3,4,5,6,7,8,9,10,", False),
        ("user", "Which clay?", True),
        ("assistant", "Stoneware.", True),
    ]


def test_a_damaged_database_costs_only_itself(old_home):
    write(old_home / ".config/mempalace/palace/chroma.sqlite3", "not a database, though long enough for a header")
    read = Read(old_home)
    assert "not a readable database" in read.causes[0]
    assert read.of(Triple)


@pytest.mark.parametrize("by_path", [False, True])
def test_forgetting_the_source_takes_its_facts_for_good_and_spares_ours(cli, old_home, by_path):
    cli("mine", old_home)
    cli("facts", "add", "Kai", "works_on", "Orion")
    assert "Sprout" in cli("facts", "query", "Priya").out
    assert cli("forget", "--source", old_home if by_path else "mempalace", "--yes").code == 0
    assert "Sprout" not in cli("export", "facts").out
    cli("mine", old_home)
    facts = cli("export", "facts").out
    assert "Orion" in facts and "Sprout" not in facts
