"""Claims from text that was written to be remembered: notes, diaries, standing instructions and saved memories.

Such text is kept nearly whole. A document gives only its opening.
"""

import re
from collections.abc import Iterator
from itertools import islice

from palace.formats import aaak
from palace.formats.chat import Chat, Turn
from palace.formats.cues import cue_pattern, load_cues
from palace.formats.sentences import Sentence, is_question, sentences
from palace.formats.text import language_of
from palace.formats.words import content_words
from palace.pipeline.extract.claim import Claim
from palace.pipeline.extract.classifier import TAGS, classifier
from palace.pipeline.extract.folding import fold
from palace.pipeline.extract.frames import Frame, find_frames
from palace.pipeline.extract.spans import whole_span, words_of
from palace.pipeline.extract.speech import opening_tag, with_frame
from palace.pipeline.extract.voice import Passage, Speech
from palace.pipeline.extract.wording import fits, pieces, shorten, with_dates

_LINE = re.compile(r"\S[^\n]*")
_HEADING = re.compile(r"#{1,6} .*|\*\*[^*]{1,60}\*\*:?|[-=*_ ]{3,}")
_FENCED = re.compile(r"(?s)```.*?(?:```|\Z)")
_FIELD = re.compile(r"[-* ]*([^:：]{1,30})[:：] *")
_LEANING = re.compile(r"(?i)(?:it|this|that|these|those|they|otherwise|then|for example|e\.g)\b|[它这這那]|例如|比如")
_LINK = re.compile(r"https?://|www\.|(?<![\w.])[~.]?/[\w.-]+/")
_PROSE_FILES = (".md", ".markdown", ".txt", ".rst", ".adoc")
_MOST_LINES = 400
_OPENING_CHARACTERS = 2000
_NOTE_WEIGHT, _STAR_WEIGHT, _DOCUMENT_WEIGHT = 0.6, 0.1, 0.2
_TRUST = {"profile": 1.0, "memory": 0.85}
"""The user wrote a profile; a model wrote a memory."""

_IN_PROJECT = 0.6
"""What is left of that for the instructions of one project, which do not hold outside it."""


def note_claims(chat: Chat, index: int) -> Iterator[Claim]:
    """Shorthand stays as it was written. Prose loses only its filler, and its questions."""
    turn = chat.turns[index]
    voice = {"instructions": "profile", "memory": "memory"}.get(turn.kind, "note")
    trust = _TRUST.get(voice, 0) * (_IN_PROJECT if chat.group or chat.project else 1)
    for line in islice(_LINE.finditer(without_code(turn.text)), _MOST_LINES):
        if voice == "note" and aaak.is_aaak(line[0]):
            yield from _of_shorthand(index, line)
        elif not _HEADING.fullmatch(line[0].rstrip()):
            for claim in _of_line(line[0], turn, trust):
                start, end = line.start() + claim.start, line.start() + claim.end
                yield claim._replace(turn=index, start=start, end=end, voice=voice)


def without_code(text: str) -> str:
    """`text` with its fenced code blanked out, so that offsets hold."""
    return _FENCED.sub(lambda code: " " * len(code[0]), text) if "`" in text else text


def _of_shorthand(index: int, line: re.Match[str]) -> Iterator[Claim]:
    """The parts of an untagged line, as in `PR#42|auth.bypass.found`, make sense only together."""
    parsed = aaak.parse(line[0])
    if parsed and not parsed[0].tag:
        parsed = [aaak.Statement("", ", ".join(part.text for part in parsed), max(part.stars for part in parsed))]
    for tag, text, stars in parsed:
        for piece in pieces(aaak.spelt_out(text)):
            weight = _NOTE_WEIGHT + _STAR_WEIGHT * stars
            yield Claim(index, *line.span(), tag or "FACT", piece, weight, voice="note", stars=stars)


def _of_line(line: str, turn: Turn, trust: float) -> Iterator[Claim]:
    """A profile's labelled field gives its value outright."""
    labelled, skipped = _FIELD.match(line), 0
    fields = {label: kind for table in load_cues("frames").values() for label, kind in table["notes"]["fields"].items()}
    if trust and labelled and (kind := fields.get(fold(labelled[1]).strip())) is not None:
        value, skipped = shorten(line[labelled.end() :]), labelled.end()
        if kind and value and fits(line):
            whole = Claim(0, 0, len(line), "ME", shorten(line), 0, trust, trust, 1)
            yield whole._replace(weight=_NOTE_WEIGHT, plain=0, lasting=0)
            yield from with_frame(whole, Frame(kind, 0, len(line), "", value, "", "", "", "", 0), 0, len(line))
            return
    for sentence in sentences(line[skipped:]):
        if sentence.form != "code" and not is_question(sentence.text) and content_words(sentence.text):
            yield from _of_sentence(sentence._replace(start=sentence.start + skipped), turn, trust)


def _of_sentence(sentence: Sentence, turn: Turn, trust: float) -> Iterator[Claim]:
    whole, *framed = read_statement(sentence.text, turn.time)
    casting = re.match(load_cues("frames")[language_of(sentence.text)]["notes"]["casting"], sentence.text)
    if casting or _LEANING.match(sentence.text) or _LINK.search(sentence.text):
        trust = 0
    is_wish = not _is_about_writer(sentence.text) or cue_pattern("tags", "rule").search(fold(sentence.text))
    if turn.kind == "instructions" and is_wish and not framed:
        whole = whole._replace(tag="PREF")
    lasting = trust * (1 if turn.kind == "instructions" else 0.5 + whole.lasting / 2)
    core = (1 + whole.core) / 2
    whole, *framed = (
        claim._replace(start=sentence.start, end=sentence.end, plain=trust, lasting=lasting, core=core)
        for claim in (whole, *framed)
    )
    if fits(whole.text):
        yield whole._replace(weight=_NOTE_WEIGHT)
    else:
        yield from (whole._replace(text=piece, weight=_NOTE_WEIGHT, plain=0, lasting=0) for piece in pieces(whole.text))
    yield from framed if trust else ()


def _is_about_writer(sentence: str) -> bool:
    return re.match(r"(?i)(?:i|my|we|our)\b|我", sentence) is not None


def read_statement(text: str, said: float | None) -> list[Claim]:
    """One statement about the user, in the first or third person: a claim for all of it, then one for each frame."""
    own = text
    for pattern, replacement in load_cues("frames")[language_of(text)]["notes"]["first_person"]:
        own, replaced = re.subn(pattern, replacement, own, count=1)
        if replaced:
            break
    model, turn = classifier(), Turn(0, "", "", "user", "user", "speech", "", said, 0, own)
    speech = Speech(0, [Passage(0, own, "own")], doubtful=False)
    words = words_of(Chat(0, "", "", "chat", "", "", "", [turn]), [speech], model.lexicon)
    scores = model.score(words, whole_span(words))
    worded, due = with_dates(shorten(text), said)
    whole = Claim(
        0,
        0,
        len(text),
        opening_tag(fold(own)) or TAGS[scores.tag[0]],
        worded,
        0,
        1,
        float(scores.lasting[0]),
        float(scores.core[0]),
        due=due,
    )
    return [whole, *(claim for frame in find_frames(own) for claim in with_frame(whole, frame, 0, len(text)))]


def document_claims(chat: Chat) -> Iterator[Claim]:
    """What a page of prose says first, under its name. Code gets no claim: its drawers are found by search."""
    if not chat.turns or ("." in chat.title and not chat.title.lower().endswith(_PROSE_FILES)):
        return
    opening = re.sub(r"(?<=[a-z,])\n(?=[a-z])", " ", without_code(chat.turns[0].text[:_OPENING_CHARACTERS]))
    for sentence in sentences(opening):
        if sentence.form == "prose" and sentence.text.endswith((".", "。")) and len(content_words(sentence.text)) > 2:
            text = aaak.clean(f"{chat.title}: {shorten(sentence.text)}".removeprefix(": "))
            if fits(text):
                yield Claim(0, sentence.start, sentence.end, "DOC", text, _DOCUMENT_WEIGHT, voice="note")
            return
