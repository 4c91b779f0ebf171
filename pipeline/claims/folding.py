"""One spelling to match cues against: lower case, simplified Chinese, plain apostrophes."""

from palace.formats.words import simplified

_MARKS = str.maketrans({"’": "'", "‘": "'", "İ": "i", "\u3000": " ", "\u00a0": " "})


def fold(text: str) -> str:
    """As long as `text`, so that an offset into one is an offset into the other."""
    return text.lower() if text.isascii() else simplified(text.translate(_MARKS)).lower()
