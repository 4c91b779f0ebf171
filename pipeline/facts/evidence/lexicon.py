"""What kind of word a word usually is: by Brill's English lexicon, which TextBlob carries, and by jieba's."""

from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal
from zoneinfo import available_timezones

from palace.formats.text import has_cjk
from palace.formats.words import simplified, stem, zipf

WordClass = Literal["noun", "verb", "adjective", "name", "other", "unknown"]

_ENGLISH: dict[str, WordClass] = {"NN": "noun", "VB": "verb", "JJ": "adjective", "FW": "unknown"}
_CHINESE: dict[str, WordClass] = {
    **dict.fromkeys(("nr", "nrt", "nrfg", "ns", "nt", "nz"), "name"),
    **dict.fromkeys(("n", "vn", "an", "ng", "j", "l"), "noun"),
    "v": "verb",
    "a": "adjective",
}


@lru_cache(maxsize=1 << 16)
def word_class(word: str) -> WordClass:
    """For a folded word. An English `name` is one that the lexicon knows only with a capital."""
    if has_cjk(word):
        import rjieba  # deferred: start-up time

        tagged = rjieba.tag(word, False)
        return _CHINESE.get(tagged[0][1], "other") if len(tagged) == 1 else "unknown"
    tags = _english()
    if tag := tags.get(word) or (word.endswith("s") and tags.get(word[:-1])):
        return "name" if tag.startswith("NNP") else _ENGLISH.get(tag[:2], "other")
    return "name" if word.title() in tags or word.upper() in tags else "unknown"


def root(word: str) -> str:
    """A little blunter than its stem, so that a noun in -y meets its adjective in -ic."""
    term = stem(word)
    return term.removesuffix("i") if len(term) > 5 else term


def is_noun(word: str) -> bool:
    """Or may well be: Chinese uses its verbs as nouns, and English its rarer forms in -ing."""
    kind = word_class(word.rpartition(" ")[2])
    if has_cjk(word):
        return len(word) > 1 and (kind in ("noun", "name") or (kind in ("verb", "unknown") and zipf(word) < 4.6))
    return kind == "noun" or (kind == "unknown" and len(word) > 3) or (english_tag(word) == "VBG" and zipf(word) < 4.2)


def is_proper(name: str) -> bool:
    """Whether an English name is more than one everyday word that was given a capital."""
    word = name.lower()
    return " " in word or word_class(word) == "name" or zipf(word) < 4.4 or english_tag(word.title()) == "NNP"


def is_city(name: str) -> bool:
    """Whether a folded English name is that of a city with a time zone named after it."""
    return name.replace(" ", "_") in _cities()


@cache
def _cities() -> set[str]:
    return {zone.rpartition("/")[2].lower() for zone in available_timezones()}


def is_personal(name: str) -> bool:
    """Whether a name, as written, has the form of one person's."""
    if not has_cjk(name):
        return name.istitle() and " " not in name
    import rjieba  # deferred: start-up time

    return len(name) <= 3 and rjieba.tag(simplified(name))[0][1].startswith("nr")


def english_tag(word: str) -> str:
    """A word's most usual Penn Treebank tag, or nothing."""
    return _english().get(word, "")


@cache
def _english() -> dict[str, str]:
    """Read as a file, since importing TextBlob would load NLTK."""
    spec = find_spec("textblob")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'textblob'", name="textblob")
    text = (Path(spec.origin).parent / "en" / "en-lexicon.txt").read_text(encoding="utf-8")
    fields = text[text.rindex(";;;") + 3 :].split()
    return dict(zip(fields[::2], fields[1::2], strict=True))
