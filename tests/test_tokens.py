"""The vocabulary's download, and the estimate that stands in for it."""

import os
import threading

import pytest
import tiktoken
from support import chat, remember

from palace.formats import tokens
from palace.formats.tokens import count_tokens, estimate_tokens, is_exact, retry_vocabulary

ENGLISH = "We moved the sensor readings to Postgres, because the monthly reports need joins. Never deploy on Fridays."
CHINESE = "我们决定把告警窗口设为十五分钟，因为探头浇水以后读数会跳。给种植户的通知都要中英双语，周五不要上线。"


@pytest.fixture
def network(monkeypatch, tmp_path):
    """Stands in for tiktoken's download: it does the first thing on this list, and succeeds once that is empty."""
    ranks = {bytes([n]): n for n in range(256)}
    plan = []

    def get_encoding(name):
        assert os.environ["TIKTOKEN_CACHE_DIR"] == str(tmp_path / "cache/palace/tiktoken")
        if plan:
            plan.pop(0)()
        return tiktoken.Encoding(name, pat_str=r"\S+|\s+", mergeable_ranks=ranks, special_tokens={})

    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    monkeypatch.setattr(tokens, "download_folder", lambda: tmp_path / "cache/palace")
    monkeypatch.setattr(tiktoken, "get_encoding", get_encoding)
    tokens._encoder.cache_clear()
    yield plan
    tokens._encoder.cache_clear()


def next_run_is_exact():
    tokens._encoder.cache_clear()
    return is_exact()


def refuse():
    raise ConnectionError


def test_a_failed_download_does_not_hold_up_the_next_run(network, caplog):
    network.append(refuse)
    assert (next_run_is_exact(), "estimates" in caplog.text, next_run_is_exact()) == (False, True, True)
    assert "TIKTOKEN_CACHE_DIR" not in os.environ


def test_a_stalled_download_is_given_up_and_tried_again_when_asked(network, monkeypatch):
    network.append((released := threading.Event()).wait)
    with monkeypatch.context() as patch:
        patch.setattr(tokens, "_DOWNLOAD_SECONDS", 0.3)
        assert not next_run_is_exact()
    released.set()
    assert not next_run_is_exact()
    retry_vocabulary()
    assert is_exact()


def test_the_remedy_of_doctor_tries_again(network, store, cli):
    network.append(refuse)
    remember(store, chat("a", "2026-03-01", f"user: {ENGLISH}"))
    assert (is_exact(), "palace rebuild" in cli("doctor").out) == (False, True)
    assert (cli("rebuild").code, is_exact()) == (0, True)


@pytest.mark.parametrize("text", [ENGLISH, CHINESE])
def test_the_estimate_is_a_little_high_in_both_languages(exact_tokens, text):
    assert 1 <= estimate_tokens(text) / count_tokens(text) <= 1.4
