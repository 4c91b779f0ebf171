"""The MCP server in Codex's config.toml."""

import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from palace.install.parts import SERVER, command_of, server_entry


@dataclass(frozen=True)
class CodexServer:
    """Codex leaves a server out of its first request unless the server is `required`."""

    path: Path

    def add(self, text: str, palace: Path) -> str:
        entry, present = server_entry(palace), tomllib.loads(text).get("mcp_servers", {}).get(SERVER)
        document: Any = tomlkit.parse(text)
        if present is not None:
            wanted = {"required": True} | present | entry
            document["mcp_servers"][SERVER].update(
                {key: wanted[key] for key in wanted if wanted[key] != present.get(key)}
            )
            return tomlkit.dumps(document)
        entry["required"] = True
        # At the end it comes between no comment and its table. Servers that are listed inline forbid that.
        appended = (text.removesuffix("\n") + "\n\n" if text else "") + tomlkit.dumps({"mcp_servers": {SERVER: entry}})
        with suppress(tomllib.TOMLDecodeError):
            tomllib.loads(appended)
            return appended
        inline = tomlkit.inline_table()
        inline.update(entry)
        document["mcp_servers"][SERVER] = inline
        return tomlkit.dumps(document)

    def remove(self, text: str) -> str:
        if SERVER not in tomllib.loads(text).get("mcp_servers", {}):
            return text
        document: Any = tomlkit.parse(text)
        # The comments that close our table introduce the next one, and tomlkit would drop them with it.
        own = tomlkit.dumps({"own": document["mcp_servers"][SERVER]})
        closing = "".join(re.findall(r"(?m)^#.*\n(?:(?:#.*)?\n)*\Z", own))
        del document["mcp_servers"][SERVER]
        lines = tomlkit.dumps(document).split("\n")
        at = next((at for at, line in enumerate(text.split("\n")) if lines[at : at + 1] != [line]), len(lines))
        at = min(at, len(lines) - 1)
        after = "\n".join([*lines[:at], *closing.splitlines(), *lines[at:]])
        return after if text.endswith("\n\n") else re.sub(r"\n\n\Z", "\n", after)

    def commands(self, text: str) -> dict[str, list[str]]:
        return {"MCP server": command_of(tomllib.loads(text).get("mcp_servers", {}).get(SERVER))}
