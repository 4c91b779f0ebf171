"""Choosing the clauses that tell most per token, within a chat's allowance, and grouping them into statements."""

import heapq
from collections.abc import Iterator

from palace.formats.chat import Chat
from palace.pipeline.claims.shorthand.speech import Candidate
from palace.pipeline.claims.shorthand.writing import ROOM, RUNS_ON, fits, pieces, with_dates, write_statement

_LEAST_SALIENCE = 0.06
_LEAST_YIELD = 0.0055
"""Salience per token below which a clause is left out even when there is room."""

_SURE_YIELD = 0.025
"""Above this, it is kept even when there is none."""

_OVERHEAD = 6
"""Tokens charged for each choice, so that a whole thought beats a scrap."""

_LONGEST_CHAIN = 8
_SHORT = 7


def choose(found: list[Candidate], chat: Chat, allowance: float) -> list[Candidate]:
    """In the order said. A word that its speaker has already used tells less the second time."""
    kept: set[Candidate] = set()
    said: dict[str, set[str]] = {}
    queue = [(-_yield(_chain(c, kept), set()), n) for n, c in enumerate(found) if c.salience >= _LEAST_SALIENCE]
    heapq.heapify(queue)
    while queue and -queue[0][0] >= _LEAST_YIELD:
        _, n = heapq.heappop(queue)
        chain, known = _chain(found[n], kept), said.setdefault(chat.turns[found[n].turn].speaker, set())
        worth, cost = _yield(chain, known), sum([candidate.cost for candidate in chain])
        if queue and worth < -queue[0][0]:
            heapq.heappush(queue, (-worth, n))
        elif worth >= _SURE_YIELD or (worth >= _LEAST_YIELD and cost <= allowance + _OVERHEAD):
            allowance -= cost
            kept.update(chain)
            known.update(*(candidate.reading.terms for candidate in chain))
    return [
        candidate for candidate in found if candidate in kept or (candidate.before in kept and _qualifies(candidate))
    ]


def _qualifies(candidate: Candidate) -> bool:
    """Whether a clause takes back part of the one before, as in "I meant to go, but I didn't"."""
    attached = candidate.clause.tail or candidate.phrasing.contrast.search(candidate.clause.joint) is not None
    return attached and "negation" in candidate.reading.signs and candidate.cost <= _SHORT


def _chain(candidate: Candidate, kept: set[Candidate]) -> list[Candidate]:
    """What must be added for the clause to be kept; nothing if that would be too much."""
    chain: list[Candidate] = []
    link: Candidate | None = candidate
    while link is not None and link not in kept:
        chain.append(link)
        link = link.before if link.leans else None
        if len(chain) > _LONGEST_CHAIN:
            return []
    return chain


def _yield(chain: list[Candidate], known: set[str]) -> float:
    worth, cost = 0.0, float(_OVERHEAD)
    for candidate in chain:
        terms, new = candidate.reading.terms, 1.0
        if not known.isdisjoint(terms):
            new = sum([value for term, value in terms.items() if term not in known]) / sum(terms.values())
        if "number" in candidate.reading.signs and new:
            new = max(new, 0.8)  # the same words with another number are news
        worth += candidate.salience * new**0.5
        cost += candidate.cost
    return worth / cost


def runs(kept: list[Candidate]) -> Iterator[list[Candidate]]:
    """Neighbours stay together while they fit in a statement, and part before a clause that can stand alone."""
    run: list[Candidate] = []
    for candidate in kept:
        if run and (candidate.before is not run[-1] or candidate.phrasing is not run[-1].phrasing or candidate.about):
            yield run
            run = []
        run.append(candidate)
        if sum([member.cost for member in run]) >= ROOM:
            cut = next((n for n in range(len(run) - 1, 0, -1) if not run[n].leans), 0)
            if cut:
                yield run[:cut]
                run = run[cut:]
    if run:
        yield run


def written(run: list[Candidate], said: float | None) -> Iterator[tuple[Candidate, str]]:
    """A run as one statement, or as several if it is too long, each with its first clause."""
    lead = ""
    while run:
        size = len(run)
        while not (whole := fits(text := lead + _statement(run[:size], said))) and size > 1:
            size -= 1
        yield from ((run[0], piece) for piece in ([text] if whole else pieces(text)))
        run = run[size:]
        lead = RUNS_ON if run and run[0].leans else ""


def _statement(run: list[Candidate], said: float | None) -> str:
    first = run[0]
    text = write_statement([candidate.clause for candidate in run], first.phrasing, first.about)
    dated = any("time" in candidate.reading.signs for candidate in run)
    return with_dates(text, first.phrasing, said) if dated else text
