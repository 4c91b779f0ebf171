"""What ties a moment of coding work to an earlier one: a file's path, or an error's signature.

Hooks import this, so patterns are compiled only when first used. They describe what programs print, not what
people write, and each runs on lines of bounded length.
"""

import posixpath
import re
from collections.abc import Collection
from typing import NamedTuple

_OUTPUT_CHARACTERS = 6000
_LINE_CHARACTERS = 400
_SHOWN_CHARACTERS = 160
_MOST_SIGNATURES = 4

_ESCAPE = r"\x1b\[[0-9;?]{0,20}[A-Za-z]"
_HINT = (
    "error",
    "err!",
    "exception",
    "fatal",
    "panic",
    "fail",
    "not found",
    "denied",
    "refused",
    "in use",
    "错误",
)
_STRONG = (
    r"(?:Error|Exception|Fault)\b(?: \[\w+\]| \(\w+\))?[:\]]|\b(?i:error|fatal|panic)(?:\[\w+\]| [A-Z]{0,6}\d+)?(?: \(\w+\))?:"
    r"|^(?:ERROR|FATAL|error|E:) |\[(?i:error|fatal|emerg)\]|^npm (?:ERR!|error) |\bE(?:ADDR|CONN|ACCES|NOENT|NOSPC|PERM)"
    r"|: command not found|(?i:address already in use)|^\w+(?:\.\w+)+: \w|错误[:：]"
)
_WEAK = (
    r"(?i)error|fail|cannot|can't|could ?n[o']t|unable|not found|no such|denied|refused|invalid|missing|undefined"
    r"|unknown|unrecognized|already|timed? ?out|conflict|rejected|does not|is not|no \w+ (?:to|for)|错误|失败|无法|不存在|没有"
)
_NOT_AN_ERROR = (
    r"(?i)^(?:at |file \"|traceback|raise |throw |except|catch|\} ?catch|return |assert |def |class |import |from \S+ import"
    r"|if |//|# |[+|^~$]|\d+ +\||>? ?\d+ \||> +\w|(?:npm )?(?:warn|notice)|hint:|help:|note:|info\b|debug\b|✓|✔|ok |pass)"
    r"|\bwarning\b[:\]]|warning:|^\w+: '\w+',?$|^(?:errno|syscall|code):? |\b(?:0|no) (?:errors?|fail)|tool_use_error"
    r"|requested permissions|doesn't want to proceed|interrupted by user"
)
_WRAPPER = (
    r"(?i)could not compile|aborting due to|complete log|for more information|^g?make(?:\[\d+\])?: \*\*\* \[|elifecycle"
    r"|command failed|exit(?:ed)? (?:with )?(?:code|status)|did not complete successfully|non-zero exit|subprocess-exited"
    r"|unhandled 'error' event|emitted 'error' event|during handling of|direct cause of|error collecting|re-run |-> \[help"
    r"|lifecycle script|^npm (?:err!|error) (?:code|path|command|errno|syscall|workspace|location)\b|failed to push some"
    r"|invalid syntax|unexpected (?:token|indent|eof)|expected ['‘`\"]?[;,)}\]]|^(?:e +)?assertionerror|^e +assert "
)
"""Lines that come with many different errors, and so tell none apart."""

_SURROUNDINGS = r"(?i)module|import|package|crate|no such file|in use|denied|refused|not installed|timed? ?out|E[A-Z]{4,}\b(?-i:(?<=[A-Z]))"
"""An error that lies outside the code is the same error in whichever file it shows."""

_LEAD = r"^(?:[\s>*×✖✗⨯❌!\[-]|E  |#\d+ [\d.]+ |npm (?:ERR!|error) |(?:/\w+)*/?(?:ba|z|da)?sh: (?:line \d+: |\d+: )?|\(eval\):\d+: )+"
_LOCATION = r"(?<![\w./@-])([\w./@-]+\.[A-Za-z]\w{0,5})(?::\d+(?::\d+)?|\(\d+, ?\d+\)|:\[\d+,\d+\])"
_VARYING = (
    (r"(?<=://)[^\s/@]+@", ""),
    (r"(?:/private)?(?:/tmp|/var/tmp|/var/folders|/dev/shm|/run/user|(?:\w:)?/Users/[^/]+/AppData/Local/Temp)/[^\s'\"`:,)]*", "#"),
    (r"(?:\w:)?/(?:home|Users)/[^/\s]+", "~"),
    (r"\b(?:localhost|\d+\.\d+\.\d+\.\d+)\b|\[?::1?\]?(?=:\d)|\b0x[0-9a-fA-F]+|\b[0-9a-fA-F]{8}-[0-9a-fA-F-]{27}", "#"),
    (r"\b(?=[a-f]*\d)[0-9a-f]{7,}\b|(?<![A-Za-z0-9])(?=(?:[A-Za-z]*\d){3})[A-Za-z0-9]{11,}|(?<=[a-z]{2}_)\d+\b", "#"),
    (r"(?i)\b(?:on |at )?line \d+(?:,? col(?:umn)? \d+)?", " "),
    (r"(?i)\b(http|status|code|error|returned|ora)[ :=-]{1,2}([1-5]\d\d\b|\d{4,5}\b(?![-/:.]\d))", r"\1\2"),
    (r"(?<![A-Za-z0-9])\d[\d.:/T-]*(?:[mµn]?s|[KMG]i?B|Z)?", "#"),
)  # fmt: skip
_PLAIN_WORDS = frozenset(
    "a an and are at be been build builds by command compilation compile during err error errors exception execution"
    " failed failing failure failures fail fatal file files for found has have in is job of on one or more occurred passed"
    " problem problems process run running script see skipped some something step suite suites task test tests the there to"
    " total unexpected unknown warning warnings was went were with wrong above below details".split()
)
_LOOKS_ONLY = frozenset(
    "[ ack ag awk bat cat cd cut date df diff du echo egrep env fd file find grep head jq journalctl less ls lsof more"
    " netstat nl printenv printf ps pgrep pwd rg sed sleep sort ss stat tail test tr tree true type uname uniq wc whereis which"
    " whoami".split()
)
_LOOKING_VERBS = frozenset("blame branch diff grep images inspect list log logs ls ls-files ps show status".split())


class Error(NamedTuple):
    line: str
    """The most telling line, as it was printed."""
    signatures: tuple[str, ...]
    """That line's signature, and then the others'."""


def project_path(project: str, path: str) -> str:
    """`path` relative to the project's root, with forward slashes; empty if it lies outside."""
    root = project.replace("\\", "/").rstrip("/")
    clean = posixpath.normpath(path.strip().replace("\\", "/"))
    if root and clean.startswith(root + "/"):
        return clean[len(root) + 1 :]
    outside = clean.startswith(("/", "~", "../")) or clean in (".", "..") or clean[1:3] == ":/"
    return "" if outside else clean


def only_looks(command: str) -> bool:
    """Whether a shell command only shows things, so that it fixes nothing and its output is not its own error."""
    bare = re.sub(r"\"[^\"]*\"|'[^']*'|\d?>&\d|[\d&]?> ?/dev/null", " ", command[:2000])
    if ">" in bare or re.search(r"\bsed -\w*i| -delete\b| -exec\b|\bkill\b", bare):
        return False
    parts = [words for part in re.split(r"&&|[|;\n]", bare) if (words := part.split())]
    return all(
        words[0] in _LOOKS_ONLY or not _LOOKING_VERBS.isdisjoint(words[1:2]) or words[1:] in (["--version"], ["--help"])
        for words in parts
    )


def find_error(output: str, project: str = "", *, command: str = "", failed: bool = True) -> Error | None:
    """The error in what a command printed, if any line tells it from other errors.

    A pipe hides the exit status, so output is read even when the command has not `failed`, but more strictly.
    """
    if len(output) > 2 * _OUTPUT_CHARACTERS:
        output = (
            output[:_OUTPUT_CHARACTERS].rpartition("\n")[0] + "\n" + output[-_OUTPUT_CHARACTERS:].partition("\n")[2]
        )
    if not failed and not any(map(output.lower().__contains__, _HINT)):
        return None
    if command and only_looks(command):
        return None
    if root := project.rstrip("/\\"):
        output = output.replace(root + "/", "").replace(root + "\\", "").replace(root, ".")
    lines = [line.strip()[:_LINE_CHARACTERS] for line in re.sub(_ESCAPE, "", output).splitlines() if line.strip()]
    lines = [line for line in lines if not line.startswith("Exit code ")]
    for pattern in (_STRONG, _WEAK, "." if len(lines) <= 2 else "(?!)") if failed else (_STRONG,):
        found = _signed([line for line in lines if re.search(pattern, line)], pattern == _STRONG)
        if found:
            if "Traceback (most recent call last)" in output:
                found = dict(reversed(found.items()))
            return Error(_shown(next(iter(found.values()))), tuple(found)[:_MOST_SIGNATURES])
    return None


def same_error(one: Collection[str], other: Collection[str]) -> bool:
    """Whether two errors share most of their signatures. Sharing one line of two may be sharing a preamble."""
    return 2 * len(set(one) & set(other)) > min(len(one), len(other))


def signature(line: str) -> str:
    """`line` without what differs between two meetings of one error: numbers, addresses, ids and temporary paths."""
    text = re.sub(_LEAD, "", line[:_LINE_CHARACTERS].replace("\\", "/"))
    text = re.sub(_LOCATION, " " if re.search(_SURROUNDINGS, re.sub(_LOCATION, "", text)) else r"\1", text)
    for pattern, replacement in _VARYING:
        text = re.sub(pattern, replacement, text)
    return " ".join(re.findall(r"[\w@~](?:[\w./@~+-]*[\w+])?", text.casefold()))[:200]


def _signed(lines: list[str], strong: bool) -> dict[str, str]:
    found: dict[str, str] = {}
    for line in lines if len(lines) <= 40 else lines[:20] + lines[-20:]:
        if re.search(_NOT_AN_ERROR, line) or re.search(_WRAPPER, line):
            continue
        if strong and re.match(r"(?:FAILED|ERROR) \S+\.py", line):  # a test's name counts only when nothing else does
            continue
        signed = signature(line)
        telling = [word for word in signed.split() if word not in _PLAIN_WORDS]
        if len(telling) >= 2 or (telling and not telling[0].isascii() and len(telling[0]) >= 4):
            found.setdefault(signed, line)
    return found


def _shown(line: str) -> str:
    text = " ".join(re.sub(r"^(?:E  +|[>*×✖✗⨯❌] )", "", line).split())
    return text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"
