"""A short, seeded run of benchmarks/faults.py."""

import json
import subprocess
import sys

import pytest
from support import ROOT, chat, write_claude_export
from tiny_model import write_model

from palace.formats.tokens import vocabulary_path


@pytest.fixture
def trial(tmp_path, monkeypatch):
    talks = [
        chat(f"c{n}", f"2025-{n % 12 + 1:02}-01", f"user: We chose plan {n}.", f"assistant: Plan {n} it is. " * 100)
        for n in range(24)
    ]
    export = write_claude_export(tmp_path / "export", *talks)

    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(vocabulary_path().parent))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def run(name):
        command = [sys.executable, ROOT / "benchmarks/faults.py", export, "--kills", "8", "--only", name]
        command += ["--model", write_model(tmp_path / "tiny")]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)[name]

    return run


def test_kills_at_random_moments_lose_nothing(trial):
    result = trial("kills")
    assert result["wrong"] == []
    assert all(result["scenarios"][name]["kills"] for name in ("mine", "forget", "scrub", "workers", "embedding"))


def test_mine_hooks_and_the_server_work_side_by_side(trial):
    assert trial("together")["acknowledged"] >= 4


def test_random_damage_is_named_and_mended(trial):
    assert "palace.db, head garbled: mended" in trial("damage")["cases"]
