"""What the names that keep coming up stand for."""

import re
from collections.abc import Iterator
from math import exp

from palace.pipeline.facts.evidence.clauses import Parsed
from palace.pipeline.facts.evidence.lexicon import is_noun
from palace.pipeline.facts.evidence.weighing import Evidence, Finding
from palace.pipeline.facts.evidence.wording import cost, phrase_end, trim, word

_LONGEST = 20


def find_projects(evidence: Evidence) -> Iterator[Finding]:
    for sentence in evidence.sentences:
        names = (word.term for word in sentence.words if evidence.kind(word.term) == "name")
        if "naming" in sentence.kinds or any(evidence.brevity or evidence.importance(term) > 0.2 for term in names):
            found = sentence.language.matches("definition", sentence.mask)
            yield from filter(None, (_definition(sentence, one, evidence) for one in found))


def _definition(sentence: Parsed, found: re.Match[str], evidence: Evidence) -> Finding | None:
    names, (start, end) = sentence.terms(*found.span("name")), found.span("what")
    clause = sentence.clause_at(start)
    if (
        not names
        or sentence.person(*found.span("name"))
        or not clause.sure
        or "negation" in clause.kinds
        or clause.looks_back
    ):
        return None
    key = max(names, key=evidence.rarity)
    start, end = trim(sentence, start, phrase_end(sentence, start, min(end, clause.end), 10))
    name, what = (word(sentence, *span, evidence.history) for span in (found.span("name"), (start, end)))
    terms = [term for term in sentence.terms(start, end) if is_noun(evidence.history.word(term))]
    vague = any(cue.kind == "vague" and cue.start == start for cue in clause.cues)
    if not evidence.history.nameness(key) or not terms or vague or cost(what) > _LONGEST:
        return None
    statement = sentence.language.forms["bracket"].format(name, what)
    finding = Finding(sentence, "PROJ", name, "is", what, statement, list(dict.fromkeys(names + terms)))
    evidence.weigh(finding, 0.6 if "naming" in sentence.kinds else 0.2, 0.6)
    finding.weight *= 1 - exp(-(len(evidence.chats(key)) - 0.5) / 2.5)
    return finding
