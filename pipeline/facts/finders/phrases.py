"""Noun phrases that other conversations bear out. "For my pottery class, what..." takes its fact for granted."""

import re
from collections.abc import Iterator

from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.clauses import Clause
from palace.pipeline.facts.evidence.lexicon import english_tag
from palace.pipeline.facts.evidence.weighing import Evidence, Finding
from palace.pipeline.facts.evidence.wording import word

_PHRASE = re.compile(r"(?<![an])[an]*n(?:(?:p|wsv+p)d?[an]*n){0,2}")
"""Over one letter for each word: adjective, noun, preposition, determiner, "which", subject and verb."""

_LINKS = frozenset({"of", "on", "in", "at", "for", "with", "without"})
_LONGEST = 9
_TELLING = 0.2


def find_phrases(evidence: Evidence) -> Iterator[Finding]:
    for sentence in filter(evidence.by_owner, evidence.sentences):
        if sum(evidence.importance(word.term) for word in sentence.words) >= 2 * _TELLING:
            for clause in sentence.clauses:
                for start, end in noun_phrases(clause):
                    if _says_something(clause, start, end, evidence):
                        text, terms = word(sentence, start, end, evidence.history), sentence.terms(start, end)
                        finding = Finding(sentence, "TOPIC", evidence.cast.subject, "mentions", text, text, terms)
                        yield evidence.weigh(finding, 0.0, 0.8)


def noun_phrases(clause: Clause) -> Iterator[tuple[int, int]]:
    """Those that are more than a name, in a clause that takes them for granted."""
    sentence = clause.sentence
    kinds = {cue.kind for cue in clause.cues if sentence.folded[cue.start : cue.end] not in _LINKS}
    if not sentence.language.spaced or kinds & {"negation", "hedge", "condition", "ends_next", "ends_last"}:
        return
    units = [unit for unit in sentence.units if clause.start <= unit[0] < clause.end]
    letters = "".join(_letter(unit, sentence.mask[start]) for start, _, unit in units)
    for found in _PHRASE.finditer(letters):
        start, end = units[found.start()][0], units[found.end() - 1][1]
        if len(found[0]) <= _LONGEST and sentence.mask[start:end].strip("N &"):
            yield start, end


def _says_something(clause: Clause, start: int, end: int, evidence: Evidence) -> bool:
    """It names a lasting circumstance, or a name and what goes with it, or is a set phrase of three chats."""
    sentence = clause.sentence
    terms = [term for term in sentence.terms(start, end) if not term.startswith(PERSON)]
    if any(" " in term and len(evidence.chats(term)) > evidence.recurring for term in terms):
        return True
    if {"style", "limit"} <= {cue.kind for cue in clause.cues if start <= cue.start < end}:
        return True
    recurring = [term for term in terms if " " not in term and evidence.importance(term) >= 0.1]
    lasting = any(cue.kind in ("standing", "kin") and start <= cue.start < end for cue in clause.cues)
    named = any(evidence.kind(term) == "name" for term in recurring)
    return len(recurring) > 1 and (lasting or (named and evidence.echo(recurring, sentence).strength > 0.5))


def _letter(unit: str, marked: str) -> str:
    if marked == "D":
        return "x"
    if marked.isupper():
        return "n"
    if unit in _LINKS:
        return "p"
    if unit in ("that", "which"):
        return "w"
    tag = english_tag(unit.removesuffix("'s")) or "NN"
    if unit in ("i", "we"):
        return "s"
    return {"NN": "n", "JJ": "a", "CD": "a", "DT": "d", "VB": "v"}.get(tag[:2], "d" if tag == "PRP$" else "x")
