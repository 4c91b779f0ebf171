"""Noun phrases that other conversations bear out. "For my evening pottery class, what..." takes its fact for granted."""

import re
from collections.abc import Iterator

from palace.pipeline.claims.cast import PERSON
from palace.pipeline.claims.clauses import Clause
from palace.pipeline.claims.evidence import Evidence, Finding
from palace.pipeline.claims.lexicon import english_tag
from palace.pipeline.claims.wording import word

_PHRASE = re.compile(r"(?<![an])[an]*n(?:(?:p|wsv+p)d?[an]*n){0,2}")
"""Over one letter for each word: adjective, noun, preposition, determiner, "which", subject and verb."""

_LINKS = frozenset({"of", "on", "in", "at", "for", "with", "without"})
_LONGEST = 9
_TELLING = 0.2


def find_phrases(evidence: Evidence) -> Iterator[Finding]:
    for sentence in evidence.sentences:
        if not sentence.language.spaced or not evidence.by_owner(sentence):
            continue
        if sum(evidence.importance(word.term) for word in sentence.words) >= 2 * _TELLING:
            for clause in sentence.clauses:
                if not clause.kinds & {"negation", "hedge", "condition", "ends_next", "ends_last"}:
                    yield from _phrases(clause, evidence)


def _phrases(clause: Clause, evidence: Evidence) -> Iterator[Finding]:
    sentence = clause.sentence
    units = [unit for unit in sentence.units if clause.start <= unit[0] < clause.end]
    letters = "".join(_letter(unit, sentence.mask[start]) for start, _, unit in units)
    for found in _PHRASE.finditer(letters):
        start, end = units[found.start()][0], units[found.end() - 1][1]
        terms = sentence.terms(start, end)
        telling = [term for term in terms if evidence.importance(term) >= _TELLING and not term.startswith(PERSON)]
        owned = found.start() and units[found.start() - 1][2] in ("my", "our", "the", "her", "his")
        if sum(map(evidence.importance, telling)) >= 2 * _TELLING and len(terms) > 1 and len(found[0]) <= _LONGEST and sentence.mask[start:end].strip("N &"):
            text = word(sentence, start, end, evidence.history)
            finding = Finding(sentence, "FACT", evidence.cast.subject, "mentions", text, text, terms)
            evidence.weigh(finding, 0.0, 1.0 if clause.kinds & {"standing", "kin"} else 0.75 if owned else 0.5)
            if finding.weight > _TELLING:
                yield finding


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
