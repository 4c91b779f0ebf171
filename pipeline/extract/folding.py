"""One spelling to match cues against: lower case, simplified Chinese, plain apostrophes."""

from palace.formats.words import simplified

_MARKS = {"’": "'", "‘": "'", "İ": "i", "\u3000": " ", "\u00a0": " "}


def fold(text: str) -> str:
    """As long as `text`, so that an offset into one is an offset into the other."""
    if text.isascii():
        return text.lower()
    for mark, plain in _MARKS.items():
        text = text.replace(mark, plain)
    return simplified(text).lower()
