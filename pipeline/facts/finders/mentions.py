"""What is said around each mention of a value: a name, a person or a figure."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.clauses import Clause, Parsed, Word
from palace.pipeline.facts.evidence.weighing import Evidence

VALUES = ("person", "name", "figure")
"""The kinds of term that most often give way to another."""

_REACH = {True: (14, 26), False: (2, 9)}
"""How many characters may part a cue from the value after it, and before it; with spaces and without."""


@dataclass(slots=True)
class Mentions:
    """Numbers are chats."""

    clauses: dict[int, Clause] = field(default_factory=dict)
    """The last that names it in each."""
    ends: dict[int, Clause] = field(default_factory=dict)
    returns: dict[int, Clause] = field(default_factory=dict)
    starts: dict[int, float] = field(default_factory=dict)
    """How plainly, up to 1."""
    present: set[int] = field(default_factory=set)
    """Where it is spoken of as current, not looked back on."""
    spoken: set[int] = field(default_factory=set)
    """Where the person speaks."""
    troubles: set[int] = field(default_factory=set)
    leading: set[str] = field(default_factory=set)
    """The words that come just before it."""


def find_mentions(evidence: Evidence, others: Iterable[str]) -> dict[str, Mentions]:
    """For every name, person and figure, and for these other terms."""
    found: dict[str, Mentions] = defaultdict(Mentions)
    values = {term for term in evidence.holding if evidence.kind(term) in VALUES}
    values.update(others)
    values.discard(PERSON + evidence.cast.subject)
    for message in evidence.messages.values():
        kinds = {kind for sentence in message.sentences for kind in sentence.kinds}
        for sentence in message.sentences:
            for word in sentence.words:
                if word.term in values:
                    _note(found[word.term], word, sentence, kinds)
            if not evidence.by_owner(sentence):
                _note_speaker(found[PERSON + evidence.speaker(sentence)], sentence)
    return found


def _note(mentions: Mentions, word: Word, sentence: Parsed, nearby: set[str]) -> None:
    chat, clause = sentence.chat, sentence.clause_at(word.start)
    ahead, behind = _REACH[sentence.language.spaced]
    before = {cue.kind for cue in clause.cues if _reaches(sentence, cue.end, word.start, ahead)}
    after = {cue.kind for cue in clause.cues if _reaches(sentence, word.end, cue.start, behind)}
    mentions.clauses[chat] = clause
    leading = [unit for _, end, unit in sentence.units if clause.start < end <= word.start][-1:]
    mentions.leading.update(leading if not leading or sentence.mask[word.start - 2] != "N" else ())
    if "trouble" in nearby:
        mentions.troubles.add(chat)
    refused = "negation" in clause.kinds and sentence.language.spaced and "habit" not in clause.kinds
    if clause.sure and ("ends_next" in before or "ends_last" in after) and not refused:
        mentions.ends[chat] = clause
        return
    if not clause.looks_back:
        mentions.present.add(chat)
    start = 0.8 * (sentence.remark.standing == "adopted")
    if clause.sure and "negation" not in before:
        moving = "change" in clause.kinds
        start = max(
            start,
            0.8 * ("starts_last" in after),
            0.4 * ("change" in nearby),
            moving * (0.5 + 0.5 * ("starts_next" in before)),
        )
        if "returns" in before:
            mentions.returns[chat] = clause
    mentions.starts[chat] = max(start, mentions.starts.get(chat, 0.0))


def _note_speaker(mentions: Mentions, sentence: Parsed) -> None:
    mentions.present.add(sentence.chat)
    mentions.spoken.add(sentence.chat)
    mentions.clauses.setdefault(sentence.chat, sentence.clauses[0])
    for clause in sentence.clauses:
        if clause.sure and "parting" in clause.kinds and not any(term.startswith(PERSON) for term in clause.terms):
            mentions.ends[sentence.chat] = clause


def _reaches(sentence: Parsed, left: int, right: int, most: int) -> bool:
    """Nothing but a few short words, or the rest of the same name, stands between."""
    gap = sentence.mask[left:right]
    rest = gap.replace("N", "").strip()
    return left <= right and len(rest) <= most and (not rest or "N" not in gap.strip("N "))
