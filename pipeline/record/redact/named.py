"""Secrets known by the name beside them, in an assignment, a flag, a header, a table or a sentence."""

import re
from collections.abc import Iterator
from functools import cache

from palace.formats.cues import load_cues
from palace.pipeline.record.redact.context import Named, is_secret, spoken_length
from palace.pipeline.record.redact.shapes import Found
from palace.pipeline.record.redact.tables import labelled_cells
from palace.pipeline.record.redact.values import is_strong, is_unmistakable, looks_like_password, words

_SUFFIX = rb"(?:[_-]?(?:base|value|prod|dev|test|live|\d))?"
_ASSIGNED = (
    _SUFFIX + rb"""(?:\\?["'`]\]?|\*\*| \[none\])?[ \t]{0,20}"""
    rb"""(?:: ?&?(?:str|string) ?=|:=|=>|=(?!=)|:(?!:)|\xef\xbc\x9a)(?:\*\*(?= ))?[ \t]{0,20}"""
    rb"""|["'\])]{0,3} (?:\|\||\?\?) (?=["'])|["']?\r?\n[ \t]{1,40}value: |["'] value=|>(?=[^<\n]{1,200}</)"""
)
_LISTED = rb"""["'], ?(?=["'][^\n"']{1,200}["']\))"""
_SUFFIXED = rb"""(?:_(?!id|hash|file|path|name|url|arn|sha|version)[a-z\d]{1,12}+){1,3}["']? ?[=:] ?"""
_TAGGED = rb"(?::?</\w{1,8}>\s{0,20}){1,2}(?:<\w{1,8}>){1,2}"
_BELOW = (
    rb"""["'*`]{0,2} ?(?:[:=]|\xef\xbc\x9a)?\*{0,2}(?: [|>]-?)? {0,4}\r?\n(?!\s{1,40}value: )"""
    rb"""\s{0,40}(?:```\w{0,10}\s{1,40}|[>-] )?"""
)
_QUOTED = (
    rb"""(?:\\"(?P<a>[^\n"\\]{1,500})\\"|"(?P<b>(?:[^\n"\\]|\\.){1,500}+)"|'(?P<c>[^\n']{1,500})'"""
    rb"""|`(?P<d>[^\n`]{1,500})`|(?:\xe2\x80[\x98\x9c]|\xe3\x80\x8c)(?P<e>[ -~]{1,200})(?=\xe2\x80|\xe3\x80)"""
    rb"""|\*\*(?P<f>[^\s*]{4,200})\*\*)"""
)
_BARE = rb"""(?P<bare>(?:(?!&[\w.-]{1,40}=|</|;[A-Za-z ]{1,30}=)[!#-&(-\[\]-_a-~]){1,2000}+)"""
_CELL_END = rb"""["'*`:]{0,3}(?: ?[|\t\r\n]|  |[,;](?! )|$)"""
_PAIR = rb"[\w.@-]{2,60}(?: / |/|:)([!-~]{6,128})"
"""A user's name and a password."""

_NOT_PROSE = rb"(?![a-z]{0,12}+(?: [a-z]{1,12}+){1,9}+(?:[.,!?]\s|$))| (?:is|was) [a-z ]{40}"
_TOKEN = rb"""(?<![^\s"'`(|,\x80-\xff])[\w!@#$%^&*+-]{8,40}+(?=[\s"'`)|,\x80-\xff]|\.(?!\w)|$)"""
_CONTEXT = 80


@cache
def _names(is_ascii: bool) -> dict[str, tuple[tuple[bytes, ...], int, str]]:
    """By the part that they share: the groups of names that a text may hold, that part's offset, and their kind."""
    return {
        part.encode().decode("latin-1"): (
            encoded := tuple(map(str.encode, names)),
            encoded[0].index(part.encode()),
            kind,
        )
        for cues in load_cues("secrets").values()
        for kind, groups in cues["names"].items()
        for part, names in groups.items()
        if part.isascii() or not is_ascii
    }


@cache
def _leads() -> re.Pattern[bytes]:
    """What leads from a name to its value, in text of lower case."""
    links, asides = (b"|".join(sorted(words(name))) for name in ("links", "asides"))
    below = b"(?:%s)?(?: is)?%s" % (asides, _BELOW)
    said = b"(?:%s)?(?:%s)" % (asides, links)
    leads = {"below": below, "assigned": _ASSIGNED, "listed": _LISTED, "said": said}
    leads |= {"cell": _SUFFIXED + b"|" + _TAGGED, "beside": b" ?"}
    return re.compile(b"|".join(b"(?P<%s>%s)" % (name.encode(), lead) for name, lead in leads.items()))


def named_secrets(data: bytes, lowered: str) -> Iterator[Found]:
    groups = _names(lowered.isascii())
    parts = list(filter(lowered.__contains__, groups))
    small = lowered.encode("latin-1") if parts else b""
    for part in parts:
        (names, offset, kind), at = groups[part], lowered.find(part)
        announcing = _announcing(names, kind)
        while at >= 0:
            done = at + 1
            if name := announcing.match(small, max(0, at - offset)):
                for start, end in _secrets_of(data, small, name[0], name.end(), kind):
                    yield start, end, "secret" if kind == "secret" else "password"
                    done = max(done, end) if start - at < _CONTEXT // 4 else done
            at = lowered.find(part, done)


@cache
def _announcing(names: tuple[bytes, ...], kind: str) -> re.Pattern[bytes]:
    """A name, unless a glance at what follows rules a secret out. Most stand in plain prose, and stop here."""
    follows = {"digits": rb"[^\n\d]{0,60}+\s{0,4}\d|[ *`]{0,3}[|\t,;]", "secret": _NOT_PROSE}.get(kind, b"")
    return re.compile(b"(?>%s)(?=%s)" % (b"|".join(map(re.escape, names)), follows))


def _secrets_of(data: bytes, lowered: bytes, name: bytes, end: int, kind: str) -> Iterator[tuple[int, int]]:
    """Those that the name which ends at `end` announces."""
    lead = _leads().match(lowered, end)
    assert lead and lead.lastgroup, "the last lead may be empty"
    is_cell = re.compile(_CELL_END).match(data, end)
    if not (lead[0] or is_cell or not name.isascii() or data[end : end + 1] in b".,!?\"')"):
        return
    line = data[max(0, end - len(name) - _CONTEXT) : end].rpartition(b"\n")[2]
    if name == b"key" and re.search(rb"(?i)ssid|wi-?fi|wpa", line):  # a network's key is a password
        kind = "password"
    named = Named(kind, name, line, lead.lastgroup, lead[0])
    if (lead[0] or not name.isascii()) and (span := _value_after(data, lead.end(), named)):
        yield span
    elif is_cell:
        for start, stop in labelled_cells(data, end - len(name), end):
            if is_secret(data[start:stop], named._replace(lead="cell", sign=b"")):
                yield start, stop
    if name.startswith(b"passw") and (later := re.compile(b"|".join(words("links_later"))).match(data, end)):
        value = later[later.lastindex or 0]
        if is_strong(value) and looks_like_password(value):
            yield later.span(later.lastindex or 0)
    if name.startswith((b"passw", b"passp")) or (kind == "password" and not name.isascii()):
        near = re.compile(_TOKEN).finditer(data, max(0, end - _CONTEXT), end + 2 * _CONTEXT)
        yield from (token.span() for token in near if token.start() < end + _CONTEXT and is_unmistakable(token[0]))
    if kind != "secret" and (before := re.search(b"|".join(words("links_back")), line[: -len(name)])):
        start = end - len(line) + before.start(before.lastindex or 0)
        ends_clause = re.match(rb"[.,!?\r\n]|$| for | btw", data[end : end + 5])
        if ends_clause and is_secret(value := before[before.lastindex or 0], named._replace(lead="cell")):
            yield start, start + len(value)


def _value_after(data: bytes, at: int, named: Named) -> tuple[int, int] | None:
    if named.name in words("pairs") and (pair := re.compile(_PAIR).match(data, at)):
        value = pair[1].rstrip(b".,;)")
        if named.lead != "beside" and looks_like_password(value):
            return pair.start(1), pair.start(1) + len(value)
    found = re.compile(_QUOTED + b"|" + _BARE).match(data, at)
    if not found or not found.lastgroup:
        return None
    start, quoted = found.start(found.lastgroup), found.lastgroup != "bare"
    if length := spoken_length(data[start : start + 300], named):
        return start, start + length
    value = found[found.lastgroup]
    if not quoted and not value.startswith(b"**"):
        value = value.rstrip(b".,;)]}" if named.lead == "assigned" else b".,;:)]}>?*")
    end = start + len(value)
    after = data[end + quoted : end + quoted + 24]
    return (start, end) if is_secret(value, named._replace(quoted=quoted, after=after)) else None
