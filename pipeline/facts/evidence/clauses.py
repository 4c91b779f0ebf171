"""A remark taken apart: its words, cues, names, dates and clauses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from palace.formats.text import CJK, has_cjk
from palace.formats.words import zipf
from palace.pipeline.claims.dates import When, find_dates
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.language import Cue, Language, Span, content, language_of, units
from palace.pipeline.claims.reading import Remark
from palace.pipeline.facts.evidence.cast import PERSON, Cast
from palace.pipeline.facts.evidence.history import RARE_WORD, History
from palace.pipeline.facts.evidence.lexicon import english_tag, word_class

_MARKS = re.compile(r"[;；，。()（）…—～\U0001f300-\U0001faff]|,(?!\d{3})|[:：](?!\d|//)| [-–] |\.{2,}|[!?]+ ")
_HAN_SPACES = re.compile(f"(?<=[{CJK}]) +(?=[{CJK}])")
_ALL_SPACES = re.compile(
    f"(?<=[{CJK}]) +(?![!-~]+(?: [{CJK}]|$))|(?<=[{CJK}])([!-~]+) +(?=[{CJK}a-z])|^([!-~]+) (?=[{CJK}])"
)
_NAMED_SUBJECT = re.compile(r"(?:[a-z]{2,3} )?[NK]+(?:'s| [a-z]+s) ")
_OPENS_A_CLAUSE = ("DT", "PRP$", "PRP", "EX")
_WAITING = frozenset({"negation", "filler", "limit", "habit"})
_DICTATED = 22
"""So many words with no comma."""

_MASKS = {"workplace": "W", "kin": "K", "role": "R"}
_DOUBTS = frozenset({"hedge", "condition", "hearsay", "asking"})
_ENDS_A_CLAUSE = ("NN", "CD", "RB", "JJ", "PRP", "VBN", "VBG", "RP", "UH")


class Word(NamedTuple):
    start: int
    end: int
    term: str


@dataclass(slots=True, eq=False)
class Parsed:
    remark: Remark
    chat: int
    language: Language
    folded: str
    units: list[Span]
    words: list[Word]
    cues: list[Cue]
    kinds: set[str]
    dates: list[When]
    mask: str = ""
    """`folded`, with letters standing for names, roles and dates: what frames are matched against."""
    clauses: list["Clause"] = field(default_factory=list)

    def clause_at(self, offset: int) -> "Clause":
        return next((clause for clause in self.clauses if offset < clause.end), self.clauses[-1])

    def person(self, start: int, end: int) -> str | None:
        """The first known person that the span touches."""
        terms = (word.term for word in self.words if word.start < end and start < word.end)
        return next((term.removeprefix(PERSON) for term in terms if term.startswith(PERSON)), None)

    def terms(self, start: int, end: int) -> list[str]:
        return list(dict.fromkeys(word.term for word in self.words if start <= word.start and word.end <= end))


@dataclass(slots=True, eq=False)
class Clause:
    sentence: Parsed
    start: int
    end: int
    cues: list[Cue]
    kinds: set[str]
    sure: bool = True
    """It is neither asked, hedged, conditional nor hearsay."""

    @property
    def terms(self) -> list[str]:
        return self.sentence.terms(self.start, self.end)

    @property
    def dates(self) -> list[When]:
        return [when for when in self.sentence.dates if self.start <= when.start < self.end]

    @property
    def opening(self) -> set[str]:
        """The kinds of the cues that it opens with."""
        return {cue.kind for cue in self.cues if cue.start == self.start}

    @property
    def days_ahead(self) -> list[When]:
        said = self.sentence.remark.time or 0
        return [when for when in self.dates if when.seconds > said and when.precision != "year"]

    @property
    def verb(self) -> str:
        """The tag of its first verb, in English."""
        tags = (english_tag(unit) for start, _, unit in self.sentence.units if self.start <= start < self.end)
        return next((tag for tag in tags if tag.startswith(("VB", "MD"))), "")

    @property
    def looks_back(self) -> bool:
        kinds = self.kinds if self.sentence.language.spaced else self.sentence.kinds
        earlier = reversed(self.sentence.clauses[: self.sentence.clauses.index(self) + 1])
        verb = next(filter(None, (clause.verb for clause in earlier)), "")  # a clause with none goes by the last
        return bool(kinds & {"past", "retrospect"}) or verb in ("VBD", "VBN")

    @property
    def mask(self) -> str:
        return self.sentence.mask[self.start : self.end]


def parse(remark: Remark, chat: int, history: History, cast: Cast) -> Parsed:
    folded = fold(remark.text)
    language, pieces = language_of(folded), units(folded)
    dates = find_dates(remark.text, remark.time)
    words = [Word(start, end, history.term(word)) for start, end, word in content(folded, pieces)]
    for name in (*_compounds(folded, pieces, history), *_known_people(remark.text, folded, pieces, cast)):
        added = (
            " " in name.term and not name.term.startswith(PERSON) and name.term not in history.titles
        )  # a collocation's words still count alone
        words = sorted([name, *(word for word in words if added or word.end <= name.start or name.end <= word.start)])
    cues = language.cues(folded, pieces)
    if dates:
        words = [word for word in words if not any(when.start < word.end and word.start < when.end for when in dates)]
        cues = [cue for cue in cues if cue.kind in ("passing", "past") or not _within(cue, dates)]
    sentence = Parsed(remark, chat, language, folded, pieces, words, cues, {cue.kind for cue in cues}, dates)
    sentence.mask = _mask(sentence, history)
    sentence.clauses = _clauses(sentence)
    return sentence


def person_spans(sentence: Parsed) -> Iterator[tuple[int, int]]:
    """Whatever looks like a person's name by its form alone: a title, or in Chinese a pet name."""
    for found in sentence.language.matches("person", sentence.folded):
        inside = any(w.start <= found.start() and found.end() <= w.end and zipf(w.term) > 3.2 for w in sentence.words)
        cuts = any(w.start < found.start() < w.end and zipf(w.term) > 4.4 for w in sentence.words)
        if sentence.language.spaced or not (inside or cuts or zipf(found[0]) > 3.6):
            yield found.span()


def _within(cue: Cue, dates: list[When]) -> bool:
    return any(when.start <= cue.start and cue.end <= when.end for when in dates)


def _mask(sentence: Parsed, history: History) -> str:
    """Later marks win: a role is not a name for all its capitals, and a date is nothing else."""
    cued = [(cue.start, cue.end, _MASKS[cue.kind]) for cue in sentence.cues if cue.kind in _MASKS]
    verbs = {cue.end + 1 for cue in sentence.cues if cue.kind == "doer"}  # as in "I lead" or "we farm"
    cued = [mark for mark in cued if mark[0] not in verbs]
    marks = [mark for mark in cued if mark[2] == "W"]
    for start, end, term in sentence.words:
        nameness = history.nameness(term)
        written = sentence.remark.text[start:end]
        proper = written.istitle() and (english_tag(written) == "NNP" or word_class(written.lower()) == "unknown")
        if nameness >= RARE_WORD or (nameness and term.isascii()) or (proper and _may_be_a_name(start, end, sentence)):
            marks.append((start, end, "N"))
    marks += [mark for mark in cued if mark[2] != "W"]
    marks += [(start, end, "N") for start, end in person_spans(sentence)]
    marks += [(start, end, "N") for start, end, term in sentence.words if term.startswith(PERSON)]
    marks += [(when.start, when.end, "D") for when in sentence.dates]
    if not marks:
        return sentence.folded
    letters = list(sentence.folded)
    for start, end, letter in marks:
        letters[start:end] = letter * (end - start)
    return "".join(letters)


def _compounds(folded: str, pieces: list[Span], history: History) -> Iterator[Word]:
    for start, _, unit in pieces if history.compounds else ():
        if name := next((name for name in history.compounds.get(unit, ()) if folded.startswith(name, start)), None):
            yield Word(start, start + len(name), name)


def _known_people(text: str, folded: str, pieces: list[Span], cast: Cast) -> Iterator[Word]:
    """A name that is also an everyday word, as Will is, needs its capital."""
    position = 0
    for start, _, unit in pieces:
        for alias in cast.opening_with(unit) if start >= position else ():
            end = start + len(alias)
            if not folded.startswith(alias, start) or not (name := cast.by_alias[alias]):
                continue
            if has_cjk(alias) or (
                not folded[end : end + 2].removeprefix("s")[:1].isalnum()
                and (text[start].isupper() or zipf(alias) < 4 or word_class(alias) in ("name", "unknown"))
            ):
                yield Word(start, end, PERSON + name)
                position = end
                break


def _may_be_a_name(start: int, end: int, sentence: Parsed) -> bool:
    """The commonest given names are as frequent as everyday words, and some are everyday words too."""
    word, language = sentence.folded[start:end], sentence.language
    if language.kinds(word) or zipf(word) >= 5.5:
        return False
    placed = (found.start() for found in language.matches("personal_place", sentence.folded))
    return zipf(word) < 4.7 or word_class(word) == "name" or start in placed


def _clauses(sentence: Parsed) -> list[Clause]:
    cuts = sorted({*_punctuation(sentence), *_joints(sentence), (len(sentence.folded),) * 2})
    clauses, start = [], 0
    for left, right in cuts:
        piece = sentence.folded[start:left]
        if piece.strip(" .!?"):
            begin, end = start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip(" .!?！？"))
            cues = [cue for cue in sentence.cues if begin <= cue.start and cue.end <= end]
            clauses.append(Clause(sentence, begin, end, cues, {cue.kind for cue in cues}))
        start = max(start, right)
    _mark_doubts(sentence, clauses)
    return clauses or [Clause(sentence, 0, 0, [], set(), sure=False)]


def _punctuation(sentence: Parsed) -> Iterator[tuple[int, int]]:
    """Some write Chinese with spaces for commas; others put spaces round each Latin word, and those part nothing."""
    mask = sentence.mask
    yield from (found.span() for found in _MARKS.finditer(mask))
    if not sentence.language.spaced:
        spaces = _HAN_SPACES if "，" in mask or "。" in mask else _ALL_SPACES
        yield from ((found.end() - 1, found.end()) for found in spaces.finditer(sentence.folded))
        for kind, start, end in sentence.cues:  # a lone "no" answers a question, and negates nothing after it
            if kind == "negation" and not mask[:start][-1:].strip() and mask[end : end + 1] == " " and end - start == 1:
                yield end, end + 1


def _joints(sentence: Parsed) -> Iterator[tuple[int, int]]:
    """Where a new clause opens with no mark: at "but" or "so", and wherever run-on speech starts afresh."""
    text, spaced = sentence.remark.text, sentence.language.spaced
    runs_on = spaced and not (text[0].isupper() and text.endswith(".") and not text.endswith(".."))
    dictated = runs_on and len(sentence.units) > _DICTATED and "," not in text
    position = {start: at for at, (start, _, _) in enumerate(sentence.units)}
    subjects = {cue.start for cue in sentence.cues if cue.kind in ("subject", "asking")}
    for kind, start, end in sentence.cues:
        if not 0 < (at := position[start]) < len(position) - 1:
            continue
        before, (following, _, after) = sentence.units[at - 1], sentence.units[at + 1]
        if kind == "complement":
            opens = following in subjects or sentence.mask[following] == "N" or english_tag(after) in _OPENS_A_CLAUSE
            parts = opens and not english_tag(before[2]).startswith(("NN", "IN"))
        elif kind == "conjunction":
            named = _NAMED_SUBJECT.match(sentence.mask, end + 1) is not None
            parts = (
                following in subjects or named or (dictated and not english_tag(after).startswith(("NN", "CD", "JJ")))
            )
        elif (runs_on and kind in ("subject", "asking")) or (dictated and kind == "afresh"):
            parts = not sentence.mask[start].isupper() and _may_end(before, sentence)
        else:
            parts = kind == "joint"
        if parts:
            yield start, start


def _may_end(unit: Span, sentence: Parsed) -> bool:
    tag = english_tag(unit[2]) or "NN"
    waits = tag == "PRP$" or not _WAITING.isdisjoint(sentence.language.kinds(unit[2]))
    return sentence.mask[unit[0]].isupper() or (tag.startswith(_ENDS_A_CLAUSE) and not waits)


def _resumes(clause: Clause) -> bool:
    folded = clause.sentence.folded
    first = folded[clause.start : clause.end].partition(" ")[0]
    return folded[clause.start - 2] == "," and english_tag(first).startswith(("VB", "MD"))


def _mark_doubts(sentence: Parsed, clauses: list[Clause]) -> None:
    """A doubt reaches the next clause too, unless that opens with "but" or the like; a closing "if" reaches back.

    All that follows "it says," is somebody else's.
    """
    spaced, carried, reported = sentence.language.spaced, False, False
    for at, clause in enumerate(clauses):
        following = clauses[at + 1].opening if at + 1 < len(clauses) else set()
        asked = sentence.remark.standing == "question" and clause is clauses[-1]
        hedged = bool(clause.kinds & _DOUBTS) and "fondness" not in clause.opening
        # In "nothing that I send, by post or by hand, may be late", the last clause has lost its "nothing".
        resumed = at > 1 and "negation" in clauses[at - 2].kinds and _resumes(clause)
        clause.sure = not (carried or asked or hedged or resumed or (spaced and "condition" in following))
        reaching = {"condition", "asking", "hearsay"} if spaced else {"condition"}
        reported = reported or any(cue.kind == "quoting" and cue.end == clause.end for cue in clause.cues)
        carried = reported or (bool(clause.kinds & reaching) and "joint" not in following)
