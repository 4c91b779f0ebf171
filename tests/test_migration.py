"""From format 1 to format 2: what the user ended, muted and used holds, though every statement is worded anew.

Release 1.0.0 wrote palaces/format-1-corrected from six short chats with no owner. It then ended four facts, muted
"live Leeds", and opened each of the six closets once. Like the other archives, it is never made again.
"""

import sqlite3
import tarfile
from contextlib import closing

import pytest
from support import ROOT

from palace.formats.store.core import Store
from palace.formats.store.usage import absorb_uses

ENDED = ("nurse", "Postgres", "中文", "peanuts")
STANDING = ("Priya", "Fridays", "Hetzner")


def unpack(name, home):
    with tarfile.open(ROOT / f"tests/palaces/{name}.tar.xz") as archive:
        home.mkdir()
        for member in archive:
            (home / member.name).write_bytes(archive.extractfile(member).read())


@pytest.fixture
def corrected(home):
    unpack("format-1-corrected", home)


def found(text, words):
    return tuple(word for word in words if word in text)


def test_ended_facts_stay_ended_in_new_words_and_under_a_new_owner(cli, home, corrected):
    def check():
        assert found(cli("facts").out + cli("wake-up").out, ENDED + STANDING) == STANDING
        return {fact["statement"] for fact in cli("facts", "timeline", "--json").json() if not fact["current"]}

    as_released = check()
    assert cli("rebuild").code == 0
    assert check() - as_released
    (home / "palace.toml").write_text('owner = ["Ana Ruiz"]\n')
    assert cli("rebuild").code == 0
    assert {"nurse", "Postgres"} <= set(found(" ".join(check()), ENDED))
    assert "Ana Ruiz" in cli("facts").out


def test_a_mute_keeps_out_what_it_hid_though_its_words_no_longer_match(cli, corrected):
    assert "Leeds" not in cli("wake-up").out
    cli("rebuild")
    assert "Leeds" not in cli("wake-up").out
    cli("mute", "--remove", "live Leeds")
    assert "lives in Leeds" in cli("wake-up").out


def test_each_use_of_a_closet_passes_to_a_memory_of_the_same_chat(cli, home, corrected):
    query = (
        "SELECT u.time, coalesce(p.conversation, d.conversation) FROM usage u LEFT JOIN drawers d ON d.id = u.item"
        " LEFT JOIN closets c ON c.id = u.item LEFT JOIN closet_parts p ON p.closet = c.n ORDER BY 1"
    )
    with Store(home) as store:
        before = store.db.execute(query).fetchall()
        ids = {item for (item,) in store.db.execute("SELECT item FROM usage")}
        cli("rebuild")
        absorb_uses(store)
        after = store.db.execute(query).fetchall()
        assert len(after) == 6 and set(before) < set(after) and all(chat for _, chat in after)
        assert ids - {item for (item,) in store.db.execute("SELECT item FROM usage")}


@pytest.mark.parametrize("command", [("remember", "I keep bees"), ("disown", "claude:e")])
def test_a_correction_before_the_first_mine_loses_no_other_fact(cli, corrected, command):
    assert cli(*command).code == 0
    assert found(cli("facts").out, ENDED + STANDING) == STANDING


def test_an_end_in_the_released_samples_holds_and_spares_the_rest(cli, home):
    unpack("format-1", home)
    with closing(sqlite3.connect(home / "palace.db")) as db, db:  # as `facts invalidate` wrote it
        db.executemany(
            "INSERT INTO fact_entries (action, subject, predicate, object, valid_to, time)"
            " SELECT 'end', ?, ?, ?, max(time), max(time) FROM messages",
            [("mei lin", "prefers", "never deploy on Fridays"), ("Tomas", "role", "CEO")],
        )
    for settings in ("", 'owner = ["May Lynn", "Mei Lin"]\n'):
        (home / "palace.toml").write_text(settings)
        cli("rebuild")
        assert found(cli("facts").out, ("Fridays", "CEO", "TimescaleDB", "Priya")) == ("TimescaleDB", "Priya")
        assert found(cli("facts", "timeline").out, ("Fridays", "CEO")) == ("Fridays", "CEO")
        assert "metric" in cli("facts").out and "metric" not in cli("wake-up").out
