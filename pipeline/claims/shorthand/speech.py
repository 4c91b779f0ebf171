"""What people said that is worth keeping, chosen clause by clause within a chat's allowance of tokens."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from palace.formats.chat import Chat
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.sentences import Sentence
from palace.pipeline.claims.shorthand.clauses import Clause, clauses, noun_phrase
from palace.pipeline.claims.shorthand.phrasing import Phrasing, phrasing_of
from palace.pipeline.claims.shorthand.salience import UNSAID, Reading, Setting, read, salience

LONG_MESSAGE = 1200
"""Characters. People seldom type more into a chat, so most of a longer message was pasted."""

_LONGEST_SENTENCE = 1000
_LONGEST_RUN = 35
"""Estimated tokens. More would not fit in a statement."""

_LONGEST_CHAIN = 8
_HEARD_CHARACTERS = 4000

P = {"always": 0.025, "never": 0.0055, "fixed": 6, "floor": 0.06, "pron": 1, "dangle": 0.6, "lone": 0.3}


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
    """What a pronoun in it may stand for, if no clause before it says."""
    kept: bool = False


def candidates(chat: Chat, spoken: Mapping[int, list[Sentence]]) -> list[Candidate]:
    """Every clause in which somebody states something, in order. What is in the trash is left out."""
    people = {fold(turn.speaker).partition(" ")[0] for turn in chat.turns if turn.role == "person"}
    names = {name[:length] for name in people for length in (2, 3, 4, len(name))}
    found: list[Candidate] = []
    seen: set[str] = set()
    for index, sentences in spoken.items():
        turn, previous = chat.turns[index], chat.turns[index - 1]
        heard = fold(previous.text[:_HEARD_CHARACTERS]) if index and previous.speaker != turn.speaker else ""
        own_words = [s for s in sentences if s.stance in ("asserted", "question") and len(s.text) < _LONGEST_SENTENCE]
        personal = [s for s in own_words if phrasing_of(s.text).personal.search(fold(s.text))]
        asked = turn.role == "person" and ("?" in heard[-200:] or "？" in heard[-60:])
        long = len(turn.text) > LONG_MESSAGE and turn.role == "user"
        setting = Setting(
            heard, turn.role == "user", bool(personal), turn.text[:1].isupper(), turn.speaker not in seen, long, asked
        )
        seen.add(turn.speaker)
        wanted = {*personal, *(s for s in own_words if s.stance == "asserted" and not long)}
        readable = [s if s in wanted and _in_drawers(chat, index, s) else None for s in sentences]
        found += _of_turn(index, readable, setting, names)
    return found


def _in_drawers(chat: Chat, index: int, sentence: Sentence) -> bool:
    ends = (sentence.start, sentence.start + len(sentence.text) - 1)
    return all(chat.drawer_at(index, end) is not None for end in ends)


def _of_turn(index: int, sentences: list[Sentence | None], setting: Setting, names: set[str]) -> Iterator[Candidate]:
    before: Candidate | None = None
    briefing = False
    for sentence in sentences:
        if sentence is None:
            before = None
            continue
        phrasing = phrasing_of(sentence.text)
        for clause in clauses(sentence.text, phrasing, question=sentence.stance == "question", names=names):
            ordering = clause.kind == "order" and setting.to_assistant and not clause.tail
            briefing = briefing or ordering
            unsaid = ordering or clause.kind in UNSAID or (briefing and not _is_own(clause, phrasing, before))
            if unsaid or _cost(clause.text) > 2 * _LONGEST_RUN or (clause.tail and before is None):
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
    refers = pointing or (
        P["pron"] and "pronoun" in reading.signs and phrasing.pronoun.match(clause.folded) is not None
    )
    about = clause.about if refers and not clause.joint else ""
    leans = before is not None and not about and (clause.tail or refers)
    worth = salience(clause, reading, setting, pointing, before.salience if before and leans else 0)
    if refers and not leans and not about:
        about = _asked_about(setting.heard, phrasing) if setting.answering else ""
        worth *= 1 if about else P["dangle"]
    if setting.to_assistant and clause.kind == "other" and not leans and reading.signs.isdisjoint(("finite", "own")):
        worth *= P["lone"]
    elif len(reading.terms) == 1 and clause.kind == "other" and not leans and not about:
        worth *= P["lone"]
    cost = min(_cost(clause.text), _LONGEST_RUN) + (2 + _cost(about) if about else 0) + 2 * ("time" in reading.signs)
    return Candidate(index, offset, clause, phrasing, reading, worth, cost, before, bool(leans), about)


def _asked_about(heard: str, phrasing: Phrasing) -> str:
    """The thing that the last question named, as in "how was your trip?"."""
    end = max(heard.rfind("?"), heard.rfind("？"))
    start = max(heard.rfind(mark, 0, end) for mark in ".!?。！？\n") + 1
    found = phrasing.asked.search(heard, start, end)
    return noun_phrase(found[1]) if found else ""


def _cost(text: str) -> float:
    return 0.5 + (len(text) / 5.3 if text.isascii() else len(text.encode("utf-8", "replace")) / 4.2)


def choose(found: list[Candidate], chat: Chat, allowance: float) -> None:
    """Mark the clauses that tell most per token. A word that its speaker has already used tells less."""
    said: dict[str, set[str]] = {}
    queue = [(-_yield(_chain(c), set()), n) for n, c in enumerate(found) if c.salience >= P["floor"]]
    heapq.heapify(queue)
    while queue:
        _, n = heapq.heappop(queue)
        chain, known = _chain(found[n]), said.setdefault(chat.turns[found[n].turn].speaker, set())
        worth = _yield(chain, known)
        if worth < P["never"]:
            continue
        if queue and worth < -queue[0][0]:
            heapq.heappush(queue, (-worth, n))
            continue
        cost = sum(candidate.cost for candidate in chain)
        if worth >= P["always"] or cost <= allowance + 4:
            allowance -= cost
            for candidate in chain:
                candidate.kept = True
                known.update(candidate.reading.terms)


def _chain(candidate: Candidate) -> list[Candidate]:
    """What must be added for the clause to be kept; nothing if that would be too much."""
    chain: list[Candidate] = []
    link: Candidate | None = candidate
    while link is not None and not link.kept:
        chain.append(link)
        link = link.before if link.leans else None
        if len(chain) > _LONGEST_CHAIN:
            return []
    return chain


def _yield(chain: list[Candidate], known: set[str]) -> float:
    worth, cost = 0.0, P["fixed"]
    for candidate in chain:
        terms, new = candidate.reading.terms, 1.0
        if not known.isdisjoint(terms):
            new = sum([value for term, value in terms.items() if term not in known]) / sum(terms.values())
        worth += candidate.salience * new**0.5
        cost += candidate.cost
    return worth / cost


def runs(found: list[Candidate]) -> Iterator[list[Candidate]]:
    """The kept clauses as statements. Neighbours stay together while they fit, and part before one that can stand."""
    run: list[Candidate] = []
    for candidate in (candidate for candidate in found if candidate.kept):
        if run and (candidate.before is not run[-1] or candidate.phrasing is not run[-1].phrasing or candidate.about):
            yield run
            run = []
        run.append(candidate)
        if sum(member.cost for member in run) > _LONGEST_RUN:
            cut = next((n for n in range(len(run) - 1, 0, -1) if not run[n].leans), 0)
            if cut:
                yield run[:cut]
                run = run[cut:]
    if run:
        yield run
