"""Replacing secrets with `[REDACTED:kind]`. Hooks use this too, so it loads only the standard library.

The search runs over UTF-8 bytes, where a change of case keeps every offset and a word ends at a Chinese character.
Each pattern is compiled and tried only if a plain substring test says that it could match.
"""

from palace.pipeline.redact.named import named_secrets
from palace.pipeline.redact.shapes import shaped_secrets

_MOST_PASSES = 4


def redact(text: str) -> str:
    """`text` with its secrets replaced. All else is left as it is, and so is text already redacted."""
    data = original = text.encode("utf-8", "surrogatepass")
    for _ in range(_MOST_PASSES):  # removing one secret can lay bare the edge of another
        lowered = data.lower()
        found = [*shaped_secrets(data, lowered), *named_secrets(data, lowered)]
        if not found:
            break
        data = _replaced(data, found)
    return text if data is original else data.decode("utf-8", "surrogatepass")


def _replaced(data: bytes, found: list[tuple[int, int, str]]) -> bytes:
    """Secrets that overlap become one, of the kind found first."""
    parts, done = [], 0
    for start, end, kind in sorted(found, key=lambda secret: secret[0]):
        if start >= done:
            parts += [data[done:start], f"[REDACTED:{kind}]".encode()]
        done = max(done, end)
    return b"".join([*parts, data[done:]])
