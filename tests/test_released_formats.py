"""A palace written by a release opens whole. The archives in palaces/ are never made again.

format-1 is data-samples with one of each kind of entry, frozen text and a forgotten phrase. Its expected.json is what
`palace export` gave at the time. format-2 is that palace with a refined and a remembered statement, an ended fact and a
disowned chat.
"""

import json
import sqlite3
import tarfile
from contextlib import closing

import pytest
from support import ROOT, SAMPLES

from palace.formats.store.core import Store
from palace.formats.store.versions import FORMAT_VERSION


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def expected(request, home):
    with tarfile.open(ROOT / f"tests/palaces/format-{request.param}.tar.xz") as archive:
        home.mkdir()
        for member in archive:
            (home / member.name).write_bytes(archive.extractfile(member).read())
    return json.loads((home / "expected.json").read_text(encoding="utf-8"))


def exported(cli, kind, like):
    """Later releases may add fields."""
    rows = map(json.loads, cli("export", kind).out.splitlines())
    return [{field: row[field] for field in like[kind][0]} for row in rows]


def schema(folder):
    with Store(folder, create=True), closing(sqlite3.connect(folder / "palace.db")) as db:
        names = db.execute("SELECT type, name FROM sqlite_master").fetchall()
        return {name: db.execute(f"SELECT * FROM pragma_{kind}_info(?)", (name,)).fetchall() for kind, name in names}


def test_it_ends_with_the_tables_of_a_new_palace(expected, home, tmp_path):
    assert schema(home) == schema(tmp_path / "new")


def test_it_opens_with_its_drawers_and_frozen_text(cli, expected):
    assert cli("thaw", "--list", "--json").json()
    assert exported(cli, "drawers", expected) == expected["drawers"]


def test_its_record_and_entries_outlast_a_rebuild(cli, expected):
    assert cli("rebuild").code == 0
    assert exported(cli, "messages", expected) == expected["messages"]
    wake_up = cli("wake-up").out
    assert wake_up.startswith("ME: Mei Lin") and "no meetings before 10" in wake_up and "metric" not in wake_up
    assert "Orion" in cli("facts", "query", "Kai", "--as-of", "2026-01-20").out
    assert "size check" in cli("diary", "read", "auditor").out
    assert {"company", "archive"} <= set(cli("status", "--json").json()["wings"])
    assert len(cli("trash", "--json").json()) == 1
    assert "TimescaleDB" in cli("search", "--fast", "sensor readings").out


def test_what_it_forgot_stays_forgotten(cli, expected):
    cli("mine", SAMPLES / "chatgpt", SAMPLES / "claude")
    assert "half marathon" not in cli("export", "messages").out.lower()


@pytest.mark.parametrize("expected", range(2, FORMAT_VERSION + 1), indirect=True)
def test_its_corrections_outlast_a_rebuild(cli, expected):
    assert cli("rebuild").code == 0
    wake_up = cli("wake-up", "--budget", "400").out
    assert "three greenhouses near Venlo" in wake_up and "lives in Utrecht" in wake_up
    assert len(cli("disown", "--json").json()) == 1
    assert {fact["current"] for fact in cli("facts", "timeline", "Tomas", "--json").json()} == {False}
