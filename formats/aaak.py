"""AAAK, the shorthand of closets, diaries and the wake-up file: lines of `TAG: statement | statement`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from palace.formats.text import one_line

STATEMENT_TOKENS = 45
"""A statement, with its line's tag, stays under this."""

MOST_STARS = 4

HALL_TAGS = {"facts": "FACT", "events": "EVENT", "discoveries": "FOUND", "preferences": "PREF", "advice": "ADVICE"}

SPEC = """\
AAAK is shorthand that needs no legend. A line is `TAG: statement | statement`.
A statement stands alone: keep its subject, numbers, dates and negation, and stay under 45 tokens.
With no subject it is about the user, or about the person whose name tags the line.
ADVICE is only what an assistant suggested.
a→b a change, a>b a choice, (brackets) a role, reason or date, + and, ★ to ★★★★ weight.
Drop filler, keep the speaker's language, and write plain words: codes, capitals and dots cost more tokens.
Tags: ME TEAM PROJ FACT DEC PREF NEXT EVENT FOUND ADVICE, or any short word.

ME: Ines, backend lead at Tidewell (ferry ticketing)
DEC: hosting Fly→Hetzner (cost) | queue NATS>Kafka ★★★
PREF: no Friday deploys | plain SQL, no ORM
NEXT: Baltic launch Oct 6"""

_OTHER_TAGS = {"DONE": "events", "SESSION": "events", "BUG": "discoveries", "LESSON": "discoveries"}
_LONGEST_TAG = 40
_TAG_WORD = rf"[^:：|｜★\s]{{1,{_LONGEST_TAG}}}"
_TAG = rf"({_TAG_WORD}(?: {_TAG_WORD}){{0,3}})(?:: |：)|([A-Z][A-Z0-9_]{{1,15}}):(?!//)"
_CAPITALS = r"[A-Z][A-Z0-9_]{1,15}(?::(?!//)|：)"
_DOTTED = r"(?<![\w./@:-])[a-z]{2,}(?:\.[a-z]{2,}){2,}(?![\w/@-]|\.\w)"
_HOST_ENDINGS = (".com", ".org", ".net", ".io", ".dev", ".cn", ".uk", ".py", ".js", ".ts", ".json", ".gz", ".md")


class Statement(NamedTuple):
    tag: str
    """Its line's tag; empty on a line that has none."""
    text: str
    stars: int = 0


def clean(text: str) -> str:
    """`text` made safe to stand as one statement: on one line, with no bar or star."""
    return one_line(text.replace("|", "/").replace("｜", "/").replace("★", "*"))


def as_tag(name: str) -> str:
    """A person's name made fit to head a line."""
    words = re.sub("[:：]", " ", clean(name)).split()
    return " ".join(word[:_LONGEST_TAG] for word in words[:4]) or "Someone"


def hall_of(tag: str) -> str:
    """The hall in which a line with this tag belongs."""
    return next((hall for hall, known in HALL_TAGS.items() if known == tag), _OTHER_TAGS.get(tag, "facts"))


def write(statements: Iterable[Statement]) -> str:
    """One line for each tag, in the order in which the tags first appear."""
    lines: dict[str, list[str]] = {}
    for tag, text, stars in statements:
        if text := clean(text):
            lines.setdefault(tag, []).append(f"{text} {'★' * min(stars, MOST_STARS)}".rstrip())
    return "\n".join((f"{tag}: " if tag else "") + " | ".join(parts) for tag, parts in lines.items())


def parse(text: str) -> list[Statement]:
    """The statements of any text, written by `write` or by hand. Stars that stand alone weigh their whole line."""
    return [statement for line in text.splitlines() for statement in _parse_line(line)]


def _parse_line(line: str) -> list[Statement]:
    line = line.strip()
    tagged = re.match(_TAG, line)
    tag, body = (tagged[1] or tagged[2], line[tagged.end() :]) if tagged else ("", line)
    parts = [(one_line(part.replace("★", " ")), min(part.count("★"), MOST_STARS)) for part in re.split("[|｜]", body)]
    shared = max((stars for text, stars in parts if not text), default=0)
    return [Statement(tag, text, stars or shared) for text, stars in parts if text]


def is_aaak(line: str) -> bool:
    """Whether a line is already shorthand. A row of a Markdown table is not."""
    line = line.strip()
    return bool(re.match(_CAPITALS, line)) or "★" in line or ("|" in line and not line.startswith("|"))


def spelt_out(text: str) -> str:
    """`auth.bypass.found` as `auth bypass found`, which costs less and can be searched. Hosts and files stay."""
    return re.sub(_DOTTED, lambda run: run[0] if run[0].endswith(_HOST_ENDINGS) else run[0].replace(".", " "), text)
