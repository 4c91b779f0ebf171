"""Passwords given to a function by position, as in `smtp.login(user, "…")`."""

import re
from collections.abc import Iterator

from palace.pipeline.record.redact.shapes import Found
from palace.pipeline.record.redact.values import is_noun, is_placeholder, is_strong, looks_like_password

_PARTS = (
    "login",
    "logon",
    "log_in",
    "sign",
    "auth",
    "credential",
    "connect",
    ".begin",
    "_bind",
    "passw",
    "hashpw",
    "smtp",
    "ftp",
    "imap",
    "pdo(",
)
_CALL = (
    rb"(?P<login>log_?[io]n|sign_?in|authenticate|credentials?|basic_?auth|digest_?auth|auth ?[=:] ?|\.auth\b)"
    rb"|(?P<setter>(?:set|check|hash|verify|change|with|\.)_?password|password_hash|hashpw)"
    rb"|connect|auth|smtp|ftp|imap|\.begin|simple_bind|new pdo"
)
_LITERAL = rb"""\([^()"'`]{0,200}+(?:\(\)[^()"'`]{0,200}+)?["'`]"""
_ARGUMENTS = rb"""\((?P<arguments>(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|\(\)|[^()"']){1,200}+)\)"""
_ARGUMENT = rb"""\s*+(?:b?(?P<quote>["'`])(?P<text>(?:(?!(?P=quote)).)*)(?P=quote)\s*|[^,]*)(?:,|$)"""
_USER = rb"""(?i)user|email|["'](?:admin|root|[\w.+-]+@[\w.-]+)["']"""
_FIELD = rb"""pass(?:word|wd)?\w{0,10}[\]"')]{1,4}(?:, ?|\.(?:fill|type|send_?keys)\()["']([^\n"']{6,200})["']\)"""
"""A browser test that types into a password field."""


def passed_secrets(data: bytes, lowered: str) -> Iterator[Found]:
    if "(" not in lowered or not re.search(_LITERAL, data):
        return
    end = 0
    for opening in re.finditer(rb"\(", data) if any(part in lowered for part in _PARTS) else ():
        start, end = max(end, opening.start() - 40), opening.end()
        call = re.compile(_ARGUMENTS).match(data, opening.start())
        callee = call and re.search(b"(?:%s)\\w{0,24}\\($" % _CALL, data[start:end].lower())
        if call and callee and (span := _password(call, callee.lastgroup)):
            yield *span, "password"
    for field in re.finditer(_FIELD, data.lower()) if "pass" in lowered else ():
        if looks_like_password(data[slice(*field.span(1))]):
            yield *field.span(1), "password"


def _password(call: re.Match[bytes], role: str | None) -> tuple[int, int] | None:
    """Only a setter takes it first. The less that a function's name says, the more the value must look the part."""
    arguments = list(re.compile(_ARGUMENT).finditer(call.string, *call.span("arguments")))
    after_user = [False, *(re.search(_USER, argument[0]) is not None for argument in arguments)]
    for position in sorted(range(role != "setter", len(arguments)), key=lambda n: not after_user[n]):
        value = arguments[position]["text"]
        if not value or len(value) < 4 or is_placeholder(value):
            continue
        expected = (role == "login" and after_user[position]) or (role == "setter" and len(arguments) == 2)
        expected |= role == "login" and position == 1 and bool(arguments[0]["text"]) and is_noun(value)
        if (expected and value.isalnum()) or (looks_like_password(value) and (role or is_strong(value))):
            return arguments[position].span("text")
    return None
