"""Claude Code as captured from a terminal."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from palace.formats.records import Message, Trace
from palace.importers.common.tool_calls import ToolCalls

_BANNER = re.compile(r"[^\w❯●⏺>⎿#*`\"-]{0,80}(?:Welcome to )?Claude Code v\d")
_REDRAW = re.compile(r"ctrl\+e\b|previous messages", re.IGNORECASE)
_FOLDER = re.compile(r"(?<![^\s│])(?:~|[A-Z]:)?[/\\][^\s│]+")
_MARKS = {"❯": "prompt", ">": "prompt", "●": "reply", "⏺": "reply"}
_RULE = re.compile(r"[╭╰]?─{8,}")
_CALL = re.compile(r"([A-Z][A-Za-z]*(?: [A-Z][a-z]+)?|[\w.-]+ - [\w.-]+ (?=\(MCP\)))\((.*)", re.DOTALL)
_FAILED = ("Error", "Interrupted")
_BANNER_LINES = 14
_EXPANDED_COMMAND_LINES = 15


@dataclass(slots=True)
class _Block:
    form: str
    lines: list[str] = field(default_factory=list)
    output: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()


def session_starts(lines: list[str]) -> list[int]:
    """The banners that open a session, and do not merely redraw one."""
    banners = [n for n, line in enumerate(lines) if "Claude Code v" in line and _BANNER.match(line)]
    return [n for n in banners if n == banners[0] or not any(map(_REDRAW.search, lines[n : n + _BANNER_LINES]))]


def working_folder(lines: list[str]) -> str:
    """As the banner, with which the lines begin, shows it."""
    for line in lines[:_BANNER_LINES]:
        if line[:1] in _MARKS:
            break
        if (found := _FOLDER.search(line)) and (found[0][0] != "/" or found[0].count("/") > 1):
            return found[0]
    return ""


def read_capture(lines: list[str]) -> tuple[list[Message], list[Trace]]:
    """The turns and tool calls of one session. The caller gives them their ids."""
    messages: list[Message] = []
    traces: list[Trace] = []
    calls, previous = ToolCalls(), _Block("")
    for order, block in enumerate(_without_repeats(_blocks(lines))):
        text, output = block.text, "\n".join(block.output).strip()
        if block.form == "prompt":
            follows_command = previous.form == "prompt" and previous.text.startswith("/") and not previous.output
            if not (follows_command and len(block.lines) > _EXPANDED_COMMAND_LINES):
                messages.append(Message("", "user", "user", text, None, order))
        elif (call := _CALL.fullmatch(text)) and (output or text.endswith(")")):
            subject = call[2].rpartition(")")[0] or call[2]
            given = dict.fromkeys(("command", "file_path", "description"), subject)
            traces += calls.start(str(order), str(order), order, None, call[1], given)
            if output:
                calls.end(str(order), output, output.startswith(_FAILED))
        elif text.startswith("User answered"):
            messages.append(Message("", "user", "user", output, None, order))
        elif not text.endswith("to expand)"):
            messages.append(Message("", "assistant", "assistant", text, None, order))
        previous = block
    return [message for message in messages if message.text], traces


def _blocks(lines: list[str]) -> Iterator[_Block]:
    """A mark in the first column opens a block. After the input box or a farewell, prompts are the shell's own."""
    blocks: list[_Block] = []
    block, unconfirmed = _Block(""), None
    for number, line in enumerate(lines):
        line = line.rstrip().replace("\xa0", " ")
        if _BANNER.match(line):
            block, unconfirmed = _Block(""), None
            blocks.append(_Block("banner"))
        elif (_RULE.match(line) and _is_input_box(lines, number)) or line.startswith("Resume this session with"):
            block, unconfirmed = _Block(""), len(blocks) if unconfirmed is None else unconfirmed
        elif line[:1] in _MARKS and line[1:2] in ("", " "):
            block = _Block(_MARKS[line[0]], [line[2:]])
            if unconfirmed is not None and block.form == "reply":  # the session went on after all
                last = [b for b in blocks[unconfirmed:][-1:] if not b.text.startswith('Try "')]
                blocks[unconfirmed:], unconfirmed = last, None
            blocks.append(block)
        elif line.lstrip().startswith("⎿") or block.output:
            block.output.append(line.strip().removeprefix("⎿").strip())
        elif not line.startswith(("✻ ", "✽ ", "✢ ", "∴ ")):
            block.lines.append(line.removeprefix("  "))
    yield from blocks[:unconfirmed]


def _is_input_box(lines: list[str], rule: int) -> bool:
    """Whether a prompt lies just under this rule, or just above it and under another."""
    below, above = lines[rule + 1 : rule + 2], lines[max(0, rule - 2) : rule]
    is_top = any(line.lstrip("│ ")[:1] in ("❯", ">") for line in below)
    return is_top or (len(above) == 2 and bool(_RULE.match(above[0])))


def _without_repeats(blocks: Iterator[_Block]) -> Iterator[_Block]:
    """A redraw shows the latest turns again."""
    shown: set[tuple[str, str]] = set()
    redrawing = False
    for block in blocks:
        redrawing = block.form == "banner" or (redrawing and (block.form, block.text) in shown)
        if not redrawing:
            shown.add((block.form, block.text))
            yield block
