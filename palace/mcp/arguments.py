"""Taking arguments as models send them, and saying in one line what is wrong with those that will not do."""

import re
from typing import Any

from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Tool

from palace.formats.text import one_line, valid

_NAMES_CHARACTERS = 100


def checked(tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
    """The SDK ignores a misspelt argument, which would silently drop a filter. A null is one not given."""
    known = tool.input_schema["properties"]
    given = {name: value for name, value in arguments.items() if value is not None}
    if unknown := one_line(", ".join(sorted(arguments.keys() - known.keys())), _NAMES_CHARACTERS):
        raise ToolError(f"{tool.name} has no argument {unknown}. It takes: {', '.join(known) or 'none'}")
    if missing := [name for name in tool.input_schema.get("required", ()) if name not in given]:
        raise ToolError(f"{tool.name} needs {' and '.join(missing)}")
    return {name: _as_type(name, value, known[name]["type"]) for name, value in given.items()}


def _as_type(name: str, value: object, wanted: str) -> object:
    """Where text is wanted, a number is its digits, and a list is its items with bars between."""
    if wanted == "string":
        items = value if isinstance(value, list) else [value]
        if all(isinstance(item, str | int | float) for item in items):
            return valid(" | ".join(map(str, items)))
        raise ToolError(f"{name} must be text")
    if wanted == "integer":
        if number := re.fullmatch(r"(-?[0-9]{1,18})(\.0)?", str(value)):
            return int(number[1])
        raise ToolError(f"{name} must be a whole number")
    if str(value).lower() not in ("true", "false"):
        raise ToolError(f"{name} must be true or false")
    return str(value).lower() == "true"
