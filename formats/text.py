"""Small operations on text that any script may be written in."""

import re

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uac00-\ud7af"
"""The ranges of a character class: kana, Han and Hangul."""

_CJK = f"[{CJK}]"
_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def has_cjk(text: str) -> bool:
    return not text.isascii() and re.search(_CJK, text) is not None


def valid(text: str) -> str:
    """`text` with lone surrogates replaced, so that it can be encoded."""
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def printable(text: str) -> str:
    """`text` without the control characters that a terminal would obey. Tabs and newlines stay."""
    return re.sub(_CONTROL, "\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, limit: int | None = None) -> str:
    """`text` on one line, cut to `limit` characters with an ellipsis."""
    line = printable(" ".join(text.split()))
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def language_of(text: str) -> str:
    """The code of the tables in `languages/` that `text` is read with."""
    return "zh" if has_cjk(text) else "en"
