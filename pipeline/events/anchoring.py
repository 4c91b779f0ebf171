"""The anchors by which a piece of work is found again, and by which later work is seen to undo it."""

import re

from palace.formats.ids import digest
from palace.formats.signatures import project_path
from palace.pipeline.events.bounds import Work
from palace.pipeline.events.commands import parts
from palace.pipeline.events.fixes import Wall
from palace.pipeline.events.speech import says
from palace.pipeline.events.steps import Step
from palace.wakeup.work.finding import anchor_words

Anchor = tuple[str, str]
_COMMITTED = re.compile(r"^\[[^\]\n]{1,200} [0-9a-f]{7,40}\] (.{1,200})", re.MULTILINE)


def anchors(work: Work, walls: list[Wall], project: str) -> set[Anchor]:
    """Its own, without those of its parts."""
    found = {("error", signature) for wall in walls for signature in wall.error.signatures}
    edited = dict.fromkeys(step.path for step in work.steps if step.edited)
    found |= {("edited", path) for path in edited}
    found |= {("read", step.path) for step in work.steps if step.action == "read" and step.path and not step.failed}
    texts = [work.intent, work.result, " ".join(edited), *(f"{w.error.line} {w.fix(project)}" for w in walls)]
    found |= {("word", word) for text in texts for word in anchor_words(text)}
    return found | _undoing(work, project)


def _undoing(work: Work, project: str) -> set[Anchor]:
    """`change` meets the `unchange` that reverses it, `edited` a `restored`, and `commit` a `revert`."""
    found: set[Anchor] = set()
    asked = work.origin == "prompt" and says("undo", work.start.text[:300])
    edited = set()
    for step in work.steps:
        if step.edited:
            edited.add(step.path)
            old, arrow, new = (part.strip() for part in step.detail.partition("→"))
            if arrow and old != new:
                found |= {("change", digest(step.path, old, new)), ("unchange", digest(step.path, new, old))}
            if asked:
                found.add(("restored", step.path))
        elif step.action == "run" and not step.failed and "git " in step.text:
            found |= {("restored", path) for path in _restored(step.text, project) if path not in edited}
            found |= {("revert", digest(subject)) for subject in re.findall(r'\] Revert "(.{1,200})"', step.output)}
    return found


def _restored(command: str, project: str) -> list[str]:
    words = [part.split()[2:] for part in parts(command) if re.match(r"git (?:restore (?!--staged)|checkout )", part)]
    return [path for some in words for word in some if "." in word[1:] and (path := project_path(project, word))]


def commits(steps: list[Step]) -> dict[str, Anchor]:
    """The commit that took in each edit, by the edit's key."""
    found: dict[str, Anchor] = {}
    waiting: list[str] = []
    for step in steps:
        if step.edited:
            waiting.append(step.key)
        elif "git commit" in step.text and (made := _COMMITTED.search(step.output)):
            found |= dict.fromkeys(waiting, ("commit", digest(made[1].strip())))
            waiting = []
    return found
