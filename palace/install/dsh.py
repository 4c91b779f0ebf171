"""The rows in DeepSeek Harness's cordis.patch.yml that load the MCP server and our hooks plugin."""

from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from palace.install.commands import hook_command
from palace.install.parts import SERVER, Table, command_of, server_entry

_SERVER_ROW, _HOOKS_ROW = "palace-mcp", "palace-hooks"


@dataclass(frozen=True)
class DshRows:
    """The file is a list of patches, of which ours is one. The others' lines are never written anew."""

    path: Path
    plugin: Path

    def add(self, text: str, palace: Path) -> str:
        program, *args = hook_command(palace, "dsh")
        server = {"serverName": SERVER, "transport": "stdio"} | server_entry(palace)
        rows: list[Table] = [
            {"id": _SERVER_ROW, "name": "@deepseek-ai/dsh-mcp-client", "config": server},
            {"id": _HOOKS_ROW, "name": self.plugin.as_uri(), "config": {"command": program, "args": args}},
        ]
        present = _rows(_load(text))
        if all(row["id"] in present and _holds(present[row["id"]], row) for row in rows):
            return text
        patches = _load(text := self.remove(text))
        if patches and patches.fa.flow_style():
            patches.fa.set_block_style()
            patches = _load(text := _dump(patches))
        lines = text.splitlines()
        if patches is not None and not patches:
            lines[patches.lc.line] = lines[patches.lc.line].replace("[]", "", 1).strip()
        margin = " " * patches.lc.col if patches else ""
        lines += [margin + line for line in _dump([{"insert": rows}]).splitlines()]
        text = "\n".join(lines).lstrip("\n") + "\n"
        _load(text)
        return text

    def remove(self, text: str) -> str:
        patches = _load(text)
        ours = [at for at, patch in enumerate(patches or ()) if _rows([patch])]
        if not ours:
            return text
        patch = patches[at := ours[-1]]
        if patches.fa.flow_style() or len(patch) > 1 or len(_rows([patch])) < len(patch["insert"]):
            for row in _rows([patch]).values():
                patch["insert"].remove(row)
            if patch == {"insert": []}:
                del patches[at]
            return self.remove(_dump(patches))
        lines = text.splitlines(keepends=True)
        start, end = patch.lc.line, patches[at + 1].lc.line if at + 1 < len(patches) else len(lines)
        lines[start:end] = [line for line in lines[start:end] if line.strip() in ("", "-") or line.lstrip()[0] == "#"]
        # dsh refuses a file that holds no list.
        return self.remove("".join(lines) + ("[]\n" if len(patches) == 1 else ""))

    def commands(self, text: str) -> dict[str, list[str]]:
        rows = _rows(_load(text))
        names = {"MCP server": _SERVER_ROW, "hooks": _HOOKS_ROW}
        found = {name: command_of(rows.get(row, {}).get("config")) for name, row in names.items()}
        return found | {self.plugin.name: found["hooks"] if self.plugin.exists() else []}


def _holds(present: Table, row: Table) -> bool:
    """The user may have added settings of their own to a row."""
    return present.get("name") == row["name"] and all(present["config"].get(k) == v for k, v in row["config"].items())


def _rows(patches: Any) -> dict[str, Table]:
    rows = (row for patch in patches or () for row in patch.get("insert") or ())
    return {row["id"]: row for row in rows if row.get("id") in (_SERVER_ROW, _HOOKS_ROW)}


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    return yaml


def _load(text: str) -> Any:
    try:
        patches = _yaml().load(text)
    except YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error
    if not isinstance(patches, list | None):
        raise ValueError("it should hold a list of patches")
    return patches


def _dump(patches: Any) -> str:
    out = StringIO()
    _yaml().dump(patches, out)
    return out.getvalue()
