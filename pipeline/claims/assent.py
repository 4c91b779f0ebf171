"""Decisions made over two turns: one speaker proposes, and another says yes."""

import re
from collections.abc import Mapping

from palace.formats.chat import Chat
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.language import language_of, units
from palace.pipeline.claims.sentences import Sentence, sentences

_CHOICES = ("first_choice", "second_choice", "third_choice")
_OPTION = re.compile(r"^[ \t]*(?:\d[.)、]|[-*•]) *(\S[^\n]*)", re.MULTILINE)
_ASSENT_WITHIN = 70
"""Characters from the start of a message."""

_LENGTHS = {"bare": 18, "short": 60}
_TURNS_BACK = 4
_LONGEST_ADVICE = 1500
"""A longer reply offers too much for a plain yes to pick anything out."""


def adopted(chat: Chat, spoken: Mapping[int, list[Sentence]]) -> dict[int, Sentence]:
    """The proposals that were taken up, by the position of the turn that made them."""
    found = {}
    for index, said in spoken.items():
        kinds = _answer(said, brief=chat.turns[index - 1].role == "assistant") if index else set()
        kinds |= _one_word(chat.turns[index].text, chat.turns[index - 1].text) if index else set()
        if "assent" not in kinds and not (kinds.intersection(_CHOICES) and kinds & {"decision", "bare"}):
            continue
        choice = next((n for n, kind in enumerate(_CHOICES) if kind in kinds), None)
        for earlier in range(index - 1, max(-1, index - 1 - _TURNS_BACK), -1):
            turn = chat.turns[earlier]
            if turn.speaker == chat.turns[index].speaker or turn.kind != "speech":
                continue
            if choice is not None:
                proposal = _option(turn.text, choice)
            elif earlier in spoken or (len(turn.text) <= _LONGEST_ADVICE and "short" in kinds):
                proposal = _proposal(spoken.get(earlier) or sentences(turn.text), only=earlier not in spoken)
            else:
                proposal = None
            if proposal:
                found[earlier] = proposal
            if proposal or turn.role == "assistant" or _refuses(spoken.get(earlier, [])):
                break
    return found


def _answer(said: list[Sentence], *, brief: bool) -> set[str]:
    """The kinds of cue in the opening of a reply, unless it asks, doubts or refuses."""
    kinds: set[str] = set()
    for sentence in said[: 2 if not brief or len(said) < 3 else 1]:
        if (
            sentence.stance != "asserted"
            or sentence.start > _ASSENT_WITHIN
            or (brief and len(sentence.text) > _ASSENT_WITHIN)
        ):
            continue
        opening = fold(sentence.text[:_ASSENT_WITHIN])
        cues = language_of(opening).cues(opening, units(opening))
        yes = next((cue.start for cue in cues if cue.kind == "assent" or cue.kind in _CHOICES), None)
        if yes is not None and not any(
            cue.kind in ("negation", "hedge", "condition", "asking") and cue.start <= yes for cue in cues
        ):
            kinds |= {cue.kind for cue in cues} | {
                name for name, most in _LENGTHS.items() if len(sentence.text.encode()) < most
            }
    return kinds


def _one_word(answer: str, before: str) -> set[str]:
    """A number alone picks an option, and a plain yes takes up what has just been offered."""
    word = fold(answer[:_ASSENT_WITHIN]).strip(" .!。！#")
    if word in ("1", "2", "3"):
        return {_CHOICES[int(word) - 1], "bare"}
    asked = before.rstrip().endswith(("?", "？"))
    return {"assent", "short"} if asked and "yes" in language_of(word).kinds(word) else set()


def _refuses(said: list[Sentence]) -> bool:
    """A yes after this agrees with the refusal, not with what was refused."""
    return any("ban" in language_of(one.text).kinds_among(fold(one.text)) and len(one.text) < 25 for one in said)


def _option(text: str, choice: int) -> Sentence | None:
    options = list(_OPTION.finditer(text))
    if not max(choice, 1) < len(options) <= 5:
        return None
    moved = (one._replace(start=options[choice].start(1) + one.start) for one in sentences(options[choice][1]))
    return next(moved, None)


def _proposal(said: list[Sentence], *, only: bool) -> Sentence | None:
    """The last sentence that proposes something; with `only`, provided that no other does."""
    proposals = [
        sentence
        for sentence in said
        if sentence.stance in ("asserted", "question")
        and any(language_of(sentence.text).matches("proposal", fold(sentence.text)))
    ]
    if only and len(proposals) == 2 and "vague" in language_of(last := fold(proposals[1].text)).kinds_among(last):
        proposals.pop()  # "Shall I set it up?" offers nothing new
    return proposals[-1] if proposals and not (only and len(proposals) > 1) else None
