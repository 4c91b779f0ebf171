"""Whose voice each sentence is in, as far as the message and the chat around it show plainly.

What these rules leave as the speaker's own is then doubted by the classifier, which sees subtler features.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from palace.formats.chat import Chat, Turn
from palace.formats.cues import cue_pattern
from palace.formats.sentences import Sentence, sentences
from palace.formats.text import has_cjk
from palace.pipeline.extract.folding import fold

Voice = Literal["own", "quoted", "fiction", "code"]
"""`quoted` is pasted, forwarded, drafted or given to be worked on; `fiction` is also what is only supposed."""

LONG_MESSAGE = 2400
"""Characters. Nobody types more to an assistant, so only the first and last lines of such a message are their own."""

_HEAD, _TAIL = 3000, 600
"""How much of a long message is read."""

_OWN_LINE = 600
_SHORT_LINE = 120
_REPLY_OPENING = 160


class Passage(NamedTuple):
    start: int
    text: str
    voice: Voice

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Speech(NamedTuple):
    """A person's turn, in sentences."""

    turn: int
    passages: list[Passage]
    doubtful: bool
    """The title speaks of a draft or a fiction, or an earlier turn was one."""


def speeches(chat: Chat) -> list[Speech]:
    """Every turn in which a person speaks, in order."""
    found = []
    doubtful, playing = _has("title", fold(chat.title)), False
    for index, turn in enumerate(chat.turns):
        if turn.role not in ("user", "person") or turn.kind != "speech":
            continue
        reader = _Reader(turn, playing)
        passages = list(reader.passages())
        if turn.role == "user" and _is_worked_on(chat, index):
            passages = _handed_over(passages, keep=turn.text.find("\n", 0, _OWN_LINE))
        found.append(Speech(index, passages, doubtful))
        if turn.role == "user":
            playing, doubtful = reader.playing, doubtful or reader.voice == "fiction"
    return found


def _has(key: str, folded: str) -> bool:
    return cue_pattern("voice", key, has_cjk(folded)).search(folded) is not None


def _is_worked_on(chat: Chat, index: int) -> bool:
    """Whether the assistant had asked for a text, or answered with a new version of one."""
    before = [turn.text[-_REPLY_OPENING:] for turn in chat.turns[:index][-1:] if turn.role == "assistant"]
    after = [turn.text[:_REPLY_OPENING] for turn in chat.turns[index + 1 : index + 2] if turn.role == "assistant"]
    return any(_has("invited", fold(text)) for text in before) or any(_has("reworked", fold(text)) for text in after)


def _handed_over(passages: list[Passage], keep: int) -> list[Passage]:
    """All but what starts before `keep`."""
    return [p._replace(voice="quoted") if p.voice == "own" and p.start >= keep else p for p in passages]


class _Reader:
    """Goes through one message. A cue changes the voice of what follows it."""

    def __init__(self, turn: Turn, playing: bool) -> None:
        self._turn, self._text = turn, turn.text
        self._chinese = has_cjk(turn.text[:_HEAD])
        self.playing = playing and not _has("leaving", fold(turn.text[:_HEAD]))
        self.voice: Voice = "fiction" if self.playing else "own"

    def passages(self) -> Iterator[Passage]:
        split = self._sentences()
        folded = [fold(sentence.text) for sentence in split]
        others = self._letter(split, folded) | self._pasted(split, folded)
        for at, (sentence, said) in enumerate(zip(split, folded, strict=True)):
            if sentence.form != "prose":
                yield Passage(sentence.start, sentence.text, sentence.form)
            elif at in others:
                yield Passage(sentence.start, sentence.text, "quoted")
            elif self.voice != "own":
                yield Passage(sentence.start, sentence.text, self.voice)
            else:
                yield from self._read(sentence, said, split[at + 1 : at + 2])

    def _cue(self, key: str) -> re.Pattern[str]:
        return cue_pattern("voice", key, self._chinese)

    def _sentences(self) -> list[Sentence]:
        text = self._text
        if len(text) <= _HEAD + _TAIL:
            return sentences(text)
        last_line = text.rstrip().rfind("\n", len(text) - _TAIL) + 1
        tail = [s._replace(start=s.start + last_line) for s in sentences(text[last_line:])] if last_line else []
        head = sentences(text[:_HEAD])
        return (head[:-1] or head) + tail

    def _letter(self, split: list[Sentence], folded: list[str]) -> set[int]:
        """The sentences from a greeting to the name under the close."""
        if "\n" not in self._text:
            return set(range(len(split))) if folded and self._cue("formal").match(folded[0]) else set()
        closes = [at for at, said in enumerate(folded) if self._cue("closing").match(said)]
        for at, said in enumerate(folded):
            close = next((close for close in closes if close > at), None)
            if self._cue("formal").match(said) or (close and self._cue("greeting").match(said)):
                return set(range(at, close + 2 if close else len(split)))
        return set()

    def _pasted(self, split: list[Sentence], folded: list[str]) -> set[int]:
        """The sentences under a mail header, above a closing request, or in the body of a very long message."""
        header = next((at for at, said in enumerate(folded) if self._cue("pasted").match(said)), None)
        if header is not None:
            return set(range(header, len(split)))
        if self._turn.role != "user" or len(split) < 2:
            return set()
        if self._cue("above").search(folded[-1]) and not any(sentence.form == "quoted" for sentence in split):
            return set(range(len(split) - 1))
        if (body := self._body(split, folded)) is not None:
            return set(body)
        if len(self._text) > LONG_MESSAGE:
            first, last = self._text.find("\n", 0, _OWN_LINE), self._text.rstrip().rfind("\n")
            last = last if last > len(self._text) - _OWN_LINE else len(self._text)
            return {at for at, sentence in enumerate(split) if first < sentence.start < last}
        return set()

    def _body(self, split: list[Sentence], folded: list[str]) -> range | None:
        """The lines that a short first or last line points at, or that are typed in another style than it."""
        breaks = [at for at in range(1, len(split)) if "\n" in self._text[split[at - 1].end : split[at].start]]
        if not breaks or any(sentence.form != "prose" for sentence in split):
            return None
        for line, body in (
            (range(breaks[0]), range(breaks[0], len(split))),
            (range(breaks[-1], len(split)), range(breaks[-1])),
        ):
            note, text = " ".join(folded[at] for at in line), " ".join(split[at].text for at in body)
            uncapitalised = not split[line[0]].text[0].isupper() and note.isascii() and text[0].isupper()
            hasty = uncapitalised or ("。" in text and not re.search("[，。]", note))
            if len(note) < min(_SHORT_LINE, len(text)) and (hasty or self._cue("pointing").search(note)):
                return body
        return None

    def _read(self, sentence: Sentence, said: str, following: list[Sentence]) -> Iterator[Passage]:
        """A sentence that opens in the speaker's own voice."""
        to_assistant = self._turn.role == "user"
        cut = len(said)
        if to_assistant and self._cue("playing").search(said):
            self.playing, self.voice, cut = True, "fiction", 0
        elif found := self._cue("supposing").search(said):
            self.voice, cut = "fiction", found.start()
        elif found := self._cue("reading_out").search(said):
            self.voice, cut = "quoted", found.end()
        elif (start := self._text_start(sentence, said, following)) is not None:
            self.voice, cut = "quoted", start
        if own := sentence.text[:cut].rstrip():
            yield Passage(sentence.start, own, "own")
        if rest := sentence.text[cut:].lstrip():
            yield Passage(sentence.end - len(rest), rest, self.voice)

    def _text_start(self, sentence: Sentence, said: str, following: list[Sentence]) -> int | None:
        """Where a text that the sentence hands over begins. One in quotation marks has its own bounds."""
        colon = re.search(r":(?: |$)|：", said)
        lead = said[: colon.start()] if colon else said
        ends_sentence = colon is None or colon.end() == len(said)
        if ends_sentence and following and following[0].form != "prose":
            return None
        if self._turn.role == "user" and (request := self._cue("reworking").search(lead)):
            return colon.end() if colon else request.end()
        if self._turn.role == "user" and (label := self._cue("labelled").match(said)):
            return label.end()
        new_line = bool(following) and "\n" in self._text[sentence.end : following[0].start]
        if (colon or new_line) and self._cue("handover").search(lead.rstrip(".?! ")):
            return colon.end() if colon else len(said)
        return None
