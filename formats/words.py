"""Words of English and Chinese text: splitting, stems, rarity and keywords. Each table is loaded on first use."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from palace.formats.cues import load_cues
from palace.formats.text import CJK, has_cjk

UNLISTED = 2.5
"""The `zipf` of every word rarer than one in a million."""

_WORD = rf"[{CJK}]+|[^\W_{CJK}]+(?:['’][^\W\d_{CJK}]+|(?<=\d)[.,:]\d+)*"
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z]+|(?<=\d)[.,:]\d+)*")
_LONGEST_WORD = 40


def simplified(text: str) -> str:
    """`text` with traditional Chinese characters simplified one for one, so that offsets hold."""
    return text.translate(_simplifications()) if has_cjk(text) else text


def split_words(text: str) -> list[str]:
    """Every word in order, in lower case. Chinese is segmented and simplified."""
    if text.isascii() or (text := text.replace("’", "'")).isascii():
        return _ASCII_WORD.findall(text.lower())
    found: list[str] = re.findall(_WORD, text.lower())
    if not has_cjk(text):
        return found
    return [word for run in found for word in (segment(simplified(run)) if has_cjk(run) else (run,))]


def segment(text: str) -> list[str]:
    """Chinese text in words, which join back to it. Simplified script is cut best."""
    import rjieba  # deferred: start-up time

    return list(rjieba.cut(text))


def tagged(text: str) -> list[tuple[str, str]]:
    """Chinese text in words, each with its part of speech, such as `v` for a verb or `nr` for a person's name."""
    import rjieba  # deferred: start-up time

    return list(rjieba.tag(text))


@cache
def stop_words() -> frozenset[str]:
    return frozenset(word for cues in load_cues("words").values() for word in cues["stop"].split())


def content_words(text: str) -> list[str]:
    """The words that say what a text is about: no stop words, possessive endings or lone characters but digits."""
    stop = stop_words()
    return [
        word.removesuffix("'s")
        for word in split_words(text)
        if word not in stop and (1 < len(word) <= _LONGEST_WORD or (len(word) == 1 and word.isdigit()))
    ]


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """The stem of a lower-case English word. Other words are their own stems."""
    return _stemmer()(word) if word.isascii() else word


def terms(text: str) -> frozenset[str]:
    """The stems of the content words, for comparing two texts."""
    return frozenset(map(stem, content_words(text)))


def zipf(word: str) -> float:
    """How common a word from `split_words` is: 7.7 for "the", 5 for "dog", 3 for "sourdough", else `UNLISTED`."""
    return frequencies("zh" if has_cjk(word) else "en").get(word, UNLISTED)


def keywords(text: str, limit: int = 12) -> list[str]:
    """The most telling words, best first and one for each stem: rare in the language, and repeated here."""
    counts = Counter(word for word in content_words(text) if not word[0].isdigit())
    ranked = sorted(counts, key=lambda word: ((zipf(word) - 7) * counts[word] ** 0.5, word))
    spellings: dict[str, str] = {}
    for word in ranked:
        spellings.setdefault(stem(word), word)
    return list(spellings.values())[:limit]


@cache
def frequencies(language: str) -> dict[str, float]:
    """Each listed word's `zipf`. The table is cached, since importing wordfreq takes six times as long as this."""
    from palace.formats.cached_tables import cached_table  # deferred: start-up time

    def bands() -> dict[str, str]:
        from wordfreq import get_frequency_list

        listed = enumerate(get_frequency_list(language, "small"))
        return {str(centibels): "\n".join(band) for centibels, band in listed if band}

    table: dict[str, float] = {}
    for centibels, band in cached_table(f"frequencies-1-{language}", bands).items():
        table |= dict.fromkeys(band.split("\n"), 9 - int(centibels) / 100)
    return table


@cache
def _simplifications() -> dict[int, str]:
    """Read from OpenCC's file, since making the same table through its API takes half a second, and hooks need it."""
    spec = find_spec("opencc")
    assert spec and spec.origin
    lines = (Path(spec.origin).parent / "dictionary" / "TSCharacters.txt").read_text(encoding="utf-8").splitlines()
    return {ord(old): new[0] for old, _, new in (line.partition("\t") for line in lines) if len(old) == 1 and new}


@cache
def _stemmer() -> Callable[[str], str]:
    import Stemmer  # deferred: start-up time

    stem_word: Callable[[str], str] = Stemmer.Stemmer("english", 0).stemWord
    return stem_word
