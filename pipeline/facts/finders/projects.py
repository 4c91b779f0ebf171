"""What the names that keep coming up stand for."""

from collections.abc import Iterator
from math import exp

from palace.pipeline.facts.evidence.cast import PERSON
from palace.pipeline.facts.evidence.weighing import Evidence, Finding
from palace.pipeline.facts.evidence.wording import cost, phrase_end, trim, word

_LONGEST = 20


def find_projects(evidence: Evidence) -> Iterator[Finding]:
    for sentence in evidence.sentences:
        if "N" not in sentence.mask and sentence.language.spaced:
            continue
        for found in sentence.language.matches("definition", sentence.mask):
            names = sentence.terms(*found.span("name"))
            start, end = found.span("what")
            clause = sentence.clause_at(start)
            if not names or any(term.startswith(PERSON) for term in names) or not clause.sure:
                continue
            key = max(names, key=evidence.rarity)
            if len(evidence.chats(key)) < 2 and "naming" not in sentence.kinds and len(evidence.history.times) > 15:
                continue
            if not evidence.history.nameness(key) or clause.kinds & {"negation", "past"}:
                continue
            start, end = trim(sentence, start, phrase_end(sentence, start, min(end, clause.end), 10))
            what, terms = word(sentence, start, end, evidence.history), sentence.terms(start, end)
            name = word(sentence, *found.span("name"), evidence.history)
            if not terms or cost(what) > _LONGEST or any(c.kind == "vague" and c.start == start for c in clause.cues):
                continue
            statement = sentence.language.forms["bracket"].format(name, what)
            finding = Finding(sentence, "PROJ", name, "is", what, statement, list(dict.fromkeys(names + terms)))
            named = "naming" in sentence.kinds
            evidence.weigh(finding, 0.6 if named else 0.2, 0.6)
            finding.weight *= 1 - exp(-(len(evidence.chats(key)) - 0.5) / 2.5)
            yield finding
