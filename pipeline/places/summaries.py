"""A conversation in one line: its title, and the sentence that says best what each topic is about."""

import re
from collections.abc import Sequence
from itertools import islice

from palace.formats.chat import Chat, Turn
from palace.formats.sentences import sentences
from palace.formats.text import has_cjk, one_line
from palace.formats.words import simplified
from palace.pipeline.places.evidence import own_title
from palace.pipeline.split.lexicon import cue_pattern, listed_words
from palace.pipeline.split.skimming import is_human, opening, own_words, skim

_CHARACTERS = 130
_WIDE_CHARACTERS = 65
_READ_TURNS, _READ_SENTENCES = 2, 5
_SHORT = 40
_LONG_TITLE = 80
_NOT_PROSE = r"\[(?:file|image|attachment)\b[^\[\]]*\]|^(?:@\S+ *)+| ?\($"


def summarise(chat: Chat, topics: Sequence[tuple[Sequence[Turn], Sequence[str]]]) -> str:
    """`topics` holds each one's turns and its telling words, best first."""
    title = own_title(chat)
    if title.lower().replace(" ", "_") in listed_words("placeholder_titles"):
        title = ""
    gists = [gist for turns, terms in topics[:2] if (gist := _gist(turns, terms))]
    if title and gists and (len(title) > _LONG_TITLE or _repeats(gists[0], title)):
        del gists[0]
    head = title if title or chat.title == own_title(chat) else chat.title
    limit = _WIDE_CHARACTERS if has_cjk(head + "".join(gists)) else _CHARACTERS
    share = max((limit - len(head)) // max(len(gists), 1), limit // 4)
    body = "; ".join(_shortened(gist, share) for gist in gists)
    return one_line(f"{head}: {body}" if head and body else head or body or _first_words(chat), limit + 5)


def _repeats(gist: str, title: str) -> bool:
    return skim(gist).words <= skim(title).words or gist.casefold()[:_SHORT] == title.casefold()[:_SHORT]


def _first_words(chat: Chat) -> str:
    return "".join(opening(turn) for turn in chat.turns[:1])


def _gist(turns: Sequence[Turn], terms: Sequence[str]) -> str:
    speakers = [*islice(filter(is_human, turns), _READ_TURNS), *turns[:_READ_TURNS]]
    spoken = (_sentences(own_words(turn)) for turn in speakers)
    said = next((found for found in spoken if _says_something(" ".join(found))), [])
    if not said:
        return ""
    worth = {term: 1 / (rank + 3) for rank, term in enumerate(terms)}

    def score(index: int) -> float:
        words = skim(said[index][:_CHARACTERS]).words
        return (sum(share for term, share in worth.items() if term in words) + 0.1 * min(len(words), 4)) / (1 + index)

    best = max(range(len(said)), key=score) if said[1:] else 0
    gist = said[best]
    if len(gist) * (3 if has_cjk(gist) else 1) < _SHORT:
        gist = " ".join(said[best : best + 2]).replace("。 ", "。")
    return gist.rstrip(".。,，:： ")


def _says_something(text: str) -> bool:
    found = skim(text)
    return len(found.words) >= 2 or (bool(found.words) and len(found.every) >= 3)


def _sentences(text: str) -> list[str]:
    found = (
        _without_opener(re.sub(_NOT_PROSE, "", one_line(part.text))) for part in sentences(text)[: 2 * _READ_SENTENCES]
    )
    return list(islice((sentence for sentence in found if any(map(str.isalnum, sentence))), _READ_SENTENCES))


def _without_opener(sentence: str) -> str:
    sentence = sentence.lstrip("#*->=,. ")
    while found := cue_pattern("openers").match(simplified(sentence[:80]).lower()):
        sentence = sentence[found.end() :].lstrip(" ,，:：!！")
    word = sentence.partition(" ")[0].rstrip(",.?!")
    return sentence[0].upper() + sentence[1:] if word.isalpha() and word.islower() else sentence


def _shortened(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    cut = max(text.rfind(mark, limit // 2, limit) for mark in " ，、")
    return text[: cut if cut > 0 else limit].rstrip(" ,;") + "…"
