"""What ties a moment of coding work to an earlier one: a file's path, or an error's signature.

Hooks import this, so patterns are compiled only when first used. They describe what programs print, not what
people write, and each runs on lines of bounded length.
"""

import posixpath
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from palace.formats.text import one_line

_OUTPUT_CHARACTERS = 4000
_LINE_CHARACTERS = 400
_SHOWN_CHARACTERS = 160
_SCANNED_CHARACTERS = 500_000
_MOST_BURIED = 5
_MOST_SIGNATURES = 8
_MOST_CANDIDATES = 40
_TELLING_BYTES = 12
_WORKTREES = "/.claude/worktrees/"

_REFUSAL = "The user doesn't want to"
"""What follows is the person's reason for refusing a call."""

_ESCAPE = r"\x1b\[[0-9;?]{0,20}[A-Za-z]"
_HINT = "error|err!|exception|fatal|panic|not found|in use|fail|错误"
"""Output that holds none of these is not read further, unless its command failed."""

_STRONG = (
    r"(?:Error|Exception|Fault)\b(?: \[\w+\]| \(\w+\))?[:\]]|^(?:ERROR|FATAL|error|E:|\*\* \(\w+\)) "
    r"|\b(?i:error|fatal|panic)(?:\[\w+\]| [A-Z]{0,6}\d+|(?: response)? from \w+)?(?: \(\w+\))?:|error occurred \("
    r"|\[(?i:error|fatal|emerg)\]|^npm (?:ERR!|error) |\bE(?:ADDR|CONN|ACCES|NOENT|NOSPC|PERM)|panicked at"
    r"|^curl: \(\d+\) |^\S+:\d+:\d+: [A-Z]+\d+ |^\d+:\d+ +error "
    r"|: (?:command )?not found|(?i:address already in use)|^\w+(?:\.\w+){2,}: \w|错误[:：]"
)
_FAILED_TEST = r"^(?:FAILED|ERROR|FAIL:?|--- FAIL:|●|not ok) \S"
_WEAK = (
    "error|fail|cannot|can't|could not|couldn't|unable|not found|no such|denied|refused|invalid|missing|undefined"
    "|unknown|unrecognized|already|timeout|timed out|conflict|rejected|does not|is not|no rule|no module|no required"
    "|错误|失败|无法|不存在|没有|不够|拒绝"
)
_NOT_AN_ERROR = (
    r"^(?:at |file \"|traceback|raise |throw |except |catch|\} ?catch|return |assert |def |class |import |if "
    r"|from \S+ import|//|# |[+|^~$]|>? ?\d+ +\||>  |(?:npm )?(?:warn|notice)|hint:|help:|note:|info\b|debug\b|[✓✔]"
    r"|ok |pass)|warning[:\]]|^(?:errno|syscall|code):? |\b(?:0|no) (?:errors?|fail)|tool_use_error"
    r"|requested permissions|doesn't want to proceed|interrupted by user|requires approval"
)
_WRAPPER = (
    r"could not compile|aborting due to|complete log|for more information|^g?make(?:\[\d+\])?: \*\*\* \[|re-?run "
    r"|elifecycle|command failed|exit(?:ed)? (?:with )?(?:code|status)|\d exit status|did not complete successfully"
    r"|non-zero exit|subprocess-exited|'error' event|during handling of|direct cause of|error collecting|-> \[help"
    r"|lifecycle script|^npm (?:err!|error) (?:code|path|command|errno|syscall|workspace|location)\b|failed to push"
    r"|invalid syntax|unexpected (?:token|indent|eof)|expected ['‘`\"]?[;,)}\]]|^(?:e +)?assertionerror|^e +assert "
    r"|^failure/error|execution failed for task|failed to execute goal"
)
"""Lines that come with many different errors, and so tell none apart."""

_COMMONPLACE = (
    r"nonetype|n(?:il|ull) ?(?:pointer|reference)|nilclass|of (?:undefined|null)|out of (?:range|bounds)"
    r"|mismatched types|by zero|borrow|lifetime|recursion|call stack|segmentation"
)
"""Slips that any file may hold. Two are the same error only in the same file."""

_SURROUNDINGS = (
    r"(?i)module|import|package|crate|no such file|not (?:be )?found|in use|denied|refused|not installed|timed? ?out"
    r"|(?-i:\bE[A-Z]{4,}\b(?<!ERROR))|不存在"
)
"""Trouble outside the code is the same error in whichever file it shows."""

_LEAD = (
    r"^(?:[\s>*×✖✗⨯❌!│\[-]|E  |#\d+ [\d.]+ |npm (?:ERR!|error) |\(eval\):\d+: "
    r"|[\w./-]*sh: (?:(?:line|行) \d+: |\d+: )?)++"
)
_LOCATION = r"(?<![\w./@-])([\w./@-]+\.[A-Za-z]\w{0,5})(?::\d+(?::\d+)?|\(\d+, ?\d+\)|:\[\d+,\d+\]|\", line \d+)"
_LIBRARY = r"^[/~]|node_modules|site-packages|vendor/"
_VARYING = (
    (r"(?<=://)[^\s/@]+@", ""),
    (r"(?:(?:/private)?(?:/tmp|/var/tmp|/var/folders|/dev/shm|/run/user)|/AppData/Local/Temp)/[^\s'\"`:,)]*", "#"),
    (r"(?:\w:)?/(?:home|Users)/[^/\s]+", "~"),
    (r"\blocalhost\b|\b0x[0-9a-fA-F]+|\b[0-9a-fA-F]{8}-[0-9a-fA-F-]{27}|\b(?=[a-f]*\d)[0-9a-f]{7,}\b", "#"),
    (r"(?<![A-Za-z0-9])(?=(?:[A-Za-z]*\d){2})[A-Za-z0-9]{10,}|(?<=[a-z]{2}_)\d+\b", "#"),
    (r"(?i)\b(?:on |at )?line \d+(?:,? col(?:umn)? \d+)?", " "),
    (r"(?i)\b(http|status|code|error|returned|ora)[ :=-]{1,2}([1-5]\d\d|\d{4,5})\b(?![-/:.]\d)", r"\1\2"),
    (r"(?<![A-Za-z0-9])\d[\d.:/T-]*(?:[mµn]?s|[KMG]i?B|Z)?", "#"),
)
_PLAIN_WORDS = (
    " a above an and are at be been below build builds by command compilation compile details during err error errors"
    " exception execution fail failed failing failure failures fatal file files for found has have in is job m more"
    " occurred of on one or passed problem problems process run running s script see skipped some something step suite"
    " suites task test tests the there to total unexpected unknown warning warnings was went were with wrong "
)
_LOOKS_ONLY = (
    " [ ack ag awk bat cat cd cut date df diff du echo egrep env fd file find grep head journalctl jq less ls lsof more"
    " netstat nl pgrep printenv printf ps pwd rg sed sleep sort ss stat tail test tr tree true type uname uniq wc"
    " whereis which whoami "
)
_LOOKING_VERBS = " blame branch diff grep images inspect list log logs ls ls-files ps show status --version --help "


class Error(NamedTuple):
    line: str
    """The most telling line, as it was printed."""
    signatures: tuple[str, ...]
    """That line's signature, and then the others'."""


def main_checkout(folder: str) -> str:
    """A worktree that Claude Code made inside a repository is the same project."""
    return folder.partition(_WORKTREES)[0]


def project_path(project: str, path: str) -> str:
    """`path` relative to the project's root, with forward slashes; empty if it lies outside."""
    root = project.replace("\\", "/").rstrip("/")
    clean = posixpath.normpath(path.strip().replace("\\", "/"))
    if root and clean.startswith(root + _WORKTREES):
        return clean.removeprefix(root + _WORKTREES).partition("/")[2]
    if root and clean.startswith(root + "/"):
        return clean[len(root) + 1 :]
    outside = clean.startswith(("/", "~", "../")) or clean in (".", "..") or clean[1:3] == ":/"
    return "" if outside else clean


def only_looks(command: str) -> bool:
    """Whether a shell command only shows things, so that it fixes nothing and its output is not its own error."""
    bare = re.sub(r"\"[^\"]*\"|'[^']*'|\d?>&\d|[\d&]?> ?/dev/null", " ", command[:2000])
    if ">" in bare or re.search(r"\bsed -\w*i| -delete\b| -exec\b|\bkill\b|\benv \w+=", bare):
        return False
    parts = [[*words, "?"] for part in re.split(r"&&|[|;\n]", bare) if (words := part.split())]
    return all(
        f" {program} " in _LOOKS_ONLY
        or f" {verb} " in _LOOKING_VERBS
        or (program == "xargs" and f" {verb} " in _LOOKS_ONLY)
        for program, verb, *_ in parts
    )


def find_error(output: str, project: str = "", *, command: str = "", failed: bool = True) -> Error | None:
    """The error in what a command printed, if any line tells it from other errors.

    A pipe hides the exit status, so output is read even when the command has not `failed`, but more strictly.
    """
    if len(output) > 2 * _OUTPUT_CHARACTERS:
        head, tail = output[:_OUTPUT_CHARACTERS].rpartition("\n")[0], output[-_OUTPUT_CHARACTERS:].partition("\n")[2]
        output = "\n".join([head, *buried_errors(output[len(head) : len(output) - len(tail)]), tail])
    if not failed and not _has_any(output.lower(), _HINT.split("|")):
        return None
    if (command and only_looks(command)) or output.lstrip().startswith(_REFUSAL):
        return None
    lines = _lines(output, project)
    innermost_last = "Traceback (most recent call last)" in output
    for places in _candidates(lines, failed):
        if found := _signed(lines, places[::-1] if innermost_last else places):
            return Error(_shown(next(iter(found.values()))[1]), tuple(found))
    return None


def buried_errors(middle: str) -> list[str]:
    """The first lines that plainly name an error in the part of a long log that is left out, with their files."""
    text = middle[: middle.rfind("\n", 0, _SCANNED_CHARACTERS) + 1] if len(middle) > _SCANNED_CHARACTERS else middle
    if not _has_any(text.lower(), _HINT.split("|")):
        return []
    lines = [line for line in _lines(text, "") if len(line) < _LINE_CHARACTERS]  # a cut might leave half a secret
    for places in _candidates(lines, failed=False):
        if found := list(_signed(lines, places).values())[:_MOST_BURIED]:
            return [lines[n] for n in sorted({near for index, _ in found for near in _with_files(lines, index)})]
    return []


def _with_files(lines: list[str], index: int) -> list[int]:
    """A line's place, and those of the lines that its signature draws on."""
    if re.match(r"\d+:\d+ ", lines[index]):
        return [index, *[n for n in range(index) if " " not in lines[n]][-1:]]
    if lines[index].endswith(("Error:", "Exception:")):
        return list(range(index, min(index + 2, len(lines))))
    nearby = (
        range(max(0, index - 4), min(len(lines), index + 4)) if re.search(_COMMONPLACE, lines[index].lower()) else ()
    )
    return [index, *(n for n in nearby if re.search(_LOCATION, lines[n]))]


def _has_any(text: str, parts: list[str]) -> bool:
    return any(map(text.__contains__, parts))


def same_error(one: Collection[str], other: Collection[str]) -> bool:
    """Whether one error's signatures are all the other's too. The rest may have been cut from a long output."""
    return len(set(one) & set(other)) == min(len(one), len(other))


def signature(line: str) -> str:
    """`line` without what differs between two meetings of one error: numbers, addresses, ids and temporary paths."""
    text = re.sub(_LEAD, "", line[:_LINE_CHARACTERS].replace("\\", "/"))
    bare = re.sub(_LOCATION, " ", text)
    if bare != text:
        text = bare if re.search(_SURROUNDINGS, bare) else re.sub(_LOCATION, r"\1", text)
    for pattern, replacement in _VARYING:
        text = re.sub(pattern, replacement, text)
    return " ".join(re.findall(r"[\w@~](?:[\w./@~+-]*[\w+])?", text.casefold()))[:200]


def _lines(output: str, project: str) -> list[str]:
    if root := project.rstrip("/\\"):
        if _WORKTREES in output:
            output = re.sub(_WORKTREES + r"[^/\s]+", "", output)
        output = output.replace(root + "/", "").replace(root + "\\", "")
    if "\x1b" in output:
        output = re.sub(_ESCAPE, "", output)
    lines = (line.strip()[:_LINE_CHARACTERS] for line in output.splitlines())
    return [line for line in lines if line and not line.startswith("Exit code ")]


def _candidates(lines: list[str], failed: bool) -> Iterator[list[int]]:
    """The places of lines that may name the error, the surest kind first. A test's name is less sure than its error."""
    marked = [n for n, line in enumerate(lines) if _has_any(line, [":", "E", "rror", "in use", "错误", "**"])]
    strong = re.compile(_STRONG).search
    yield [
        index for index in marked if strong(lines[index]) and not re.match(r"(?:FAILED|ERROR) \S+\.py", lines[index])
    ]
    failed_test = re.compile(_FAILED_TEST).match
    yield [index for index, line in enumerate(lines) if failed_test(line)]
    if failed:
        words = _WEAK.split("|")
        yield [index for index, line in enumerate(lines) if _has_any(line.lower(), words)]
        yield list(range(len(lines))) if len(lines) <= 2 else []


def _signed(lines: list[str], places: list[int]) -> dict[str, tuple[int, str]]:
    """The telling lines among those at `places`, each after its place, by signature."""
    found: dict[str, tuple[int, str]] = {}
    for index in places[:_MOST_CANDIDATES]:
        line = lines[index]
        if line.endswith(("Error:", "Exception:")):
            line = " ".join(lines[index : index + 2])
        elif re.match(r"\d+:\d+ ", line):  # linters name a file once, above all of its problems
            line = next((above for above in reversed(lines[:index]) if " " not in above), "") + f":{line}"
        if re.search(_NOT_AN_ERROR, line.lower()) or re.search(_WRAPPER, line.lower()):
            continue
        signed = signature(line)
        telling = [word for word in signed.split() if f" {word} " not in _PLAIN_WORDS]
        if len(telling) >= 2 or (telling and len(telling[0].encode("utf-8", "replace")) >= _TELLING_BYTES):
            if re.search(_COMMONPLACE, line.lower()) and not re.search(_LOCATION, line):
                signed = f"{signed} {_nearest_file(lines, index)}".rstrip()
            found.setdefault(signed, (index, line))
        if len(found) == _MOST_SIGNATURES:
            break
    return found


def _nearest_file(lines: list[str], index: int) -> str:
    """The project's file that a stack trace names nearest to a line."""
    for near in sorted(range(max(0, index - 12), min(len(lines), index + 12)), key=lambda n: abs(n - index - 0.1)):
        if (place := re.search(_LOCATION, lines[near])) and not re.search(_LIBRARY, place[1]):
            return place[1].casefold()
    return ""


def _shown(line: str) -> str:
    return one_line(re.sub(r"^(?:E  +|[>*×✖✗⨯❌│] )", "", line), _SHOWN_CHARACTERS)
