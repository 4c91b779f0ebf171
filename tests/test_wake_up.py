"""The wake-up file: its budget, identity, template, cache and corrections."""

import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from support import chat, remember

from palace.formats import short_counts
from palace.formats.store.anchors import MessageSpan
from palace.formats.tokens import count_tokens, estimate_tokens, fit_tokens
from palace.pipeline.upkeep.correct.correcting import correcting
from palace.pipeline.upkeep.correct.statements import add_statement
from palace.wakeup.explain import explain_wake_up
from palace.wakeup.wake import wake_up

SAMPLE_TEXTS = [
    "We moved hosting to a cheaper provider on 2026-03-01, and the queue is next.",
    "我們決定把資料庫換掉，下週三上線。预算是一万二。",
    "def f(x):\n    return {k: v**2 for k, v in x.items()}  # <|endoftext|>",
    "ME: Ines | DEC: Fly→Hetzner (cost) ★★★ 🙂",
]


@pytest.fixture
def pinned(cli):
    for n in range(30):
        cli("pin", f"standing rule number {n} 第{n}条")


@pytest.mark.parametrize("seed", range(5))
def test_the_file_is_never_over_budget(store, pinned, seed):
    rng = random.Random(seed)
    (store.folder / "identity.txt").write_text(" ".join(rng.choices(SAMPLE_TEXTS, k=seed * 3)))
    for budget in (1, 2, rng.randrange(3, 60), 170, 400):
        assert count_tokens(wake_up(store, budget=budget)) <= budget
    assert count_tokens(wake_up(store)) > 140


def test_the_identity_leads_without_its_comments_from_any_editor(cli, home):
    cli("pin", "tea, not coffee")
    before = cli("wake-up").out
    (home / "identity.txt").write_bytes("# who am I?\r\nI am 小林, a potter.\r\n".encode("utf-16"))
    assert cli("wake-up").out == "I am 小林, a potter.\n" + before


def test_the_template_can_be_replaced_and_its_faults_name_the_file(cli, home):
    cli("pin", "{{ 6 * 7 }} stays text")
    (home / "palace.toml").write_text('[wake_up]\ntemplate = "mine.j2"\n')
    (home / "mine.j2").write_text("{% for line in lines %}* {{ line.statements[0] }}{% endfor %}")
    assert cli("wake-up").out == "* {{ 6 * 7 }} stays text"
    (home / "mine.j2").write_text("{% for %}")
    broken = cli("wake-up")
    assert (broken.code, broken.out) == (1, "") and "mine.j2, line 1" in broken.err


def test_a_failed_run_leaves_the_output_file_as_it_was(cli, tmp_path):
    target = tmp_path / "context.txt"
    cli("pin", "tea, not coffee")
    assert cli("wake-up", "--output", target) == (0, "", "")
    assert cli("wake-up", "--output", target, "--wing", "nowhere").code == 1
    cli("pin", "--remove", "tea, not coffee")
    assert cli("wake-up", "--output", target).code == 1
    assert target.read_text() == "PIN: tea, not coffee\n"


def test_a_mute_holds_until_it_is_removed(cli):
    cli("facts", "add", "Al", "rents", "the old mill")
    cli("facts", "add", "Alma", "rents", "a flat")
    cli("mute", "RENTS al")
    cli("rebuild")
    assert cli("wake-up").out == "FACT: Alma rents a flat\n"
    cli("mute", "--remove", "rents al")
    assert "old mill" in cli("wake-up").out


def test_a_damaged_cache_is_made_again(cli, home):
    cli("pin", "tea, not coffee")
    first = cli("wake-up")
    (home / "cache/wake-up.json").write_text('{"170 ": 3')
    assert cli("wake-up") == first


def test_waking_without_a_palace_is_an_error_that_makes_none(cli, home):
    result = cli("wake-up")
    assert (result.code, result.out) == (1, "") and "palace mine" in result.err
    assert not home.exists()


@pytest.mark.parametrize("text", SAMPLE_TEXTS)
def test_the_estimate_errs_high_and_cuts_fit(exact_tokens, text):
    assert estimate_tokens(text) >= count_tokens(text)
    assert all(count_tokens(fit_tokens(text, budget)) <= budget for budget in range(30))


def test_a_million_spaces_are_counted():
    assert count_tokens(" " * 1_000_000) > 1000


def test_what_the_identity_or_a_pin_says_is_not_said_again(store, cli, home):
    remember(
        store,
        chat("a", "2026-03-02", "user: We host our shop on Linode."),
        chat("b", "2026-04-02", "user: We never deploy on Fridays."),
        chat("c", "2026-05-04", "user: We moved the shop from Linode to Hetzner."),
    )
    assert all(word in wake_up(store) for word in ("Fridays", "Hetzner"))
    (home / "identity.txt").write_text("I run a shop on Linode. On Fridays we never deploy.")
    assert [wake_up(store).count(word) for word in ("Fridays", "Hetzner")] == [1, 1]
    cli("pin", "The shop went from Linode to Hetzner")
    assert "→" not in wake_up(store)


@pytest.mark.parametrize("seed", range(3))
def test_the_short_counter_gives_tiktokens_counts(exact_tokens, monkeypatch, seed):
    monkeypatch.setattr(short_counts, "is_loaded", lambda: False)
    count, rng = short_counts.short_counter(), random.Random(seed)
    assert count is not count_tokens
    bits = [*" ".join(SAMPLE_TEXTS).split(), *"".join(SAMPLE_TEXTS), *" \t\r\n/'", "I'LL", "Ünï", "हिंदी", "1234567"]
    texts = ["".join(rng.choices(bits, k=rng.randrange(40))) for _ in range(500)]
    texts += [*SAMPLE_TEXTS, "", "a" * 140, "a" * 5000, " " * 20_000]
    assert [count(text) for text in texts] == [count_tokens(text) for text in texts]


def test_an_uncached_wake_up_loads_neither_tiktoken_nor_typer(exact_tokens, cli, home):
    cli("pin", "tea, not coffee")
    (home / "identity.txt").write_text("I keep bees.")
    command = [sys.executable, "-X", "importtime", "-m", "palace", "wake-up"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == "I keep bees.\nPIN: tea, not coffee\n"
    assert {line.split()[-1] for line in done.stderr.splitlines()} & {"jinja2", "tiktoken", "typer"} == {"jinja2"}


@pytest.mark.parametrize(
    "identity", ["ME: Ana, ferry pilot, Stirling", "I'm a ferry pilot and never work nights. My home is in Stirling."]
)
def test_an_entry_that_the_identity_gives_in_other_words_is_not_said_again(cli, home, identity):
    cli("remember", "I live in Stirling")
    cli("facts", "add", "me", "role", "ferry pilot")
    cli("remember", "I am allergic to shellfish")
    (home / "identity.txt").write_text(identity)
    assert [cli("wake-up").out.count(word) for word in ("Stirling", "pilot", "shellfish")] == [1, 1, 1]


def refine(store, *lines, wing=""):
    """Enter a model's statements, each citing the first message."""
    with correcting(store) as db:
        cited = MessageSpan(*db.execute("SELECT key, version, 0, length(text) FROM messages ORDER BY n").fetchone())
        for line in lines:
            add_statement(store, "refined", *line.split(": ", 1), wing, [cited])


def weigh(store, weights):
    """Set what the scoring would, by a word of each mined statement."""
    with store.transaction() as db:
        for word, weight in weights.items():
            query = "UPDATE facts SET weight = ? WHERE origin = 'mined' AND instr(statement, ?)"
            assert db.execute(query, (weight, word)).rowcount


def test_a_growing_budget_takes_pins_and_entries_then_refined_statements_in_order_then_mined_ones(store, cli):
    remember(store, chat("a", "2026-03-02", "user: Hello."), chat("b", "2026-10-01", "user: I live in Leeds."))
    refine(store, "PREF: green tea", "DEC: boats wood", "TEAM: Bo (rigger)", "FACT: owns kayak")
    cli("remember", "I keep bees")
    cli("pin", "no calls")
    store.clock = datetime.now(UTC) + timedelta(days=400)
    words = ["calls", "bees", "tea", "boats", "rigger", "kayak", "Leeds"]
    files = [wake_up(store, budget=budget) for budget in range(1, 70)]
    settled = [max(n for n, file in enumerate(files) if word not in file) for word in words]
    assert settled == sorted(set(settled)) and all(word in files[-1] for word in words)


def test_once_refined_an_older_mined_statement_needs_to_be_very_sure_and_to_add_something(store):
    said = ["I live in Leeds.", "Priya is my manager.", "I work at Tidewell."]
    remember(store, *(chat(str(n), f"2026-03-0{n + 1}", f"user: {text}") for n, text in enumerate(said)))
    refine(store, "ME: lives in Leeds, near the canal")
    weigh(store, {"Leeds": 0.99, "Priya": 0.95, "Tidewell": 0.8})
    assert wake_up(store, budget=1000) == "ME: lives in Leeds, near the canal\nTEAM: Priya (manager)\n"


def test_a_wings_own_refined_statements_lead_its_file_and_follow_in_the_general_one(store):
    remember(store, chat("a", "2026-03-02", "user: Hello.", wing="shop"))
    refine(store, "FACT: sells rope", wing="shop")
    refine(store, "FACT: owns kayak")
    assert wake_up(store) == "FACT: owns kayak | sells rope\n"
    assert wake_up(store, "shop") == "FACT: sells rope | owns kayak\n"


@pytest.mark.parametrize(
    ("owner", "refined", "line"),
    [
        ("Ana Ruiz", ["Ana Ruiz, ferry pilot"], "Ana Ruiz, ferry pilot"),
        ("Ana Ruiz", ["Ana is a ferry pilot", "Ana Ruiz", "Ana keeps bees"], "Ana Ruiz, ferry pilot | keeps bees"),
        ("Ana Ruiz", ["keeps bees", "Ana Ruiz (ferry pilot)"], "Ana Ruiz (ferry pilot) | keeps bees"),
        ("Ana", ["Anabaptist historian"], "Ana, Anabaptist historian"),
        ("林小梅", ["林小梅，渡轮驾驶员"], "林小梅，渡轮驾驶员"),
    ],
)
def test_the_owners_name_stands_once(store, cli, owner, refined, line):
    (store.folder / "palace.toml").write_text(f'owner = ["{owner}"]\n', encoding="utf-8")
    remember(store, chat("a", "2026-03-02", "user: Hello."))
    cli("rebuild")
    store.settings = store.settings._replace(owner=(owner,))
    refine(store, *(f"ME: {text}" for text in refined))
    assert wake_up(store) == f"ME: {line}\n"


def test_a_larger_budget_gives_more_for_as_long_as_there_is_more_that_is_sound(store):
    people = ["Priya", "Tomas", "Ingrid", "Kofi", "Marta", "Hamid", "Lena", "Oskar"]
    kin = ["sister", "brother", "aunt", "uncle", "niece", "nephew", "cousin", "son"]
    said = [f"user: {name} is my {tie}." for name, tie in zip(people, kin, strict=True)]
    remember(store, *(chat(str(n), f"2026-03-0{n + 1}", text) for n, text in enumerate(said)))
    weigh(store, dict.fromkeys(people, 0.8) | {"Hamid": 0.4, "Lena": 0.4, "Oskar": 0.2})
    with store.transaction() as db:
        db.execute("UPDATE claims SET plain = CASE WHEN instr(text, 'Lena') THEN 0.4 ELSE 0.95 END")
    named = [[name for name in people if name in wake_up(store, budget=budget)] for budget in (15, 170, 400, 4000)]
    assert 0 < len(named[0]) < 5 and named[1:] == [people[:5], people[:6], people[:6]]


def test_the_explanation_quotes_the_sentence_and_the_chat_that_gave_the_name(store):
    remember(
        store,
        chat("a", "2026-03-02", "user: My name is Ana Ruiz."),
        chat("b", "2026-04-06", "user: Hello there. These days I live in Leeds, thankfully. What is the time?"),
    )
    name, place = (statement.sources for statement in explain_wake_up(store).statements[:2])
    assert [(source.conversation_id, source.words) for source in name] == [("claude:a", "My name is Ana Ruiz.")]
    assert (place[0].words, place[0].date.month) == ("These days I live in Leeds, thankfully.", 4)
