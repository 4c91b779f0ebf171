"""Claims from what people say: the stretches that the classifier would keep, and those that fit an exact frame."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

import numpy as np

from palace.formats.chat import Chat
from palace.formats.cues import cue_pattern, load_cues
from palace.formats.text import has_cjk, language_of
from palace.pipeline.extract.claim import OWN, Claim
from palace.pipeline.extract.classifier import TAGS, Scores, classifier
from palace.pipeline.extract.folding import fold
from palace.pipeline.extract.frames import Frame, find_frames, written
from palace.pipeline.extract.spans import PAUSE, STARTS_AFTER, Words, spans_of
from palace.pipeline.extract.voice import Passage, Speech
from palace.pipeline.extract.wording import fits, shorten, with_dates

_LEAST_STATED = 0.01
_STATED_ENOUGH = 0.4
"""Several stretches of a sentence share the chance of being the one that states it. This much is as good as all."""

_WARY = 1.5
"""Above 1, since words that may be borrowed are better lost than believed."""

_BARE, _BARE_BYTES = 0.2, 120
"""What is left of the chance of being borrowed, for a lone line of at most so many bytes that opens a chat."""

_PER_CHARACTER = 0.975
"""Of two stretches around a frame that are about as good, the shorter gives its words."""

_MID_CLAUSE = 0.5
"""What is left of a stretch's rank, for each end at which the writer made no pause."""

_IN_DOUBT = 0.3
"""What is left of a claim's chance of lasting in a chat that holds a draft or a fiction. Another chat must agree."""

_OPENING = 0.5
"""How much of the doubt about a stretch is lifted by an opening that says that it lasts."""

_LEAST_WHOLE = 0.08
_PASSING = 0.5
_TRIED = 6
_LEAST_FRAMED = 0.08
"""A sentence is tried against the frames if it may state something, or has a cue for a mention or a denial."""

_RUN_ON = 0.7
_LEANING_CLAUSE = re.compile(
    r"(?i),? (?:(?:and )?s?he|because|since (?:our|the|we|it))\b|[，, ](?:[他她](?!们)|因[为為])"
)
_NEARBY = 80
_MENTION = re.compile(r"(?i)(?<=\bmy )\w+|(?<=我)[\u4e00-\u9fff]")
_FRAME_CUE = re.compile(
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
        new_passage = np.diff(words.passage, prepend=-1, append=-1) != 0
        opens = new_passage[:-1] | (np.append(PAUSE, words.bits[:-1]) & (PAUSE | STARTS_AFTER) > 0)
        closes = new_passage[1:] | (np.append(words.bits[1:], PAUSE) & PAUSE > 0)
        self._closes = closes[spans.last - 1]
        self._scores = scores = self._with_openings(scores)
        turns = {speech.turn: _room_to_borrow(chat, speech.turn) for speech in spoken}
        room = np.array([turns[turn] for turn, _ in words.passages])[self._passage]
        self._own = (1 - room * scores.borrowed) ** _WARY
        self._rank = scores.stated * scores.whole * scores.clear * self._own
        self._rank *= _MID_CLAUSE ** (2 - opens[spans.first].astype(int) - self._closes)
        self._plain = scores.clear * np.minimum(scores.stated / _STATED_ENOUGH, 1) ** 0.25 * self._own

    def stretches(self) -> list[Claim]:
        """In the order said, none overlapping another. Those that are not in the speaker's own voice are not plain."""
        likely = np.flatnonzero(self._scores.stated >= _LEAST_STATED)
        ranked = likely[np.argsort(-self._rank[likely], kind="stable")]
        taken, found = bytearray(len(self._words.row)), []
        for span, first, last in zip(
            ranked.tolist(), self._first[ranked].tolist(), self._last[ranked].tolist(), strict=True
        ):
            if taken.find(1, first, last) >= 0 or not self._is_whole(span):
                continue
            for choice in (*self._run_on(span), span):
                end = int(self._last[choice])
                if taken.find(1, first, end) < 0 and fits((claim := self._claim(choice)).text):
                    taken[first:end] = b"\1" * (end - first)
                    found.append(claim)
                    break
        return sorted(found)

    def framed(self) -> Iterator[Claim]:
        """They stand in no closet, since a stretch says the same there."""
        edges = np.searchsorted(self._passage, np.arange(len(self._words.passages) + 1)).tolist()
        for (turn, passage), low, high in zip(self._words.passages, edges, edges[1:], strict=False):
            if passage.voice != OWN or low == high:
                continue
            if self._plain[low:high].max() >= _LEAST_FRAMED or _FRAME_CUE.search(passage.text):
                for frame in find_frames(passage.text, about_code=bool(self._chat.project)):
                    yield from self._of_frame(frame, turn, passage, low, high)

    def _run_on(self, span: int) -> list[int]:
        """The stretch that also holds the next clause, if that gives the reason or says "she" or "he"."""
        passage = self._words.passages[self._passage[span]][1]
        if not _LEANING_CLAUSE.match(passage.text, self._end[span] - passage.start):
            return []
        longer = np.flatnonzero((self._first == self._first[span]) & (self._last > self._last[span] + 2))
        whole = (each for each in longer.tolist() if self._closes[each] and self._is_whole(each))
        return [each for each in islice(whole, 1) if self._plain[each] >= _RUN_ON * self._plain[span]]

    def _with_openings(self, scores: Scores) -> Scores:
        """The classifier has seen too few of each plain way to state a lasting thing, so those few are helped."""
        for span in np.flatnonzero(self._closes & (scores.whole >= _LEAST_WHOLE)).tolist():
            if tag := opening_tag(fold(self._said(span))):
                for chances in (scores.stated, scores.lasting, scores.clear):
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
        lasting, core = plain * float(scores.lasting[span]) * self._trust(turn), float(scores.core[span])
        tag = TAGS[scores.tag[span]]
        if tag in ("ME", "PREF") and not is_personal(text) and not opening_tag(fold(text)):
            before = self._chat.turns[turn].text[max(0, start - _NEARBY) : start]
            task = cue_pattern("clauses", "task", has_cjk(before)).search(fold(before))
            if task or any(map(_is_kin, _MENTION.findall(before))):  # it may hold of that task, or that person, alone
                plain, lasting = plain * _IN_DOUBT, lasting * _IN_DOUBT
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
        ranked = around[np.argsort(-self._rank[around] * _PER_CHARACTER ** (self._end[around] - self._start[around]))]
        span = next(filter(self._is_whole, ranked[:_TRIED].tolist()), None)
        claim = (
            self._claim(span := int(ranked[0]))._replace(plain=0.01, lasting=0) if span is None else self._claim(span)
        )
        if is_sure(frame):
            plain = float(self._own[span]) * (0.45 + 0.55 * float(self._scores.stated[around].max()) ** 0.5)
            claim = claim._replace(plain=plain, lasting=plain * self._trust(turn), core=(1 + claim.core) / 2)
        yield from with_frame(claim, frame, start, end)


def _room_to_borrow(chat: Chat, index: int) -> float:
    """A plain introduction reads like a textbook's. But one short line that opens a chat has no request around it."""
    text = chat.turns[index].text
    bare = not index and len(text.encode(errors="replace")) <= _BARE_BYTES and not re.search("[\n:：]", text)
    return _BARE if bare else 1


def is_sure(frame: Frame) -> bool:
    """Programs handle and manage things too, so a duty is sure only if a person has it."""
    if frame.kind == "works_on":
        return has_cjk(frame.who) or fold(frame.who).partition(" ")[0] in classifier().people
    return frame.kind in _SURE and bool(frame.old or frame.kind != "change")


def with_frame(claim: Claim, frame: Frame, start: int, end: int) -> Iterator[Claim]:
    """The claim with what the frame found, and in its compact form if it has one."""
    what = shorten(frame.what)
    if frame.kind == "lives_in" and what.islower():
        what = what.title()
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
    listed = load_cues("tags")[code]["openings"]
    return re.compile("|".join(f"(?P<{tag}>{'|'.join(patterns)})" for tag, patterns in listed.items()))


def is_personal(text: str) -> bool:
    return cue_pattern("clauses", "personal", has_cjk(text)).search(fold(text)) is not None


def _is_kin(tie: str) -> bool:
    return any(tie.casefold().endswith(word) for word in _kin(has_cjk(tie)))


@cache
def _kin(chinese: bool) -> Sequence[str]:
    return [word.replace("_", " ") for word in load_cues("people")["zh" if chinese else "en"]["kin"].split()]
