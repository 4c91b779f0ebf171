"""Claims from a proposal that somebody took up, by the rules that working memory uses in a live chat."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from palace.formats.chat import Chat
from palace.formats.live.memory import WorkingMemory
from palace.formats.live.phrases import Phrases
from palace.formats.sentences import sentences
from palace.pipeline.extract.claim import Claim
from palace.pipeline.extract.decisions import AGREED, CHOSE, Decider
from palace.pipeline.extract.voice import Speech
from palace.pipeline.extract.wording import fits, shorten

_SHORT_ANSWER = 40
"""Characters. A longer answer says for itself what it settles."""

_PROPOSAL_CHARACTERS = 1500
_WEIGHT = 0.4
"""Enough for a fact, and too little for the wake-up file: nobody knows how long a choice in one task holds."""

_ADVISING = re.compile(r"(?i)(?<=: )(?:i(?:'d| would)? (?:recommend|suggest) |我?建[议議])")
_UNCLEAR = re.compile(
    r"(?i)\b(?:it|this|that|these|those|them|one|i|you)\b|[它这這那我你?？]|https?://|\w/\w|^[A-Za-z-]+(?: \w+)?$"
)


def assent_claims(chat: Chat, spoken: Sequence[Speech]) -> Iterator[Claim]:
    for index, passages, _ in spoken:
        turn, before = chat.turns[index], chat.turns[index - 1]
        if not index or before.speaker == turn.speaker or len(turn.text) > _SHORT_ANSWER:
            continue
        memory, proposed = WorkingMemory(), before.text[-_PROPOSAL_CHARACTERS:]
        decider = Decider(memory, _phrases())
        decider.hear_assistant(
            proposed, [sentence.text for sentence in sentences(proposed) if sentence.form == "prose"]
        )
        decider.hear_user([passage.text for passage in passages if passage.voice == "own"])
        for decision in memory.decisions:
            decision = _ADVISING.sub("", decision)
            what = shorten(decision.partition(": ")[2])
            if decision.startswith((AGREED, CHOSE)) and fits(decision) and not _UNCLEAR.search(what):
                claim = Claim(index, 0, len(turn.text), "DEC", shorten(decision), _WEIGHT, _WEIGHT, _WEIGHT)
                yield claim._replace(predicate="decided", object=what)


@cache
def _phrases() -> Phrases:
    return Phrases("live")
