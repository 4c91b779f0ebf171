"""Each language's words and patterns are data: `languages/<code>/<topic>.toml`."""

import re
import tomllib
from functools import cache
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
    return re.compile("|".join(f"(?:{pattern})" for table in tables for pattern in table.get(key, ())) or "(?!)")
