"""Whether the cited lines hold a statement's names and numbers, however either side spells them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from palace.formats.cues import load_cues
from palace.formats.text import CJK, has_cjk
from palace.formats.times import local_time
from palace.formats.words import UNLISTED, simplified, stem, tagged, zipf
from palace.pipeline.extract.dates import find_dates
from palace.pipeline.extract.folding import fold
from palace.pipeline.extract.frames import is_name
from palace.pipeline.refine.lines import DossierLine

_WORD = re.compile(rf"[^\W\d_{CJK}][^\W_{CJK}]*")
_ADDRESS = re.compile(r"[a-z0-9][a-z0-9.@-]*\.(?:com|org|net|io|dev|sh|cn|ru|example)\b")
_OPENING = re.compile(r"(?:^|[;.] )$")
_FIGURE = re.compile(r"(\d+(?:,\d{3})*(?:\.\d+)?) ?([a-z]+|[百千万亿])?")
_HAN_NUMBER = re.compile("[零一二两俩三四五六七八九十][零一二两三四五六七八九十百千万亿]*")
_PROPER = ("nr", "nrt", "nrfg", "ns", "nt", "nz")
"""The segmenter's tags for names. It gives the last to many ordinary terms too."""

_SHORTEST_PART = 4
_WELL_KNOWN = 3.3
_NOON = 12


class Evidence:
    """What some lines of a dossier say."""

    def __init__(self, lines: Sequence[DossierLine], owner: str, dossier: str) -> None:
        """`dossier` is all of its text, folded."""
        self._lines, self._dossier = lines, dossier
        self._text = fold(" \n".join([*(line.evidence for line in lines), owner]))
        self._words = _WORD.findall(self._text)

    def lacks(self, statement: str, tag: str) -> list[str]:
        """The names and numbers of the statement that are not here."""
        undated = self._without_known_dates(statement)
        names = [name for name in _latin_names(undated, tag) if not self._holds(name, undated)]
        if has_cjk(self._text):
            translated = [name for name in names if self._may_translate(name)]
            names = [name for name in names if name not in translated] if _han_names(self._text, _PROPER) else names
            names += (name for name in _han_names(undated, _PROPER[:-1]) if not self._holds_han(name))
        names += (address for address in _ADDRESS.findall(fold(undated)) if address not in self._text)
        return list(dict.fromkeys([*names, *self._lacking_numbers(fold(undated))]))

    def _holds(self, name: str, statement: str) -> bool:
        folded = fold(name)
        if any(_is_same_word(folded, word) for word in self._words):
            return True
        if len(folded) >= _SHORTEST_PART and folded in map(str.__add__, self._words, self._words[1:]):
            return True
        if name.removesuffix("s").isupper() and fold(name.removesuffix("s")) in "".join(w[0] for w in self._words):
            return len(name) > 2 or self._is_capitalised_pair(name)
        runs = re.findall(r"(?:\b[A-Z][a-z]+ ?){2,}", statement)
        spelt = (run.lower().split() for run in runs if name in run)
        return any({"".join(run), "".join(word[0] for word in run)} & set(self._words) for run in spelt)

    def _is_capitalised_pair(self, initials: str) -> bool:
        """Any text has two words in a row with most pairs of initials."""
        pair = r"\w+ ".join(initials[:2]) + r"\w"
        return any(re.search(pair, line.evidence) for line in self._lines)

    def _may_translate(self, name: str) -> bool:
        """Not if the owner writes that name in Latin letters elsewhere, since then that line should be cited."""
        folded = fold(name)
        sounds = re.fullmatch(f"(?:{load_cues('refine')['zh']['syllable']}){{1,4}}", folded) is not None
        return (sounds or zipf(folded) >= _WELL_KNOWN) and not re.search(rf"(?a)\b{re.escape(folded)}\b", self._dossier)

    def _holds_han(self, name: str) -> bool:
        """The segmenter takes ordinary words for names, or joins one to a name. A listed one is doubted if a place."""
        is_ordinary = zipf(name) > UNLISTED and not _han_names(name, ("ns",))
        overrun = len(name) > 2 and name[0] not in load_cues("people")["zh"]["surnames"] and name[1:] in self._text
        return is_ordinary or overrun or set(name.rstrip("市省县区")) <= set(self._text)

    def _without_known_dates(self, statement: str) -> str:
        """A day is known if a cited line names it or was said on it. A month or a year is, if such a day lies in it."""
        days = [local_time(line.time).date() for line in self._lines if line.time is not None]
        days += (when.day for line in self._lines for when in find_dates(line.evidence, line.time))
        said = max((line.time for line in self._lines if line.time is not None), default=None)
        for when in reversed(find_dates(statement, said)):
            if any(
                day.month == when.day.month and (when.precision == "month" or day.day == when.day.day) for day in days
            ):
                years = re.findall(r"\d{4}", statement[when.start : when.end])
                statement = f"{statement[: when.start]} {' '.join(years)} {statement[when.end :]}"
        return statement

    def _lacking_numbers(self, folded: str) -> Iterator[str]:
        known = {value for _, values in _numbers(self._text) for value in values}
        known |= {value for _, value in _spelt_numbers(self._text)}
        counted = bool(known)
        if re.search(r"\d:\d\d", folded):  # a time of day may be given on either clock
            known |= {0, *(value + _NOON for value in known), *(value - _NOON for value in known)}
        for line in self._lines:
            days = [when.day for when in find_dates(line.evidence, line.time)]
            days += [] if line.time is None else [local_time(line.time).date()]
            known |= {day.year for day in days}
        yield from (written for written, values in _numbers(folded) if known.isdisjoint(values[-1:]))
        yield from (
            word
            for word, value in _spelt_numbers(folded)
            if counted and value > 2 and word.isascii() and word.isalpha() and value not in known
        )


def _is_same_word(one: str, other: str) -> bool:
    """ "Postgres" is "PostgreSQL", and "Fridays" is "Fri"; but "Dan" is not "Dana"."""
    short, long = sorted((one, other), key=len)
    if short == long or (len(short) >= _SHORTEST_PART and stem(short) == stem(long)) or long == short + "s":
        return True
    if len(short) > _SHORTEST_PART:
        return short in long
    return len(short) > 2 and long.startswith(short) and long.removesuffix("s") in _calendar()


def _latin_names(statement: str, tag: str) -> Iterator[str]:
    """Words with capitals. The first counts only if it is no ordinary word, or stands where a person does."""
    generic = load_cues("refine")["en"]["generic"].split()
    for found in _WORD.finditer(statement):
        word, folded = found[0], fold(found[0])
        if len(word) < 2 or folded.removesuffix("s") in generic or folded in generic:
            continue
        if word == word.lower():
            if statement[: found.start()].endswith("→") or statement[found.end() :].startswith("→"):
                yield from [word] * (zipf(folded) == UNLISTED)
        elif not (word.istitle() and _OPENING.search(statement[: found.start()])) or _opens_as_name(
            word, statement[found.end() :], tag
        ):
            yield word


def _opens_as_name(word: str, rest: str, tag: str) -> bool:
    folded = fold(word)
    if rest.startswith("→") or (tag == "TEAM" and re.match(r" ?[(（:]| is\b", rest)):
        return True
    is_inflected = max(zipf(stem(folded)), zipf(folded.removesuffix("s"))) > zipf(folded)
    return is_name(folded) and not is_inflected


def _han_names(text: str, tags: Sequence[str]) -> list[str]:
    if not has_cjk(text):
        return []
    return [word for word, tag in tagged(simplified(text)) if tag in tags and len(word) > 1]


def _numbers(folded: str) -> Iterator[tuple[str, list[float]]]:
    """Each figure as written, with what it may stand for. The last is its value with its scale, as in 12k."""
    for found in _FIGURE.finditer(folded):
        value = float(found[1].replace(",", ""))
        parts = [float(part) for part in re.split("[.,]", found[1])]
        scale = _table("scales").get(found[2], 1)
        is_unit = found[2] in ("m", "w") and value >= 100
        yield (
            found[1],
            [
                *parts,
                float(found[1].replace(",", "").replace(".", "")),
                value,
                round(value * (1 if is_unit else scale), 6),
            ],
        )


def _spelt_numbers(folded: str) -> Iterator[tuple[str, float]]:
    numbers, scales = _table("numbers"), _table("scales")
    words = _WORD.findall(folded)
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word in numbers:
            yield word, numbers[word]
            yield "", numbers[word] * scales.get(following, 1) + numbers.get(following, 0)
    for run in _HAN_NUMBER.findall(folded):
        yield run, _han_value(run)


def _han_value(run: str) -> float:
    """A last digit takes the next scale down, as in 两万五."""
    numbers, scales = _table("numbers"), _table("scales")
    total = digit = 0
    unit = 10
    for character in run:
        if character in numbers:
            digit, unit = numbers[character], unit if numbers[character] else 10
        else:
            unit = scales[character]
            total, digit = (total + digit) * unit if unit > total + digit > 0 else total + (digit or 1) * unit, 0
    return total + digit * unit // 10


@cache
def _table(name: str) -> dict[str, int]:
    return {word: value for table in load_cues("refine").values() for word, value in table[name].items()}


@cache
def _calendar() -> frozenset[str]:
    return frozenset(word for name in ("month", "weekday") for word in load_cues("dates")["en"][name])
