"""Boosted decision trees, as benchmarks/fit_judges.py writes them to `models/`."""

from collections.abc import Hashable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
import orjson
from numpy.typing import NDArray

Signs = dict[str, float]
T = TypeVar("T", bound=Hashable)

MODELS = Path(__file__).parent / "models"


class Judge(Protocol):
    def __call__(self, question: str, cases: Mapping[T, Signs]) -> dict[T, float]:
        """For each case, the chance that the answer is yes."""


class Forest(NamedTuple):
    """A row for each tree. Trees are full and of one depth: node `n` leads to `2n + 1`, or above its bar `2n + 2`."""

    signs: list[str]
    tests: NDArray[np.int64]
    """The sign that each node looks at, by position."""
    bars: NDArray[np.float64]
    leaves: NDArray[np.float64]
    """Log odds, to be summed."""

    @classmethod
    def parse(cls, saved: bytes) -> "Forest":
        model = orjson.loads(saved)
        return cls(model["signs"], *map(np.array, zip(*model["trees"], strict=True)))

    def chances(self, cases: Mapping[T, Signs]) -> dict[T, float]:
        if not cases:
            return {}
        table = np.array([[signs[name] for name in self.signs] for signs in cases.values()], dtype=np.float64)
        (count, inner), rows = self.tests.shape, np.arange(len(table))[:, None]
        trees, nodes = np.arange(count), np.zeros((len(table), count), dtype=np.int64)
        for _ in range(inner.bit_length()):
            nodes = 2 * nodes + 1 + (table[rows, self.tests[trees, nodes]] > self.bars[trees, nodes])
        chances = 1 / (1 + np.exp(-self.leaves[trees, nodes - inner].sum(axis=1)))
        return dict(zip(cases, chances.round(5).tolist(), strict=True))


def fitted(question: str, cases: Mapping[T, Signs]) -> dict[T, float]:
    """The judge that ships."""
    return _load(question).chances(cases)


@cache
def _load(question: str) -> Forest:
    return Forest.parse((MODELS / f"{question}.json").read_bytes())
