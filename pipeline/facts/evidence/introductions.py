"""Meeting people: adding to the cast whoever a sentence introduces."""

from palace.formats.words import zipf
from palace.pipeline.facts.evidence.cast import Cast
from palace.pipeline.facts.evidence.clauses import Parsed, person_spans
from palace.pipeline.facts.evidence.history import NAME, History
from palace.pipeline.facts.evidence.lexicon import is_personal, is_proper, word_class


def meet(sentence: Parsed, history: History, cast: Cast) -> None:
    language, mask = sentence.language, sentence.mask
    if "N" not in mask:
        return
    if not cast.owner and not sentence.remark.speaker:
        names = (_name(sentence, *found.span("who"), history) for found in language.matches("called", mask))
        if name := next(filter(None, names), None):
            cast.add_owner(name)
    titled = [found.span() for found in language.matches("person", sentence.folded) if found.lastgroup == "surname"]
    spans = [found.span("who") for frame in ("tie", "doer") for found in language.matches(frame, mask)]
    if sentence.kinds & {"role", "kin"}:
        spans += [found.span("who") for found in language.matches("introduction", mask)]
    if not language.spaced:
        spans += sorted({found.span("who") for found in language.matches("duty", mask)} & {*person_spans(sentence)})
    for start, end in (*titled, *(span for span in spans if not sentence.person(*span))):
        if name := _name(sentence, start, end, history):
            cast.add(name)


def _name(sentence: Parsed, start: int, end: int, history: History) -> str:
    """The span as a person's name, if it could be one."""
    text = sentence.remark.text[start:end]
    if (start, end) in person_spans(sentence):
        everyday = text.islower() and word_class(text.split()[-1]) not in ("name", "unknown")
        return "" if everyday else text.title() if text.islower() else text
    if not sentence.language.spaced and not text.isascii():
        return text if is_personal(text) and zipf(sentence.folded[start:end]) < 3.6 else ""
    terms = sentence.terms(start, end)
    if not terms or (text.isupper() and len(text) > 2) or not text.replace(" ", "").replace("-", "").isalpha():
        return ""
    if text.islower():
        text = " ".join(map(history.spelling, terms)) if all(history.nameness(t) == NAME for t in terms) else ""
    return text if text.istitle() and is_proper(text) and word_class(text.lower()) != "adjective" else ""
