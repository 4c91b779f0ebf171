"""Whether the facts contradict a statement. Silence means that they do not, not that it is true."""

import re
from collections.abc import Iterator
from math import floor

from palace.formats.errors import PalaceError
from palace.formats.sentences import sentences
from palace.formats.store.core import Store
from palace.formats.text import has_cjk, one_line
from palace.formats.times import DAY, days_later, iso_day, parse_moment
from palace.formats.words import simplified, stem, terms, zipf
from palace.pipeline.extract.dates import When
from palace.pipeline.facts.check.evidence import Conflict, Known, KnownFacts
from palace.pipeline.facts.check.gist import Gist, predicates, strangers
from palace.pipeline.facts.timeline import ENDINGS

_MONTH = 30.44 * DAY
_MOST_EVIDENCE = 3
_WIDTHS = {"day": 10, "week": 7, "month": 7, "year": 4}
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_COMMON = 5.0
"""One word with a `zipf` above this does not make two statements about one thing."""


def check_statement(store: Store, text: str) -> list[Conflict]:
    evidence = KnownFacts(store)
    found: dict[str, Conflict] = {}
    for clause in (clause for sentence in sentences(text) for clause in re.split("[;；]", sentence.text)):
        said = evidence.reader.read(clause, evidence.now)
        conflicts = [
            *_tenure(said, evidence),
            *(list(_replaced(said, evidence)) or _value(said, evidence)),
            *_person(said, clause.strip(), evidence),
            *_date(said, evidence),
        ]
        for conflict in conflicts or _number(said, evidence):
            found.setdefault(conflict.message, conflict)
    return list(found.values())


def _conflict(kind: str, message: str, *facts: Known) -> Conflict:
    return Conflict(kind, one_line(message), tuple(known.fact for known in facts[:_MOST_EVIDENCE]))


def _is_about(said: Gist, known: Known, evidence: KnownFacts) -> bool:
    """The statement names the fact's subject; or names nobody, and the fact is the owner's."""
    if known.about.people:
        return bool(known.about.people & said.people) or (not said.people and known.subject == evidence.owner)
    return known.subject == evidence.owner or bool(known.about.topic and known.about.topic <= said.topic)


def _closest(said: Gist, facts: list[Known]) -> list[Known]:
    """The facts that share most of the statement's topic, if it says more that they do than that they do not."""
    scored, topic = [], said.without("filler", "future")
    for known in facts:
        shared, extra = said.topic & known.whole.topic, topic - known.whole.topic
        others = said.people and known.whole.people and not said.people & known.whole.people
        namesake = known.about.numbers and said.numbers and not known.about.numbers & said.numbers  # sprint 7 and 8
        if (len(shared & topic) > len(extra) or (shared and not topic)) and not others and not namesake:
            scored.append(((len(shared), known.about.numbers <= said.numbers), known))
    best = max((score for score, _ in scored), default=None)
    return [known for score, known in reversed(scored) if score == best]


def _replaced(said: Gist, evidence: KnownFacts) -> Iterator[Conflict]:
    if said.says("past") or said.says("negation"):
        return
    seen, by_row = set(), {known.held.n: known for known in evidence.all if known.held.n is not None}
    for old in reversed(evidence.all):
        if not _is_over(old, evidence.now) or not _states(said, old.value):
            continue
        successor = by_row.get(old.held.successor or 0)
        new = _new_value(old, successor)
        still = any(other.value.text == old.value.text and other.subject == old.subject for other in evidence.current)
        named = new and _states(said, evidence.reader.read(new, old.held.end))
        cancelled = successor and not new and any(_is_on(old, when, said) for when in said.dates)
        if still or named or new in seen or (old.value.dates and not cancelled):
            continue
        if _is_about(said, old, evidence) and _affirms(said, old, evidence):
            seen.add(new)
            message = f"{old.held.object} was replaced by {new}" if new else f"“{old.held.statement}” ended"
            successors = [successor] if successor else [k for k in evidence.all if k.held.object == new][-1:]
            yield _conflict("replaced", f"{message} on {iso_day(old.held.end)}", *successors, old)


def _is_over(known: Known, now: float) -> bool:
    """Something ended it. What has only stopped being news may well be true still."""
    held = known.held
    return held.end is not None and held.end <= now and (held.n is None or held.corrected or bool(held.replaced_by))


def _new_value(old: Known, successor: Known | None) -> str:
    """Empty if the fact was only denied, or if its value passed to somebody else."""
    if successor and (successor.predicate in ENDINGS or (successor.about.people and successor.subject != old.subject)):
        return ""
    return old.held.replaced_by or ""


def _affirms(said: Gist, old: Known, evidence: KnownFacts) -> bool:
    """It says of the value what the fact did, rather than only naming it."""
    rest = said.without("filler") - old.value.topic - old.about.topic
    before, _, after = (evidence.reader.read(part, evidence.now) for part in said.text.partition(old.value.text))
    in_use = old.predicate in predicates("use") and (said.says("using") or before.says("copula"))
    alike = rest & (old.whole.topic | terms(old.predicate.replace("_", " ")))
    return in_use or not rest or (bool(alike) and not after.says("describing"))


def _states(said: Gist, value: Gist) -> bool:
    parts = (value.topic <= said.topic, value.numbers <= said.numbers, value.people <= said.people)
    return all(parts) and bool(value.topic or value.numbers or value.people)


def _person(said: Gist, text: str, evidence: KnownFacts) -> Iterator[Conflict]:
    doers = said.people or strangers(text)
    if not doers or said.says("negation"):
        return
    names = terms(" ".join(doers))
    task = said.without("attribution", "sharing", "filler") - names
    objects = [words - names for words in said.objects("attribution", "sharing")]
    holders = []
    for known in evidence.current:
        people, words = known.task
        shared = task & words
        if not shared or not people or not any(o <= words for o in objects):
            continue
        joins_in = said.says("sharing") and (len(shared) == 1 or known.whole.says("sharing"))
        if people & doers or (not joins_in and (len(shared) > 1 or shared == task)):
            holders.append((len(shared), people, known))
    best = [(people, known) for size, people, known in holders if size == max(holder[0] for holder in holders)]
    if best and not any(people & doers for people, _ in best):
        facts = [known for _, known in reversed(best)]
        yield _conflict("person", f"somebody else has that: {facts[0].told}", *facts)


def _tenure(said: Gist, evidence: KnownFacts) -> Iterator[Conflict]:
    if not said.says("tenure") or said.says("negation"):
        return
    rest = said.without("tenure", "at_least", "filler", "workplace")
    starts = [k for k in evidence.current if k.predicate in predicates("start") and _is_about(said, k, evidence)]
    for known in sorted(starts, key=lambda known: (known.held.n is not None, -(known.held.start or 0))):
        if rest <= known.whole.topic and (start := _start(known)) is not None:
            months = (evidence.now - start) / _MONTH
            if not _fits(said, start, months):
                true = f"{months / 12:.1f} years" if months >= 12 else f"{months:.0f} months"
                yield _conflict("tenure", f"for {known.held.subject} it is {true}, since {iso_day(start)[:7]}", known)
            return


def _fits(said: Gist, start: float, months: float) -> bool:
    """Whether the length of service, or the year in which it began, is the true one."""
    if length := said.months():
        count, elapsed = length[0], months / length[1]
        return count <= elapsed + 0.5 and (said.says("at_least") or floor(elapsed + 0.05) <= count)
    years = _YEAR.findall(said.text)
    return not years or iso_day(start)[:4] in years


def _start(known: Known) -> float | None:
    """When a tenure began: from a length of time, a date, or the start of an entered fact."""
    said = known.held.start
    if (length := known.value.months()) and said is not None:
        return said - length[0] * length[1] * _MONTH
    if (day := _day(known)) is not None:
        return day - 12 * _MONTH if said is not None and known.held.n is not None and day > said else day
    if year := _YEAR.search(known.value.text):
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


def _date(said: Gist, evidence: KnownFacts) -> Iterator[Conflict]:
    today = days_later(evidence.now, 0)
    dated = [k for k in evidence.all if (k.held.due or k.held.n is None) and not k.held.replaced_by and _day(k)]
    closest = _closest(said, [known for known in dated if known.predicate not in predicates("start")])
    ahead = said.says("future") or (said.dates and not said.says("past"))
    if closest and (due := _day(closest[0])) is not None:
        open_still = [known for known in closest if not ahead or (_day(known) or 0) >= today]
        agrees = any(_is_on(known, when, said) for known in open_still or closest for when in said.dates)
        if due < today and ahead and not closest[0].whole.says("yearly"):
            yield _conflict("date", f"that date has passed: it was {_named_day(closest[0])}", closest[0])
        elif said.dates and not agrees:
            yield _conflict("date", f"the date is {_named_day(closest[0])}", closest[0])
    elif said.says("future"):
        for when in (when for when in said.dates if when.precision == "day" and when.seconds < today):
            yield _conflict("date", f"{when.day} has passed")


def _named_day(known: Known) -> str:
    """Its date in ISO form, no more exact than it was given. A month falls due when it ends."""
    if re.fullmatch(r"\d{4}-\d\d", known.held.object):
        return known.held.object
    due = _day(known) or 0.0
    months = (when for when in known.whole.dates if when.precision == "month" and 0 <= due - when.seconds <= 31 * DAY)
    return next((iso_day(when.seconds)[:7] for when in months), iso_day(due))


def _is_on(known: Known, when: When, said: Gist) -> bool:
    """As exactly as both name the date, and in any year if none is given or it comes round each year."""
    day = _named_day(known)
    any_year = known.whole.says("yearly") or not (when.relative or _YEAR.search(said.text))
    part = slice(5 if any_year else 0, min(len(day), _WIDTHS[when.precision]))
    return day[part] == iso_day(when.seconds)[part]


def _number(said: Gist, evidence: KnownFacts) -> Iterator[Conflict]:
    if not said.numbers or said.says("past") or said.says("negation"):
        return
    closest = _closest(said, [known for known in evidence.current if known.whole.numbers])
    if closest and not any((said.numbers - k.about.numbers or k.whole.numbers) & k.whole.numbers for k in closest):
        yield _conflict("number", f"the number differs: {closest[0].held.statement}", *closest)


def _value(said: Gist, evidence: KnownFacts) -> Iterator[Conflict]:
    """Another value where only one can hold, or the opposite of a fact."""
    if said.says("past"):
        return
    for known in evidence.current:
        if _is_about(said, known, evidence) and (_is_rival(said, known, evidence) or _is_denial(said, known, evidence)):
            yield _conflict("value", f"the palace has: {known.told}", known)


def _is_rival(said: Gist, known: Known, evidence: KnownFacts) -> bool:
    """It has the fact's subject, then its relation, then another value. "Works at" is not "works on"."""
    if not known.held.single or known.value.dates or said.numbers or said.says("negation"):
        return False
    verb, _, particle = simplified(known.predicate).partition("_")
    relation = re.escape(stem(verb).rstrip("i")) + "[a-z]*" + (rf" {re.escape(particle)}\b" if particle else "")
    if has_cjk(wording := known.whole.text.removesuffix(known.value.text)) and known.held.n is not None:
        relation = re.escape(wording)  # a mined predicate is English, whatever was said
    parts = re.split(relation, said.text, maxsplit=1)
    if len(parts) < 2:
        return False
    before, after = (evidence.reader.read(part, evidence.now) for part in parts)
    same = after.topic & known.value.topic or after.people & known.value.people
    plain = before.without("filler") <= known.about.topic and before.people <= known.about.people | {known.subject}
    return plain and bool(after.topic or after.people) and not same and not after.says("vague")


def _is_denial(said: Gist, known: Known, evidence: KnownFacts) -> bool:
    topic = known.whole.without("negation")
    if not topic <= said.topic or known.whole.says("negation") == said.says("negation"):
        return False
    extra = said.without("negation", "using", "filler") - topic
    if extra and (said.says("negation") or len(extra) >= len(topic)):  # the "not" may belong to the other words
        return False
    lone = said.says("using") and any(zipf(term) < _COMMON for term in topic)
    telling = len(topic | known.whole.people) > 1 or lone
    return telling and said.people <= known.whole.people | {evidence.owner}
