"""One value giving way to another, whether somebody says so or it only shows over time."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.clauses import Parsed
from palace.pipeline.facts.evidence.history import LIKELY_NAME, NAME
from palace.pipeline.facts.evidence.lexicon import word_class
from palace.pipeline.facts.evidence.standalone import reason_for, state
from palace.pipeline.facts.evidence.weighing import Evidence, Finding
from palace.pipeline.facts.evidence.wording import cost
from palace.pipeline.facts.finders.company import label_for
from palace.pipeline.facts.finders.mentions import VALUES, Mentions, find_mentions
from palace.pipeline.facts.finders.usage import find_handovers
from palace.pipeline.facts.judging.ageing import ENDED, chances_outdated
from palace.pipeline.facts.judging.forest import Judge
from palace.pipeline.facts.judging.inference import Change, clear_winners, infer_changes
from palace.pipeline.facts.judging.terms import Terms

_NEWS = 0.4
"""The weight of an ending, in a history so short that it is still news."""

_SUSPECTED = 0.02
_SHORT_REASON = 6


class Changes(NamedTuple):
    findings: list[Finding]
    outdated: dict[str, float]
    """For each recurring value, the chance that it no longer holds."""


def find_changes(evidence: Evidence, terms: Terms, judge: Judge) -> Changes:
    mentions = find_mentions(evidence, terms.recurring)
    values = {term: said for term, said in mentions.items() if evidence.kind(term) in VALUES}
    inferred = infer_changes(evidence, terms, mentions, judge)
    evidence.suspected = [
        (evidence.name(one.old), evidence.name(one.new), round(one.chance, 3), one.clause.sentence.remark.drawer)
        for one in inferred
        if one.chance >= _SUSPECTED
    ]
    stated = [change for sentence in evidence.sentences for change in _stated(sentence, evidence)]
    stated = [change for change in stated if not _came_to_nothing(change, mentions, evidence)]
    likely = stated + clear_winners(inferred, stated)
    olds = {change.old for change in likely}
    handovers = [one for one in find_handovers(evidence, {c.new for c in likely}) if one.old.term not in olds]
    likely += [Change(0.7, old.term, new.term, new.clause) for old, new, certain in handovers if certain]
    likely = _with_returns(likely, mentions)
    findings = [*_first_values(likely, evidence), *(_finding(change, evidence) for change in likely)]
    for term in sorted(values.keys() - {change.old for change in likely}):
        findings += _dropped(term, values[term], evidence)
    outdated = chances_outdated(evidence, terms, mentions, inferred, likely, judge)
    outdated |= {old.term: max(outdated.get(old.term, 0.0), ENDED) for old, _, _ in handovers}
    for finding in sorted(findings, key=lambda finding: finding.sentence.chat):
        if finding.retires:
            outdated |= dict.fromkeys(finding.terms[:1], 0.0) | {finding.retires: 1.0}
    return Changes(findings, outdated)


def _came_to_nothing(change: Change, mentions: Mapping[str, Mentions], evidence: Evidence) -> bool:
    """No later chat names the new value, while two go on with the old one and none goes "back to" it."""
    then, old = change.clause.sentence.chat, mentions.get(change.old)
    if old is None or old.returns or any(chat > then for chat in evidence.chats(change.new)):
        return False
    return sum(chat > then and chat not in old.ends for chat in old.present) > 1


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
    finding.reason, finding.chance = reason_for(change.clause, evidence), change.chance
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
