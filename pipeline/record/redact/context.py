"""Whether the value beside a name is a secret. The less that the syntax says, the more the value must look the part."""

import re
from typing import NamedTuple

from palace.pipeline.record.redact.values import (
    is_code,
    is_digest,
    is_mixed,
    is_noun,
    is_passphrase,
    is_placeholder,
    is_random,
    is_strong,
    looks_like_password,
    split_name,
    words,
)

_ALONE = (b"pass", b"pw", b"pwd", b"psk")
"""Names that are a secret's only as a whole word: not in `bypass`."""

_SEEDS = (b"phrase", b"mnemonic")
_IDENTIFIER = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
_LINE_END = rb"[,;]? *(?:[\r\n]|$)"
_CLAUSE_END = rb" *(?:[.,;!)](?!\w)|[\r\n\"'`(\xe2\xe3\xef]|- |$)"


class Named(NamedTuple):
    """What stands around a value."""

    kind: str
    name: bytes
    line: bytes
    """Up to the end of the name."""
    lead: str
    """How the name leads to the value: assigned, listed, said, beside, below or cell."""
    sign: bytes
    quoted: bool = False
    after: bytes = b""

    @property
    def identifier(self) -> bytes:
        """The whole name with which the line ends."""
        return self.line[len(self.line.rstrip(_IDENTIFIER)) :]

    @property
    def qualifier(self) -> bytes:
        """The word just before the name, in the same identifier or not."""
        return b"".join(split_name(self.line[-len(self.name) - 20 : -len(self.name)])[-1:])

    @property
    def in_prose(self) -> bool:
        """Whether the name is a word by itself that follows another, as in `boarding pass`."""
        return re.search(rb"[A-Za-z] $", self.line[: -len(self.name)]) is not None and self.sign != b"="


def is_secret(value: bytes, at: Named) -> bool:
    if at.kind == "digits":
        return _is_pin(value, at) or (at.qualifier in (b"recovery", b"backup") and _is_serial(value))
    if len(value) < 4 or is_placeholder(value) or not (value.isascii() or (is_mixed(value) and len(value) < 20)):
        return False
    if at.lead == "below" and (not re.match(_LINE_END, at.after) or any(c in value and c in at.line for c in b",;|")):
        return False
    if not at.quoted and is_code(value) and not (is_passphrase(value) and _is_literal(at)):
        return False
    return _is_password(value, at) if at.kind == "password" else _is_key(value, at)


def spoken_length(text: bytes, at: Named) -> int:
    """The length of the secret of several words with which `text` opens, or 0."""
    if at.kind == "digits" or (at.lead == "beside" and at.name != b"passphrase") or at.sign.endswith(b" to "):
        return 0
    if at.name in _SEEDS:
        seed = re.match(rb"[a-z]{3,8}(?: [a-z]{3,8}){11,23}\b", text)
        return seed.end() if seed and sum(word in words("ordinary") for word in seed[0].split()) < 3 else 0
    if at.kind != "password" or at.name in _ALONE or at.qualifier in words("topics"):
        return 0
    run = re.match(rb"[A-Za-z][a-z]+(?: [A-Za-z][a-z]+| \d{1,4}\b){2,9}", text)
    said = run[0].split() if run else []
    count = next((n for n, word in enumerate(said) if word.lower() in words("ordinary")), len(said))
    phrase = b" ".join(said[:count])
    if count < 4 - (at.name == b"passphrase") or not is_passphrase(phrase):
        return 0
    return len(phrase) if re.match(_CLAUSE_END, text[len(phrase) :]) or (at.name == b"passphrase" and count > 3) else 0


def _is_literal(at: Named) -> bool:
    """Whether no program would stand here."""
    return (
        at.lead != "assigned" or at.in_prose or at.identifier.isupper() or not at.after.startswith((b",", b")", b";"))
    )


def _is_pin(value: bytes, at: Named) -> bool:
    """`pin` also names a chip's leg and India's postal code, and `code` names many things."""
    if at.name.startswith(b"cv") or (at.qualifier, at.name) == (b"security", b"code"):
        return re.fullmatch(rb"\d{3,4}", value) is not None
    if not re.fullmatch(rb"\d{4,8}#?", value) or re.match(rb"[.,:/-]\d|'s", at.after):
        return False
    opens_lock = not words("locks").isdisjoint([at.qualifier, *split_name(at.sign)])
    if at.name == b"code":
        return opens_lock
    if not at.name.isascii():
        return True
    if not re.search(
        rb"(?<![A-Za-z])(?i:pin)|(?<=[a-z])P(?:in|IN)", at.line[-len(at.name) - 1 :]
    ):  # the end of a longer word
        return False
    if opens_lock or (at.qualifier, at.name) == (b"my", b"pin"):
        return True
    is_postal = at.name.endswith(b"code") and len(value) == 6 and b" to " not in at.sign
    if is_postal or not words("other_pins").isdisjoint(split_name(at.line + at.sign)):
        return False
    in_capitals = b"PIN" in at.line[-len(at.name) :]
    if at.lead == "beside" or at.sign.endswith(b" to "):
        return in_capitals
    goes_on = at.lead == "said" and not words("ordinary").isdisjoint(at.after.split()[:1])
    return in_capitals or at.quoted or goes_on or re.match(_CLAUSE_END, at.after) is not None


def _is_serial(value: bytes) -> bool:
    """Groups of capitals and digits, as in a licence key or a recovery code."""
    return re.fullmatch(rb"[A-Z\d]{4,6}(?:-[A-Z\d]{4,6}){1,7}", value) is not None and not is_placeholder(value)


def _is_password(value: bytes, at: Named) -> bool:
    name = at.identifier
    if at.name in _ALONE and not _is_short_name(value, at):
        return False
    if at.lead in ("below", "cell"):
        labelled = at.lead == "cell" or at.sign.strip() != b"" or at.line.count(b" ") < 5
        if at.lead == "cell" and not at.sign and is_noun(value):
            return at.qualifier in words("private") or not words("accounts").isdisjoint(split_name(at.line))
        return labelled and (looks_like_password(value) or re.fullmatch(rb"\d{6,12}", value) is not None)
    if at.lead == "listed":
        return name.isupper() and not re.fullmatch(rb"[A-Z_]+", value)
    if at.lead == "beside":
        if name.startswith(b"-") or name.endswith(b"_PASSWORD") or (at.quoted and name == b"PASSWORD"):
            return at.quoted or looks_like_password(value)
        if value.isdigit():
            return not at.name.isascii() and (len(value) >= 6 or re.match(_CLAUSE_END, at.after) is not None)
        return is_passphrase(value) if b" " in value or not re.search(rb"\d", value) else looks_like_password(value)
    if at.quoted:
        return b" " not in value or (
            (value.islower() or bool(re.match(rb"[A-Za-z]+\d", value)) or is_passphrase(value))
            and value == value.strip()
        )
    if at.lead == "said":
        return _is_said(value, at)
    if is_mixed(value.rstrip(b"!?*")) or is_random(value):
        return not re.fullmatch(rb"(?i)[a-z_]*(?:password|passwd|pwd|pass)_?\d", value)
    return _is_setting(at) or (is_passphrase(value) and _is_literal(at))


def _is_short_name(value: bytes, at: Named) -> bool:
    """Whether `pass` and the like stand for a password here."""
    if split_name(at.identifier)[-1:] != [at.name] and at.qualifier not in (b"store", b"key", b"require"):
        return False
    if at.name != b"pass":
        return not at.sign.startswith(b"_") or at.lead == "assigned"
    owned = at.qualifier in words("private") or re.search(rb"(?i)\b(?:user|login)", at.line) is not None
    if at.qualifier in words("public") or (at.in_prose and not owned):
        return False
    if at.identifier.lower() != b"pass":
        return at.lead == "assigned" or looks_like_password(value)
    return (at.lead == "assigned" or owned) and ((at.quoted and b" " not in value) or looks_like_password(value))


def _is_said(value: bytes, at: Named) -> bool:
    ends = re.match(_CLAUSE_END, at.after) is not None
    if value.isdigit():
        return len(value) >= 6 or ends
    if value.isalpha() and not is_random(value):
        return ends and is_noun(value) and at.sign.endswith(b" is ") and at.name not in _ALONE
    return is_passphrase(value) or (len(value) >= 6 and (is_mixed(value.rstrip(b"!?*")) or is_random(value)))


def _is_setting(at: Named) -> bool:
    """Whether a plain word is a value here, as in a shell, YAML or a connection string, and not a variable."""
    name = at.identifier
    if at.sign in (b"=", b">"):
        return at.after[:1] not in (b",", b")") and not name.startswith((b"self.", b"this."))
    if b"=" in at.sign or (at.in_prose and at.qualifier in words("topics")):
        return False
    opens_line = re.fullmatch(rb"[ \t-]*(?:\w+ ){0,2}", at.line.removesuffix(name or at.name)) is not None
    return (opens_line or name.isupper() or not name) and at.after[:1] in (b"", b"\n", b"\r", b"\xe3")


def _is_key(value: bytes, at: Named) -> bool:
    if b" " in value or len(value) < 8 or re.fullmatch(rb"0x[0-9a-fA-F]{40}|pk_\w+|ssh-.*", value):
        return False
    name, before, assigned = at.identifier, at.qualifier, at.lead == "assigned"
    if not at.quoted and re.fullmatch(rb"[\w.]*(?:Key|Token|Secret)(?:[A-Z][a-z]+)*", value):  # the name of a type
        return False
    if before in words("public") or at.name in (*_SEEDS, b"login"):
        return False
    private = before in words("private")
    if private and _is_serial(value):
        return True
    if at.name in (b"key", b"auth") and not private:
        setting = assigned and ((name.isupper() and name != b"KEY") or at.line.endswith((b"?key", b"&key")))
        plain = re.fullmatch(rb"[\w+=-]+|[A-Za-z0-9+/]+=*", value) is not None
        return len(value) >= 20 and plain and is_random(value) and (setting or not is_digest(value))
    figurative = at.in_prose and not private
    if is_random(value):
        return len(value) >= 16 or (assigned and not figurative) or (private and is_strong(value))
    if private and at.lead == "said":
        return at.name == b"secret" and (is_strong(value) or is_passphrase(value))
    if not assigned or figurative or (at.name == b"token" and not before and len(value) < 16):
        return False
    if re.search(rb"[A-Za-z]", value) and is_mixed(value):
        return at.quoted or not re.fullmatch(rb"[a-z_]+\d|[A-Z][a-z]+\d+(?:[A-Z][a-z]+)+", value)
    is_variable = re.fullmatch(rb"[A-Z_]+", value) is not None
    literal = at.quoted or (name.isupper() and at.sign == b"=") or (private and is_passphrase(value))
    return literal and not is_variable and (at.name == b"secret" or before in (b"secret", b"api"))
