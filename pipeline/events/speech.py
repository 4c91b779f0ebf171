"""Reading what was said around the tool calls."""

import re
from functools import cache
from typing import Literal

from palace.formats.cues import load_cues
from palace.formats.sentences import sentences
from palace.formats.text import has_cjk, one_line
from palace.formats.words import simplified

Cue = Literal["complaint", "undo", "give_up", "unfinished", "solved", "reason", "repair", "next_time", "announcement"]

_READ_CHARACTERS = 4000
_SHORT_PROMPT = 60
_TELLING = 25
"""Bytes: an opening sentence shorter than this takes the next one with it."""


def says(cue: Cue, text: str) -> bool:
    return _pattern(cue).search(_folded(text)) is not None


def only_goes_on(prompt: str) -> bool:
    """Whether a prompt asks for nothing of its own, as "ok, do it" does."""
    if len(prompt) > _SHORT_PROMPT:
        return False
    return not re.search(r"\w", _words("go_on").sub("", _folded(prompt))) and not prompt.startswith("/")


def prose(text: str) -> list[str]:
    """The speaker's own sentences, without headings, code or Markdown emphasis."""
    plain = re.sub(r"(?m)^#{1,6} .*|\*\*", "", text[:_READ_CHARACTERS])
    return [found.text for found in sentences(plain) if found.form == "prose"]


def pasted(text: str) -> str:
    """The parts of a prompt that a program printed."""
    parts = [found.text for found in sentences(text[:_READ_CHARACTERS]) if found.form != "prose"]
    return "\n".join(parts + re.findall(r"`([^`\n]{20,400})`", text[:_READ_CHARACTERS]))


def gist(text: str, limit: int) -> str:
    """The opening of `text` that says something, on one line."""
    kept = ""
    for sentence in prose(text):
        kept = f"{kept} {_without_filler(sentence)}".strip()
        if len(kept.encode()) >= _TELLING:
            break
    return one_line(kept.rstrip(":：.。 "), limit)


def _without_filler(sentence: str) -> str:
    folded, start = _folded(sentence), 0
    while found := _words("filler").match(folded, start):
        start = len(folded) - len(folded[found.end() :].lstrip(",.!:，。！： "))
    return sentence[start:].rstrip("?？") if start and len(folded) == len(sentence) else sentence


def _folded(text: str) -> str:
    return simplified(text[:_READ_CHARACTERS]).lower().replace("’", "'")


@cache
def _pattern(cue: str) -> re.Pattern[str]:
    return re.compile("|".join(part for cues in load_cues("work").values() for part in cues[cue]), re.MULTILINE)


@cache
def _words(cue: str) -> re.Pattern[str]:
    """Any entry of a list as whole words, the longest entries first."""
    parts = sorted((part for cues in load_cues("work").values() for part in cues[cue]), key=len, reverse=True)
    return re.compile("|".join(part if has_cjk(part) else rf"(?<![a-z])(?:{part})(?![a-z])" for part in parts))
