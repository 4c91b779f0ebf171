"""The trash: what it hides, and that all of it comes back."""

import pytest
from support import chat, remember

from palace.formats.errors import PalaceError
from palace.formats.store.core import Store
from palace.formats.store.drawers import all_drawers
from palace.pipeline.mine import derive, rebuild
from palace.pipeline.upkeep.trash import list_trash, restore_drawers, trash_drawers
from palace.wakeup.wake import wake_up

LONG = " ".join(f"Step {n} of the kiln schedule holds at {n * 7} degrees." for n in range(120))


def kiln():
    return chat("k", "2026-08-20", "user: How do I fire stoneware?", f"assistant: {LONG}", "user: Thanks, that helps.")


def texts(store):
    return {drawer.id: drawer.text for drawer in all_drawers(store.db)}


def test_each_drawer_goes_alone_stays_gone_and_comes_back(store):
    remember(store, kiln())
    before = texts(store)
    assert len(before) > 3
    for key in before:
        trash_drawers(store, [key[:8]])
        derive(store)
        assert texts(store) == {other: text for other, text in before.items() if other != key}
        assert [(found.id, found.text) for found in list_trash(store.db)] == [(key, before[key])]
        restore_drawers(store, [key])
        derive(store)
    trash_drawers(store, before)
    remember(store, kiln())
    rebuild(store)
    assert texts(store) == {}
    restore_drawers(store)
    derive(store)
    assert texts(store) == before


def test_what_came_of_a_drawer_goes_and_returns_with_it(store, cli):
    remember(store, chat("a", "2026-08-20", "user: We decided to use Postgres for the orders database."))
    (key,) = texts(store)
    assert "Postgres" in wake_up(store)
    assert cli("trash", "add", key).code == 0
    assert "Postgres" not in wake_up(store)
    assert [found["id"] for found in cli("trash", "--json").json()] == [key]
    assert cli("trash", "restore").code == 2
    assert cli("trash", "restore", "--all").out == "Restored 1 drawer.\n"
    assert "Postgres" in wake_up(store)
    assert cli("trash").out == "The trash is empty.\n"


def test_one_unknown_id_or_a_busy_palace_moves_nothing(store):
    remember(store, kiln())
    key = next(iter(texts(store)))
    with pytest.raises(PalaceError, match="No drawer"):
        trash_drawers(store, [key, "dffff"])
    with Store(store.folder) as other, other.writer(), pytest.raises(PalaceError, match="Another process"):
        trash_drawers(store, [key], wait=0)
    assert list_trash(store.db) == []
