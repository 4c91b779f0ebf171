"""What still holds. A fact ends by a stated change, a denial, a later value where only one can hold, or time."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache

from palace.formats.cues import cue_pattern, load_cues
from palace.formats.repeats import content_of, repeats
from palace.formats.store.corrections import has_word
from palace.formats.store.facts import ENTERED, MINED, REFINED
from palace.formats.times import DAY, days_later
from palace.pipeline.extract.claim import Claim
from palace.pipeline.extract.classifier import classifier
from palace.pipeline.extract.dates import find_dates
from palace.pipeline.extract.folding import fold
from palace.pipeline.facts.finding import Finding

RIVAL, OUTDATED = "rival", "outdated"
ENDINGS = ("ended", "denied")
"""The predicates of claims that only say what is over."""

_DAYS = {"NEXT": 21, "EVENT": 45}
"""For how long a plan with no day, and an event, are news."""

_PASSING_DAYS, _SEASON_DAYS = 7, 75
_BELIEVED = 0.25
"""A claim less plain than this ends nothing."""

_SAME_THING = 0.6
"""Two figures are for one thing if their statements share this much of the shorter one's other words; or half
as much, if the later one says that it revises something."""

_COMPARED = 25
"""How many of the latest findings that share a word are compared with a new one."""

_LOCATED = {"lives_in": re.compile(r"\b(?:in|near|outside) (\w+)"), "works_at": re.compile(r"\bat ([A-Z]\w+)")}

Slot = tuple[str, ...]


def resolve(findings: Iterable[Finding], lapsed: Mapping[int, float]) -> list[Finding]:
    """`findings` come oldest first. What is said again while it holds joins its first saying.

    `lapsed` has the time at which each old version of the user's standing instructions was replaced.
    """
    timeline = _Timeline()
    for finding in findings:
        timeline.add(finding)
    for finding in timeline.all:
        if finding.end is None and finding.sources and all(s.conversation in lapsed for s in finding.sources):
            finding.end = max(lapsed[source.conversation] for source in finding.sources)
        elif finding.end is None:
            finding.end = _expiry(finding)
    return timeline.all


def slot_of(claim: Claim, subject: str) -> Slot:
    """What it gives a value for, if that has one value at a time."""
    value, purpose = content_of(claim.object).words, " ".join(sorted(content_of(claim.purpose).words))
    if claim.predicate in ("lives_in", "works_at"):
        return claim.predicate, subject
    if claim.predicate == "role" and not claim.subject:
        return "role", subject
    if claim.predicate == "role" and (post := fold(claim.object).removeprefix("new ")) in _posts():
        return "post", post
    if claim.predicate in ("uses", "works_on") and purpose and value:
        return claim.predicate, purpose
    return ()


class _Timeline:
    def __init__(self) -> None:
        self.all: list[Finding] = []
        self._by_word: dict[str, list[Finding]] = defaultdict(list)
        self._by_slot: dict[Slot, list[tuple[Finding, Claim]]] = defaultdict(list)

    def add(self, new: Finding) -> None:
        related = list(self._related(new))
        if new.origin == MINED and (same := next((old for old in related if _is_repeat(new, old)), None)):
            _join(same, new)
            new = same
        else:
            self.all.append(new)
            for word in new.content.words | content_of(f"{new.claim.old} {new.claim.purpose}").words:
                self._by_word[word].append(new)
        if new.claim.plain < _BELIEVED and new.claim.predicate not in ENDINGS:
            return
        self._notice_new_life(new)
        for claim in new.parts or [new.claim]:
            self._fill_slot(new, claim)
            if claim.old:
                self._retire(claim.old, new)
        for old in related:
            if (_is_denial(new, old) or _is_new_figure(new, old)) and _is_earlier(old, new) and _outranks(new, old):
                _close(old, new)

    def _related(self, new: Finding) -> Iterator[Finding]:
        """Those that hold and share a word with it, the latest first."""
        lists = (self._by_word.get(word, [])[: -_COMPARED - 1 : -1] for word in sorted(new.content.words))
        return (old for old in dict.fromkeys(old for held in lists for old in held) if old.end is None)

    def _fill_slot(self, new: Finding, claim: Claim) -> None:
        subject = new.subject if claim is new.claim else claim.subject or new.speaker
        if claim.predicate == "role" and claim.purpose and not claim.subject:
            self._fill_slot(new, claim._replace(predicate="works_at", object=claim.purpose, purpose=""))
        if claim.predicate == "uses" and not claim.old:
            for old in list(self._related(new)):
                if old.claim.old and _is_same_value(old.claim.old, claim.object) and claim.replacing > 0:
                    _close(old, new)
        if not (slot := slot_of(claim, subject)):
            return
        if claim.replacing > 0 and slot[0] in ("lives_in", "works_at"):
            self._doubt_former_life(new, claim)
        held = self._by_slot[slot] = [pair for pair in self._by_slot[slot][-_COMPARED:] if pair[0].end is None]
        for old, its_claim in held:
            by_holder = slot[0] in ("post", "works_on")
            same = old.subject == subject if by_holder else _is_same_value(its_claim.object, claim.object)
            if old is not new and not same and claim.replacing >= 0 and its_claim.replacing >= 0:
                self._contest(slot, old, its_claim, new, claim)
        held.append((new, claim))

    def _notice_new_life(self, new: Finding) -> None:
        for predicate in _LOCATED if new.origin == MINED and new.claim.predicate not in _LOCATED else ():
            if cue_pattern("wording", f"new_{predicate}").search(new.folded):
                self._doubt_former_life(new, new.claim._replace(predicate=predicate))
                for old, its_claim in self._by_slot[predicate, new.speaker]:
                    if old.origin == MINED and _is_earlier(old, new) and fold(its_claim.object) not in new.folded:
                        old.doubt = OUTDATED

    def _doubt_former_life(self, new: Finding, claim: Claim) -> None:
        """A former home or employer is mostly named in passing, where no frame saw it."""
        for old in self.all:
            if old.origin == MINED and old.speaker == new.speaker and not old.claim.predicate and _is_earlier(old, new):
                sign = _LOCATED[claim.predicate].search(old.claim.text)
                elsewhere = sign and not has_word(new.folded, fold(sign[1]))
                if sign and elsewhere and (claim.predicate == "works_at" or fold(sign[1]) in classifier().places):
                    old.doubt = OUTDATED

    def _contest(self, slot: Slot, old: Finding, its_claim: Claim, new: Finding, claim: Claim) -> None:
        """A stated change wins. Otherwise a value that is better attested stands, and the later one is in doubt."""
        if not claim.replacing and slot[0] == "works_on":
            return
        if not claim.replacing and _standing(old) > _standing(new):
            new.doubt = RIVAL
        elif not claim.replacing and slot[0] == "role" and new.origin == MINED:
            old.doubt = RIVAL if _standing(old) < _standing(new) or new.chats == 1 else old.doubt
            new.doubt = RIVAL if _standing(new) == _standing(old) and new.chats == 1 else ""
        elif _is_earlier(old, new):
            new.doubt = ""
            _close(old, new)
            if slot[0] in ("lives_in", "works_at", "uses"):
                self._retire(its_claim.object.partition(",")[0], new)

    def _retire(self, value: str, new: Finding) -> None:
        """End all that names the value, and does not know of its end."""
        words, name = content_of(value).words, fold(value)
        for old in list(self._by_word.get(max(words, key=lambda word: (len(word), word)), [])) if words else ():
            named = has_word(old.folded, name) and not has_word(fold(old.claim.old), name)
            if old.end is None and named and _is_earlier(old, new) and old.claim.predicate not in ENDINGS:
                _close(old, new)


def _standing(finding: Finding) -> int:
    """The user's own entry outranks a profile or a model's statement, and those outrank what several chats agree on."""
    if finding.origin == ENTERED:
        return 3
    return 2 if finding.origin != MINED or finding.claim.voice == "profile" else int(finding.chats > 1)


def _outranks(new: Finding, old: Finding) -> bool:
    return old.origin != ENTERED or new.origin == ENTERED or new.claim.predicate in ENDINGS


def _is_earlier(old: Finding, new: Finding) -> bool:
    """Two claims of one message, or two statements of one answer, never end each other. Nor does keeping one."""
    if old is new or old.origin == new.origin == REFINED:
        return False
    apart = {source.message for source in old.sources}.isdisjoint(source.message for source in new.sources)
    return apart and not (new.origin == ENTERED and new.sources)


def _is_same_value(one: str, other: str) -> bool:
    """ "Leeds" is "Leeds, UK", and a "nurse" is a "staff nurse at the General"."""
    a, b = content_of(one).words, content_of(other).words
    return a <= b or b <= a or len(a & b) > max(len(a), len(b)) / 2


def _is_repeat(new: Finding, old: Finding) -> bool:
    if old.origin != MINED or (old.claim.predicate, old.subject) != (new.claim.predicate, new.subject):
        return False
    if new.claim.predicate and not (
        _is_same_value(new.claim.object, old.claim.object) and new.claim.old == old.claim.old
    ):
        return False
    if new.claim.predicate in ("role", "lives_in", "works_at", "relation", "name"):
        return True
    return repeats(new.content, old.content) or repeats(old.content, new.content)


def _join(same: Finding, new: Finding) -> None:
    """The better wording stands. Of two that are about as good, that is the fuller."""

    def worth(finding: Finding) -> float:
        return float(finding.claim.lasting * (1 + len(finding.content.words)) ** 0.25)

    if worth(new) > worth(same):
        same.claim, same.sources = new.claim._replace(replacing=same.claim.replacing), new.sources + same.sources
        same.content, same.folded, same.terms = new.content, new.folded, new.terms
    else:
        same.sources += new.sources


def _is_denial(new: Finding, old: Finding) -> bool:
    """One says the opposite of the other, about the same person."""
    if new.content.denies == old.content.denies or new.speaker != old.speaker:
        return False
    if new.claim.predicate == "denied":
        denied = content_of(new.claim.object).words
        return bool(denied) and denied <= old.content.words and 3 * len(denied) >= len(old.content.words)
    turned = new.content._replace(denies=old.content.denies)
    return bool(turned.words) and repeats(turned, old.content) and repeats(old.content, turned)


def _is_new_figure(new: Finding, old: Finding) -> bool:
    """Another amount, or another day, for the same thing."""
    if (new.claim.due is None) != (old.claim.due is None) or new.claim.due == old.claim.due is not None:
        return False
    figures = new.content.numbers, old.content.numbers
    if new.claim.due is None and (not all(figures) or figures[0] <= figures[1] or figures[1] <= figures[0]):
        return False
    one, other = _undated_words(new), _undated_words(old)
    share = _SAME_THING / 2 if cue_pattern("wording", "revising").search(new.folded) else _SAME_THING
    return bool(one and other) and len(one & other) >= share * min(len(one), len(other))


def _undated_words(finding: Finding) -> frozenset[str]:
    return finding.content.words - _date_words(finding.claim.text, finding.start)


@lru_cache(maxsize=1 << 12)
def _date_words(text: str, said: float | None) -> frozenset[str]:
    return content_of(" ".join(text[when.start : when.end] for when in find_dates(text, said))).words


def _close(old: Finding, new: Finding) -> None:
    if old.end is None:
        old.end, old.replaced_by = max(new.confirmed or 0, new.start or 0, old.start or 0), new


def _expiry(finding: Finding) -> float | None:
    """When it stops being news, if it is a day ahead, a plan, an event or a passing state."""
    claim, said = finding.claim, finding.confirmed
    if said is None or claim.voice == "profile":
        return None
    if claim.due is not None and (claim.tag in _DAYS or not cue_pattern("wording", "beginning").search(finding.folded)):
        return days_later(claim.due, 1)
    if finding.origin != MINED or claim.predicate not in ("", "ended"):
        return None
    if claim.tag not in ("ME", "DEC", "PREF") and cue_pattern("wording", "passing").search(finding.folded):
        return said + _PASSING_DAYS * DAY
    if claim.tag in _DAYS:
        return said + _DAYS[claim.tag] * DAY
    seasonal = claim.tag != "PREF" and cue_pattern("wording", "seasonal").search(finding.folded)
    return said + _SEASON_DAYS * DAY if seasonal else None


@cache
def _posts() -> frozenset[str]:
    return frozenset(
        post.replace("_", " ") for table in load_cues("people").values() for post in table["posts"].split()
    )
