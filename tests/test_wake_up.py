"""The wake-up file: its budget, identity, template, cache and corrections."""

import random

import pytest
from support import chat, remember

from palace.formats.tokens import count_tokens, estimate_tokens, fit_tokens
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
