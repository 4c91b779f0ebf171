"""What `palace doctor` reports of each part of a palace."""

from dataclasses import dataclass
from typing import Literal

State = Literal["ok", "warning", "fault"]
"""A warning leaves everything working, if less well. A fault needs its remedy."""


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    state: State
    detail: str
    remedy: str = ""
    """What to do, with any command in backticks."""
