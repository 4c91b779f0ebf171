"""Timing whole commands, for the other benchmarks."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_SAMPLE_SECONDS = 0.1


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    """Of the command and its children. Other work on the machine changes this less than it does `seconds`."""
    peak_bytes: int
    """The resident memory of the command and all of its children together."""


def palace(folder: Path, *args: object) -> list[str]:
    return [sys.executable, "-m", "palace", "--palace", str(folder), *map(str, args)]


def measure(command: Sequence[str]) -> Measured:
    start, used, peak = time.perf_counter(), _children_cpu(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while True:
        with suppress(psutil.TimeoutExpired):
            if status := process.wait(_SAMPLE_SECONDS):
                raise subprocess.CalledProcessError(status, command)
            return Measured(time.perf_counter() - start, _children_cpu() - used, peak)
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def median_seconds(*commands: Sequence[str], runs: int = 9, before: Callable[[], None] = lambda: None) -> list[float]:
    """The commands take turns, after one round that is not counted. `before` prepares each round."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(runs + 1):
        before()
        for command, taken in zip(commands, times, strict=True):
            start = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
