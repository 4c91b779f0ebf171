"""Each language's words and patterns are data: `languages/<code>/<topic>.toml`."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent / "languages"


@cache
def load_cues(topic: str) -> dict[str, dict[str, Any]]:
    """One topic's tables, by the code of every language that has them."""
    return {
        path.parent.name: tomllib.loads(path.read_text(encoding="utf-8"))
        for path in sorted(FOLDER.glob(f"*/{topic}.toml"))
    }


@cache
def cue_pattern(topic: str, key: str, chinese: bool = True) -> re.Pattern[str]:
    """Any of one key's patterns. Text with no Chinese in it can be spared the Chinese ones."""
    tables = (table for code, table in load_cues(topic).items() if chinese or code != "zh")
    return any_of(pattern for table in tables for pattern in table.get(key, ()))


def any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    """The first that matches. Neighbours that open with one anchor are grouped, so `re` tests it once for them all."""
    runs = groupby(patterns, key=lambda pattern: (pattern.startswith(r"\b"), pattern.startswith("^")))
    groups = ("|".join(f"(?:{pattern})" for pattern in run) for _, run in runs)
    return re.compile("|".join(f"(?:{group})" for group in groups) or "(?!)")
