"""Replacing secrets and private text with `[REDACTED:kind]`. Hooks use this too, so it loads only the standard library.

The search runs over UTF-8 bytes, where a change of case keeps every offset and a word ends at a Chinese character.
Each pattern is compiled and tried only if a plain substring test says that it could match.
"""

from collections.abc import Iterable, Iterator

from palace.formats.private import MARK, private_spans
from palace.pipeline.record.redact.calls import passed_secrets
from palace.pipeline.record.redact.named import named_secrets
from palace.pipeline.record.redact.shapes import shaped_secrets

Edit = tuple[int, int, str]
"""The start and end of a passage, in characters, and the mark that takes its place."""

_MOST_PASSES = 5


def redact(text: str) -> str:
    """`text` with its secrets replaced. All else is left as it is, and so is text already redacted."""
    for _, after in redactions(text):
        text = after
    return text


def redactions(text: str) -> Iterator[tuple[list[Edit], str]]:
    """The edits of each pass, and the text after them. Removing one secret can lay bare the edge of another."""
    for _ in range(_MOST_PASSES):
        edits = [(start, end, MARK) for start, end in private_spans(text)] or _secrets(text)
        if not edits:
            return
        yield edits, (text := edited(text, edits))


def edited(text: str, edits: Iterable[Edit]) -> str:
    """The edits are in order and apart."""
    parts, done = [], 0
    for start, end, mark in edits:
        parts += [text[done:start], mark]
        done = end
    return "".join([*parts, text[done:]])


def _secrets(text: str) -> list[Edit]:
    """Secrets that overlap become one, of the kind found first."""
    data = text.encode("utf-8", "surrogatepass")
    lowered = data.lower().decode("latin-1")  # the same offsets, and `in` is much quicker on text than on bytes
    found = [*shaped_secrets(data, lowered), *named_secrets(data, lowered), *passed_secrets(data, lowered)]
    if not found:
        return []
    edits: list[Edit] = []
    done = position = 0
    for start, end, kind in sorted(found, key=lambda secret: secret[0]):
        if start >= done:
            edits.append((position + _characters(data[done:start]), 0, f"[REDACTED:{kind}]"))
        if end > done:
            done, position = end, position + _characters(data[done:end])
            edits[-1] = edits[-1][0], position, edits[-1][2]
    return edits


def _characters(data: bytes) -> int:
    return len(data.translate(None, bytes(range(0x80, 0xC0))))
