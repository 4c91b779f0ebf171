"""Whether the facts contradict a statement. Silence means that they do not, not that it is true."""

import re
from collections.abc import Iterator
from math import floor

from palace.formats.errors import PalaceError
from palace.formats.store.core import Store
from palace.formats.text import one_line
from palace.formats.times import DAY, iso_day, parse_moment
from palace.formats.words import terms, zipf
from palace.pipeline.checking.evidence import Conflict, Evidence, Known
from palace.pipeline.checking.gist import Gist, predicates, without_cue
from palace.pipeline.claims.sentences import sentences

_MONTH = 30.44 * DAY
_MOST_EVIDENCE = 3
_COMMON = 5.0
"""A word with a `zipf` above this does not make two statements about one thing."""


def check_statement(store: Store, text: str) -> list[Conflict]:
    evidence = Evidence(store)
    found: dict[str, Conflict] = {}
    for sentence in sentences(text):
        said = evidence.reader.read(sentence.text, evidence.now)
        tenure = list(_tenure(said, evidence))
        rules = (_person(said, sentence.text, evidence), _date(said, evidence), _value(said, evidence))
        conflicts = [*tenure, *_replaced(said, evidence), *(conflict for rule in rules for conflict in rule)]
        for conflict in conflicts or _number(said, evidence):
            found.setdefault(conflict.message, conflict)
    return list(found.values())


def _conflict(kind: str, message: str, *facts: Known) -> Conflict:
    return Conflict(kind, one_line(message), tuple(known.fact for known in facts[:_MOST_EVIDENCE]))


def _is_about(said: Gist, known: Known, evidence: Evidence) -> bool:
    """The statement names the fact's subject; or names nobody, and the fact is the owner's."""
    if known.about.people:
        return bool(known.about.people & said.people) or (not said.people and known.subject == evidence.owner)
    return known.subject == evidence.owner or bool(known.about.topic and known.about.topic <= said.topic)


def _closest(said: Gist, facts: list[Known]) -> list[Known]:
    """The facts that share most of the statement's topic, if that is enough to be about the same thing."""
    scored = []
    for known in facts:
        shared = said.topic & known.whole.topic
        others = said.people and known.whole.people and not said.people & known.whole.people
        telling = len(shared) > 1 or any(zipf(term) < _COMMON for term in shared) or shared == said.topic
        if shared and telling and not others and 2 * len(shared) >= min(len(said.topic), len(known.whole.topic)):
            scored.append((len(shared), known))
    best = max((score for score, _ in scored), default=0)
    return [known for score, known in reversed(scored) if score == best]


def _replaced(said: Gist, evidence: Evidence) -> Iterator[Conflict]:
    if said.says("past") or said.says("negation"):
        return
    seen = set()
    for old in reversed(evidence.all):
        if old.held.end is None or old.held.end > evidence.now or old.value.dates or not _states(said, old.value):
            continue
        new = old.held.replaced_by or ""
        still = any(other.value.text == old.value.text and other.subject == old.subject for other in evidence.current)
        named = new and _states(said, evidence.reader.read(new, old.held.end))
        if still or named or new in seen or not _is_about(said, old, evidence):
            continue
        seen.add(new)
        day = iso_day(old.held.end)
        message = f"{old.held.object} was replaced by {new}" if new else f"“{old.held.statement}” ended"
        successors = [known for known in evidence.all if known.held.object == new][-1:]
        yield _conflict("replaced", f"{message} on {day}", *successors, old)


def _states(said: Gist, value: Gist) -> bool:
    parts = (value.topic <= said.topic, value.numbers <= said.numbers, value.people <= said.people)
    return all(parts) and bool(value.topic or value.numbers or value.people)


def _person(said: Gist, text: str, evidence: Evidence) -> Iterator[Conflict]:
    opening = re.match(r"[A-Z][a-z]+", text)
    stranger = {opening[0].casefold()} if opening and zipf(opening[0].casefold()) < _COMMON else set()
    doers = said.people or stranger
    if not doers or said.says("negation") or not (said.says("attribution") or said.says("sharing")):
        return
    task = without_cue(said, "attribution") & without_cue(said, "sharing") - terms(" ".join(doers))
    holders = []
    for known in evidence.current:
        people, words = known.task
        shared = task & words
        whole = shared and shared in (words, task) and not said.says("sharing")
        if people and (len(shared) > 1 or whole):
            holders.append((len(shared), people, known))
    best = [(people, known) for size, people, known in holders if size == max(holder[0] for holder in holders)]
    if best and not any(people & doers or people & said.people for people, _ in best):
        facts = [known for _, known in reversed(best)]
        yield _conflict("person", f"somebody else has that: {facts[0].held.statement}", *facts)


def _tenure(said: Gist, evidence: Evidence) -> Iterator[Conflict]:
    length = said.months()
    if length is None or not said.says("tenure"):
        return
    count, unit = length
    starts = [k for k in evidence.current if k.predicate in predicates("start") and _is_about(said, k, evidence)]
    for known in sorted(starts, key=lambda known: (known.held.n is not None, -(known.held.start or 0))):
        if (start := _start(known)) is not None:
            elapsed = (evidence.now - start) / _MONTH / unit
            if not floor(elapsed + 0.05) <= count <= elapsed + 0.5:
                months = round(elapsed * unit)
                true = f"{months / 12:.1f} years" if months >= 12 else f"{months} months"
                yield _conflict("tenure", f"for {known.held.subject} it is {true}, since {iso_day(start)[:7]}", known)
            return


def _start(known: Known) -> float | None:
    """When a tenure began: from a length of time, a date, or the start of an entered fact."""
    said = known.held.start
    if (length := known.value.months()) and said is not None:
        return said - length[0] * length[1] * _MONTH
    if (day := _day(known)) is not None:
        return day - 12 * _MONTH if said is not None and known.held.n is not None and day > said else day
    if year := re.search(r"\b(?:19|20)\d\d\b", known.value.text):
        return parse_moment(f"{year[0]}-07")
    return said if known.held.n is None else None


def _day(known: Known) -> float | None:
    if known.held.due is not None:
        return known.held.due
    if known.held.n is None and re.match(r"\d{4}-\d\d", known.held.object):
        try:
            return parse_moment(known.held.object)
        except PalaceError:
            return None
    return known.value.dates[-1].seconds if known.value.dates else None


def _date(said: Gist, evidence: Evidence) -> Iterator[Conflict]:
    today = evidence.now - evidence.now % DAY
    dated = [k for k in evidence.all if (k.held.due or k.held.n is None) and not k.held.replaced_by and _day(k)]
    closest = _closest(said, [known for known in dated if known.predicate not in predicates("start")])
    ahead = said.says("future") or (said.dates and not said.says("past"))
    if closest and (due := _day(closest[0])) is not None:
        width = {"day": 10, "week": 7, "month": 7, "year": 4}
        named = [iso_day(when.seconds)[: width[when.precision]] for when in said.dates]
        agrees = any(iso_day(_day(known)).startswith(day) for known in closest for day in named)
        if due < today and ahead:
            yield _conflict("date", f"that date has passed: it was {iso_day(due)}", closest[0])
        elif named and not agrees:
            yield _conflict("date", f"the date is {iso_day(due)}", closest[0])
    elif said.says("future"):
        for when in (when for when in said.dates if when.precision == "day" and when.seconds < today):
            yield _conflict("date", f"{when.day} has passed")


def _number(said: Gist, evidence: Evidence) -> Iterator[Conflict]:
    if not said.numbers or said.says("past") or said.says("negation"):
        return
    closest = _closest(said, [known for known in evidence.current if known.whole.numbers])
    if closest and not any(said.numbers & known.whole.numbers for known in closest):
        yield _conflict("number", f"the number differs: {closest[0].held.statement}", *closest)


def _names_relation(said: Gist, known: Known) -> bool:
    """ "Works at" is not "works on", though their stems are alike."""
    particle = known.predicate.partition("_")[2]
    return not particle or particle.replace("_", " ") in said.text


def _value(said: Gist, evidence: Evidence) -> Iterator[Conflict]:
    """Another value where only one can hold, or the opposite of a fact."""
    if said.says("past"):
        return
    negated = said.says("negation")
    for known in evidence.current:
        if not _is_about(said, known, evidence):
            continue
        relation, topic = terms(known.predicate.replace("_", " ")), without_cue(known.whole, "negation")
        lone = (
            known.held.single
            and relation
            and relation < said.topic
            and _names_relation(said, known)
            and not known.value.dates
            and not said.months()
        )
        other = lone and not negated and not said.numbers and not known.value.topic & said.topic
        same_words = (
            len(topic | known.whole.people) > 1
            and topic <= said.topic
            and said.people <= known.whole.people | {evidence.owner}
        )
        opposite = same_words and known.whole.says("negation") != negated
        if other or opposite:
            yield _conflict("value", f"the palace has: {known.held.statement}", known)
