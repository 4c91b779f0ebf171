"""Leads: whole sentences that may tell a language model something, though palace alone would not state them.

A lead is a claim with no text, weight or chance of lasting, so only the dossier reads it. Its `core` is its promise.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from palace.formats.chat import Chat
from palace.formats.cues import cue_pattern
from palace.formats.sentences import is_question
from palace.formats.text import has_cjk
from palace.pipeline.extract.claim import OWN, Claim
from palace.pipeline.extract.folding import fold
from palace.pipeline.extract.speech import is_personal
from palace.pipeline.extract.voice import Passage, Speech

LEADS = LEAD, RULE, VITAL = "lead:", "rule:", "vital:"
"""The tags of leads, which no note can have. A rule says how things are to be done; a vital one is of health."""

_DOSSIER_LINE = re.compile(r"(?m)^\[\d+\] \((?:\d{4}-\d\d-\d\d|overview)[,)]")
_SHOUT = re.compile(r"!!|\?!|！！|\b(?:NOT|NO|NEVER|ALWAYS|STOP|MUST|ONLY)\b")
_TERM = re.compile(r"(?<![A-Za-z_./])(?:[A-Z]{3,6}|[A-Z]?[a-z]+[A-Z][a-z]+)(?![A-Za-z_./])")
_SHORTEST, _JOINED, _LONGEST = 12, 220, 420
"""Bytes: of a lead, of two sentences that make one, and of the part of a long sentence that is shown."""

_SIGNS = {"vital": 0.2, "self": 0.16, "standing": 0.14, "change": 0.08}
_PERSONAL, _SHOUTED, _NAMING, _OPENING, _ANY = 0.03, 0.06, 0.03, 0.02, 0.01
"""What each sign adds to a promise, on the scale of the classifier's chance that a claim lasts."""

_PLAIN = 0.12
"""The worth of a plain statement that is not expected to last."""

_BORROWED, _ASKING = 0.35, 0.6
"""What is left of the promise of words that seem not to be the speaker's own, and of a question."""

_ANY_CHAT, _SHARE = 8, 0.4
"""A chat keeps so many leads, and this share of its other sentences."""


def holds_dossier(chat: Chat) -> bool:
    """Such a chat only retells the palace, and would make old words look new."""
    pasted = (turn.text for turn in chat.turns if turn.role != "assistant" and "] (" in turn.text)
    return any(_DOSSIER_LINE.search(text) for text in pasted)


def find_leads(chat: Chat, spoken: Sequence[Speech], claims: Sequence[Claim]) -> list[Claim]:
    """`claims` are all that the classifier found, however unlikely to last."""
    by_turn = defaultdict(list)
    for claim in claims:
        by_turn[claim.turn].append(claim)
    found = [
        _lead(speech.turn, passage, by_turn[speech.turn], opens=(speech is spoken[0] and not at))
        for speech in spoken
        for at, passage in enumerate(_thoughts(chat.turns[speech.turn].text, speech.passages))
    ]
    ranked = sorted((lead for lead in found if lead.core), key=lambda lead: -lead.core)
    return ranked[: _ANY_CHAT + int(_SHARE * max(0, len(ranked) - _ANY_CHAT))]


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def _thoughts(text: str, passages: list[Passage]) -> Iterator[Passage]:
    """Sentences, each with the next if that leans on it, or if either is too short to mean much."""
    held = None
    for passage in passages:
        if held and held.voice == passage.voice and _size(both := text[held.start : passage.end]) <= _JOINED:
            leans = cue_pattern("refine", "leaning", has_cjk(both)).match(fold(passage.text))
            if leans or min(_size(held.text), _size(passage.text)) < 3 * _SHORTEST:
                held = held._replace(text=both)
                continue
        if held and _size(held.text) >= _SHORTEST:
            yield held
        held = passage if passage.voice != "code" else None
    if held and _size(held.text) >= _SHORTEST:
        yield held


def _lead(turn: int, passage: Passage, claims: list[Claim], *, opens: bool) -> Claim:
    inside = [claim for claim in claims if claim.start < passage.end and passage.start < claim.end]
    best = max(inside, key=_worth, default=None)
    start, end = _shown(passage, best.start if best else passage.start)
    said = passage.text[start - passage.start : end - passage.start]
    folded, chinese = fold(said), has_cjk(said)
    signs = [sign for sign in _SIGNS if cue_pattern("refine", sign, chinese).search(folded)]
    promise = sum(_SIGNS[sign] for sign in signs) + _PERSONAL * is_personal(said) + _OPENING * opens
    if passage.voice != OWN:
        promise *= _BORROWED
    else:
        promise += _ANY + _SHOUTED * bool(_SHOUT.search(said)) + _NAMING * bool(_TERM.search(said))
        promise *= _ASKING if is_question(said) else 1
    promise += _worth(best) if best else 0
    tag = VITAL if "vital" in signs and passage.voice == OWN else RULE if "standing" in signs else LEAD
    return Claim(turn, start, end, tag, "", core=promise, voice=passage.voice)


def _worth(claim: Claim) -> float:
    return claim.lasting * (0.7 + 0.6 * claim.core) + _PLAIN * claim.plain


def _shown(passage: Passage, best: int) -> tuple[int, int]:
    """All of a sentence, or of a very long one the part around its best claim."""
    most = len(passage.text) * _LONGEST // _size(passage.text)
    start = max(passage.start, min(best - most // 4, passage.end - most))
    return start, min(passage.end, start + most)
