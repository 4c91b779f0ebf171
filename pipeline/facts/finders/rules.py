"""Standing rules and tastes: what sounds like one, and what is laid down again in other conversations."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from palace.pipeline.facts.evidence.clauses import Clause
from palace.pipeline.facts.evidence.history import NAME
from palace.pipeline.facts.evidence.lexicon import english_tag, is_noun, word_class
from palace.pipeline.facts.evidence.standalone import LONGEST, is_order, reason_for, soundness, state
from palace.pipeline.facts.evidence.weighing import Evidence, Finding
from palace.pipeline.facts.evidence.wording import cost, trim, word

_RULE_CUES = frozenset({"habit", "duty", "must", "ban", "order", "liking", "fondness", "style"})
_LATEST = 30
_WORTH_KEEPING = 0.12


def force(clause: Clause) -> float:
    """How much it sounds like a standing rule or taste, from 0 to 1."""
    sentence, kinds = clause.sentence, clause.kinds
    announced = _announcement(clause)
    if not (kinds & _RULE_CUES or announced) or _is_report(clause):
        return 0.0
    forbids, commands = _forbids(clause), is_order(clause)
    if "style" in kinds and (forbids or "liking" in kinds or (announced and (commands or clause.verb != "VBZ"))):
        return 1.0
    if "habit" in kinds:
        personal = forbids or commands or _opens_with_order(clause) or kinds & {"speaker", "duty", "ban", "style"}
        return 1.0 if personal or not sentence.language.spaced else 0.5
    if announced and (forbids or "duty" in kinds or (commands and announced > 0.85)):
        return announced
    signs = (
        (0.8, "liking" in kinds or ("must" in kinds and "universal" in kinds)),
        (0.8, "style" in kinds and _is_about_answers(clause, commands)),
        (0.7, announced == 1.0 and len(clause.terms) > 1 and "vague" not in kinds),
        (0.65, forbids or "must" in kinds),
        (0.55, "ban" in kinds and not sentence.language.spaced and not kinds & {"done", "trouble", "third", "vague"}),
        (0.55, "duty" in kinds and "limit" in kinds and not clause.verb),
        (0.5, "fondness" in kinds),
    )
    return max((sound for sound, shown in signs if shown), default=0.0)


def _opens_with_order(clause: Clause) -> bool:
    """As "always sign them" does, and "always after lunch" does not."""
    second = "".join(clause.mask.split()[1:2])
    return "habit" in clause.opening and english_tag(second) not in ("IN", "DT", "VBZ")


def _opens_with_preposition(clause: Clause) -> bool:
    """As "never on the left" does: what it is about was said before."""
    ends = [cue.end for cue in clause.cues if cue.kind == "habit" and cue.start == clause.start]
    return bool(ends) and english_tag("".join(clause.sentence.folded[max(ends) :].split()[:1])) == "IN"


def _is_about_answers(clause: Clause, commands: bool) -> bool:
    """A word of style in "write a short poem" is about one poem; in "keep it short" it is about every answer."""
    if "request" in clause.opening and "duty" not in clause.kinds:
        return False
    styles = {cue.start for cue in clause.cues if cue.kind == "style"}
    polite = "please" in clause.sentence.kinds and len(clause.terms) <= 3
    return len(styles) > 1 or polite or ("duty" in clause.kinds and (commands or "self" not in clause.kinds))


def find_rules(forces: Mapping[Clause, float], evidence: Evidence) -> Iterator[Finding]:
    holding: dict[str, list[Clause]] = defaultdict(list)
    for clause in forces:
        for term in clause.terms:
            holding[term].append(clause)
    for clause, sound in forces.items():
        if not (terms := clause.terms) or soundness(clause) < 0.42:
            continue
        restated = _restated(clause, holding, evidence)
        grave = (
            (sound > 0.55 or clause.sentence.language.spaced)
            and evidence.by_owner(clause.sentence)
            and not clause.kinds & {"unable", "trouble"}
        )
        subject = (
            min(
                1.0,
                2.5
                * max(evidence.importance(term) * (evidence.kind(term) != "name" or sound > 0.65) for term in terms),
            )
            * grave
        )
        sure = max(sound ** (3 - 2.5 * evidence.brevity), restated * sound**0.5, sound * subject)
        sure *= (1.0 if "style" in clause.kinds and sound > 0.7 else soundness(clause)) * (
            1.0 if evidence.by_owner(clause.sentence) else 0.7
        )
        sure *= bool({*terms} - _cued(clause))
        sure *= (0.5 if "trouble" in clause.kinds else 1.0) * (1.0 if _is_concrete(clause, evidence) else 0.3)
        finding = Finding(clause.sentence, "PREF", evidence.speaker(clause.sentence), "prefers", "", "", terms)
        evidence.weigh(finding, sure * (0.42 * sound**2 + 0.45 * restated), 0.8 * sure)
        finding.terms.sort(key=_cued(clause).__contains__)
        finding.object = finding.statement = state(clause, evidence) if finding.weight >= _WORTH_KEEPING else ""
        if finding.statement and cost(finding.statement) <= LONGEST:
            finding.reason = reason_for(clause, evidence)
            if not _take_sentence(finding, evidence) and finding.weight > 0.3 and finding.chats > 1:
                _explain(finding, clause, evidence)
            yield finding


def _announcement(clause: Clause) -> float:
    """1 if it follows "from now on", "as always" or the like; less for a standing instruction, or if those are near."""
    sentence = clause.sentence
    at, nearby = sentence.clauses.index(clause), False
    for cue in sentence.cues:
        if cue.kind in ("henceforth", "habit", "reminding"):
            home = sentence.clause_at(cue.start)
            opens = cue.start <= trim(sentence, home.start, home.end)[0]
            alone = home.end - home.start <= cue.end - cue.start + 2
            apart = at - sentence.clauses.index(home)
            if (apart == 0 and opens and cue.kind == "henceforth") or (apart == 1 and alone):
                return 1.0
            nearby = nearby or (-sentence.language.spaced <= apart <= 1 and (opens or cue.kind != "henceforth"))
    return 0.9 if sentence.remark.standing == "instructed" else 0.85 * nearby


def _forbids(clause: Clause) -> bool:
    """A word of refusal with nothing but "we" or a day of the week before it."""
    sentence = clause.sentence
    ban = next((cue.start for cue in clause.cues if cue.kind == "ban"), None)
    if ban is None or ("unable" in clause.kinds and "self" not in clause.kinds and sentence.language.spaced):
        return "order" in clause.kinds
    days = {term for cue in clause.cues if cue.kind == "common" for term in sentence.terms(cue.start, cue.end)}
    start, _ = trim(sentence, clause.start, clause.end)
    return "order" in clause.kinds or days.issuperset(sentence.terms(start, ban))


def _is_report(clause: Clause) -> bool:
    """As in "I have never tried it", "it always crashes" or "she doesn't mind"."""
    sentence, kinds = clause.sentence, clause.kinds
    if not sentence.language.spaced:  # Chinese does not repeat a subject
        earlier = sentence.clauses[: sentence.clauses.index(clause)][-1:]
        return "done" in kinds and "self" not in kinds and any("third" in other.kinds for other in earlier)
    if not clause.verb and _opens_with_preposition(clause):
        return True
    start, _ = trim(sentence, clause.start, clause.end)
    opening = {cue.kind for cue in clause.cues if cue.start == start}
    first = english_tag(sentence.folded[start : clause.end].partition(" ")[0])
    if (
        opening & {"third", "vague"}
        or ("must" in kinds and first == "VBZ")
        or ("plan" in kinds and "limit" not in kinds)
    ):
        return True
    if (
        clause.verb in ("VBD", "VBN")
        and "habit" not in clause.opening
        and ("style" not in kinds or "addressee" in opening)
    ):
        return True
    ends = {cue.end + 1 for cue in clause.cues if cue.kind == "habit"}
    verbs = [unit for left, _, unit in sentence.units if left in ends]
    if "trouble" in sentence.kinds and any(english_tag(verb) == "VBZ" for verb in verbs):
        return True
    short = 3  # "run", "put" and "set" are their own participles
    return any(len(verb) > short and (english_tag(verb) or verb[-2:]) in ("VBD", "VBN", "VBG", "ed") for verb in verbs)


def _cued(clause: Clause) -> set[str]:
    """The terms that only mark it as a rule."""
    cues = (cue for cue in clause.cues if cue.kind in ("habit", "general", "ban"))
    return {term for cue in cues for term in clause.sentence.terms(cue.start, cue.end)}


def _is_concrete(clause: Clause, evidence: Evidence) -> bool:
    """It says what the rule is about, unlike "never change" or "that is banned"."""
    cued = _cued(clause)
    words = [evidence.history.word(term) for term in clause.terms if term not in cued]
    if "style" in clause.kinds or len(words) > 1:
        return True
    return any(word_class(one) != "verb" or "ban" in clause.opening if one.isascii() else is_noun(one) for one in words)


def _restated(clause: Clause, holding: Mapping[str, list[Clause]], evidence: Evidence) -> float:
    """From 0 to 1: how nearly other conversations lay down the same rule."""
    rarity, terms = evidence.rarity, clause.terms
    likeness: dict[int, float] = {}
    for other in dict.fromkeys(other for term in terms for other in holding[term][-_LATEST:]):
        if (chat := other.sentence.chat) != clause.sentence.chat:
            theirs = other.terms
            shared = sum(rarity(term) for term in terms if term in theirs)
            whole = (sum(map(rarity, terms)) * 2 + sum(map(rarity, theirs))) / 3
            styled = "style" in clause.kinds and "style" in other.kinds
            alike = min(1.0, 1.6 * shared / whole) * min(1.0, (shared + styled) / 2)
            likeness[chat] = max(likeness.get(chat, 0.0), alike**2)
    return float(min(1.0, sum(likeness.values())) ** 0.5)


def _take_sentence(finding: Finding, evidence: Evidence) -> bool:
    """A rule of a word or two needs the rest of its sentence, as in "metres, never feet"."""
    sentence = finding.sentence
    if cost(finding.statement) > 3 or len(sentence.clauses) < 2 or not all(other.sure for other in sentence.clauses):
        return False
    start, end = trim(sentence, 0, len(sentence.folded))
    if not evidence.by_owner(sentence) or cost(text := word(sentence, start, end, evidence.history)) > 11:
        return False
    finding.object = finding.statement = text
    finding.terms = list(dict.fromkeys([*finding.terms, *sentence.terms(start, end)]))
    return True


def _explain(finding: Finding, clause: Clause, evidence: Evidence) -> None:
    """Add a later clause of the message that gives the cause, or that other conversations join to the rule as well."""
    clauses = [other for sentence in evidence.message(clause.sentence).sentences for other in sentence.clauses]
    elsewhere = [
        message for message in evidence.holding[finding.terms[0]][-20:] if message.chat != clause.sentence.chat
    ]
    best, best_gain = None, 0.4
    for other in clauses[clauses.index(clause) + 1 :][:4]:
        added = [term for term in other.terms if term not in finding.terms]
        named = any(evidence.history.nameness(term) == NAME for term in added)
        if not added or named or not other.sure or other.dates or soundness(other) < 0.8 or force(other) > 0.8:
            continue
        together = sum(evidence.rarity(term) for term in added if any(term in message.terms for message in elsewhere))
        text = state(other, evidence)
        gain = (together + 2.5 * bool(other.kinds & {"standing", "reason"})) / (cost(text) + 2)
        if text and gain > best_gain and cost(text) + cost(finding.statement) <= 15:
            best, best_gain = (text, added), gain
    if best:
        finding.statement = clause.sentence.language.forms["bracket"].format(finding.statement, best[0])
        finding.terms += best[1]
        finding.weight *= 1 + 2 * best_gain
