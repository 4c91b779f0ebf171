"""Notes that a chat left for a later one: "next time, do X"."""

import re
from typing import NamedTuple

from palace.formats.signatures import project_path
from palace.formats.text import one_line
from palace.formats.words import content_words
from palace.pipeline.events.speech import prose, says
from palace.pipeline.events.steps import Step

_CHARACTERS = 200
_MOST = 5
_MOST_FILES = 3
_PATH = r"(?<![\w./-])[\w./-]{1,120}\.[a-z][a-z0-9]{0,5}(?![\w/])"


class Note(NamedTuple):
    step: Step
    text: str
    files: list[str]


def find_notes(steps: list[Step], project: str) -> list[Note]:
    """Any of the user's, and those in the agent's last reply. The latest are kept."""
    last_reply = next((step for step in reversed(steps) if step.action == "reply"), None)
    known = list(dict.fromkeys(step.path for step in steps if step.path))
    notes: list[Note] = []
    edited: list[str] = []
    for step in steps:
        if step.edited:
            edited.append(step.path)
        echo = step is last_reply and notes and notes[-1].step is steps[steps.index(step) - 1]
        is_user = step.action == "prompt" and step.by != "bot"
        if (is_user or (step is last_reply and not echo)) and says("next_time", step.text):
            for sentence in prose(step.text):
                if says("next_time", sentence) and len(content_words(sentence)) >= 4 and sentence[-1] not in "?？":
                    files = _named_files(sentence, known, project) or list(dict.fromkeys(reversed(edited[-20:])))
                    notes.append(Note(step, one_line(sentence, _CHARACTERS), files[:_MOST_FILES]))
    return notes[-_MOST:]


def _named_files(sentence: str, known: list[str], project: str) -> list[str]:
    """A bare file name means the file of that name that the chat touched."""
    names = [project_path(project, name) for name in re.findall(_PATH, sentence, re.ASCII) if len(name) > 3]
    return [next((path for path in known if f"/{path}".endswith(f"/{name}")), name) for name in names if name]
