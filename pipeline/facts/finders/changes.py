"""One value giving way to another, whether somebody says so or it only shows over time."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.clauses import Clause, Parsed
from palace.pipeline.facts.evidence.history import LIKELY_NAME, NAME
from palace.pipeline.facts.evidence.lexicon import word_class
from palace.pipeline.facts.evidence.standalone import reason_for, state
from palace.pipeline.facts.evidence.weighing import Evidence, Finding
from palace.pipeline.facts.evidence.wording import cost
from palace.pipeline.facts.finders.company import label_for
from palace.pipeline.facts.finders.mentions import Mentions, find_mentions
from palace.pipeline.facts.finders.succession import Succession
from palace.pipeline.facts.finders.usage import find_handovers

LIKELY = 0.5
"""From this chance, a change is stated."""

_POSSIBLE, _UNCONFIRMED, _ENDED, _GONE = 0.01, 0.15, 0.2, 0.99

_NEWS = 0.4
"""The weight of an ending, in a history so short that it is still news."""

_EARLY, _LATE = 0.25, 0.65
"""Shares of the history."""

_SHORT_REASON = 6
_MOST_VALUES = 24
_FIRST_CHATS = 4
_MOST_LATER = 6
"""A value that so many later chats name is still in use."""


class Change(NamedTuple):
    chance: float
    old: str
    new: str
    clause: Clause
    """Where it happened."""


class Changes(NamedTuple):
    findings: list[Finding]
    outdated: dict[str, float]
    """For each recurring value, the chance that it no longer holds."""


def find_changes(evidence: Evidence) -> Changes:
    mentions = find_mentions(evidence)
    succession = Succession(evidence, mentions)
    inferred = [
        Change(chance, old, new, _turning_point(mentions[old], mentions[new]))
        for old, new in candidates(evidence, mentions)
        if (chance := succession.chance(old, new)) >= _POSSIBLE
    ]
    stated = [change for sentence in evidence.sentences for change in _stated(sentence, evidence)]
    likely = stated + _clear_winners(inferred, stated)
    olds = {change.old for change in likely}
    handovers = [one for one in find_handovers(evidence, {c.new for c in likely}) if one.old.term not in olds]
    likely += [Change(0.7, old.term, new.term, new.clause) for old, new, certain in handovers if certain]
    likely = _with_returns(likely, mentions)
    findings = [*_first_values(likely, evidence), *(_finding(change, evidence) for change in likely)]
    for term in sorted(mentions.keys() - {change.old for change in likely}):
        findings += _dropped(term, mentions[term], evidence)
    best = _best_chances(inferred, likely)
    outdated = {
        term: succession.outdated(term, best.get(term, 0.0)) for term in mentions if len(evidence.chats(term)) > 1
    }
    outdated |= {term: max(chance, _ENDED) for term, chance in outdated.items() if _is_ending(mentions[term])}
    outdated |= {old.term: max(outdated.get(old.term, 0.0), _ENDED) for old, _, _ in handovers}
    outdated |= {t: max(chance, _UNCONFIRMED) for t, chance in outdated.items() if _is_fading(t, mentions[t], evidence)}
    outdated |= dict.fromkeys(_fallen_silent(mentions), _GONE)
    for finding in sorted(findings, key=lambda finding: finding.sentence.chat):
        if finding.retires:
            outdated |= dict.fromkeys(finding.terms[:1], 0.0) | {finding.retires: 1.0}
    return Changes(findings, outdated)


def _fallen_silent(mentions: Mapping[str, Mentions]) -> Iterator[str]:
    """People who used to speak in a good share of the chats with others, and have missed several turns since."""
    meetings = sorted({chat for said in mentions.values() for chat in said.spoken})
    for term, said in mentions.items():
        if len(said.spoken) > 2:
            first, last = (meetings.index(chat) for chat in (min(said.spoken), max(said.spoken)))
            missed = (len(meetings) - 1 - last) * len(said.spoken) / (last - first + 2)
            if missed >= 2.4 and len(meetings) - 1 - last > len(meetings) / 5:
                yield term


def _is_fading(term: str, mentions: Mentions, evidence: Evidence) -> bool:
    """An early name with something against it, and hardly a good word lately. No successor need be in sight."""
    first, length = evidence.chats(term)[0], len(evidence.history.times)
    if evidence.brevity or evidence.kind(term) != "name" or first > _EARLY * length:
        return False
    late = {chat for chat in mentions.clauses if chat >= _LATE * length}
    against = mentions.troubles or mentions.ends or late - mentions.present
    return bool(against) and len(late & mentions.present - mentions.troubles) < 2


def _is_ending(mentions: Mentions) -> bool:
    """It is said to be over, and at most once spoken of as current after that."""
    last = max(mentions.ends, default=None)
    return last is not None and sum(chat > last for chat in mentions.present) <= (
        mentions.ends[last].kinds >= {"ends_last"}
    )


def _clear_winners(inferred: list[Change], stated: list[Change]) -> list[Change]:
    """Each value changes once, so pairs with a value in common share the chance. What is said outright comes first."""
    olds, news = {change.old for change in stated}, {change.new for change in stated}
    waiting = sorted(inferred, key=lambda change: (-change.chance, change.old, change.new))
    rivals: dict[str, list[Change]] = defaultdict(list)
    for change in waiting:
        rivals[change.new].append(change)
    winners = []
    for change in waiting:
        if change.old not in olds and change.new not in news and change.chance >= LIKELY:
            odds = [one.chance / (1.001 - one.chance) for one in rivals[change.new] if one.old not in olds]
            winners += [change] if odds[0] / (1 + sum(odds)) >= LIKELY else []
            olds.add(change.old)
            news.add(change.new)
    return winners


def _best_chances(inferred: list[Change], likely: list[Change]) -> dict[str, float]:
    """For each older value. A newcomer that has taken over from something else says little about this one."""
    placed, best = {change.new for change in likely}, defaultdict[str, float](float)
    for change in inferred:
        best[change.old] = max(best[change.old], change.chance * (0.2 if change.new in placed else 1.0))
    return best


def _with_returns(changes: list[Change], mentions: Mapping[str, Mentions]) -> list[Change]:
    """Each change from when it was first told, and its undoing if somebody later goes "back to" the old value."""
    told: list[Change] = []
    current: dict[str, str] = {}
    for change in sorted(changes, key=lambda change: change.clause.sentence.chat):
        if current.get(change.old) != change.new:
            told.append(change)
            current[change.old] = change.new
            current.pop(change.new, None)
    return told + [
        Change(change.chance, change.new, change.old, clause)
        for change in told
        for chat, clause in list(mentions[change.old].returns.items())[-1:]
        if chat > change.clause.sentence.chat and current.get(change.old) == change.new and change.new not in current
    ]


def candidates(evidence: Evidence, mentions: Mapping[str, Mentions]) -> list[tuple[str, str]]:
    """A value in one of its first chats, with each older value that is there or has just been ended."""
    by_chat, ended = defaultdict(list), defaultdict(list)
    for term, said in mentions.items():
        if len(evidence.chats(term)) > 1 or max(said.starts.values(), default=0.0) > 0.7:
            for chat in said.clauses:
                by_chat[chat].append(term)
        for chat in said.ends:
            ended[chat].append(term)
    pairs: set[tuple[str, str]] = set()
    for chat, terms in by_chat.items():
        olds = [*terms[:_MOST_VALUES], *(term for back in (1, 2, 3) for term in ended.get(chat - back, ()))]
        olds = [old for old in olds if evidence.chats(old)[-_MOST_LATER:][0] <= chat]
        for new in terms[:_MOST_VALUES]:
            if chat in (news := evidence.chats(new))[:_FIRST_CHATS]:
                older = (old for old in olds if evidence.chats(old)[0] < news[0])
                pairs.update((old, new) for old in older if evidence.kind(old) == evidence.kind(new))
    return sorted(pairs)


def _stated(sentence: Parsed, evidence: Evidence) -> Iterator[Change]:
    if (
        not sentence.kinds & {"change", "ends_next", "returns", "liking"}
        and ">" not in sentence.folded
        and "→" not in sentence.folded
    ):
        return
    for found in sentence.language.matches("change", sentence.mask):
        clause = sentence.clause_at(found.start("new"))
        meant = (clause.sure or sentence.remark.standing == "adopted") and "negation" not in clause.kinds
        meant = meant and "plan" not in clause.kinds and "asking" not in sentence.kinds
        if meant and (pair := _values(sentence, found, evidence)):
            yield Change(0.9, *pair, clause)


def _values(sentence: Parsed, found: re.Match[str], evidence: Evidence) -> tuple[str, str] | None:
    """The terms of a frame's old and new values: two people, two names, two figures, or two uncommon nouns."""
    pair = []
    for slot in ("old", "new"):
        start, end = found.span(slot)
        clause = sentence.clause_at(start if start >= found.start("new") else end - 1)
        inside = sentence.terms(max(start, clause.start), min(end, clause.end))
        names = [term for term in inside[:4] if evidence.kind(term) in ("person", "name", "figure")]
        nouns = [
            term
            for term in inside[:2]
            if evidence.importance(term) > 0.15
            or (len(inside) == 1 and (evidence.brevity or evidence.rarity(term) > 2))
        ]
        nouns = [term for term in nouns if word_class(evidence.history.word(term)) in ("noun", "unknown")]
        names = names or [term for term in inside[:1] if sentence.remark.text[start].isupper() and start]
        if not names and not nouns:
            return None
        pair.append(max(names[:2] or nouns, key=lambda term: (len(evidence.chats(term)) > 1, evidence.rarity(term))))
    old, new = pair
    kinds = {evidence.kind(old), evidence.kind(new)}
    titled = all(sentence.remark.text[found.start(slot)].isupper() for slot in ("old", "new"))
    alike = len(kinds) == 1 or (titled and "person" not in kinds) or not (old.isascii() or new.isascii())
    return (old, new) if old != new and alike else None


def _turning_point(old: Mentions, new: Mentions) -> Clause:
    """Where the new value is named in the first chat that speaks of a start or an end, or else first meets the old."""
    marked = (chat for chat in new.clauses if new.starts.get(chat, 0) >= 0.8 or chat in old.ends)
    chats = list(new.clauses)[:3]
    return new.clauses[next((chat for chat in marked if chat in chats), chats[0])]


def _first_values(changes: list[Change], evidence: Evidence) -> Iterator[Finding]:
    """What was in use before each change, from when it was first named, unless an earlier change brought it in."""
    known = set()
    for change in changes:
        then = change.clause.sentence
        said = (s for message in evidence.holding[change.old][:1] for s in message.sentences)
        first = next((s for s in said if any(word.term == change.old for word in s.words)), then)
        earlier = (first.chat, first.remark.turn) < (then.chat, then.remark.turn)
        if earlier and change.old not in known and not change.old.startswith(PERSON):
            old, noun = evidence.name(change.old), label_for(change.old, change.new, evidence)
            statement = first.language.forms["label"].format(noun.text if noun else "", old).strip()
            yield Finding(first, "FACT", evidence.cast.subject, "uses", old, statement, [change.old])
        known |= {change.old, change.new}


def _finding(change: Change, evidence: Evidence) -> Finding:
    sentence, owner = change.clause.sentence, evidence.cast.subject
    old, new = evidence.name(change.old), evidence.name(change.new)
    if evidence.history.nameness(change.old) == NAME and new.islower() and _is_a_name(change, evidence):
        new = new.capitalize()  # what takes the place of a name is one
    forms, arrow = sentence.language.forms, f"{old}→{new}"
    noun = label_for(change.old, change.new, evidence)
    label, label_terms = (noun.text, [noun.word.term]) if noun else ("", [])
    statement = forms["label"].format(label, arrow).strip()
    if change.old.startswith(PERSON):
        finding = Finding(sentence, "DEC", change.new.removeprefix(PERSON), "replaces", change.old[1:], statement, [])
    else:
        finding = Finding(sentence, "DEC", owner, "uses", new, statement, [])
    chats = len({*evidence.chats(change.old), *evidence.chats(change.new)})
    finding.terms, finding.retires = (
        [change.new, *label_terms, *map(evidence.history.term, new.lower().split()[1:])],
        change.old,
    )
    finding.weight = (
        (0.7 + 0.7 * change.chance) * chats / (chats + 1.5) * min(1.0, 0.4 + evidence.rarity(change.new) / 3)
    )
    finding.chats, finding.confirmed = chats, evidence.history.times[evidence.chats(change.new)[-1]]
    finding.reason = reason_for(change.clause, evidence)
    if finding.reason and cost(finding.reason) <= _SHORT_REASON:
        finding.statement = forms["bracket"].format(statement, finding.reason)
    return finding


def _is_a_name(change: Change, evidence: Evidence) -> bool:
    written = evidence.name(change.new).capitalize()
    return evidence.kind(change.new) == "name" or written in change.clause.sentence.remark.text[1:]


def _dropped(term: str, mentions: Mentions, evidence: Evidence) -> Iterator[Finding]:
    """A recurring name that is said to be over, and is then only looked back on, with no successor in sight."""
    person, chats = evidence.kind(term) == "person", evidence.chats(term)
    if not mentions.ends or chats[-1] not in mentions.clauses:
        return
    if not person and evidence.history.nameness(term) < LIKELY_NAME:
        return
    last = max(mentions.ends)
    farewells = 2 if person and chats[-1] < len(evidence.history.times) - 4 else 0
    if sum(chat > last for chat in mentions.present) <= farewells and any(chat < last for chat in mentions.present):
        clause = mentions.ends[last]
        subject, name = evidence.speaker(clause.sentence), evidence.name(term)
        text, weight = state(clause, evidence), _NEWS * evidence.brevity
        yield Finding(clause.sentence, "FACT", subject, "ended", name, text, [], weight, retires=term)
