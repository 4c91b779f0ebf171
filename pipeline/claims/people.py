"""Who the owner is, and who the others are: roles, ties, duties and tenures."""

import re
from collections import defaultdict
from collections.abc import Iterator
from math import exp

from palace.formats.words import zipf
from palace.pipeline.claims.associations import find_associations
from palace.pipeline.claims.cast import PERSON, Cast
from palace.pipeline.claims.clauses import Parsed, person_spans
from palace.pipeline.claims.evidence import Evidence, Finding
from palace.pipeline.claims.history import NAME, History
from palace.pipeline.claims.language import han_words
from palace.pipeline.claims.lexicon import english_tag, word_class
from palace.pipeline.claims.wording import cost, shorten, trim, word

_LONGEST_ROLE, _LONGEST_WORK, _LONGEST_DUTY = 7, 13, 6
_ASIDE = re.compile(r" ?[(（]([^,，()（）]{3,50})")
_SPOILERS = frozenset({"negation", "past", "passing"})


def meet(sentence: Parsed, history: History, cast: Cast) -> bool:
    """Add to the cast whoever the sentence introduces. True if anybody is new."""
    before = len(cast.by_alias)
    if "N" not in sentence.mask:
        return False
    if not cast.owner and not sentence.remark.speaker:
        for found in sentence.language.matches("called", sentence.mask):
            if name := _name(sentence, *found.span("who"), history):
                cast.add_owner(name)
                break
    titled = [
        found.span() for found in sentence.language.matches("person", sentence.folded) if found.lastgroup == "surname"
    ]
    spans = titled + [found.span("who") for found in sentence.language.matches("tie", sentence.mask)]
    if sentence.kinds & {"role", "kin"}:
        spans += [found.span("who") for found in sentence.language.matches("introduction", sentence.mask)]
    if not sentence.language.spaced:
        spans += sorted(
            {found.span("who") for found in sentence.language.matches("duty", sentence.mask)}
            & {*person_spans(sentence)}
        )
    for start, end in spans:
        if ((start, end) in titled or not _person(sentence, start, end)) and (
            name := _name(sentence, start, end, history)
        ):
            cast.add(name)
    return len(cast.by_alias) > before


def find_people(evidence: Evidence) -> list[Finding]:
    findings = [finding for sentence in evidence.sentences for finding in _about_people(sentence, evidence)]
    by_person = defaultdict(list)
    for finding in findings:
        if finding.tag == "TEAM" and finding.weight:
            by_person[finding.subject].append(finding)
    for guess in find_associations(evidence):
        findings.append(guess)
        if guess.tag == "TEAM":
            by_person[guess.subject].append(guess)
    for name, found in by_person.items():
        _portray(name, found, evidence)
    return findings


def _name(sentence: Parsed, start: int, end: int, history: History) -> str:
    """The span as a person's name, if it could be one."""
    text = sentence.remark.text[start:end]
    if (start, end) in person_spans(sentence):
        return text.title() if text.islower() else text
    if not sentence.language.spaced and not text.isascii():
        words = [word for _, _, word in han_words(sentence.folded[start:end]) if len(word) > 1]
        return text if len(text) <= 3 and all(word_class(word) == "name" and zipf(word) < 3.6 for word in words) else ""
    terms = sentence.terms(start, end)
    if not terms or (text.isupper() and len(text) > 2) or not text.replace(" ", "").replace("-", "").isalpha():
        return ""
    if text.islower() and not all(history.nameness(term) == NAME for term in terms):
        return ""
    capitalised = text if not text.islower() else " ".join(map(history.spelling, terms))
    return capitalised if capitalised[0].isupper() and word_class(text.lower()) != "adjective" else ""


def _person(sentence: Parsed, start: int, end: int) -> str | None:
    people = (word.term for word in sentence.words if word.start < end and start < word.end)
    return next((term.removeprefix(PERSON) for term in people if term.startswith(PERSON)), None)


def _about_people(sentence: Parsed, evidence: Evidence) -> Iterator[Finding]:
    frames = []
    if "self" in sentence.kinds or "role" in sentence.kinds or not sentence.language.spaced:
        frames += ["role"] if "role" in sentence.kinds else []
        frames += ["work", "home"] if "N" in sentence.mask or "workplace" in sentence.kinds else []
        frames += ["trade", "own_duty"]
    if any(word.term.startswith(PERSON) for word in sentence.words):
        frames += ["introduction", "tie", "duty"]
    if "been" in sentence.folded or "joined" in sentence.folded or not sentence.language.spaced:
        frames += ["tenure"]
    taken: set[tuple[str, int]] = set()
    for frame in frames:
        for found in sentence.language.matches(frame, sentence.mask):
            named = found.groupdict().get("who")
            subject = _person(sentence, *found.span("who")) if named else evidence.speaker(sentence)
            if subject and (subject, found.start("what")) not in taken and _is_meant(sentence, found, frame):
                for finding in _finding(sentence, found, frame, subject, evidence):
                    taken.add((subject, found.start("what")))
                    yield finding


def _is_meant(sentence: Parsed, found: re.Match[str], frame: str) -> bool:
    """An apposition holds even inside a question; anything else must be plainly asserted."""
    start, end = found.span("what")
    clause = sentence.clause_at(start)
    apposed = frame == "introduction" and not re.search(
        r" (?:is|be|as) |[是当做]", sentence.mask[found.start() : start]
    )
    if apposed:
        return not re.search(r"\b(?:his|her|their|old|former|ex|last)[ -]$", sentence.folded[:start][-10:])
    spoilt = any(cue.kind in _SPOILERS and cue.start <= start + 1 for cue in clause.cues)
    doubted = not clause.sure and (
        any(
            cue.kind in ("hedge", "hearsay", "condition", "asking") and cue.start < min(end, start + 12)
            for cue in sentence.cues
        )
        or (sentence.remark.standing == "question" and len(sentence.clauses) == 1)
    )
    return not (spoilt or doubted)


def _finding(sentence: Parsed, found: re.Match[str], frame: str, subject: str, evidence: Evidence) -> Iterator[Finding]:
    start, end = found.span("what")
    if sentence.language.spaced or frame != "duty":
        end = min(end, sentence.clause_at(start).end)
    duty = frame in ("duty", "own_duty")
    most = _LONGEST_WORK if frame in ("work", "trade", "role") else _LONGEST_DUTY if duty else _LONGEST_ROLE
    start, end = trim(sentence, start, shorten(sentence, start, _phrase_end(sentence, start, end), most))
    what = word(sentence, start, end, evidence.history)
    terms = [term for term in sentence.terms(start, end) if term != PERSON + subject]
    if frame == "tie":
        what = sentence.language.ties[found["what"]]
        terms = [*terms, evidence.history.term(what)]
    if (
        not what
        or (duty and not terms)
        or any(c.kind == "vague" and start <= c.start < end for c in sentence.cues if duty or frame == "work")
    ):
        return
    if (
        frame == "work"
        and "W" not in sentence.mask[start:end]
        and not any(evidence.history.nameness(t) > 0.65 for t in terms)
        and " at N" not in sentence.mask[start:end]
    ):
        return
    if frame == "own_duty" and subject != evidence.cast.subject and not found[0].startswith("the"):
        what = sentence.language.rewrite("third_person", what)
    forms, name, mask = sentence.language.forms, evidence.cast.short(subject), sentence.mask[start:end]
    predicate = {"work": "works_at", "trade": "works_on", "home": "lives_in", "tenure": "tenure"}.get(frame, "works_on" if duty else "role")
    predicate = "relation" if predicate == "role" and "K" in mask and "R" not in mask else predicate
    finding = Finding(sentence, "TEAM", subject, predicate, what, forms["bracket"].format(name, what), terms)
    if frame in ("home", "tenure"):
        finding.slot = predicate
        finding.statement = word(sentence, *trim(sentence, found.start(), end), evidence.history)
        if subject != evidence.cast.subject and not found.groupdict().get("who"):
            finding.statement = forms["said_by"].format(name, finding.statement)
    elif duty and sentence.language.spaced and english_tag(what.split()[0].lower()) == "VBZ":
        finding.statement = forms["label"].format(name, what)
    if subject == evidence.cast.subject:
        yield _of_owner(finding, frame, start, end, evidence)
    else:
        finding.terms = [PERSON + subject, *terms]
        weak = duty and what.lower().startswith(("has ", "does ", "on ", "keeps ", "做", "写", "寫", "带", "帶"))
        alone = 0.0 if frame in ("home", "tenure") else 0.1 if weak else 0.35 if duty else 0.5
        yield evidence.weigh(finding, alone, 1.0 if alone else 0.0)


def _phrase_end(sentence: Parsed, start: int, end: int) -> int:
    """A description stops at the next verb or person, in a sentence that runs on."""
    if not sentence.language.spaced:
        return end
    inside = [unit for unit in sentence.units if start < unit[0] and unit[1] <= end]
    for at, (left, _, unit) in enumerate(inside):
        following = inside[at + 1][2] if at + 1 < len(inside) else ""
        joins_verb = unit == "and" and english_tag(following)[:2] in ("VB", "RB", "MD", "PR")
        if joins_verb or unit in ("is", "was", "are", "has", "will", "now", "since", "until", "til", "till", "that"):
            return left if at or not sentence.folded[start:left].endswith("who ") else end
    return end


def _of_owner(finding: Finding, frame: str, start: int, end: int, evidence: Evidence) -> Finding:
    """The first line of the wake-up file takes in an aside, or a name, that follows."""
    sentence = finding.sentence
    finding.tag = "ME"
    if frame in ("role", "work", "trade", "introduction", "own_duty", "duty"):
        finding.statement = finding.object
        if aside := _ASIDE.match(sentence.mask, end):
            finding.statement = sentence.language.forms["bracket"].format(
                finding.object, word(sentence, *aside.span(1), evidence.history)
            )
            finding.terms += sentence.terms(*aside.span(1))
        for found in sentence.language.matches("definition", sentence.mask) if not aside else ():
            if found.start("what") < end < found.start("name") < end + 20:
                finding.statement += " " + sentence.remark.text[slice(*found.span("name"))]
                finding.terms += sentence.terms(*found.span("name"))
                break
    named = (
        "N" in sentence.mask[start:end].rpartition("R")[2]
        or "W" in sentence.mask[start:end]
        or finding.statement != finding.object
    )
    alone = {"role": 0.6, "introduction": 0.6, "work": 0.55, "trade": 0.35, "home": 0.3, "tenure": 0.0}.get(frame, 0.1)
    return evidence.weigh(finding, alone + 0.35 * (named and alone > 0.5), 0.6 if alone else 0.0)


def _portray(name: str, found: list[Finding], evidence: Evidence) -> None:
    """One statement for a person: the best-attested description, and a second if it adds to it. It weighs as they do."""
    latest = max(finding.sentence.chat for finding in found) + 1
    found.sort(key=lambda f: -f.weight * (0.7 + 0.3 * (f.sentence.chat + 1) / latest) / (1 + cost(f.object) / 30))
    best, chats = found[0], evidence.chats(PERSON + name)
    other = next(
        (
            f
            for f in found[1:]
            if f.predicate != best.predicate
            and (f.predicate != "associated_with" or best.predicate == "relation")
            and {t[:3] for t in f.terms} - {t[:3] for t in best.terms} - {"cha"}
        ),
        None,
    )
    if other and (other.weight > 0.4 or best.predicate == "relation") and cost(best.object) + cost(other.object) <= 13:
        forms = best.sentence.language.forms
        first, second = sorted((best, other), key=lambda finding: finding.predicate in ("works_on", "associated_with"))
        both = second.object if first.object in second.object else first.object + forms["comma"] + second.object
        best.statement = forms["bracket"].format(evidence.cast.short(name), both)
        best.terms = list(dict.fromkeys(best.terms + other.terms))
    confidence = min(1.0, 0.25 + best.weight)
    for finding in found:
        finding.weight = 0.0
    best.weight = confidence * (1 - exp(-len(chats) / 3))
    best.terms = [PERSON + name, *(term for term in best.terms if term != PERSON + name)]
    best.chats, best.confirmed = len(chats), evidence.history.times[chats[-1]]
