"""Secrets known by their own shape, or by the fixed syntax around them."""

import re
from collections.abc import Iterator

from palace.pipeline.record.redact.values import is_mixed, is_placeholder

Found = tuple[int, int, str]
"""A secret's start, end and kind."""

_TOKEN_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_RUNS = bytes(ord("x" if byte in _TOKEN_BYTES else " ") for byte in range(256))
_LONG_RUN = b"x" * 16
"""Every token below holds such a run, and little else does."""

_START = rb"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%3D)|(?<=%20))"
_TOKENS = (
    # kind, parts of which the text must hold one, pattern
    ("api-key", (b"sk-",), rb"sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{16,}|[\w-]{0,40}?[A-Za-z0-9]{20}[\w-]*)"),
    ("api-key", (b"k_live_", b"k_test_", b"whsec_"), rb"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    ("api-key", (b"AIza", b"GOCSPX-", b"ya29."), rb"AIza[\w-]{30,}|GOCSPX-[\w-]{20,}|ya29\.[\w.-]{20,}[\w-]"),
    ("api-key", (b"SG.",), rb"SG\.[\w-]{16,32}\.[\w-]{16,}"),
    ("api-key", (b"hf_", b"gsk_", b"r8_", b"xai-", b"pplx-"), rb"(?:hf_|gsk_|r8_|xai-|pplx-)[A-Za-z0-9]{30,}"),
    ("api-key", (b"npm_", b"ntn_", b"secret_", b"lin_api_"), rb"(?:npm|ntn|secret|lin_api)_[A-Za-z0-9]{36,}"),
    ("api-key", (b"pypi-", b"dckr_pat_", b"ATATT", b"hvs."), rb"(?:pypi-AgE|dckr_pat_|ATATT|hvs\.)[\w=-]{24,}"),
    ("api-key", (b"shp", b"_v1_", b"sbp_", b"dapi"), rb"(?:shp(?:at|ss|ca|pa)_|do[opr]_v1_|sbp_|dapi)[0-9a-f]{32,}"),
    ("api-key", (b"sb_secret_", b"sq0", b"tskey-"), rb"(?:sb_secret_|sq0(?:atp|csp)-|tskey-)[\w-]{20,}"),
    ("cloud-key", (b"AKIA", b"ASIA"), rb"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("cloud-key", (b"LTAI", b"AKID"), rb"LTAI[A-Za-z0-9]{12,20}(?![A-Za-z0-9])|AKID[A-Za-z0-9]{32,}"),
    ("git-token", (b"ghp_", b"gho_", b"ghu_", b"ghs_", b"ghr_"), rb"gh[pousr]_[A-Za-z0-9]{20,}"),
    ("git-token", (b"github_pat_", b"glpat-", b"glrt-"), rb"github_pat_\w{22,}|gl(?:pat|rt)-[\w-]{20,}"),
    ("chat-token", (b"xox", b"xapp-"), rb"(?:xox[a-z]|xapp)-\d[A-Za-z0-9-]{10,}"),
    ("chat-token", (b":AA",), rb"(?:bot)?(?P<secret>\d{8,12}:AA[\w-]{30,})"),
    ("chat-token", (b"hooks.slack",), rb"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<secret>[\w/]{20,})"),
    ("chat-token", (b"/webhooks/",), rb"discord(?:app)?\.com/api/webhooks/\d{1,24}/(?P<secret>[\w-]{30,})"),
    ("chat-token", (b"/v2/hook/",), rb"bot/v2/hook/(?P<secret>[\w-]{20,})"),
    ("jwt", (b"eyJ",), rb"(?<![_-])(?:[sp]k\.)?eyJ[\w-]{8,}+(?:\.[\w-]*+){1,4}(?<=[\w-]{8})"),
    ("chat-token", (b"M", b"N", b"O"), rb"[MNO][A-Za-z\d]{23,27}\.[\w-]{6}\.[\w-]{27,}"),
    ("private-key", (b"AGE-SECRET",), rb"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
)

_WORD = rb"""["']?(?P<secret>[^\s"'`\x80-\xff]{3,200}+)"""
_AT_HOST = (
    rb"""@(?!sha256:)(?=(?:[\w-]{1,63}\.[\w.-]{2,200}+|[\w.-]{1,200}:\d+|localhost)[/?,]"""
    rb"""|[\w\[$<{][^\s"'`@]{0,400}+(?!@))"""
)
"""A password may hold `@` and `/`, so it runs to the last `@`, or to the first that a plain host follows."""

# Kind, a part of the text in lower case, and pattern.
_ADDRESSES = (
    ("password", "://", rb"""://(?!git@)[^\s:/"'<>\[]{0,100}:(?!\d+[/?#,])(?P<secret>[^\s"'`<>]{1,200}?)""" + _AT_HOST),
    ("token", "://", rb"https?://(?=[A-Za-z]{0,40}\d)(?P<secret>[A-Za-z0-9]{24,200})@(?=\w)"),
    ("password", ":thin:", rb":thin:\w{1,60}/(?P<secret>\S{1,100})@"),
    ("password", "@tcp(", rb"\w:(?P<secret>[^\s:/]{1,100})@tcp\("),
)
_COMMANDS = (
    ("password", "curl ", rb"""curl (?s:.{0,300}?)(?<=\s)(?:-u ?|--user[ =])["']?[^\s:]{1,100}:""" + _WORD),
    ("password", "mysql", rb"mysql(?:dump|admin)? (?:[^\n|;&]{0,200}? )?-p" + _WORD),
    ("password", "sshpass", rb"sshpass -p ?" + _WORD),
    ("password", "redis-cli", rb"redis-cli (?:[^\n|;&]{0,200}? )?-a " + _WORD),
    ("password", " login ", rb"(?:docker|podman|az) login (?:[^\n|;&]{0,200}? )?-p " + _WORD),
    ("password", "sqlcmd", rb"sqlcmd (?:[^\n|;&]{0,200}? )?-P ?" + _WORD),
    ("password", "mongo", rb"mongo(?:sh|dump|restore)? (?:[^\n|;&]{0,200}? )?-p " + _WORD),
    ("password", "ldap", rb"ldap(?:search|add|modify) (?:[^\n|;&]{0,200}? )?-w " + _WORD),
    ("password", "zip ", rb"zip (?:[^\n|;&]{0,200}? )?-P " + _WORD),
    ("password", "ssh-keygen", rb"ssh-keygen (?:[^\n|;&]{0,200}? )?-[NP] " + _WORD),
    ("password", "htpasswd", rb"htpasswd -[a-zA-Z]{0,3}b[a-zA-Z]{0,3} \S{1,200} \S{1,100} " + _WORD),
    ("password", " pass:", rb"-pass(?:in|out)? pass:" + _WORD),
    ("password", "securestring", rb"""SecureString (?:-String )?(?=["'])""" + _WORD),
)
_PIPES = (
    ("password", "sudo -s", rb"echo " + _WORD + rb"""["']? ?\| ?sudo -S"""),
    ("password", "chpasswd", rb"""echo ["']?[\w.-]{1,40}:""" + _WORD + rb"""["']? ?\| ?(?:sudo )?chpasswd"""),
)
_BEFORE_LONG_RUNS = (
    (
        "token",
        "bearer ",
        rb"(?i)bearer (?![a-z]{2,}\d*(?:-[a-z]+|-\d+)++(?!\w))(?=[\w.~+/-]{0,40}\d)(?P<secret>[\w.~+/-]{15,}[\w+/]=*)",
    ),
    ("token", "cookie:", rb"(?i)cookie: ?(?=[^\n]{0,400}?=[\w%.+/-]{16})(?P<secret>[\w.-]{1,80}=[ !#-&(-\[\]-_a-~]+)"),
    ("token", "sig=", rb"[?&;]sig=(?P<secret>[\w%+/=-]{20,})"),
    ("token", "-signature=", rb"(?i)x-(?:amz|goog)-signature=(?P<secret>\w{20,})"),
    ("token", '"auth"', rb'"auth": ?"(?P<secret>[A-Za-z0-9+/]{16,}=*)"'),
)
_ANYWHERE = (
    ("password", "identified ", rb"""(?i)identified (?:with \w{1,40} )?by ["'](?P<secret>[^\n"']{1,200})["']"""),
    (
        "token",
        "authorization",
        rb"""(?i)authorization[\\"'\]]{0,3} ?[:=,] ?[\\"']{0,2}(?:(?:basic|bearer|token|bot|api-?key) """
        rb"""|(?=[\w+/-]{20})(?=[\w+/-]{0,40}\d))(?P<secret>(?!(?-i:[A-Z]?[a-z]+)\b)[\w.~+/:-]{7,}[\w+/]=*)""",
    ),
)

_KEY_HEAD = rb"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_WHOLE_KEY = rb"(?:[^-]|-(?!---))*+-{4,5} ?END [A-Z0-9 ]{0,50}-{4,5}"
_CUT_OFF_KEY = rb"(?:(?:[\s>\"'+]|\\[nr])*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version): [ -,.-~]{1,80}))++"
_PUTTY_KEY = rb"Private-Lines: \d{1,3}(?:\s++[A-Za-z0-9+/=]{4,}+(?![^\r\n]))++"


def shaped_secrets(data: bytes, lowered: str) -> Iterator[Found]:
    syntax = (
        _ANYWHERE + (_ADDRESSES if "@" in lowered else ()) + (_COMMANDS if "-" in lowered and " -" in lowered else ())
    )
    syntax += _PIPES if "|" in lowered else ()
    if runs := _long_runs(data):
        syntax += _BEFORE_LONG_RUNS
        yield from _private_keys(data)
        for kind, parts, pattern in _TOKENS:
            if any(part in runs for part in parts):
                yield from _tokens(data, _START + b"(?:" + pattern + b")", kind)
    for kind, part, pattern in syntax:
        if part in lowered:
            for match in re.finditer(pattern, data):
                if not is_placeholder(match["secret"]):
                    yield *match.span("secret"), kind


def _long_runs(data: bytes) -> bytes:
    """The long runs that are not plain words with hyphens, each with what leads up to it."""
    classes, runs, end = data.translate(_RUNS) + b" ", [], 0
    while (start := classes.find(_LONG_RUN, end)) >= 0:
        earliest, end = max(end, start - 64), classes.index(b" ", start)
        if not re.fullmatch(rb"(?:[A-Z]?[a-z]{1,19}+(?:[_-]|$))++", data[start:end]):
            runs.append(data[earliest:end])
    return b"".join(runs)


def _tokens(data: bytes, pattern: bytes, kind: str) -> Iterator[Found]:
    for match in re.finditer(pattern, data):
        start, end = match.span(match.lastgroup or 0)
        is_masked = match[0].lower().endswith(b"x" * 12)
        if not is_masked and (is_mixed(match[0]) or not is_placeholder(match[0])):
            yield start, end, kind


def _private_keys(data: bytes) -> Iterator[Found]:
    if b"PRIVATE KEY" in data:
        for head in re.finditer(_KEY_HEAD, data):
            body = re.compile(_WHOLE_KEY).match(data, head.end()) or re.compile(_CUT_OFF_KEY).match(data, head.end())
            if body and re.search(rb"[A-Za-z0-9+/]{16}", body[0]):
                yield head.start(), body.end(), "private-key"
    if b"Private-Lines" in data:
        yield from ((*match.span(), "private-key") for match in re.finditer(_PUTTY_KEY, data))
