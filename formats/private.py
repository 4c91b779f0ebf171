"""Text that its writer put in `<private>` tags, to keep it out of memory."""

import re

MARK = "[REDACTED:private]"
_TAG = r"(?i)<(/?)private(?: [\w-]+=[^<>\n]{0,80})? ?>"
_QUOTES = ("``", '""', "''", "“”")


def private_spans(text: str) -> list[tuple[int, int]]:
    """The private passages with their tags, in order and apart. A tag in quotation marks is only spoken of."""
    if "<" not in text:
        return []
    spans: list[tuple[int, int]] = []
    opened: list[re.Match[str]] = []
    for tag in re.finditer(_TAG, text):
        start, end = tag.span()
        if text[start - 1 : start] + text[end : end + 1] in _QUOTES:
            continue
        if not tag[1]:
            opened.append(tag)
        elif opened:
            _add(spans, opened.pop().start(), end)
        elif text[start - 1 : start] != " ":  # its opening was cut off, or stands in an earlier message
            _add(spans, 0, end)
    if unclosed := next(filter(_opens_passage, opened), None):
        _add(spans, unclosed.start(), len(text))
    return spans


def without_private(text: str) -> str:
    """For use before a text is shortened, which could part a passage from its tags."""
    parts, done = [], 0
    for start, end in private_spans(text):
        parts.append(text[done:start])
        done = end
    return MARK.join([*parts, text[done:]])


def _add(spans: list[tuple[int, int]], start: int, end: int) -> None:
    while spans and spans[-1][0] >= start:
        spans.pop()
    spans.append((start, end))


def _opens_passage(tag: re.Match[str]) -> bool:
    """Whether a tag that is never closed was meant as one. The logs of macOS print `<private>` in place of values."""
    text = tag.string
    before, after = text[max(0, tag.start() - 4) : tag.start()].rstrip(" "), text[tag.end() : tag.end() + 8]
    if not after or re.match(r" ?(?:tag|block|element|标签|標籤)", after):
        return False
    return after[0].isalnum() or before[-1:] in ("", *"\n.!?。！？") or text.endswith("…")
