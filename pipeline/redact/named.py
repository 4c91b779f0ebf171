"""Secrets known by the name before them, in an assignment, a flag, a header or a sentence."""

import re
from collections.abc import Iterator
from functools import cache

from palace.formats.cues import load_cues
from palace.pipeline.redact.shapes import Found
from palace.pipeline.redact.values import is_digest, is_mixed, is_placeholder, is_random, split_name, words

_ASSIGNED = (
    rb"""(?:[_-]?(?:base|value|prod|dev|test|live|\d))?(?:\\?["'`]\]?|\*\*| \[none\])?[ \t]{0,20}"""
    rb"""(?:: ?&?(?:str|string) ?=|:=|=>|=(?!=)|:(?!:)|\xef\xbc\x9a)(?:\*\*(?= ))?[ \t]{0,20}"""
    rb"""|["']?\r?\n[ \t]{1,40}value: |["'] value=|>(?=[^<\n]{1,200}</)"""
)
_LISTED = rb"""["'], ?(?=["'][^\n"']{1,200}["']\))"""
_QUOTED = (
    rb"""(?:\\"(?P<a>[^\n"\\]{1,500})\\"|"(?P<b>(?:[^\n"\\]|\\.){1,500}+)"|'(?P<c>[^\n']{1,500})'"""
    rb"""|`(?P<d>[^\n`]{1,500})`|(?:\xe2\x80[\x98\x9c]|\xe3\x80\x8c)(?P<e>[ -~]{1,200})(?=\xe2\x80|\xe3\x80))"""
)
_BARE = rb"""(?P<bare>(?:(?!&[\w.-]{1,40}=|</|;[A-Za-z ]{1,30}=)[!#-&(-\[\]-_a-~]){1,2000}+)"""
_CODE = rb"[&*@!:]?[A-Za-z_][\w-]*\)?(?:(?:[?!]?\.|->|::)[A-Za-z_]\w*)*(?:[(\[<].*)?"
_ALONE = (b"pass", b"pw", b"pwd")
"""Names that are a secret's only as a whole word: not in `bypass`."""


@cache
def _names(is_ascii: bool) -> tuple[tuple[bytes, tuple[bytes, ...], str], ...]:
    """The groups of names that a text may hold, each with the part that they share and their kind."""
    return tuple(
        (part.encode(), tuple(name.encode() for name in names), kind)
        for cues in load_cues("secrets").values()
        for kind, groups in cues["names"].items()
        for part, names in groups.items()
        if part.isascii() or not is_ascii
    )


@cache
def _pattern(names: tuple[bytes, ...]) -> re.Pattern[bytes]:
    """A name and what leads from it to its value, in text of lower case."""
    links = b"|".join(sorted(words("links")))
    leads = b"(?P<assigned>%s)|(?P<listed>%s)|(?P<said>%s)|(?P<beside> ?)" % (_ASSIGNED, _LISTED, links)
    return re.compile(b"(?P<name>%s)(?:%s)" % (b"|".join(map(re.escape, names)), leads))


def named_secrets(data: bytes, lowered: bytes) -> Iterator[Found]:
    for part, names, kind in _names(data.isascii()):
        if (at := lowered.find(part)) < 0:
            continue
        pattern, before = _pattern(names), names[0].index(part)
        while at >= 0:
            lead = pattern.match(lowered, max(0, at - before))
            span = _secret_after(data, lead, kind) if lead else None
            if span:
                yield *span, kind
            at = lowered.find(part, span[1] if span else at + 1)


def _secret_after(data: bytes, lead: re.Match[bytes], kind: str) -> tuple[int, int] | None:
    if lead.lastgroup == "beside" and lead.end() == lead.end("name") and lead["name"].isascii():
        return None
    found = re.compile(_QUOTED + b"|" + _BARE).match(data, lead.end())
    if not found or not found.lastgroup:
        return None
    quoted = found.lastgroup != "bare"
    value = found[found.lastgroup] if quoted else _trimmed(found["bare"], in_sentence=lead.lastgroup != "assigned")
    if len(value) < 4 or (value.isalpha() and not quoted and lead.lastgroup != "assigned"):
        return None
    if is_placeholder(value) or not (value.isascii() or (is_mixed(value) and len(value) < 20)):
        return None
    start = found.start(found.lastgroup)
    line = data[max(0, lead.start() - 80) : lead.end("name")].rpartition(b"\n")[2]
    if not quoted and _is_code(value):
        return None
    if kind == "password":
        secret = _is_password(value, lead, line, data[start + len(value) : start + len(value) + 2], quoted)
    else:
        secret = _is_key(value, lead, line, quoted)
    return (start, start + len(value)) if secret else None


def _trimmed(value: bytes, *, in_sentence: bool) -> bytes:
    """Without the punctuation and closing brackets of the text around it."""
    if value.startswith(b"**"):
        return value
    return value.rstrip(b".,;:)]}>?*" if in_sentence else b".,;)]}")


def _is_code(value: bytes) -> bool:
    """A call, an index or an attribute."""
    if not re.search(rb"[(\[<.]|->|::", value) or not re.fullmatch(_CODE, value):
        return False
    head, *arguments = re.split(rb"[(\[<]", value)
    if arguments:
        return b"." in head or not is_random(head)
    return not is_random(head) and not re.match(rb"\w*\d\.", head)


def _identifier(line: bytes) -> bytes:
    """The whole name with which the line ends."""
    return line[len(line.rstrip(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.")) :]


def _is_password(value: bytes, lead: re.Match[bytes], line: bytes, after: bytes, quoted: bool) -> bool:
    name = _identifier(line)
    if lead["name"] in _ALONE:
        if split_name(name)[-1:] != [lead["name"]] or (lead["name"] == b"pass" and lead.lastgroup != "assigned"):
            return False
        if name.lower() == b"pass" and (b" " in value or not (quoted or re.search(rb"[A-Za-z].*\d", value))):
            return False
    if lead.lastgroup == "listed":
        return name.isupper() and not re.fullmatch(rb"[A-Z_]+", value)
    if quoted and lead.lastgroup != "beside":
        return b" " not in value or (
            (value.islower() or bool(re.match(rb"[A-Za-z]+\d", value))) and value == value.strip()
        )
    if lead.lastgroup == "beside":
        if name.startswith(b"--") or (quoted and name == b"PASSWORD"):
            return quoted or is_mixed(value)
        mixed = bool(re.search(rb"\d", value)) and (not value.isdigit() or not lead["name"].isascii())
        return mixed and len(value) >= 6 and b" " not in value and not re.fullmatch(rb"[\d.:/-]+\D\d+", value)
    if is_mixed(value.rstrip(b"!?*")) or is_random(value):
        named_in_code = re.fullmatch(rb"(?i)[a-z_]*(?:password|passwd|pwd|pass)_?\d", value)
        return not named_in_code and (lead.lastgroup == "assigned" or len(value) >= 6)
    return lead.lastgroup == "assigned" and _is_setting(lead, line, after)


def _is_setting(lead: re.Match[bytes], line: bytes, after: bytes) -> bool:
    """Whether a plain word is a value here, as in a shell, YAML or a connection string, and not a variable."""
    name, sign = _identifier(line), lead["assigned"]
    if sign in (b"=", b">"):
        return after[:1] not in (b",", b")") and not name.startswith((b"self.", b"this."))
    opens_line = re.fullmatch(rb"[ \t-]*(?:\w+ ){0,2}", line.removesuffix(name or lead["name"])) is not None
    return b"=" not in sign and (opens_line or name.isupper() or not name) and after[:1] in (b"", b"\n", b"\r", b"\xe3")


def _is_key(value: bytes, lead: re.Match[bytes], line: bytes, quoted: bool) -> bool:
    if b" " in value or len(value) < 8 or re.fullmatch(rb"0x[0-9a-fA-F]{40}|pk_\w+|ssh-.*", value):
        return False
    name, before = _identifier(line), [b"", *split_name(line[: -len(lead["name"])][-40:])][-1]
    if before in words("public"):
        return False
    assigned = lead.lastgroup == "assigned"
    if lead["name"] in (b"key", b"auth") and before not in words("private"):
        setting = assigned and ((name.isupper() and name != b"KEY") or line.endswith((b"?key", b"&key")))
        plain = re.fullmatch(rb"[\w+=-]+|[A-Za-z0-9+/]+=*", value) is not None
        return len(value) >= 20 and plain and is_random(value) and (setting or not is_digest(value))
    if is_random(value):
        return assigned or len(value) >= 16
    if not assigned or (lead["name"] == b"token" and not before and len(value) < 16):
        return False
    if re.search(rb"[A-Za-z]", value) and is_mixed(value):
        return quoted or not re.fullmatch(rb"[a-z_]+\d|[A-Z][a-z]+\d+(?:[A-Z][a-z]+)+", value)
    is_variable = re.fullmatch(rb"[A-Z_]+", value) is not None
    literal = quoted or (name.isupper() and lead["assigned"] == b"=")
    return literal and not is_variable and (lead["name"] == b"secret" or before in (b"secret", b"api"))
