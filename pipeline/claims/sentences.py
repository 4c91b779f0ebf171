"""Splitting a message into sentences, and telling which of them the speaker stands behind."""

import re
from typing import Literal, NamedTuple

Stance = Literal["asserted", "question", "hypothetical", "quoted", "code"]
_SENTENCE = re.compile(r"\S.*?(?:[.!?]+(?=\s|$)|[。！？]+|$)", re.MULTILINE)


class Sentence(NamedTuple):
    start: int
    """Its offset in the message."""
    text: str
    stance: Stance


def sentences(text: str) -> list[Sentence]:
    return [
        Sentence(found.start(), found[0], "question" if found[0].endswith(("?", "？")) else "asserted")
        for found in _SENTENCE.finditer(text)
    ]
