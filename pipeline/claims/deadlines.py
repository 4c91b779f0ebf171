"""Days ahead: what falls on each, and which day took the place of which."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date

from palace.formats.times import DAY
from palace.pipeline.claims.assertions import soundness
from palace.pipeline.claims.cast import PERSON
from palace.pipeline.claims.clauses import Clause
from palace.pipeline.claims.dates import When
from palace.pipeline.claims.evidence import Evidence, Finding
from palace.pipeline.claims.wording import cost, shorten, trim, word

_LONGEST = 24
_MONTH = 30 * DAY


@dataclass(slots=True)
class _Day:
    """All that is said of one day."""

    mentions: list[tuple[Clause, When]] = field(default_factory=list)
    terms: Counter[str] = field(default_factory=Counter)
    """In how many conversations each term stands beside it."""
    events: set[str] = field(default_factory=set)
    slot: str = ""

    @property
    def chats(self) -> list[int]:
        return list(dict.fromkeys(clause.sentence.chat for clause, _ in self.mentions))


def find_deadlines(evidence: Evidence) -> list[Finding]:
    days: dict[tuple[date, str], _Day] = defaultdict(_Day)
    for sentence in evidence.sentences:
        for clause in sentence.clauses if sentence.dates else ():
            ahead = [
                when for when in clause.dates if when.seconds > (sentence.remark.time or 0) and when.precision != "year"
            ]
            if ahead and (when := _meant(clause, ahead)):
                days[when.day, when.precision].mentions.append((clause, when))
    findings = []
    latest: dict[str, list[_Day]] = defaultdict(list)
    for (moment, _), day in days.items():
        _gather(day)
        earlier = (other for term in day.terms for other in latest[term][-5:] if _replaces(day, other, evidence))
        day.slot = next((other.slot for other in earlier), f"{moment} {min(day.terms, default='')}")
        for term in day.terms:
            latest[term].append(day)
        findings += _finding(day, evidence)
    return findings


def _meant(clause: Clause, ahead: list[When]) -> When | None:
    """Of "from the 3rd to the 9th" it is the last, and of "the 9th, not the 3rd" the first."""
    refused = [cue.end for cue in clause.cues if cue.kind in ("negation", "ends_next")]
    standing = [when for when in ahead if not any(0 <= when.start - end <= 4 for end in refused)]
    if not standing or (
        "moved" not in clause.kinds and ("past" in clause.kinds or clause.verb == "VBD" or "been" in clause.mask)
    ):
        return None
    return standing[-1] if "moved" in clause.kinds else standing[0]


def _subject(clause: Clause) -> list[Clause]:
    """The clause, with the one before if it is little more than a date."""
    clauses = clause.sentence.clauses
    at = clauses.index(clause)
    cued = {term for cue in clause.cues for term in clause.sentence.terms(cue.start, cue.end)}
    return (
        clauses[at - 1 : at + 1]
        if at and not {*clause.terms} - cued and clauses[at - 1].terms and not clauses[at - 1].dates
        else [clause]
    )


def _gather(day: _Day) -> None:
    seen = {
        (part.sentence.chat, term) for clause, _ in day.mentions for part in _subject(clause) for term in part.terms
    }
    day.terms.update(term for _, term in sorted(seen))
    for clause, _ in day.mentions:
        for part in _subject(clause):
            for cue in part.cues:
                if cue.kind == "event" and not any(c.kind == "moved" and c.start == cue.start for c in part.cues):
                    day.events.update(part.sentence.terms(cue.start, cue.end))


def _replaces(day: _Day, other: _Day, evidence: Evidence) -> bool:
    """The same thing is said to fall on a new day while the old is still ahead, and the old day is then dropped."""
    first, _ = day.mentions[0]
    if other.mentions[0][1].seconds < (first.sentence.remark.time or 0) - 14 * DAY or other.chats[-1] > day.chats[0]:
        return False
    if other.mentions[-1][0].sentence is first.sentence or (
        day.mentions[0][1].precision != "day" and other.mentions[0][1].precision == "day" and "moved" not in first.kinds
    ):
        return False
    shared = [term for term in day.terms if term in other.terms and not term.startswith(PERSON)]
    likeness = sum(map(evidence.rarity, shared))
    moved = any("moved" in sentence.kinds for sentence in evidence.message(first.sentence).sentences)
    if day.events & other.events:
        rivals = [{term for term in one.terms if evidence.history.nameness(term)} - {*shared} for one in (day, other)]
        return moved or likeness > 3 or (likeness > 1 and not all(rivals))
    return likeness > (1.5 if moved else 3.5) and not (day.events and other.events and not moved)


def _finding(day: _Day, evidence: Evidence) -> list[Finding]:
    """The day's clearest mention: the one that holds most of what the others say."""
    best, best_score = None, 0.0
    for clause, when in day.mentions[-12:]:
        parts, sentence = _subject(clause), clause.sentence
        terms = list(dict.fromkeys(term for part in parts for term in part.terms))
        if not terms or not (clause.sure or sentence.remark.standing == "adopted"):
            continue
        inner = [
            left
            for left, _, unit in sentence.units
            if parts[0].start <= left < when.start - 12 and unit in ("when", "that", "as", "before", "since")
        ]
        start, end = trim(sentence, sentence.folded.index(" ", inner[-1]) if inner else parts[0].start, clause.end)
        terms = sentence.terms(start, end) or terms
        end = max(when.end, shorten(sentence, start, end, 12))
        text = word(sentence, start, end, evidence.history)
        for other in clause.dates:
            text = text if other is when or other.start > end else ""
        text = text or _moved(clause, when, start, evidence)
        eventful = any("event" in part.kinds for part in parts)
        told = sum(min(2.0, evidence.rarity(term) + 0.5) * (day.terms[term] - 0.6) for term in terms) + 2 * eventful
        clear = max(soundness(clause), 0.3) * (0.6 if len(terms) == 1 else 1.0)
        if cost(text) <= _LONGEST and (score := clear * told / (cost(text) + 8)) > best_score:
            subject = evidence.speaker(sentence)
            best, best_score = Finding(sentence, "NEXT", subject, "deadline", text, text, terms), score
            best.due = when.seconds + (_MONTH if when.precision == "month" else 0)
            best.weight = clear**0.5 * (1.0 if eventful else 0.6) * (1.0 if when.precision == "day" else 0.5)
    if best is None:
        return []
    share, chats = best.weight, day.chats
    evidence.weigh(best, share * min(0.8, 0.15 + 0.25 * (len(chats) - 1)), share)
    best.slot, best.chats, best.confirmed = day.slot, len(chats), day.mentions[-1][0].sentence.remark.time
    return [best]


def _moved(clause: Clause, when: When, start: int, evidence: Evidence) -> str:
    """What comes before the first of several dates, and then only the one that holds."""
    sentence = clause.sentence
    end = min([clause.dates[0].start, *(cue.start for cue in clause.cues if cue.kind == "moved" and cue.start > start)])
    lead = word(sentence, start, shorten(sentence, start, max(start, end), 10), evidence.history).rstrip("从從由")
    return sentence.language.forms["label"].format(lead, when.written()).strip()
