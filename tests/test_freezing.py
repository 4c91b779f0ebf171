"""Freezing unused text into blocks, and thawing it."""

import random
from datetime import timedelta

import pytest
from support import NOW, chat, remember

from palace import Palace
from palace.formats.store.core import Store
from palace.formats.store.drawers import all_drawers
from palace.formats.store.usage import record_use
from palace.pipeline.mine import rebuild
from palace.pipeline.record import freezing
from palace.pipeline.record.freezing import freeze, thaw

ODD = 'nul \0, CRLF \r\n, "quotes", \\u0041, 冰箱 🧊 \u2028'


def old_chat(key, day="2024-02-01"):
    return chat(key, day, f"user: We decided to use Postgres for the {key} ledger.", f"assistant: Good. {ODD}")


def record(store):
    return store.db.execute("SELECT n, CAST(text AS BLOB) FROM messages ORDER BY n").fetchall()


def frozen(store):
    query = "SELECT DISTINCT c.id FROM messages m JOIN conversations c ON c.n = m.conversation WHERE m.text IS NULL"
    return sorted(key.removeprefix("claude:") for (key,) in store.db.execute(query))


def test_only_what_is_a_year_unused_freezes(store):
    remember(store, old_chat("idle"), old_chat("used"), old_chat("recent", "2026-01-01"))
    record_use(store, [drawer.id for drawer in all_drawers(store.db) if "used" in drawer.text], "opened")
    assert (freeze(store), freeze(store), frozen(store)) == (2, 0, ["idle"])


@pytest.mark.parametrize(("days", "expected"), [(30, ["recent"]), (0, [])])
def test_the_period_is_a_setting(store, days, expected):
    remember(store, old_chat("recent", "2026-01-01"))
    (store.folder / "palace.toml").write_text(f"[forgetting]\nfreeze_days = {days}\n")
    with Store(store.folder, NOW) as reopened:
        freeze(reopened)
    assert frozen(store) == expected


def test_frozen_text_is_still_reached_and_thaws_byte_for_byte(store):
    remember(store, old_chat("harbour"), old_chat("orchard", "2024-08-01"))
    before, drawers = record(store), list(all_drawers(store.db))
    assert freeze(store) == 4
    assert remember(store, old_chat("harbour")).added == 0
    rebuild(store)
    assert list(all_drawers(store.db)) == drawers
    with Palace(store.folder) as palace:
        assert ODD in palace.search("orchard")[0].text
    assert thaw(store) == 4
    assert record(store) == before
    assert (freeze(store), store.db.execute("SELECT count(*) FROM blocks").fetchone()) == (0, (0,))


def test_the_file_shrinks(store):
    words, chooser = [f"word{n}" for n in range(40)], random.Random(1)
    remember(store, chat("big", "2024-02-01", "assistant: " + " ".join(chooser.choices(words, k=25_000))))
    store.db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
    text, before = len(record(store)[0][1]), sum(path.stat().st_size for path in store.folder.glob("palace.db*"))
    freeze(store)
    assert store.db.execute("SELECT sum(length(data)) FROM blocks").fetchone()[0] <= text / 3
    assert before - sum(path.stat().st_size for path in store.folder.glob("palace.db*")) >= text / 2


def test_later_nights_fill_the_same_block(store):
    remember(store, old_chat("first", "2024-02-01"), old_chat("second", "2024-02-20"))
    drawers = list(all_drawers(store.db))
    for day in (10, 25):
        with Store(store.folder, NOW.replace(2025, 2, day)) as night:
            assert freeze(night) == 2
    assert store.db.execute("SELECT quarter FROM blocks").fetchall() == [("2024-Q1",)]
    assert list(all_drawers(store.db)) == drawers


def test_a_failure_half_way_loses_nothing(store, monkeypatch):
    remember(store, old_chat("first"), old_chat("second", "2024-08-01"))
    drawers, save = list(all_drawers(store.db)), freezing._save_block

    def fail_in_the_third_quarter(db, quarter, *rest):
        save(db, quarter, *rest)
        if quarter == "2024-Q3":
            raise KeyboardInterrupt

    monkeypatch.setattr(freezing, "_save_block", fail_in_the_third_quarter)
    with pytest.raises(KeyboardInterrupt):
        freeze(store)
    assert (frozen(store), list(all_drawers(store.db))) == (["first"], drawers)


def test_each_quarter_has_a_summary_and_thaws_by_itself(store, cli):
    remember(store, old_chat("harbour"), old_chat("market"), old_chat("orchard", "2024-08-01"))
    freeze(store)
    quarters = cli("thaw", "--list", "--json").json()
    assert [(one["quarter"], one["conversations"]) for one in quarters] == [("2024-Q1", 2), ("2024-Q3", 1)]
    assert "Postgres" in quarters[0]["summary"]
    assert cli("thaw", "2024-q3", "claude:market").out == "Thawed 4 messages.\n"
    assert frozen(store) == ["harbour"]
    assert cli("thaw", "last-spring").code == 1
    with Store(store.folder, NOW + timedelta(days=36_500)) as much_later:
        assert freeze(much_later) == 4
