import json
import subprocess
import sys

from support import ROOT


def test_the_replay_benchmark_runs():
    command = [sys.executable, ROOT / "benchmarks/replay.py", "--synthetic", "40"]
    figures = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert 0 < figures["got their fix"] <= figures["repeated"] < figures["errors"]
    assert figures["lines"] == figures["file lines"] + figures["error lines"]
