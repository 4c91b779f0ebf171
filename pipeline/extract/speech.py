"""Claims from what people say: the stretches that the classifier would keep, and those that fit an exact frame."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from palace.formats.chat import Chat
from palace.formats.cues import cue_pattern, load_cues
from palace.formats.text import has_cjk, language_of
from palace.pipeline.extract.claim import OWN, Claim
from palace.pipeline.extract.classifier import TAGS, Scores, classifier
from palace.pipeline.extract.folding import fold
from palace.pipeline.extract.frames import Frame, find_frames, written
from palace.pipeline.extract.spans import PAUSE, Words, spans_of
from palace.pipeline.extract.voice import Passage, Speech
from palace.pipeline.extract.wording import fits, shorten, with_dates

_LEAST_STATED = 0.04
_WHOLE_ENOUGH = 0.45
"""Several ends are often right, and share the chance of being the best. So this much of it is as good as all."""

_WARY = 1.5
"""Above 1, since words that may be borrowed are better lost than believed."""

_PER_WORD = 0.975
"""Of two stretches that are about as good, the shorter is kept."""

_IMPERSONAL = 1.6
"""The power to which the chance is raised if the speaker is not in the statement: most only set up a question."""

_IN_DOUBT = 0.3
"""What is left of a claim's chance of lasting in a chat that holds a draft or a fiction. Another chat must agree."""

_OPENING = 0.5
"""How much of the doubt about a stretch is lifted by an opening that says that it lasts."""

_LEAST_WHOLE = 0.08
_PASSING = 0.5
_TRIED = 6
_LEAST_FRAMED = 0.08
"""A sentence is tried against the frames if it may state something, or has a sign of a mention or a denial."""

_FRAME_SIGN = re.compile(
    r"(?i)\b(?:my|our) (?:[\w-]+,? ){1,3}(?-i:[A-Z])|n'?t\b|\bno longer\b|\bi(?:'?m| am) |我|负责|負責"
    r"|\b(?:owns|in charge of|took over|back to)\b"
)
_TAGS = {
    "name": "ME",
    "role": "ME",
    "works_at": "ME",
    "lives_in": "ME",
    "tie": "TEAM",
    "change": "DEC",
    "returns": "DEC",
}
_SURE = ("name", "role", "works_at", "lives_in", "tie", "change")
"""Frames that are plain and lasting whatever the classifier makes of their wording, if the voice is right."""

_PREDICATES = {"tie": "role", "change": "uses", "returns": "uses"}


class Scored:
    """Every stretch of a chat's speech, with its chances."""

    def __init__(self, chat: Chat, spoken: Sequence[Speech], words: Words) -> None:
        model = classifier()
        self._chat, self._words = chat, words
        self._doubtful = {speech.turn for speech in spoken if speech.doubtful}
        spans = spans_of(words, model.lexicon.rows)
        scores = model.score(words, spans)
        self._first, self._last = spans.first, spans.last
        self._start, self._end = words.start[spans.first], words.end[spans.last - 1]
        self._passage = words.passage[spans.first]
        self._scores = scores = self._with_openings(scores)
        self._own = (1 - scores.borrowed) ** _WARY
        self._preference = scores.stated * scores.whole * self._own * _PER_WORD ** (spans.last - spans.first)
        self._plain = scores.stated * np.sqrt(np.minimum(scores.whole / _WHOLE_ENOUGH, 1)) * self._own

    def stretches(self) -> list[Claim]:
        """In the order said, none overlapping another. Those that are not in the speaker's own voice are not plain."""
        likely = np.flatnonzero(self._scores.stated >= _LEAST_STATED)
        ranked = likely[np.argsort(-self._preference[likely], kind="stable")]
        taken, found = bytearray(len(self._words.row)), []
        for span, first, last in zip(
            ranked.tolist(), self._first[ranked].tolist(), self._last[ranked].tolist(), strict=True
        ):
            if taken.find(1, first, last) < 0 and self._is_whole(span) and fits((claim := self._claim(span)).text):
                taken[first:last] = b"\1" * (last - first)
                found.append(claim)
        return sorted(found)

    def framed(self) -> Iterator[Claim]:
        """They stand in no closet, since a stretch says the same there."""
        edges = np.searchsorted(self._passage, np.arange(len(self._words.passages) + 1)).tolist()
        for (turn, passage), low, high in zip(self._words.passages, edges, edges[1:], strict=False):
            if passage.voice != OWN or low == high:
                continue
            if self._plain[low:high].max() >= _LEAST_FRAMED or _FRAME_SIGN.search(passage.text):
                for frame in find_frames(passage.text, about_code=bool(self._chat.project)):
                    yield from self._of_frame(frame, turn, passage, low, high)

    def _with_openings(self, scores: Scores) -> Scores:
        """The classifier has seen too few of each plain way to state a lasting thing, so those few are helped."""
        at_pause = np.append(self._words.bits & PAUSE > 0, True)[self._last]
        at_pause |= np.append(self._words.passage, -1)[self._last] != self._passage
        for span in np.flatnonzero(at_pause & (scores.whole >= _LEAST_WHOLE)).tolist():
            if tag := opening_tag(fold(self._said(span))):
                for chances in (scores.stated, scores.lasting):
                    chances[span] += _OPENING * (1 - chances[span])
                scores.tag[span] = TAGS.index(tag)
        return scores

    def _trust(self, turn: int) -> float:
        return _IN_DOUBT if turn in self._doubtful else 1

    def _said(self, span: int) -> str:
        turn: int = self._words.passages[self._passage[span]][0]
        return self._chat.turns[turn].text[self._start[span] : self._end[span]]

    def _is_whole(self, span: int) -> bool:
        passage, said = self._words.passages[self._passage[span]][1], self._said(span)
        before, after = (
            passage.text[: self._start[span] - passage.start],
            passage.text[self._end[span] - passage.start :],
        )
        parts = (("broken", said), ("governing", before), ("limiting", after))
        return not any(cue_pattern("clauses", key, has_cjk(said)).search(fold(text)) for key, text in parts if text)

    def _claim(self, span: int) -> Claim:
        turn, passage = self._words.passages[self._passage[span]]
        start, end, scores = int(self._start[span]), int(self._end[span]), self._scores
        text, due = with_dates(shorten(self._said(span)), self._chat.turns[turn].time)
        plain = float(self._plain[span]) if passage.voice == OWN else 0.0
        if TAGS[scores.tag[span]] != "PREF" and not is_personal(text):
            plain **= _IMPERSONAL
        lasting, core, tag = (
            plain * float(scores.lasting[span]) * self._trust(turn),
            float(scores.core[span]),
            TAGS[scores.tag[span]],
        )
        if tag == "FACT" and scores.passing[span] >= _PASSING:
            tag = "NEXT" if due else "EVENT"
        return Claim(turn, start, end, tag, text, 0, plain, lasting, core, passage.voice, due=due)

    def _of_frame(self, frame: Frame, turn: int, passage: Passage, low: int, high: int) -> Iterator[Claim]:
        """It takes its words and its chances from the best stretch around it."""
        start, end = passage.start + frame.start, passage.start + frame.end
        slack = 4  # a frame may open with "and"
        around = low + np.flatnonzero((self._start[low:high] <= start + slack) & (self._end[low:high] >= end - 1))
        if not len(around):
            return
        ranked = around[np.argsort(-self._preference[around] * _PER_WORD ** (self._end[around] - self._start[around]))]
        span = next(filter(self._is_whole, ranked[:_TRIED].tolist()), None)
        claim = (
            self._claim(span := int(ranked[0]))._replace(plain=0.01, lasting=0) if span is None else self._claim(span)
        )
        if is_sure(frame):
            plain = float(self._own[span]) * (0.45 + 0.55 * float(self._scores.stated[around].max()) ** 0.5)
            claim = claim._replace(plain=plain, lasting=plain * self._trust(turn), core=(1 + claim.core) / 2)
        yield from with_frame(claim, frame, start, end)


def is_sure(frame: Frame) -> bool:
    """Programs handle and manage things too, so a duty is sure only if a person has it."""
    if frame.kind == "works_on":
        return has_cjk(frame.who) or fold(frame.who).partition(" ")[0] in classifier().people
    return frame.kind in _SURE and bool(frame.old or frame.kind != "change")


def with_frame(claim: Claim, frame: Frame, start: int, end: int) -> Iterator[Claim]:
    """The claim with what the frame found, and in its compact form if it has one."""
    what = shorten(frame.what)
    if frame.kind == "tie":
        what = load_cues("frames")[language_of(what)]["written"].get(what, what)
    claim = claim._replace(
        tag="TEAM" if frame.kind == "works_on" and is_sure(frame) else _TAGS.get(frame.kind, claim.tag),
        subject=frame.who,
        predicate="relation" if frame.kind == "tie" and _is_kin(what) else _PREDICATES.get(frame.kind, frame.kind),
        object=what or frame.old,
        old=frame.old,
        purpose=frame.purpose or frame.firm,
        reason=frame.reason,
        replacing=1 if frame.kind in ("change", "returns") else frame.replacing,
    )
    sample, text = claim.text, ""
    if frame.kind in ("name", "role", "lives_in", "works_at", "tie"):
        text = written(frame.kind, sample, who=frame.who, what=what) if frame.kind != "name" else what
    elif frame.kind == "change" and frame.old and frame.purpose:
        text = written("change", sample, purpose=frame.purpose, old=frame.old, what=what)
        text = written("reason", sample, text=text, reason=frame.reason) if frame.reason else text
    if fits(text or claim.text):
        yield claim._replace(text=shorten(text), start=start, end=end, due=None) if text else claim


def opening_tag(folded: str) -> str:
    """The line that a statement's opening puts it on, if it is one of the few that tell."""
    found = _openings(language_of(folded)).match(folded)
    return (found and found.lastgroup) or ""


@cache
def _openings(code: str) -> re.Pattern[str]:
    listed = load_cues("clauses")[code]["openings"]
    return re.compile("|".join(f"(?P<{tag}>{'|'.join(patterns)})" for tag, patterns in listed.items()))


def is_personal(text: str) -> bool:
    return cue_pattern("clauses", "personal", has_cjk(text)).search(fold(text)) is not None


def _is_kin(tie: str) -> bool:
    return any(tie.casefold().endswith(word) for word in _kin(has_cjk(tie)))


@cache
def _kin(chinese: bool) -> Sequence[str]:
    return [word.replace("_", " ") for word in load_cues("people")["zh" if chinese else "en"]["kin"].split()]
