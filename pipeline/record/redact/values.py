"""Telling a secret from the code, placeholder or plain word that may stand in its place."""

import re
from functools import cache

from palace.formats.cues import load_cues

_REFERENCE = (
    rb"\[REDACTED|\$[{(]|\$[A-Za-z_]+$|\$[A-Z_][A-Z\d_]*$|\$\w+(?:->|:)|%[(\w]\w*[%)]|%s$|#?\{|<.*>$|\[.*\]$|\(|\\|!!"
    rb"|~?\.{0,2}/[a-z.][a-z\d_.-]*/|\./|[a-z]+://|[A-Z]:\\|arn:|--"
    rb"|.*(?:\.\.\.|\*\*\*|(?i:\bx{4}|_x{4}|x{6})|\xe2\x80\xa6|\xe2\x80\xa2)"
)
_TECHNICAL = (
    rb"(?i)(?:sha|aes|rsa|md|base|utf|pbkdf|argon|oauth|hs|rs|ed|x)-?\d+(?:id)?(?:-[a-z]+)*"
    rb"|[\d:.]+(?:\+|st|nd|rd|th)?-[a-z-]+|\d\d?-\d+|1password|v\d+(?:\.\d+)+(?:[-+][\w.]+)?|\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?"
    rb"|[-dl](?:[r-][w-][xst-]){3}[@+.]?|[\w.-]+\.(?:json|pem|key|txt|ya?ml|env|p12)"
    rb"|[a-z]+(?:-?>[a-z]+)+|(?:min|max)[a-z_]*=\d+|\d+-?(?:char(?:acter)?|digit|bit|byte|day|hour|min(?:ute)?)s?"
)
"""Algorithms, ratios, ranges, versions, dates, file modes and names, ways through a menu, and limits."""

_INVITATION = rb"(?i)(?:put|add|paste|insert|enter)?your[a-z_-]+|my[_-](?:[a-z]+[_-])?secret"
_CODE = rb"[&*@!:]?[A-Za-z_][\w-]*\)?(?:(?:[?!]?\.|->|::)[A-Za-z_]\w*)*(?:[(\[<].*)?"
_ADDRESS = (
    rb"[\w.+-]+@[a-z\d-]+(?:\.[a-z]{2,}|:).*|[\w./-]+\.[a-z]{2,4}(?::\d+)?|[a-z\d_.-]*/[a-z\d_./-]*|\w+=.*|.*[:{(]"
)
"""An e-mail address or shell prompt, a host or file, a path, another setting, or the opening of a block."""

_NO_PASSPHRASE = ("placeholders", "ordinary")


@cache
def words(name: str) -> frozenset[bytes]:
    """One of the lists of secrets.toml, from every language."""
    return frozenset(word.encode() for cues in load_cues("secrets").values() for word in cues["words"].get(name, ()))


def split_name(name: bytes) -> list[bytes]:
    """The words of an identifier in any style, in lower case."""
    return [word.lower() for word in re.findall(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def is_placeholder(value: bytes) -> bool:
    """A variable, template, path or masked value, or words such as `your-key-here`."""
    if re.match(_REFERENCE, value) or b"[REDACTED" in value or re.fullmatch(_TECHNICAL, value):
        return True
    if (len(set(value)) == 1 and not value.isdigit()) or re.fullmatch(_INVITATION, value):
        return True
    plain = re.fullmatch(rb"[A-Za-z_ .,:'-]+[!?]?|[A-Za-z][A-Za-z,']* [\w .,'-]+", value)
    return plain is not None and not words("placeholders").isdisjoint(split_name(value))


def is_random(value: bytes) -> bool:
    """Whether it has a stretch that reads as no words do: letters and digits, or the two cases, keep taking turns."""
    for run in re.findall(rb"[A-Za-z0-9]{6,}", value):
        pieces = re.findall(rb"[A-Z]?[a-z]+|[A-Z]+|\d+", run)
        if len(pieces) >= 4 and (len(run) < 3.5 * len(pieces) or sum(map(bytes.isdigit, pieces)) >= 3):
            return True
    return False


def is_digest(value: bytes) -> bool:
    """A hash or a UUID."""
    return re.fullmatch(rb"[0-9a-fA-F-]+", value) is not None


def is_mixed(value: bytes) -> bool:
    """Whether it holds a digit or a sign that no word or identifier has."""
    return re.search(rb"[\d!@#$%^&*+=?~]", value) is not None


def is_code(value: bytes) -> bool:
    """A call, an index or an attribute."""
    if not re.search(rb"[(\[<.]|->|::", value) or not re.fullmatch(_CODE, value):
        return False
    head, *arguments = re.split(rb"[(\[<]", value)
    if arguments:
        return b"." in head or not is_random(head)
    return not is_random(head) and not re.match(rb"\w*\d\.", head)


def is_passphrase(value: bytes) -> bool:
    """Three or more words that make no phrase: none is of the kind that holds a sentence or a program together."""
    if not re.fullmatch(rb"[A-Za-z][a-z]+\d{0,4}([-_. +])(?:(?:[A-Za-z][a-z]+\d{0,4}|\d{1,4})(?:\1|!?$)){2,12}", value):
        return False
    parts = split_name(value)
    describes = len(parts) < 3 or parts[0].endswith((b"ed", b"ly")) or (b" " in value and parts[0].endswith(b"ing"))
    return (not describes or parts[0] == b"red") and all(words(name).isdisjoint(parts) for name in _NO_PASSPHRASE)


def is_strong(value: bytes) -> bool:
    """Whether it mixes three of small letters, capitals, digits and signs, as sites ask of a password."""
    return sum(re.search(kind, value) is not None for kind in (rb"[a-z]", rb"[A-Z]", rb"\d", rb"[!@#$%^&*+?~]")) >= 3


def looks_like_password(value: bytes) -> bool:
    """For a value that only its place suggests is one."""
    if is_passphrase(value):
        return True
    if not re.fullmatch(rb"[!-~]{6,128}", value) or is_placeholder(value) or is_code(value):
        return False
    if re.fullmatch(_ADDRESS, value) or not re.search(rb"[A-Za-z].*[A-Za-z]", value):
        return False
    return is_random(value) or is_mixed(value.strip(b"!?*#"))


def is_noun(value: bytes) -> bool:
    """A long plain word with none of the endings of an adjective, which would only describe a password."""
    word = value.lower()
    return (
        word.isalpha() and len(word) >= 8 and not (word.endswith(tuple(words("endings"))) or word in words("ordinary"))
    )


def is_unmistakable(value: bytes) -> bool:
    """Both cases, a digit, and a sign that no name has: near the word `password`, this is one, whatever the syntax."""
    kinds = (rb"[a-z]", rb"[A-Z]", rb"\d", rb"\w[!@#$%^&*]")
    return all(re.search(kind, value) for kind in kinds) and not re.search(rb"%[0-9A-F]{2}|\*\*|@[a-z]+$", value)
