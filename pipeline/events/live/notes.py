"""Drawing working memory from a chat's turns, one at a time.

This has a few milliseconds, so it uses the part of the extractor that needs no model. The rest is drawn once the chat
is saved.
"""

import re

from palace.formats.live.memory import KEPT_ITEMS, WorkingMemory
from palace.formats.live.phrases import Phrases, spaced, word_set
from palace.formats.sentences import is_question, sentences
from palace.formats.text import one_line
from palace.pipeline.extract.decisions import Decider
from palace.pipeline.record.redact import redact

KEPT_TURNS = 5
_TURN_CHARACTERS = 400
_SENTENCE_CHARACTERS = 240
_READ_CHARACTERS = 4_000
"""Of a longer message only the head and the tail are read: the middle is pasted text."""

_REQUEST_WORDS = 4


class Notetaker:
    def __init__(self, memory: WorkingMemory) -> None:
        self._memory = memory
        self._phrases = Phrases("live")
        self._decider = Decider(memory, self._phrases)

    def hear(self, role: str, text: str) -> None:
        memory, text = self._memory, redact(text)
        said = _prose(text)
        if role == "user":
            self._hear_user(said)
        else:
            self._decider.hear_assistant(text, said)
            self._hear_assistant(said)
        if role == "assistant" and memory.turns and memory.turns[-1][0] == role:
            memory.turns.pop()  # between tool calls; the last part of a reply says most
        memory.turns = [*memory.turns, [role, one_line(text[: _TURN_CHARACTERS * 4], _TURN_CHARACTERS)]][-KEPT_TURNS:]

    def _hear_user(self, said: list[str]) -> None:
        memory, phrases = self._memory, self._phrases
        requests = []
        for sentence in self._decider.hear_user(said):
            if (
                len(word_set(phrases.without("assents", phrases.without("agrees", spaced(sentence)))))
                >= _REQUEST_WORDS - 1
            ):
                requests.append(sentence)
                self._note_numbers(sentence)
        if requests and len(word_set(spaced(request := " ".join(requests[:3])))) >= _REQUEST_WORDS:
            memory.focus = one_line(request, _SENTENCE_CHARACTERS)
            memory.goal = memory.goal or memory.focus

    def _hear_assistant(self, said: list[str]) -> None:
        phrases, progress = self._phrases, ""
        for sentence in said:
            words = spaced(sentence)
            if not phrases.holds("proposes", words) and not sentence.endswith(("?", "？", ":", "：")):
                if phrases.holds("finishes", words) and len(word_set(words)) > 2:
                    progress = progress or sentence
                if any(phrases.opens("units", rest) for rest in re.split("[0-9]+", words)[1:]):
                    self._note_numbers(sentence)
        self._memory.progress = progress or self._memory.progress

    def _note_numbers(self, sentence: str) -> None:
        """A new figure takes the place of one in the same words."""
        for clause in re.split(r"[,;] |[，；]", sentence.rstrip(".。")):
            if re.search(r"(?<![A-Za-z0-9_./-])[0-9]", clause) and not is_question(clause):
                shape = re.sub("[0-9]+", "", spaced(clause))
                kept = [old for old in self._memory.numbers if re.sub("[0-9]+", "", spaced(old)) != shape]
                self._memory.numbers = [*kept, one_line(clause, _SENTENCE_CHARACTERS // 2)][-KEPT_ITEMS:]


def _prose(text: str) -> list[str]:
    """Those of the speaker's own prose: not code, quotations or tables."""
    if len(text) > _READ_CHARACTERS:
        prose, half = "\n".join(text.split("```")[::2]), _READ_CHARACTERS // 2
        text = f"{prose[:half]}\n{prose[half:][-half:]}"
    text = "\n".join(line for line in text.replace("**", "").splitlines() if not line.startswith(("#", "    ", "\t")))
    return [one_line(sentence.text, _SENTENCE_CHARACTERS) for sentence in sentences(text) if sentence.form == "prose"]
