"""How text is spelt in the keyword index, and how a user's words become a safe query of it.

Hooks import this, so it needs only the standard library. SQLite does the stemming.
"""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable

from palace.formats.text import CJK, valid

TOKENIZER = "porter unicode61 remove_diacritics 2"
"""As in the schema."""

NAME_MARK = "0name"
"""Added to a name that is also a common word, so that Will is told from "will"."""

_RUN = f"[{CJK}]+"
_NAMESAKE = (
    r"(?:Will|May|Can|Go|IT|US|WHO)\b"
    r"(?!['’]t| (?:I|you|we|he|she|it|they|the|this|that|these|there|my|our|your|a|be|not|to)\b)"
)
_HUMP = r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_SIGNS = {"C++": "cplusplus", "c++": "cplusplus", "C#": "csharp", "c#": "csharp", "F#": "fsharp"}
_MOST_PHRASES = 32


def simplified(text: str) -> str:
    """As `words.simplified`, but plain English does not pay for importing that."""
    if text.isascii():
        return text
    from palace.formats import words  # deferred: start-up time

    return words.simplified(text)


def pairs(run: str) -> list[str]:
    """Each character of a CJK run with the next one. The last stands alone, so every character starts one term."""
    return [run[start : start + 2] for start in range(len(run))]


def spelt(text: str) -> str:
    """`text` with its terms apart and in their order."""
    for sign, word in _SIGNS.items():
        if sign[-1] in text:
            text = text.replace(sign, f"{word} ")
    if text.isascii():
        return text
    text = simplified(unicodedata.normalize("NFKC", valid(text)))
    return re.sub(_RUN, lambda run: f" {' '.join(pairs(run[0]))} ", text)


def humps(word: str) -> list[str]:
    """The parts of a camelCase word."""
    return re.split(_HUMP, word)


def namesakes(text: str) -> list[str]:
    """The common words that `text` seems to use as names."""
    starts = re.finditer(_NAMESAKE, text)
    return [found[0] for found in starts if not text[found.start() - 1 : found.start()].isalnum()]


def index_text(text: str) -> str:
    """What the index is given for `text`: its terms, then the parts of its identifiers, then its marked names."""
    plain = spelt(text)
    extras = [name + NAME_MARK for name in namesakes(plain)]
    end = 0
    for hump in re.finditer(r"[A-Z](?<=[a-z].)[A-Za-z]*", plain):
        start = hump.start()
        while start > end and plain[start - 1].isalpha():
            start -= 1
        end = hump.end()
        extras += humps(plain[start:end])
    return f"{plain} {' '.join(extras)}" if extras else plain


def phrase(text: str) -> str:
    """An FTS5 expression for these words side by side, or "" if there are none. No part of `text` is syntax."""
    words = re.findall(r"[^\W_]+", spelt(text))
    if not words:
        return ""
    if not re.fullmatch(_RUN, words[-1]):
        return f'"{" ".join(words)}"'
    if len(words) > 1 and len(words[-2]) == 2 and re.fullmatch(_RUN, words[-2]):
        return f'"{" ".join(words[:-1])}"'  # the run may go on in the text, so its lone last character is left out
    return f'"{" ".join(words)}" *'


def match_any(texts: Iterable[str]) -> str:
    """An FTS5 query for drawers that hold any of these words or phrases. It is valid whatever they are."""
    phrases = list(dict.fromkeys(filter(None, map(phrase, texts))))
    return " OR ".join(phrases[:_MOST_PHRASES]) or '""'


def stems(words: Iterable[str]) -> dict[str, str]:
    """The term under which the index holds each word. A word that gives no term is left out."""
    distinct = list(dict.fromkeys(words))
    db = sqlite3.connect(":memory:")
    try:
        db.execute(f"CREATE VIRTUAL TABLE words USING fts5 (word, content = '', tokenize = '{TOKENIZER}')")
        db.execute("CREATE VIRTUAL TABLE terms USING fts5vocab (words, instance)")
        db.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", enumerate(distinct))
        return {distinct[n]: term for n, term in db.execute("SELECT doc, term FROM terms WHERE offset = 0")}
    finally:
        db.close()
