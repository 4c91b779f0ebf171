"""Wording a statement: the speaker's own words, without those that say nothing."""

import re

from palace.formats.aaak import clean
from palace.formats.text import has_cjk
from palace.formats.words import zipf
from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.clauses import Parsed, Word
from palace.pipeline.facts.evidence.history import NAME, History
from palace.pipeline.facts.evidence.lexicon import english_tag, word_class

_EVERYDAY = 4.4
"""A word with this `zipf` may be a name in one sentence and not in the next."""

_EDGES = " ,.;:!?-–—，。；：！？、…*_"
_RATE = re.compile(r"an? (?:day|week|month|year|hour|night|time|head|session)\b")
_EMPLOYER = re.compile("[RW] [a-z]{2} $")
_PAIRS = (("(", ")"), ("（", "）"), ("「", "」"), ("“", "”"), ("《", "》"), ('"', '"'))
_DANGLING = ("IN", "TO", "CC", "DT", "PRP", "PRP$", "WDT", "WP", "WRB", "MD")


def trim(sentence: Parsed, start: int, end: int, *, speaker: bool = True) -> tuple[int, int]:
    """The span without its opening and closing padding, and unless told otherwise without "I" or "we"."""
    folded = sentence.folded
    opening = ("lead", "filler", "speaker") if speaker else ("lead", "filler")
    while True:
        piece = folded[start:end]
        start, end = start + len(piece) - len(piece.lstrip(_EDGES)), start + len(piece.rstrip(_EDGES))
        inside = [cue for cue in sentence.cues if start <= cue.start and cue.end <= end]
        if heads := [cue.end for cue in inside if cue.start == start and cue.kind in opening]:
            start = max(heads)
        elif tails := [cue.start for cue in inside if cue.end == end and cue.kind == "tail"]:
            end = min(tails)
        else:
            return start, max(start, end)


def phrase_end(sentence: Parsed, start: int, end: int, most: int) -> int:
    """Where to end a phrase that starts here: before a new verb, and within `most` words, before a preposition."""
    inside = [unit for unit in sentence.units if start <= unit[0] and unit[1] <= end]
    if not sentence.language.spaced or not inside:
        return end
    tags = [english_tag(unit) for _, _, unit in inside]
    stops = {cue.start for cue in sentence.cues if cue.kind == "past_the_phrase"}
    stop = len(inside)
    for at in range(1, len(inside)):
        joins_verb = tags[at] == "CC" and "".join(tags[at + 1 : at + 2])[:2] in ("VB", "RB", "MD", "PR")
        if joins_verb or inside[at][0] in stops:
            stop = at
            break
    if stop > most:
        stop = max((at for at in range(most + 1) if tags[at] in ("IN", "TO", "CC")), default=stop)
    while stop and tags[stop - 1] in _DANGLING:
        stop -= 1
    return end if stop == len(inside) else inside[stop - 1][1] if stop else start


def word(sentence: Parsed, start: int, end: int, history: History) -> str:
    """The span with names spelt properly, dates that stay true, and no articles or filler."""
    text = sentence.remark.text
    shortened = (
        when for when in sentence.dates if when.relative or (sentence.language.spaced and when.precision == "day")
    )
    edits = [(when.start, when.end, when.written()) for when in shortened]
    for kind, left, right in sentence.cues:
        titled = text[left].isupper() and left > start
        if kind == "filler" and not titled and not _RATE.match(sentence.folded, left):
            edits.append((left, right + (text[right : right + 1] == " "), ""))
    for one in sentence.words:
        if start <= one.start < end and (spelt := _spelt(sentence, one, history, one.start == start)):
            edits.append((one.start, one.end, spelt))
    parts, position = [], start
    for left, right, replacement in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if position <= left < end:
            parts += [text[position:left], replacement]
            position = right
    return _balanced(clean("".join([*parts, text[position:end]])).strip(_EDGES))


def _spelt(sentence: Parsed, one: Word, history: History, first: bool) -> str | None:
    """A name gains its capitals, and an everyday word loses those that it has from shouting or from standing first."""
    text, marked = sentence.remark.text, sentence.mask[one.start]
    written = text[one.start : one.end]
    if has_cjk(written):
        return None
    if one.term.startswith(PERSON) or (
        marked == "N" and _EMPLOYER.search(sentence.mask, max(0, one.start - 5), one.start)
    ):
        return written.title() if written.islower() else None
    if (history.nameness(one.term) == NAME and zipf(written.lower()) < _EVERYDAY) or (
        marked == "R" and len(written) < 4
    ):
        proper = history.full_name(one.term) if one.term in history.titles else history.spelling(one.term)
        return (
            proper if written.islower() and proper.lower() == written and (marked != "R" or proper.isupper()) else None
        )
    if written.islower() or marked == "R" or word_class(written.lower()) in ("name", "unknown"):
        return None
    shouted = written.isupper() and (len(written) > 3 or zipf(written.lower()) > 5)
    opening = first and written[1:].islower() and not text[one.end + 1 : one.end + 2].isupper()
    return written.lower() if shouted or opening else None


def cost(statement: str) -> float:
    """Near enough its tokens, without the tokenizer."""
    words = re.findall(r"[A-Za-z]+|\d+|\S", statement)
    return sum(0.8 if not w.isascii() else 1 + (len(w) > 3 and zipf(w.lower()) < 3.3) for w in words)


def _balanced(text: str) -> str:
    for opening, closing in _PAIRS:
        if text.count(opening) % 2 if opening == closing else text.count(opening) != text.count(closing):
            text = text.replace(opening, " " if opening == "(" else "").replace(closing, "")
    return " ".join(text.split()).replace(", ,", ",")
