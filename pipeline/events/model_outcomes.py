"""What the model is told of a piece of work, and applying its kept answer. Nothing here reaches the network."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from palace.formats.store.answers import answers_for, content_key
from palace.formats.text import one_line
from palace.pipeline.events.bounds import Work
from palace.pipeline.events.fixes import Wall
from palace.pipeline.events.session import CodingSession
from palace.pipeline.events.steps import Step

TASK = "work"
_FIRST_STEPS = 10
_LAST_STEPS = 40


class Account(NamedTuple):
    work: Work
    solved: list[Wall]
    text: str


def accounts(reading: CodingSession) -> Iterator[Account]:
    """A short transcript of each piece of work that is a part of no other."""
    for work in reading.works:
        keys = {step.key for member in work.family() for step in member.steps}
        steps = [step for step in reading.steps if step.key in keys and step.action not in ("read", "search")]
        if len(steps) > _FIRST_STEPS + _LAST_STEPS:
            steps = steps[:_FIRST_STEPS] + steps[-_LAST_STEPS:]
        solved = [wall for wall in reading.walls if wall.solved_at and wall.first.key in keys]
        errors = [
            f"error {n}: {wall.error.line} => {wall.fix(reading.chat.project)}" for n, wall in enumerate(solved, 1)
        ]
        yield Account(work, solved, "\n".join([*map(_told, steps), *errors]))


def _told(step: Step) -> str:
    if not step.is_call:
        return f"{'user' if step.action == 'prompt' else 'assistant'}: {one_line(step.text, 600)}"
    ending = f" => failed: {step.error.line if step.error else one_line(step.output, 160)}" if step.failed else ""
    return f"{step.action}: {one_line(f'{step.path or step.text} {step.detail}', 240)}{ending}"


def apply_answers(db: sqlite3.Connection, reading: CodingSession) -> None:
    """The model may say whether work was finished, but what the user took back stays overturned."""
    answers = answers_for(db, reading.chat.n)
    for work, solved, text in accounts(reading) if answers else ():
        answer = answers.get(content_key(TASK, text), {})
        if answer.get("outcome") and work.outcome != "overturned":
            work.outcome, work.result = answer["outcome"], answer["result"] or work.result
        for number, lesson in answer.get("lessons", ()):
            solved[number - 1].reason = lesson
