"""Days ahead: what falls on each, and which day took the place of which."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

from palace.formats.times import DAY
from palace.pipeline.claims.dates import When
from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.clauses import Clause
from palace.pipeline.facts.evidence.lexicon import english_tag, word_class
from palace.pipeline.facts.evidence.standalone import soundness, state
from palace.pipeline.facts.evidence.weighing import Evidence, Finding
from palace.pipeline.facts.evidence.wording import cost, phrase_end, trim, word

_LONGEST = 24
_MONTH = 30 * DAY
_WORDS_BEFORE, _WORDS_AFTER = 8, 5


@dataclass(slots=True)
class _Day:
    """All that is said of one day."""

    mentions: list[tuple[Clause, When]] = field(default_factory=list)
    terms: Counter[str] = field(default_factory=Counter)
    """In how many conversations each term stands beside it."""
    events: set[str] = field(default_factory=set)
    slot: str = ""
    replaced: "_Day | None" = None

    @property
    def chats(self) -> list[int]:
        return list(dict.fromkeys(clause.sentence.chat for clause, _ in self.mentions))


def find_deadlines(evidence: Evidence) -> Iterator[Finding]:
    days: dict[tuple[date, str], _Day] = defaultdict(_Day)
    for clause in (clause for sentence in evidence.sentences if sentence.dates for clause in sentence.clauses):
        if when := _meant(clause):
            days[when.day, when.precision].mentions.append((clause, when))
    found: list[tuple[Finding, _Day]] = []
    latest: dict[str, list[_Day]] = defaultdict(list)
    for (moment, _), day in days.items():
        if len(day.chats) == 1 and all(
            clause.looks_back and not clause.kinds & {"moved", "fixed"} for clause, _ in day.mentions
        ):
            continue
        _gather(day)
        earlier = (other for term in day.terms for other in latest[term][-5:] if _replaces(day, other, evidence))
        day.replaced = next(earlier, None)
        day.slot = day.replaced.slot if day.replaced else f"{moment} {min(day.terms, default='')}"
        for term in day.terms:
            latest[term].append(day)
        if finding := _finding(day, evidence):
            found.append((finding, day))
    repeated = [(finding, day) for finding, day in found if finding.chats > 1]
    for finding, day in found:
        near = (other for one, other in repeated if 0 < abs((one.due or 0) - (finding.due or 0)) < 2 * _MONTH)
        if any(day.chats[-1] <= other.chats[0] and day.chats[0] < other.chats[0] for other in near):
            finding.weight *= 0.15  # it fell silent when a day near it came up, so it may have been moved there
        if day.mentions[0][1].precision == "month" and any(
            (one.due or 0) > (finding.due or 0) for one, _ in found if one.weight > 0.3
        ):
            finding.weight = 0.0  # likewise, and it says little
        yield finding
    yield from _called_off(latest, evidence)


def _called_off(days: dict[str, list[_Day]], evidence: Evidence) -> Iterator[Finding]:
    """An event that is cancelled, or put off to no new day, loses the day that it had. `days` is by term."""
    for sentence in evidence.sentences:
        if "called_off" not in sentence.kinds or any(s.dates for s in evidence.message(sentence).sentences):
            continue
        for clause in sentence.clauses:
            if not clause.sure or "called_off" not in clause.kinds or clause.kinds & {"negation", "plan"}:
                continue
            verbs = {t for cue in clause.cues if cue.kind == "called_off" for t in sentence.terms(cue.start, cue.end)}
            terms = {*clause.terms} - verbs
            fitting = (day for day in days.get(min(terms, default=""), ()) if terms <= day.terms.keys())
            for day in [day for day in fitting if "event" in clause.kinds and day.chats[-1] < sentence.chat][-1:]:
                text, speaker = state(clause, evidence), evidence.speaker(sentence)
                yield Finding(sentence, "FACT", speaker, "ended", text, text, clause.terms, 0.3, slot=day.slot)


def _meant(clause: Clause) -> When | None:
    """Of "moved from the 3rd to the 9th" it is the last, and of "the 9th, not the 3rd" the first."""
    refused = [cue.end for cue in clause.cues if cue.kind == "refusal"]
    standing = [when for when in clause.days_ahead if not any(0 <= when.start - end <= 4 for end in refused)]
    return standing[-1 if "moved" in clause.kinds else 0] if standing else None


def _span(clause: Clause, when: When) -> tuple[int, int]:
    """The words that say what falls on the day: its clause's, and if those say little, the previous clause's too."""
    sentence = clause.sentence
    cued = {term for cue in clause.cues if cue.kind != "standing" for term in sentence.terms(cue.start, cue.end)}
    previous = sentence.clauses[max(0, sentence.clauses.index(clause) - 1)]
    asks = "request" in previous.opening
    start = previous.start if not {*clause.terms} - cued and not (previous.dates or asks) else clause.start
    if english_tag(clause.mask.partition(" ")[0]) == "VBZ":  # its subject came before an aside
        start = sentence.clauses[max(0, sentence.clauses.index(clause) - 2)].start
    if sentence.language.spaced:
        before = [left for left, _, _ in sentence.units if start <= left < when.start]
        inner = [cue.end for cue in clause.cues if cue.kind == "inner" and cue.end < when.start - 8]
        start = max(
            [
                start,
                *inner,
                *(
                    cue.start
                    for cue in clause.cues
                    if cue.kind == "speaker" and len(before) > _WORDS_BEFORE and cue.end < when.start - 8
                ),
            ]
        )
    following = "".join(sentence.folded[when.end : clause.end].split()[:1])
    goes_on = english_tag(following) in ("CC", "RB", "WRB")
    after = 0 if goes_on or len(sentence.terms(start, when.start)) > 2 else _WORDS_AFTER
    return trim(
        sentence,
        start,
        phrase_end(sentence, when.end, clause.end, after) if after or not sentence.language.spaced else when.end,
    )


def _gather(day: _Day) -> None:
    seen = set()
    for clause, when in day.mentions:
        sentence, (start, end) = clause.sentence, _span(clause, when)
        seen |= {(sentence.chat, term) for term in sentence.terms(min(start, clause.start), clause.end)}
        moves = {cue.start for cue in clause.cues if cue.kind == "moved"}
        for kind, left, right in sentence.cues:
            if kind == "event" and start <= left < end and left not in moves:
                day.events.update(sentence.terms(left, right))
    day.terms.update(term for _, term in sorted(seen))


def _replaces(day: _Day, other: _Day, evidence: Evidence) -> bool:
    """The same thing is said to fall on a new day while the old is still ahead, and the old day is then dropped."""
    (first, when), (_, old) = day.mentions[0], other.mentions[0]
    if old.seconds < (first.sentence.remark.time or 0) - 14 * DAY or other.mentions[-1][0].sentence is first.sentence:
        return False
    moved = any("moved" in sentence.kinds for sentence in evidence.message(first.sentence).sentences)
    vaguer = when.precision != "day" and old.precision == "day"
    if (vaguer and "moved" not in first.kinds) or any(
        c.sentence.chat > day.chats[0] and not c.looks_back for c, _ in other.mentions
    ):
        return False
    shared = [term for term in day.terms if term in other.terms and not term.startswith(PERSON)]
    likeness = sum(map(evidence.rarity, shared))
    if day.events & other.events:
        rivals = [{term for term in one.terms if evidence.history.nameness(term)} - {*shared} for one in (day, other)]
        return moved or likeness > 3 or (likeness > 1 and not all(rivals))
    return likeness > (1.5 if moved else 3.5) and not (day.events and other.events and not moved)


def _finding(day: _Day, evidence: Evidence) -> Finding | None:
    """The day's clearest mention: the one that holds most of what the others say."""
    options = [option for mention in day.mentions[-12:] if (option := _option(*mention, day, evidence))]
    if not options:
        return None
    _, best = max(options, key=lambda option: option[0])
    share, chats = best.weight, day.chats
    if not _names_its_subject(best) and len(chats) > 1:
        _borrow_subject(best, day, evidence)
    evidence.weigh(best, share * min(0.9, 0.25 + 0.35 * (len(chats) - 1)), share)
    best.slot, best.chats, best.confirmed = day.slot, len(chats), day.mentions[-1][0].sentence.remark.time
    return best


def _names_its_subject(finding: Finding) -> bool:
    """Unlike "it's due on the 3rd" or "two weeks till the 3rd"."""
    sentence = finding.sentence
    general = {cue.start for cue in sentence.cues if cue.kind == "general"}
    words = (
        sentence.folded[w.start : w.end] for w in sentence.words if w.term in finding.terms and w.start not in general
    )
    return not sentence.language.spaced or any(word_class(one) in ("noun", "name", "unknown") for one in words)


def _borrow_subject(finding: Finding, day: _Day, evidence: Evidence) -> None:
    """Use the rarest word for the event, with the name that most of its chats hold, before it was moved too."""
    days = [day, day.replaced] if day.replaced else [day]
    chats = {chat for one in days for chat in one.chats}
    terms = {term for one in days for clause, _ in one.mentions for term in evidence.message(clause.sentence).terms}
    terms |= {term for message in evidence.messages.values() if message.chat in day.chats for term in message.terms}
    shared = {term: len(chats.intersection(evidence.chats(term))) for term in terms}
    named = [term for term in terms if evidence.kind(term) == "name" and shared[term] > 1]
    name = max(named, key=lambda term: (shared[term], evidence.importance(term), term), default="")
    events = sorted({term for one in days for term in one.events}, key=lambda term: (-evidence.rarity(term), term))
    parts = [evidence.name(name)] if name else []
    if parts := parts + [evidence.history.word(term) for term in events[:1]]:
        finding.object = finding.statement = " ".join([*parts, day.mentions[0][1].written()])


def _option(clause: Clause, when: When, day: _Day, evidence: Evidence) -> tuple[float, Finding] | None:
    sentence, (start, end) = clause.sentence, _span(clause, when)
    terms, repeated = sentence.terms(start, end), len(day.chats) > 1
    if not terms or not (clause.sure or repeated or sentence.remark.standing == "adopted"):
        return None
    text = word(sentence, start, end, evidence.history)
    if others := [other.start for other in clause.dates if other is not when and start <= other.start < end]:
        stop = min(
            [*others, when.start, *(cue.start for cue in clause.cues if cue.kind == "moved" and cue.start > start)]
        )
        subject = word(sentence, *trim(sentence, start, phrase_end(sentence, start, stop, 10)), evidence.history)
        text = sentence.language.forms["label"].format(subject, when.written()).strip()
    if cost(text) > _LONGEST:
        return None
    eventful = any(cue.kind == "event" and start <= cue.start < end for cue in sentence.cues)
    told = sum(min(2.0, evidence.rarity(term) + 0.5) * (day.terms[term] - 0.8) for term in terms) + 2 * eventful
    clear = (
        (0.6 if start < clause.start else 1.0)
        * (0.4 if "request" in clause.kinds else 1.0)
        * max(soundness(clause), 0.3)
        * (0.6 if len(terms) == 1 else 1.0)
        * (1.0 if clause.sure else 0.5)
    )
    finding = Finding(sentence, "NEXT", evidence.speaker(sentence), "deadline", text, text, terms)
    finding.due = when.seconds + (_MONTH if when.precision == "month" else 0)
    finding.weight = (1.0 if repeated else clear**0.5 * (1.0 if eventful else 0.6)) * (
        1.0 if when.precision == "day" else 0.5
    )
    return clear * told / (cost(text) + 5), finding
