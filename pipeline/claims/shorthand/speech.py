"""The clauses in which people state something, each with its salience, its cost and what it depends on."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from palace.formats.chat import Chat, Turn
from palace.formats.text import has_cjk
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.sentences import Sentence
from palace.pipeline.claims.shorthand.clauses import Clause, clauses, noun_phrase
from palace.pipeline.claims.shorthand.phrasing import Phrasing, phrasing_of
from palace.pipeline.claims.shorthand.salience import UNSAID, Reading, Setting, read, salience

LONG_MESSAGE = 1200
"""Characters. People seldom type more to an assistant, so most of a longer message was pasted."""

_LONGEST_SENTENCE = 1000
_LONGEST_CLAUSE = 70
_HEARD_CHARACTERS = 4000
_INTRODUCTION = 600
_CONFIDING = 0.7
_DANGLING = 0.6
_SCRAP = 0.2
"""What is left of a clause's salience if nothing says what its pronoun means, or if it is less than a statement."""


@dataclass(slots=True, eq=False)
class Candidate:
    turn: int
    offset: int
    """Of its sentence."""
    clause: Clause
    phrasing: Phrasing
    reading: Reading
    salience: float
    cost: float
    """An estimate, in tokens, of the clause once shortened."""
    before: "Candidate | None"
    """The clause just before it in the same message."""
    leans: bool
    """It cannot stand without that one."""
    about: str
    """What a pronoun in it stands for, if no clause before it says."""


def candidates(chat: Chat, spoken: Mapping[int, list[Sentence]]) -> list[Candidate]:
    """In the order said. Suppositions, quotations, code and what is in the trash are left out."""
    people = {fold(turn.speaker).partition(" ")[0] for turn in chat.turns if turn.role == "person"}
    names = {name[:length] for name in people for length in (2, 3, 4, len(name))}
    whole = _whole_turns(chat)
    found: list[Candidate] = []
    seen: set[str] = set()
    for index, split in spoken.items():
        turn, previous = chat.turns[index], chat.turns[index - 1]
        sentences = split if turn.text.isascii() else list(_rejoined(split, turn.text))
        wanted, personal = _own_words(turn, sentences)
        if index not in whole:
            wanted = {
                s for s in wanted if all(chat.drawer_at(index, s.start + n) is not None for n in (0, len(s.text) - 1))
            }
        if wanted:
            follows = index - 1 in whole and previous.speaker != turn.speaker
            heard = previous.text[:_HEARD_CHARACTERS].lower() if follows else ""
            setting = Setting(
                heard=heard,
                to_assistant=turn.role == "user",
                personal=personal,
                formal=turn.text[:1].isupper(),
                opening=turn.speaker not in seen,
                long=turn.role == "user" and len(turn.text) > LONG_MESSAGE,
                answering=turn.role == "person" and ("?" in heard[-200:] or "？" in heard[-60:]),
            )
            found += _of_turn(index, [s if s in wanted else None for s in sentences], setting, names)
        seen.add(turn.speaker)
    return found


def _own_words(turn: Turn, sentences: list[Sentence]) -> tuple[set[Sentence], bool]:
    """The sentences that may state something of the speaker's, and whether any is about the speaker.

    A very long message to an assistant was pasted, but for its first lines, unless it is about its writer throughout.
    """
    if _is_handed_over(turn.text):
        return set(), False
    own = [s for s in sentences if s.stance in ("asserted", "question") and len(s.text) < _LONGEST_SENTENCE]
    personal = {s for s in own if phrasing_of(s.text).personal.search(fold(s.text))}
    if turn.role != "user" or len(turn.text) <= LONG_MESSAGE:
        return personal | {s for s in own if s.stance == "asserted" or has_cjk(s.text)}, bool(personal)
    if len(turn.text) > 2 * LONG_MESSAGE and len(personal) < _CONFIDING * len(own):
        introduction = turn.text.find("\n", 0, _INTRODUCTION)
        personal = {s for s in personal if s.start < introduction}
    return personal, True


def _rejoined(sentences: list[Sentence], text: str) -> Iterator[Sentence]:
    """A question that was cut off a run of Chinese is put back, since the clauses before it may be part of it."""
    held: list[Sentence] = []
    for sentence in sentences:
        if held and (sentence.stance, held[0].stance) == ("question", "asserted") and held[0].text[-1].isalnum():
            start, end = held[0].start, sentence.start + len(sentence.text)
            if "\n" not in text[start:end]:
                held, sentence = [], Sentence(start, text[start:end], "question")
        yield from held
        held = [sentence]
    yield from held


def _is_handed_over(text: str) -> bool:
    """Whether a message ends by asking for work on all that stands above."""
    ending = text.rstrip().rpartition("\n")[2]
    return len(ending) < len(text) / 2 and phrasing_of(ending).reworking_above.search(fold(ending)) is not None


def _whole_turns(chat: Chat) -> set[int]:
    """The turns of which no part is in the trash."""
    filed: Counter[int] = Counter()
    for cut in chat.drawers:
        for index, start, end in cut.spans:
            filed[index] += end - start
    return {index for index, size in filed.items() if size == len(chat.turns[index].text)}


def _of_turn(index: int, sentences: list[Sentence | None], setting: Setting, names: set[str]) -> Iterator[Candidate]:
    before: Candidate | None = None
    briefing = False
    for sentence in sentences:
        if sentence is None:
            before = None
            continue
        phrasing = phrasing_of(sentence.text)
        for clause in clauses(sentence.text, phrasing, question=sentence.stance == "question", names=names):
            if clause.kind in ("request", "order") and phrasing.reworking.search(clause.folded):
                return
            ordering = clause.kind == "order" and setting.to_assistant and not clause.tail
            briefing = briefing or ordering
            unsaid = ordering or clause.kind in UNSAID or (briefing and not _is_own(clause, phrasing, before))
            if (
                unsaid
                or clause.folded in names
                or (clause.tail and before is None)
                or _cost(clause.text) > _LONGEST_CLAUSE
            ):
                before = None
                continue
            before = _candidate(index, sentence.start, clause, phrasing, setting, before)
            yield before
            if setting.answering and before.reading.terms:
                setting = setting._replace(answering=False)


def _is_own(clause: Clause, phrasing: Phrasing, before: Candidate | None) -> bool:
    """After an order to an assistant, what is not about the speaker only describes the work that is wanted."""
    return phrasing.personal.search(clause.folded) is not None or (before is not None and bool(clause.joint))


def _candidate(
    index: int, offset: int, clause: Clause, phrasing: Phrasing, setting: Setting, before: Candidate | None
) -> Candidate:
    reading = read(clause, phrasing)
    pointing = phrasing.pointer.match(clause.folded) is not None
    refers = pointing or ("pronoun" in reading.signs and phrasing.pronoun.match(clause.folded) is not None)
    about = clause.about if refers and not clause.joint else ""
    support = before if not about and (clause.tail or refers) else None
    worth = salience(clause, reading, setting, pointing, support.salience if support else 0)
    if refers and not support and not about:
        about = _asked_about(setting.heard, phrasing) if setting.answering else ""
        worth *= 1 if about else _DANGLING
    if clause.kind == "other" and not support and not about:
        verbless = setting.to_assistant and reading.signs.isdisjoint(("finite", "own"))
        worth *= _SCRAP if verbless or len(reading.terms) == 1 else 1
    cost = _cost(clause.text) + (2 + _cost(about) if about else 0) + 2 * ("time" in reading.signs)
    return Candidate(index, offset, clause, phrasing, reading, worth, cost, before, support is not None, about)


def _asked_about(heard: str, phrasing: Phrasing) -> str:
    """The thing that the last question named, as in "how was your trip?"."""
    end = max(heard.rfind("?"), heard.rfind("？"))
    start = max(heard.rfind(mark, 0, end) for mark in ".!?。！？\n") + 1
    found = phrasing.asked.search(heard, start, end)
    return noun_phrase(found[1]) if found else ""


def _cost(text: str) -> float:
    return 0.5 + (len(text) / 5.3 if text.isascii() else len(text.encode("utf-8", "replace")) / 4.2)
