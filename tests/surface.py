"""The public surface as a list of lines, and the command reference.

`python tests/surface.py` writes docs/commands.md again, and adds what is new to tests/surface.txt.
"""

import asyncio
import dataclasses
import inspect
from pathlib import Path

import palace
from palace.cli.app import PANELS, build_command
from palace.formats.settings import Rule, Settings
from palace.mcp.server import build_server

PINNED = Path(__file__).with_name("surface.txt")
REFERENCE = Path(__file__).parent.parent / "docs/commands.md"
PREAMBLE = """\
# Commands

<!-- Written by `python tests/surface.py` from the commands' own help. -->

Every command takes `--palace DIR` ([which palace](settings.md#which-palace)) and `--help`. Results go to stdout and
all else to stderr. The exit status is 0 for success, 1 if some input failed or nothing could be done, and 2 for a
usage error. A `DATE` is `2026-03-01`, `2026-03` or `2026`, in [your time zone](settings.md#time-zone).
An id may be cut to any opening that is unique.
"""


def commands(command, path=""):
    yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{path} {name}".strip())


def command_lines():
    for path, command in commands(build_command()):
        yield f"command {path}".strip()
        arguments = [param for param in command.params if not param.opts[0].startswith("-")]
        for position, param in enumerate(arguments):
            yield f"argument {path}: {position}{'' if param.required else ' optional'}"
        for param in command.params:
            for name in (name for name in param.opts + param.secondary_opts if name.startswith("-")):
                yield f"{'flag' if param.is_flag else 'option'} {path}: {name}"
            yield from (f"choice {path}: {choice}" for choice in param.type_descriptor.choices or ())


def python_lines():
    for name in palace.__all__:
        thing = getattr(palace, name)
        yield f"python {name}"
        if dataclasses.is_dataclass(thing):
            yield from (f"field {name}.{field.name}" for field in dataclasses.fields(thing))
    for owner in (palace.Palace, palace.Graph):
        for name, member in vars(owner).items():
            if name.startswith("_") and (owner, name) != (palace.Palace, "__init__"):
                continue
            yield f"member {owner.__name__}.{name}"
            parameters = inspect.signature(member).parameters.values() if inspect.isfunction(member) else ()
            for position, p in list(enumerate(parameters))[1:]:
                place = "keyword" if p.kind == p.KEYWORD_ONLY else position
                default = "" if p.default is p.empty else f"={p.default!r}"
                yield f"parameter {owner.__name__}.{name}: {place} {p.name}{default}"


def tool_lines():
    for tool in asyncio.run(build_server(Path("unused")).list_tools()):
        yield f"tool {tool.name}: needs {', '.join(tool.input_schema.get('required', ())) or 'nothing'}"
        yield from (f"input {tool.name}: {name}" for name in tool.input_schema.get("properties", ()))


def setting_lines():
    for name, value in (Settings()._asdict() | {"rules": Rule()}).items():
        yield from (f"setting {name}.{inner}".rstrip("._") for inner in getattr(value, "_fields", ("",)))


def surface():
    return {*command_lines(), *python_lines(), *tool_lines(), *setting_lines()}


def described(path, command):
    summary, _, example = inspect.cleandoc(command.help).partition("Example:")
    rows = [
        (", ".join(p.opts) + f" {p.metavar or ''}".rstrip() if p.opts[0][0] == "-" else p.metavar or p.name.upper(), p)
        for p in command.params
        if not p.hidden
    ]
    table = ["| " + " | ".join(escaped(f"`{name}`", explained(param))) + " |" for name, param in rows]
    parts = [f"### {path}", summary.strip(), f"```sh\n{inspect.cleandoc(example)}\n```"]
    return "\n\n".join([*parts, "\n".join(["| Takes | Meaning |", "| --- | --- |", *table])] if table else parts)


def explained(param):
    choices = ", ".join(f"`{choice}`" for choice in param.type_descriptor.choices or ())
    default = f"Default: `{param.default}`." if param.default and param.default is not True else ""
    return " ".join(filter(None, (param.help, choices and f"One of {choices}.", default)))


def escaped(*cells):
    return [cell.replace("|", "\\|") for cell in cells]


def reference():
    root = build_command()
    parts = [PREAMBLE.strip()]
    for panel, names in PANELS.items():
        parts.append(f"## {panel}")
        parts += [described(*found) for name in names for found in commands(root.commands[name], name)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
    pinned = PINNED.read_text().splitlines() if PINNED.exists() else []
    PINNED.write_text("\n".join(sorted({*pinned, *surface()})) + "\n")
