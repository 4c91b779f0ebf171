"""The questions of `review`, as a terminal shows them. They go to stderr, so that stdout holds only the file."""

import sys
from contextlib import suppress

from prompt_toolkit.application import create_app_session
from prompt_toolkit.output import create_output
from prompt_toolkit.shortcuts import choice, prompt

from palace.cli.output import tell
from palace.formats.errors import PalaceError
from palace.formats.text import one_line
from palace.pipeline.upkeep.correct.review import Card, Part, Review, ReviewQuestion

_HEADINGS: dict[Part, str] = {
    "file": "Your wake-up file. Choose with a number or the arrows, then Enter. Each answer is saved; Ctrl-C stops.",
    "candidates": "The next best statements, which are not in the file.",
    "doubts": "What palace was too unsure of to state.",
}
_KEEP, _DROP, _REWORD, _DISOWN, _SKIP, _ENOUGH = "Keep", "Drop", "Reword", "Not about me", "Skip", "Skip the rest"
_EVERY, _NONE, _OTHER = "All of these", "None of these", "Something else"
_SHOWN_SOURCES = 2


def ask_all(review: Review) -> int:
    """Returns how many questions were put."""
    asked = 0
    with create_app_session(output=create_output(sys.stderr)), suppress(KeyboardInterrupt, EOFError):
        for part, heading in _HEADINGS.items():
            for place, question in enumerate(review.questions(part)):
                tell("" if place else f"\n{heading}\n")
                asked += 1
                ask = _ask_about_rivals if question.cards[1:] else _ask_about_one
                if ask(review, question) == _ENOUGH:
                    break
    return asked


def _ask_about_one(review: Review, question: ReviewQuestion) -> str:
    """Enter alone keeps what is in the file, and leaves out what is not."""
    (card,) = question.cards
    _show(card)
    answers = [_KEEP, _DROP, _REWORD, *([_DISOWN] if card.sources else []), _SKIP, _ENOUGH]
    in_file = question.part == "file"
    answer = _choose("Is this right?" if in_file else "Add this to the file?", answers, _KEEP if in_file else _SKIP)
    if answer == _KEEP:
        review.keep(card)
    elif answer == _DROP:
        review.drop([card])
    elif answer == _REWORD:
        _reword(review, [card], card.statement.text)
    elif answer == _DISOWN:
        source = card.sources[0]
        options = [(source.conversation_id, "The whole chat"), (source.drawer_id, "Only that part of it")]
        review.disown(card, choice("What is not about you?", options=options))
    return answer


def _ask_about_rivals(review: Review, question: ReviewQuestion) -> str:
    cards = {f"“{one_line(card.statement.text)}”": card for card in question.cards}
    for card in question.cards:
        _show(card)
    is_name = question.cards[0].statement.is_name
    answers = [*cards, *([] if is_name else [_EVERY]), _NONE, _OTHER, _SKIP, _ENOUGH]
    answer = _choose("Which is your name?" if is_name else "Which is true now?", answers, _SKIP)
    if answer in cards:
        review.keep(cards[answer], [card for card in question.cards if card is not cards[answer]])
    elif answer == _EVERY:
        for card in question.cards:
            review.keep(card)
    elif answer == _NONE:
        review.drop(question.cards)
    elif answer == _OTHER:
        _reword(review, question.cards, "")
    return answer


def _reword(review: Review, cards: list[Card], text: str) -> None:
    """An empty answer changes nothing."""
    while text := prompt("Your name: " if cards[0].statement.is_name else "In your words: ", default=text).strip():
        try:
            review.reword(cards, text)
            return
        except PalaceError as error:
            tell(str(error))


def _choose(question: str, answers: list[str], default: str) -> str:
    return choice(question, options=[(answer, answer) for answer in answers], default=default)


def _show(card: Card) -> None:
    tell(f"{card.statement.tag}: {card.statement.text}\n    {card.statement.why}")
    for source in card.sources[:_SHOWN_SOURCES]:
        tell(f"    {source.place()}" + (f"\n      “{source.words}”" if source.words else ""))
