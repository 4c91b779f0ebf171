"""What a prompt brings up, and when it brings up nothing."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from live_chat import LiveChat, quoted
from support import chat, remember

from palace.formats.store.core import Store
from palace.hooks.faults import fault_log
from palace.pipeline.facts.graph import Graph


def ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).date().isoformat()


@pytest.fixture
def ask(home, tmp_path):
    with Store(home, create=True) as store:
        remember(
            store,
            chat("a", ago(50), "user: We decided to use RabbitMQ for the job queue."),
            chat("b", ago(20), "user: We switched the job queue from RabbitMQ to NATS because it is simpler to run."),
            chat("c", ago(3), "user: Marisol is our designer. Marisol owns the checkout redesign."),
            chat("d", ago(2), "user: My colleague Will is our accountant."),
            chat("e", ago(2), "user: 我们决定仓库的盘点改到每周三。"),
        )
    live = LiveChat(home, tmp_path / "harbour")
    yield lambda prompt: quoted(live.fire("UserPromptSubmit", prompt=prompt))
    assert not fault_log(home).exists()


def test_a_known_name_brings_dated_lines_once(ask):
    lines = ask("draft a note to marisol about the icons")
    assert 1 <= len(lines) <= 3 and all(re.fullmatch(r"\d{4}-\d\d-\d\d: .*Marisol.* \[d\w+\]", line) for line in lines)
    assert ask("draft a note to marisol about the icons") == []


def test_referring_back_brings_the_current_answer(ask):
    lines = ask("what did we pick for the job queue last time?")
    assert "NATS" in lines[0] and not any("RabbitMQ" in line and "NATS" not in line for line in lines)
    assert "周三" in ask("上次說的倉庫盤點是哪天？")[0]


@pytest.mark.parametrize(
    "prompt",
    [
        "Rename the helper and run the tests.",
        "Will this compile? I hope it will.",
        "What did we say last time about beekeeping permits?",
        "<task-notification>Marisol finished</task-notification>",
        '"OR* NEAR( last time -- \x00 %s',
        "",
    ],
)
def test_it_is_silent_when_unsure(ask, prompt):
    assert ask(prompt) == []


def test_a_topic_of_this_project_brings_its_standing_choice(ask, home, tmp_path):
    said = "user: We decided to use Postgres for the ledger instead of MySQL."
    with Store(home) as store:
        remember(store, chat("f", ago(30), said, wing="harbour", room="storage", project=str(tmp_path / "harbour")))
        remember(
            store, chat("g", ago(30), "user: We decided to use Caddy instead of nginx.", wing="shop", room="proxy")
        )
    assert "Postgres" in ask("tidy up the storage layer")[0]
    assert ask("add a proxy object here") == []


def test_the_users_corrections_count(ask, home, cli):
    cli("mute", "checkout")
    with Store(home) as store:
        graph = Graph(store)
        for fact in graph.query_entity("Marisol"):
            if "designer" in fact.object:
                graph.invalidate(fact.subject, fact.predicate, fact.object)
        graph.add_triple("Marisol", "lives_in", "Porto")
    assert [line.partition(": ")[2] for line in ask("ping Marisol")] == ["Marisol lives in Porto [entered]"]


def test_what_was_chosen_is_known_by_its_name(ask):
    assert "NATS" in ask("write a nats consumer for the alarms")[0]


def test_advice_is_no_answer_to_what_was_chosen(ask, home):
    with Store(home) as store:
        remember(store, chat("f", ago(1), "user: We use Pillow for the thumbnail resizer."))
        with store.transaction() as db:
            db.execute("DELETE FROM facts")
            db.execute("DELETE FROM summaries")
            db.execute("UPDATE claims SET role = 'assistant'")
    assert not any("Pillow" in line for line in ask("what did we pick for the thumbnail resizer?"))
    assert any("Pillow" in line for line in ask("remind me what you suggested for the thumbnail resizer"))


def test_a_job_title_says_nothing_about_a_room(ask, home):
    with Store(home) as store:
        remember(store, chat("f", ago(1), "user: I'm the backend lead at Tidewell.", wing="work", room="backend"))
    assert ask("make the backend return JSON") == []


def test_a_question_about_a_project_looks_in_its_own_chats(ask, home):
    with Store(home) as store:
        for wing, day in (("lantern", "Tuesdays"), ("compass", "Fridays")):
            remember(store, chat(wing, ago(30), f"user: Our retrospective is on {day} at noon.", wing=wing))
    (line,) = ask("when is the lantern retrospective?")
    assert "Tuesdays" in line


def test_a_passing_mention_gives_way_to_a_standing_fact(ask, home):
    with Store(home) as store:
        remember(store, chat("f", ago(1), "user: I bought a blue kettle for 40 euros at the shop that Marisol likes."))
    lines = ask("ping Marisol")
    assert lines and not any("kettle" in line for line in lines)
