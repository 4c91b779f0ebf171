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
    rb"|\d+\+?-[a-z-]+|\d\d?-\d+|1password"
)


@cache
def words(name: str) -> frozenset[bytes]:
    """One of the lists of secrets.toml, from every language."""
    return frozenset(word.encode() for cues in load_cues("secrets").values() for word in cues["words"][name])


def split_name(name: bytes) -> list[bytes]:
    """The words of an identifier in any style, in lower case."""
    return [word.lower() for word in re.findall(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def is_placeholder(value: bytes) -> bool:
    """A variable, template, path or masked value, or words such as `your-key-here`."""
    if re.match(_REFERENCE, value) or b"[REDACTED" in value or re.fullmatch(_TECHNICAL, value):
        return True
    if (len(set(value)) == 1 and not value.isdigit()) or re.fullmatch(rb"(?i)your[a-z_-]+", value):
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
