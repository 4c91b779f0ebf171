"""What people said that is worth keeping, chosen clause by clause within a chat's allowance of tokens."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from palace.formats.chat import Chat, Turn
from palace.pipeline.claims.clauses import Clause, clauses, noun_phrase
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.phrasing import Phrasing, phrasing_of
from palace.pipeline.claims.salience import UNSAID, Setting, information, salience
from palace.pipeline.claims.sentences import Sentence

_LONGEST_SENTENCE = 1200
_LONGEST_CLAUSE = 38
"""Tokens. A longer one would not fit in a statement."""

_LONG_MESSAGE = 1200
_MOST_CANDIDATES = 4000

P = {"always": 0.03, "never": 0.006, "fixed": 3}


@dataclass(slots=True, eq=False)
class Candidate:
    turn: int
    offset: int
    clause: Clause
    phrasing: Phrasing
    terms: dict[str, float]
    salience: float
    cost: float
    """An estimate, in tokens, of the clause once shortened."""
    before: "Candidate | None"
    """The clause just before it in the same message."""
    leans: bool
    """It cannot stand without that one."""
    kept: bool = False


def candidates(chat: Chat, spoken: Mapping[int, list[Sentence]]) -> list[Candidate]:
    """Every clause in which somebody states something, in order."""
    people = {fold(turn.speaker).partition(" ")[0] for turn in chat.turns if turn.role == "person"}
    names = {name[:length] for name in people for length in (2, 3, 4, len(name))}
    found: list[Candidate] = []
    seen: set[str] = set()
    for index, sentences in spoken.items():
        turn = chat.turns[index]
        heard = (
            fold(chat.turns[index - 1].text[:6000]) if index and chat.turns[index - 1].speaker != turn.speaker else ""
        )
        asked = turn.role == "person" and ("?" in heard[-200:] or "？" in heard[-60:])
        setting = Setting(heard, turn.role == "user", asked, turn.speaker not in seen, len(turn.text) > _LONG_MESSAGE)
        seen.add(turn.speaker)
        found += (c for c in _of_turn(index, sentences, setting, names) if chat.drawer_at(index, c.offset) is not None)
    return found


def _of_turn(index: int, sentences: list[Sentence], setting: Setting, names: set[str]) -> Iterator[Candidate]:
    before: Candidate | None = None
    for sentence in sentences:
        if sentence.stance not in ("asserted", "question") or len(sentence.text) > _LONGEST_SENTENCE:
            before = None
            continue
        phrasing = phrasing_of(sentence.text)
        for clause in clauses(sentence.text, phrasing, question=sentence.stance == "question", names=names):
            unsaid = clause.kind in UNSAID or (clause.kind == "order" and setting.to_assistant and not clause.tail)
            cost = _cost(clause.text)
            if unsaid or cost > _LONGEST_CLAUSE or (clause.tail and before is None):
                before = None
                continue
            terms = information(clause, phrasing)
            leans = before is not None and (clause.tail or phrasing.pointer.match(clause.folded) is not None)
            worth = salience(clause, terms, setting, phrasing) if terms else 0
            before = Candidate(index, sentence.start, clause, phrasing, terms, worth, cost, before, leans)
            yield before
            if setting.answering and terms:
                setting = setting._replace(answering=False)


def _cost(text: str) -> float:
    if text.isascii():
        return 0.5 + len(text) / 5.3
    return 0.5 + len(text.encode("utf-8", "replace")) / 4.2


def choose(found: list[Candidate], chat: Chat, allowance: float) -> None:
    """Mark the clauses that tell most per token. A word that its speaker has already used tells less."""
    said: dict[str, set[str]] = {}
    queue = [(-_yield(_chain(c), set()), n) for n, c in enumerate(found) if c.terms]
    heapq.heapify(queue)
    while queue:
        _, n = heapq.heappop(queue)
        chain, known = _chain(found[n]), said.setdefault(chat.turns[found[n].turn].speaker, set())
        if not chain:
            continue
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
                known.update(candidate.terms)


def _chain(candidate: Candidate) -> list[Candidate]:
    """What must be added for the clause to be kept."""
    chain: list[Candidate] = []
    link: Candidate | None = candidate
    while link is not None and not link.kept and len(chain) < 8:
        chain.append(link)
        link = link.before if link.leans else None
    return chain


def _yield(chain: list[Candidate], known: set[str]) -> float:
    worth = 0.0
    for candidate in chain:
        if terms := candidate.terms:
            new = sum(value for term, value in terms.items() if term not in known) / sum(terms.values())
            worth += candidate.salience * new**0.5
    return worth / (P["fixed"] + sum(candidate.cost for candidate in chain))


def runs(found: list[Candidate]) -> Iterator[list[Candidate]]:
    """The kept clauses, grouped into statements: neighbours in one sentence, or one that leans on another."""
    run: list[Candidate] = []
    for candidate in (candidate for candidate in found if candidate.kept):
        follows = bool(run) and candidate.before is run[-1] and candidate.phrasing is run[-1].phrasing
        refers = candidate.leans or candidate.clause.joint or candidate.phrasing.pronoun.search(candidate.clause.folded)
        if run and not (follows and refers and sum(c.cost for c in run) + candidate.cost <= _LONGEST_CLAUSE):
            yield run
            run = []
        run.append(candidate)
    if run:
        yield run
