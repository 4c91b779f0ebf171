"""Standing rules and tastes: what sounds like one, and what is said again in other conversations."""

from collections import defaultdict
from collections.abc import Iterable

from palace.pipeline.claims.clauses import Clause
from palace.pipeline.claims.evidence import Evidence
from palace.pipeline.claims.lexicon import english_tag
from palace.pipeline.claims.wording import trim

_RULE_CUES = frozenset({"habit", "henceforth", "duty", "must", "ban", "order", "liking", "fondness", "style"})
_LATEST = 30


class Rules:
    def __init__(self, clauses: Iterable[Clause], evidence: Evidence) -> None:
        self._evidence = evidence
        self.force = {clause: force for clause in clauses if (force := _force(clause))}
        """How much each clause sounds like a rule, up to 1."""
        self._holding: dict[str, list[Clause]] = defaultdict(list)
        for clause in self.force:
            for term in clause.terms:
                self._holding[term].append(clause)

    def restated(self, clause: Clause) -> float:
        """In about how many other conversations the same rule is laid down."""
        rarity, terms = self._evidence.rarity, clause.terms
        likeness: dict[int, float] = {}
        for other in dict.fromkeys(other for term in terms for other in self._holding[term][-_LATEST:]):
            if (chat := other.sentence.chat) != clause.sentence.chat:
                theirs = other.terms
                shared = sum(rarity(term) for term in terms if term in theirs)
                whole = (sum(map(rarity, terms)) * 2 + sum(map(rarity, theirs))) / 3
                styled = 1.0 * ("style" in clause.kinds and "style" in other.kinds)
                alike = min(1.0, 1.6 * shared / whole) * min(1.0, (shared + styled) / 2)
                likeness[chat] = max(likeness.get(chat, 0.0), alike**2)
        return sum(likeness.values())


def _force(clause: Clause) -> float:
    """How much it sounds like a standing rule or taste, from 0 to 1."""
    sentence, kinds = clause.sentence, clause.kinds
    if (
        not (kinds & _RULE_CUES or sentence.kinds & {"henceforth", "reminding"})
        and sentence.remark.standing != "instructed"
    ):
        return 0.0
    start, _ = trim(sentence, clause.start, clause.end)
    commands = is_order(clause)
    ban = next((cue.start for cue in clause.cues if cue.kind == "ban"), None)
    plain = ban is not None and (ban <= start or not {*sentence.terms(start, ban)} - _calendar_terms(clause))
    forbids = plain or "order" in kinds
    if _is_experience(clause):
        return 0.0
    lasting = "habit" in kinds
    nearby = (
        lasting
        or "reminding" in sentence.kinds
        or any(cue.kind == "henceforth" and cue.start == sentence.clause_at(cue.start).start for cue in sentence.cues)
        or "habit" in sentence.kinds
        or sentence.remark.standing == "instructed"
    )
    if sentence.language.spaced and (kinds & {"third", "plan"} or sentence.folded.startswith(("it ", "they "), start)):
        return 0.0
    if "style" in kinds and (
        forbids or nearby or "liking" in kinds or ("duty" in kinds and (commands or "self" not in kinds))
    ):
        return 1.0 if forbids or nearby or "liking" in kinds else 0.8
    if lasting:
        return (
            1.0
            if forbids or commands or not sentence.language.spaced or kinds & {"speaker", "duty", "ban", "style"}
            else 0.5
        )
    if "liking" in kinds or "fondness" in kinds:
        return 0.8 if "liking" in kinds else 0.5
    if forbids or (commands and sentence.remark.standing == "instructed"):
        return 0.9 if nearby else 0.65
    only = sentence.folded[clause.start : clause.end].endswith(" only") and clause.end - clause.start < 25
    return 0.8 if nearby and ("duty" in kinds or commands) else 0.55 if "must" in kinds or only else 0.0


def is_order(clause: Clause) -> bool:
    """It opens with a bare verb, or with a word of request."""
    sentence = clause.sentence
    start, _ = trim(sentence, clause.start, clause.end, speaker=False)
    first = next((unit for left, _, unit in sentence.units if left >= start), "")
    polite = sentence.folded.startswith("please ", max(0, start - 7))
    return (
        polite or english_tag(first) == "VB" or any(cue.kind == "request" and cue.start == start for cue in clause.cues)
    )


def _is_experience(clause: Clause) -> bool:
    """As in "I have never tried it"."""
    sentence = clause.sentence
    ends = {cue.end + 1 for cue in clause.cues if cue.kind == "habit"}
    return any(start in ends and english_tag(unit) in ("VBD", "VBN", "VBG") for start, _, unit in sentence.units)


def _calendar_terms(clause: Clause) -> set[str]:
    return {term for cue in clause.cues if cue.kind == "common" for term in clause.sentence.terms(cue.start, cue.end)}
