"""One value giving way to another.

People seldom say "we switched from A to B". More often B turns up in a conversation about A, something is said of an
end or a start, and from then on B is mentioned where A used to be. Each of those is evidence, and it is added up.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import log10, sqrt
from typing import NamedTuple

from palace.pipeline.claims.assertions import reason_for, state
from palace.pipeline.claims.cast import PERSON
from palace.pipeline.claims.clauses import Clause, Parsed, Word
from palace.pipeline.claims.evidence import Evidence, Finding, Message
from palace.pipeline.claims.labels import label_for, name_of, stated_change

_ENOUGH = 5.0
"""The score that a pair needs in a history of some dozens of chats. In a longer one, more pairs score by chance."""

_DOUBTFUL = 1.2
"""A pair that falls short by less is not stated, but its older name is kept out of the wake-up file."""

_MOST_NAMES = 16


@dataclass(slots=True)
class _Signs:
    """What is said about a name, by chat."""

    ends: dict[int, Clause] = field(default_factory=dict)
    starts: dict[int, float] = field(default_factory=dict)
    returns: dict[int, Clause] = field(default_factory=dict)


class Change(NamedTuple):
    score: float
    old: str
    new: str
    clause: Clause
    """Where it happened."""


def find_changes(evidence: Evidence) -> tuple[list[Finding], dict[str, str]]:
    """The changes, and the doubtful ones as each older term with its likely successor."""
    signs: dict[str, _Signs] = defaultdict(_Signs)
    by_chat: dict[int, list[Message]] = defaultdict(list)
    for message in evidence.messages.values():
        by_chat[message.chat].append(message)
        for sentence in message.sentences:
            _note_signs(sentence, evidence, signs)
    stated = [change for sentence in evidence.sentences for change in _stated(sentence, evidence)]
    enough = _ENOUGH + max(0.0, 1.5 * log10(len(evidence.history.times) / 60 + 1e-9))
    inferred = [
        c
        for messages in by_chat.values()
        for c in _inferred(messages, evidence, signs)
        if c.score >= enough - _DOUBTFUL
    ]
    changes: list[Change] = []
    olds, news = set(), set()
    for change in sorted(stated + inferred, key=lambda change: (-change.score, change.old, change.new)):
        if change.old not in olds and change.new not in news:
            changes.append(change)
            olds.add(change.old)
            news.add(change.new)
    doubtful = {change.old: change.new for change in changes if change.score < enough and _gives_way(change, evidence)}
    changes = [change for change in changes if change.score >= enough]
    changes += [
        Change(change.score, change.new, change.old, clause)
        for change in changes
        for chat, clause in list(signs[change.old].returns.items())[-1:]
        if chat > change.clause.sentence.chat and change.new not in olds - doubtful.keys()
    ]
    olds = {change.old for change in changes}
    findings = [finding for change in changes for finding in _findings(change, evidence)]
    return findings + [
        f for term in sorted(signs.keys() - olds) for f in _dropped(term, signs[term], evidence)
    ], doubtful


def _gives_way(change: Change, evidence: Evidence) -> bool:
    olds, news = evidence.chats(change.old), evidence.chats(change.new)
    return len(olds) > 2 and olds[-1] < news[-1] and olds[-2] <= change.clause.sentence.chat


def _is_value(term: str, evidence: Evidence) -> bool:
    if term.startswith(PERSON):
        return term != PERSON + evidence.cast.subject
    return evidence.history.nameness(term) > 0


def _note_signs(sentence: Parsed, evidence: Evidence, signs: dict[str, _Signs]) -> None:
    values = [word for word in sentence.words if _is_value(word.term, evidence)]
    reach = (14, 26) if sentence.language.spaced else (2, 9)
    for value in values:
        clause = sentence.clause_at(value.start)
        before = {cue.kind for cue in clause.cues if _reaches(sentence, cue.end, value.start, reach[0], values)}
        after = {cue.kind for cue in clause.cues if _reaches(sentence, value.end, cue.start, reach[1], values)}
        if sentence.remark.standing == "adopted":
            signs[value.term].starts[sentence.chat] = 0.8
        elif not clause.sure:
            continue
        refused = "negation" in clause.kinds and sentence.language.spaced and "habit" not in clause.kinds
        if ("ends_next" in before or "ends_last" in after) and not refused:
            signs[value.term].ends[sentence.chat] = clause
        elif "negation" not in before:
            moving = "change" in clause.kinds
            nearby = any("change" in other.kinds for other in evidence.message(sentence).sentences)
            start = max(
                0.4 * nearby,
                0.8 * ("starts_last" in after),
                ("starts_next" in before) * (1.0 if moving else 0.3),
                0.5 * moving,
            )
            starts = signs[value.term].starts
            starts[sentence.chat] = max(start, starts.get(sentence.chat, 0.0))
            if "returns" in before:
                signs[value.term].returns[sentence.chat] = clause
    if not evidence.by_owner(sentence):
        for clause in sentence.clauses:
            if clause.sure and "parting" in clause.kinds and not any(term.startswith(PERSON) for term in clause.terms):
                signs[PERSON + evidence.speaker(sentence)].ends[sentence.chat] = clause


def _reaches(sentence: Parsed, left: int, right: int, most: int, values: list[Word]) -> bool:
    """Nothing but a few short words, or the rest of the same name, stands between."""
    gap = sentence.mask[left:right]
    rest = gap.replace("N", "").strip()
    return left <= right and len(rest) <= most and (not rest or "N" not in gap.strip("N "))


def _stated(sentence: Parsed, evidence: Evidence) -> Iterator[Change]:
    if not sentence.kinds & {"change", "ends_next"} and ">" not in sentence.folded and "→" not in sentence.folded:
        return
    for found in sentence.language.matches("change", sentence.mask):
        clause = sentence.clause_at(found.start("new"))
        if (clause.sure or sentence.remark.standing == "adopted") and "negation" not in clause.kinds:
            if pair := stated_change(sentence, found, evidence):
                recurs = min(3, len(evidence.chats(pair[0])) + len(evidence.chats(pair[1])) - 2)
                yield Change(_ENOUGH + 1 + 1.5 * recurs, *pair, clause)


def _inferred(messages: list[Message], evidence: Evidence, signs: dict[str, _Signs]) -> Iterator[Change]:
    """Pairs of a name that is new in this chat, or nearly, and an older one that is here or has just been ended."""
    chat = messages[0].chat
    values = sorted({term for message in messages for term in message.terms if _is_value(term, evidence)})
    news = [term for term in values if chat in evidence.chats(term)[:3]][:_MOST_NAMES]
    olds = [term for term in values if evidence.chats(term)[0] < chat][:_MOST_NAMES] if news else []
    for new in news:
        for old in olds:
            if old.startswith(PERSON) == new.startswith(PERSON) and evidence.chats(old)[0] < evidence.chats(new)[0]:
                if score := _score(old, new, messages, evidence, signs):
                    yield Change(score, old, new, _turning_point(old, new, chat, evidence, signs))


def _score(old: str, new: str, messages: list[Message], evidence: Evidence, signs: dict[str, _Signs]) -> float:
    """In rough log odds, plus a constant."""
    chat, olds, news = messages[0].chat, evidence.chats(old), evidence.chats(new)
    score = _succession(olds, news, chat, signs[old], len(evidence.history.times))
    if score < 0:
        return 0.0
    ends = [2.0 if when in news else 1.3 for when in signs[old].ends if when in news or abs(when - chat) <= 4]
    starts = [share for when, share in signs[new].starts.items() if when in olds or when in news[:2]]
    kinds = {kind for message in messages for sentence in message.sentences for kind in sentence.kinds}
    said = [[at for at, message in enumerate(messages) if _says(message, term)] for term in (old, new)]
    distance = min((abs(one - other) for one in said[0] for other in said[1]), default=9)
    score += (
        max(ends, default=0.5 * bool(kinds & {"ends_next", "ends_last"}))
        + 1.5 * max(starts, default=0.0)
        + 0.5 * bool(kinds & {"assent", "decision", "change"})
        + (0.5 if distance <= 2 else 0.0)
        + 3.0 * _likeness(old, new, evidence)
        - 2.0 * bool(signs[new].ends and max(signs[new].ends) <= chat)
    )
    if old.startswith(PERSON):
        return score if ends else score - 2.5
    return score - 1.5 * (2 - evidence.history.nameness(old) - evidence.history.nameness(new))


def _succession(olds: list[int], news: list[int], chat: int, old: _Signs, length: int) -> float:
    """How well the chats that name each value fit one taking over from the other in `chat`."""
    before, after = bisect_left(olds, news[0]), len(news) - bisect_right(news, chat)
    later = [when for when in olds[before:] if when not in (chat, news[0]) and when not in old.ends]
    lingering = sum(0.5 if when in news else 1.3 for when in later)
    remaining = length - 1 - chat
    missed = remaining * (before + 1) / (chat + 2) - len(later)
    return (
        0.6 * min(before, 3)
        + (1.0 * min(after, 1) + 0.3 * min(after, 3) if remaining > 2 else 0.8)
        + 0.4 * min(2.5, max(0.0, missed))
        - 1.8 * lingering / sqrt(before + 1)
        - 0.7 * sum(when not in olds for when in news if when < chat)
        - 1.0
    )


def _says(message: Message, term: str) -> bool:
    return any(word.term == term for sentence in message.sentences for word in sentence.words)


def _likeness(old: str, new: str, evidence: Evidence) -> float:
    """The cosine of the company that two terms keep, apart from each other."""
    contexts = []
    for term, other in ((old, new), (new, old)):
        messages = [message for message in evidence.holding[term][-30:] if other not in message.terms]
        counts = Counter(
            near for message in messages for near in sorted(message.terms) if near != term and near[0] != PERSON
        )
        contexts.append(
            {
                near: sqrt(count) * evidence.rarity(near)
                for near, count in counts.items()
                if len(evidence.chats(near)) > 1
            }
        )
    norm = sqrt(sum(w * w for w in contexts[0].values()) * sum(w * w for w in contexts[1].values()))
    return sum(w * contexts[1].get(near, 0.0) for near, w in contexts[0].items()) / norm if norm else 0.0


def _turning_point(old: str, new: str, chat: int, evidence: Evidence, signs: dict[str, _Signs]) -> Clause:
    """The clause that names the new value in the first chat that speaks of a start or an end."""
    marked = [when for when, share in signs[new].starts.items() if share >= 0.8] + list(signs[old].ends)
    chats = evidence.chats(new)
    turn = min((when for when in marked if when >= chat and when in chats), default=chat)
    said = [(s, w) for m in evidence.holding[new] for s in m.sentences for w in s.words if w.term == new]
    sentence, word = (
        [pair for pair in said if pair[0].chat == turn] or said or [(evidence.holding[new][0].sentences[0], None)]
    )[-1]
    return sentence.clause_at(word.start if word else 0)


def _findings(change: Change, evidence: Evidence) -> Iterator[Finding]:
    sentence, owner = change.clause.sentence, evidence.cast.subject
    old, new = (name_of(term, evidence, change.clause) for term in (change.old, change.new))
    label, label_terms = label_for(change.old, change.new, change.clause, evidence)
    forms, arrow = sentence.language.forms, f"{old}→{new}"
    if change.old.startswith(PERSON):
        statement = arrow
        finding = Finding(sentence, "DEC", change.new[1:], "replaces", change.old[1:], statement, [])
    else:
        statement = forms["label"].format(label, arrow).strip()
        finding = Finding(sentence, "DEC", owner, "uses", new, statement, [])
        first = evidence.holding[change.old][0]
        said = next(s for s in first.sentences if any(word.term == change.old for word in s.words))
        if (said.chat, said.remark.turn) < (sentence.chat, sentence.remark.turn):
            yield Finding(said, "FACT", owner, "uses", old, forms["label"].format(label, old).strip(), [change.old])
    chats = sorted({*evidence.chats(change.old), *evidence.chats(change.new)})
    finding.terms, finding.retires = [change.new, *label_terms], change.old
    finding.weight = min(1.3, 0.25 * (change.score - 3)) * len(chats) / (len(chats) + 1)
    finding.chats, finding.confirmed = len(chats), evidence.history.times[evidence.chats(change.new)[-1]]
    finding.reason = reason_for(change.clause, evidence)
    yield finding


def _dropped(term: str, signs: _Signs, evidence: Evidence) -> Iterator[Finding]:
    """A recurring name whose last mention ends it, with no successor in sight."""
    chats = evidence.chats(term)
    last = max(signs.ends, default=-1)
    farewells = chats[-3:] if term.startswith(PERSON) and chats[-1] < len(evidence.history.times) - 3 else chats[-1:]
    if len(chats) > 1 and last in farewells:
        clause = signs.ends[last]
        text = state(clause, evidence)
        name = name_of(term, evidence, clause)
        yield Finding(clause.sentence, "FACT", evidence.speaker(clause.sentence), "ended", name, text, [], retires=term)
