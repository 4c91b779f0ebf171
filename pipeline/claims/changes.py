"""One value giving way to another, whether somebody says so or it only shows over time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from palace.pipeline.claims.assertions import reason_for, state
from palace.pipeline.claims.cast import PERSON
from palace.pipeline.claims.clauses import Clause, Parsed
from palace.pipeline.claims.evidence import Evidence, Finding
from palace.pipeline.claims.labels import label_for, name_of, stated_change
from palace.pipeline.claims.mentions import Mentions, find_mentions
from palace.pipeline.claims.succession import Succession

LIKELY, POSSIBLE = 0.35, 0.08
"""From the first chance a change is stated. From the second, the older value is kept out of the wake-up file."""

_MOST_VALUES = 24
_FIRST_CHATS = 4


class Change(NamedTuple):
    chance: float
    old: str
    new: str
    clause: Clause
    """Where it happened."""


class Changes(NamedTuple):
    findings: list[Finding]
    possible: list[Change]
    """Those too unsure to state."""


def find_changes(evidence: Evidence) -> Changes:
    mentions = find_mentions(evidence)
    succession = Succession(evidence, mentions)
    found = [change for sentence in evidence.sentences for change in _stated(sentence, evidence)]
    for old, new in candidates(evidence, mentions):
        if (chance := succession.chance(old, new)) >= POSSIBLE:
            found.append(Change(chance, old, new, _turning_point(mentions[old], mentions[new])))
    chosen: list[Change] = []
    olds, news = set(), set()
    for change in sorted(found, key=lambda change: (-change.chance, change.old, change.new)):
        if change.old not in olds and change.new not in news:
            chosen.append(change)
            olds.add(change.old)
            news.add(change.new)
    likely = [change for change in chosen if change.chance >= LIKELY]
    olds = {change.old for change in likely}
    likely += [
        Change(change.chance, change.new, change.old, clause)
        for change in likely
        for chat, clause in list(mentions[change.old].returns.items())[-1:]
        if chat > change.clause.sentence.chat and change.new not in olds
    ]
    findings = [finding for change in likely for finding in _findings(change, evidence, mentions[change.old])]
    for term in sorted(mentions.keys() - {change.old for change in likely}):
        findings += _dropped(term, mentions[term], evidence)
    return Changes(findings, [change for change in chosen if change.chance < LIKELY])


def candidates(evidence: Evidence, mentions: Mapping[str, Mentions]) -> list[tuple[str, str]]:
    """A value in one of its first chats, with each older value of that chat or, if it is ended there, of the last few."""
    by_chat, ended = defaultdict(list), defaultdict(list)
    for term, said in mentions.items():
        for chat in (
            said.clauses if len(evidence.chats(term)) > 1 or any(share > 0.7 for share in said.starts.values()) else ()
        ):
            by_chat[chat].append(term)
        for chat in said.ends:
            ended[chat].append(term)
    pairs = set()
    for chat, terms in by_chat.items():
        olds = [*terms[:_MOST_VALUES], *(term for back in (1, 2, 3) for term in ended.get(chat - back, ()))]
        for new in terms[:_MOST_VALUES]:
            if chat in (news := evidence.chats(new))[:_FIRST_CHATS]:
                pairs.update(
                    (old, new)
                    for old in olds
                    if evidence.chats(old)[0] < news[0]
                    and evidence.chats(old)[-6:][0] <= chat
                    and _comparable(old, new)
                )
    return sorted(pairs)


def _comparable(old: str, new: str) -> bool:
    return (old[0].isdigit(), old.startswith(PERSON)) == (new[0].isdigit(), new.startswith(PERSON))


def _stated(sentence: Parsed, evidence: Evidence) -> Iterator[Change]:
    if not sentence.kinds & {"change", "ends_next"} and ">" not in sentence.folded and "→" not in sentence.folded:
        return
    for found in sentence.language.matches("change", sentence.mask):
        clause = sentence.clause_at(found.start("new"))
        meant = (clause.sure or sentence.remark.standing == "adopted") and "negation" not in clause.kinds
        meant = meant and not clause.kinds & {"plan", "request"}
        if meant and (pair := stated_change(sentence, found, evidence)):
            yield Change(0.9, *pair, clause)


def _turning_point(old: Mentions, new: Mentions) -> Clause:
    """Where the new value is named in the first chat that speaks of a start or an end, or else first meets the old."""
    marked = (chat for chat in new.clauses if new.starts.get(chat, 0) >= 0.8 or chat in old.ends)
    chats = list(new.clauses)[:3]
    return new.clauses[next((chat for chat in marked if chat in chats), chats[0])]


def _findings(change: Change, evidence: Evidence, was: Mentions) -> Iterator[Finding]:
    sentence, owner = change.clause.sentence, evidence.cast.subject
    old, new = name_of(change.old, evidence), name_of(change.new, evidence)
    forms, arrow = sentence.language.forms, f"{old}→{new}"
    label, label_terms = label_for(change.old, change.new, evidence)
    statement = forms["label"].format(label, arrow).strip()
    if change.old.startswith(PERSON):
        finding = Finding(sentence, "DEC", change.new.removeprefix(PERSON), "replaces", change.old[1:], statement, [])
    else:
        finding = Finding(sentence, "DEC", owner, "uses", new, statement, [])
        first = next(iter(was.clauses.values()), change.clause).sentence
        if (first.chat, first.remark.turn) < (sentence.chat, sentence.remark.turn):
            yield Finding(first, "FACT", owner, "uses", old, forms["label"].format(label, old).strip(), [change.old])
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
    yield finding


def _dropped(term: str, mentions: Mentions, evidence: Evidence) -> Iterator[Finding]:
    """A recurring name that is said to be over, and is then only looked back on, with no successor in sight."""
    last = max(mentions.ends, default=None)
    if (
        last is None
        or len(evidence.chats(term)) < 2
        or term[0].isdigit()
        or evidence.chats(term)[-1] > max(mentions.clauses)
    ):
        return
    farewells = 2 if term.startswith(PERSON) and max(mentions.clauses) < len(evidence.history.times) - 4 else 0
    if sum(chat > last for chat in mentions.present) <= farewells and any(chat < last for chat in mentions.present):
        clause = mentions.ends[last]
        subject, name = evidence.speaker(clause.sentence), name_of(term, evidence)
        yield Finding(clause.sentence, "FACT", subject, "ended", name, state(clause, evidence), [], retires=term)
