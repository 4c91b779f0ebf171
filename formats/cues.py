"""Each language's words and patterns are data: `languages/<code>/<topic>.toml`."""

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
