"""The logistic regressions that weigh a history's evidence. `benchmarks/fit_facts.py` fits them."""

import json
import math
from functools import cache
from pathlib import Path

WEIGHTS = Path(__file__).parent / "models" / "regressions.json"

Features = dict[str, float]


def chance(regression: str, features: Features) -> float:
    fitted = weights()[regression]
    odds = fitted["prior"] + sum(fitted.get(name, 0) * value for name, value in features.items())
    return 1 / (1 + math.exp(-odds))


def log_odds(probability: float) -> float:
    """Held within bounds, so that one near certainty cannot outweigh all else."""
    probability = min(0.97, max(0.03, probability))
    return math.log(probability / (1 - probability))


@cache
def weights() -> dict[str, Features]:
    fitted: dict[str, Features] = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return fitted
